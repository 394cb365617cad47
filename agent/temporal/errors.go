package temporal

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// Errors that say why a run stopped short. The session can go on after either.
var (
	ErrFailed   = errors.New("temporal: the run failed")
	ErrCanceled = errors.New("temporal: the run was canceled")
)

// insist repeats a call that waits on Temporal for as long as it fails only for
// the moment: the server is busy or away, or the workflow is between workers.
func insist(ctx context.Context, call func() error) error {
	for delay := 50 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		err := call()
		passing := is[*serviceerror.Aborted](err) || is[*serviceerror.WorkflowNotReady](err) ||
			is[*serviceerror.ResourceExhausted](err) || is[*serviceerror.Unavailable](err) ||
			is[*serviceerror.DeadlineExceeded](err) || errors.Is(err, context.DeadlineExceeded) ||
			is[*client.WorkflowUpdateServiceTimeoutOrCanceledError](err)
		if err == nil || !passing && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
	}
}

// absent reports whether err says that there is no such workflow, or no longer.
func absent(err error) bool { return is[*serviceerror.NotFound](err) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
