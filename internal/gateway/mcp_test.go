package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

func testMCPItems(w *world) {
	w.shop.HandleFunc("GET /{kind}", func(out http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		next := ""
		if page < 2 {
			next = fmt.Sprintf("%s%s?page=%d", w.shopURL, r.URL.Path, page+1)
			out.Header().Set("Link", "<"+next+`>; rel="next"`)
		}
		if grants := must(w.store.Grants(r.Context(), "revoked", false)); len(grants) > 0 {
			w.revoke("revoked")
		}
		switch r.PathValue("kind") {
		case "invoices":
			_, _ = fmt.Fprintf(out, `{"value":[%d],"next":%q}`, page, next)
		case "prices":
			out.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprint(out, "data: 7\n\ndata: 8\n\ndata: 9\n\n")
		default:
			_, _ = fmt.Fprintf(out, "[%d]", page)
		}
	})
	collect := func(offer consent.Offer, subject, action string, limit, sent, lines int, parts ...string) {
		w.Helper()
		transport := &sdk.StreamableClientTransport{Endpoint: w.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(w.grant(subject, offer))}}
		session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(w.Context(), transport, nil))
		defer func() { _ = session.Close() }()
		w.sent.Store(0)
		before, arguments := len(w.audit()), json.RawMessage(fmt.Sprintf(`{"action":%q,"max_items":%d}`, action, limit))
		result := must(session.CallTool(w.Context(), &sdk.CallToolParams{Name: "call_read_action", Arguments: arguments}))
		w.contains(result.Content[0].(*sdk.TextContent).Text, parts...)
		w.equal(subject+" "+action+": sent and audited", []any{w.sent.Load(), len(w.audit()) - before}, []any{sent, lines})
	}
	reads := consent.Offer{}
	collect(reads, "agent", "Orders.List", 10, 3, 3, "[0,1,2]")
	collect(reads, "agent", "Orders.List", 2, 2, 2, "[0,1]", `"more":true`)
	collect(reads, "agent", "Invoices.List", 10, 3, 3, "[0,1,2]")
	collect(reads, "agent", "Prices.Watch", 2, 1, 1, "[7,8]")
	collect(reads, "agent", "Orders.Get", 2, 0, 1, "invalid_input")
	collect(consent.Offer{Policy: ir.Policy{Deny: []string{"Orders.List"}}}, "denied", "Orders.List", 10, 0, 1, "policy_denied")
	collect(consent.Offer{Rate: store.Rate{Calls: 2, Per: time.Hour}}, "slow", "Orders.List", 10, 2, 3, "[0,1]", "stoppedBy", "rate_limited")
	collect(reads, "revoked", "Orders.List", 10, 1, 2, "[0]", "stoppedBy", "unauthenticated") // the revocation has a line
}
