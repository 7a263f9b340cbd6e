package loader_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

var documentSeeds = []string{
	`{"openapi":"3.1.0","paths":{"/a/{id}":{"put":{"parameters":[{"name":"q","in":"query","style":"deepObject","schema":{"$ref":"#/components/schemas/A"}}],` +
		`"requestBody":{"content":{"multipart/form-data":{"schema":{"$ref":"#/components/schemas/B"},"encoding":{"f":{"style":"form"}}}}},` +
		`"responses":{"200":{"content":{"*/*":{"schema":{"$ref":"#/components/schemas/A"}}}},"201":{"content":{"a/json":{"schema":{"type":["string","array"]}}}}}}}},` +
		`"components":{"schemas":{"A":{"discriminator":{"propertyName":"t"},"properties":{"t":{"enum":["B",1,null]}}},` +
		`"B":{"allOf":[{"$ref":"#/components/schemas/A"},{"required":["f"],"properties":{"f":{"format":"binary"},"n":{"minimum":1,"pattern":"^a"}}}]}}}}`,
	`{"openapi":"3.0.0","servers":[{"url":"https://{h}/v1","variables":{"h":{"default":"a.test"}}}],"security":[{"k":[]}],` +
		`"paths":{"/a?x={y}#z":{"post":{"operationId":"a.b","requestBody":{"content":{"application/json":{"schema":{"$ref":"#/A"}}}}}}},` +
		`"A":{"properties":{"p":{"items":{"$ref":"#/A"},"readOnly":true}},"oneOf":[{"$ref":"#/A"},{"not":{"$ref":"#/A/oneOf/0"}},{"enum":[""]},{"properties":{"t":{"const":"x"}}}]},` +
		`"components":{"securitySchemes":{"k":{"type":"apiKey","in":"query","name":"x"}}}}`,
	"swagger: '2.0'\nhost: a.test\npaths:\n  /a:\n    post: &op\n      parameters: [{name: f, in: formData, type: file}, {name: l, in: query, type: array, collectionFormat: tsv}]\n" +
		"      responses: {200: {schema: {$ref: '#/definitions/A'}}}\n    get: *op\ndefinitions: {A: {additionalProperties: {$ref: '#/definitions/A'}}}\n",
}

const format1Seed = `{"formatVersion":"1","manifestSpecVersion":"v1","package":{"id":"a/b","version":"1","digest":"d"},"actions":[{"id":"a/b#R.A","resourceType":"R",` +
	`"name":"A","description":"","effect":"Stateless","idempotent":true,"bindings":[{"id":"a/b#R.A@o","operationId":"o","method":"GET","path":"/{x}",` +
	`"inputSchema":{"type":"object","properties":{"x":{"type":"string"},"y":{"enum":[1]}},"required":["x"]},"outputSchema":{},` +
	`"inputBindings":{"x":{"location":"path","name":"x"},"y":{"location":"body","name":"y"}}}]}]}`

// useSource checks that any bytes give either located errors or a graph that everything downstream can use.
func useSource(t *testing.T, data []byte) {
	g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: bytes.NewReader(data)})
	if (g == nil) != findings.Has(ir.Error) {
		t.Fatalf("graph %t with %v", g != nil, findings)
	}
	if g == nil {
		return
	}
	encoded, err := g.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := ir.Decode(encoded); err != nil {
		t.Fatalf("the graph cannot be read back: %v", err)
	}
	if table := g.Table(ir.Policy{}).JSON(); !json.Valid(table) {
		t.Fatalf("the call table is not JSON: %s", table)
	}
	for target := range g.Targets() {
		if schema := g.InputSchema(target.Binding); !json.Valid([]byte(schema)) {
			t.Fatalf("an input schema is not JSON: %s", schema)
		}
	}
	if _, err := golang.Generate(g, golang.Options{WriteModule: true, RuntimeImport: golang.RuntimeImport}); err != nil {
		t.Fatal(err)
	}
}

func FuzzDocument(f *testing.F) {
	for _, seed := range append(documentSeeds, library(f)) {
		f.Add([]byte(seed))
	}
	f.Fuzz(useSource)
}

func FuzzGraphFile(f *testing.F) {
	for _, seed := range append(documentSeeds, format1Seed) {
		g, findings := loadText(f, seed, loader.Options{})
		if g == nil {
			f.Fatal(findings)
		}
		var compact bytes.Buffer
		encoded, _ := g.Encode()
		if err := json.Compact(&compact, encoded); err != nil {
			f.Fatal(err)
		}
		f.Add(compact.Bytes())
	}
	f.Add([]byte(format1Seed))
	f.Fuzz(useSource)
}
