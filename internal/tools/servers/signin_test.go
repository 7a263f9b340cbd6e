package servers

import (
	"bufio"
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/oidctest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A signedIn is a workspace with one profile, and a skill and an MCP folder that were generated for it.
type signedIn struct {
	*workspace
	profile, whoami string

	mu      sync.Mutex
	printed strings.Builder // by every command
}

func newSignedIn(t *testing.T, document []byte, profile, whoami string) *signedIn {
	s := &signedIn{workspace: newWorkspace(t, &server{document: document}), profile: profile, whoami: whoami}
	s.run(t, nil, s.tangramGen("generate", "--skill", "skills/"+apiName, "--mcp", "mcp", "--mcp-mode", "catalog", "--profile", profile)...)
	return s
}

// say runs a command to its end, and gives consent the page that it asks to have opened.
func (s *signedIn) say(t *testing.T, stdin string, consent func(page string), args ...string) string {
	var printed, stdout bytes.Buffer
	command := s.command(t, nil, args...)
	if s.profile == "key" { // only for that does a skill need tangram-gen
		command.Env = append(command.Env, "PATH="+filepath.Dir(generator))
	}
	command.Stdin, command.Stdout = strings.NewReader(stdin), &stdout
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err.Error()
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		fmt.Fprintln(&printed, lines.Text())
		if page, ok := strings.CutPrefix(lines.Text(), "Open to authorize: "); ok {
			consent(page)
		}
	}
	_ = command.Wait() // the output says how it ended
	s.mu.Lock()
	defer s.mu.Unlock()
	s.printed.WriteString(printed.String() + stdout.String())
	return printed.String() + stdout.String()
}

func (s *signedIn) connect(t *testing.T, stdin string, consent func(string), flags ...string) string {
	return s.say(t, stdin, consent, s.tangramGen("connect", append(flags, "--no-browser", "--profile", s.profile)...)...)
}

var signedInSurfaces = []string{"call", "mcp", "skill"}

// ask returns what a new process of a surface prints for the call that says who is signed in.
func (s *signedIn) ask(t *testing.T, surface string) string {
	const audit = "--audit-path=audit.jsonl"
	switch surface {
	case "mcp":
		request := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"call_read_action","arguments":{"action":"` + s.whoami + `"},"_meta":` +
			`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}` + "\n"
		return strings.ReplaceAll(s.say(t, request, nil, generator, "mcp", "mcp", audit), `\"`, `"`)
	case "skill":
		return s.say(t, "", nil, python(t), "-S", "skills/"+apiName+"/scripts/tangram_agent.py", "call", s.whoami, audit)
	}
	return s.say(t, "", nil, s.tangramGen("call", s.whoami, "--profile", s.profile, audit)...)
}

// expect runs a process for each surface at once.
func (s *signedIn) expect(t *testing.T, want string, surfaces ...string) {
	t.Helper()
	var processes sync.WaitGroup
	for _, surface := range surfaces {
		processes.Go(func() {
			if got := s.ask(t, surface); !strings.Contains(got, want) {
				t.Errorf("%s printed %s, want %s", surface, got, want)
			}
		})
	}
	processes.Wait()
}

var tenProcesses = slices.Repeat(signedInSurfaces, 4)[:10]

func (s *signedIn) stored(t *testing.T) (c struct {
	Token, RefreshToken string
	ExpiresAt           time.Time
},
) {
	decodeInto(t, readFile(t, s.path("home/connections/profiles/"+s.profile+"/openapi__"+apiName+".json")), &c)
	return c
}

func (s *signedIn) everythingShown(t *testing.T) string {
	return s.printed.String() + string(readFile(t, s.path("audit.jsonl")))
}

func TestSigningInToAProvider(t *testing.T) {
	testenv.NeedAll(t)
	begin(t)
	p, browser := oidctest.Start(t, oidctest.Config{RedirectPaths: []string{"/oauth/callback"}}), oidctest.NewBrowser(t)
	secret, key := []string{"--client-secret", "-", "--client-id"}, filepath.Join(t.TempDir(), "key.pem")
	must(t, os.WriteFile(key, []byte(p.ECKey), 0o600))
	for _, c := range []struct {
		name, declared, subject, stdin string
		flags                          []string
	}{
		{"code", "authorizationCode", "ann", "", []string{"--client-id", oidctest.PublicClient}},
		{"discovery", "openIdConnect", "bob", oidctest.ClientSecret, append(secret, oidctest.PostClient, "--auth-method", "client_secret_post", "--resource", p.API)},
		{"device", "authorizationCode", "cy", oidctest.ClientSecret, append(secret, oidctest.BasicClient, "--device")},
		{"key", "authorizationCode", "eve", "", []string{"--client-id", oidctest.KeyClient, "--device", "--private-key", "file:" + key, "--key-id", "ec"}},
		{"password", "password", "di", oidctest.Password, []string{"--client-id", oidctest.PublicClient, "--username", "di"}},
		{"client", "clientCredentials", oidctest.BasicClient, oidctest.ClientSecret, append(secret, oidctest.BasicClient, "--audience", p.API)},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, want := newSignedIn(t, readFile(t, p.Document(t, c.declared)), c.name, "whoami"), fmt.Sprintf(`"sub":%q`, c.subject)
			browser.ClearCookies(t)
			p.SetTokenLifetime(t, time.Second)
			if got := s.connect(t, c.stdin, func(page string) { browser.SignIn(t, page, c.subject) }, c.flags...); !strings.Contains(got, `"ok":true`) || strings.Contains(got, "notes:write") {
				t.Fatalf("connect printed %s", got)
			}
			p.SetTokenLifetime(t, time.Hour)
			time.Sleep(time.Until(s.stored(t).ExpiresAt))
			// The token expires by the clock, and then by the API's word. Go and Python each renew alone once.
			for _, surfaces := range [][]string{tenProcesses, tenProcesses, {"skill"}, {"call"}} {
				before, asked := s.stored(t), len(p.Requests(t, "/token"))
				s.expect(t, want, surfaces...)
				if after, n := s.stored(t), len(p.Requests(t, "/token"))-asked; n != 1 || after.Token == before.Token || after.RefreshToken == before.RefreshToken && c.name != "client" {
					t.Errorf("%v asked for %d tokens, or did not keep the new one", surfaces, n)
				}
				p.ExpireTokens(t)
			}
			if got := s.say(t, "", nil, generator, "doctor"); c.name == "discovery" && !strings.Contains(got, `"account":"bob`) {
				t.Errorf("doctor printed %s", got)
			}
			if c.name != "client" { // the provider cannot revoke an access token that is a JWT
				checkRevocation(t, s)
			}
			p.CheckNoSecrets(t, s.everythingShown(t))
		})
	}
	t.Run("refusals", func(t *testing.T) { checkRefusals(t, p, browser) })
}

