package llm

import (
	"slices"
	"sync"
)

// A Cache keeps the wire encoding of a conversation's messages, so that a step
// costs what is new rather than all that came before. The zero value is ready
// to use, a nil Cache keeps nothing, and both are safe for concurrent use.
type Cache struct {
	mu       sync.Mutex
	format   string
	messages []*Message
	encoded  [][]byte
}

// Encode returns encode(m) for each of the messages, calling it only for those
// past the prefix shared with the previous call. The format names everything
// besides the message that the encoding depends on; a new one empties the
// cache. The caller must not modify the result.
func (c *Cache) Encode(format string, messages []*Message, encode func(*Message) ([]byte, error)) ([][]byte, error) {
	if c == nil {
		c = new(Cache)
	}
	c.mu.Lock()
	defer c.mu.Unlock()

	n := 0
	for c.format == format && n < len(messages) && n < len(c.messages) && c.messages[n] == messages[n] {
		n++
	}
	if n < len(c.messages) {
		// Copy, since an earlier result may still be in use.
		c.messages, c.encoded = slices.Clone(c.messages[:n]), slices.Clone(c.encoded[:n])
	}
	c.format = format
	for _, m := range messages[n:] {
		b, err := encode(m)
		if err != nil {
			return nil, err
		}
		c.messages, c.encoded = append(c.messages, m), append(c.encoded, b)
	}
	return slices.Clip(c.encoded), nil
}
