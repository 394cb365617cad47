package parsejson

import "encoding/json"

// A Call is a tool call that a model wrote as text.
type Call struct {
	Name      string          // one of the tools on offer
	Arguments json.RawMessage // always a valid JSON object
	Truncated bool            // the call was cut off; Arguments holds what was complete
	Repairs   []Repair        // what was mended in Arguments
}

// Calls finds the calls to the named tools that a model wrote into the text
// of its reply, and returns them with the rest of the text.
func Calls(text string, tools []string) (calls []Call, rest string) {
	return nil, text
}