// checkRevocation puts the file back after disconnect, as one who had copied it would.
func checkRevocation(t *testing.T, s *signedIn) {
	path := s.path("home/connections/profiles/" + s.profile + "/openapi__" + apiName + ".json")
	copied := readFile(t, path)
	if got := s.say(t, "", nil, generator, "disconnect", "mcp"); !strings.Contains(got, `"removed":true,"revoked":true`) {
		t.Errorf("disconnect printed %s", got)
	}
	must(t, os.WriteFile(path, copied, 0o600))
	s.expect(t, "run `tangram-gen connect ", signedInSurfaces...)
}

func checkRefusals(t *testing.T, p *oidctest.Provider, browser *oidctest.Browser) {
	s := newSignedIn(t, readFile(t, p.Document(t, "authorizationCode")), "refused", "whoami")
	answer := func(page string, change func(url.Values)) (status int, code string) {
		asked, err := url.Parse(page)
		must(t, err)
		back, err := url.Parse(browser.Visit(t, oidctest.Visit{URL: page, User: "ann", StopAt: asked.Query().Get("redirect_uri")}).URL)
		must(t, err)
		query := back.Query()
		change(query)
		back.RawQuery = query.Encode()
		response, err := httpClient.Get(back.String())
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode, query.Get("code")
	}
	var spent string
	got := s.connect(t, "", func(page string) {
		if status, _ := answer(page, func(q url.Values) { q.Set("state", "another") }); status != 400 {
			t.Errorf("a wrong state got %d", status)
		}
		_, spent = answer(page, func(url.Values) {})
	}, "--client-id", oidctest.PublicClient, "--resource", "https://other.example")
	if !strings.Contains(got, `"ok":true`) {
		t.Fatalf("connect printed %s", got)
	}
	s.expect(t, "401", signedInSurfaces...) // its token is for another audience

	before := s.stored(t)
	for want, change := range map[string]func(url.Values){
		"invalid_grant":        func(q url.Values) { q.Set("code", spent) },
		"came from the issuer": func(q url.Values) { q.Set("iss", p.API) },
	} {
		if got := s.connect(t, "", func(page string) { answer(page, change) }); !strings.Contains(got, want) || strings.Contains(got, spent) {
			t.Errorf("connect printed %s, want %s", got, want)
		}
	}
	if s.stored(t).Token != before.Token {
		t.Error("a refused sign-in replaced the stored one")
	}
	p.CheckNoSecrets(t, s.everythingShown(t))
}

// Gitea's document declares no OAuth scheme, and calls the Authorization header a key.
func TestSigningInToGitea(t *testing.T) {
	testenv.NeedAll(t)
	gitea, _, _ := startGitea(t, "[oauth2]", "ACCESS_TOKEN_EXPIRATION_TIME = 12", "INVALIDATE_REFRESH_TOKENS = true")
	app := gitea.plain(t, "").post("/user/applications/oauth2", object{"name": "terminal", "redirect_uris": []string{"http://127.0.0.1/oauth/callback"}})
	s, browser := newSignedIn(t, gitea.document, "git", "User.GetCurrent"), oidctest.NewBrowser(t)
	got := s.connect(t, "", func(page string) { browser.Visit(t, oidctest.Visit{URL: page, User: username, Password: password}) },
		"--client-id", fmt.Sprint(at(app, "client_id")), "--issuer", strings.TrimSuffix(gitea.url, "/api/v1"), "--backend", gitea.url, "--oauth-timeout", "120")
	if !strings.Contains(got, `"account":"`+username+`"`) {
		t.Fatalf("connect printed %s", got)
	}
	want := `"login":"` + username + `"`
	s.expect(t, want, signedInSurfaces...)
	first := s.stored(t)
	time.Sleep(time.Until(first.ExpiresAt))
	s.expect(t, want, tenProcesses...)
	last := s.stored(t)
	if last.RefreshToken == first.RefreshToken {
		t.Error("the refresh token was not rotated")
	}
	for _, secret := range []string{first.Token, first.RefreshToken, last.Token, last.RefreshToken} {
		if strings.Contains(s.everythingShown(t), secret) {
			t.Error("a token was shown")
		}
	}
}
