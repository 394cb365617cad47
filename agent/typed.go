package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/parsejson"
	"github.com/hardy/hardy/tool"
)

// ErrWaiting is returned by [RunAs] when the session waits for a person. Answer
// the result's questions, and call RunAs on that Session with no input.
var ErrWaiting = errors.New("agent: the session waits for a person")

// An AnswerError says that a model, though corrected, gave no valid answer to
// [RunAs].
type AnswerError struct {
	Text string // its last answer
	Err  error  // what was wrong with it
}

func (e *AnswerError) Error() string { return "agent: no valid answer: " + e.Err.Error() }
func (e *AnswerError) Unwrap() error { return e.Err }

// RunAs is like the Run method of on, with an answer of type T.
//
// The model is given T's schema, as [tool.New] derives it, and so is the
// provider if it can enforce one. A T that is not a struct is asked for as the
// member "value" of an object. The answer is parsed and validated like a tool's
// arguments, by T's Validate method too if it has one. A model whose answer
// fails is told why, and has three tries in all.
func RunAs[T any, R *Runner | *Session](ctx context.Context, on R, input ...llm.Part) (answer T, res *Result, err error) {
	s, ok := any(on).(*Session)
	if !ok {
		if s, err = any(on).(*Runner).Open(ctx, "", nil); err != nil {
			return answer, &Result{}, err
		}
		defer func() { err = s.closeAfter(err) }()
	}
	if res = s.Result(); len(input) == 0 && len(res.Messages) == 0 && res.Status == logjson.Done {
		return answer, res, errors.New("agent: RunAs has no input, and the session has nothing to go on with")
	}
	form, inBox := answerForm(&answer)
	spec := form.Spec()
	if spec.Err != nil {
		return answer, s.Result(), fmt.Errorf("agent: the type of the answer: %w", spec.Err)
	}
	const format = "only a JSON object that follows this schema:\n"
	if len(input) > 0 {
		input = append(slices.Clip(input), llm.Text("\n\nWhen you have finished, answer with "+format+string(spec.Schema)))
	}
	for try := 1; ; try++ {
		err = (&run{Session: s, schema: spec.Schema}).answer(ctx, Message{Parts: input})
		if res = s.Result(); err != nil {
			return answer, res, err
		}
		if res.Status == logjson.Waiting {
			return answer, res, ErrWaiting
		}
		if err = fill(ctx, form, res.Text, res.Finish); err == nil || inBox && fill(ctx, form, box(res.Text), res.Finish) == nil {
			return answer, res, nil
		}
		if try == 3 {
			return answer, res, &AnswerError{Text: res.Text, Err: err}
		}
		input = nil
		correction := tool.Notice{Source: "answer", Text: fmt.Sprintf("That answer cannot be used: %v\n\nAnswer again, with %s%s", err, format, spec.Schema)}
		if err = s.correct(ctx, correction); err != nil {
			return answer, res, err
		}
	}
}

// answerForm returns a tool that stores its arguments in *answer. Providers
// want an object, so any other type goes inside one.
func answerForm[T any](answer *T) (form tool.Tool, inBox bool) {
	t := reflect.TypeFor[T]()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	custom := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
	if t.Kind() == reflect.Struct && !custom {
		return tool.New("answer", "", func(_ context.Context, v T) (string, error) { *answer = v; return "", nil }), false
	}
	return tool.New("answer", "", func(_ context.Context, b boxed[T]) (string, error) { *answer = b.Value; return "", nil }), true
}

// box puts a bare answer where it was asked for. It returns "" for one that
// is not whole.
func box(text string) string {
	bare, err := parsejson.Parse(text)
	if err != nil || bare.Truncated {
		return ""
	}
	return `{"value":` + string(bare.JSON) + `}`
}

type boxed[T any] struct {
	Value T `json:"value" jsonschema:"required"`
}

func (b boxed[T]) Validate() error {
	for _, v := range []any{&b.Value, b.Value} {
		if v, ok := v.(interface{ Validate() error }); ok {
			return v.Validate()
		}
	}
	return nil
}

// fill passes the answer through the form. The form is not read-only, so an
// answer that was cut off never passes.
func fill(ctx context.Context, form tool.Tool, text string, finish llm.Finish) error {
	if text == "" {
		return errors.New("it is empty")
	}
	call, err := tool.Prepare([]tool.Tool{form}, llm.Call{Name: "answer", Arguments: text}, finish != llm.FinishStop)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // its advice is to call a tool
	}
	if out := call.Run(ctx); out.Error {
		return errors.New(out.Text)
	}
	return nil
}

// correct gives a model that has answered a notice to reply to.
func (s *Session) correct(ctx context.Context, n tool.Notice) error {
	r := &run{Session: s}
	ctx, err := r.acquire(ctx, Message{})
	if err != nil {
		return err
	}
	defer r.release()
	if r.state.batch != nil {
		return errUnfinished
	}
	return r.notice(ctx, []tool.Notice{n})
}
