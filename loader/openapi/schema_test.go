package openapi_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

func ref(name string) string { return "{$ref: '#/components/schemas/" + name + "'}" }

func TestSchemas(t *testing.T) {
	type types = map[string]string
	for _, test := range []struct {
		name, version, schemas string
		types                  types
		good, bad              []string
		findings               string
	}{
		{
			name:    "inherited properties keep their types",
			schemas: `{S: {allOf: [` + ref("Base") + `, {required: [b], properties: {b: {type: integer}}}]}, Base: {properties: {a: {enum: [x, y]}}}}`,
			types:   types{"S": "{a?:Base/a b:integer}", "Base/a": `string["x","y"]`},
			good:    []string{`{"b":1}`}, bad: []string{`{"a":"x"}`, `{"a":"z","b":1}`},
		},
		{
			name:    "a wrapper is still the type it wraps",
			schemas: `{S: {properties: {a: {type: object, nullable: true, description: d, allOf: [` + ref("A") + `]}}}, A: {properties: {n: {type: integer}}}}`,
			types:   types{"S": "{a?:A|null}"},
			good:    []string{`{"a":null}`}, bad: []string{`{"a":{"n":"1"}}`},
		},
		{
			name: "three ways to make a reference nullable",
			schemas: `{S: {properties: {a: {anyOf: [` + ref("A") + `, {type: 'null'}]}, b: {anyOf: [` + ref("A") + `, {type: object, nullable: true}]},
				c: {allOf: [` + ref("A") + `, {type: 'null'}]}}}, A: {type: string, maxLength: 1}}`,
			types: types{"S": "{a?:A|null b?:A|null c?:A|null}"},
			good:  []string{`{"a":null,"b":null,"c":null}`, `{"c":"x"}`}, bad: []string{`{"a":"xx"}`},
		},
		{
			name:    "a nullable member does not make the whole nullable",
			schemas: `{S: {allOf: [{type: string, nullable: true}, {type: string, minLength: 1}]}}`,
			good:    []string{`"a"`}, bad: []string{`null`},
		},
		{
			name:    "closed members are closed together",
			schemas: `{S: {allOf: [{additionalProperties: false, properties: {a: {}}}, {additionalProperties: false, properties: {b: {}}}]}}`,
			good:    []string{`{"a":1,"b":2}`}, bad: []string{`{"c":3}`},
		},
		{
			name:    "bounds tighten and patterns add up",
			schemas: `{S: {type: string, allOf: [{minLength: 1, pattern: a}, {minLength: 3, pattern: b}]}}`,
			good:    []string{`"abc"`}, bad: []string{`"ab"`, `"aaa"`, `"bbb"`},
		},
		{
			name: "3.0's boolean bounds", version: v30,
			schemas: `{S: {type: integer, minimum: 0, exclusiveMinimum: true, maximum: 9007199254740993, exclusiveMaximum: false}}`,
			good:    []string{`1`, `9007199254740993`}, bad: []string{`0`, `9007199254740994`},
		},
		{
			name:    "a schema that extends one it is part of",
			schemas: `{S: {properties: {next: {allOf: [` + ref("S") + `, {required: [n], properties: {n: {type: integer}}}]}}}}`,
			types:   types{"S/next": "{next?:S/next n:integer}"},
			good:    []string{`{"next":{"n":1,"next":{"n":2}}}`}, bad: []string{`{"next":{"n":1,"next":{}}}`},
		},
		{
			name:    "a union that holds itself",
			schemas: `{S: {anyOf: [` + ref("T") + `, {type: string}]}, T: {anyOf: [` + ref("S") + `, {type: integer}]}}`,
			good:    []string{`"a"`, `1`}, bad: []string{`true`}, findings: "schema.cycle",
		},
		{
			name:    "a value or an empty string",
			schemas: `{S: {properties: {n: {anyOf: [{type: integer}, {type: string, enum: ['']}]}, s: {anyOf: [{type: string}, {enum: ['']}]}}}}`,
			types:   types{"S": `{n?:integer|"" s?:string}`},
			good:    []string{`{"n":""}`}, bad: []string{`{"n":"1"}`},
		},
		{
			name:    "described constants are one enum",
			schemas: `{S: {oneOf: [{const: a, title: First}, {const: b, title: Second}]}}`,
			types:   types{"S": `string["a","b"]`}, bad: []string{`"c"`},
		},
		{
			name:    "an open enum is a string",
			schemas: `{S: {oneOf: [{type: string}, {type: string, enum: [a]}]}}`,
			types:   types{"S": "string"}, good: []string{`"a"`, `"b"`}, bad: []string{`1`}, findings: "schema.overlap",
		},
		{
			name:    "a list of types",
			schemas: `{S: {type: [string, array, 'null'], minLength: 2, items: {type: integer}}}`,
			types:   types{"S": "(string=string | array=[integer])|null"},
			good:    []string{`null`, `"ab"`, `[1]`}, bad: []string{`"a"`, `["ab"]`, `1`},
		},
		{
			name:    "int-or-string",
			schemas: `{S: {type: string, format: int-or-string}}`,
			types:   types{"S": "(integer=integer | string=string)"}, good: []string{`1`, `"a"`},
		},
		{
			name:    "a tag is inferred",
			schemas: `{S: {oneOf: [{required: [t], properties: {t: {const: a}}}, {required: [t], properties: {t: {enum: [b]}}}]}}`,
			types:   types{"S": "t(a#a=S/a | b#b=S/b)"},
		},
		{
			name: "a discriminator picks among variants that look alike",
			schemas: `{S: {oneOf: [` + ref("Cat") + `, ` + ref("Dog") + `], discriminator: {propertyName: t, mapping: {cat: Cat}}},
				Cat: {properties: {t: {type: string}, n: {type: integer}}}, Dog: {properties: {t: {type: string}, n: {type: number}}}}`,
			types: types{"S": "t(Cat#cat=Cat | Dog#Dog=Dog)"},
			good:  []string{`{"t":"cat","n":1}`, `{"t":"Dog","n":1.5}`}, bad: []string{`{"t":"cat","n":1.5}`},
		},
		{
			name: "a parent is the union of its subtypes",
			schemas: `{S: {discriminator: {propertyName: t}, required: [t], properties: {t: {type: string}}},
				Cat: {allOf: [` + ref("S") + `, {required: [n]}]}, Kitten: {allOf: [` + ref("Cat") + `]}}`,
			types: types{"S": "t(Cat#Cat=Cat | Kitten#Kitten=Kitten | base#S=S/base)", "Cat": "{t:string}"},
			good:  []string{`{"t":"Cat","n":1}`, `{"t":"S"}`}, bad: []string{`{"t":"Kitten"}`, `{}`},
		},
		{
			name: "variants that extend their union",
			schemas: `{S: {properties: {id: {type: integer}}, oneOf: [` + ref("A") + `, ` + ref("B") + `]},
				A: {allOf: [` + ref("S") + `, {required: [a], properties: {a: {}}}]}, B: {allOf: [` + ref("S") + `, {required: [b], properties: {b: {}}}]}}`,
			types: types{"S": "(A=A | B=B)", "A": "{id?:integer a:any}"}, good: []string{`{"a":1}`}, bad: []string{`{"a":1,"b":1}`},
		},
		{
			name:    "shared properties reach each variant",
			schemas: `{S: {properties: {id: {type: integer}}, oneOf: [` + ref("A") + `, {required: [b], properties: {b: {}}}]}, A: {required: [a], properties: {a: {}}}}`,
			types:   types{"S": "(A=S/A | with b=S/with b)", "S/A": "{id?:integer a:any}"},
		},
		{
			name:    "variants are named by what differs",
			schemas: `{S: {anyOf: [{properties: {x: {items: {type: string}}}}, {properties: {x: {items: {type: integer}}}}]}}`,
			types:   types{"S": "(with x string array=S/with x string array | with x integer array=S/with x integer array)"},
		},
		{
			name:    "type object beside other alternatives",
			schemas: `{S: {type: object, oneOf: [{type: string}, {type: integer}]}}`, good: []string{`"a"`, `1`}, bad: []string{`{}`},
		},
		{
			name:    "a oneOf of empty-able lists takes the empty one",
			schemas: `{S: {oneOf: [{items: {type: string}}, {items: {type: integer}}]}}`,
			good:    []string{`[]`}, bad: []string{`[1,"a"]`}, findings: "schema.overlap",
		},
		{
			name:    "a oneOf that can be told apart stays exclusive",
			schemas: `{S: {oneOf: [{required: [a], properties: {a: {}}}, {required: [b], properties: {b: {}}}]}}`,
			good:    []string{`{"a":1}`}, bad: []string{`{"a":1,"b":1}`},
		},
		{
			name:    "an enum in the wrong type",
			schemas: `{S: {type: string, enum: [007, true, a]}}`,
			types:   types{"S": `string["007","true","a"]`}, findings: "schema.enum",
		},
		{
			name:    "required on a property",
			schemas: `{S: {properties: {a: {type: String, required: true}}}}`,
			types:   types{"S": "{a:string}"}, findings: "schema.required",
		},
		{
			name:    "required but forbidden",
			schemas: `{S: {additionalProperties: false, required: [typo], properties: {a: {}}}}`, good: []string{`{}`}, findings: "schema.required",
		},
		{
			name: "a readOnly name that is required in a constraint",
			schemas: `{S: {properties: {id: {readOnly: true}, a: {}, n: {required: [id]}}, anyOf: [{required: [id, a]}, {required: [id, n]}],
				dependentRequired: {a: [id]}, if: {required: [a]}, then: {required: [id]}, not: {required: [id]}}}`,
			good: []string{`{"a":1}`, `{"a":1,"id":1}`, `{"n":{"id":1}}`}, bad: []string{`{}`, `{"n":{}}`},
		},
		{
			name:    "a readOnly name that is required beside a union",
			schemas: `{S: {required: [id, a], anyOf: [{properties: {id: {readOnly: true}, a: {}}}, {properties: {id: {readOnly: true}, b: {}}}]}}`,
			good:    []string{`{"a":1}`}, bad: []string{`{}`},
		},
		{
			name: "variants borrow their parent's discriminator",
			schemas: `{S: {oneOf: [` + ref("Cat") + `, ` + ref("Dog") + `]}, Pet: {properties: {t: {type: string}}, discriminator: {propertyName: t, mapping: {cat: Cat}}},
				Cat: {allOf: [` + ref("Pet") + `, {required: [a], properties: {a: {}}}]}, Dog: {allOf: [` + ref("Pet") + `, {required: [b], properties: {b: {}}}]}}`,
			types: types{"S": "t(Cat#cat=Cat | Dog#Dog=Dog)"},
			good:  []string{`{"t":"cat","a":1,"b":1}`}, bad: []string{`{"t":"Dog","a":1}`},
		},
		{
			name:    "alternatives that differ in format",
			schemas: `{S: {oneOf: [{type: string, format: date, maxLength: 10}, {type: string, format: uuid, maxLength: 36}]}}`,
			good:    []string{`"2030-01-02"`}, bad: []string{`1`}, findings: "schema.overlap",
		},
		{name: "a list of types beside constraints", schemas: `{S: {type: [array, object], anyOf: [{minItems: 1}, {minProperties: 1}]}}`, good: []string{`[1]`}, bad: []string{`1`}},
		{name: "a format under not", schemas: `{S: {type: string, not: {format: email}}}`, good: []string{`"b"`}, findings: "schema.unsupported"},
		{name: "a pattern behind not", schemas: `{S: {not: ` + ref("A") + `}, A: {pattern: '(?=a)'}}`, good: []string{`"b"`}, findings: "schema.pattern"},
		{name: "the remains of a merged list", schemas: `{S: {allOf: {"1": {type: string}}}}`, good: []string{`1`}, findings: "schema.malformed"},
		{
			name:    "a closed object stays closed beside variants that add nothing",
			schemas: `{S: {additionalProperties: false, properties: {a: {}}, anyOf: [` + ref("A") + `, {type: string}]}, A: {required: [a], properties: {a: {}}}}`,
			good:    []string{`{"a":1}`, `"a"`}, bad: []string{`{"a":1,"b":1}`},
		},
		{name: "a bound beside an old reference", version: v30, schemas: `{S: {$ref: '#/components/schemas/A', maxLength: 1}, A: {type: string}}`, good: []string{`"ab"`}, findings: "schema.ref_sibling"},
		{
			name: "a subtype makes a property nullable", version: v30, good: []string{`{"a":null}`}, bad: []string{`{"a":1}`},
			schemas: `{S: {allOf: [{properties: {a: {type: string}}}, {properties: {a: {type: string, nullable: true}}}]}}`,
		},
		{name: "alternatives with the same bounds", schemas: `{S: {oneOf: [{type: integer, minimum: 0}, {type: number, minimum: 0}]}}`, good: []string{`1`}, bad: []string{`-1`}, findings: "schema.overlap"},
		{name: "a foreign type", schemas: `{S: {type: int, default: x}}`, types: types{"S": "integer"}, findings: "schema.type schema.default"},
		{name: "a bad bound", schemas: `{S: {minLength: -1, multipleOf: 0, maxLength: '2'}}`, good: []string{`3`}, bad: []string{`"abc"`}, findings: "schema.malformed"},
		{name: "a dangling reference", schemas: `{S: {items: ` + ref("Gone") + `}}`, types: types{"S": "[any]"}, findings: "openapi.reference_dangling"},
		{name: "a misspelt type", schemas: `{S: {type: interger}}`, good: []string{`1`}, bad: []string{`"a"`}, findings: "schema.type"},
		{name: "a type's plural", schemas: `{S: {type: strings}}`, good: []string{`["a"]`}, findings: "schema.type"},
		{name: "false in quotes", schemas: `{S: {additionalProperties: "false", properties: {a: {}}}}`, good: []string{`{"a":1}`}, bad: []string{`{"b":1}`}},
		{name: "a Swagger pointer", schemas: `{S: {items: {$ref: '#/definitions/A'}}, A: {type: string}}`, types: types{"S": "[A]"}, findings: "openapi.reference_mended"},
		{name: "an anchor", schemas: `{S: {items: {$ref: '#n'}}, A: {$anchor: n, type: integer}}`, bad: []string{`["a"]`}},
		{name: "an id", schemas: `{S: {items: {$ref: 'urn:n'}}, A: {$id: 'urn:n', type: integer}}`, bad: []string{`["a"]`}},
		{name: "a pattern under not", schemas: `{S: {not: {pattern: '(?=a)'}}}`, good: []string{`"b"`}, findings: "schema.pattern"},
		{
			name:    "a property pattern left to the server",
			schemas: `{S: {additionalProperties: false, patternProperties: {'^(?!a)': {}}}}`, good: []string{`{"b":1}`}, findings: "schema.pattern",
		},
		{name: "unevaluated", schemas: `{S: {allOf: [{properties: {a: {}}}], unevaluatedProperties: false}}`, good: []string{`{"a":1}`}, bad: []string{`{"b":1}`}},
		{name: "an old tuple", schemas: `{S: {items: [{type: string}, {type: integer}], additionalItems: false}}`, good: []string{`["a",1]`}, bad: []string{`["a",1,2]`}},
		{name: "dependencies", schemas: `{S: {dependentRequired: {a: [b]}, dependencies: {a: {required: [c]}}}}`, good: []string{`{"a":1,"b":1,"c":1}`}, bad: []string{`{"a":1,"b":1}`, `{"a":1,"c":1}`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			version := test.version
			if version == "" {
				version = v31
			}
			g, findings := lower(t, withSchemas(version, strings.Join(strings.Fields(test.schemas), " ")))
			if got := codes(findings); got != test.findings {
				t.Errorf("findings: got %v, want %q", findings, test.findings)
			}
			for id, want := range test.types {
				if g.Types[id] == nil {
					t.Errorf("no type %s among %v", id, g.Types)
				} else if got := outline(g, g.Types[id].Schema); got != want {
					t.Errorf("%s: got %s, want %s", id, got, want)
				}
			}
			for i, value := range append(test.good, test.bad...) {
				if want := i < len(test.good); accepts(t, g, value) != want {
					t.Errorf("%s: accepted is %t", value, !want)
				}
			}
		})
	}
}

