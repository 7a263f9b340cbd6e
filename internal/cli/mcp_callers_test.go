package cli

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity/identitytest"
)

func TestMCPTakesAProvidersTokens(t *testing.T) {
	t.Setenv("TANGRAM_LIBRARY_TOKEN", server.Card)
	issuer, audit := identitytest.Start(t), filepath.Join(t.TempDir(), "audit.jsonl")
	backend, requests := countingServer(t, server.New())
	url := serveMCP(t, libraryDocument(t), "--backend", backend, "--oidc-issuer", issuer.URL, "--audit-path", audit)

	resp, err := http.Get(strings.TrimSuffix(url, "/mcp") + "/.well-known/oauth-protected-resource/mcp")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if metadata, _ := io.ReadAll(resp.Body); !strings.Contains(string(metadata), `"resource":"`+url+`"`) {
		t.Errorf("the metadata: %s", metadata)
	}
	connect := func(audience string) (*sdk.ClientSession, error) {
		token := &oauth2.Token{AccessToken: issuer.Sign("at+jwt", map[string]any{"sub": "alice", "aud": audience})}
		transport := &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(token))}
		return sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	}
	if _, err := connect(backend); err == nil {
		t.Error("a token for another audience was taken")
	}
	session, err := connect(url)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	// The library answers only to its own token.
	if result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "books_list"}); err != nil || result.IsError || requests.Load() != 1 {
		t.Errorf("%+v, %v", result, err)
	}
	if lines, _ := os.ReadFile(audit); !strings.Contains(string(lines), `"principal_id":"alice"`) {
		t.Errorf("the audit log: %s", lines)
	}
}
