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
	var zero T
	result, err := Parse(input)
	if err != nil {
		return zero, result, err
	}
	if result.Truncated {
		return zero, result, cutOff(len(input), result.Lost).locate(input)
	}
	value, err := decode[T](result.JSON)
	if err != nil {
		return zero, result, fmt.Errorf("decode JSON: %w", err)
	}
	return value, result, nil
}

// decode is json.Unmarshal with numbers that keep their digits. Into an any,
// it cannot fail on valid JSON.
func decode[T any](valid []byte) (value T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(valid))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
