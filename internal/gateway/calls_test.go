package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func testEnvelopes(w *world) {
	w.shop.HandleFunc("GET /orders/gone", func(out http.ResponseWriter, _ *http.Request) { http.Error(out, "no such order", http.StatusNotFound) })
	token := w.grant("agent", consent.Offer{Policy: ir.Policy{Deny: []string{"Prices.*"}}})
	w.equal("a read", w.expect("", 1, token, list).text,
		`{"data":{"bindingId":"openapi/shop#Orders.List@listOrders","result":{"body":"","n":1,"to":"GET /orders"}},"ok":true,"schemaVersion":"1"}`+"\n")
	w.expect("policy_denied", 0, token, create, "")
	w.expect("policy_denied", 0, token, `{"action":"Prices.Watch"}`)
	w.contains(w.expect("unknown_binding", 0, token, `{"action":"Orders.Lst"}`).text, "Orders.List")
	w.expect("ambiguous_action", 0, token, `{"action":"List"}`)
	w.contains(w.expect("invalid_input", 0, token, `{"action":"Orders.Get"}`).text, `"path":"$.id"`)
	w.contains(w.expect("", 0, token, create, `,"dryRun":true`).text, `"decision":"deny"`, `"Authorization":"Bearer [redacted]"`)
	const gone = `{"action":"GET /orders/{id}","input":{"id":"gone"}%s}`
	w.contains(w.expect("upstream_failed", 1, token, gone, "").text, `"status":404`, "no such order")
	raw := w.expect("", 1, token, gone, `,"raw":true`)
	w.equal("a raw failure", []any{raw.status, raw.text, raw.header.Get("Tangram-Upstream")}, []any{404, "no such order\n", true})
	w.connect(store.Connection{Name: "shop"}, w.graph)
	w.equal("a hidden body", w.expect("", 1, token, gone, `,"raw":true`).text, "")

	found := w.ask(token, "/v1/search?q=orders+prices", "").text
	w.contains(found, "Orders.List")
	if strings.Contains(found, "Orders.Create") || strings.Contains(found, "Prices") {
		w.Errorf("the search shows what is denied: %s", found)
	}
	w.contains(w.ask("", "/metrics", "").text, `tangram_gateway_requests_total{code="policy_denied",route="POST /v1/invoke"} 2`)
	w.equal("health", w.ask("", "/healthz", "").status, 200)
}

func testBadRequests(w *world) {
	w.serve(gateway.Options{Limits: tangram.Limits{RequestBytes: 100}})
	token := w.grant("agent", permitAll)
	for _, body := range []string{
		`x`, `[]`, `null`, `{}`, list + list, `{"action":1}`, `{"action":"Orders.List","input":[]}`,
		fmt.Sprintf(create, `,"dry_run":true`), fmt.Sprintf(create, `,"cursor":"http://127.0.0.1/"`),
		fmt.Sprintf(create, `,"headers":{"X-HTTP-Method-Override":"DELETE"}`), fmt.Sprintf(create, `,"headers":{"Accept":"a\nb"}`),
		fmt.Sprintf(create, `,"idempotencyKey":"`+strings.Repeat("k", 256)+`"`),
	} {
		w.expect("invalid_arguments", 0, token, "%s", body)
	}
	for _, size := range []int{200, 1<<20 + 200} {
		w.expect("invalid_input", 0, token, `{"action":"Orders.Create","input":{"item":"%s"}}`, strings.Repeat("x", size))
	}
	w.expect("", 1, token, create, `,"idempotencyKey":"\u0000é","approval":"\u0000"`)
	for path, status := range map[string]int{"/v1/approvals/%00": 404, "/v1/approvals/a?wait=NaN": 400, "/v1/search?limit=0": 400, "/v1/grants": 404} {
		w.equal(path, w.ask(token, path, "").status, status)
	}
}

