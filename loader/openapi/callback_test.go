package openapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

var withCallbacks = v31 + strings.ReplaceAll(`paths:
  /jobs:
    post:
      operationId: startJob
      callbacks:
        progress:
          '{$request.body#/url}/done': {post: PAYLOAD, put: PAYLOAD}
          '{$request.body#/failureUrl}': {post: PAYLOAD}
        ping: {'{$url}': {post: PAYLOAD}}
        event: {$ref: '#/components/callbacks/Event'}
        text: {'{$url}': {post: {requestBody: {content: {text/plain: {}}}}}}
        lost: {$ref: '#/nowhere'}
  /mail:
    post:
      callbacks:
        ping: {'{$url}': {post: PAYLOAD}}
        event: {$ref: '#/components/callbacks/Event'}
        paid: {'{$url}': {post: PAYLOAD}}
webhooks:
  paid: {post: PAYLOAD}
components:
  callbacks:
    Event: {'{$url}': {post: PAYLOAD}}
`, "PAYLOAD", `{requestBody: {content: {application/json: {schema: {properties: {id: {type: string}}}}}}}`)

func listWebhooks(g *ir.Graph) string {
	var text strings.Builder
	for _, w := range g.Webhooks {
		if w.Payload != nil {
			fmt.Fprintln(&text, w.Name, w.CallbackOf, w.Payload.Ref)
		}
	}
	return text.String()
}

func TestCallbacksAreWebhooks(t *testing.T) {
	g, _ := lower(t, withCallbacks)
	const ofMail = "event [POST /jobs POST /mail] Event.callback/payload\n" +
		"POST /mail.ping [POST /mail] Mail.Create/ping/payload\n" +
		"POST /mail.paid [POST /mail] Mail.Create/paid/payload\n"
	const ofJobs = "progress.done.post [POST /jobs] Jobs.Start/progress/done/payload\n" +
		"progress.done.put [POST /jobs] Jobs.Start/progress/done/payload~2\n" +
		"progress.failureUrl [POST /jobs] Jobs.Start/progress/failureUrl/payload\n" +
		"startJob.ping [POST /jobs] Jobs.Start/ping/payload\n"
	const webhook = "paid [] paid.payload\n"
	if got := listWebhooks(g); got != webhook+ofJobs+ofMail {
		t.Errorf("got\n%s", got)
	}
	selected, _ := g.Select([]string{"Mail.*"}, nil)
	if got := listWebhooks(selected); got != webhook+ofMail {
		t.Errorf("a selection has\n%s", got)
	}
	g, _ = tryLower(t, withCallbacks, openapi.Options{Webhooks: []string{"event"}})
	if got := listWebhooks(g); !strings.HasPrefix(got, "event ") || strings.Count(got, "\n") != 1 {
		t.Errorf("a pattern leaves\n%s", got)
	}
}

func TestACallbackRenamesNothing(t *testing.T) {
	g, _ := lower(t, v31+`paths:
  /jobs:
    post:
      callbacks:
        order_paid: {'{$url}': {post: {requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/OrderPaidPayload'}}}}}}}
webhooks:
  order.paid: {post: {requestBody: {content: {application/json: {schema: {properties: {ofWebhook: {type: string}}}}}}}}
components:
  schemas:
    OrderPaidPayload: {properties: {ofCallback: {type: string}}}`)
	files, err := golang.Generate(g, golang.Options{ImportPath: "example.test/shop"})
	for _, want := range []string{"type OrderPaidPayload struct {\n\tOfWebhook", `WebhookOrderPaid = "order.paid"`, "OfCallback"} {
		if !slices.ContainsFunc(files, func(f gen.File) bool { return strings.Contains(string(f.Data), want) }) {
			t.Errorf("no file has %s: %v", want, err)
		}
	}
}
