package openapi_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/diff"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const swagger = "swagger: '2.0'\ninfo: {title: Shop, version: '1'}\n"

func TestAParametersExample(t *testing.T) {
	for written, want := range map[string]ir.Value{
		`schema: {type: string, example: a}`:                                        `"a"`,
		`schema: {type: string, examples: [a, b]}`:                                  `"a"`,
		`schema: {type: string, example: a}, example: b`:                            `"b"`,
		`schema: {type: string}, examples: {x: {$ref: '#/components/examples/E'}}`:  `"shared"`,
		`schema: {type: string}, examples: {x: {$ref: '#/no'}, y: {$ref: 'a.yml'}}`: ``,
		`schema: {maximum: 3}, examples: {x: {value: 4}, y: {value: 2}}`:            `2`,
		`content: {application/json: {schema: {type: object}, example: {a: 1}}}`:    `{"a":1}`,
		`schema: {type: integer}, example: 9007199254740993`:                        `9007199254740993`,
		`schema: {type: integer}, example: "5"`:                                     `5`,
		`schema: {type: string}, example: 007`:                                      `"007"`,
		`schema: {type: array, items: {type: string}}, example: a`:                  `["a"]`,
		`schema: {type: integer, example: 1}, example: many`:                        `1`,
		`schema: {type: string, pattern: '^a'}, example: b`:                         ``,
		`schema: {type: string, format: date-time}, example: soon`:                  ``,
		`schema: {type: string}, example: ` + strings.Repeat("a", 200):              ``,
	} {
		g, findings := lower(t, v31+"paths: {/x: {get: {parameters: [{name: p, in: query, "+written+"}]}}}\ncomponents: {examples: {E: {value: shared}}}")
		if got := g.Actions[0].Bindings[0].Inputs[0].Example; got != want || len(findings) > 0 {
			t.Errorf("%s: got %s and %v, want %s", written, got, findings, want)
		}
	}
}

func inputExamples(b *ir.Binding) (all []string) {
	for _, in := range b.Inputs {
		all = append(all, in.Name+"="+string(in.Example))
	}
	return all
}

func TestSwaggersExamples(t *testing.T) {
	g, _ := lower(t, swagger+`paths:
  /x:
    post:
      parameters: [{name: q, in: query, type: string, x-example: a}, {name: f, in: formData, type: integer, x-example: 2}]
      responses: {200: {description: d, schema: {type: integer}, examples: {application/json: 3}}}`)
	b := g.Actions[0].Bindings[0]
	if got := fmt.Sprint(inputExamples(b), b.Result.Example); got != `[q="a" f=2]3` {
		t.Errorf("got %s", got)
	}
}

func TestABodysExampleCanBeSent(t *testing.T) {
	g, _ := lower(t, v31+`paths:
  /x:
    post:
      requestBody:
        content:
          application/json:
            schema: {required: [id, title], properties: {id: {readOnly: true}, title: {type: string}, days: {type: integer}}}
            examples: {incomplete: {value: {days: 2}}, whole: {value: {id: 1, title: Moby, stray: 1}}}`)
	b := g.Actions[0].Bindings[0]
	if got := fmt.Sprint(inputExamples(b), b.Body.Example); got != `[title="Moby" days=2]{"title":"Moby"}` {
		t.Errorf("got %s", got)
	}
}

func TestNoSecretsExampleIsKept(t *testing.T) {
	g, _ := tryLower(t, v31+`paths:
  /x:
    post:
      parameters:
        - {name: api_key, in: query, schema: {type: string}, example: S3CRET}
        - {name: X-Door, in: header, x-sensitive: true, schema: {type: string, example: S3CRET}, example: S3CRET}
        - {name: passcode, in: query, schema: {type: integer, example: 53317}}
        - {name: sig, in: query, schema: {type: string}, example: S3CRET}
        - {name: order, in: query, schema: {type: string}, example: ordinary}
      requestBody:
        content:
          application/json:
            example: {password: S3CRET-twice, again: S3CRET-twice}
            schema:
              properties:
                password: {$ref: '#/components/schemas/Text'}
                again: {type: string}
                pins: {type: array, items: {type: string, format: password}, example: [S3CRET]}
                proxy: {example: {hosts: [{user: me, client_secret: S3CRET}]}}
                either: {oneOf: [{type: integer}, {properties: {word: {type: string, writeOnly: true}}}], example: {word: S3CRET}}
                doors: {additionalProperties: {type: string, x-secret: true}, example: {front: S3CRET}}
                env: {example: [{name: DB_PASSWORD, value: S3CRET}]}
                signed: {example: {sig: S3CRET}}
                link: {type: string, example: 'https://a.test/?access_token=S3CRET'}
                database: {type: string, example: 'postgres://me:S3CRET@a.test/db'}
                document: {type: string, example: '<login><password>S3CRET</password></login>'}
      responses: {200: {content: {application/json: {schema: {type: object}, example: {token: S3CRET}}}}}
  /secrets/{name}:
    put:
      requestBody: {content: {application/json: {schema: {properties: {value: {type: string, example: S3CRET}}}}}}
      responses: {200: {content: {application/json: {schema: {type: string}, example: S3CRET}}}}
webhooks:
  made: {post: {requestBody: {content: {application/json: {schema: {properties: {secret: {type: string, example: S3CRET}}}}}}}}
components:
  schemas:
    Text: {type: string, example: S3CRET}`, openapi.Options{CredentialParams: []string{"sig"}})
	file, _ := g.Encode()
	if text := string(file); strings.Contains(text, "S3CRET") || strings.Contains(text, "53317") || !strings.Contains(text, "ordinary") {
		t.Errorf("got %s", file)
	}
}

