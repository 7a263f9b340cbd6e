package gateway_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
)

// The checks are in testdata/test_python.py, which plays the operator too, through the shop's /approve.
func TestPythonRuntime(t *testing.T) {
	python := filepath.Join(filepath.Dir(testenv.Tool(t, "mypy")), "python")
	w := newWorld(t, filepath.Join(t.TempDir(), "store.db"))
	w.receivePayment()
	w.stockShop()

	offer := consent.Offer{Policy: ir.Policy{Allow: []string{"Orders.Create", "Photos.*"}}, Events: []string{"*"}}
	offer.Raw, offer.PermittedRaw = []string{"POST /notes"}, []string{"POST /notes"}
	offer.Folder = filepath.Dir(w.file("granted/held.png", "held by the gateway"))
	env := []string{
		"TANGRAM_GATEWAY=" + w.url, "TANGRAM_GATEWAY_TOKEN=" + w.grant("agent", offer), "SOCKET=" + w.serveSocket(), "SHOP=" + w.shopURL,
		"SLOW_TOKEN=" + w.grant("slow", consent.Offer{Rate: store.Rate{Calls: 1, Per: time.Second}}),
		"TABLE=" + w.file("table.json", string(w.graph.Table(ir.Policy{Deny: []string{"Orders.Get"}}).JSON())),
		"PYTHONPATH=" + filepath.Join(testenv.Root(t), "runtime", "python"),
	}
	testenv.Run(t, "testdata", env, python, "-B", "-m", "pytest", "-q", "-W", "error", "-p", "no:cacheprovider", "test_python.py")
}

// receivePayment gives the shop the webhook orderPaid, and stores one event of it.
func (w *world) receivePayment() {
	const hook = "webhooks: {orderPaid: {post: {requestBody: {content: {application/json: {schema: {type: object}}}}}}}\n"
	w.graph = shopGraph("components:", hook+"components:")
	w.connect(store.Connection{Webhook: "github", Secrets: map[string]string{"webhook": "file:" + w.file("hook", "hook")}}, w.graph)
	const event = `{"action":"paid"}`
	mac := hmac.New(sha256.New, []byte("hook"))
	mac.Write([]byte(event))
	w.ask("", "/v1/hooks/shop", event, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Event", "order")
}

func (w *world) stockShop() {
	w.shop.HandleFunc("GET /deny/{id}", func(_ http.ResponseWriter, r *http.Request) { w.ok(w.deny(r.PathValue("id"))) })
	w.shop.HandleFunc("GET /approve/{id}", func(_ http.ResponseWriter, r *http.Request) { w.decide(r.PathValue("id"), store.Approved) })
	w.shop.HandleFunc("GET /orders", func(out http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			out.Header().Set("Link", `<?page=2>; rel="next"`)
		}
		fmt.Fprintf(out, "[%d]", len(r.URL.RawQuery))
	})
	w.shop.HandleFunc("POST /notes", func(out http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(out, "%s %s", r.URL.RawQuery, must(io.ReadAll(r.Body)))
	})
	w.shop.HandleFunc("GET /invoices", func(out http.ResponseWriter, _ *http.Request) { http.Error(out, `{"why":"shut"}`, http.StatusGone) })
	w.shop.HandleFunc("GET /prices", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(out, "data: 1\n\ndata: 2\n\n")
	})
}

// serveSocket starts a replica on a Unix socket, whose path must be short.
func (w *world) serveSocket() string {
	dir := must(os.MkdirTemp("", "socket"))
	listener := must(gateway.ListenConfig{Address: "unix:" + filepath.Join(dir, "s")}.Listen())
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		ended <- gateway.New(w.store, w.keys, gateway.Options{Log: slog.New(slog.DiscardHandler)}).Serve(ctx, listener, func() error { return nil })
	}()
	w.Cleanup(func() {
		cancel()
		w.ok(<-ended)
		os.RemoveAll(dir)
	})
	return listener.Address
}
