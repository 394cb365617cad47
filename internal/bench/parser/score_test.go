package parser

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/kaptinlin/jsonrepair"

	"github.com/hardy/hardy/parsejson"
)

type testCase struct {
	Input             string
	Want              json.RawMessage
	Refuse, Truncated bool
}

// A score counts outcomes. Refusing a case that must be refused is exact.
type score struct{ exact, refused, wrong int }

func (s *score) add(c testCase, got []byte, err error) {
	switch {
	case err != nil && c.Refuse, err == nil && !c.Refuse && equal(got, c.Want):
		s.exact++
	case err != nil:
		s.refused++
	default:
		s.wrong++
	}
}

func (s score) String() string { return fmt.Sprintf("%d / %d / %d", s.exact, s.refused, s.wrong) }

func equal(a, b []byte) bool {
	var values [2]any
	for i, data := range [][]byte{a, b} {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if !json.Valid(data) || decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}

// TestScore logs, for each corpus, exact / refused / wrong by the stage at
// which parsejson succeeded. Cut-off inputs have a row of their own, outside
// the total, since jsonrepair closes them by design.
func TestScore(t *testing.T) {
	rows := []string{"strict", "trimmed", "unescaped", "rebuilt", "extracted", "refused", "all complete", "cut off"}
	for _, file := range []string{"arguments.jsonl", "arguments-heldback.jsonl"} {
		data, err := os.ReadFile("../../../parsejson/testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		scores := map[string]*struct{ ours, peer score }{}
		for _, row := range rows {
			scores[row] = new(struct{ ours, peer score })
		}
		for line := range bytes.Lines(data) {
			var c testCase
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			result, err := parsejson.Parse(c.Input)
			repaired, peerErr := jsonrepair.Repair(c.Input)
			counted := []string{result.Stage.String(), "all complete"}
			if c.Truncated {
				counted = []string{"cut off"}
			} else if err != nil {
				counted[0] = "refused"
			}
			for _, row := range counted {
				scores[row].ours.add(c, result.JSON, err)
				scores[row].peer.add(c, []byte(repaired), peerErr)
			}
		}
		var table strings.Builder
		for _, row := range rows {
			fmt.Fprintf(&table, "| %s | %v | %v |\n", row, scores[row].ours, scores[row].peer)
			if wrong := scores[row].ours.wrong; wrong > 0 {
				t.Errorf("%s, %s: %d wrong values", file, row, wrong)
			}
		}
		t.Logf("%s\n| Stage | parsejson | jsonrepair |\n%s", file, &table)
	}
}
