package swagger

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const common = `
limit: {name: limit, in: query, type: integer}
pet: {name: pet, in: body, schema: {$ref: '#/Pet'}}
found: {description: Found, schema: {$ref: '#/Pet'}}
item: {get: {responses: {200: {$ref: '#/found'}}}}
Pet: {type: object}
`

func parse(t testing.TB, name, source string) *tree.File {
	t.Helper()
	file, findings := tree.Parse(name, []byte(source))
	if file == nil {
		t.Fatal(findings)
	}
	return file
}

// at follows keys that are separated by spaces.
func at(n *tree.Node, path string) *tree.Node {
	for key := range strings.FieldsSeq(path) {
		if n.Is(tree.Array) && n.Len() > 0 && key == "0" {
			n = &n.Items[0]
		} else {
			n = n.Get(key)
		}
	}
	return n
}

func resolver(other *tree.File) func(*tree.Node) *tree.Node {
	return func(n *tree.Node) *tree.Node {
		for hops := 0; n.Get("$ref") != nil; hops++ {
			name, pointer, _ := strings.Cut(n.Get("$ref").Str(), "#")
			file := n.File
			if name != "" {
				file = other
			}
			if hops == 10 {
				return nil
			}
			n = at(file.Root, strings.NewReplacer("/", " ", "~1", "/").Replace(pointer))
		}
		return n
	}
}

func upgrade(t testing.TB, file *tree.File) ir.Findings {
	t.Helper()
	other := parse(t, "common", common)
	before := other.Root.JSON()
	findings := Upgrade(file, resolver(other))
	if other.Root.JSON() != before {
		t.Errorf("another file was changed: %s", other.Root.JSON())
	}
	return findings
}

func post(op string) string { return "paths: {/a: {post: {" + op + "}}}" }

const op = "paths /a post "

var cases = []struct{ name, source, path, want, warning string }{
	{name: "root", source: "info: {}\nhost: h\nbasePath: v1/\nschemes: [HTTP, wss, https]\nx-a: 1\ndefinitions: {A: {}}",
		want: "{openapi: 3.0.3, info: {}, x-a: 1, definitions: {A: {}}, servers: [{url: 'http://h/v1'}, {url: 'https://h/v1'}]}"},
	{name: "no scheme", source: "host: h\nbasePath: /", path: "servers", want: "[{url: 'https://h'}]"},
	{name: "local host", source: "host: localhost:8080", path: "servers", want: "[{url: 'http://localhost:8080'}]"},
	{name: "no host", source: "basePath: /v1\nschemes: [https]", path: "servers", want: "[{url: /v1}]"},
	{name: "URL as host", source: "host: http://h/\nbasePath: /v1", path: "servers", want: "[{url: 'http://h/v1'}]"},
	{name: "3.0 servers", source: "host: h\nservers: [{url: u}]", path: "servers", want: "[{url: u}]"},
	{name: "operation's scheme", source: "host: h\n" + post("schemes: [http]"), path: op, want: "{servers: [{url: 'http://h'}]}"},
	{name: "host template", source: "x-ms-parameterized-host: {hostTemplate: '{r}.h', parameters: [{name: r, type: string, default: eu}]}",
		path: "servers", want: "[{url: 'https://{r}.h', variables: {r: {default: eu}}}]"},
	{name: "security", path: "components", source: `components: {schemas: {}}
securityDefinitions:
  b: {type: basic}
  k: {type: apiKey, in: header, name: K}
  o: {type: oauth2, flow: application, tokenUrl: t, scopes: {}, x-a: 1}
  c: {type: oauth2, authorizationUrl: a, tokenUrl: t}`, want: `{schemas: {}, securitySchemes: {b: {type: http, scheme: basic}, k: {type: apiKey, in: header, name: K},
  o: {type: oauth2, x-a: 1, flows: {clientCredentials: {tokenUrl: t, scopes: {}}}}, c: {type: oauth2, flows: {authorizationCode: {authorizationUrl: a, tokenUrl: t}}}}}`},
	{name: "keywords", source: post("parameters: [{name: n, in: query, required: true, type: integer, minimum: 0, x-nullable: true}]"), path: op + "parameters",
		want: "[{name: n, in: query, required: true, x-nullable: true, schema: {type: integer, minimum: 0, x-nullable: true}}]"},
	{name: "collections", path: op + "parameters", source: post(`parameters: [{in: query, type: array}, {in: path, type: array},
  {in: query, type: array, collectionFormat: multi}, {in: query, type: array, collectionFormat: tsv}, {in: header, type: array, collectionFormat: pipes}]`),
		want: `[{in: query, schema: &a {type: array}, style: form, explode: false}, {in: path, schema: *a, style: simple, explode: false},
  {in: query, schema: *a, style: form, explode: true}, {in: query, schema: *a, style: tabDelimited, explode: false}, {in: header, schema: *a, style: pipeDelimited, explode: false}]`},
	{name: "unknown collection", source: post("parameters: [{in: query, type: array, collectionFormat: dots}]"), path: op + "parameters 0 style", want: "form", warning: "swagger.collection_format"},
	{name: "enum on an array", source: post("parameters: [{in: query, type: array, enum: [a], items: {type: string}}]"), path: op + "parameters 0 schema",
		want: "{type: array, items: {type: string, enum: [a]}}"},
	{name: "3.0 forms", source: post("parameters: [{in: query, schema: {type: array}}], requestBody: {content: {a/b: {}}}, responses: {200: {content: {a/b: {}}}}"), path: op,
		want: "{parameters: [{in: query, schema: {type: array}}], requestBody: {content: {a/b: {}}}, responses: {200: {content: {a/b: {}}}}}"},
	{name: "body", source: "consumes: [a/b]\n" + post("consumes: [text/xml, text/json], parameters: [{name: b, in: ' Body', required: true, x-a: 1, schema: {type: object}}]"), path: op,
		want: "{parameters: [], requestBody: {required: true, x-a: 1, content: {text/xml: {schema: {type: object}}, text/json: {schema: {type: object}}}}}"},
	{name: "binary body", source: "consumes: [application/json]\n" + post("parameters: [{in: body, schema: {type: string, format: binary}}]"), path: op + "requestBody content",
		want: "{application/octet-stream: {schema: {type: string, format: binary}}}"},
	{name: "two bodies", source: post("parameters: [{in: body, type: string}, {in: body, schema: {}}]"), path: op + "requestBody content",
		want: "{application/json: {schema: {type: string}}}", warning: "swagger.body_conflict"},
	{name: "form", path: op + "requestBody", source: `consumes: [application/json]
paths: {/a: {parameters: [{name: a, in: formData, type: string, required: true}, {name: b, in: formData, type: string, required: true}],
  POST: {parameters: [{name: b, in: formData, type: array, description: B}]}}}`,
		want: `{required: true, content: {application/x-www-form-urlencoded: {
  schema: {type: object, properties: {a: {type: string}, b: {type: array, description: B}}, required: [a]}, encoding: {b: {style: form, explode: false}}}}}`},
	{name: "files", source: post("consumes: [application/x-www-form-urlencoded], parameters: [{name: f, in: formData, type: array, items: {type: file}}]"), path: op + "requestBody",
		want: "{content: {multipart/form-data: {schema: {type: object, properties: {f: {type: array, items: {type: file}}}}}}}"},
	{name: "responses", source: post("responses: {200: {schema: {}, examples: {application/json: 1}, headers: {H: {type: integer}}}, 204: {}, x-a: 1}"), path: op + "responses",
		want: "{200: {headers: {H: {schema: {type: integer}}}, content: {application/json: {schema: {}, example: 1}}}, 204: {}, x-a: 1}"},
	{name: "download", source: post("produces: application/pdf, responses: {200: {}, 404: {schema: {type: object}}}"), path: op + "responses",
		want: "{200: {content: {application/pdf: {}}}, 404: {content: {application/json: {schema: {type: object}}}}}"},
	{name: "other file", source: post("parameters: [{$ref: 'c#/limit'}, {$ref: 'c#/pet'}, {$ref: '#/gone'}], responses: {200: {$ref: 'c#/found'}, 404: {$ref: '#/gone'}}"), path: op,
		want: `{parameters: [{name: limit, in: query, schema: {type: integer}}], responses: {200: {description: Found, content: &c {application/json: {schema: {$ref: '#/Pet'}}}}, 404: {}},
  requestBody: {content: *c}}`},
	{name: "path item elsewhere", source: "paths: {/a: {$ref: 'c#/item'}}", path: "paths /a get responses 200 content", want: "{application/json: {schema: {$ref: '#/Pet'}}}"},
	{name: "Azure's paths", source: "paths: {/a: {}}\nx-ms-paths: {'/a?op=x': {get: {}}}", want: "{openapi: 3.0.3, paths: {/a: {}, '/a?op=x': {get: {}}}}"},
}

