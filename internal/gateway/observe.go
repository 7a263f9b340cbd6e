package gateway

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics name no subject, connection or action, so they need no token and their number is bounded.
type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	inFlight prometheus.Gauge
	calls    *prometheus.CounterVec
}

func newMetrics() *metrics {
	const prefix = "tangram_gateway_"
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + "requests_total", Help: "Requests, by route and by error code or ok."}, []string{"route", "code"}),
		seconds:  prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + "request_duration_seconds", Help: "Time from a request's headers to the end of its answer."}, []string{"route"}),
		inFlight: prometheus.NewGauge(prometheus.GaugeOpts{Name: prefix + "requests_in_flight", Help: "Requests under way."}),
		calls:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + "calls_total", Help: "Audited calls."}, []string{"effect", "decision", "outcome"}),
	}
	m.registry.MustRegister(m.requests, m.seconds, m.inFlight, m.calls, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// observed answers a route's error, and counts and logs each request. The log
// has no failure's message, which may quote an argument or an upstream's body.
func (g *Gateway) observed(pattern string, serve route) http.Handler {
	seconds := g.metrics.seconds.WithLabelValues(pattern)
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w := &reply{ResponseWriter: out, start: time.Now()}
		var cause error
		g.metrics.inFlight.Inc()
		defer func() {
			g.metrics.inFlight.Dec()
			g.metrics.requests.WithLabelValues(pattern, cmp.Or(w.code, "ok")).Inc()
			seconds.Observe(time.Since(w.start).Seconds())
			g.logRequest(r, w, pattern, cause)
		}()
		if err := recovering(serve, w, r); err != nil {
			cause = w.fail(err)
		}
	})
}

func recovering(serve route, w *reply, r *http.Request) (err error) {
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // the very value that net/http looks for
			panic(cause)
		} else if cause != nil {
			err = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	return serve(w, r)
}

func (g *Gateway) logRequest(r *http.Request, w *reply, pattern string, cause error) {
	level := slog.LevelDebug
	if cause != nil && r.Context().Err() == nil {
		level = slog.LevelError
	} else if w.code != "" {
		level = slog.LevelInfo
	}
	if !g.log.Enabled(r.Context(), level) {
		return
	}
	attrs := []slog.Attr{slog.String("route", pattern), slog.String("code", cmp.Or(w.code, "ok")), slog.Int64("ms", time.Since(w.start).Milliseconds())}
	for _, pair := range [][2]string{{"subject", w.subject}, {"connection", w.connection}, {"action", w.action}} {
		if pair[1] != "" {
			attrs = append(attrs, slog.String(pair[0], pair[1]))
		}
	}
	if cause != nil {
		attrs = append(attrs, slog.String("cause", cause.Error()))
	}
	g.log.LogAttrs(r.Context(), level, "request", attrs...)
}
