package openapi_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const (
	head31      = "openapi: 3.1.0\ninfo: {title: T, version: '1'}\n"
	headSwagger = "swagger: '2.0'\ninfo: {title: T, version: '1'}\n"
)

// withPathValue returns a document whose first operation has the path parameter v.
func withPathValue(path, parameter string) string {
	return head31 + "paths:\n  \"" + path + "\": {get: {parameters: [{name: v, in: path, required: true, " + parameter + "}]}}\n"
}

func withContent(content string) string {
	return head31 + "paths: {/a: {post: {requestBody: {content: {" + content + "}}}}}\n"
}

func TestWhatIsSent(t *testing.T) {
	const text = "schema: {type: string}"
	const named = "  /v1/{parent}/books: {get: {parameters: [{name: parent, in: path, description: 'As in shelves/{shelf}', " + text + "}]}}"
	tests := []struct{ name, document, input, header, want string }{
		{"a pattern that demands slashes", withPathValue("/x/{v}", "schema: {type: string, pattern: '^(users|teams)/[^/]+$'}"), `{"v":"users/a b"}`, "", "GET /x/users/a%20b"},
		{"a pattern that only allows them", withPathValue("/x/{v}", "schema: {type: string, pattern: '^a/b$|^c$'}"), `{"v":"a/b"}`, "", "GET /x/a%2Fb"},
		{"an ARN", withPathValue("/x/{v}", "schema: {type: string, pattern: '^arn:.*:key/.+$'}"), `{"v":"arn:a:key/b"}`, "", "GET /x/arn%3Aa%3Akey%2Fb"},
		{"a name that another operation explains", withPathValue("/v1/{v}", text) + named, `{"v":"shelves/1"}`, "", "GET /v1/shelves/1"},
		{"a name cannot climb", withPathValue("/v1/{v}", text) + named, `{"v":"shelves/../x"}`, "", "invalid_input"},
		{"a value inside a collection", withPathValue("/v1/files/{v}", text) + named, `{"v":"a/b"}`, "", "GET /v1/files/a%2Fb"},
		{"a name before a custom method", withPathValue("/v1/{v}:cancel", text), `{"v":"jobs/1"}`, "", "GET /v1/jobs/1:cancel"},
		{"a leading value that nothing explains", withPathValue("/v1/{v}", text), `{"v":"a/b"}`, "", "GET /v1/a%2Fb"},
		{"the matrix operator", withPathValue("/x{;v*}", "schema: {type: array}"), `{"v":[1,2]}`, "", "GET /x;v=1;v=2"},
		{"the label operator", withPathValue("/x{.v}", text), `{"v":"csv"}`, "", "GET /x.csv"},
		{"the segment operator", withPathValue("/x{/v}", text), `{"v":"a/b"}`, "", "GET /x/a%2Fb"},
		{"a quoted key", withPathValue("/x(a=1,b='{v}')", text), `{"v":"'"}`, "", "GET /x(a=1,b='%27%27')"},
		{"quotes outside parentheses", withPathValue("/x()/'{v}'", text), `{"v":"'"}`, "", "GET /x()/'%27'"},
		{
			"nested arrays", headSwagger + "paths: {/a: {get: {parameters: [{name: v, in: query, type: array, collectionFormat: multi, items: {type: array, items: {type: integer}}}]}}}",
			`{"v":[[1,2],[3]]}`, "", "GET /a?v=1%2C2&v=3",
		},
		{
			"nested arrays in a form", headSwagger + "paths: {/a: {post: {parameters: [{name: v, in: formData, type: array, items: {type: array, collectionFormat: pipes}}]}}}",
			`{"v":[[1,2],[3]]}`, "", "POST /a v=1%7C2,3",
		},
		{
			"a pinned Accept", headSwagger + "paths: {/a: {get: {parameters: [{name: accept, in: header, type: string, enum: [text/x-a]}]}}}",
			`{}`, "Accept", "GET /a Accept=text/x-a",
		},
		{
			"a pinned Content-Type", headSwagger + "consumes: [application/json]\npaths: {/a: {parameters: [{name: Content-Type, in: header, type: string, enum: [text/csv]}], post: {parameters: [{name: b, in: body, " + text + "}]}}}",
			`{"body":"a,b"}`, "Content-Type", "POST /a Content-Type=text/csv a,b",
		},
		{
			"OpenAPI 3 pins nothing", head31 + "paths: {/a: {get: {parameters: [{name: Content-Type, in: header, schema: {enum: [text/x-a]}}]}}}",
			`{}`, "Content-Type", "GET /a Content-Type=",
		},
		{"a server under the root", head31 + "servers: [{url: 'https://{t}.a.test/v1'}]\npaths: {/a: {get: {servers: [{url: 'https://{t}.a.test/v1/old'}]}}}", `{}`, "", "GET /old/a"},
		{"a server beside the root", head31 + "servers: [{url: 'https://a.test/v1'}]\npaths: {/a: {get: {servers: [{url: 'https://a.test/v10'}]}}}", `{}`, "", "GET /a"},
		{"a server under the default root", head31 + "paths: {/a: {get: {servers: [{url: /old}]}}}", `{}`, "", "GET /old/a"},
		{"an empty message", head31 + "paths: {/a: {post: {requestBody: {required: true, content: {application/json: {schema: {type: object}}}}}}}", `{}`, "", "POST /a {}"},
		{"a forgotten replacement", head31 + "paths: {/a: {put: {requestBody: {required: true, content: {application/json: {schema: {type: object}}}}}}}", `{}`, "", "invalid_input"},
		{"lines described by one of them", withContent("application/jsonl: {schema: {properties: {n: {type: integer}}}}"), `{"body":[{"n":1},{"n":2}]}`, "", "POST /a {\"n\":1}\n{\"n\":2}"},
		{"lines by itemSchema", withContent("application/jsonl: {itemSchema: {type: integer}}"), `{"body":["a"]}`, "", "invalid_input"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g, _ := lower(t, test.document)
			if got := wire(t, g, test.input, strings.Fields(test.header), tangram.WithBaseURL("http://127.0.0.1:1")); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestWhereFilesGo(t *testing.T) {
	const file = "{type: string, format: binary}"
	both := func(json, form string) string {
		return withContent("application/json: {schema: " + json + "}, multipart/form-data: {schema: " + form + "}")
	}
	const link = "{properties: {f: {type: string, format: uri}}}"
	tests := []struct{ name, document, input, want string }{
		{"one schema for both", both("{properties: {f: "+file+"}}", "{properties: {f: "+file+"}}"), `{"f":{"file":"a"}}`, `name="f"; filename="a"`},
		{"a field that is read as a URL", both(link, link), `{"f":{"file":"a"}}`, `name="f"; filename="a"`},
		{"and sent back as one", both(link, link), `{"f":"https://a.test/f"}`, `{"f":"https://a.test/f"}`},
		{"a field that only the form has", both("{required: [url], properties: {url: {type: string}}}", "{required: [f], properties: {f: "+file+"}}"), `{"f":{"file":"a"}}`, `name="f"; filename="a"`},
		{"a field that is a number in JSON", both("{properties: {f: {type: integer}}}", "{properties: {f: "+file+"}}"), `{"f":{"file":"a"}}`, `name="f"; filename="a"`},
		{"and given as one", both("{properties: {f: {type: integer}}}", "{properties: {f: "+file+"}}"), `{"f":7}`, `{"f":7}`},
		{
			"inside objects", withContent("multipart/form-data: {schema: {properties: {o: {properties: {p: {properties: {f: " + file + "}}}}}}}"),
			`{"o":{"p":{"f":{"file":"a"}}}}`, `name="o[p][f]"; filename="a"`,
		},
		{"text in a charset that we do not write", withContent("'text/csv; charset=gbk': {}"), `{"body":{"file":"a"}}`, "\xb0\xa1"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g, _ := lower(t, test.document)
			files := tangram.WithFiles(fstest.MapFS{"a": {Data: []byte("\xb0\xa1")}})
			if got := wire(t, g, test.input, nil, files); !strings.Contains(got, test.want) {
				t.Errorf("got %q, want it to hold %q", got, test.want)
			}
		})
	}
}

func TestWhatARequestAdmits(t *testing.T) {
	tests := []struct{ name, schemas, good, bad string }{
		{"an open enum", "{S: {type: string, enum: [a], x-ms-enum: {modelAsString: true}}}", `"a" "b"`, `1`},
		{"a closed enum", "{S: {type: string, enum: [a], x-ms-enum: {modelAsString: false}}}", `"a"`, `"b"`},
		{"a map of bare objects", "{S: {additionalProperties: {type: object}}}", `{"a":1,"b":{},"c":null}`, `1`},
		{"a map of maps", "{S: {additionalProperties: {type: object, additionalProperties: true}}}", `{"a":{}}`, `{"a":1}`},
		{"a quoted integer", `{S: {type: [integer, string], pattern: '^-?\d+$', maximum: 9}}`, `9 "9" "-1"`, `10 "10" "a" ""`},
		{"an integer or a word", `{S: {type: [integer, string], pattern: '^\w+$'}}`, `9 "a"`, `"-"`},
		{
			"branches that disagree", "{S: {type: object, if: {required: [a]}, then: {properties: {x: {type: integer, maximum: 1}}}, else: {properties: {x: {type: string}}}}}",
			`{"a":1,"x":1} {"x":"s"}`, `{"a":1,"x":2} {"x":1}`,
		},
		{
			"references relative to $id", "{S: {$id: 'https://a.test/x/s', properties: {t: {$ref: '../y/t#/$defs/n'}, n: {$ref: '#/$defs/n'}}, $defs: {n: {type: string}}}, T: {$id: 'https://a.test/y/t', $defs: {n: {type: integer}}}}",
			`{"t":1,"n":"a"}`, `{"t":"a"} {"n":1}`,
		},
		{
			"a reference to the document from inside an $id", "{S: {$id: 'urn:s', properties: {t: {$ref: '#/components/schemas/T'}}}, T: {type: integer}}",
			`{"t":1}`, `{"t":"a"}`,
		},
		{"a dynamic reference", "{S: {$dynamicAnchor: s, properties: {n: {type: integer}, next: {$dynamicRef: '#s'}}}}", `{"next":{"n":1}}`, `{"next":{"n":"a"}}`},
		{
			"a dynamic anchor that is overridden", "{S: {$ref: '#/components/schemas/P', $defs: {i: {$dynamicAnchor: i, type: integer}}}, P: {properties: {i: {$dynamicRef: '#i'}}, $defs: {i: {$dynamicAnchor: i, not: {}}}}}",
			`{"i":1}`, `1`,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g, _ := lower(t, withSchemas(head31, test.schemas))
			for want, values := range map[bool]string{true: test.good, false: test.bad} {
				for value := range strings.FieldsSeq(values) {
					if got := accepts(t, g, value); got != want {
						t.Errorf("%s is accepted: %v, want %v", value, got, want)
					}
				}
			}
		})
	}
}

func TestConditionalPropertiesAreInputs(t *testing.T) {
	g, _ := lower(t, withContent("application/json: {schema: {properties: {a: {}}, if: {required: [a]}, then: {properties: {b: {type: string}}}, "+
		"else: {if: {required: [c]}, then: {properties: {c: {type: integer}}}}, dependentSchemas: {b: {properties: {d: {type: boolean}}}}}}"))
	for name, kind := range map[string]ir.Kind{"b": ir.String, "c": ir.Integer, "d": ir.Boolean} {
		if in := g.Actions[0].Bindings[0].Input(name); in == nil || in.Required || in.Schema.Kind != kind {
			t.Errorf("%s is %+v, want an optional %s", name, in, kind)
		}
	}
}

const notebook = head31 + `paths:
  /notes/{key}:
    parameters: [{name: key, in: path, required: true, schema: {type: string}}]
    get: {responses: {'200': {content: {application/json: {schema: {$ref: '#/components/schemas/Note'}}}}}}
    put:
      operationId: put
      requestBody: {content: {application/json: {schema: {properties: {text: {type: string}, by: {$ref: '#/components/schemas/Author'}}}}}}
    patch:
      operationId: patch
      requestBody:
        content:
          application/merge-patch+json:
            schema: {properties: {text: {type: string}, by: {$ref: '#/components/schemas/Author'}, look: {$ref: '#/components/schemas/Look'}}}
components:
  schemas:
    Note: {properties: {id: {readOnly: true}, url: {}, made: {}, text: {type: string}, by: {$ref: '#/components/schemas/Author'}}}
    Author: {properties: {name: {type: string, nullable: false}, mail: {type: string}, uid: {type: integer, format: int64}}}
    Look: {properties: {font: {type: string}}}
`

func TestAReadCanBeSentBack(t *testing.T) {
	g, _ := lower(t, notebook)
	for _, test := range []struct{ ref, fields, want string }{
		{"put", `"id":1,"url":"u","made":"m","text":"t","by":{"mail":null,"uid":"12"}`, `{"text":"t","by":{"mail":null,"uid":"12"}}`},
		{"put", `"made":"m","text":"t"`, tangram.CodeInvalidInput},
		{"put", `"text":null`, tangram.CodeInvalidInput},
		{"put", `"by":{"name":null}`, tangram.CodeInvalidInput},
		{"patch", `"text":null,"by":{"name":null}`, `{"text":null,"by":{"name":null}}`},
	} {
		if _, body, code := send(t, g, test.ref, `{"key":"k",`+test.fields+`}`); body+code != test.want {
			t.Errorf("%s %s: got %s, want %s", test.ref, test.fields, body+code, test.want)
		}
	}
}

func TestAReadWithOneMorePropertyCanBeSentBack(t *testing.T) {
	g, _ := lower(t, strings.Replace(notebook, "made: {}, ", "", 1))
	for fields, want := range map[string]string{
		`"url":"u","text":"t","by":{}`: `{"text":"t","by":{}}`,
		`"url":"u"`:                    tangram.CodeInvalidInput,
	} {
		if _, body, code := send(t, g, "put", `{"key":"k",`+fields+`}`); body+code != want {
			t.Errorf("%s: got %s, want %s", fields, body+code, want)
		}
	}
}

func TestAMergePatchChangesOnlyItsOwnTypes(t *testing.T) {
	g, _ := lower(t, notebook)
	if !g.Types["Look"].Schema.Property("font").OrNull {
		t.Error("a type that only patches have does not admit null")
	}
	if g.Types["Author"].Schema.Property("mail").OrNull {
		t.Error("a type that results have too was changed")
	}
}