func testApprovals(w *world) {
	token, stranger := w.grant("agent", allowAll), w.grant("stranger", allowAll)
	ask := func() string { return w.expect("confirmation_required", 0, token, create, "").Error.Approval }
	with := func(id string) string { return `,"approval":"` + id + `"` }
	id := ask()
	w.equal("the same question", ask(), id)
	w.equal("while pending", w.expect("confirmation_required", 0, token, create, with(id)).Error.Approval, id)
	w.contains(consent.Question(must(w.store.Approval(w.Context(), id))), "agent asks to call Orders.Create on shop: Place an order.", "POST "+w.shopURL+"/orders", `"count": 2`)

	w.decide(id, store.Approved)
	w.contains(w.ask(token, "/v1/approvals/"+id, "").text, `"state":"approved"`)
	w.equal("another's approval", w.ask(stranger, "/v1/approvals/"+id, "").status, 404)
	w.expect("confirmation_required", 0, stranger, create, with(id))
	w.expect("confirmation_required", 0, token, create, with(id)+`,"headers":{"If-Match":"1"}`)
	w.expect("confirmation_required", 0, token, `{"action":"Orders.Create","input":{"item":"tea","count":3}%s}`, with(id))
	w.expect("confirmation_required", 0, token, `{"action":"Orders.Delete","input":{"id":"1"}%s}`, with(id))
	w.expect("", 1, token, `{"action":"createOrder","input":{"count":2,"item":"tea"}%s}`, with(id))
	w.contains(w.expect("confirmation_required", 0, token, create, with(id)).text, "has been used")

	id = ask()
	w.decide(id, store.Denied)
	w.decide(id, store.Approved) // too late
	w.expect("policy_denied", 0, token, create, with(id))

	id = ask()
	w.decide(id, store.Approved)
	w.connect(store.Connection{}, w.graph) // perhaps to another backend
	w.expect("confirmation_required", 0, token, create, with(id))

	hidden := w.expect("confirmation_required", 0, token, `{"action":"Orders.Create","input":{"item":"a\u202eb\u001b\u0000"}}`).Error.Approval
	w.contains(consent.Question(must(w.store.Approval(w.Context(), hidden))), `"a\u202eb\u001b\u0000"`)
	w.expect("invalid_input", 0, token, `{"action":"Orders.Delete","input":{"id":".."}}`)
}

func testApprovalLimits(w *world) {
	token := w.grant("agent", allowAll)
	old := w.expect("confirmation_required", 0, token, create, "").Error.Approval
	stored := must(w.store.Approval(w.Context(), old))
	w.decide(old, store.Denied)
	brief := must(w.store.AskApproval(w.Context(), "agent", stored.Digest, stored.Request, 400*time.Millisecond))
	must(w.store.Decide(w.Context(), brief.ID, store.Decision{State: store.Approved, By: store.Operator{Name: "operator"}}))
	time.Sleep(time.Until(brief.ExpiresAt))
	w.contains(w.expect("confirmation_required", 0, token, create, `,"approval":"`+brief.ID+`"`).text, "has expired")
	if w.expect("confirmation_required", 0, token, create, "").Error.Approval == brief.ID {
		w.Error("an expired approval was asked for again")
	}
	for i := range store.MaxPending - 1 {
		must(w.store.AskApproval(w.Context(), "agent", strconv.Itoa(i), stored.Request, time.Hour))
	}
	w.expect("rate_limited", 0, token, `{"action":"Orders.Create"}`)
	w.expect("confirmation_required", 0, token, create, "")
}

func testIdempotency(w *world) {
	const key = `,"idempotencyKey":"k"`
	token, stranger := w.grant("agent", allowAll), w.grant("stranger", permitAll)
	id := w.expect("confirmation_required", 0, token, create, key).Error.Approval
	w.decide(id, store.Approved)
	first := w.expect("", 1, token, create, key+`,"approval":"`+id+`"`)
	w.serve(gateway.Options{})
	again := w.expect("", 0, token, create, key)
	w.equal("the replay", []string{again.text, again.header.Get("Tangram-Replayed")}, []string{first.text, "true"})
	w.contains(first.text, strings.TrimSpace(w.expect("", 0, token, create, key+`,"raw":true`).text))
	w.expect("idempotency_conflict", 0, token, `{"action":"Orders.Create"%s}`, key)
	w.expect("", 0, token, create, key)
	w.expect("", 1, stranger, create, key)

	w.shop.HandleFunc("DELETE /orders/{status}", func(out http.ResponseWriter, r *http.Request) {
		if r.PathValue("status") == "cut" {
			panic(http.ErrAbortHandler)
		}
		out.Header().Set("Retry-After", "3600")
		out.WriteHeader(must(strconv.Atoi(r.PathValue("status"))))
	})
	for status, resent := range map[string]int32{"409": 0, "500": 0, "cut": 0, "429": 1} {
		const call = `{"action":"Orders.Delete","input":{"id":%q},"idempotencyKey":%[1]q}`
		first := w.expect("upstream_failed", 1, stranger, call, status)
		w.equal(status, w.expect("upstream_failed", resent, stranger, call, status).text, first.text)
		w.equal("uncertainty after "+status, first.Error.MayHaveHappened, status == "500" || status == "cut")
	}
}

