package probe

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A site is a document in a folder, and a server with fixed answers.
type site struct {
	t        *testing.T
	dir, url string
	policy   ir.Policy
	overlays []string
	adjust   func(*Options)

	mu       sync.Mutex
	requests []string
}

// newSite serves answers by URI. One is a body, after any lines of "status N" or "Header: value" and an empty one.
func newSite(t *testing.T, document string, answers map[string]string) *site {
	return newSiteWith(t, document, func(w http.ResponseWriter, r *http.Request) {
		answer, ok := answers[r.RequestURI]
		if !ok {
			answer = cmp.Or(answers[r.URL.Path], "status 404\n\n")
		}
		head, body, hasHead := strings.Cut(answer, "\n\n")
		if !hasHead {
			head, body = "", head
		}
		status := http.StatusOK
		w.Header().Set("Content-Type", "application/json")
		for line := range strings.Lines(head) {
			if name, value, isHeader := strings.Cut(strings.TrimSpace(line), ": "); isHeader {
				w.Header().Set(name, value)
			} else {
				_, _ = fmt.Sscanf(line, "status %d", &status)
			}
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func newSiteWith(t *testing.T, document string, handle http.HandlerFunc) *site {
	s := &site{t: t, dir: t.TempDir(), adjust: func(*Options) {}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.RequestURI)
		s.mu.Unlock()
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.write("api.yaml", document)
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, text string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o644))
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) load() *loader.Source {
	s.t.Helper()
	source := loader.Open(s.t.Context(), s.path("api.yaml"), loader.Options{Overlays: s.overlays, Strict: true})
	s.must(source.Findings.Err())
	return source
}

func (s *site) probe() *Report {
	s.t.Helper()
	source := s.load()
	opts := Options{
		Connection: agent.Connection{
			Open:    func() (*ir.Graph, *ir.Grant, error) { return source.Graph, source.Graph.Grant(s.policy), nil },
			Options: []tangram.Option{tangram.WithBaseURL(s.url)},
		},
		Tracer: source.Tracer, Servers: []string{s.url}, Rate: 1e6, Samples: 3, MaxTime: time.Hour, Repair: true,
	}
	s.adjust(&opts)
	report, err := Run(s.t.Context(), opts)
	s.must(err)
	return report
}

// expect checks a report's findings, each as "code pointer", in any order.
func (s *site) expect(findings []Finding, want ...string) {
	s.t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, strings.TrimPrefix(f.Code, "probe.")+" "+f.Pointer)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		s.t.Errorf("found\n%s\nwant\n%s\n%v", strings.Join(got, "\n"), strings.Join(want, "\n"), findings)
	}
}

// fix writes a report's overlay, applies it from now on, and returns its text.
func (s *site) fix(report *Report) string {
	s.t.Helper()
	path := s.path("fixes.yaml")
	f, err := OpenFix(path, s.overlays)
	s.must(err)
	s.must(f.Write(report.Repairs))
	if !slices.Contains(s.overlays, path) {
		s.overlays = append(s.overlays, path)
	}
	text, err := os.ReadFile(path)
	s.must(err)
	return string(text)
}

// repairs checks the findings, and that their overlay makes a second probe clean and every read pass the runtime's own check.
func (s *site) repairs(want ...string) (overlay string) {
	s.t.Helper()
	report := s.probe()
	s.expect(report.Findings, want...)
	overlay = s.fix(report)
	if again := s.probe(); !again.Clean || len(report.Unrepaired) > 0 {
		s.t.Errorf("after\n%s\nfound %v", overlay, again)
	}
	g := s.load().Graph
	client := agent.NewClient(g, tangram.WithBaseURL(s.url), tangram.WithResponseCheck())
	for t := range g.Targets() {
		if t.Binding.Method != http.MethodGet || strings.Contains(t.Binding.Path, "{") {
			continue
		}
		if _, err := client.Call(s.t.Context(), t.Key(), nil); err != nil && strings.Contains(err.Error(), "succeeded") {
			s.t.Errorf("after\n%s\n%v", overlay, err)
		}
	}
	return overlay
}

const head = "openapi: 3.1.0\ninfo: {title: Shop, version: '1'}\n"

