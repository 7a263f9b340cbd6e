package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

// addSearch gives the shop an operation with three pages, whose server answers a known idempotency key as it did before.
func (w *world) addSearch(effect ir.Effect) {
	w.graph = shopGraph("paths:\n", `paths:
  /found:
    post:
      operationId: searchOrders
      tags: [orders]
      x-tangram-effect: `+string(effect)+`
      x-tangram-pagination: { kind: page, input: page, start: 1, items: items, pages: pages }
      parameters: [{ name: page, in: query, schema: { type: integer } }, { name: Idempotency-Key, in: header, schema: { type: string } }]
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { type: object, properties: { items: { type: array, items: { type: integer } }, pages: { type: integer } } }
`)
	w.connect(store.Connection{}, w.graph)
	var answered sync.Map
	w.shop.HandleFunc("POST /found", func(out http.ResponseWriter, r *http.Request) {
		asked, _ := strconv.Atoi(r.FormValue("page"))
		page, _ := answered.LoadOrStore(r.Header.Get("Idempotency-Key"), max(asked, 1))
		items := ""
		if page.(int) <= 3 {
			items = fmt.Sprint(page)
		}
		_, _ = fmt.Fprintf(out, `{"items":[%s],"pages":3}`, items)
	})
}

func (w *world) callTool(token, name, arguments string) string {
	transport := &sdk.StreamableClientTransport{Endpoint: w.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(w.Context(), transport, nil))
	defer func() { _ = session.Close() }()
	result := must(session.CallTool(w.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}))
	return result.Content[0].(*sdk.TextContent).Text
}

func testApprovedWalks(w *world) {
	w.addSearch(ir.Irreversible)
	token := w.grant("agent", allowAll)
	search := func(more string) string {
		return w.callTool(token, "call_write_action", `{"action":"Orders.Search"`+more+`}`)
	}
	approve := func() store.Approval {
		pending := must(w.store.Approvals(w.Context(), false))
		w.decide(pending[len(pending)-1].ID, store.Approved)
		return pending[len(pending)-1]
	}
	w.contains(search(""), "confirmation_required")
	approve()
	w.contains(search(`,"max_items":10`), "confirmation_required") // one request was approved, and no walk
	walk := approve()
	w.contains(consent.Question(walk), "each later page, until it has given 10 items")
	w.contains(search(`,"max_items":11`), "confirmation_required")
	w.equal("sent", w.sent.Load(), 0)

	w.contains(search(`,"max_items":10`), "[1,2,3]")
	w.contains(search(`,"max_items":10`), "confirmation_required")
	w.equal("sent", w.sent.Load(), 4) // an empty page confirms the end
	lines := must(json.Marshal(must(w.store.AuditLines(w.Context(), store.AuditQuery{Outcome: store.Succeeded}, 100))))
	w.equal("lines under the approval", strings.Count(string(lines), walk.ID), 4)
}

func testKeysOfPages(w *world) {
	w.addSearch(ir.Stateless)
	token := w.grant("agent", permitAll)
	w.contains(w.callTool(token, "call_read_action", `{"action":"Orders.Search","input":{"Idempotency-Key":"a"},"max_items":10}`), "[1,2,3]")
	result, err := w.client(token).Collect(w.Context(), "Orders.Search", json.RawMessage(`{"Idempotency-Key":"b"}`), 10)
	w.equal("a client's items", string(must(result, err).Body), "[1,2,3]")
}

// The gateway passes on few of an API's headers, and a walk must not end for want of one.
func testPagesInHeaders(w *world) {
	w.graph = shopGraph("paths:\n", `paths:
  /parcels:
    get:
      operationId: listParcels
      tags: [parcels]
      parameters: [{ name: cursor, in: query, schema: { type: string } }]
      responses:
        "200":
          description: A page.
          headers: { X-Continuation-Token: { schema: { type: string } } }
          content: { application/json: { schema: { type: array, items: { type: integer } } } }
  /crates:
    get:
      operationId: listCrates
      tags: [crates]
      parameters: [{ name: offset, in: query, schema: { type: integer } }, { name: limit, in: query, schema: { type: integer } }]
      responses:
        "200":
          description: A page.
          headers: { X-Total-Count: { schema: { type: integer } } }
          content: { application/json: { schema: { type: array, items: { type: integer } } } }
`)
	w.connect(store.Connection{}, w.graph)
	w.shop.HandleFunc("GET /{kind}", func(out http.ResponseWriter, r *http.Request) {
		at, _ := strconv.Atoi(r.FormValue("at") + r.FormValue("cursor") + r.FormValue("offset"))
		switch kind := r.PathValue("kind"); {
		case kind == "crates":
			out.Header().Set("X-Total-Count", "3")
		case kind == "orders" && at < 2:
			out.Header().Set("X-Next-Page", fmt.Sprintf("%s/orders?at=%d", w.shopURL, at+1))
		case kind == "parcels" && at < 2:
			out.Header().Set("X-Continuation-Token", strconv.Itoa(at+1))
		}
		_ = json.NewEncoder(out).Encode([]int{0, 1, 2}[min(at, 3):min(at+1, 3)])
	})
	token := w.grant("agent", consent.Offer{})
	for _, action := range []string{"Orders.List", "Parcels.List", "Crates.List"} {
		result, err := w.client(token).Collect(w.Context(), action, nil, 10)
		w.equal(action+" through a client", string(must(result, err).Body), "[0,1,2]")
		w.contains(w.callTool(token, "call_read_action", fmt.Sprintf(`{"action":%q,"max_items":10}`, action)), "[0,1,2]")
		w.contains(w.expect("", 1, token, `{"action":%q}`, action).text, `"more":true`)
		if raw := w.expect("", 1, token, `{"action":%q,"raw":true}`, action); strings.Contains(fmt.Sprint(raw.header), w.shopURL) {
			w.Errorf("%s shows the API's address: %v", action, raw.header)
		}
	}
	w.contains(w.expect("", 1, token, `{"action":"Crates.List"}`).text, `"total":3`)
	w.equal("the total through a client", must(w.client(token).Call(w.Context(), "Crates.List", nil)).Total, 3)
	w.equal("more after the last page", w.expect("", 1, token, `{"action":"Parcels.List","input":{"cursor":"2"}}`).Data["more"] != nil, false)
}
