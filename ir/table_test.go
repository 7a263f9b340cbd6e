package ir_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

const depot = `
openapi: 3.1.0
info: {title: Depot, version: '1'}
paths:
  /plain:
    post:
      operationId: plain
      parameters: [{name: "q\ufeff\N", in: query, schema: {type: string, maxLength: 3}}]
      requestBody: {content: {application/json: {schema: {properties: {pattern: {$ref: '#/components/schemas/Box'}}}}}}
      responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/Crate'}}}}}
  /form:
    post: {operationId: form, requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {a: {}}}}}}}
  /upload:
    post: {operationId: upload, requestBody: {content: {multipart/form-data: {schema: {properties: {a: {}}}}}}}
  /events:
    get: {operationId: events, responses: {200: {content: {text/event-stream: {}}}}}
  /byId:
    get: {operationId: byId, parameters: [{name: after, in: query}], x-tangram-pagination: {kind: lastId, input: after, items: data}}
  /byURL:
    get: {operationId: byURL, x-tangram-pagination: {kind: nextUrl, next: next, items: data}}
components:
  securitySchemes:
    signed: {type: apiKey, in: header, name: X-Signature, x-tangram-signer: hmac}
  schemas:
    Box: {properties: {size: {minimum: 1}}}
    Crate: {properties: {box: {$ref: '#/components/schemas/Box'}}}
`

func depotTable(t *testing.T) (*ir.Table, map[string]*ir.TableBinding) {
	t.Helper()
	g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: strings.NewReader(depot)})
	if g == nil || slices.ContainsFunc(findings, func(f ir.Finding) bool { return f.Code == "openapi.extension" }) {
		t.Fatal(findings)
	}
	table, byOperation := g.Table(ir.Policy{}), map[string]*ir.TableBinding{}
	for _, b := range table.Bindings {
		byOperation[b.OperationID] = b
	}
	return table, byOperation
}

func TestATableNamesTheNeededParts(t *testing.T) {
	table, bindings := depotTable(t)
	for operation, want := range map[string]string{
		"plain": "", "form": "codec/form", "upload": "codec/multipart", "events": "codec/events", "byId": "pager/lastid", "byURL": "pager/link",
	} {
		if got := strings.Join(bindings[operation].Parts, " "); got != want {
			t.Errorf("%s needs %q, want %q", operation, got, want)
		}
	}
	if got, want := strings.Join(table.Parts(), " "), "codec/events codec/form codec/multipart pager/lastid pager/link signer/hmac"; got != want {
		t.Errorf("the table needs %q, want %q", got, want)
	}
}

func TestASignersNameCannotBeAPath(t *testing.T) {
	document := strings.Replace(depot, "signer: hmac", "signer: ../hmac", 1)
	if g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: strings.NewReader(document)}); g != nil {
		t.Errorf("the document loaded, with %v", findings)
	}
	g := load(t)
	g.Schemes[0].Signer = "a/b"
	if g.Check() == nil {
		t.Error("the graph passed its check")
	}
}

func TestASchemaListsItsKeywordsAndReferences(t *testing.T) {
	table, bindings := depotTable(t)
	request := bindings["plain"].RequestSchemas()
	for i, test := range []struct {
		schema         ir.TableSchema
		keywords, uses string
	}{
		{request[0], "type maxLength", ""},
		{request[1], "type properties $ref", "Box"}, // a property named "pattern" is no keyword
		{bindings["plain"].Responses["200"], "$ref", "Crate"},
		{table.Schemas["Crate"], "type properties $ref", "Box"},
	} {
		if s := test.schema; strings.Join(s.Keywords, " ") != test.keywords || strings.Join(s.Uses, " ") != test.uses {
			t.Errorf("%d: %s has the keywords %q and uses %q", i, s.Value, s.Keywords, s.Uses)
		}
	}
}

func TestATableDecodesIntoItsOwnTypes(t *testing.T) {
	table, _ := depotTable(t)
	text := table.JSON()
	if !strings.Contains(string(text), `"q\ufeff\u0085"`) {
		t.Errorf("invisible characters are not escaped in %s", text)
	}
	var streamed strings.Builder
	if err := table.EncodeTo(&streamed); err != nil || streamed.String() != string(text) {
		t.Errorf("EncodeTo wrote %s, %v", &streamed, err)
	}
	var decoded struct {
		API      ir.TableAPI
		Bindings map[string]*ir.TableBinding
	}
	if err := json.Unmarshal(text, &decoded); err != nil || decoded.API.JSON() != table.API.JSON() {
		t.Fatalf("got %s, %v", decoded.API.JSON(), err)
	}
	for _, b := range table.Bindings {
		if got := decoded.Bindings[b.Key].JSON(); got != b.JSON() {
			t.Errorf("got %s, want %s", got, b.JSON())
		}
	}
}
