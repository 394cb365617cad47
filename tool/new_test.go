package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

// echo returns a tool named t that answers with its decoded arguments.
func echo[In any](opts ...tool.Option) tool.Tool {
	return tool.New("t", "", func(_ context.Context, in In) (In, error) { return in, nil }, opts...)
}

func run(t tool.Tool, arguments string) llm.Result {
	return tool.Run(context.Background(), []tool.Tool{t}, llm.Call{ID: "1", Name: t.Spec().Name, Arguments: arguments}, llm.FinishStop)
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("missing %q in:\n%s", want, got)
		}
	}
}

type (
	tree struct {
		Name string `json:"name"`
		Kids []tree `json:"kids,omitempty" jsonschema:"description=Below, in order"`
	}
	nest  map[string]nest
	point struct {
		X int `json:"x" jsonschema:"default=1"`
	}
	common struct {
		ID   string `json:"id"`
		Name int    `json:"name"`
	}
	Extra struct {
		Note string `json:"note"`
	}
	colour string
	loop   *loop
)

var colourSchema = &jsonschema.Schema{Type: "string", Enum: []any{"red", "blue"}, Description: "A colour"}

func (colour) JSONSchema() *jsonschema.Schema { return colourSchema }

func TestSchema(t *testing.T) {
	object := func(properties, required string) string {
		if required != "" {
			required = `,"required":[` + required + `]`
		}
		return `{"type":"object","additionalProperties":false,"properties":{` + properties + `}` + required + `}`
	}
	treeSchema := object(`"name":{"type":"string"},"kids":{"type":"array","items":{"$ref":"#/$defs/tree"},"description":"Below, in order"}`, `"name"`)
	for name, tt := range map[string]struct {
		tool tool.Tool
		want string
	}{
		"empty": {echo[struct{}](), object("", "")},
		"raw":   {echo[json.RawMessage](), `{"type":"object","properties":{}}`},
		"map":   {echo[map[string]int](), `{"type":"object","properties":{},"additionalProperties":{"type":"integer"}}`},
		"descriptions": {echo[*struct {
			A string `json:"a" jsonschema:"description=One, two,three, required if x=1, y=2,minLength=1"`
			B string `json:"b" jsonschema:"The city, in <full>"`
			C string `json:"c" jsonschema_description:"Own, tag"`
			D string `json:"d,omitempty" jsonschema:"description=Escaped\\, comma,required"`
			E string `json:"e" jsonschema:"description=Spaced, enum=a, enum=b"`
		}](), object(`"a":{"type":"string","minLength":1,"description":"One, two,three, required if x=1, y=2"},
			"b":{"type":"string","description":"The city, in <full>"},"c":{"type":"string","description":"Own, tag"},
			"d":{"type":"string","description":"Escaped, comma"},"e":{"type":"string","description":"Spaced","enum":["a","b"]}`, `"a","b","c","d","e"`)},
		"optional": {echo[struct {
			A *int    `json:"a"`
			B bool    `json:"b" jsonschema:"default=false"`
			C float64 `json:"c,omitzero" jsonschema:"exclusiveMinimum=0,maximum=1.5"`
			D *uint   `json:"d" jsonschema:"required"`
			E int     `json:"-"`
			F int     `jsonschema:"-"`
			G point   `json:"g,omitempty"`
		}](), object(`"a":{"type":"integer"},"b":{"type":"boolean","default":false},"c":{"type":"number","exclusiveMinimum":0,"maximum":1.5},
			"d":{"type":"integer","minimum":0},"g":{"type":"object","additionalProperties":false,"properties":{"x":{"type":"integer","default":1}},"default":{}}`, `"d"`)},
		"flags": {echo[struct {
			A string `json:"a" jsonschema:"nullable,description=Text,default=x"`
			B string `json:"b" jsonschema:"optional,enum=Paris, France,enum=Oslo"`
			C string `json:"c" jsonschema:"enum=1\\,000,omitempty"`
		}](), object(`"a":{"anyOf":[{"type":"string"},{"type":"null"}],"description":"Text","default":"x"},
			"b":{"type":"string","enum":["Paris, France","Oslo"]},"c":{"type":"string","enum":["1,000"]}`, "")},
		"lists": {echo[struct {
			A []int    `json:"a" jsonschema:"enum=1,enum=2,default=1,default=2,uniqueItems,minItems=1"`
			B []string `json:"b" jsonschema:"pattern=^a{1,3}=$"`
			C string   `json:"c" jsonschema:"enum=x,y,default=y"`
			D [2]bool  `json:"d"`
		}](), object(`"a":{"type":"array","items":{"type":"integer","enum":[1,2]},"default":[1,2],"uniqueItems":true,"minItems":1},
			"b":{"type":"array","items":{"type":"string","pattern":"^a{1,3}=$"}},"c":{"type":"string","enum":["x","y"],"default":"y"},
			"d":{"type":"array","items":{"type":"boolean"},"minItems":2,"maxItems":2}`, `"b","d"`)},
		"special types": {echo[struct {
			A time.Time
			B json.RawMessage
			C []any
			D []byte
			E netip.Addr
			F int64 `json:",string"`
			G json.Number
			H time.Duration `jsonschema:"description=The wait."`
		}](), object(`"A":{"type":"string","format":"date-time"},"B":{},"C":{"type":"array","items":{}},"D":{"type":"string","contentEncoding":"base64"},
			"E":{"type":"string"},"F":{"type":"string"},"G":{"type":"number"},"H":{"type":"integer","description":"The wait. In nanoseconds."}`, `"A","B","C","D","E","F","G","H"`)},
		"own schema": {echo[struct {
			A colour `json:"a" jsonschema:"description=Ink,default=red"`
			B colour `json:"b"`
		}](), object(`"a":{"type":"string","enum":["red","blue"],"description":"Ink","default":"red"},"b":{"type":"string","enum":["red","blue"],"description":"A colour"}`, `"b"`)},
		"embedded": {echo[struct {
			Name string `json:"name,omitempty"`
			common
			*Extra
		}](), object(`"name":{"type":"string"},"id":{"type":"string"},"note":{"type":"string"}`, `"id"`)},
		"recursive root": {echo[tree](), `{"$defs":{"tree":` + treeSchema + `},` + treeSchema[1:]},
		"recursive fields": {echo[struct {
			A, B *tree
			N    nest
		}](), `{"$defs":{"tree":` + treeSchema + `,"nest":{"type":"object","additionalProperties":{"$ref":"#/$defs/nest"}}},` +
			object(`"A":{"$ref":"#/$defs/tree"},"B":{"$ref":"#/$defs/tree"},"N":{"$ref":"#/$defs/nest"}`, `"N"`)[1:]},
	} {
		t.Run(name, func(t *testing.T) {
			spec := tt.tool.Spec()
			var got, want any
			if err := errors.Join(spec.Err, json.Unmarshal(spec.Schema, &got), json.Unmarshal([]byte(tt.want), &want)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSchemaIsCompactAndInFieldOrder(t *testing.T) {
	got := echo[struct {
		Z string `json:"z" jsonschema:"description=a < b"`
		A int    `json:"a"`
	}]().Spec().Schema
	const want = `{"type":"object","properties":{"z":{"type":"string","description":"a < b"},"a":{"type":"integer"}},"required":["z","a"],"additionalProperties":false}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestUnusable(t *testing.T) {
	ok := func(context.Context, struct{}) (string, error) { return "", nil }
	for want, unusable := range map[string]tool.Tool{
		`"has space": a name`:  tool.New("has space", "", ok),
		`"1st": a name`:        tool.New("1st", "", ok),
		`"": a name`:           tool.New("", "", ok),
		"function is nil":      tool.New[struct{}, string]("t", "", nil),
		"not string":           echo[string](),
		"not []int":            echo[[]int](),
		"field C: JSON cannot": echo[struct{ C chan int }](),
		"into a error":         echo[struct{ E error }](),
		"into a map[bool]int":  echo[struct{ M map[bool]int }](),
		"tool_test.loop":       echo[struct{ L loop }](),
		`keyword "min"`: echo[struct {
			N int `jsonschema:"min=1"`
		}](),
		`keyword "maxlength"`: echo[struct {
			S string `jsonschema:"description=Text,maxlength=1"`
		}](),
		"does not apply to the type string": echo[struct {
			S string `jsonschema:"minimum=1"`
		}](),
		"the default 0": echo[struct {
			N int `jsonschema:"minimum=1,default=0"`
		}](),
		`"many" is not`: echo[struct {
			N int `jsonschema:"default=many"`
		}](),
		"pattern=(": echo[struct {
			S string `jsonschema:"pattern=("`
		}](),
		"EffectsOf takes tool_test.tree": echo[point](tool.EffectsOf(func(tree) tool.Effects { return 0 })),
		"Preview takes *tool_test.point": echo[point](tool.Preview(func(context.Context, *point) (string, error) { return "", nil })),
		"without end":                    echo[any](tool.Schema([]byte(`{"anyOf":[{"$ref":"#"}]}`))),
		"schema is not valid":            echo[any](tool.Schema([]byte(`{"type":`))),
	} {
		err := unusable.Spec().Err
		if err == nil {
			t.Errorf("no error, want %q", want)
			continue
		}
		contains(t, err.Error(), want)
		if r := run(unusable, "{}"); !r.Error {
			t.Errorf("%s: the tool ran", want)
		}
	}
}

func returning[Out any](out Out, err error) tool.Tool {
	return tool.New("t", "", func(context.Context, struct{}) (Out, error) { return out, err })
}

func TestResults(t *testing.T) {
	file, failure := llm.File{MediaType: "image/png", Data: []byte{1}}, errors.New("it broke")
	partial := tool.Result{Text: "half", State: map[string]string{"k": "v"}, Usage: llm.Usage{Input: 3}}
	for name, tt := range map[string]struct {
		tool tool.Tool
		want tool.Result
	}{
		"string":  {returning("a <b>", nil), tool.Result{Text: "a <b>"}},
		"json":    {returning(map[string]string{"a": "<&>"}, nil), tool.Result{Text: `{"a":"<&>"}`}},
		"file":    {returning(file, nil), tool.Result{Files: []llm.File{file}}},
		"result":  {returning(partial, nil), partial},
		"error":   {returning(point{}, failure), tool.Result{Text: "it broke", Error: true}},
		"partial": {returning(partial, failure), tool.Result{Text: "half\n\nit broke", Error: true, State: partial.State, Usage: partial.Usage}},
	} {
		c, err := tool.Prepare([]tool.Tool{tt.tool}, llm.Call{Name: "t", Arguments: "{}"}, false)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(tt.want, c.Run(t.Context())); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	contains(t, run(returning(func() {}, nil), "{}").Text, "the tool ran")
}
