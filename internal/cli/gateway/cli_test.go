package gateway

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func TestTheGeneratorLinksNoDatabase(t *testing.T) {
	databases := regexp.MustCompile(`(?m)^.*(sqlite|modernc|jackc|internal/gateway).*$`)
	linked := func(program string) []string {
		return databases.FindAllString(testenv.Run(t, testenv.Root(t), nil, "go", "list", "-deps", "./cmd/"+program), -1)
	}
	if found := linked("tangram-gen"); len(found) > 0 || len(linked("tangram-gateway")) == 0 {
		t.Errorf("tangram-gen links %v, or the gateway links none", found)
	}
}

func (s *site) write(name, text string) string {
	must(0, os.WriteFile(s.path(name), []byte(text), 0o600))
	return s.path(name)
}

func TestMistakesNameTheirRemedy(t *testing.T) {
	s := newSite(t, "")
	source := s.example("library/openapi.yaml")
	for line, remedy := range map[string]string{
		"connection add":                                        "NAME is missing",
		"connection add library SOURCE":                         "--replace",
		"connection add a/b SOURCE":                             "letters, digits",
		"connection add x SOURCE --secret token=hunter2":        "never its value",
		"connection add x SOURCE --secret hunter2":              "KEY=env:VAR",
		"connection add x SOURCE --secret tokn=env:A":           "one of card, token",
		"connection add x SOURCE --header X-Api-Key:hunter2":    "--secret",
		"connection add x SOURCE --backend http://u:hunter2@a":  "must not hold a user",
		"connection add x SOURCE --probe Books.Borrow":          "must be Stateless",
		"connection add x SOURCE --webhook github":              "go together",
		"connection remove x":                                   "connection list",
		"grant add agent":                                       "--connection",
		"grant add agent --connection x":                        "connection add",
		"grant add agent --connection library --deny Book.List": `"Books.List"`,
		"grant add agent --connection library --rate 5":         "N/minute",
		"grant add agent --connection library --raw /status":    "METHOD /path",
		"grant add agent --connection library --files SOURCE":   "not a folder",
		"grant add agent --connection library --needs SOURCE":   `openapi.yaml:1:1: there is no key "openapi"`,
		"grant revoke agent":                                    "grant list",
		"token agent":                                           "grant add",
		"token agent --ttl 2d":                                  "a day at most",
		"token agent --ttl soon":                                "15m",
		"approval approve x":                                    "approval list",
		"key retire x":                                          "key list",
		"serve":                                                 "--listen",
		"serve --listen :0":                                     "--tls-cert",
		"serve --listen 127.0.0.1:0 --max-concurrency 0":        "above zero",
		"audit --store SOURCE.absent/../openapi.yaml/store":     "the store cannot be opened",
		"exec agent --json":                                     "-- COMMAND",
	} {
		args := strings.Fields(line)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "SOURCE", source)
		}
		if o := s.run(args...); o.status != 2 || !strings.Contains(o.Error.Message, remedy) || strings.Contains(o.text, "hunter2") {
			t.Errorf("%s: exit %d: %s", line, o.status, o.text)
		}
	}
}

func TestNeeds(t *testing.T) {
	s := newSite(t, "")
	add := []string{"grant", "add", "agent", "--connection", "library", "--needs"}
	needs := s.write("needs.yaml", "actions:\n- {action: Books.Borrow, reason: \"For you.\\nIt can change nothing.\"}\n- {action: Books.Burn, reason: Warmth.}\n")
	draft := s.ok(append(add, needs, "--dry-run")...)
	s.contains(draft.text, `"granted":false`, `"need":"Books.Burn"`, "the variable CARD is not set")
	if strings.Contains(draft.text, `"createdAt"`) || strings.Contains(draft.text, `"id":""`) {
		t.Errorf("a draft has no id and no date, but shows them: %s", draft.text)
	}
	if want := "agent may use the connection library, which belongs to " + operator() + ".\nIt may do these, each time that you approve:\n" +
		`  Books.Borrow: Borrow a book (cannot be undone). The app says: "For you. It can change nothing."` + "\n"; draft.Data.Summary != want {
		t.Errorf("the summary is\n%swant\n%s", draft.Data.Summary, want)
	}
	s.contains(s.run(append(add, needs)...).Error.Message, "nothing was granted")
	s.contains(s.ok("grant", "list").text, `"grants":[]`)
	s.contains(s.run(append(add, s.write("bold.yaml", "actions:\n- {action: Books.Borrow, confirmed: true}\n"))...).Error.Message, `no key "confirmed"`, `needs a "reason"`)

	g, _ := loader.Load(t.Context(), s.example("library/openapi.yaml"), loader.Options{})
	policy := ir.Policy{Allow: []string{"*"}, Confirmed: []string{"*"}, Deny: []string{"Books.List"}}
	for name, output := range map[string]gen.Output{
		"skill": must(skill.Generate(g, skill.Options{Policy: policy})),
		"mcp":   must(mcp.Target{}.Generate(g, gen.Request{Policy: policy})),
	} {
		output.Dir = s.path(name)
		must(gen.Write(output))
		if status := run(t.Context(), []string{"grant", "needs", output.Dir, "--output", output.Dir + ".json"}, nil, new(strings.Builder), os.Stderr); status != 0 {
			t.Fatalf("grant needs: exit %d", status)
		}
		for _, from := range []string{output.Dir, output.Dir + ".json"} {
			if summary := s.ok(append(add, from)...).Data.Summary; strings.Contains(summary, "without asking") || !strings.Contains(summary, "approve:\n  Books.Borrow") {
				t.Errorf("from %s: %s", from, summary)
			}
		}
	}
}

