package gateway_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/postgres"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/tools/postgrestest"
)

// BenchmarkReads sends the same reads through a bare reverse proxy and through the gateway, in
// turns, and reports the ratio of their throughputs. Each audit line is on disk before its answer.
func BenchmarkReads(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkReads(b, filepath.Join(b.TempDir(), "store.db")) })
	b.Run("postgres", func(b *testing.B) {
		opts := postgrestest.Options(b)
		opts.Scratch = false
		server := must(postgres.Start(b.Context(), opts))
		b.Cleanup(server.Stop)
		benchmarkReads(b, server.URL("postgres"))
	})
}

func benchmarkReads(b *testing.B, location string) {
	const callers, turn = 64, 2000
	w := newWorld(b, location)
	order := `{"id":"o1","lines":[` + strings.Repeat(`{"item":"tea","count":2,"price":"3.50"},`, 25) + `null]}`
	w.shop.HandleFunc("GET /orders/o1", func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, order) })
	w.stop()
	w.serve(gateway.Options{Log: slog.New(slog.NewJSONHandler(io.Discard, nil))})
	authorization := "Bearer " + w.grant("agent", consent.Offer{})
	bare := httputil.NewSingleHostReverseProxy(must(url.Parse(w.shopURL)))
	bare.Transport = &http.Transport{MaxIdleConnsPerHost: callers}
	proxy, transport := httptest.NewServer(bare), &http.Transport{MaxIdleConnsPerHost: callers}
	defer proxy.Close()
	defer transport.CloseIdleConnections()

	load := func(method, url, body string) time.Duration {
		var group sync.WaitGroup
		var begun atomic.Int32
		start := time.Now()
		for range callers {
			group.Go(func() {
				for begun.Add(1) <= turn {
					req := must(http.NewRequest(method, url, strings.NewReader(body)))
					req.Header.Set("Authorization", authorization)
					resp := must(transport.RoundTrip(req))
					if n, _ := io.Copy(io.Discard, resp.Body); resp.StatusCode != http.StatusOK || n < int64(len(order)) {
						b.Errorf("status %d with %d bytes", resp.StatusCode, n)
					}
					resp.Body.Close()
				}
			})
		}
		group.Wait()
		return time.Since(start)
	}
	var proxied, relayed time.Duration
	for b.Loop() {
		proxied += load("GET", proxy.URL+"/orders/o1", "")
		relayed += load("POST", w.url+"/v1/invoke", `{"action":"Orders.Get","input":{"id":"o1"}}`)
	}
	w.equal("audit lines", len(must(w.store.AuditLines(b.Context(), store.AuditQuery{}, 1<<30))), b.N*turn)
	b.ReportMetric(float64(b.N*turn)/proxied.Seconds(), "proxy-reads/s")
	b.ReportMetric(float64(b.N*turn)/relayed.Seconds(), "gateway-reads/s")
	b.ReportMetric(proxied.Seconds()/relayed.Seconds(), "gateway/proxy")
}
