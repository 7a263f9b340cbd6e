package diff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/diff"
	"github.com/tangram-gen/tangram-gen/loader"
)

const shop = `
openapi: 3.1.0
info: {title: Shop, version: '1'}
servers: [{url: 'https://shop.test'}]
security: [{oauth: [read]}]
paths:
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getOrder
      summary: Get one
      parameters: [{name: view, in: query, schema: {enum: [short, full]}}]
      responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/Order'}}}}}
    put:
      operationId: replaceOrder
      requestBody:
        required: true
        content:
          application/json:
            schema: {required: [count], properties: {count: {type: integer, maximum: 10}, pay: {oneOf: [{type: string}, {type: boolean}]}}}
components:
  securitySchemes: {oauth: {type: oauth2}}
  schemas:
    Order:
      required: [state]
      properties: {state: {enum: [open, paid]}, item-count: {type: number}, parent: {$ref: '#/components/schemas/Order'}}
`

func side(t *testing.T, text string) diff.Side {
	t.Helper()
	g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: strings.NewReader(text)})
	if g == nil {
		t.Fatal(findings)
	}
	return project.NewSide(g, nil)
}

func kinds(changes []diff.Change) string {
	var all []string
	for _, c := range changes {
		all = append(all, string(c.Class)+" "+c.Code)
	}
	return strings.Join(slices.Compact(all), ", ")
}

func TestSingleChanges(t *testing.T) {
	for _, test := range []struct{ old, next, forward, backward string }{
		{"version: '1'", "version: '2'", "", ""},
		{"Get one", "Fetch one", "compatible description.changed", "compatible description.changed"},
		{"components:", "  /users: {get: {}}\ncomponents:", "compatible action.added", "breaking action.removed"},
		{"components:", "  /users: {post: {}}\ncomponents:", "widening mutation.added", "breaking action.removed"},
		{"/orders/{id}", "/v2/orders/{id}", "breaking route.changed, widening mutation.moved", "breaking route.changed, widening mutation.moved"},
		{"getOrder", "showOrder", "breaking symbol.renamed, breaking operation_id.changed", "breaking symbol.renamed, breaking operation_id.changed"},
		{"replaceOrder", "replaceOrder\n      x-tangram-effect: Stateless", "widening effect.changed, widening confirmation.removed",
			"breaking effect.changed, breaking confirmation.added, widening mutation.added"},
		{"shop.test'}", "shop.test'}, {url: 'https://other.test'}", "widening host.added", "compatible host.removed"},
		{"[read]", "[read, write]", "widening scope.added", ""},
		{"type: oauth2", "type: oauth2, flows: {clientCredentials: {tokenUrl: 'https://id.test/t', scopes: {}}}", "widening host.added", "compatible host.removed"},
		{"components:", "x-tangram-success: {path: ok}\ncomponents:", "breaking success.changed", "breaking success.changed"},
		{"components:", "webhooks: {paid: {post: {}}}\ncomponents:", "compatible webhook.added", "breaking webhook.removed"},
		{"title: Shop", "title: Store", "breaking api.renamed", "breaking api.renamed"},

		{"[{name: view,", "[{name: q, in: query}, {name: view,", "compatible input.added", "breaking input.removed"},
		{"[{name: view,", "[{name: q, in: query, required: true}, {name: view,", "breaking input.added", "breaking input.removed"},
		{"[{name: view,", "[{name: id, in: query}, {name: view,", "breaking symbol.renamed, compatible input.added", "breaking input.removed, breaking symbol.renamed"},
		{"view, in: query", "view, in: header", "breaking input.moved", "breaking input.moved"},
		{"view, in: query", "view, required: true, in: query", "breaking input.narrowed", "compatible input.widened"},
		{"[short, full]", "[short]", "breaking input.narrowed", "compatible input.widened"},
		{"maximum: 10", "maximum: 5", "breaking input.narrowed", "compatible input.widened"},
		{"maximum: 10", "maximum: 10, minimum: 1", "breaking input.narrowed", "compatible input.widened"},
		{"type: integer", "type: number", "compatible input.widened", "breaking input.narrowed"},
		{"{type: boolean}]", "{type: boolean}, {type: integer}]", "compatible input.widened", "breaking input.narrowed"},
		{"required: [count]", "additionalProperties: false, required: [count]", "breaking input.narrowed", "compatible input.widened"},
		{"          application/json:", "          multipart/form-data:", "breaking body.media_type", "breaking body.media_type"},

		{"[open, paid]", "[open, paid, lost]", "breaking result.widened", "compatible result.narrowed"},
		{"required: [state]", "required: []", "breaking result.widened", "compatible result.narrowed"},
		{"{type: number}", "{type: [number, 'null']}", "breaking result.widened", "compatible result.narrowed"},
		{"{type: number}", "{type: [number, string]}", "breaking result.widened", "compatible result.narrowed"},
		{"{type: number}", "{type: string}", "breaking type.changed", "breaking type.changed"},
		{"item-count:", "note: {}, item-count:", "compatible property.added", "breaking property.removed"},
		{"item-count:", "itemCount: {}, item-count:", "breaking symbol.renamed, compatible property.added", "breaking symbol.renamed, breaking property.removed"},
		{"Order'", "Purchase'", "breaking symbol.renamed", "breaking symbol.renamed"},
	} {
		changed := strings.ReplaceAll(shop, test.old, test.next)
		if test.next == "Purchase'" {
			changed = strings.Replace(changed, "    Order:", "    Purchase:", 1)
		}
		if changed == shop {
			t.Fatalf("%q is not in the document", test.old)
		}
		old, next := side(t, shop), side(t, changed)
		if got := diff.Compare(old, next); kinds(got) != test.forward {
			t.Errorf("%q to %q: got %v, want %s", test.old, test.next, got, test.forward)
		}
		if got := diff.Compare(next, old); kinds(got) != test.backward {
			t.Errorf("%q back to %q: got %v, want %s", test.next, test.old, got, test.backward)
		}
	}
}

