package gateway_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// connectTeams makes the shop the API of the scoped vectors, and returns a token under their policy.
func (w *world) connectTeams(unpinned ...string) string {
	g, findings := loader.Load(w.Context(), "-", loader.Options{Name: "shop", Stdin: strings.NewReader(agenttest.Teams)})
	w.graph = must(g, findings.Err())
	w.connect(store.Connection{}, w.graph)
	policy := agenttest.ScopedPolicy()
	policy.Scopes[0].Unpinned = append(policy.Scopes[0].Unpinned, unpinned...)
	return w.grant("agent", consent.Offer{Policy: policy, PermittedRaw: []string{"GET /*", "POST /*"}})
}

func testScopedVectors(w *world) {
	vault := agenttest.NewScopedVault(w)
	w.shopURL = vault.URL
	token := w.connectTeams()
	transport := &sdk.StreamableClientTransport{Endpoint: w.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(w.Context(), transport, nil))
	defer func() { _ = session.Close() }()
	vault.Run(w, nil, func(v agenttest.Vector) agenttest.Outcome {
		result := must(session.CallTool(w.Context(), &sdk.CallToolParams{Name: "call_write_action", Arguments: v.ToolArguments()}))
		return agenttest.ReadOutcome(result.Content[0].(*sdk.TextContent).Text)
	})
	vault.Run(w, func(v agenttest.Vector) bool { return v.MaxItems == 0 }, func(v agenttest.Vector) agenttest.Outcome {
		return agenttest.ReadOutcome(w.ask(token, "/v1/invoke", fmt.Sprintf(`{"action":%q,"input":%s}`, v.Action, v.Input)).text)
	})
}

func testScopedApprovals(w *world) {
	token := w.connectTeams()
	const refund = `{"action":"Refunds.Create","input":{"amount":%d,"currency":"eur"%s},"approval":%q}`
	id := w.expect("confirmation_required", 0, token, refund, 51, "", "").Error.Approval
	w.contains(consent.Question(must(w.store.Approval(w.Context(), id))), `"team": "red"`, "because a rule says that amount must be at most 50")
	w.decide(id, store.Approved)
	w.expect("confirmation_required", 0, token, refund, 52, "", id)
	w.expect("", 1, token, refund, 51, `,"team":"red"`, id) // the same once it is filled in
	w.contains(w.expect("", 0, token, `{"action":"Notes.List","input":{"team":"blue"},"dryRun":true}`).text, `"decision":"deny"`, `"pins":{"team":"red"}`)
}

func testScopedRawRequests(w *world) {
	token := w.connectTeams("GET /status")
	w.shop.Handle("GET /teams/red/files/moved", http.RedirectHandler("/teams/blue/files/a", http.StatusFound))
	for _, test := range []struct {
		code         string
		sent         int32
		method, path string
		more         string
	}{
		{"", 1, "GET", "/teams/red/notes", ""},
		{"", 1, "GET", "/status", ""},
		{"", 1, "POST", "/refunds", `,"body":{"team":"red","amount":5,"currency":"eur"}`},
		{"", 1, "POST", "/refunds", `,"body":"team=red&amount=5&currency=eur","contentType":"application/x-www-form-urlencoded"`},
		{"", 1, "POST", "/teams/red/notes", `,"body":{"file":"a name like any other"}`},
		{"policy_denied", 0, "GET", "/teams/blue/notes", ""},
		{"policy_denied", 0, "GET", "/teams/red/notes", `,"query":{"team":"blue"}`},
		{"policy_denied", 0, "GET", "/status", `,"query":{"team":"blue"}`},
		{"policy_denied", 0, "GET", "/users", ""},
		{"policy_denied", 0, "GET", "/undeclared", ""},
		{"policy_denied", 0, "POST", "/refunds", `,"body":{"team":"blue","amount":5,"currency":"eur"}`},
		{"policy_denied", 0, "POST", "/refunds", `,"body":{"team":"red","amount":5,"currency":"usd"}`},
		{"policy_denied", 0, "POST", "/refunds", `,"body":"team=blue","contentType":"application/x-www-form-urlencoded"`},
		{"confirmation_required", 0, "POST", "/refunds", `,"body":{"team":"red","amount":51,"currency":"eur"}`},
		{"upstream_failed", 1, "GET", "/teams/red/files/moved", ""},
	} {
		w.expectAt("/v1/request", test.code, test.sent, token, fmt.Sprintf(`{"method":%q,"path":%q%s}`, test.method, test.path, test.more))
	}
	// Of two members with one name, the server must get only the one that was checked.
	twice := w.ask(token, "/v1/request", `{"method":"POST","path":"/refunds","body":{"team":"blue","team":"red","amount":5,"currency":"eur"}}`)
	w.equal("another team is sent", twice.Error.Code == "" && strings.Contains(twice.text, "blue"), false)
}

