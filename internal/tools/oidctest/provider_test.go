package oidctest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func post(t *testing.T, address, form string) (answer map[string]any) {
	t.Helper()
	response, err := http.Post(address, "application/x-www-form-urlencoded", strings.NewReader(form))
	must(t, err)
	defer response.Body.Close()
	must(t, json.NewDecoder(response.Body).Decode(&answer))
	return answer
}

// checkWho requires that the API takes token as the user's, or with no user that it refuses it.
func checkWho(t *testing.T, p *Provider, token any, user string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.API+"/whoami", nil)
	must(t, err)
	text, _ := token.(string)
	request.Header.Set("Authorization", "Bearer "+text)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	var who struct{ Sub string }
	must(t, json.NewDecoder(response.Body).Decode(&who))
	if who.Sub != user || text == "" {
		t.Fatalf("the token %q is of %q, want %q", text, who.Sub, user)
	}
}

// Other tests prove things only if the provider and its API refuse what they should.
func TestTheProviderRefuses(t *testing.T) {
	testenv.NeedAll(t)
	p := Start(t, Config{})
	token := func(form string) map[string]any { return post(t, p.Issuer+"/token", form) }
	checkWho(t, p, p.Token(t, "ann", "https://other.example", "notes:read"), "")
	own := p.Token(t, "ann", p.API, "notes:read")
	checkWho(t, p, own, "ann")
	p.ExpireTokens(t)
	checkWho(t, p, own, "")

	machine := "grant_type=client_credentials&scope=notes:read&client_secret=" + url.QueryEscape(ClientSecret)
	checkWho(t, p, token(machine + "&client_id=post")["access_token"], "post")
	checkWho(t, p, token(machine + "&client_id=post&audience=https://other.example")["access_token"], "")
	if answer := token(machine + "&client_id=basic"); answer["error"] != "invalid_client" {
		t.Errorf("a secret in the wrong place got %v", answer)
	}

	first := token("grant_type=password&client_id=public&scope=notes:read&username=bob&password=" + url.QueryEscape(Password))
	refresh := "grant_type=refresh_token&client_id=public&refresh_token=" + first["refresh_token"].(string)
	second := token(refresh)["access_token"]
	checkWho(t, p, second, "bob")
	token(refresh)
	checkWho(t, p, second, "")
}

func TestTheBrowserConsents(t *testing.T) {
	testenv.NeedAll(t)
	p, browser := Start(t, Config{}), NewBrowser(t)
	// The example of RFC 7636.
	const verifier, challenge = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
	client := "client_id=public&redirect_uri=" + p.API + "/callback"
	link := p.Issuer + "/auth?response_type=code&scope=openid+notes:read&code_challenge_method=S256&code_challenge=" + challenge + "&" + client
	back, err := url.Parse(browser.Visit(t, Visit{URL: link, User: "ann", StopAt: p.API}).URL)
	must(t, err)
	answer := post(t, p.Issuer+"/token", "grant_type=authorization_code&code_verifier="+verifier+"&code="+back.Query().Get("code")+"&"+client)
	checkWho(t, p, answer["access_token"], "ann")

	browser.ClearCookies(t)
	device := post(t, p.Issuer+"/device/auth", "client_id=public&scope=notes:read")
	browser.SignIn(t, device["verification_uri_complete"].(string), "bob")
	answer = post(t, p.Issuer+"/token", "grant_type=urn:ietf:params:oauth:grant-type:device_code&client_id=public&device_code="+device["device_code"].(string))
	checkWho(t, p, answer["access_token"], "bob")
}