func testKeysInTheInput(w *world) {
	const summary = "summary: Place an order"
	g := shopGraph(summary, summary+"\n      parameters: [{ name: Idempotency-Key, in: header, schema: { type: string } }]")
	w.connect(store.Connection{}, g)
	keys := make(chan string, 3)
	w.shop.HandleFunc("POST /orders", func(out http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Idempotency-Key")
		fmt.Fprint(out, "{}")
	})
	var name string
	for _, in := range must(g.Lookup("Orders.Create")).Binding.Inputs {
		if in.In == ir.InHeader {
			name = in.Name
		}
	}
	send := func(token, key string) string {
		w.expect("", 1, token, `{"action":"Orders.Create","input":{%q:%q}}`, name, key)
		if len(keys) == 0 {
			w.FailNow()
		}
		return <-keys
	}
	token, stranger := w.grant("agent", permitAll), w.grant("stranger", permitAll)
	own := send(token, "k")
	w.equal("the same key again", send(token, "k"), own)
	if send(stranger, "k") == own || send(stranger, own) == own {
		w.Error("another subject sent the same key upstream")
	}
}

func testRates(w *world) {
	offer := allowAll
	offer.Rate = store.Rate{Calls: 2, Per: time.Hour}
	token := w.grant("agent", offer)
	id := w.expect("confirmation_required", 0, token, create, "").Error.Approval
	w.decide(id, store.Approved)
	w.expect("", 0, token, create, `,"dryRun":true`)
	w.expect("", 1, token, list)
	w.serve(gateway.Options{})
	w.expect("", 1, token, list)
	refused := w.expect("rate_limited", 0, token, create, `,"approval":"`+id+`"`)
	if wait := must(strconv.Atoi(refused.header.Get("Retry-After"))); refused.status != 429 || wait < 1700 || wait > 1800 {
		w.Errorf("status %d, Retry-After %d", refused.status, wait)
	}
	w.equal("the refused call's approval", must(w.store.Approval(w.Context(), id)).State, store.Approved)
	w.expect("", 1, w.grant("stranger", offer), list)

	c := w.client(w.grant("patient", consent.Offer{Rate: store.Rate{Calls: 1, Per: time.Second}}))
	for range 2 { // the second waits its turn
		must(c.Call(w.Context(), "Orders.List", nil))
	}
}

func testConcurrency(w *world) {
	w.serve(gateway.Options{Concurrency: 1})
	arrived, release := w.hold("POST /orders")
	token, done := w.grant("agent", permitAll), make(chan answer)
	go func() { done <- w.ask(token, "/v1/invoke", fmt.Sprintf(create, "")) }()
	<-arrived
	w.expect("rate_limited", 0, token, list)
	w.expect("", 1, w.grant("stranger", permitAll), list)
	release()
	w.equal("the held call", (<-done).status, 200)

	w.serve(gateway.Options{Limits: tangram.Limits{Timeout: 300 * time.Millisecond}})
	w.hold("GET /orders/slow")
	w.contains(w.ask(token, "/v1/invoke", `{"action":"Orders.Get","input":{"id":"slow"}}`).text, "timed out")
}

func testShutdown(w *world) {
	arrived, release := w.hold("POST /orders")
	token, done, stopped := w.grant("agent", permitAll), make(chan answer), make(chan bool)
	go func() { done <- w.ask(token, "/v1/invoke", fmt.Sprintf(create, "")) }()
	<-arrived
	w.contains(string(w.audit()[0]), `"outcome":"unknown"`)
	go func() { w.stop(); close(stopped) }()
	select {
	case <-stopped:
		w.Error("the gateway stopped with a call under way")
	case <-time.After(100 * time.Millisecond):
	}
	release()
	w.contains((<-done).text, "released")
	<-stopped
	w.equal("lines", len(w.audit()), 1)
	w.contains(string(w.audit()[0]), `"outcome":"success"`)
}

func (w *world) audit() []json.RawMessage {
	return must(w.store.AuditLines(w.Context(), store.AuditQuery{}, 1000))
}

