package plan

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// throttle puts a server before the tracker that refuses so many mutations. It returns how many have come.
func (f *fixture) throttle(refusals int32, status int, retryAfter string, meanwhile func()) *atomic.Int32 {
	tracker, _ := url.Parse(f.URL)
	proxy, attempts := httputil.NewSingleHostReverseProxy(tracker), new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || attempts.Add(1) > refusals {
			proxy.ServeHTTP(w, r)
			return
		}
		meanwhile()
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "slow down")
	}))
	f.t.Cleanup(server.Close)
	f.URL = server.URL
	f.connect(allowAll(), loader.Options{})
	return attempts
}

func TestOnlyARateLimitIsWaitedOut(t *testing.T) {
	for name, c := range map[string]struct {
		refusals, attempts    int32
		status                int
		retryAfter, set, code string
	}{
		"twice":            {2, 3, 429, "0.01", "{}", ""},
		"as a 403":         {1, 2, 403, "0.01", "{}", ""},
		"for good":         {9, 3, 429, "0.01", "{}", tangram.CodeUpstreamFailed},
		"for too long":     {1, 1, 429, "3600", "{}", tangram.CodeUpstreamFailed},
		"a failure":        {1, 1, 503, "0.01", "{}", tangram.CodeUpstreamFailed},
		"a change between": {1, 1, 429, "0.01", `{"title": "someone's"}`, CodeStale},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, 1, allowAll())
			attempts := f.throttle(c.refusals, c.status, c.retryAfter, func() { f.Set(1, c.set) })
			p := f.parse(on("Replace", 1, `"title": "a", "state": "open"`))
			f.show(p)
			out, err := f.apply(p)
			if f.want(err, c.code, ""); attempts.Load() != c.attempts || len(f.Take()) != out.Sent {
				t.Errorf("%d attempts, and %+v", attempts.Load(), out)
			}
		})
	}
}

func TestARedirectedStepIsNotSentAgain(t *testing.T) {
	f := start(t, 1, allowAll())
	attempts := f.throttle(1, http.StatusSeeOther, "", func() {})
	p := f.parse(update(1, `"title": "a"`))
	f.show(p)
	_, err := f.apply(p)
	f.want(err, tangram.CodeUpstreamFailed, "303")
	_, err = f.apply(p)
	if f.want(err, CodeUnknown, "step 1"); attempts.Load() != 1 {
		t.Errorf("it was sent %d times", attempts.Load())
	}
}

// A meddler runs something between the last check of a step and its sending.
type meddler struct {
	agent.Backend
	meddle func()
}

func (m meddler) Send(ctx context.Context, call agent.Call) (*tangram.Result, error) {
	m.meddle()
	return m.Backend.Send(ctx, call)
}

func TestAnUploadIsSentAsItWasShown(t *testing.T) {
	f, dir := start(t, 1, allowAll()), t.TempDir()
	write := func(text string) { f.want(os.WriteFile(filepath.Join(dir, "a.txt"), []byte(text), 0o600), "", "") }
	folder, err := agent.OpenFolder(dir)
	f.want(err, "", "")
	defer folder.Close()
	g, _ := loader.Load(t.Context(), f.Document, loader.Options{})
	backend := agent.Local(agent.Connection{
		Open:    func() (*ir.Graph, *ir.Grant, error) { return g, g.Grant(allowAll()), nil },
		Options: []tangram.Option{tangram.WithBaseURL(f.URL)}, Files: folder,
	})
	f.host = Host{Backend: backend, BaseURL: backend.BaseURL, Files: folder.FS()}
	write("approved")
	p := f.parse(on("Close", 1, `"proof": {"file": "./a.txt"}`))
	f.show(p)
	f.host.Backend = meddler{backend, func() { write("swapped") }}
	_, err = f.apply(p)
	f.want(err, CodeStale, "a file that it uploads has changed")
	f.sent()

	f.host.Backend = backend
	write("approved")
	if _, err = f.apply(p); err != nil || !strings.Contains(f.Take()[0], "approved") {
		t.Error(err)
	}
}