// get is a path whose GET answers with a schema.
func get(path, schema string) string {
	parameters := ""
	for _, name := range ir.SplitTemplate(path) {
		if name != "" {
			parameters += "{name: " + name + ", in: path, required: true, schema: {type: string}},"
		}
	}
	return fmt.Sprintf("  %s:\n    get:\n      parameters: [%s]\n      responses: {'200': {description: OK, content: {application/json: {schema: %s}}}}\n", path, parameters, schema)
}

const things = "{type: array, items: {properties: {id: {type: string}}}}"

func reasons(report *Report) string { return fmt.Sprint(report.Unchecked) }

func TestIDsComeFromRelationsAndOnlyReadsAreSent(t *testing.T) {
	s := newSite(t, head+"paths:\n"+get("/shops/{shop}/pets/{id}", "{}")+get("/shops/{shop}/pets", things)+
		get("/shops", things)+"    delete: {responses: {'204': {description: Gone}}}\n"+get("/shops/{shop}", "{}")+get("/secret", "{}")+get("/moved", "{}")+get("/orphans/{id}", "{}")+
		get("/tokens/generate", "{properties: {token: {type: string}}}"),
		map[string]string{
			"/shops": `[{"id":"a"},{"id":"b"}]`, "/shops/a": "{}", "/shops/b": "{}", "/shops/a/pets": `[{"id":"1"}]`, "/shops/b/pets": `[{"id":"2"}]`,
			"/shops/a/pets/1": "{}", "/shops/b/pets/2": "{}", "/moved": "status 302\nLocation: /logout\n\n",
		})
	s.policy.Deny = []string{"GET /secret"}
	report := s.probe()
	want := "GET /shops,GET /shops/a/pets,GET /shops/b/pets,GET /shops/a/pets/1,GET /shops/b/pets/2,GET /shops/a,GET /shops/b,GET /moved"
	if got := strings.Join(s.requests, ","); got != want || !report.Clean || len(report.Checked) != 4 {
		t.Errorf("sent %s: %v", got, report)
	}
	for _, reason := range []string{"/secret the policy denies it", "/moved it redirects", "no value for id", "/tokens/generate it makes a credential"} {
		if !strings.Contains(reasons(report), reason) {
			t.Errorf("no %q in %s", reason, reasons(report))
		}
	}
}

func TestIDsComeFromAListThatTheDocumentDoesNotDescribe(t *testing.T) {
	s := newSite(t, head+"paths:\n"+get("/pets/{pet}", "{}")+get("/pets", "{}"), map[string]string{"/pets": `{"data":[{"id":7}]}`, "/pets/7": "{}"})
	if report := s.probe(); len(report.Checked) != 2 {
		t.Error(report)
	}
}

func TestPinsFillInputs(t *testing.T) {
	s := newSite(t, head+"paths:\n"+get("/shops", things)+get("/shops/{shop}/pets", things)+get("/shops/{shop}/pets/{id}", "{}"),
		map[string]string{"/shops/mine/pets": `[{"id":"1"}]`, "/shops/mine/pets/1": "{}"})
	s.policy.Scopes = []ir.Scope{{Pin: map[string]ir.Value{"shop": `"mine"`}}}
	report := s.probe()
	if got := strings.Join(s.requests, ","); got != "GET /shops/mine/pets,GET /shops/mine/pets/1" || !strings.Contains(reasons(report), "outside the scope") {
		t.Errorf("sent %s: %v", got, report)
	}
}

func TestARunThatSawNothingIsNotClean(t *testing.T) {
	for _, status := range []string{"401", "403", "404", "503"} {
		s := newSite(t, head+"paths:\n"+get("/pets/{id}", "{}")+get("/pets", things), map[string]string{"/pets": "status " + status + "\n\n{}"})
		if report := s.probe(); report.Clean || len(report.Findings) > 0 || !strings.Contains(report.Incomplete, status) {
			t.Errorf("%s: %v", status, report)
		}
	}
}

