package temporal

import (
	"container/list"
	"sync"
)

// A cache keeps the replicas that were used last. Each is lent whole, so an
// attempt that overlaps its successor on one worker shares nothing with it.
type cache struct {
	size int

	mu    sync.Mutex
	order list.List // of *replica, the latest first
	byID  map[string]*list.Element
}

// take removes a session's replica and returns it, or returns nil.
func (c *cache) take(id string) *replica {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.remove(c.byID[id])
}

func (c *cache) put(r *replica) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(c.byID[r.ID()])
	c.byID[r.ID()] = c.order.PushFront(r)
	if c.order.Len() > c.size {
		c.remove(c.order.Back())
	}
}

func (c *cache) remove(e *list.Element) *replica {
	if e == nil {
		return nil
	}
	r := c.order.Remove(e).(*replica)
	delete(c.byID, r.ID())
	return r
}
