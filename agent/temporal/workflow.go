package temporal

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hardy/hardy/logjson"
)

// Running workflows replay against these names and limits, and against the
// order of the commands below. To change one takes workflow.GetVersion.
const (
	workflowName = "hardy.Session"
	deliverName  = "hardy.Deliver"
	stepName     = "hardy.Step"
	inputName    = "input" // of the signal and of the update
	statusName   = "status"

	maxBatch      = 32  // inputs in one payload
	maxActivities = 100 // in one run of the workflow
)

func workflowID(session string) string { return "hardy/" + session }

// A report is what an activity found in the log when it had finished.
type report struct {
	Status
	More     bool      `json:"more,omitempty"`     // there is a step to take, even if the run has stopped
	Verdicts []verdict `json:"verdicts,omitempty"` // one for each input
}

// A flow is all that a workflow knows, and hands on when it continues as new.
type flow struct {
	Session string   `json:"session"`
	Inbox   []*input `json:"inbox,omitempty"`
	Last    report   `json:"last,omitzero"`
	Going   bool     `json:"going,omitempty"` // somebody has asked for steps, and nothing has stopped them

	signals  workflow.ReceiveChannel
	outer    workflow.Context // ends if an operator cancels the workflow
	canceled bool             // that has been put in the inbox
}

// workflow logs what arrives and takes steps, until there is neither to do.
func (w *worker) workflow(outer workflow.Context, f *flow) (Status, error) {
	// What a sender was told has arrived must reach the log, canceled or not.
	ctx, _ := workflow.NewDisconnectedContext(outer)
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 24 * time.Hour,
		HeartbeatTimeout:    w.HeartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 30 * time.Second},
	})
	f.outer, f.signals = outer, workflow.GetSignalChannel(ctx, inputName)
	if err := workflow.SetQueryHandler(ctx, statusName, f.status); err != nil {
		return Status{}, err
	}
	if err := workflow.SetUpdateHandler(ctx, inputName, f.update); err != nil {
		return Status{}, err
	}

	// Nothing yields between receive and a return. A signal that comes later
	// makes the server refuse the return, and a later update is sent again.
	for activities := 0; ; {
		f.receive()
		full := activities >= maxActivities || workflow.GetInfo(ctx).GetContinueAsNewSuggested()
		stepping, answered := f.Going && f.Last.More, workflow.AllHandlersFinished(ctx)
		var err error
		switch {
		case len(f.Inbox) == 0 && !answered:
			err = workflow.Await(ctx, func() bool { return len(f.Inbox) > 0 || workflow.AllHandlersFinished(ctx) })
		case len(f.Inbox) == 0 && !stepping:
			return f.status()
		case full && answered && len(f.Inbox) <= maxBatch:
			return Status{}, workflow.NewContinueAsNewError(ctx, workflowName, f)
		case len(f.Inbox) > 0:
			err = f.deliver(ctx)
			activities++
		default:
			err = f.step(ctx)
			activities++
		}
		if err != nil {
			return Status{}, err
		}
	}
}

func (f *flow) status() (Status, error) {
	s := f.Last.Status
	if len(f.Inbox) > 0 || f.Going && f.Last.More {
		s.Status, s.Error = logjson.Running, ""
	}
	return s, nil
}

// update takes an input whose sender waits to hear what came of it.
func (f *flow) update(ctx workflow.Context, in input) (verdict, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	f.receive() // what was sent first is logged first
	in.verdict = new(verdict)
	f.Inbox = append(f.Inbox, &in)
	err := workflow.Await(ctx, func() bool { return !slices.Contains(f.Inbox, &in) })
	return *in.verdict, err
}

// receive moves the signals that have come into the inbox.
func (f *flow) receive() {
	for in := new(input); f.signals.ReceiveAsync(in); in = new(input) {
		f.Inbox = append(f.Inbox, in)
	}
	if f.outer.Err() != nil && !f.canceled {
		f.Inbox, f.canceled = append(f.Inbox, &input{Kind: inputCancel}), true
	}
}

// deliver logs the oldest inputs. A cancel ends a delivery, since a retry
// would log it again after the messages that followed it.
func (f *flow) deliver(ctx workflow.Context) error {
	batch := f.Inbox[:min(len(f.Inbox), maxBatch)]
	if i := slices.IndexFunc(batch, (*input).cancels); i >= 0 {
		batch = batch[:i+1]
	}
	var r report
	if err := workflow.ExecuteActivity(ctx, deliverName, delivery{f.Session, batch}).Get(ctx, &r); err != nil {
		return err
	}
	for i, in := range batch {
		if in.verdict != nil {
			*in.verdict = r.Verdicts[i]
		}
		switch {
		case r.Verdicts[i].Error != "", in.Kind == inputMode:
		case in.Kind == inputResume, in.Kind == inputCancel:
			f.Going = in.Kind == inputResume
		case r.Status.Status == logjson.Running: // a repeat logs nothing, and leaves a run stopped
			f.Going = true
		}
	}
	r.Verdicts = nil
	f.Last, f.Inbox = r, f.Inbox[len(batch):]
	return nil
}

// step takes one step, and cuts it short if a cancel comes meanwhile.
func (f *flow) step(ctx workflow.Context) error {
	stepCtx, cancel := workflow.WithCancel(ctx)
	future := workflow.ExecuteActivity(stepCtx, stepName, position{f.Session, f.Last.Steps, f.Last.Seq})
	canceled := false
	for !future.IsReady() && !canceled {
		seen := len(f.Inbox)
		err := workflow.Await(ctx, func() bool {
			return future.IsReady() || f.signals.Len() > 0 || len(f.Inbox) > seen || f.outer.Err() != nil && !f.canceled
		})
		if err != nil {
			return err
		}
		f.receive()
		canceled = slices.ContainsFunc(f.Inbox, (*input).cancels)
	}
	if canceled && !future.IsReady() {
		cancel()
	}
	var r report
	switch err := future.Get(ctx, &r); {
	case err == nil:
		f.Last, f.Going = r, r.Status.Status == logjson.Running
	case !canceled:
		return err
	}
	return nil // delivering the cancel finds out where the session stands
}