func TestABrokenAnswerIsNotQuoted(t *testing.T) {
	report := newSiteWith(t, head+"paths:\n"+get("/pets", things), func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = fmt.Fprint(conn, "user zelda\r\n\r\n")
			_ = conn.Close()
		}
	}).probe()
	if printed := string(ir.Marshal(report)); strings.Contains(printed, "zelda") || !strings.Contains(printed, "malformed HTTP") {
		t.Error(printed)
	}
}

func TestRateLimitsAreHeeded(t *testing.T) {
	document, limited := head+"paths:\n"+get("/a", "{}")+get("/b", "{}"), false
	s := newSiteWith(t, document, func(w http.ResponseWriter, _ *http.Request) {
		if limited = !limited; limited {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	if report := s.probe(); !report.Clean || report.Requests != 4 {
		t.Errorf("after a short limit: %v", report)
	}
	s = newSite(t, document, map[string]string{"/a": "status 429\nRetry-After: 3600\n\n"})
	if report := s.probe(); report.Requests != 1 || !strings.Contains(report.Incomplete, "--rate") {
		t.Errorf("after a long limit: %v", report)
	}
	s = newSite(t, document, map[string]string{"/a": "{}", "/b": "{}"})
	s.adjust = func(opts *Options) { opts.Rate = 1.0 / 7200 }
	if report := s.probe(); report.Clean || report.Requests != 1 || !strings.Contains(report.Incomplete, "--max-time") {
		t.Errorf("at a rate too low for the time: %v", report)
	}
}

func TestEndlessAnswersAreCutOff(t *testing.T) {
	stream := "  /events:\n    get: {responses: {'200': {description: OK, content: {text/event-stream: {}}}}}\n"
	s := newSiteWith(t, head+"paths:\n"+get("/large", "{}")+stream, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", map[string]string{"/large": "application/json", "/events": "text/event-stream"}[r.URL.Path])
		for r.Context().Err() == nil {
			fmt.Fprint(w, strings.Repeat("[", 1<<16))
		}
	})
	if got := reasons(s.probe()); !strings.Contains(got, "over 8 MiB") || !strings.Contains(got, "is a stream") {
		t.Error(got)
	}
}

func TestPaging(t *testing.T) {
	const page = "{properties: {data: " + things + "}, additionalProperties: true}"
	s := newSite(t, head+"paths:\n"+get("/linked", things)+get("/urls", page)+get("/cursors", page)+get("/counted", page)+get("/whole", page), map[string]string{
		"/linked": "Link: </linked?p=2>; rel=\"next\"\n\n" + `[{"id":"1"}]`, "/linked?p=2": `[{"id":"2"}]`,
		"/urls": `{"data":[{"id":"1"}],"links":{"next":"/urls?p=2"}}`, "/urls?p=2": `{"data":[{"id":"2"}]}`,
		"/cursors": `{"data":[{"id":"1"}],"next_cursor":"c9"}`, "/cursors?cursor=c9": `{"data":[{"id":"2"}],"next_cursor":null}`,
		"/counted": `{"data":[{"id":"1"}],"total":2}`, "/counted?offset=1": `{"data":[{"id":"2"}],"total":2}`,
		"/counted?offset=2": `{"data":[],"total":2}`, "/whole": `{"data":[{"id":"1"}],"total":1,"next":null}`,
	})
	s.repairs("paging /paths/~1linked/get", "paging /paths/~1urls/get", "paging /paths/~1cursors/get", "paging /paths/~1counted/get")
	client := agent.NewClient(s.load().Graph, tangram.WithBaseURL(s.url))
	for _, path := range []string{"/linked", "/urls", "/cursors", "/counted"} {
		target, err := s.load().Graph.Lookup("GET " + path)
		s.must(err)
		if result, err := client.Collect(t.Context(), target.Key(), nil, 10); err != nil || string(result.Body) != `[{"id":"1"},{"id":"2"}]` {
			t.Errorf("%s: %v, %v", path, result, err)
		}
	}
}

func TestPagingThatNoGuessFindsIsLeft(t *testing.T) {
	s := newSite(t, head+"paths:\n"+get("/pets", "{}"), map[string]string{"/pets": `{"data":[1],"has_more":true}`})
	s.expect(s.probe().Unrepaired, "paging /paths/~1pets/get")
}
