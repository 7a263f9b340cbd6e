package gateway_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func (w *world) call(code string, c *tangram.Client, ref, input string, opts ...tangram.Option) error {
	w.Helper()
	_, err := c.Call(w.Context(), ref, json.RawMessage(input), opts...)
	if tangram.CodeOf(err) != code {
		w.Errorf("%s %s: got %v, want %q", ref, input, err, code)
	}
	return err
}

func (w *world) approvalOf(err error) string {
	w.Helper()
	refused, ok := errtype.As[*tangram.PolicyError](err)
	if !ok || refused.Approval == "" {
		w.Fatalf("no approval was asked for: %v", err)
	}
	return refused.Approval
}

func testWaiting(w *world) {
	c := w.client(w.grant("agent", allowAll))
	decides := func(state store.State) tangram.Option {
		return tangram.WithApprovalWait(time.Minute, func(id string) {
			time.AfterFunc(30*time.Millisecond, func() {
				_, _ = w.store.Decide(context.Background(), id, store.Decision{State: state, By: store.Operator{Name: "operator"}})
			})
		})
	}
	_ = w.call("policy_denied", c, "Orders.Create", "", decides(store.Denied))
	id := w.approvalOf(w.call("confirmation_required", c, "Orders.Create", "", tangram.WithApprovalWait(20*time.Millisecond, nil)))
	w.equal("sent", w.sent.Load(), 0)
	w.decide(id, store.Approved)
	_ = w.call("", c, "Orders.Create", "", tangram.WithApproval(id))
	_ = w.call("", c, "Orders.Create", "", decides(store.Approved))
	w.equal("sent", w.sent.Load(), 2)
}

func testClientPolicy(w *world) {
	w.serve(gateway.Options{Limits: tangram.Limits{RequestBytes: 1000}})
	w.shop.HandleFunc("GET /orders/busy", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Retry-After", "0")
		http.Error(out, `{"why":"busy"}`, http.StatusServiceUnavailable)
	})
	token := w.grant("agent", consent.Offer{Policy: ir.Policy{Allow: []string{"Orders.Create"}, Confirmed: []string{"*"}}})
	c := w.client(token, tangram.WithTimeout(30*time.Second))
	_ = w.call("", c, "Orders.Create", "")
	_ = w.call("policy_denied", c, "Orders.Delete", `{"id":"1"}`)
	_ = w.call("policy_denied", c, "Orders.Create", "", tangram.WithPolicy(tangram.Policy{}))
	_ = w.call("policy_denied", c, "Orders.Create", "", tangram.WithTransport(tangram.HTTPTransport()), tangram.WithBaseURL(w.shopURL))
	_ = w.call("policy_denied", clientOf(w.graph, ir.Policy{Deny: []string{"Orders.List"}}, tangram.WithGatewayAt(w.url, token)), "Orders.List", "")
	_ = w.call("invalid_arguments", c, "Orders.List", "", tangram.WithHeader("X-Act-As", "root"))
	_ = w.call("unauthenticated", w.client("wrong"), "Orders.List", "")
	w.equal("a dry run", must(c.DryRun(w.Context(), "Orders.Delete", []byte(`{"id":"1"}`))).Decision, tangram.Denied)
	w.equal("sent", w.sent.Load(), 1)

	refused, _ := errtype.As[*tangram.APIError](w.call("upstream_failed", c, "Orders.Get", `{"id":"busy"}`))
	var body struct {
		Why string `json:"why"`
	}
	w.ok(refused.Decode(&body))
	w.equal("the typed error, after the gateway's retries and none of the client's", []any{refused.Status, body.Why, w.sent.Load()}, []any{503, "busy", 4})

	access := must(c.GatewayAccess(w.Context()))
	w.equal("the access", []any{access.Subject, access.Limits.RequestBytes, access.Limits.Timeout, access.Decisions["Orders.Create"], access.Decisions["Orders.Delete"]},
		[]any{"agent", 1000, "30s", "allow", ""})

	w.connect(store.Connection{Name: "eu"}, w.graph)
	_ = w.call("", w.client(w.grantOf("eu", "remote", consent.Offer{})), "Orders.List", "")
	w.connect(store.Connection{Name: "us"}, w.graph)
	both := w.client(w.grantOf("us", "remote", consent.Offer{}))
	_ = w.call("invalid_arguments", both, "Orders.List", "")
	_ = w.call("", both, "Orders.List", "", tangram.WithConnection("us"))
}