func TestAddingAnOperationRenamesNoType(t *testing.T) {
	const rest = `
  /b: {get: {operationId: b, responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/Base'}}}}}}}
components:
  schemas:
    Base: {properties: {size: {properties: {unit: {enum: [cm]}}}}}
    Heir: {allOf: [{$ref: '#/components/schemas/Base'}, {properties: {own: {$ref: '#/components/schemas/Base/properties/size'}}}]}
`
	before, _ := lower(t, v30+"paths:"+rest)
	after, _ := lower(t, v30+"paths:\n  /a: {get: {operationId: a, responses: {200: {content: {application/json: {schema: "+ref("Heir")+"}}}}}}"+rest)
	for id := range maps.Keys(before.Types) {
		if after.Types[id] == nil {
			t.Errorf("%s is gone", id)
		}
	}
	if len(after.Types) != len(before.Types)+1 {
		t.Errorf("got %d types after %d, want only Heir added", len(after.Types), len(before.Types))
	}
}

func TestSharedMembersAreMergedOnce(t *testing.T) {
	schemas := "{L0: {type: string}"
	for i := 1; i <= 200; i++ {
		below := ref(fmt.Sprint("L", i-1))
		schemas += fmt.Sprintf(", L%d: {allOf: [%s, %s]}", i, below, below)
	}
	g, _ := lower(t, withSchemas(v30, schemas+", S: "+ref("L200")+"}"))
	if accepts(t, g, `1`) || !accepts(t, g, `"a"`) {
		t.Error("the innermost type was lost")
	}
}

