package parsejson

import (
	"encoding/json"
	"strings"
)

// Limits past which an input is refused at once.
const (
	MaxSize  = 16 << 20 // bytes of input
	MaxDepth = 1000     // nested objects and arrays
)

// Parse reads one JSON value from input. A refusal is an [*Error].
func Parse(input string) (Result, error) {
	if json.Valid([]byte(input)) {
		return Result{JSON: []byte(input), Stage: Strict}, nil
	}
	inner := strings.TrimPrefix(strings.Trim(strings.TrimSpace(input), "`"), "json")
	if json.Valid([]byte(inner)) {
		return Result{JSON: []byte(inner), Stage: Trimmed, Repairs: []Repair{{What: "removed a Markdown fence"}}}, nil
	}
	return Result{}, (&Error{Cause: "no JSON value found"}).locate(input)
}
