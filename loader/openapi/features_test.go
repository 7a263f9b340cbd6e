package openapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

func TestStreams(t *testing.T) {
	const (
		sse, chunk = "text/event-stream: ", "{$ref: '#/components/schemas/Chunk'}"
		asJSON     = "application/json: {schema: " + chunk + "}"
		withSwitch = "parameters: [{name: stream, in: query, description: Sends server-sent events., schema: {type: boolean}}]"
	)
	for _, test := range [][3]string{
		{sse + "{}", "", "sse only event server-sent event"},
		{sse + "{schema: {type: array, items: " + chunk + "}}", "", "sse only [DONE] Chunk"},
		{sse + "{itemSchema: {properties: {data: {type: string}}}}", "", "sse only text string"},
		{sse + "{itemSchema: {properties: {data: {type: string, contentSchema: " + chunk + "}}}}", "", "sse only [DONE] Chunk"},
		{sse + "{x-speakeasy-sse-sentinel: END, schema: {properties: {id: {}, data: " + chunk + "}}}", "", "sse only jsonEvent END X.Create/event"},
		{sse + "{schema: {oneOf: [{properties: {data: " + chunk + "}}, {properties: {data: {const: '[DONE]'}}}]}}", "", "sse only [DONE] Chunk"},
		{"application/x-ndjson: {schema: " + chunk + "}", "", "jsonl only Chunk"},
		{"application/jsonl: {schema: {type: string, format: binary}}", "", "jsonl only any"},
		{asJSON + ", " + sse + "{schema: " + chunk + "}", withSwitch, "sse stream [DONE] Chunk"},
		{asJSON, withSwitch, "sse stream [DONE] any"},
		{asJSON, "x-fern-streaming: true", "jsonl only Chunk"},
		{"", withSwitch + ", x-fern-streaming: {format: sse, terminator: END, stream-condition: $request.stream, response: {type: string}, response-stream: " + chunk + "}", "sse stream END Chunk"},
		{asJSON, "parameters: [{name: stream, in: query, schema: {type: boolean}}]", ""},
	} {
		g, _ := lower(t, v32+"paths: {/x: {post: {responses: {200: {content: {"+test[0]+"}}}, "+test[1]+"}}}\n"+
			"components: {schemas: {Chunk: {properties: {text: {type: string}}}}}\n")
		var got string
		if s := g.Actions[0].Bindings[0].Stream; s != nil {
			got = fmt.Sprintln(s.Kind, map[bool]string{true: "only"}[s.Only], s.When, s.Data, s.Sentinel, outline(g, s.Item))
		}
		got = strings.Join(strings.Fields(got), " ")
		if got != test[2] {
			t.Errorf("%s\n got %s\nwant %s", test[:2], got, test[2])
		}
	}
}

func TestRetriesAndIdempotencyKeys(t *testing.T) {
	g, _ := lower(t, v31+`
x-speakeasy-retries: {strategy: backoff, backoff: {initialInterval: 10, maxInterval: 99}, statusCodes: [5xx, 429]}
x-tangram-idempotency-header: Once
x-fern-idempotency-headers: [{header: Fern-Key}]
paths:
  /a: {get: {}, post: {x-fern-retries: {disabled: true}}}
  /b: {post: {x-tangram-retry: {statuses: [409]}, x-tangram-idempotency-header: false}}
  /c: {put: {x-tangram-retry: false, x-fern-idempotent: true}}
  /d: {put: {x-speakeasy-retries: {strategy: none}, parameters: [{name: idempotency_key, in: header, required: true}]}}
`)
	for i, want := range []string{
		" statuses:[5XX,429],initialMs:10,maxMs:99", "Once disabled:true", " statuses:[409]", "Fern-Key disabled:true", "idempotency_key disabled:true",
	} {
		b := g.Actions[i].Bindings[0]
		if got := b.IdempotencyHeader + " " + brief(b.Retry); got != want {
			t.Errorf("%s: got %q, want %q", b.Route(), got, want)
		}
	}
	if g.Actions[4].Bindings[0].Inputs[0].Required {
		t.Error("the key is demanded")
	}
}

func TestOAuthEndpoints(t *testing.T) {
	g, _ := lower(t, v31+`
paths: {/a: {get: {security: [{real: [read]}, {sample: [all]}]}}}
components:
  securitySchemes:
    real: {type: oauth2, flows: {authorizationCode: {tokenUrl: /user, refreshUrl: /again}, clientCredentials: {tokenUrl: /token}}}
    sample: {type: oauth2, flows: {clientCredentials: {tokenUrl: "https://auth.example.com/token"}}}
`)
	table := string(g.Table(ir.Policy{}).JSON())
	if !strings.Contains(table, `"tokenUrl":"/token","refreshUrl":"/again"`) || !strings.Contains(table, `"scopes":["read"]`) || strings.Contains(table, "example.com") {
		t.Errorf("the table is\n%s", table)
	}
}

func TestLargeWebhooksAreTypedOnRequest(t *testing.T) {
	document := func(properties int, more string) string {
		var large strings.Builder
		for i := range properties {
			fmt.Fprintf(&large, "p%d: {type: string}, ", i)
		}
		return v31 + more + `
paths: {/a: {get: {}}}
webhooks:
  small: {post: {requestBody: {content: {application/json: {schema: {properties: {id: {type: string}}}}}}}}
  text: {post: {requestBody: {content: {text/plain: {}}}}}
x-webhooks:
  large: {post: {requestBody: {content: {application/json: {schema: {properties: {` + large.String() + `}}}}}}}
`
	}
	for _, test := range []struct {
		properties int
		extension  string
		option     []string
		want       string
	}{
		{9, "", nil, "small large"},
		{9, "x-tangram-webhooks: false", nil, ""},
		{10_000, "", nil, "webhooks.untyped"},
		{10_000, "x-tangram-webhooks: [sm*]", nil, "small"},
		{9, "x-tangram-webhooks: true", []string{"large"}, "large"},
	} {
		g, findings := tryLower(t, document(test.properties, test.extension), openapi.Options{Webhooks: test.option})
		got := codes(findings)
		for _, w := range g.Webhooks {
			if w.Payload != nil {
				got += " " + w.Name
			}
		}
		if strings.TrimSpace(got) != test.want || len(g.Webhooks) != 3 {
			t.Errorf("%+v: got %q of %d webhooks", test, got, len(g.Webhooks))
		}
	}
}

func TestVariantsAreNamedWithoutStutter(t *testing.T) {
	g, _ := lower(t, withSchemas(v31, `{Pet: {properties: {id: {}}}, S: {properties: {
      bank_account: {anyOf: [{title: bank_account_details, properties: {iban: {}}}, {type: array, items: {type: string}}]},
      card: {anyOf: [{title: card, properties: {last4: {}}}, {type: array, items: {$ref: '#/components/schemas/Pet'}}]}}}}`))
	for property, want := range map[string]string{"bank_account": "[S bank_account details] strings", "card": "[S card value] Pet array"} {
		variants := g.Resolve(g.Types["S"].Schema.Property(property)).Union.Variants
		if got := fmt.Sprint(g.Types[variants[0].Schema.Ref].Path, " ", variants[1].Name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
