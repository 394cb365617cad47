package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hardy/hardy/llm"
)

// A chatCall is a call that is being put together from fragments.
type chatCall struct {
	index     string // as written; empty if absent
	id, name  string
	arguments strings.Builder
	extra     string
}

// fragment takes a piece of a call, or all of one.
func (d *chatDecoder) fragment(fragment gjson.Result) {
	var index, id, name, args, extra string
	for key, v := range fragment.All() {
		switch {
		case key.Str == "index" && v.Type == gjson.Number:
			index = v.Raw
		case key.Str == "id" && v.Str != "null": // Mistral's word for none
			id = v.String()
		case key.Str == "function":
			name, args = v.Get("name").Str, arguments(v.Get("arguments"))
		case key.Str == "extra_content" && v.IsObject():
			extra = v.Raw
		}
	}
	call := d.continued(index, id, name, args)
	if call == nil {
		if id == "" && name == "" && args == "" {
			return
		}
		call = &chatCall{index: index}
		d.calls = append(d.calls, call)
	}
	call.id, call.extra = cmp.Or(call.id, id), cmp.Or(extra, call.extra)
	if call.placeholder(args) {
		call.arguments.Reset()
	}
	if !call.repeated(args) {
		call.arguments.WriteString(args)
	}
	if call.name == "" {
		d.Emit(llm.Delta{Tool: strings.Clone(name)})
	}
	if strings.HasPrefix(name, call.name) { // the first, a repeat, or a longer one
		call.name = name
	} else {
		call.name += name
	}
}

// continued returns the call that a fragment continues, or nil if it starts one.
func (d *chatDecoder) continued(index, id, name, args string) *chatCall {
	if d.whole {
		return nil
	}
	var open *chatCall // the latest at this index that lacks some of its arguments
	for _, call := range slices.Backward(d.calls) {
		switch {
		case index != "" && call.index != "" && index != call.index:
		case id != "" && call.id != "" && id != call.id:
			if open == nil && name == "" && args != "" && !call.complete() {
				open = call // some servers make up an id for each fragment
			}
		case id != "" && name == call.name && (call.placeholder(args) || call.repeated(args)):
			return call
		case name != "" && (name != call.name || strings.HasPrefix(args, "{")) && call.complete():
			return nil // whole calls may share an index, with no id to tell them apart
		default:
			return call
		}
	}
	return open
}

func (c *chatCall) complete() bool {
	s := strings.TrimSpace(c.arguments.String())
	return (strings.HasSuffix(s, "}") || s == "null") && json.Valid([]byte(s))
}

// placeholder reports whether the call began with an empty object, as it does
// at some gateways, and args begins its real arguments.
func (c *chatCall) placeholder(args string) bool {
	return c.arguments.String() == "{}" && strings.HasPrefix(args, "{")
}

// repeated reports whether args adds nothing to complete arguments. Some
// servers end a call by sending all of it again, or an empty object.
func (c *chatCall) repeated(args string) bool {
	if !strings.HasPrefix(args, "{") || !c.complete() {
		return false
	}
	var before, now bytes.Buffer
	return args == "{}" || json.Compact(&before, []byte(c.arguments.String())) == nil &&
		json.Compact(&now, []byte(args)) == nil && bytes.Equal(before.Bytes(), now.Bytes())
}
