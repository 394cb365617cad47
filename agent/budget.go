package agent

import (
	"fmt"
	"sync"

	"github.com/hardy/hardy/llm"
)

// A Budget limits all the model calls of the runs that share it: those of
// sub-agents, retries and summaries too. A zero limit is no limit, and a
// negative one is spent already.
//
// It is checked before each call, so Steps is exact while Tokens and Dollars
// can be passed by the calls then in flight. It counts what this process has
// spent. To go on after a [BudgetError], run with a new Budget.
type Budget struct {
	Steps   int
	Tokens  int
	Dollars float64

	mu       sync.Mutex
	steps    int
	usage    llm.Usage
	unpriced string // a model that was used and had no price
}

// Spent returns the model calls made and what they used.
func (b *Budget) Spent() (steps int, usage llm.Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.steps, b.usage
}

// reserve counts a call that is about to be made, or refuses it.
func (b *Budget) reserve(model llm.Info) error {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.Dollars != 0 && model.Price == nil:
		return fmt.Errorf("%w: %s has no price", ErrUnpriced, model)
	case b.Dollars != 0 && b.unpriced != "":
		return fmt.Errorf("%w: %s has no price", ErrUnpriced, b.unpriced)
	case b.Dollars != 0 && b.usage.Cost >= b.Dollars:
		return &BudgetError{"dollars", b.Dollars, b.usage.Cost}
	case b.Tokens != 0 && b.usage.Total() >= b.Tokens:
		return &BudgetError{"tokens", float64(b.Tokens), float64(b.usage.Total())}
	case b.Steps != 0 && b.steps >= b.Steps:
		return &BudgetError{"steps", float64(b.Steps), float64(b.steps)}
	}
	b.steps++
	return nil
}

func (b *Budget) charge(model string, u llm.Usage) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.usage = b.usage.Add(u)
	if !u.Priced && u.Total() > 0 {
		b.unpriced = model
	}
}
