package openapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func lowerOperation(t *testing.T, method, operation string) (*ir.Graph, *ir.Binding) {
	t.Helper()
	g, _ := lower(t, v32+"paths: {/x: {"+method+": {operationId: op, "+operation+"}}}\n")
	return g, g.Actions[0].Bindings[0]
}

func okWith(content string) string { return "responses: {'200': {content: {" + content + "}}}" }

func TestWhatAResultHolds(t *testing.T) {
	const list = "application/json: {schema: {type: array, items: {type: integer}}}"
	const format = "parameters: [{name: as, in: query, schema: {enum: [json, csv]}}], "
	for _, c := range []struct{ method, operation, want string }{
		{"post", "responses: {'201': {description: Made}}", "json any optional"},
		{"delete", "responses: {'204': {description: Gone}, '202': {description: Going}}", "json any optional"},
		{"delete", "responses: {'204': {description: Gone}}", "nothing"},
		{"head", "responses: {'200': {description: There}}", "nothing"},
		{"post", "responses: {'303': {description: Elsewhere}}", "nothing"},
		{"post", "responses: {'303': {description: Elsewhere}, '200': {content: {" + list + "}}}", "json [integer] optional"},
		{"get", okWith("text/plain: {schema: {type: integer}}"), "json integer"},
		{"get", okWith("text/plain: {schema: {type: string}}"), "text"},
		{"get", okWith("application/x-www-form-urlencoded: {schema: {type: string}}"), "text"},
		{"get", okWith("'*/*': {schema: {type: string, format: byte}}"), "binary"},
		{"get", okWith("'*/*': {schema: {type: array, items: {type: string, format: byte}}}"), "binary"},
		{"get", okWith("application/json: {schema: {type: string, format: byte}}"), "json string"},
		{"get", okWith("application/json: {schema: {properties: {contentType: {}, data: {format: byte}, extensions: {}}}}"), "binary"},
		{"get", okWith("'*/*': {schema: {properties: {inputStream: {}, open: {}, readable: {}, filename: {}}}}"), "binary"},
		{"get", okWith("'*/*': {schema: {type: object}}"), "json any"},
		{"get", okWith("application/json: {schema: {type: object}}"), "json object"},
		{"get", okWith(list + ", application/pdf: {}"), "json [integer] mixed"},
		{"get", okWith(list + ", text/csv: {schema: {type: string}}"), "json [integer] mixed"},
		{"get", "responses: {'200': {content: {application/zip: {}}}, '202': {content: {" + list + "}}}", "json [integer] mixed"},
		{"get", okWith(list + ", application/xml: {schema: {type: string}}"), "json [integer]"},
		{"get", okWith(list + ", text/csv: {schema: {type: array, items: {type: integer}}}"), "json [integer]"},
		{"get", okWith(list + ", application/vnd.shop.object: {schema: {type: object}}"), "json [integer]"},
		{"get", format + okWith(list+", text/csv: {schema: {type: array, items: {type: integer}}}"), "json [integer] mixed"},
		{"get", okWith("application/json: {schema: {}}, application/pdf: {}"), "json any"},
	} {
		g, b := lowerOperation(t, c.method, c.operation)
		got := "nothing"
		if r := b.Result; r != nil {
			got = string(r.Encoding)
			if r.Schema != nil {
				got += " " + outline(g, r.Schema)
			}
			got += map[bool]string{true: " optional"}[r.Optional] + map[bool]string{true: " mixed"}[r.Mixed]
		}
		if got != c.want {
			t.Errorf("%s %s:\ngot  %s\nwant %s", c.method, c.operation, got, c.want)
		}
	}
}

