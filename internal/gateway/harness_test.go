package gateway_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const secret = "s3cret/of+the-shop"

func TestGateway(t *testing.T) {
	tests := map[string]func(*testing.T, string){}
	for name, test := range map[string]func(*world){
		"envelopes": testEnvelopes, "bad requests": testBadRequests, "tokens": testTokens, "rotation": testRotation,
		"approvals": testApprovals, "approval limits": testApprovalLimits, "waiting": testWaiting, "idempotency": testIdempotency,
		"rates": testRates, "concurrency": testConcurrency, "secrets": testSecrets, "oauth": testOAuth, "check": testCheck,
		"paging": testPaging, "streams": testStreams, "uploads": testUploads, "folder": testFolder, "client policy": testClientPolicy,
		"other graphs": testOtherGraphs, "raw requests": testRawRequests, "a client's way out": testWayOut, "triggers": testTriggers, "mcp": testMCP,
		"audit": testAudit, "shutdown": testShutdown, "keys in the input": testKeysInTheInput, "spelled paths": testSpelledPaths,
		"connector": testConnector, "replaced secrets": testReplacedSecrets, "client credentials": testClientCredentials, "signatures": testSignatures,
		"lapsed approvals": testLapsedApprovals, "removed keys": testRemovedKeys,
		"mcp items": testMCPItems, "approved walks": testApprovedWalks, "keys of pages": testKeysOfPages,
		"health": testHealth, "repeated bodies": testRepeatedBodies, "probes": testProbes, "keys retired in mid-call": testKeysRetiredInMidCall,
		"hanging up": testHangingUp, "revoked streams": testRevokedStreams, "pages in headers": testPagesInHeaders,
		"own files in the folder": testOwnFilesInTheFolder, "raw requests beside needs": testRawRequestsBesideNeeds,
		"other results": testOtherResults, "typed events": testTypedEvents,
		"scoped vectors": testScopedVectors, "scoped approvals": testScopedApprovals, "scoped raw requests": testScopedRawRequests,
		"scoped clients": testScopedClients, "a caller's pins": testCallersPins, "scopes add up": testScopesAddUp, "targets": testTargets,
		"a provider's callers": testProvidersCallers, "consent": testConsent, "own accounts": testOwnAccounts,
		"an operator's links": testOperatorsLinks, "consent over mcp": testConsentOverMCP,
		"agent vectors": testAgentVectors, "hidden answers": testHiddenAnswers, "hidden fields": testHiddenFields, "likely reads": testLikelyReads,
	} {
		tests[name] = func(t *testing.T, location string) { test(newWorld(t, location)) }
	}
	storetest.Each(t, tests)
}

// A world is a gateway with one connection, to a shop that counts what reaches it.
type world struct {
	testing.TB
	location, dir, url string
	store              *store.Store
	keys               *keyring.File
	graph              *ir.Graph
	shop               *http.ServeMux
	shopURL            string
	sent               atomic.Int32
	log                lockedBuffer
	stop               func()
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// shopGraph reads the document after the given replacements.
func shopGraph(replacements ...string) *ir.Graph {
	text := strings.NewReplacer(replacements...).Replace(string(must(os.ReadFile("testdata/shop.yaml"))))
	g, findings := loader.Load(context.Background(), "-", loader.Options{Name: "shop", Stdin: strings.NewReader(text)})
	return must(g, findings.Err())
}

func newWorld(t testing.TB, location string) *world {
	w := &world{TB: t, location: location, dir: t.TempDir(), graph: shopGraph(), shop: http.NewServeMux()}
	w.store, w.keys = must(store.Open(t.Context(), location)), w.newKeys("keys")
	t.Cleanup(func() { w.store.Close() })
	w.shop.HandleFunc("/", func(out http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(out).Encode(map[string]any{"n": w.sent.Load(), "to": r.Method + " " + r.RequestURI, "body": string(must(io.ReadAll(r.Body)))})
	})
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.sent.Add(1)
		out.Header().Set("Content-Type", "application/json")
		w.shop.ServeHTTP(out, r)
	}))
	t.Cleanup(server.Close)
	w.shopURL = server.URL
	w.connect(store.Connection{}, w.graph)
	w.serve(gateway.Options{})
	return w
}

func (w *world) newKeys(name string) *keyring.File {
	path := filepath.Join(w.dir, name)
	w.ok(keyring.Create(path))
	return must(keyring.Open(path))
}