func testAudit(w *world) {
	token := w.grant("agent", consent.Offer{Policy: ir.Policy{Allow: []string{"Orders.Create"}}})
	w.expect("", 1, token, `{"action":"Orders.Get","input":{"id":"tea"},"idempotencyKey":"k"}`)
	w.expect("invalid_input", 0, token, `{"action":"Orders.Get"}`)
	w.expect("policy_denied", 0, token, `{"action":"Orders.Delete","input":{"id":"tea"}}`)
	id := w.expect("confirmation_required", 0, token, create, "").Error.Approval
	w.decide(id, store.Approved)
	w.expect("", 1, token, create, `,"approval":"`+id+`"`)
	var lines []string
	for _, line := range w.audit() {
		var e map[string]any
		w.ok(json.Unmarshal(line, &e))
		lines = append(lines, fmt.Sprint(e["principal_id"], " ", e["decision"], " ", e["outcome"], " ", e["approval_id"] == id, " ", e["target"]))
		if strings.Contains(string(line), `"tea"`) {
			w.Errorf("an argument is in %s", line)
		}
	}
	w.equal("the log", strings.Join(lines, ", "), "agent allow success false GET /orders/tea, agent not_evaluated invalid_input false <nil>, "+
		"agent deny denied false DELETE /orders/tea, agent confirmation_required denied false POST /orders, operator <nil> decision true <nil>, agent allow success true POST /orders")
	w.equal("another subject's", len(must(w.store.AuditLines(w.Context(), store.AuditQuery{Subject: "stranger"}, 10))), 0)

	w.ok(w.store.Prune(w.Context(), store.Retention{Audit: time.Hour, Calls: time.Hour}))
	w.equal("lines within the retention", len(w.audit()), 6)
	w.expect("idempotency_conflict", 0, token, `{"action":"Orders.List","idempotencyKey":"k"}`)
	w.ok(w.store.Prune(w.Context(), store.Retention{Audit: time.Microsecond, Calls: time.Microsecond}))
	w.equal("lines beyond it", len(w.audit()), 0)
	w.expect("", 1, token, `{"action":"Orders.List","idempotencyKey":"k"}`)
}

func testSpelledPaths(w *world) {
	w.connect(store.Connection{}, shopGraph("/prices:", "/orders/prices:"))
	const get = `{"action":"Orders.Get","input":{"id":%q}}`
	token := w.grant("agent", consent.Offer{Policy: ir.Policy{Deny: []string{"Prices.*"}}})
	w.expect("policy_denied", 0, token, get, "prices")
	w.expect("policy_denied", 0, token, get, "Prices.json")
	w.expect("policy_denied", 0, token, get, "prices/")
	w.expect("", 1, token, get, "o1")
	w.expect("", 1, w.grant("stranger", consent.Offer{}), get, "prices")
}

func testRawRequests(w *world) {
	request := func(code string, sent int32, token, method, path, more string) answer {
		w.Helper()
		return w.expectAt("/v1/request", code, sent, token, fmt.Sprintf(`{"method":%q,"path":%q%s}`, method, path, more))
	}
	request("policy_denied", 0, w.grant("stranger", permitAll), "GET", "/status", "")
	token := w.grant("agent", consent.Offer{
		Raw: []string{"GET /status/*", "GET /o*", "POST /notes"}, PermittedRaw: []string{"PUT /notes"}, Policy: ir.Policy{Deny: []string{"Orders.Get"}},
	})
	w.contains(request("", 1, token, "GET", "/status/a b", `,"query":{"v":[1,2]}`).text, "GET /status/a%20b?v=1\\u0026v=2")
	w.contains(request("", 1, token, "PUT", "/notes", `,"body":"hi","contentType":"text/plain"`).text, `"body":"hi"`)
	request("policy_denied", 0, token, "GET", "/notes", "")
	request("policy_denied", 0, token, "DELETE", "/status/a", "")
	request("policy_denied", 0, token, "GET", "/orders/1/", "")
	for _, path := range []string{"/status/../notes", "/status/%2e%2e/notes", "/status//a", "/status/..;/a", "/status/a?b", "status/a"} {
		request("invalid_arguments", 0, token, "GET", path, "")
	}
	id := request("confirmation_required", 0, token, "POST", "/notes", `,"body":{"a":1}`).Error.Approval
	w.decide(id, store.Approved)
	w.contains(request("", 1, token, "POST", "/notes", `,"body":{"a":1},"approval":"`+id+`"`).text, `"body":"{\"a\":1}"`)
	w.expect("unknown_binding", 0, token, `{"action":"(raw).GET","input":{"path":"notes"}}`)
}
