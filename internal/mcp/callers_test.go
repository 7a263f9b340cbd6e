package mcp

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity/identitytest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
)

func TestASessionOutlivesItsTokenAndKeepsItsSubject(t *testing.T) {
	s, issuer := newShop(t, toolset.Tools, ir.Policy{}, Options{}), identitytest.Start(t)
	provider, err := identity.Discover(t.Context(), identity.Config{Issuer: issuer.URL})
	if err != nil {
		t.Fatal(err)
	}
	guard := Guard{Callers: &identity.Resource{Provider: provider, URL: "https://mcp.test", Scopes: []string{"shop"}}, Subjects: []string{"alice", "bob"}}
	server := httptest.NewServer(guard.Protect(s.HandlerFor(guard.Callers)))
	defer server.Close()
	session := ""
	send := func(user, change string, to any, message string, status int, challenge string) {
		t.Helper()
		claims := map[string]any{"sub": user, "aud": "https://mcp.test/mcp", "scope": "shop"}
		claims[change] = to
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+Path, strings.NewReader(message))
		req.Host = "mcp.test" // as from a proxy
		req.Header = http.Header{
			"Authorization": {"Bearer " + issuer.Sign("at+jwt", claims)}, "Mcp-Session-Id": {session},
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if resp.StatusCode != status {
			t.Errorf("%s with %s: %s", user, change, resp.Status)
		}
		wantParts(t, resp.Header.Get("WWW-Authenticate"), challenge)
		if session == "" {
			session = resp.Header.Get("Mcp-Session-Id")
		}
	}
	const ping = `{"jsonrpc":"2.0","id":"ID","method":"ping"}`
	send("alice", "", nil, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`, 200, "")
	send("alice", "exp", 1, ping, 401, `invalid_token", resource_metadata="https://mcp.test/.well-known/oauth-protected-resource/mcp"`)
	send("alice", "aud", "https://other.test/mcp", ping, 401, "invalid_token")
	send("alice", "scope", "mail", ping, 403, `insufficient_scope", scope="offline_access openid shop"`)
	send("bob", "", nil, ping, 403, "")
	send("alice", "", nil, ping, 200, "")
	session = ""
	send("carol", "", nil, ping, 403, "")
}
