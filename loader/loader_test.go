package loader_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func library(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "library", "openapi.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func loadText(t testing.TB, text string, opts loader.Options) (*ir.Graph, ir.Findings) {
	t.Helper()
	opts.Stdin = strings.NewReader(text)
	return loader.Load(t.Context(), "-", opts)
}

func referringTo(target string) string {
	return "openapi: 3.0.3\npaths: {/a: {get: {responses: {200: {content: {application/json: {schema: {$ref: '" + target + "'}}}}}}}}\n"
}

func TestHowAFileIsSavedDoesNotChangeItsGraph(t *testing.T) {
	text := library(t)
	clean, _ := loadText(t, text, loader.Options{})
	want, _ := clean.Encode()
	for name, saved := range map[string]string{
		"CRLF and a mark":      "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"no final line break":  strings.TrimSpace(text),
		"comments":             "# ours\n" + text + "# the end",
		"a graph file":         string(want),
		"a graph file in CRLF": "\ufeff" + strings.ReplaceAll(string(want), "\n", "\r\n"),
	} {
		g, findings := loadText(t, saved, loader.Options{})
		if g == nil {
			t.Fatalf("%s: %v", name, findings)
		}
		if got, _ := g.Encode(); string(got) != string(want) {
			t.Errorf("%s gives another graph", name)
		}
	}
}

func TestYAMLThatLostItsEnd(t *testing.T) {
	text := library(t)
	for _, last := range []string{"info:", "\"409\":", "not on the sh", "components:\n", "status: { type: str"} {
		g, findings := loadText(t, text[:strings.Index(text, last)+len(last)], loader.Options{})
		if g != nil || len(findings) != 1 || findings[0].Line == 0 {
			t.Errorf("cut after %q: got %v", last, findings)
		}
	}
}

func TestReferencesStayInTheFolder(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, "common.yaml"), "type: string")
	direct := write(t, filepath.Join(root, "api", "direct.yaml"), referringTo("../common.yaml"))
	linked := write(t, filepath.Join(root, "api", "linked.yaml"), referringTo("link.yaml"))
	if err := os.Symlink("../common.yaml", filepath.Join(root, "api", "link.yaml")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{direct, linked} {
		if g, findings := loader.Load(t.Context(), path, loader.Options{}); g != nil || !strings.Contains(findings[0].Message, "--ref-root") {
			t.Errorf("%s: got %v", path, findings)
		}
		if g, findings := loader.Load(t.Context(), path, loader.Options{RefRoot: root}); g == nil || len(findings) > 0 {
			t.Errorf("%s with a wider root: got %v", path, findings)
		}
	}
}

func TestRemoteReferencesAreFetchedOnlyOnRequest(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte(map[string]string{"/v1/list.yaml": "items: {$ref: item.yaml}", "/v1/item.yaml": "type: string"}[r.URL.Path]))
	}))
	defer server.Close()
	text := referringTo(server.URL + "/v1/list.yaml")
	if _, findings := loadText(t, text, loader.Options{}); requests.Load() != 0 || findings[0].Code != "openapi.reference_remote" {
		t.Errorf("%d requests, %v", requests.Load(), findings)
	}
	if g, findings := loadText(t, text, loader.Options{RemoteRefs: true}); len(findings) > 0 || g.Types["item"].Schema.Kind != ir.String {
		t.Errorf("got %v", findings)
	}
}

func TestAnEffectRuleSettlesAWarning(t *testing.T) {
	const text = "openapi: 3.0.3\npaths: {/keys: {get: {operationId: revokeKey}}}\n"
	if g, _ := loadText(t, text, loader.Options{Strict: true}); g != nil {
		t.Error("a warning passed under Strict")
	}
	g, findings := loadText(t, text, loader.Options{Strict: true, Effects: []loader.EffectRule{{"revokeKey", ir.Stateless}}})
	if g == nil || g.Actions[0].Effect != ir.Stateless || g.Actions[0].RequiresConfirmation || g.Actions[0].EffectInferred {
		t.Errorf("got %v", findings)
	}
}

func TestABrokenGraphFileIsLocated(t *testing.T) {
	g, _ := loadText(t, library(t), loader.Options{})
	data, _ := g.Encode()
	before, after, _ := strings.Cut(string(data), `"in": "query"`)
	_, findings := loadText(t, before+`"in": "elsewhere"`+after, loader.Options{})
	if line := strings.Count(before, "\n") + 1; len(findings) != 1 || findings[0].Line != line-2 {
		t.Errorf("got %v, want the input that starts on line %d", findings, line-2)
	}
}

func BenchmarkLoadGitHub(b *testing.B) {
	path := testenv.Document(b, "github")
	b.ReportAllocs()
	for b.Loop() {
		if g, findings := loader.Load(b.Context(), path, loader.Options{}); g == nil {
			b.Fatal(findings)
		}
	}
}