func testScopedClients(w *world) {
	token := w.connectTeams()
	w.shop.HandleFunc("GET /teams/{team}/notes", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Link", `</teams/blue/notes>; rel="next"`)
		_, _ = fmt.Fprint(out, "[1]")
	})
	plain, pinned := w.client(token), clientOf(w.graph, agenttest.ScopedPolicy(), tangram.WithGatewayAt(w.url, token))
	_ = w.call("", pinned, "Notes.List", "{}")
	_ = w.call("", plain, "Notes.List", `{"team":"red"}`)
	_ = w.call("policy_denied", plain, "Notes.List", `{"team":"blue"}`)
	id := w.expect("confirmation_required", 0, token, `{"action":"Refunds.Create","input":{"amount":51,"currency":"eur"}}`).Error.Approval
	w.decide(id, store.Approved)
	_ = w.call("", plain, "Refunds.Create", `{"team":"red","amount":51,"currency":"eur"}`, tangram.WithApproval(id))

	w.sent.Store(0)
	_, err := pinned.Collect(w.Context(), "Notes.List", nil, 5)
	w.equal("a link to another team", []any{tangram.CodeOf(err), w.sent.Load()}, []any{"policy_denied", 1})
	bootstrap := w.ask(token, "/v1/bootstrap", "").text
	w.contains(bootstrap, `"pin":{"team":"red"}`)
	w.equal("an action that is outside is offered", strings.Contains(bootstrap, "Users.List"), false)
}

func testCallersPins(w *world) {
	w.connectTeams()
	w.revoke("agent")
	token := w.grant("agent", permitAll)
	w.shop.Handle("GET /teams/red/files/moved", http.RedirectHandler("/teams/blue/files/a", http.StatusFound))
	w.shop.Handle("GET /teams/red/files/renamed", http.RedirectHandler("/teams/red/files/a", http.StatusFound))
	w.shop.HandleFunc("GET /teams/{team}/notes", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Link", `</teams/blue/notes>; rel="next"`)
		_, _ = fmt.Fprint(out, "[1]")
	})
	pinned := clientOf(w.graph, agenttest.ScopedPolicy(), tangram.WithGatewayAt(w.url, token))
	_ = w.call("", w.client(token), "Files.Get", `{"team":"red","path":"moved"}`)
	_ = w.call("", pinned, "Files.Get", `{"path":"renamed"}`)
	_ = w.call("upstream_failed", pinned, "Files.Get", `{"path":"moved"}`)

	w.sent.Store(0)
	_, err := pinned.Collect(w.Context(), "Notes.List", nil, 5)
	w.equal("a link to another team", []any{tangram.CodeOf(err), w.sent.Load()}, []any{"policy_denied", 1})
	const rule = `{"rules":[{"actions":["*"],"inputs":{"key":{"pattern":"^a"}}}]}`
	w.expect("invalid_arguments", 0, token, `{"action":"Notes.List","input":{"team":"red"},"pins":[%s]}`, rule)
}

func testScopesAddUp(w *world) {
	w.connectTeams()
	held := must(w.store.Grants(w.Context(), "agent", false))[0].Scopes
	_, err := w.store.AddGrant(w.Context(), &store.Grant{Subject: "agent", Connection: "shop"})
	w.equal("a grant without the scope", errors.Is(err, store.ErrScopeDropped), true)
	token := w.grant("agent", consent.Offer{Held: held, Policy: permitAll.Policy})
	w.expect("policy_denied", 0, token, `{"action":"Notes.List","input":{"team":"blue"}}`)
	w.revoke("agent")
	w.expect("", 1, w.grant("agent", permitAll), `{"action":"Notes.List","input":{"team":"blue"}}`)
}

func testTargets(w *world) {
	w.connect(store.Connection{}, shopGraph("/orders/{id}", "/orders/{api_key}", "name: id", "name: api_key"))
	w.shop.HandleFunc("GET /orders", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Link", "</pages/"+strings.ReplaceAll(secret, "/", "%2F")+`/2?q=tea>; rel="next"`)
		_, _ = fmt.Fprint(out, "[1]")
	})
	token := w.grant("agent", consent.Offer{Raw: []string{"GET /*"}})
	w.expect("", 1, token, `{"action":"Orders.Get","input":{"api_key":"k3y"}}`)
	w.expectAt("/v1/request", "", 1, token, `{"method":"GET","path":"/orders/k3y"}`)
	w.expectAt("/v1/request", "", 1, token, `{"method":"GET","path":"/status/a b","query":{"q":"tea"}}`)
	w.expect("", 1, token, `{"action":"Orders.List","cursor":%s}`, w.expect("", 1, token, list).Data["cursor"])
	var targets []string
	for _, line := range w.audit() {
		var e struct{ Target string }
		w.ok(json.Unmarshal(line, &e))
		targets = append(targets, e.Target)
	}
	w.equal("the targets", strings.Join(targets, ", "),
		"GET /orders/{api_key}, GET /orders/{api_key}, GET /status/a%20b, GET /orders, GET /pages/[redacted]/2")
}