func TestUpgrade(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			file := parse(t, "api", "swagger: 2.0\n"+c.source)
			var codes []string
			for _, finding := range upgrade(t, file) {
				codes = append(codes, finding.Code)
			}
			if got := strings.Join(codes, " "); got != c.warning {
				t.Errorf("got findings %q, want %q", got, c.warning)
			}
			if got, want := at(file.Root, c.path).JSON(), parse(t, "want", c.want).Root.JSON(); got != want {
				t.Errorf("\ngot  %s\nwant %s", got, want)
			}
		})
	}
}

func TestPositions(t *testing.T) {
	file := parse(t, "api", "swagger: 2.0\nhost: h\n"+post("parameters: [{$ref: 'c#/pet'}]"))
	upgrade(t, file)
	for path, want := range map[string]string{
		"openapi":       "api:1:1",
		"servers 0 url": "api:2:1",
		op + "requestBody content application/json schema": "common:3:28",
	} {
		if got := at(file.Root, path).Position().String(); got != want {
			t.Errorf("%s is at %s, want %s", path, got, want)
		}
	}
}

func TestReferencesIntoPaths(t *testing.T) {
	file := parse(t, "api", post(`parameters: [{in: body, schema: {title: Body}}],
  responses: {200: {schema: {$ref: '#/paths/~1a/post/parameters/0/schema'}}, 201: {schema: {$ref: '#/paths/~1a/post/responses/200/schema'}}}`))
	upgrade(t, file)
	schema := resolver(nil)(at(file.Root, op+"responses 201 content application/json schema"))
	if got := schema.Get("title").Str(); got != "Body" {
		t.Errorf("the reference leads to %s", schema.JSON())
	}
}

// FuzzUpgrade checks that any tree is upgraded to one whose nodes all have a
// position and whose keys are distinct.
func FuzzUpgrade(f *testing.F) {
	for _, c := range cases {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if file, _ := tree.Parse("api", []byte(source)); file != nil {
			upgrade(t, file)
			checkNodes(t, file.Root)
		}
	})
}

func checkNodes(t *testing.T, n *tree.Node) {
	if n.Position().Line == 0 {
		t.Errorf("%s has no position", n.JSON())
	}
	for i := range n.Items {
		item := &n.Items[i]
		if n.Is(tree.Object) && n.Get(item.Key) != item {
			t.Errorf("the key %q is repeated", item.Key)
		}
		checkNodes(t, item)
	}
}
