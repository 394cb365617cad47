package parser

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kaptinlin/jsonrepair"

	"github.com/hardy/hardy/parsejson"
)

// source is 100 KB of code, with the usual share of tabs, line breaks and quotes.
var source = func() string {
	var text strings.Builder
	for i := 0; text.Len() < 100<<10; i++ {
		fmt.Fprintf(&text, `// load%[1]d reads the settings, or returns the defaults.
func load%[1]d(dir string) (*Settings, error) {
	data, err := os.ReadFile(filepath.Join(dir, "settings%[1]d.json"))
	if err != nil {
		return nil, fmt.Errorf("load settings: %%w", err)
	}
	return decode(data)
}

`, i)
	}
	return text.String()
}()

// call returns a write_file call whose content has only the given escapes.
func call(escapes ...string) string {
	return `{"path": "settings.go", "content": "` + strings.NewReplacer(escapes...).Replace(source) + `"}`
}

var valid = call(`"`, `\"`, "\n", `\n`, "\t", `\t`)

func BenchmarkValid(b *testing.B) {
	b.Run("parsejson", func(b *testing.B) { benchmarkParse(b, valid) })
	b.Run("json.Valid", func(b *testing.B) {
		data := []byte(valid)
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			if !json.Valid(data) {
				b.Fatal("invalid")
			}
		}
	})
}

// Unescaped inner quotes are not compared: jsonrepair gives up at the first few.
func BenchmarkBroken(b *testing.B) {
	for _, c := range []struct{ name, input string }{
		{"fence", "```json\n" + valid + "\n```"},
		{"trailing-comma", valid[:len(valid)-1] + ",}"},
		{"raw-newlines", call(`"`, `\"`)},
		{"single-quotes", `{'path': 'settings.go', 'content': '` + strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(source) + `'}`},
		{"invalid-escape", strings.Replace(valid, "settings0.json", `settings0\.json`, 1)},
		{"truncated", valid[:len(valid)-10]},
	} {
		b.Run(c.name+"/parsejson", func(b *testing.B) { benchmarkParse(b, c.input) })
		b.Run(c.name+"/jsonrepair", func(b *testing.B) {
			b.SetBytes(int64(len(c.input)))
			for b.Loop() {
				if _, err := jsonrepair.Repair(c.input); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func benchmarkParse(b *testing.B, input string) {
	b.SetBytes(int64(len(input)))
	var result parsejson.Result
	var err error
	for b.Loop() {
		if result, err = parsejson.Parse(input); err != nil {
			b.Fatal(err)
		}
	}
	var args struct{ Content string }
	if err := json.Unmarshal(result.JSON, &args); err != nil || strings.Replace(args.Content, `\.`, ".", 1) != source && !result.Truncated {
		b.Fatalf("the content was damaged (%v)", err)
	}
}
