package cli

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// An accountServer is an API with a token endpoint of its own. It records who each call came as.
type accountServer struct {
	url string

	mu     sync.Mutex
	issued int
	seen   []string
}

func newAccountServer(t *testing.T) *accountServer {
	s := &accountServer{}
	s.url, _ = countingServer(t, s)
	return s
}

func (s *accountServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	credential := strings.TrimSpace(r.Header.Get("Authorization") + " " + r.Header.Get("X-Key") + " " + r.Header.Get("X-App"))
	switch {
	case strings.Contains(r.URL.Path, ".well-known"):
		http.NotFound(w, r)
	case r.URL.Path == "/v1/token":
		_ = r.ParseForm()
		s.issued++
		s.seen = append(s.seen, r.PostForm.Encode())
		console.Printf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","expires_in":3600}`, s.issued)
	default:
		s.seen = append(s.seen, credential)
		if credential == "" || strings.HasPrefix(credential, "Bearer access-") && credential != fmt.Sprint("Bearer access-", s.issued) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		console.Printf(w, `{"echo":%q}`, credential)
	}
}

// take returns what has been seen since it was last asked.
func (s *accountServer) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := strings.Join(s.seen, ", ")
	s.seen = nil
	return seen
}

func (s *accountServer) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issued += 10
}

const (
	passwordScheme = `{s: {type: oauth2, flows: {password: {tokenUrl: token, scopes: {}}}}}`
	keyScheme      = `{s: {type: apiKey, in: header, name: X-Key}}`
)

// accountDocument has Files.List on a server of its own.
func accountDocument(t *testing.T, server, filesServer, schemes string) string {
	return tempFile(t, "openapi.yaml", fmt.Sprintf(`openapi: 3.1.0
info: {title: Desk, version: "1"}
servers: [{url: %s/v1}]
components: {securitySchemes: %s}
paths:
  /notes:
    get: {operationId: listNotes, security: [{s: [all]}, {s: [read]}], responses: {200: {description: ok}}}
    post: {operationId: createNote, security: [{s: [all]}], responses: {200: {description: ok}}}
  /files:
    get: {operationId: listFiles, servers: [{url: %s}], security: [{s: [files]}], responses: {200: {description: ok}}}
`, server, schemes, filesServer))
}

func mustConnect(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	o := execute(t, stdin, append([]string{"connect"}, args...)...)
	if o.status != 0 {
		t.Fatalf("connect %v: %s%s", args, o.stdout, o.stderr)
	}
	return o
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("got %q, want %q", got, want)
	}
}

// accountSurfaces returns, by surface, what prints the answer to a call. The skill and the folder are generated with flags.
func accountSurfaces(t *testing.T, document string, flags ...string) map[string]func(ref string, more ...string) string {
	testenv.NotQuick(t, "it runs Python")
	dir := t.TempDir()
	mustExecute(t, append([]string{"generate", document, "--skill", dir + "/desk", "--mcp", dir + "/mcp", "--mcp-mode", "catalog"}, flags...)...)
	return map[string]func(string, ...string) string{
		"call": func(ref string, more ...string) string {
			return execute(t, "", append(append([]string{"call", document, ref}, flags...), more...)...).stdout
		},
		"mcp": func(ref string, more ...string) string {
			if o := execute(t, "", append([]string{"mcp", dir + "/mcp"}, more...)...); o.status != 0 {
				return o.stderr
			}
			return mcpSession(t, append(more, dir+"/mcp"), `call_read_action {"action":"`+ref+`"}`)[1].Content[0].Text
		},
		"skill": func(ref string, more ...string) string {
			printed, _ := exec.CommandContext(t.Context(), pinnedPython(t), append([]string{"-S", dir + "/desk/scripts/tangram_agent.py", "call", ref}, more...)...).CombinedOutput()
			return string(printed)
		},
	}
}

