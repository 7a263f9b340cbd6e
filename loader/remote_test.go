package loader_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/loader"
)

func TestASourceAtAURL(t *testing.T) {
	const document = "openapi: 3.1.0\ninfo: {title: Far}\npaths: {/a: {get: {}}}\n"
	home := t.TempDir()
	t.Setenv("TANGRAM_HOME", home)
	var requests atomic.Int32
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went over plain HTTP") }))
	defer plain.Close()
	routes := http.NewServeMux()
	routes.Handle("/moved", http.RedirectHandler(plain.URL, http.StatusFound))
	routes.HandleFunc("/api", func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); _, _ = fmt.Fprint(w, document) })
	server := httptest.NewTLSServer(routes)
	defer server.Close()
	opts, sum := loader.Options{HTTPClient: server.Client()}, fmt.Sprintf("%x", sha256.Sum256([]byte(document)))
	url, wrong := server.URL+"/api?token=s3cret", loader.PinMark+strings.Repeat("0", 64)

	for path, want := range map[string]string{
		url: "end it with #sha256=" + sum, url + wrong: "change the pin to " + sum, url + loader.PinMark + "../x": "64 hexadecimal digits",
		server.URL + "/gone" + wrong: "404", server.URL + "/moved" + wrong: "away from https", "http://api.example.test/a" + wrong: "only over https",
	} {
		g, findings := loader.Load(t.Context(), path, opts)
		if text := fmt.Sprint(findings); g != nil || !strings.Contains(text, want) || strings.Contains(text, "s3cret") {
			t.Errorf("%s: got %s, want %q", path, text, want)
		}
	}
	if _, err := loader.Pin(t.Context(), url, loader.Options{}); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("with an unknown certificate: %v", err)
	}
	pinned, err := loader.Pin(t.Context(), url, opts)
	if err != nil || pinned != url+loader.PinMark+sum {
		t.Fatal(pinned, err)
	}
	if err := os.WriteFile(filepath.Join(home, "cache", "sources", sum), []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	requests.Store(0)
	for range 2 {
		if g, findings := loader.Load(t.Context(), pinned, opts); g == nil || g.Name != "far" || requests.Load() != 1 {
			t.Fatalf("%v after %d requests; want one, to repair the cache", findings, requests.Load())
		}
	}
}

func TestADevelopmentServersDocumentNeedsNoPin(t *testing.T) {
	home := t.TempDir()
	t.Setenv("TANGRAM_HOME", home)
	var version atomic.Int32
	routes := http.NewServeMux()
	routes.Handle("/moved", http.RedirectHandler("/api", http.StatusFound))
	routes.Handle("/away", http.RedirectHandler("http://api.example.test/api", http.StatusFound))
	routes.HandleFunc("/api", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "openapi: 3.1.0\ninfo: {title: take%d}\npaths: {/a: {get: {}}}\n", version.Add(1))
	})
	server := httptest.NewServer(routes)
	defer server.Close()

	for i, path := range []string{"/api", "/moved"} {
		if g, findings := loader.Load(t.Context(), server.URL+path, loader.Options{}); g == nil || g.Package.Title != fmt.Sprint("take", i+1) {
			t.Errorf("%s was not read afresh: %v", path, findings)
		}
	}
	if cached, _ := os.ReadDir(home); len(cached) > 0 {
		t.Errorf("it was cached in %v", cached)
	}
	if pinned, err := loader.Pin(t.Context(), server.URL+"/api", loader.Options{}); pinned != server.URL+"/api" || err != nil {
		t.Errorf("pinned as %s: %v", pinned, err)
	}
	for path, want := range map[string]string{
		"/away": "away from this machine", "/gone": "404", "/api" + loader.PinMark + strings.Repeat("0", 64): "no longer matches its pin",
	} {
		if g, findings := loader.Load(t.Context(), server.URL+path, loader.Options{}); g != nil || !strings.Contains(fmt.Sprint(findings), want) {
			t.Errorf("%s: got %v, want %q", path, findings, want)
		}
	}
}

func TestAnOverlaysReferencesAreTheDocuments(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"api/main.yaml": "openapi: 3.1.0\ninfo: {title: A}\npaths: {/a: {get: {}}}\ncomponents: {parameters: {p: {name: near, in: query, schema: {}}}}\n",
		"api/far.yaml":  "{name: far, in: query, schema: {}}\n",
		"fix/o.yaml": "overlay: 1.0.0\nactions:\n- target: $.paths.*.get\n  update:\n    parameters:\n" +
			"    - $ref: '#/components/parameters/p'\n    - $ref: far.yaml\n    requestBody: {$ref: '#/gone'}\n",
	} {
		_ = os.Mkdir(filepath.Dir(name), 0o755)
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	g, findings := loader.Load(t.Context(), "api/main.yaml", loader.Options{Overlays: []string{"fix/o.yaml"}, RefRoot: "."})
	if g == nil || !strings.Contains(fmt.Sprint(findings), `fix/o.yaml:8:19: warning: nothing is at "#/gone"`) {
		t.Fatal(findings)
	}
	if b := g.Actions[0].Bindings[0]; b.Input("near") == nil || b.Input("far") == nil {
		t.Error(findings)
	}
}
