package signin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// metadataAt is a network that has only one provider's metadata, so no request leaves the test.
type metadataAt string

func (address metadataAt) RoundTrip(req *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	if req.URL.String() != string(address) {
		answer.WriteHeader(http.StatusNotFound)
	}
	_, _ = fmt.Fprint(answer, `{"issuer":"https://id.test/a/","authorization_endpoint":"https://id.test/a/auth",
		"token_endpoint":"https://id.test/a/oauth/token","revocation_endpoint":"https://id.test/a/revoke"}`)
	return answer.Result(), nil
}

func TestFindingEndpoints(t *testing.T) {
	const openID, found = "https://id.test/a/.well-known/openid-configuration", "https://id.test/a/auth https://id.test/a/oauth/token https://id.test/a/revoke"
	code := func(authorization, token, refresh string) ir.Scheme {
		return ir.Scheme{Flows: []ir.Flow{{Kind: ir.FlowCode, AuthorizationURL: authorization, TokenURL: token, RefreshURL: refresh}}}
	}
	vendor := code("https://vendor.test/auth", "https://vendor.test/token", "https://vendor.test/refresh")
	for name, c := range map[string]struct {
		Search
		metadata, want string
	}{
		"relative":                  {Search{Scheme: code("/auth", "token", "refresh"), BaseURL: "https://api.test/v1"}, "", "https://api.test/auth https://api.test/v1/token https://api.test/v1/refresh"},
		"completed from above":      {Search{Scheme: code("", "https://id.test/a/oauth/token", "")}, openID, found},
		"another token endpoint":    {Search{Scheme: code("", "https://id.test/a/other", "")}, openID, "https://id.test/a/other"},
		"declared metadata":         {Search{Scheme: ir.Scheme{DiscoveryURL: openID}}, openID, found},
		"an issuer in its place":    {Search{Scheme: ir.Scheme{DiscoveryURL: "https://id.test/a"}}, openID, found},
		"the operator's issuer":     {Search{Scheme: vendor, Given: Endpoints{Issuer: "https://id.test/a"}}, "https://id.test/.well-known/oauth-authorization-server/a", found},
		"another issuer's metadata": {Search{Given: Endpoints{Issuer: "https://id.test"}}, "https://id.test/.well-known/openid-configuration", "error: is for the issuer"},
		"the operator's token URL":  {Search{Scheme: vendor, Given: Endpoints{TokenURL: "http://own.test/token"}}, "", "http://own.test/token"},
		"a refresh URL elsewhere":   {Search{Scheme: code("", "https://id.test/token", "https://other.test/refresh")}, "", "https://id.test/token"},
		"plain HTTP":                {Search{Scheme: code("", "http://id.test/token", "")}, "", "error: is not https"},
		"no web page":               {Search{Scheme: code("file:///etc/passwd", "https://id.test/token", "")}, "", "error: is not an absolute https URL"},
	} {
		c.Flow = ir.FlowCode
		e, err := c.Find(t.Context(), metadataAt(c.metadata))
		got := strings.Join(strings.Fields(fmt.Sprintln(e.AuthorizationURL, e.TokenURL, e.RefreshURL, e.RevocationURL)), " ")
		if fault, fails := strings.CutPrefix(c.want, "error: "); fails && !strings.Contains(fmt.Sprint(err), fault) || !fails && (err != nil || got != c.want) {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}
