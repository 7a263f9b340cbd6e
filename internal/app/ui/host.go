// Package ui compiles an app's root component and serves it in a sandboxed frame.
// Only the page around the frame can call actions, and it asks the user when one
// needs confirmation, so the component cannot answer for them.
package ui

import (
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

//go:embed web
var web embed.FS

// The content security policies, in which %[1]s is the host's origin.
const (
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	framePolicy = "sandbox allow-scripts allow-forms; default-src 'none'; script-src %[1]s; style-src %[1]s 'unsafe-inline'; " +
		"img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors %[1]s"
)

// A Host serves one app's page. It is safe for concurrent use.
type Host struct {
	port  int
	watch bool
	shown atomic.Pointer[version]
}

// A version is what one call of [Host.Show] serves.
type version struct {
	id      string
	bundle  *Bundle
	graph   *ir.Graph
	client  *tangram.Client
	pending confirmations
}

// NewHost returns the host for a loopback port. With watch, open pages follow [Host.Show].
func NewHost(port int, watch bool) *Host { return &Host{port: port, watch: watch} }

// Show replaces what is served. It must be called before the first request.
func (h *Host) Show(bundle *Bundle, g *ir.Graph, client *tangram.Client) {
	h.shown.Store(&version{id: rand.Text(), bundle: bundle, graph: g, client: client})
}

// ServeHTTP serves the page, its frame and its actions. It refuses other origins.
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	if !h.allowsOrigin(r) {
		reply(w, http.StatusForbidden, map[string]any{"error": "other origins may not call this app"})
		return
	}
	e := h.shown.Load()
	switch r.Method + " " + r.URL.Path {
	case "POST /action":
		e.serveAction(w, r)
	case "GET /", "GET /index.html":
		w.Header().Set("Content-Security-Policy", pagePolicy)
		h.servePage(w, e)
	case "GET /frame.html":
		w.Header().Set("Content-Security-Policy", fmt.Sprintf(framePolicy, "http://"+r.Host))
		send(w, "text/html", asset("frame.html"))
	case "GET /page.js", "GET /sdk.js":
		send(w, "text/javascript", asset(r.URL.Path[1:]))
	case "GET /page.css":
		send(w, "text/css", asset("page.css"))
	case "GET /bundle.js":
		send(w, "text/javascript", e.bundle.script)
	case "GET /bundle.css":
		send(w, "text/css", e.bundle.style)
	case "GET /healthz":
		reply(w, http.StatusOK, map[string]any{"ok": true, "version": e.id})
	default:
		reply(w, http.StatusNotFound, map[string]any{"error": "there is nothing at this address"})
	}
}

// allowsOrigin refuses another name that was pointed at loopback, and a call from any other origin, even a local one.
func (h *Host) allowsOrigin(r *http.Request) bool {
	named := r.Host == fmt.Sprintf("127.0.0.1:%d", h.port) || r.Host == fmt.Sprintf("localhost:%d", h.port)
	return named && new(http.CrossOriginProtection).Check(r) == nil
}

func (h *Host) servePage(w http.ResponseWriter, e *version) {
	watched := ""
	if h.watch {
		watched = e.id
	}
	replacer := strings.NewReplacer("APP_ID", html.EscapeString(e.graph.Package.ID), "VERSION", watched)
	send(w, "text/html", []byte(replacer.Replace(string(asset("page.html")))))
}

func asset(name string) []byte {
	content, _ := web.ReadFile("web/" + name) // it is embedded
	return content
}

func send(w http.ResponseWriter, mediaType string, content []byte) {
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	_, _ = w.Write(content) // the browser may have left
}

func reply(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the browser may have left
}