func TestAnEndlessChainOfSchemasIsRefused(t *testing.T) {
	var schemas strings.Builder
	for i := range 20_001 {
		fmt.Fprintf(&schemas, "\n    S%d: {items: %s}", i, ref(fmt.Sprint("S", i+1)))
	}
	g, findings := tryLower(t, withSchemas(v30, "\n    S: "+ref("S0")+schemas.String()), openapi.Options{})
	if g != nil || codes(findings) != "source.limit" {
		t.Errorf("got %v", findings)
	}
}

func TestUnionsThatShareVariantsAreSearchedOnceForFiles(t *testing.T) {
	schemas := "{A0: {properties: {a: {}}}, B0: {properties: {b: {}}}"
	for i := 1; i <= 60; i++ {
		both := "{anyOf: [" + ref(fmt.Sprint("A", i-1)) + ", " + ref(fmt.Sprint("B", i-1)) + "]}"
		schemas += fmt.Sprintf(", A%d: %s, B%d: %s", i, both, i, both)
	}
	document := withSchemas(v30, schemas+", S: {anyOf: ["+ref("A60")+", {type: string, format: binary}]}}")
	g, _ := lower(t, strings.Replace(document, "application/json", "multipart/form-data", 1))
	if table := string(g.Table(ir.Policy{}).JSON()); !strings.Contains(table, `"files":["v"]`) {
		t.Error("the field is not a file")
	}
}

