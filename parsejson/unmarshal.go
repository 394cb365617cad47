package parsejson

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Unmarshal parses input as [Parse] does and decodes it into a T by the rules
// of encoding/json, except that a number decoded into an interface value is a
// [json.Number], so that it keeps its digits.
//
// A T cannot show that part of it is missing, so cut-off input is refused with
// an [*Error] whose Truncated field is set. The Result holds what was complete.
func Unmarshal[T any](input string) (T, Result, error) {
	var value, zero T
	result, err := Parse(input)
	if err != nil {
		return zero, result, err
	}
	if result.Truncated {
		return zero, result, cutOff(len(input), result.Lost).locate(input)
	}
	decoder := json.NewDecoder(bytes.NewReader(result.JSON))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return zero, result, fmt.Errorf("decode JSON: %w", err)
	}
	return value, result, nil
}
