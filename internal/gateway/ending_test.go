package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func (w *world) await(what string, done <-chan struct{}) {
	w.Helper()
	select {
	case <-done:
	case <-time.After(30 * time.Second):
		w.Fatalf("%s never came", what)
	}
}

// The SDK's client would send a cancellation, so this one only closes its connection.
func testHangingUp(w *world) {
	arrived, dropped := make(chan struct{}, 10), make(chan struct{}, 10)
	w.shop.HandleFunc("GET /orders", func(out http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "" {
			out.Header().Set("Link", `</orders?page=2>; rel="next"`)
			_, _ = io.WriteString(out, "[1]")
			return
		}
		arrived <- struct{}{}
		<-r.Context().Done()
		dropped <- struct{}{}
	})
	token := w.grant("agent", consent.Offer{})
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		header := []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", revision}
		meta := ""
		if revision < "2026" {
			hello := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
			header = append(header, "Mcp-Session-Id", w.ask(token, "/mcp", fmt.Sprintf(hello, revision), header...).header.Get("Mcp-Session-Id"))
			w.ask(token, "/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, header...)
		} else {
			header = append(header, "Mcp-Method", "tools/call", "Mcp-Name", "call_read_action")
			meta = fmt.Sprintf(`,"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}`, revision)
		}
		walk := `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"call_read_action","arguments":{"action":"Orders.List","max_items":100}` + meta + `}}`
		ctx, hangUp := context.WithCancel(w.Context())
		req := must(http.NewRequestWithContext(ctx, http.MethodPost, w.url+"/mcp", strings.NewReader(walk)))
		for i := 0; i < len(header); i += 2 {
			req.Header.Set(header[i], header[i+1])
		}
		go func() {
			if resp, err := bearer(token).RoundTrip(req); err == nil {
				_, _ = io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
			}
		}()
		w.await(revision+": the second page", arrived)
		hangUp()
		w.await(revision+": the end of the walk", dropped)
	}
	w.equal("pages", w.sent.Load(), 10)
}

func testRevokedStreams(w *world) {
	dropped := make(chan struct{}, 10)
	w.shop.HandleFunc("GET /prices", func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(out, "data: 7\n\n")
		out.(http.Flusher).Flush()
		<-r.Context().Done()
		dropped <- struct{}{}
	})
	ctx, cancel := context.WithTimeout(w.Context(), 30*time.Second)
	defer cancel()
	var got []any
	for price, err := range tangram.Events[int](ctx, w.client(w.grant("agent", consent.Offer{})), "Prices.Watch", nil, nil) {
		got = append(got, price, tangram.CodeOf(err))
		if err == nil {
			w.revoke("agent")
		}
	}
	w.equal("the events, and the caller's operationTimeout", []any{got, ctx.Err()}, []any{[]any{7, "", 0, "upstream_failed"}, nil})
	w.await("the end of the API's stream", dropped)
}