func (w *world) file(name, text string) string {
	path := filepath.Join(w.dir, name)
	w.ok(os.MkdirAll(filepath.Dir(path), 0o700))
	w.ok(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// connect adds or replaces a connection, which by default is "shop" with the secret.
func (w *world) connect(c store.Connection, g *ir.Graph) {
	if c.Name == "" {
		c.Name, c.ErrorBodies = "shop", true
	}
	c.Backend = w.shopURL
	if c.Secrets == nil {
		c.Secrets = map[string]string{"token": "file:" + w.file("secret", secret+"\r\n")}
	}
	w.ok(upstream.Add(w.Context(), w.store, &c, g, true))
}

func (w *world) upstream(name string) *upstream.Upstream {
	for _, c := range must(w.store.Connections(w.Context())) {
		if c.Name == name {
			return must(upstream.Open(w.Context(), w.store, w.keys, c, tangram.Limits{}))
		}
	}
	panic("no connection " + name)
}

// serve starts another replica, which the world's calls then go to.
func (w *world) serve(opts gateway.Options) {
	if opts.Log == nil {
		opts.Log = slog.New(slog.NewJSONHandler(&w.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	listener, own := must(gateway.ListenConfig{Address: "127.0.0.1:0"}.Listen()), must(store.Open(w.Context(), w.location))
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- gateway.New(own, w.keys, opts).Serve(ctx, listener, func() error { close(ready); return nil })
	}()
	select {
	case <-ready:
	case err := <-ended:
		w.Fatal(err)
	}
	w.url, w.stop = listener.Address, sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			w.Error(err)
		}
		own.Close()
	})
	w.Cleanup(w.stop)
	w.Cleanup(func() { // one that was dialled and never used would hold up the shutdown
		http.DefaultClient.CloseIdleConnections()
		tangram.NewClient(nil).CloseIdleConnections()
	})
}

var (
	allowAll  = consent.Offer{Policy: ir.Policy{Allow: []string{"*"}}}
	permitAll = consent.Offer{Policy: ir.Policy{Allow: []string{"*"}, Confirmed: []string{"*"}}}
)

// grant returns a token for the subject, after granting it the shop.
func (w *world) grant(subject string, offer consent.Offer) string {
	return w.grantOf("shop", subject, offer)
}

func (w *world) grantOf(connection, subject string, offer consent.Offer) string {
	must(w.store.AddGrant(w.Context(), &store.Grant{Subject: subject, Connection: connection, Terms: must(offer.Draft(w.upstream(connection))).Terms}))
	return w.token(subject)
}

func (w *world) token(subject string) string {
	return must(gateway.Issue(w.Context(), w.store, w.keys, subject, time.Now().Add(time.Hour)))
}

func (w *world) decide(id string, state store.State) {
	w.Helper()
	a, err := w.store.Decide(w.Context(), id, store.Decision{State: state, By: store.Operator{Name: "operator"}})
	if !errors.As(err, new(store.TooLateError)) {
		w.equal("who decided", must(a, err).DecidedBy, "operator")
	}
}

func (w *world) client(token string, opts ...tangram.Option) *tangram.Client {
	return clientOf(w.graph, ir.Policy{}, tangram.WithGatewayAt(w.url, token)).With(opts...)
}

func clientOf(g *ir.Graph, p ir.Policy, opts ...tangram.Option) *tangram.Client {
	return tangram.NewClient(tangram.NewTable(string(g.Table(p).JSON())), opts...)
}

type answer struct {
	status int
	header http.Header
	text   string
	Data   map[string]json.RawMessage
	Error  struct {
		Code, Message, Approval string
		Status                  int
		MayHaveHappened         bool
	}
}

// ask sends a GET if there is no body.
func (w *world) ask(token, path, body string, header ...string) (a answer) {
	req := must(http.NewRequest(map[bool]string{true: "GET", false: "POST"}[body == ""], w.url+path, strings.NewReader(body)))
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp := must(http.DefaultClient.Do(req))
	defer resp.Body.Close()
	a.status, a.header, a.text = resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))
	_ = json.Unmarshal([]byte(a.text), &a)
	return a
}

// expect invokes, and checks the error's code and how many requests then reached the shop.
func (w *world) expect(code string, sent int32, token, format string, args ...any) answer {
	w.Helper()
	return w.expectAt("/v1/invoke", code, sent, token, fmt.Sprintf(format, args...))
}

func (w *world) expectAt(path, code string, sent int32, token, body string) answer {
	w.Helper()
	before := w.sent.Load()
	a := w.ask(token, path, body)
	if reached := w.sent.Load() - before; a.Error.Code != code || reached != sent {
		w.Errorf("%.200s: sent %d and got %s, want %d and %q", body, reached, a.text, sent, code)
	}
	return a
}

func (w *world) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%s\nlacks %s", text, part)
		}
	}
}

// hold makes the shop keep requests to a route until release is called.
func (w *world) hold(pattern string) (arrived <-chan struct{}, release func()) {
	arrivals, released := make(chan struct{}, 100), make(chan struct{})
	w.shop.HandleFunc(pattern, func(out http.ResponseWriter, _ *http.Request) {
		arrivals <- struct{}{}
		<-released
		_, _ = io.WriteString(out, `"released"`)
	})
	release = sync.OnceFunc(func() { close(released) })
	w.Cleanup(release)
	return arrivals, release
}

const (
	list   = `{"action":"Orders.List"}`
	create = `{"action":"Orders.Create","input":{"item":"tea","count":2}%s}`
)
