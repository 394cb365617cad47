package tool

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/hardy/hardy/llm"
)

// New returns a tool that calls fn, which may be called concurrently.
//
// In is a struct, a map or a pointer to one. Its json and jsonschema tags
// give the schema:
//
//	type search struct {
//		Query string `json:"query" jsonschema:"description=Words to find, in any order"`
//		Sort  string `json:"sort,omitempty" jsonschema:"enum=date,enum=score"`
//		Limit int    `json:"limit" jsonschema:"minimum=1,maximum=50,default=10"`
//	}
//
// A field is required unless it is a pointer, has a default, or is tagged
// omitempty or omitzero. A number decoded into an interface is a
// [json.Number]. If In has a method Validate() error, a call that it refuses
// fails in [Prepare], before anyone is asked to approve it.
//
// An Out that is a string is sent to the model as it is, an [llm.File] or a
// slice of them as files, and a [Result] is passed through, even beside an
// error. Anything else is sent as JSON.
//
// New never panics. A bad name, tag or type is reported in [Spec.Err].
func New[In, Out any](name, description string, fn func(context.Context, In) (Out, error), opts ...Option) Tool {
	c := config{spec: Spec{Name: name, Description: description}, in: reflect.TypeFor[In]()}
	for _, o := range opts {
		if o != nil {
			o.apply(&c)
		}
	}
	if !validName(name) {
		c.fail(errors.New("a name is 1 to 64 ASCII letters, digits, underscores and hyphens, and begins with a letter or an underscore"))
	}
	if fn == nil {
		c.fail(errors.New("its function is nil"))
	}
	c.fail(guard(c.compile))
	if c.spec.Err != nil {
		c.spec.Err = fmt.Errorf("tool %q: %w", name, c.spec.Err)
	}
	c.spec.check = check[In]
	return &function[In, Out]{c.spec, fn}
}

// compile derives the schema, unless an option gave one, and compiles it.
func (c *config) compile() (err error) {
	derived := c.spec.Schema == nil
	if derived {
		if c.spec.Schema, err = describeType(c.in); err != nil {
			return err
		}
	}
	if c.spec.compiled, err = compile(c.spec.Schema); err != nil || !derived {
		return err
	}
	return c.spec.compiled.checkDefaults()
}

func validName(name string) bool {
	for i, r := range name {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r != '-' && (r < '0' || r > '9')) {
			return false
		}
	}
	return name != "" && len(name) <= 64
}

type function[In, Out any] struct {
	spec Spec
	fn   func(context.Context, In) (Out, error)
}

func (f *function[In, Out]) Spec() Spec { return f.spec }

func (f *function[In, Out]) Call(ctx context.Context, c *Call) (Result, error) {
	if f.spec.Err != nil {
		return Result{}, f.spec.Err
	}
	in, err := decodeValid[In](c.Arguments)
	if err != nil {
		return Result{}, err
	}
	out, err := f.fn(ensureCall(ctx, c), in)
	return toResult(out, err)
}

func toResult(out any, err error) (Result, error) {
	switch out := out.(type) {
	case Result:
		return out, err
	case *Result:
		if out == nil {
			return Result{}, err
		}
		return *out, err
	case string:
		return Result{Text: out}, err
	}
	if err != nil {
		return Result{}, err
	}
	switch out := out.(type) {
	case llm.File:
		return Result{Files: []llm.File{out}}, nil
	case []llm.File:
		return Result{Files: out}, nil
	case *llm.File:
		if out != nil {
			return Result{Files: []llm.File{*out}}, nil
		}
	case json.Marshaler, encoding.TextMarshaler:
	default:
		if v := reflect.ValueOf(out); v.Kind() == reflect.String {
			return Result{Text: v.String()}, nil
		}
	}
	text, err := marshal(out)
	if err != nil {
		return Result{}, fmt.Errorf("the tool ran, but its result cannot be written as JSON: %w", err)
	}
	return Result{Text: text}, nil
}

// marshal is json.Marshal without the HTML escapes, which cost tokens and
// which models copy.
func marshal(v any) (string, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return strings.TrimSuffix(b.String(), "\n"), err
}
