package openapi_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func body(mediaType, schema string) string {
	return "requestBody: {required: true, content: {'" + mediaType + "': {schema: " + schema + "}}}"
}

func TestRequests(t *testing.T) {
	const id = "{name: id, in: path, required: true, schema: {type: string}}"
	for _, test := range []struct{ name, version, paths, input, header, want, findings string }{
		{name: "an undeclared path parameter", paths: `'/a/{id}': {get: {}}`, input: `{"id":"x"}`, want: "GET /a/x", findings: "openapi.path_parameter"},
		{name: "a misspelt one", paths: `'/a/{ID}': {get: {parameters: [` + id + `]}}`, input: `{"ID":"x"}`, want: "GET /a/x", findings: "openapi.path_parameter"},
		{name: "an unused one", paths: `/a: {get: {parameters: [` + id + `]}}`, want: "GET /a", findings: "openapi.path_parameter"},
		{name: "a router's colon", paths: `'/a/:id': {get: {parameters: [` + id + `]}}`, input: `{"id":"x"}`, want: "GET /a/x", findings: "openapi.path"},
		{name: "a greedy variable", paths: `'/a/{id+}': {get: {parameters: [` + id + `]}}`, input: `{"id":"x/y z"}`, want: "GET /a/x/y%20z"},
		{name: "a fragment", paths: `'/a#one': {get: {}}`, want: "GET /a", findings: "openapi.path"},
		{name: "a literal query", paths: `'/a?v=1': {get: {parameters: [{name: q, in: query}]}}`, input: `{"q":"x"}`, want: "GET /a?v=1&q=x", findings: "openapi.path"},
		{name: "a templated query", paths: `'/a?q={q}': {get: {parameters: [{name: q, in: query}]}}`, input: `{"q":"x"}`, want: "GET /a?q=x", findings: "openapi.path"},
		{name: "a query template", paths: `'/a{?q,r}': {get: {}}`, input: `{"r":"x"}`, want: "GET /a?r=x"},
		{name: "literal text is escaped", paths: `'/a b/é/%41/100%': {get: {}}`, want: "GET /a%20b/%C3%A9/%41/100%25"},
		{name: "no leading slash", paths: `a: {GET: {}}`, want: "GET /a", findings: "openapi.path"},
		{name: "a style out of place", paths: `/a: {get: {parameters: [{name: q, in: Query, style: matrix}]}}`, input: `{"q":"x"}`, want: "GET /a?q=x", findings: "openapi.style"},
		{
			name: "delimiters outside the query", version: "swagger: '2.0'\n", input: `{"p":["a","b"],"H":["c","d"]}`, header: "H", want: "GET /a%20b H=c|d",
			paths: `'/{p}': {get: {parameters: [{name: p, in: path, type: array, collectionFormat: ssv}, {name: H, in: header, type: array, collectionFormat: pipes}]}}`,
		},
		{name: "a method override", paths: `/a: {get: {parameters: [{name: X-HTTP-Method-Override, in: header}]}}`, input: `{"X-HTTP-Method-Override":"DELETE"}`, want: "invalid_input"},
		{name: "a header overridden in another case", paths: `/a: {parameters: [{name: x-a, in: header, required: true}], get: {parameters: [{name: X-A, in: header}]}}`, want: "GET /a"},
		{name: "the QUERY method", version: v32, paths: `/a: {query: {` + body("application/json", "{type: integer}") + `}}`, input: `{"body":1}`, want: "QUERY /a 1"},
		{name: "another method", version: v32, paths: `/a: {additionalOperations: {PURGE: {}}}`, want: "PURGE /a"},
		{
			name: "the whole query", version: v32, input: `{"f":{"a":"x y","b":2}}`, want: "GET /a?a=x%20y&b=2",
			paths: `/a: {get: {parameters: [{name: f, in: querystring, content: {application/x-www-form-urlencoded: {schema: {type: object}}}}]}}`,
		},
		{name: "any type with an object is JSON", paths: `/a: {post: {` + body("*/*", "{properties: {n: {}}}") + `}}`, input: `{"n":1}`, header: "Content-Type", want: `POST /a Content-Type=application/json {"n":1}`},
		{name: "XML is text", paths: `/a: {post: {` + body("application/xml", "{properties: {n: {}}}") + `}}`, input: `{"body":"<n/>"}`, want: "POST /a <n/>", findings: "openapi.media_type"},
		{name: "an unknown encoding is bytes", paths: `/a: {post: {` + body("multipart/mixed", "{properties: {n: {}}}") + `}}`, input: `{"body":"x"}`, want: "POST /a x", findings: "openapi.media_type"},
		{name: "no content key", paths: `/a: {post: {requestBody: {required: true, application/json: {schema: {properties: {n: {}}}}}}}`, input: `{"n":1}`, want: `POST /a {"n":1}`, findings: "openapi.structure"},
		{name: "no schema key", paths: `/a: {post: {requestBody: {content: {application/json: {properties: {n: {}}}}}}}`, input: `{"n":1}`, want: `POST /a {"n":1}`, findings: "openapi.structure"},
		{name: "a form that is only a file", paths: `/a: {post: {` + body("multipart/form-data", "{format: binary}") + `}}`, input: `{"body":"x"}`, want: "POST /a x", findings: "openapi.media_type"},
		{name: "an open media range", paths: `/a: {put: {` + body("image/*", "{type: string, format: binary}") + `}}`, input: `{"body":"x","content_type":"image/png"}`, header: "Content-Type", want: "PUT /a Content-Type=image/png x"},
		{
			name: "patch types", input: `{"body":[],"content_type":"application/json-patch+json"}`, header: "Content-Type",
			paths: `/a: {patch: {requestBody: {content: {application/json-patch+json: {schema: {type: object}}, application/merge-patch+json: {schema: {type: object}}}}}}`,
			want:  "PATCH /a Content-Type=application/json-patch+json []", findings: "openapi.media_type",
		},
		{name: "a required name without a property", paths: `/a: {post: {` + body("application/json", "{required: [b], properties: {a: {}}}") + `}}`, input: `{"b":1}`, want: `POST /a {"b":1}`, findings: "schema.required"},
		{name: "a leftover body parameter", paths: `/a: {post: {parameters: [{name: b, in: body, schema: {properties: {n: {}}}}]}}`, input: `{"n":1}`, want: `POST /a {"n":1}`, findings: "openapi.parameter"},
		{name: "a leftover form parameter", paths: `/a: {post: {parameters: [{name: n, in: formData, type: integer}]}}`, input: `{"n":1}`, want: "POST /a n=1", findings: "openapi.parameter"},
		{
			name: "a prefixed name that is taken", input: `{"query_id":"a","query_id_2":"b","path_id":"c"}`, want: "GET /c?id=b&query_id=a",
			paths: `'/{id}': {get: {parameters: [` + id + `, {name: id, in: query}, {name: query_id, in: query}]}}`,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			g, findings := lower(t, cmp.Or(test.version, v30)+"paths: {"+test.paths+"}")
			if got := wire(t, g, cmp.Or(test.input, "{}"), strings.Fields(test.header)); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			if codes(findings) != test.findings {
				t.Errorf("findings: got %v, want %q", findings, test.findings)
			}
		})
	}
}