func TestASignInIsUsedOnlyWhenAskedFor(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	home, work := newAccountServer(t), newAccountServer(t)
	document := accountDocument(t, home.url, home.url, keyScheme)
	wantText(t, execute(t, "", "call", document, "listNotes").stdout, "set TANGRAM_DESK_TOKEN, or run `tangram-gen connect "+document+"` and add --connected")
	wantText(t, execute(t, "", "call", document, "listNotes", "--profile", "work").stdout, "run `tangram-gen connect "+document+" --profile work`")

	stored := mustConnect(t, "home-key\n", document).Data["connection"].(string)
	if info, err := os.Stat(stored); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
	t.Setenv("KEY", "work-key")
	mustConnect(t, "", document, "--profile", "work", "--backend", work.url+"/v1", "--token", "env:KEY")
	for name, ask := range accountSurfaces(t, document) {
		wantText(t, name+ask("listNotes"), "TANGRAM_DESK_TOKEN")
		if name != "call" {
			wantText(t, name+ask("listNotes", "--profile", "work"), "generate")
		}
	}
	wantText(t, strings.Trim(home.take()+work.take(), ", "), "")

	t.Setenv("TANGRAM_DESK_TOKEN", "the environment's")
	for _, ask := range accountSurfaces(t, document, "--profile", "work") {
		ask("listNotes")
	}
	mustExecute(t, "call", document, "listNotes", "--connected")
	config := tempFile(t, "tangram-gen.yaml", "sources: {desk: {source: '"+document+"', profile: work}}")
	mustExecute(t, "call", "desk", "listNotes", "--config", config)
	if got := home.take() + "; " + work.take(); got != "home-key; work-key, work-key, work-key, work-key" {
		t.Errorf("the servers saw %s", got)
	}
	if o := execute(t, "", "doctor", "go"); !strings.Contains(o.stdout, `"profile":"work"`) || strings.Contains(o.stdout, "-key") {
		t.Errorf("doctor printed %s", o.stdout)
	}
	mustExecute(t, "disconnect", document, "--profile", "work")
	mustExecute(t, "call", document, "listNotes", "--connected")
}

func TestATokenGoesOnlyToItsOrigin(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	own, other := newAccountServer(t), newAccountServer(t)
	document := accountDocument(t, own.url, other.url, passwordScheme)
	mustConnect(t, "ann\nopen sesame\n", document)
	wantText(t, own.take(), "grant_type=password&password=open+sesame&scope=files+read&username=ann")

	for name, ask := range accountSurfaces(t, document, "--connected") {
		wantText(t, name+ask("listFiles"), "is not sent to "+other.url)
		wantText(t, name+ask("listNotes", "--backend", other.url+"/v1"), "is not sent to "+other.url)
	}
	for name, ask := range accountSurfaces(t, accountDocument(t, other.url, other.url, passwordScheme), "--connected") {
		wantText(t, name+ask("listNotes"), "names "+other.url)
	}
	moved := strings.Replace(passwordScheme, "tokenUrl: token", "tokenUrl: '"+other.url+"/v1/token'", 1)
	for name, ask := range accountSurfaces(t, accountDocument(t, own.url, own.url, moved), "--connected") {
		own.expire()
		if got := ask("listNotes"); !strings.Contains(got, "echo") || name != "call" && strings.Contains(got, "access-") {
			t.Errorf("%s printed %s", name, got)
		}
		wantText(t, own.take(), "grant_type=refresh_token&refresh_token=refresh-")
	}
	wantText(t, other.take(), "")

	mustConnect(t, "ann\nopen sesame\n", document, "--origin", other.url)
	execute(t, "", "call", document, "listFiles", "--connected")
	wantText(t, other.take(), "Bearer access-")
}

func TestConnectRepeatsTheLastSignIn(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	s, other := newAccountServer(t), newAccountServer(t)
	document := accountDocument(t, s.url, s.url, `{s: {type: oauth2, flows: {clientCredentials: {tokenUrl: token, scopes: {}}}}}`)
	mustConnect(t, "hush\n", document, "--client-id", "me", "--auth-method", "client_secret_post", "--audience", "desk", "--allow", "createNote", "--deny", "listFiles")
	mustConnect(t, "", document)
	const asked = "audience=desk&client_id=me&client_secret=hush&grant_type=client_credentials&scope="
	wantText(t, s.take(), asked+"all, "+asked+"all")
	mustConnect(t, "", document, "--deny", "listNotes")
	wantText(t, s.take(), asked+"files")

	moved := accountDocument(t, s.url, s.url, `{s: {type: oauth2, flows: {clientCredentials: {tokenUrl: '`+other.url+`/v1/token', scopes: {}}}}}`)
	wantText(t, execute(t, "", "connect", moved).stdout, "the client secret is empty")
	wantText(t, other.take(), "")
	if o := mustExecute(t, "disconnect", document); o.Data["revoked"] != false || !strings.Contains(o.stderr, "not revoked") {
		t.Errorf("got %s%s", o.stdout, o.stderr)
	}
}