func TestTheTableSaysHowToReadAnAnswer(t *testing.T) {
	const chunk = "{type: object, properties: {text: {type: string}}}"
	const event = "{required: [event, data], properties: {event: {const: %s}, data: {type: string}}}"
	for operation, want := range map[string]string{
		okWith("application/json: {schema: {oneOf: [{type: integer}, " + chunk + "]}}"):                                                            `"resultTypes":["number","object"]`,
		okWith("application/x-www-form-urlencoded: {schema: {properties: {a: {}, b: {type: array, items: {type: integer}}, c: {type: boolean}}}}"): `"resultForm":{"a":"string","b":"number[]","c":"boolean"}`,

		okWith("text/event-stream: {schema: " + chunk + "}"):                                                                          `"sentinel":"[DONE]","errorKey":"error"}`,
		okWith("application/jsonl: {schema: {}}"):                                                                                     `"errorKey":"error","errorAlone":true}`,
		okWith("application/jsonl: {schema: {properties: {error: {}}}}"):                                                              `"accept":"application/jsonl, application/json;q=0.1"}`,
		okWith("text/event-stream: {}"):                                                                                               `"data":"event","errorEvent":"error"}`,
		okWith("text/event-stream: {itemSchema: " + fmt.Sprintf(event, "tick") + "}"):                                                 `"data":"event","errorEvent":"error"}`,
		okWith("text/event-stream: {itemSchema: {oneOf: [" + fmt.Sprintf(event, "tick") + ", " + fmt.Sprintf(event, "error") + "]}}"): `"data":"event"}`,
	} {
		g, _ := lowerOperation(t, "get", operation)
		if got := string(g.Table(ir.Policy{}).Bindings[0].JSON()); !strings.Contains(got, want) {
			t.Errorf("%s:\ngot  %s\nwant %s", operation, got, want)
		}
	}
}

func TestGatewayStreams(t *testing.T) {
	const change = "{type: object, properties: {key: {type: string}}}"
	for _, response := range []string{
		"description: 'A successful response.(streaming responses)', content: {application/json: {schema: " + change + "}}",
		"content: {application/json: {schema: {title: Stream result of Change, properties: {result: " + change + ", error: {type: object}}}}}",
	} {
		g, b := lowerOperation(t, "post", "responses: {'200': {"+response+"}}")
		s := b.Stream
		if s == nil || !s.Only || s.Kind != ir.JSONLines || s.Unwrap != "result" || s.ErrorKey != "error" || outline(g, g.Resolve(s.Item)) != "{key?:string}" {
			t.Errorf("%s: got %+v", response, s)
		}
	}
}

func TestASuccessFlagIsInferredFromSchemas(t *testing.T) {
	const (
		plain     = "{id: {type: string}}"
		free      = "{ok: {type: boolean}}"
		pinned    = "{ok: {type: boolean, enum: [true]}}"
		explained = "{success: {type: boolean}, errors: {type: array}}"
	)
	for _, c := range []struct {
		root, want string
		results    []string
	}{
		{"", "ok", []string{pinned, plain, plain}},
		{"", "ok", []string{pinned, free, plain}},
		{"", "success", []string{explained, explained, plain}},
		{"", "", []string{explained, plain, plain}},
		{"", "", []string{pinned, free, plain, plain}},
		{"", "", []string{free, free}},
		{"x-tangram-success: false\n", "", []string{pinned}},
	} {
		text := v31 + c.root + "paths:\n"
		for i, properties := range c.results {
			text += fmt.Sprintf("  /x%d: {get: {%s}}\n", i, okWith("application/json: {schema: {properties: "+properties+"}}"))
		}
		got := ""
		if g, _ := lower(t, text); g.Success != nil {
			got = strings.Join(g.Success.Path, ".")
		}
		if got != c.want {
			t.Errorf("%v: got %q, want %q", c.results, got, c.want)
		}
	}
}

func TestAnOptionalConstantWithADefaultIsATag(t *testing.T) {
	for kind, want := range map[string]string{"{const: %[1]s, default: %[1]s}": "kind", "{const: %s}": ""} {
		variant := func(tag string) string { return "{properties: {kind: " + fmt.Sprintf(kind, tag) + "}}" }
		g, b := lowerOperation(t, "get", okWith("application/json: {schema: {anyOf: ["+variant("a")+", "+variant("b")+"]}}"))
		if got := g.Resolve(b.Result.Schema).Union.Tag; got != want {
			t.Errorf("%s: got the tag %q", kind, got)
		}
	}
}