func TestAFileIsAFileOnlyInAnUpload(t *testing.T) {
	g, _ := lower(t, v31+`paths:
  /a:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded: {schema: `+ref("Photo")+`}
          multipart/form-data: {schema: `+ref("Photo")+`, encoding: {raw: {contentType: image/png}}}
      responses: {200: {content: {application/json: {schema: `+ref("Photo")+`}}}}
components:
  schemas:
    Photo: {properties: {one: {type: string, format: binary}, many: {items: {contentMediaType: image/png, type: string}}, raw: {}}}
`)
	b := g.Actions[0].Bindings[0]
	sent, received := outline(g, g.Resolve(b.Body.Schema)), outline(g, g.Resolve(b.Result.Schema))
	if sent != "{one?:file many?:[file] raw?:file}" || received != "{one?:string many?:[string] raw?:any}" {
		t.Errorf("sends %s and receives %s", sent, received)
	}
}

func TestResults(t *testing.T) {
	json := func(schema string) string { return "{content: {application/json: {schema: " + schema + "}}}" }
	for responses, want := range map[string]string{
		`{200: ` + json(ref("A")) + `, 201: ` + json(ref("A")) + `}`:          "json {a?:any}",
		`{202: ` + json("{type: object}") + `, 200: ` + json(ref("A")) + `}`:  "json {a?:any}",
		`{200: ` + json(ref("A")) + `, 202: ` + json("{type: integer}") + `}`: "json (ok=A | accepted=integer)",
		`{2xx: ` + json(ref("A")) + `, 204: {}, default: ` + json("{}") + `}`: "json {a?:any} or nothing",
		`{200: {content: {text/csv: {}}}}`:                                    "text",
		`{200: {content: {application/pdf: {}}}}`:                             "binary",
		`{302: {}}`:                         "binary",
		`{200: {description: undescribed}}`: "json any or nothing",
		`{204: {}}`:                         "",
	} {
		g, _ := lower(t, v30+"paths: {/a: {get: {responses: "+responses+"}}}\ncomponents: {schemas: {A: {properties: {a: {}}}}}")
		got := ""
		if r := g.Actions[0].Bindings[0].Result; r != nil {
			got = string(r.Encoding)
			if r.Schema != nil {
				got += " " + outline(g, g.Resolve(r.Schema))
			}
			if r.Optional {
				got += " or nothing"
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", responses, got, want)
		}
	}
}

func TestServers(t *testing.T) {
	for servers, want := range map[string]string{
		`[{url: 'http://a.test'}, {url: 'https://b.test/v1/'}]`:        "GET https://b.test/v1/a",
		`[{url: 'https://{r}.b.test', variables: {r: {default: eu}}}]`: "GET https://eu.b.test/a",
		`[{url: //b.test}]`:                     "GET https://b.test/a",
		`[{url: 'https://user:secret@b.test'}]`: "GET https://b.test/a",
		`[{url: 'https://api.example.com'}, {url: 'http://localhost:8080/'}]`: "GET http://localhost:8080/a",
		`[{url: 'https://{tenant}.b.test'}]`:                                  "no base URL",
		`[{url: 'https://your-domain.b.test'}]`:                               "no base URL",
		`[{url: 'https://mycompany.b.test'}]`:                                 "no base URL",
		`[{url: /v1}]`:                                                        "no base URL",
	} {
		g, _ := lower(t, v30+"servers: "+servers+"\npaths: {/a: {get: {}}}")
		if got := wire(t, g, "{}", nil); got != want {
			t.Errorf("%s: got %s, want %s", servers, got, want)
		}
	}
}

func TestCredentials(t *testing.T) {
	const (
		key     = "key: {type: apiKey, in: query, name: k}"
		bearer  = "jwt: {type: http, scheme: Bearer}"
		inQuery = "q: {type: apiKey, in: query, name: token}"
		either  = "security: [{q: []}, {h: []}]"
		token   = "parameters: [{name: token, in: query, required: true}]"
	)
	for _, test := range []struct{ name, schemes, first, second, param, want string }{
		{name: "none declared", want: "GET /a Authorization=Bearer T"},
		{name: "the only scheme", schemes: "only: {type: apiKey, in: query, name: k}", want: "GET /a?k=T Authorization="},
		{name: "an unused scheme joins a used one", schemes: key + ", " + bearer, first: "security: [{jwt: []}]", want: "GET /a?k=K Authorization=Bearer T"},
		{name: "an operation opts out of a key that was given", schemes: key, first: "security: []", want: "GET /a?k=K Authorization="},
		{name: "every operation opts out, with none declared", first: "security: []", second: "security: []", want: "GET /a Authorization=Bearer T"},
		{name: "only another operation asks", schemes: bearer, second: "security: [{jwt: []}]", want: "GET /a Authorization=Bearer T"},
		{name: "a header before the query", schemes: inQuery + ", h: {type: apiKey, in: header, name: Authorization}", first: either, want: "GET /a Authorization=T"},
		{name: "a described prefix", schemes: inQuery + `, h: {type: apiKey, in: header, name: Authorization, description: 'Must be prepended with "token" and a space'}`, first: either, want: "GET /a Authorization=token T"},
		{name: "a prefix by example", schemes: "h: {type: apiKey, in: header, name: Authorization, description: 'Send Authorization: Key <yours>'}", want: "GET /a Authorization=Key T"},
		{name: "the start of a key is no prefix", schemes: `h: {type: apiKey, in: header, name: Authorization, description: 'Keys have the prefix "sk_"'}`, want: "GET /a Authorization=T"},
		{name: "a modifier does not take the token", schemes: "q: {type: apiKey, in: query, name: q}, h: {type: apiKey, in: header, name: X-Act-As}", first: either, want: "invalid_arguments"},
		{name: "a key declared as a parameter", schemes: key, first: "parameters: [{name: k, in: query, required: true}]", second: "security: [{key: []}]", want: "GET /a?k=K Authorization="},
		{name: "a token on most operations", first: token, second: token, want: "GET /a?token=T Authorization="},
		{name: "that token yields to a bearer", schemes: bearer, first: token, second: token, want: "GET /a Authorization=Bearer T"},
		{name: "a token on few is an input", first: token, want: "invalid_input"},
		{name: "a declared field", param: "pin", first: body("application/json", "{required: [pin], properties: {pin: {}, a: {}}}"), want: `GET /a Authorization= {"pin":"T"}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			text := v30 + "paths: {/a: {get: {" + test.first + "}}, /b: {get: {" + test.second + "}}}\ncomponents: {securitySchemes: {" + test.schemes + "}}"
			g, findings := tryLower(t, text, openapi.Options{CredentialParams: strings.Fields(test.param)})
			if g == nil {
				t.Fatal(findings)
			}
			opts := []tangram.Option{tangram.WithToken("T")}
			if strings.HasPrefix(test.schemes, "key") {
				opts = append(opts, tangram.WithCredential("key", "K"))
			}
			if got := wire(t, g, "{}", []string{"Authorization"}, opts...); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestEffects(t *testing.T) {
	g, findings := lower(t, v30+`paths:
  /a: {get: {operationId: revokeKey}, put: {}, patch: {}, delete: {}, post: {operationId: searchKeys}}
  /b: {get: {}, post: {x-tangram-effect: stateless}}
`)
	type facts struct {
		effect                        ir.Effect
		inferred, idempotent, confirm bool
	}
	for i, want := range []facts{
		{ir.Irreversible, true, false, true}, {ir.Reversible, true, true, true}, {ir.Reversible, true, false, true},
		{ir.Irreversible, true, true, true}, {ir.Irreversible, true, false, true},
		{ir.Stateless, true, true, false}, {ir.Stateless, false, true, false},
	} {
		a := g.Actions[i]
		if got := (facts{a.Effect, a.EffectInferred, a.Idempotent, a.RequiresConfirmation}); got != want {
			t.Errorf("%s: got %v, want %v", a.Bindings[0].Route(), got, want)
		}
	}
	if codes(findings) != "effect.mutating_read effect.reading_post" {
		t.Errorf("got %v", findings)
	}
}

func TestFilesThatReferToEachOther(t *testing.T) {
	g, findings := tryLower(t, withSchemas(v30, "{$ref: 'models/all.yaml'}"), inFolder(map[string]string{
		"models/all.yaml":    "S: {$ref: 'my pet.yaml'}",
		"models/my pet.yaml": "properties: {owner: {$ref: '../owner.json'}}",
		"owner.json":         `{"required": ["pet"], "properties": {"pet": {"$ref": "models/my%20pet.yaml"}, "n": {"type": "int"}}}`,
	}))
	if len(findings) != 1 || findings[0].Position != (ir.Position{File: "owner.json", Line: 1, Column: 85}) {
		t.Fatalf("got %v", findings)
	}
	if !accepts(t, g, `{"owner":{"pet":{}}}`) || accepts(t, g, `{"owner":{"pet":{"owner":{}}}}`) {
		t.Error("the cycle is not checked")
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"openapi: 4.0.0\npaths: {}":             "openapi.version",
		v30:                                     "openapi.paths",
		v30 + "paths: {/a: {$ref: '#/gone'}}":   "openapi.reference_dangling openapi.paths",
		v30 + "paths: {/../a: {get: {}}}":       "openapi.path",
		v30 + "paths: {/a: {get: {}, GET: {}}}": "openapi.structure",
		v30 + "paths: {/a: {get: {x-tangram-effect: Gentle}}}": "effect.unknown",
		withSchemas(v30, "{S: {$ref: '../up.yaml'}}"):          "openapi.reference_outside",
		withSchemas(v30, "{S: {$ref: 'file:///up.yaml'}}"):     "openapi.reference_outside",
	} {
		g, findings := tryLower(t, text, inFolder(nil))
		if g != nil || codes(findings) != want || findings[0].Line == 0 {
			t.Errorf("%s\ngot %v, want %s", text, findings, want)
		}
	}
}

func TestADelimitedStyleExplodesOnlyIfItSaysSo(t *testing.T) {
	for written, want := range map[string]string{
		"style: form":                         "v=a&v=b",
		"style: spaceDelimited":               "v=a%20b",
		"style: pipeDelimited":                "v=a%7Cb",
		"style: tabDelimited":                 "v=a%09b",
		"style: pipeDelimited, explode: true": "v=a&v=b",
	} {
		g, _ := lower(t, v30+`paths:
  /x:
    get: {operationId: query, parameters: [{name: v, in: query, schema: &list {type: array, items: {type: string}}, `+written+`}]}
    post:
      operationId: form
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {v: *list}}, encoding: {v: {`+written+`}}}}}
`)
		if sent, _, code := send(t, g, "query", `{"v": ["a", "b"]}`); code != "" || sent.URL.RawQuery != want {
			t.Errorf("%s: the request is %v (%s), want the query %s", written, sent, code, want)
		}
		if _, body, code := send(t, g, "form", `{"v": ["a", "b"]}`); body != want {
			t.Errorf("%s: the form is %q (%s), want %s", written, body, code, want)
		}
	}
}