func TestExamplesChangeNothingElse(t *testing.T) {
	const schema = `{S: {example: {a: [EXAMPLE]}, properties: {b: {not: {minLength: 9, example: EXAMPLE}}}, if: {required: [b]},
    then: {properties: {a: {type: array, items: {type: string, example: EXAMPLE}}}},
    else: {properties: {a: {type: array, items: {type: string, example: one}}}}}}`
	old, _ := lower(t, withSchemas(v31, strings.ReplaceAll(schema, "EXAMPLE", "one")))
	next, _ := lower(t, withSchemas(v31, strings.ReplaceAll(schema, "EXAMPLE", "two")))
	if changes := diff.Compare(diff.Side{Graph: old}, diff.Side{Graph: next}); len(changes) > 0 {
		t.Errorf("diff reports %v", changes)
	}
	next.Package.Digest = old.Package.Digest
	if was, is := old.Table(ir.Policy{}).JSON(), next.Table(ir.Policy{}).JSON(); string(was) != string(is) {
		t.Errorf("the call table was %s\nand is %s", was, is)
	}
}

func TestCanSendAgreesWithTheValidator(t *testing.T) {
	values := strings.Fields(`null true 0 3 4.5 -1 "" "a" "abc" "é" [] [1] [1,1] [1,"a"] {} {"a":1} {"a":"x"} {"b":1} {"a":1,"b":2} {"k":"x"} {"k":"y","a":1}`)
	for schema := range strings.Lines(`{type: [integer, 'null'], exclusiveMinimum: 0, maximum: 3}
		{type: number, multipleOf: 1.5, minimum: 0}
		{type: string, minLength: 1, maxLength: 1}
		{enum: [a, 3, [1]]}
		{not: {type: string, pattern: '^a'}}
		{type: array, uniqueItems: true, minItems: 1, prefixItems: [{type: integer}, {type: string}]}
		{type: array, contains: {type: integer}, maxContains: 1}
		{type: object, required: [a], properties: {a: {type: integer}}, additionalProperties: false}
		{type: object, patternProperties: {'^a': {type: string}}, propertyNames: {enum: [a, b]}, maxProperties: 1}
		{type: object, dependentRequired: {a: [b]}}
		{type: object, if: {required: [a]}, then: {required: [b]}, else: {required: [k]}}
		{type: object, oneOf: [{required: [a]}, {required: [b]}]}
		{oneOf: [{type: string}, {type: array, items: {type: integer}}]}
		{oneOf: [{type: object, required: [k], properties: {k: {const: x}}}, {type: object, required: [k, b], properties: {k: {const: y}}}]}`) {
		g, _ := lower(t, withSchemas(v31, "{S: "+strings.TrimSpace(schema)+"}"))
		for _, value := range values {
			if can, valid := g.CanSend(g.Actions[0].Bindings[0].Inputs[0].Schema, ir.Value(value)), accepts(t, g, value); can != valid {
				t.Errorf("%s against %s: CanSend says %t and the validator %t", value, schema, can, valid)
			}
		}
	}
}

// Each input is tried with its own example, and with some of the others that CanSend admits.
func TestGitHubsExamplesPassTheValidator(t *testing.T) {
	text, err := os.ReadFile(testenv.Document(t, "github"))
	if err != nil {
		t.Fatal(err)
	}
	g, _ := lower(t, string(text))
	var examples []ir.Value
	for target := range g.Targets() {
		for _, in := range target.Binding.Inputs {
			if in.Example != "" {
				examples = append(examples, in.Example)
			}
		}
	}
	if len(examples) < 800 {
		t.Errorf("only %d inputs have an example", len(examples))
	}
	client, random := tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{}).JSON()))), rand.New(rand.NewPCG(1, 2))
	for target := range g.Targets() {
		for _, in := range target.Binding.Inputs {
			for i, value := range []ir.Value{in.Example, examples[random.IntN(len(examples))], examples[random.IntN(len(examples))]} {
				if value == "" || i > 0 && (in.In != ir.InField || !g.CanSend(in.Schema, value)) {
					continue
				}
				if refuses(t, client, target.Ref(), in.Name, value) {
					t.Errorf("%s refuses %s=%s", target.Ref(), in.Name, value)
				}
			}
		}
	}
	if !refuses(t, client, "Issues.Create", "labels", "[1]") {
		t.Error("a wrong value passes too")
	}
}

// refuses reports whether the validator finds fault with one input of a call that has no others.
func refuses(t *testing.T, client *tangram.Client, ref, name string, value ir.Value) bool {
	_, err := client.DryRun(t.Context(), ref, json.RawMessage(`{`+string(ir.ValueOf(name))+`:`+string(value)+`}`))
	refused, _ := errtype.As[*tangram.InputError](err)
	return refused != nil && slices.ContainsFunc(refused.Failures, func(f tangram.Failure) bool {
		return strings.HasPrefix(strings.ReplaceAll(f.Path, "[", ".")+".", "$."+name+".")
	})
}

// The example is met both as a text that quotes a secret and as a secret's own, in either order.
func TestARepeatOfASecretGoesWhicheverIsJudgedFirst(t *testing.T) {
	for range 20 {
		g, _ := tryLower(t, v31+`paths:
  /x:
    post:
      responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/Login'}}}}}
components:
  schemas:
    Words: {properties: {text: {type: string, example: Bearer S3CRET}}}
    Login:
      properties:
        password: {type: array, items: {$ref: '#/components/schemas/Words'}}
        again: {type: string, example: it was Bearer S3CRET}
`, openapi.Options{})
		if text := string(ir.Marshal(g)); strings.Contains(text, "S3CRET") {
			t.Fatalf("an example is left in %s", text)
		}
	}
}