func TestKeysThatGoTogetherAndBasicAuthentication(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	s := newAccountServer(t)
	text := textOf(t, accountDocument(t, s.url, s.url, `{s: {type: apiKey, in: header, name: X-Key}, app: {type: apiKey, in: header, name: X-App}}`))
	document := tempFile(t, "openapi.yaml", strings.ReplaceAll(text, "{s: [", "{app: [], s: ["))
	mustConnect(t, "\xff\xfek\x00\r\x00\n\x00a\x00\r\x00\n\x00", document)
	for _, ask := range accountSurfaces(t, document, "--connected") {
		ask("listNotes")
	}
	wantText(t, s.take(), "k a, k a, k a")

	document = accountDocument(t, s.url, s.url, `{s: {type: http, scheme: basic}}`)
	mustConnect(t, "pw\n", document, "--username", "ann")
	mustExecute(t, "call", document, "listNotes", "--connected")
	wantText(t, s.take(), "Basic YW5uOnB3")
}

func TestConnectRefuses(t *testing.T) {
	home := t.TempDir()
	t.Setenv("TANGRAM_HOME", home)
	s := newAccountServer(t)
	key := accountDocument(t, s.url, s.url, keyScheme)
	code := accountDocument(t, s.url, s.url, `{s: {type: oauth2, flows: {authorizationCode: {authorizationUrl: auth, tokenUrl: token, scopes: {}}}}}`)
	for want, args := range map[string][]string{
		"give --token - to":                 {key, "--token", "hush"},
		"give --client-secret - to":         {code, "--client-id", "me", "--client-secret", "hush"},
		"give --password - to":              {key, "--password", "hush"},
		"1 line too many":                   {key},
		"a profile's name":                  {key, "--profile", "../up"},
		"give --client-id":                  {code},
		"give --issuer URL or --device-url": {code, "--client-id", "me", "--device"},
		"metadata cannot be read":           {code, "--client-id", "me", "--issuer", s.url},
		"cannot set state":                  {code, "--client-id", "me", "--param", "state=1"},
		"security scheme":                   {key, "--scheme", "t"},
		"give --backend URL":                {accountDocument(t, "", s.url, keyScheme)},
		"--origin is a scheme and a host":   {key, "--origin", s.url + "/path"},
	} {
		if o := execute(t, "hu\nsh\n", append([]string{"connect"}, args...)...); o.status != 2 || !strings.Contains(o.stdout, want) || strings.Contains(o.stdout, "hush") {
			t.Errorf("%v: exit %d, %s; want %s", args, o.status, o.stdout, want)
		}
	}
	if stored, _ := filepath.Glob(home + "/*"); len(stored) > 0 || s.take() != "" {
		t.Errorf("something was stored or sent: %v", stored)
	}
}

func TestTheNarrowestScopesAreAskedFor(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	s := newAccountServer(t)
	document := accountDocument(t, s.url, s.url, passwordScheme)
	for flags, want := range map[string]string{
		"":                                    "scope=files+read&",
		"--allow createNote":                  "scope=all+files&",
		"--exclude listFiles":                 "scope=read&",
		"--allow createNote --scope x":        "scope=x&",
		"--allow createNote --deny listFiles": "scope=all&",
	} {
		mustConnect(t, "pw\n", append([]string{document, "--username", "ann"}, strings.Fields(flags)...)...)
		wantText(t, s.take(), want)
	}
}

func TestAConfiguredSignInIsLockedAndShowsInADiff(t *testing.T) {
	s := newAccountServer(t)
	source := "sources: {desk: {source: '" + accountDocument(t, s.url, s.url, keyScheme) + "', "
	without := tempFile(t, "tangram-gen.yaml", source+"profile: work, mcp: {dir: mcp}}}")
	with := tempFile(t, "tangram-gen.yaml", source+"profile: work, mcp: {dir: mcp, connected: true}}}")
	for config, want := range map[string]string{without: `{"format":"2","allReads"`, with: `{"format":"4","profile":"default"`} {
		mustExecute(t, "generate", "--config", config)
		wantText(t, textOf(t, filepath.Join(filepath.Dir(config), "mcp", "policy.json")), want)
	}
	wantText(t, execute(t, "", "diff", without, with).stdout, "calls use the stored sign-in default")
	wantText(t, execute(t, "", "generate", "--config", tempFile(t, "tangram-gen.yaml", source+"mcp: {dir: mcp, profile: ../up}}}")).stderr, "a profile's name")
}
