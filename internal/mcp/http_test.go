package mcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
)

func post(t *testing.T, url, tool, message string, headers ...string) (int, string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(message))
	headers = append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
		"Mcp-Protocol-Version", firstStateless, "Mcp-Method", "tools/call", "Mcp-Name", tool)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body)
}

func TestGuard(t *testing.T) {
	s := newShop(t, toolset.Tools, ir.Policy{}, Options{})
	server := httptest.NewServer(Guard{Token: "secret", Origins: []string{"https://app.test"}}.Protect(s.Handler()))
	defer server.Close()
	for _, c := range []struct {
		authorization, origin string
		status                int
	}{
		{"Bearer secret", "", 200}, {"bearer secret", server.URL, 200}, {"Bearer secret", "https://app.test", 200},
		{"", "", 401}, {"Bearer secre", "", 401}, {"Basic secret", "", 401}, {"", "https://app.test", 401},
		{"Bearer secret", "https://other.test", 403}, {"Bearer secret", "null", 403}, {"Bearer secret", "http://localhost", 403},
	} {
		status, body := post(t, server.URL, "orders_list", callMessage("{}", "orders_list", "{}"), "Authorization", c.authorization, "Origin", c.origin)
		if status != c.status {
			t.Errorf("%+v: got %d %s", c, status, body)
		}
		if c.status == http.StatusOK {
			s.wantSent("GET /shop/orders")
		}
		s.wantSent()
	}
}

func TestGuardChecksTheOriginOfEveryMethod(t *testing.T) {
	guarded := Guard{Origins: []string{"https://app.test"}}.Protect(http.NotFoundHandler())
	for _, c := range []struct {
		method, origin string
		status         int
	}{
		{"GET", "https://other.test", 403}, {"GET", "http://rebound.test", 403}, {"OPTIONS", "https://other.test", 403}, {"OPTIONS", "https://app.test", 204},
	} {
		req, w := httptest.NewRequest(c.method, "http://rebound.test/mcp", nil), httptest.NewRecorder()
		req.Header.Set("Origin", c.origin)
		guarded.ServeHTTP(w, req)
		if w.Code != c.status {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}

func TestOnlyLoopbackWithoutAToken(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := (Guard{}).Listen(address); !errors.Is(err, ErrExposed) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

// perCaller shows its APIs to all callers but one.
type perCaller struct{ agent.Backend }

func (b perCaller) Catalog(ctx context.Context) (agent.Catalog, error) {
	if Caller(ctx).UserID == "stranger" {
		return nil, nil
	}
	return b.Backend.Catalog(ctx)
}

func TestBackendAndConfirmationsKnowTheCaller(t *testing.T) {
	s := newShop(t, toolset.Catalog, allowAll, Options{})
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: token, Expiration: time.Now().Add(time.Hour)}, nil
	}
	server := httptest.NewServer(auth.RequireBearerToken(verify, nil)(New(s.defs, perCaller{s.backend}, Options{}).Handler()))
	defer server.Close()
	as := func(user string, more ...string) string {
		message := callMessage(s.capabilities, "call_write_action", `{"action":"Orders.Delete","input":`+order+`}`, more...)
		_, body := post(t, server.URL, "call_write_action", message, "Authorization", "Bearer "+user)
		return body
	}
	accept := func(question string) string {
		return answer(regexp.MustCompile(`"requestState":"(\w+)"`).FindStringSubmatch(question)[1], "accept")
	}
	wantParts(t, as("stranger"), "unknown_binding")
	wantParts(t, as("second", accept(as("first"))), "another call")
	s.wantSent()
	as("first", accept(as("first")))
	s.wantSent(deleted)
}