func testPaging(w *world) {
	w.shop.HandleFunc("GET /{kind}", func(out http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		next := ""
		if page < 2 {
			next = fmt.Sprintf("%s%s?page=%d", w.shopURL, r.URL.Path, page+1)
		}
		if r.PathValue("kind") == "invoices" {
			fmt.Fprintf(out, `{"value":[%d],"next":%q}`, page, next)
			return
		} else if next != "" {
			out.Header().Set("Link", "<"+strings.TrimPrefix(next, w.shopURL)+`>; rel="next"`)
		}
		fmt.Fprintf(out, "[%d]", page)
	})
	token := w.grant("agent", consent.Offer{})
	for _, key := range []string{"Orders.List", "Invoices.List"} {
		var items []int
		for item, err := range tangram.Pages[int](w.Context(), w.client(token), key, nil, nil) {
			items = append(items, must(item, err))
		}
		w.equal(key, items, []int{0, 1, 2})
	}
	cursor := w.expect("", 1, token, list).Data["cursor"]
	w.contains(w.expect("", 1, token, `{"action":"Orders.List","cursor":%s}`, cursor).text, `"result":[1]`)
	w.expect("invalid_arguments", 0, token, `{"action":"Invoices.List","cursor":%s}`, cursor)
	w.expect("invalid_arguments", 0, w.grant("stranger", consent.Offer{}), `{"action":"Orders.List","cursor":%s}`, cursor)
}

// The shop sends each event only once the client has the one before, and then breaks off.
func testStreams(w *world) {
	received := make(chan int, 3)
	w.shop.HandleFunc("GET /prices", func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Content-Type", "text/event-stream")
		for price := range 3 {
			fmt.Fprintf(out, "data: %d\n\n", price)
			out.(http.Flusher).Flush()
			select {
			case <-received:
			case <-r.Context().Done():
			}
		}
		panic(http.ErrAbortHandler)
	})
	var got []any
	for price, err := range tangram.Events[int](w.Context(), w.client(w.grant("agent", consent.Offer{})), "Prices.Watch", nil, nil) {
		got = append(got, price, tangram.CodeOf(err))
		if err == nil {
			received <- price
		}
	}
	w.equal("the events", got, []any{0, "", 1, "", 2, "", 0, "upstream_failed"})
}

func (w *world) addPhoto(c *tangram.Client, f tangram.File, opts ...tangram.Option) (received string, err error) {
	params := struct {
		Photo tangram.File `json:"photo"`
	}{f}
	var result struct {
		Body string `json:"body"`
	}
	err = c.Invoke(w.Context(), "Photos.Add", &params, &result, opts)
	return result.Body, err
}

