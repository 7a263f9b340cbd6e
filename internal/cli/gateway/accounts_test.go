package gateway

import (
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/signin/identity/identitytest"
)

func TestMistakesInSettingUpSignIn(t *testing.T) {
	s, provider := newSite(t, ""), identitytest.Start(t)
	add := []string{"connection", "add", "own", s.example("library/openapi.yaml"), "--backend", s.backend}
	perUser := slices.Concat(add, []string{"--per-user", "--secret", "client-id=file:" + s.write("id", "gateway")})
	serve := []string{"serve", "--listen", "127.0.0.1:0"}
	refused := func(part string, command []string, more ...string) {
		t.Helper()
		o := s.run(slices.Concat(command, more)...)
		if o.Error.Code != "invalid_arguments" || !strings.Contains(o.Error.Message, part) || strings.Contains(o.text, "hunter2") {
			t.Errorf("%v: %s", more, o.text)
		}
	}
	refused("needs --per-user", add, "--oauth-issuer", provider.URL)
	refused("client-id", add, "--per-user", "--oauth-issuer", provider.URL)
	refused("--authorization-url", perUser)
	refused("would share", perUser, "--oauth-issuer", provider.URL, "--secret", "token=env:CARD")
	refused("needs --oidc-issuer", serve, "--oidc-client-id", "gateway")
	refused("https", serve, "--public-url", "http://gateway.test")
	refused("--public-url", []string{"serve", "--listen", "unix:" + s.path("s")}, "--oidc-issuer", provider.URL)
	refused("metadata cannot be read", serve, "--oidc-issuer", s.backend)
	refused("never the secret itself", serve, "--oidc-issuer", provider.URL, "--oidc-client-id", "gateway", "--oidc-client-secret", "hunter2")

	s.ok(slices.Concat(perUser, []string{"--oauth-issuer", provider.URL})...)
	s.contains(s.ok("connection", "check", "own").text, `"state":"ready"`)
	link := []string{"connection", "link", "own", "alice"}
	refused("no grant", link)
	s.ok("grant", "add", "alice", "--connection", "own")
	refused("--public-url", link)
	refused("--per-user", []string{"connection", "link", "library", "alice"})
	refused("no account", []string{"connection", "disconnect", "own", "alice"})
	s.contains(s.ok(append(link, "--public-url", "https://gateway.test/")...).text, `"link":"https://gateway.test/connect/`)
}