func TestRepeatingALargeSchemaIsBounded(t *testing.T) {
	var subtypes strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&subtypes, "h%d: {allOf: [%s, {minProperties: 1}]}, ", i, ref("Base"))
	}
	for _, base := range []string{"{properties: {a: {description: " + strings.Repeat("x", 100_000) + "}}}", "{required: [" + strings.Repeat("a, ", 2000) + "]}"} {
		schemas := "{Base: " + base + ", S: {properties: {" + subtypes.String() + "}}}"
		if _, findings := tryLower(t, withSchemas(v30, schemas), openapi.Options{}); codes(findings) != "source.limit" {
			t.Errorf("%.20s: got %v", base, findings)
		}
	}
}

// Each subset of the states is a type of its own, as in a subset construction.
func TestAnExplosionOfMergesIsRefused(t *testing.T) {
	const states = 40
	schemas := "{S: {properties: {a: " + ref("S") + ", b: {allOf: [" + ref("S") + ", " + ref("Q1") + "]}}}"
	for i := 1; i < states; i++ {
		next := ref(fmt.Sprint("Q", i+1))
		schemas += fmt.Sprintf(", Q%d: {properties: {a: %s, b: %s}}", i, next, next)
	}
	g, findings := tryLower(t, withSchemas(v30, schemas+fmt.Sprintf(", Q%d: {minProperties: 1}}", states)), openapi.Options{})
	if g != nil || codes(findings) != "source.limit" {
		t.Errorf("got %v", findings)
	}
}
