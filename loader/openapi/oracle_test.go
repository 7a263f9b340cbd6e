package openapi_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type object = map[string]any

// A drawer draws schemas that need none of the loader's repairs, and values near them.
type drawer struct{ *rand.Rand }

func (d drawer) pick(options ...any) any { return options[d.IntN(len(options))] }

func (d drawer) schema(kind any, depth int) object {
	s := object{"type": kind}
	maybe := func(keyword string, value any) {
		if d.IntN(3) == 0 {
			s[keyword] = value
		}
	}
	switch kind {
	case "integer":
		maybe("minimum", d.IntN(3))
		maybe("exclusiveMaximum", 2+d.IntN(4))
		maybe("multipleOf", 1+d.IntN(3))
	case "string":
		maybe("maxLength", d.IntN(3))
		maybe("pattern", d.pick("^a", "b$"))
		maybe("enum", []any{"a", d.pick("ab", "b")})
	case "array":
		maybe("items", d.schema("integer", depth-1))
		maybe("minItems", d.IntN(2))
		maybe("uniqueItems", true)
	case "object":
		properties := object{"n": d.schema("integer", depth-1), "s": d.schema("string", depth-1)}
		if depth > 0 {
			properties["o"], properties["a"] = d.schema("object", depth-1), d.schema("array", depth-1)
		}
		s["properties"] = properties
		maybe("required", []any{d.pick("n", "s")})
	}
	if depth > 0 {
		keyword := d.pick("allOf", "allOf", "anyOf").(string)
		maybe(keyword, []any{d.schema(kind, depth-1), d.schema(kind, depth-1)})
	}
	return s
}

func (d drawer) value(kind any, depth int) any {
	switch kind {
	case "integer":
		return d.pick(0, 1, 2, 3, 4, 6, nil)
	case "string":
		return d.pick("", "a", "a", "ab", "b", 1)
	case "array":
		return d.pick([]any{}, []any{2}, []any{2, 2}, []any{0, 3})
	}
	value := object{}
	for _, member := range [][2]string{{"n", "integer"}, {"s", "string"}, {"a", "array"}, {"o", "object"}} {
		if depth >= 0 && d.IntN(2) == 0 {
			value[member[0]] = d.value(member[1], depth-1)
		}
	}
	return value
}

func asJSON(t *testing.T, value any) (text string, parsed any) {
	t.Helper()
	data, _ := json.Marshal(value)
	parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(string(data)))
	if err != nil {
		t.Fatal(err)
	}
	return string(data), parsed
}

// Merging and naming must not change which values a schema admits.
func TestTheNormalFormAgreesWithAnotherValidator(t *testing.T) {
	d := drawer{rand.New(rand.NewPCG(1, 2))}
	verdicts := map[bool]int{}
	for range 150 {
		kind := d.pick("object", "object", "string", "integer", "array")
		text, schema := asJSON(t, d.schema(kind, 2))
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("urn:s", schema); err != nil {
			t.Fatal(err)
		}
		oracle := compiler.MustCompile("urn:s")
		g, _ := lower(t, withSchemas(v31, "{S: "+text+"}"))
		for range 10 {
			valueText, value := asJSON(t, d.value(kind, 1))
			want := oracle.Validate(value) == nil
			verdicts[want]++
			if accepts(t, g, valueText) != want {
				t.Fatalf("%s should be valid=%t for %s", valueText, want, text)
			}
		}
	}
	if verdicts[true] < 300 || verdicts[false] < 300 {
		t.Errorf("the draw is lopsided: %v", verdicts)
	}
}
