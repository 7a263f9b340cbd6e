package fake

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// load returns a graph with the given schema, which may refer to itself as SELF.
func load(t *testing.T, schema string) (*ir.Graph, *ir.Schema) {
	t.Helper()
	document := strings.ReplaceAll(fmt.Sprintf(`{openapi: 3.1.0, info: {title: t, version: "1"}, components: {schemas: {It: %s}},
  paths: {/it: {get: {responses: {"200": {description: it, content: {application/json: {schema: SELF}}}}}}}}`, schema), "SELF", `{$ref: "#/components/schemas/It"}`)
	g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: strings.NewReader("---\n" + document)})
	if g == nil {
		t.Fatal(findings.Err())
	}
	return g, g.Actions[0].Bindings[0].Result.Schema
}

func TestValuesFit(t *testing.T) {
	for _, schema := range []string{
		`{type: integer, exclusiveMinimum: 9007199254740993, maximum: 9007199254740994}`,
		`{type: integer, maximum: -5, multipleOf: 1.5}`,
		`{type: number, exclusiveMinimum: 0, exclusiveMaximum: 0.001}`,
		`{type: number, minimum: 0.1, maximum: 0.4, multipleOf: 0.07}`,
		`{type: string, pattern: '^arn:[a-z-]+:\d{12}:(user|role)/\S+$', minLength: 60, maxLength: 64}`,
		`{type: string, pattern: '[^\x00-\x7f]', minLength: 3}`,
		`{type: string, format: uuid, maxLength: 4}`,
		`{type: array, items: {enum: [a, b, c]}, minItems: 3, uniqueItems: true}`,
		`{type: array, prefixItems: [{type: boolean}], items: {type: integer}, contains: {const: 7}}`,
		`{type: object, patternProperties: {'^x-': {type: integer}}, additionalProperties: false, minProperties: 2}`,
		`{type: object, additionalProperties: {type: boolean}, propertyNames: {pattern: '^[A-Z]{2}$'}, minProperties: 1}`,
		`{type: object, properties: {a: {}, b: {}, c: {}}, maxProperties: 1, required: [c]}`,
		`{type: object, properties: {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}`,
		`{type: object, required: [a], properties: {a: {enum: [x, y]}, b: {type: integer}}, if: {properties: {a: {const: x}}}, then: {required: [b], properties: {b: {const: 1}}}}`,
		`{type: object, properties: {a: {}, b: {}}, not: {required: [a, b]}}`,
		`{type: object, required: [next, all], properties: {next: {oneOf: [SELF, {type: "null"}]}, all: {type: array, items: SELF}}}`,
		`{oneOf: [{type: object, required: [l, r], properties: {l: SELF, r: SELF}}, {type: integer}]}`,
		`{oneOf: [{type: object, properties: {a: {type: string}}}, {type: object, required: [b], properties: {b: {type: string}}}]}`,
		`{type: object, properties: {a: {type: integer, minimum: 2, maximum: 1}}}`,
	} {
		g, s := load(t, schema)
		f := New(g, 0)
		for n := range 30 {
			options := Options{Key: strconv.Itoa(n), Minimal: n%2 == 0}
			if value := f.Value(s, options); !f.Fits(s, value) {
				t.Errorf("%s: %s does not fit", schema, Text(value))
				break
			} else if again := Text(f.Value(s, options)); again != Text(value) {
				t.Errorf("%s: one key gave %s and %s", schema, Text(value), again)
			}
		}
	}
}

func TestASchemaThatNothingFitsEnds(t *testing.T) {
	for _, schema := range []string{
		`{type: object, required: [l, r], properties: {l: SELF, r: SELF}}`,
		`{type: array, minItems: 1000000000, items: SELF}`,
		`{type: array, minItems: 1000000000, items: {type: string, minLength: 1000000000}}`,
	} {
		const roomy = 32 << 20
		g, s := load(t, schema)
		if size := len(Text(New(g, 0).Value(s, Options{}))); size > roomy {
			t.Errorf("%s: the value has %d bytes", schema, size)
		}
	}
}

func TestExamplesComeFirst(t *testing.T) {
	g, s := load(t, `{type: object, properties: {name: {type: string, example: Ada}, secret: {type: string, writeOnly: true}}}`)
	if got := Text(New(g, 0).Value(s, Options{})); got != `{"name":"Ada"}` {
		t.Errorf("the value is %s", got)
	}
	if got := Text(New(g, 0).Value(s, Options{Fresh: true})); strings.Contains(got, "Ada") {
		t.Errorf("a fresh value is %s", got)
	}
}
