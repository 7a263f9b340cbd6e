package gateway_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"

	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

func testOtherResults(w *world) {
	withOrder := func(schema string) *ir.Graph {
		return shopGraph("components:", "components:\n  schemas:\n    Order: "+schema,
			"operationId: getOrder, tags: [orders], responses: *any",
			`operationId: getOrder, tags: [orders], responses: {"200": {description: It., content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}}`)
	}
	const parts = `parts: {type: array, items: {$ref: "#/components/schemas/Order"}}`
	w.graph = withOrder(`{type: object, required: [id], properties: {` + parts + `, id: {type: string}, note: {type: string}, sizes: {type: array, items: {type: number}}, state: {enum: [open]}}}`)
	w.grant("agent", permitAll)
	for schema, change := range map[string]string{
		`{type: object, properties: {` + parts + `, id: {type: [string, "null"]}, new: {}, sizes: {type: array, items: {type: integer}}, state: {enum: [open, paid]}}}`: "",
		`{type: array}`: "$ was object and is array",
		`{type: object, properties: {key: {type: string}}}`:                                             "$.id is gone",
		`{type: object, properties: {id: {type: string}, sizes: {type: array, items: {type: string}}}}`: "$.sizes[] was number and is string",
	} {
		w.connect(store.Connection{}, w.graph)
		w.connect(store.Connection{}, withOrder(schema))
		client := w.client(w.token("agent"))
		_ = w.call("", client, "Orders.List", "")
		if change == "" {
			_ = w.call("", client, "Orders.Get", `{"id":"1"}`)
		} else {
			w.contains(fmt.Sprint(w.call("capability_graph_stale", client, "Orders.Get", `{"id":"1"}`)), change)
		}
	}
	w.equal("sent", w.sent.Load(), 5)

	origin := w.upstream("shop").Origin
	for i := range 3 {
		w.connect(store.Connection{}, withOrder(fmt.Sprintf("{maximum: %d}", i)))
	}
	w.equal("previous graphs", len(must(w.store.PreviousDigests(w.Context(), origin))), 5)
	must(w.store.RemoveConnection(w.Context(), ann, "shop"))
	w.equal("previous graphs after a removal", must(w.store.PreviousDigests(w.Context(), origin)), []string{})
}

func testTypedEvents(w *world) {
	hook := func(name, schema string) string {
		return fmt.Sprintf("  %s: {post: {requestBody: {content: {application/json: {schema: %s}}}}}\n", name, schema)
	}
	const object, shared = "{type: object}", "{type: object, properties: {event: {enum: [changed]}}}"
	w.graph = shopGraph("components:", "webhooks:\n"+hook("pull-request-opened", object)+hook("push", object)+hook("orderPaid", object)+
		hook("refund", "{type: object, properties: {type: {const: money.returned}}}")+hook("left", shared)+hook("right", shared)+"components:")
	w.connect(store.Connection{Webhook: "github", Secrets: map[string]string{"webhook": "file:" + w.file("hook", "hook")}}, w.graph)
	want := map[string]string{
		"push": "push", "push.forced": "push", "pull_request.opened": "pull-request-opened", "order.paid": "orderPaid",
		"money.returned": "refund", "changed": "", "pull_request.closed": "",
	}
	for eventType := range want {
		body, mac := fmt.Sprintf(`{"id":%q,"client_secret":"s"}`, eventType), hmac.New(sha256.New, []byte("hook"))
		mac.Write([]byte(body))
		w.ask("", "/v1/hooks/shop", body, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Event", eventType)
	}
	got := map[string]string{}
	for event, err := range w.client(w.grant("agent", consent.Offer{Events: []string{"*"}})).GatewayEvents(w.Context(), "") {
		w.contains(string(event.Payload), `"client_secret":"[hidden]"`)
		got[event.Type] = must(event, err).Webhook
		if len(got) == len(want) {
			break
		}
	}
	w.equal("the webhooks", got, want)
}
