package servers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/oidctest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// TestHostsSignInAndConnect gives the official MCP clients only the gateway's URL. Each signs in at a
// real provider, has its user connect their Gitea account in Chromium, and outlasts its first token.
func TestHostsSignInAndConnect(t *testing.T) {
	testenv.NeedAll(t)
	s, gitea, _ := startGitea(t)
	w, browser := newWorkspace(t, s), oidctest.NewBrowser(t)
	provider := oidctest.Start(t, oidctest.Config{RedirectPaths: []string{"/signin/callback"}})
	address, _ := freeAddress(t)
	front := "http://" + address
	app := s.plain(t, "").post("/user/applications/oauth2", object{"name": "gateway", "confidential_client": true, "redirect_uris": []string{front + "/connect/gitea/callback"}})

	gateway := program{path: w.path("tangram-gateway"), dir: w.dir, env: []string{
		"TANGRAM_HOME=" + w.path("home"), "OIDC_SECRET=" + oidctest.ClientSecret, fmt.Sprint("ID=", at(app, "client_id")), fmt.Sprint("SECRET=", at(app, "client_secret")),
	}}
	testenv.Run(t, testenv.Root(t), nil, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", gateway.path, "./cmd/tangram-gateway")
	gateway.run(t, "connection", "add", "gitea", "openapi", "--backend", s.url, "--per-user", "--oauth-issuer", strings.TrimSuffix(s.url, "/api/v1"),
		"--scope", "read:user", "--secret", "client-id=env:ID", "--secret", "client-secret=env:SECRET")
	gateway.serve(t, front+"/healthz", "serve", "--listen", address, "--log-level", "debug",
		"--oidc-issuer", provider.Issuer, "--oidc-subject-claim", "email", "--oidc-client-id", oidctest.BasicClient, "--oidc-client-secret", "env:OIDC_SECRET")
	operate := func(args ...string) []byte { return w.run(t, gateway.env, append([]string{gateway.path}, args...)...) }
	invoke := func(user, audience string) answer {
		caller := &server{url: front, auth: "Bearer " + provider.Token(t, user, audience)}
		return caller.plain(t, "").try(http.MethodPost, "/v1/invoke", object{"action": "GET /user"})
	}
	h := s.plain(t, "")

	libraries := map[string]string{"alice": "sdk", "bob": "client"}
	for user, library := range libraries {
		gitea.run(t, "admin", "user", "create", "--username", user, "--password", oidctest.Password, "--email", user+"@example.com", "--must-change-password=false")
		operate("grant", "add", user+"@example.com", "--connection", "gitea")
		link := fmt.Sprint(at(decode(t, invoke(user, front).body), "error", "link"))
		if page := browser.SignIn(t, link, "mallory"); page.Status != http.StatusForbidden {
			t.Errorf("someone else opened the link of %s: %+v", user, page)
		}
		browser.ClearCookies(t)
		provider.SetTokenLifetime(t, 3*time.Second)
		h.same(w.runHost(t, library, front+"/mcp", user, provider, browser), []string{user, user})
		browser.ClearCookies(t)
	}
	refreshes := 0
	for _, request := range provider.Requests(t, "/token") {
		if request.Params.Get("grant_type") == "refresh_token" && request.Status == http.StatusOK {
			refreshes++
		}
	}
	if refreshes < len(libraries) {
		t.Errorf("%d hosts refreshed their tokens", refreshes)
	}
	h.same(invoke("alice", provider.API).status, http.StatusUnauthorized)
	h.same(pluck(at(decode(t, operate("connection", "accounts")), "data", "accounts"), "state"), []string{"connected", "connected"})
	operate("connection", "disconnect", "gitea", "bob@example.com")
	h.same(at(decode(t, invoke("bob", front).body), "error", "code"), "connection_required")
	h.same(at(decode(t, invoke("alice", front).body), "data", "result", "login"), "alice")

	link := fmt.Sprint(at(decode(t, operate("connection", "link", "gitea", "bob@example.com")), "data", "link"))
	h.same([]int{browser.SignIn(t, link, "bob").Status, browser.SignIn(t, link, "bob").Status}, []int{http.StatusOK, http.StatusBadRequest})
	h.same(at(decode(t, invoke("bob", front).body), "data", "result", "login"), "bob")

	records := string(readFile(t, w.path("server.log"))) + string(operate("audit"))
	provider.CheckNoSecrets(t, records)
	if strings.Contains(records, "eyJ") { // as each of Gitea's tokens begins
		t.Errorf("a token is in:\n%s", records)
	}
}

// runHost returns the Gitea logins that a host saw before and after its first token expired.
func (w *workspace) runHost(t *testing.T, library, url, user string, provider *oidctest.Provider, browser *oidctest.Browser) []string {
	host := w.command(t, nil, testenv.Tool(t, "node22"), testdata(t, "gitea/host.mjs"), installed(t, "mcp/node_modules"), library, url)
	stdin, err := host.StdinPipe()
	must(t, err)
	stdout, err := host.StdoutPipe()
	must(t, err)
	host.Stderr = os.Stderr
	must(t, host.Start())
	t.Cleanup(func() { _ = host.Wait() }) // the test's context has ended it
	for questions := json.NewDecoder(stdout); ; {
		var question struct {
			SignIn, StopAt, Consent string
			SignedIn, SameSession   bool
			Logins                  []string
		}
		must(t, questions.Decode(&question))
		reply := ""
		switch {
		case question.SignIn != "":
			reply = browser.Visit(t, oidctest.Visit{URL: question.SignIn, User: user, StopAt: question.StopAt}).URL
		case question.SignedIn:
			provider.SetTokenLifetime(t, time.Hour)
		case question.Consent != "":
			if page := browser.SignIn(t, question.Consent, user); page.Status != http.StatusOK || !strings.Contains(page.Text, "Connected") {
				t.Fatalf("%+v", page)
			}
		case !question.SameSession:
			t.Error("the session did not outlast its token")
		}
		_, err := fmt.Fprintln(stdin, reply)
		must(t, err)
		if question.Logins != nil {
			return question.Logins
		}
	}
}