func TestPolicyAndPrivileges(t *testing.T) {
	old, next := side(t, shop), side(t, shop)
	old.Graph.Actions[0].Privileges = []string{"Order:Read"}
	old.Policies = map[string]diff.Policy{"": {Grant: old.Graph.Grant(ir.Policy{Allow: []string{"*"}})}}
	next.Policies = map[string]diff.Policy{"": {Grant: next.Graph.Grant(ir.Policy{Allow: []string{"*"}, Confirmed: []string{"*"}})}}
	if got := diff.Compare(old, next); kinds(got) != "widening privilege.removed, widening policy.widened" {
		t.Errorf("got %v", got)
	}
	if got := diff.Compare(next, old); kinds(got) != "breaking privilege.added, breaking policy.narrowed" {
		t.Errorf("got %v", got)
	}
}

func TestChangesToAGraph(t *testing.T) {
	type edit func(*ir.Graph)
	read := func(g *ir.Graph) *ir.Binding { return g.Actions[0].Bindings[0] }
	connector := func(k ir.Connector) edit { return func(g *ir.Graph) { g.Connector = &k } }
	paging := func(p *ir.Paging) edit {
		return func(g *ir.Graph) { read(g).Paging, read(g).Result.Schema = p, &ir.Schema{} }
	}
	polling := func(timeoutMs int64, result *ir.Schema) edit {
		return func(g *ir.Graph) {
			read(g).Polling = &ir.Polling{TimeoutMs: timeoutMs, Result: &ir.Result{Encoding: ir.JSON, Schema: result}}
		}
	}
	stream := func(s *ir.Stream) edit { return func(g *ir.Graph) { read(g).Stream = s } }
	payload := func(s *ir.Schema) edit {
		return func(g *ir.Graph) { g.Webhooks = []ir.Webhook{{Name: "paid", Payload: s}} }
	}
	upstream := func(path string) edit { return func(g *ir.Graph) { g.Actions[1].Bindings[0].Template = path } }
	text, number, one := &ir.Schema{Kind: ir.String}, &ir.Schema{Kind: ir.Number}, []string{"a.test"}
	for i, test := range []struct {
		old, next         edit
		forward, backward string
	}{
		{paging(nil), paging(&ir.Paging{Kind: ir.ByLink}), "compatible paging.added", "breaking paging.removed"},
		{paging(&ir.Paging{}), paging(&ir.Paging{Items: ir.Path{"rows"}}), "breaking paging.changed", "breaking paging.changed"},
		{stream(nil), func(g *ir.Graph) { read(g).Result.Mixed = true }, "breaking result.media_type", "breaking result.media_type"},
		{stream(nil), polling(0, text), "compatible polling.added", "breaking polling.removed"},
		{polling(0, text), polling(1, text), "compatible polling.changed", "compatible polling.changed"},
		{polling(0, text), polling(0, number), "breaking type.changed", "breaking type.changed"},
		{stream(nil), stream(&ir.Stream{Item: text}), "compatible stream.added", "breaking stream.removed"},
		{stream(nil), stream(&ir.Stream{Item: text, Only: true}), "breaking stream.changed", "breaking stream.removed"},
		{stream(&ir.Stream{Item: text}), stream(&ir.Stream{Item: number}), "breaking type.changed", "breaking type.changed"},
		{payload(nil), payload(text), "", "breaking webhook.untyped"},
		{payload(number), payload(text), "breaking type.changed", "breaking type.changed"},
		{upstream("/a/{id}"), upstream("/b/{id}"), "breaking route.changed, widening mutation.moved", "breaking route.changed, widening mutation.moved"},
		{connector(ir.Connector{Hosts: one}), connector(ir.Connector{Hosts: one, Overridable: true}), "widening endpoint.override", "breaking endpoint.override"},
		{connector(ir.Connector{Hosts: one, Overridable: true}), connector(ir.Connector{Overridable: true}), "widening endpoint.override", "breaking endpoint.override"},
		{connector(ir.Connector{Hosts: one, Overridable: true}), connector(ir.Connector{Hosts: []string{"a.test", "*.b.test"}, Overridable: true}), "widening host.added", "breaking host.removed"},
		{connector(ir.Connector{}), connector(ir.Connector{OAuth: &ir.OAuth{TokenURL: "https://{tenant}.test/t", Scopes: one}}), "widening host.added, widening scope.added", "compatible host.removed"},
	} {
		old, next := side(t, shop), side(t, shop)
		test.old(old.Graph)
		test.next(next.Graph)
		if forward, backward := diff.Compare(old, next), diff.Compare(next, old); kinds(forward) != test.forward || kinds(backward) != test.backward {
			t.Errorf("%d: got %v and back %v", i, forward, backward)
		}
	}
}

func TestARecursiveListThatBecomesAUnion(t *testing.T) {
	with := func(schema string) diff.Side {
		return side(t, shop[:strings.Index(shop, "    Order:")]+"    Order: "+schema+"\n")
	}
	const self = "{$ref: '#/components/schemas/Order'}"
	if got := diff.Compare(with("{items: {items: "+self+"}}"), with("{anyOf: [{type: string}, {items: "+self+"}]}")); len(diff.Of(got, diff.Breaking)) == 0 {
		t.Errorf("got %v", got)
	}
}

func TestASourcesTextStaysText(t *testing.T) {
	changes := []diff.Change{{Class: diff.Breaking, Code: "c", Place: "a|b", Message: "x\n# y @team </details>"}}
	if page := project.ChangesMarkdown(changes); strings.Count(page, "</details>") != 1 || strings.Contains(page, "@team") || strings.Contains(page, "a|b") || strings.Contains(page, "\n# y") {
		t.Errorf("got %s", page)
	}
	if text := project.ChangesText(changes); strings.Count(text, "\n") != 2 {
		t.Errorf("got %s", text)
	}
}
