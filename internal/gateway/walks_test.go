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
	lines := must(json.Marshal(must(w.store.AuditLines(w.Context(), store.AuditQuery{}, 100))))
	w.equal("lines under the approval", strings.Count(string(lines), walk.ID), 4)
}

func testKeysOfPages(w *world) {
	w.addSearch(ir.Stateless)
	token := w.grant("agent", permitAll)
	w.contains(w.callTool(token, "call_read_action", `{"action":"Orders.Search","input":{"Idempotency-Key":"a"},"max_items":10}`), "[1,2,3]")
	result, err := w.client(token).Collect(w.Context(), "Orders.Search", json.RawMessage(`{"Idempotency-Key":"b"}`), 10)
	w.equal("a client's items", string(must(result, err).Body), "[1,2,3]")
}