func TestTLSKeysAndRevocation(t *testing.T) {
	s := newSite(t, "")
	borrowed := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer borrowed.Close()
	pair := borrowed.TLS.Certificates[0]
	r := s.serve("--listen", "127.0.0.1:0",
		"--tls-cert", s.write("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))),
		"--tls-key", s.write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))}))))
	expect := func(token string, status int) {
		t.Helper()
		req := httptest.NewRequest(http.MethodPost, r.address+"/v1/invoke", strings.NewReader(`{"action":"Books.List"}`))
		req.RequestURI, req.Header["Authorization"] = "", []string{"Bearer " + token}
		if resp := must(borrowed.Client().Do(req)); resp.StatusCode != status || resp.TLS == nil {
			t.Errorf("status %d, want %d over TLS", resp.StatusCode, status)
		}
	}
	s.ok("grant", "add", "agent", "--connection", "library")
	old, keys := s.ok("token", "agent").Data.Token, s.ok("key", "rotate").Data.Keys
	fresh := s.ok("token", "agent").Data.Token
	expect(old, 200)
	s.ok("key", "retire", keys[1].ID)
	expect(old, 401)
	expect(fresh, 200)
	s.ok("grant", "revoke", "agent")
	expect(fresh, 401)
	must(0, os.Chmod(s.path("keys"), 0o644))
	s.contains(s.run("key", "list").Error.Message, "chmod 600")
}

// The manual's shell blocks that begin with a comment run in order, against the example library.
func TestManual(t *testing.T) {
	testenv.NotQuick(t, "it starts the program many times")
	s, manual := newSite(t, ""), string(must(os.ReadFile("../../../docs/guides/gateway.md")))
	must(0, os.Symlink(must(os.Executable()), s.path("tangram-gateway")))
	must(0, os.Symlink(s.example(""), s.path("examples")))
	script := "set -e\n"
	for _, block := range regexp.MustCompile("(?ms)^```sh\n(#.*?)^```").FindAllStringSubmatch(manual, -1) {
		script += block[1]
	}
	env := []string{"PATH=" + s.dir + string(filepath.ListSeparator) + os.Getenv("PATH"), "TANGRAM_HOME=" + s.dir, "URL=" + s.backend, "TANGRAM_LIBRARY_TOKEN=" + server.Card, "GORACE=atexit_sleep_ms=0"}
	s.contains(testenv.Run(t, s.dir, env, "bash", "-c", script), `"state":"ready"`, "Moby-Dick", `"outcome":"success"`, `"ref":"Books.Borrow"`)
}

func TestEveryHelpIsTextWhenPiped(t *testing.T) {
	testenv.CheckHelp(t, "tangram-gateway", run)
}

// net/http reads the variables once in a process, so this runs the program. The library stands in for the proxy.
func TestAConnectionUsesTheProxyOfTheEnvironment(t *testing.T) {
	s := newSite(t, "")
	s.ok("connection", "add", "library", s.example("library/openapi.yaml"), "--backend", "http://library.invalid", "--replace")
	s.env = append(s.env, "HTTP_PROXY="+s.backend)
	s.ok("grant", "add", "agent", "--connection", "library")
	invoke(s.serve("--listen", "127.0.0.1:0").address, s.ok("token", "agent").Data.Token, `{"action":"Books.List"}`)
	if s.reached("GET /books") != 1 {
		t.Errorf("the proxy got %v", s.requests)
	}
}
