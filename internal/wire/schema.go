package wire

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/hardy/hardy/llm"
)

// Tool describes t, with its schema as the member called schemaName.
func Tool(t llm.ToolSpec, schemaName string) (Object, error) {
	schema, err := objectSchema(t.Schema)
	if err != nil {
		return nil, Invalid("the schema of tool %q is not a JSON object", t.Name)
	}
	tool := Object{"name": t.Name, schemaName: schema}
	if t.Description != "" {
		tool["description"] = t.Description
	}
	return tool, nil
}

var combinators = []string{"allOf", "anyOf", "oneOf"}

// objectSchema returns schema with the root that vendors demand: an object
// with properties and no alternatives. The properties of any alternatives move
// to the root, which allows more; arguments are validated on our side anyway.
func objectSchema(schema json.RawMessage) (any, error) {
	if len(bytes.TrimSpace(schema)) == 0 {
		schema = json.RawMessage("{}")
	}
	parsed := gjson.ParseBytes(schema)
	members := parsed.Map()
	has := func(name string) bool { return members[name].Exists() }
	if members["type"].Str == "object" && has("properties") && !slices.ContainsFunc(combinators, has) && valid(parsed.Raw) {
		return schema, nil
	}

	if err := json.Unmarshal(schema, new(struct{})); err != nil {
		return nil, err
	}
	root, properties := Object{}, Object{}
	collect := func(schema gjson.Result) {
		for name, p := range schema.Get("properties").Map() {
			if properties[name] == nil {
				properties[name] = json.RawMessage(p.Raw)
			}
		}
	}
	collect(parsed)
	for name, v := range members {
		root[name] = json.RawMessage(v.Raw)
	}
	for _, name := range combinators {
		for branch := range members[name].Values() {
			collect(branch)
		}
		delete(root, name)
	}
	root["type"], root["properties"] = "object", properties
	return root, nil
}

// Strict reports whether schema keeps to what every vendor's strict mode
// takes: closed objects whose properties are all required, ten levels at most,
// and no bounds, formats or references.
func Strict(schema json.RawMessage) bool {
	root := gjson.ParseBytes(schema)
	return root.Get("type").Str == "object" && strict(root, 10)
}

func strict(schema gjson.Result, levels int) bool {
	if levels == 0 || schema.Get("type").Type != gjson.String {
		return false
	}
	for key := range schema.Keys() {
		switch key.Str {
		case "$schema", "type", "title", "description", "enum", "items", "properties", "required", "additionalProperties":
		default:
			return false
		}
	}
	switch schema.Get("type").Str {
	case "array":
		return strict(schema.Get("items"), levels-1)
	case "object":
		required := schema.Get("required").Array()
		for name, p := range schema.Get("properties").All() {
			if !slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == name.Str }) || !strict(p, levels-1) {
				return false
			}
		}
		return len(required) > 0 && schema.Get("additionalProperties").Type == gjson.False
	}
	return true
}
