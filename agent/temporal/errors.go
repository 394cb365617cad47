package temporal

import (
	"context"
	"errors"
	"fmt"
	"strings"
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
		if err == nil || !passing(err) && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for Temporal or a worker: %w", ctx.Err())
		case <-time.After(delay):
		}
	}
}

func passing(err error) bool {
	return is[*serviceerror.Aborted](err) || is[*serviceerror.WorkflowNotReady](err) ||
		is[*serviceerror.ResourceExhausted](err) || is[*serviceerror.Unavailable](err) ||
		is[*serviceerror.DeadlineExceeded](err) || errors.Is(err, context.DeadlineExceeded) ||
		is[*client.WorkflowUpdateServiceTimeoutOrCanceledError](err) ||
		// The server saw a call's deadline first. A closed client is Canceled too.
		is[*serviceerror.Canceled](err) && strings.Contains(err.Error(), "RST_STREAM")
}

// absent reports whether err says that there is no such workflow, or no longer.
func absent(err error) bool { return is[*serviceerror.NotFound](err) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