func testUploads(w *world) {
	w.serve(gateway.Options{UploadBytes: 100_000})
	photo := func(text string) tangram.File {
		return tangram.File{Name: "a b.png", ContentType: "image/png", Body: strings.NewReader(text)}
	}
	c, large := w.client(w.grant("agent", allowAll)), strings.Repeat("x", 100_000)
	_, err := w.addPhoto(c, photo("first"))
	id := w.approvalOf(err)
	w.contains(consent.Question(must(w.store.Approval(w.Context(), id))), fmt.Sprintf(`"a b.png", of 5 bytes, sha256:%x`, sha256.Sum256([]byte("first"))))
	w.decide(id, store.Approved)
	_, err = w.addPhoto(c, photo("other"), tangram.WithApproval(id))
	w.equal("other content", tangram.CodeOf(err), "confirmation_required")
	_, err = w.addPhoto(c, photo(large+"x"))
	w.equal("too large a file", tangram.CodeOf(err), "invalid_input")
	w.equal("sent", w.sent.Load(), 0)
	w.contains(must(w.addPhoto(c, photo("first"), tangram.WithApproval(id))), `filename="a b.png"`, "image/png", "\r\nfirst\r\n")
	approves := tangram.WithApprovalWait(time.Minute, func(id string) { w.decide(id, store.Approved) })
	w.equal("a file that waited", strings.Contains(must(w.addPhoto(c, photo(large), approves)), "\n"+large+"\r"), true)
	unseekable := tangram.File{Name: "pipe", Body: io.MultiReader(strings.NewReader("piped"))}
	w.contains(must(w.addPhoto(w.client(w.grant("trusted", permitAll)), unseekable)), "piped")
}

func testFolder(w *world) {
	folder, outside := filepath.Dir(filepath.Dir(w.file("granted/in/photo.png", "inside"))), w.file("outside/photo.png", "outside")
	w.ok(os.Symlink(outside, filepath.Join(folder, "link")))
	w.ok(os.Symlink("../outside", filepath.Join(folder, "dir")))
	w.ok(os.Link(outside, filepath.Join(folder, "hard")))
	offer := allowAll
	offer.Folder = folder
	c := w.client(w.grant("agent", offer))
	for _, name := range []string{"../outside/photo.png", outside, "link", "dir/photo.png", "hard", "in", "absent", ""} {
		_, err := w.addPhoto(c, tangram.GatewayFile(name))
		w.equal(name, tangram.CodeOf(err), "invalid_input")
	}
	photo := tangram.GatewayFile("in/photo.png")
	_, err := w.addPhoto(w.client(w.grant("stranger", permitAll)), photo)
	w.equal("without a folder", tangram.CodeOf(err), "invalid_input")

	_, err = w.addPhoto(c, photo)
	id := w.approvalOf(err)
	w.decide(id, store.Approved)
	w.file("granted/in/photo.png", "swapped")
	_, err = w.addPhoto(c, photo, tangram.WithApproval(id))
	w.equal("a changed file", tangram.CodeOf(err), "confirmation_required")
	w.file("granted/in/photo.png", "inside")
	w.contains(must(w.addPhoto(c, photo, tangram.WithApproval(id))), `filename="photo.png"`, "\r\ninside\r\n")

	offer.Policy = permitAll.Policy
	c = w.client(w.grant("agent", offer))
	w.contains(must(w.addPhoto(c, photo)), "\r\ninside\r\n")
	w.ok(os.Rename(folder, folder+".old"))
	w.ok(os.Symlink(filepath.Dir(outside), folder))
	_, err = w.addPhoto(c, tangram.GatewayFile("photo.png"))
	w.contains(fmt.Sprint(err), "has become a link")
	w.equal("sent", w.sent.Load(), 2)
}

func testOtherGraphs(w *world) {
	old := w.grant("agent", permitAll)
	w.connect(store.Connection{}, shopGraph("/invoices:", "/bills:", "count: { type: integer }", "count: { type: string }",
		"operationId: deleteOrder", "operationId: cancelOrder", "operationId: getOrder,", "operationId: getOrder, parameters: [{name: v, in: query, schema: {}}],"))
	w.expect("capability_graph_stale", 0, old, list)
	token := w.token("agent")
	for ref, input := range map[string]string{"Invoices.List": "", "Orders.Delete": `{"id":"1"}`, "Orders.Get": `{"id":"1"}`, "Orders.Create": `{"count":1}`} {
		_ = w.call("capability_graph_stale", w.client(token), ref, input)
	}
	_ = w.call("", w.client(token), "Orders.List", "")
	// The grant of "*" covers nothing that has come or moved since.
	w.expect("policy_denied", 0, token, `{"action":"Invoices.List"}`)
	w.expect("policy_denied", 0, token, `{"action":"Orders.Cancel","input":{"id":"1"}}`)
	w.equal("sent", w.sent.Load(), 1)
}

