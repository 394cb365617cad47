package agent

import (
	"errors"
	"fmt"
)

var (
	// ErrBusy is returned when a session is asked to run while it is running.
	ErrBusy = errors.New("agent: the session is already running")

	// ErrClosed is returned by a session after Close.
	ErrClosed = errors.New("agent: the session is closed")

	// ErrNotOpen is returned for an answer to a question that has one already,
	// or that was never asked.
	ErrNotOpen = errors.New("agent: the question is not open")

	// ErrUnpriced is returned when a budget in dollars meets a model whose
	// price is unknown.
	ErrUnpriced = errors.New("agent: a dollar limit needs a priced model")
)

// A StepLimitError ends a run that has made [Runner.MaxSteps] model calls.
// Running the session again allows as many more.
type StepLimitError struct {
	Steps int
}

func (e *StepLimitError) Error() string {
	return fmt.Sprintf("agent: stopped at the limit of %d steps", e.Steps)
}

// A LoopError ends a run whose model, though warned, keeps making the same
// calls and getting the same results.
type LoopError struct {
	Tool    string // the last one called
	Repeats int
}

func (e *LoopError) Error() string {
	return fmt.Sprintf("agent: stopped after %s gave the same result for the same arguments %d times", e.Tool, e.Repeats)
}

// A BudgetError ends a run whose [Budget] is spent.
type BudgetError struct {
	Unit         string // "steps", "tokens" or "dollars"
	Limit, Spent float64
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("agent: the budget of %.10g %s is spent (%.7g used)", e.Limit, e.Unit, e.Spent)
}