func testTriggers(w *world) {
	deliver := func(key, body string) answer {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(body))
		return w.ask("", "/v1/hooks/shop", body, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Event", "order")
	}
	w.equal("without a webhook", deliver("hook", "{}").status, 404)
	w.connect(store.Connection{Webhook: "github", Secrets: map[string]string{"webhook": "file:" + w.file("hook", "hook")}}, w.graph)
	token := w.grant("agent", consent.Offer{Events: []string{"order.p*"}})
	w.equal("a wrong signature", deliver("wrong", `{"action":"paid","id":0}`).Error.Code, "invalid_signature")
	w.equal("no JSON", deliver("hook", "a=b").Error.Code, "invalid_input")
	for _, duplicate := range []string{"false", "true"} {
		w.equal("duplicate", string(deliver("hook", `{"action":"paid","id":1}`).Data["duplicate"]), duplicate)
	}
	deliver("hook", `{"action":"refunded","id":2}`)
	w.equal("without a grant of events", w.ask(w.grant("stranger", permitAll), "/v1/events", "").Error.Code, "policy_denied")

	var got []any
	for event, err := range w.client(token).GatewayEvents(w.Context(), "") {
		var order struct {
			ID int `json:"id"`
		}
		w.ok(must(event, err).Decode(&order))
		got = append(got, event.Type, order.ID)
		if order.ID == 3 {
			w.contains(w.ask(token, "/v1/events?cursor="+event.Cursor, "").text, `"events":[]`)
			break
		}
		time.AfterFunc(30*time.Millisecond, func() { deliver("hook", `{"action":"packed","id":3}`) })
	}
	w.equal("the events", got, []any{"order.paid", 1, "order.packed", 3})
	hiding := consent.Offer{Events: []string{"order.paid"}, Policy: ir.Policy{Scopes: []ir.Scope{{Hide: []string{"next"}}}}}
	deliver("hook", `{"action":"paid","next":4}`)
	w.contains(w.ask(w.grant("discreet", hiding), "/v1/events", "").text, `{"action":"paid","next":"[hidden]"}`)
	w.ok(w.store.Prune(w.Context(), store.Retention{Events: time.Microsecond}))
	w.contains(w.ask(token, "/v1/events", "").text, `"events":[]`)
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func testMCP(w *world) {
	token := w.grant("agent", consent.Offer{Policy: ir.Policy{Allow: []string{"Orders.Create"}}})
	agrees := &sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"allow": true}}, nil
	}}
	transport := &sdk.StreamableClientTransport{Endpoint: w.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, agrees).Connect(w.Context(), transport, nil))
	defer session.Close()
	call := func(tool, arguments string) string {
		return must(session.CallTool(w.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})).Content[0].(*sdk.TextContent).Text
	}
	w.contains(call("search_actions", `{"query":"place an order"}`), "Orders.Create")
	w.contains(call("call_read_action", list), "GET /orders")
	w.contains(call("call_write_action", `{"action":"Orders.Delete","input":{"id":"1"}}`), "policy_denied")
	w.contains(call("call_write_action", fmt.Sprintf(create, "")), "confirmation_required") // the client's yes counts for nothing
	w.decide(must(w.store.Approvals(w.Context(), false))[0].ID, store.Approved)
	w.contains(call("call_write_action", fmt.Sprintf(create, "")), "POST /orders")
	w.contains(call("call_write_action", fmt.Sprintf(create, "")), "confirmation_required")
	w.equal("sent and audited", []any{w.sent.Load(), len(w.audit())}, []any{2, 6})
}
