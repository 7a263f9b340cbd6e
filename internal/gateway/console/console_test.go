package console

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity/identitytest"
	"github.com/tangram-gen/tangram-gen/ir"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a console on a store of its own.
type site struct {
	testing.TB
	*Console
	url string
}

func newSite(t testing.TB, location string, signOn *SingleSignOn) *site {
	keys := filepath.Join(t.TempDir(), "keys")
	if location == "" {
		location = keys + ".db"
	}
	must(0, keyring.Create(keys))
	st, server := must(store.Open(t.Context(), location)), httptest.NewUnstartedServer(nil)
	s := &site{TB: t, url: "http://" + server.Listener.Addr().String()}
	s.Console = must(New(st, must(keyring.Open(keys)), Options{URL: s.url, SignOn: signOn, Operator: "operator"}))
	server.Config.Handler = s.Console
	server.Start()
	t.Cleanup(func() {
		server.Close()
		_ = st.Close()
	})
	return s
}

// hold gives a subject a grant, and returns an approval of theirs that waits.
func (s *site) hold(subject string, safeguards store.Safeguards) (store.Grant, store.Approval) {
	must(0, upstream.Add(s.Context(), s.store, &store.Connection{Name: "shop"}, &ir.Graph{Name: "shop"}, true))
	g := store.Grant{Subject: subject, Connection: "shop", Terms: store.Terms{Safeguards: safeguards}}
	must(s.store.AddGrant(s.Context(), &g))
	return g, must(s.store.AskApproval(s.Context(), subject, "digest", store.Request{Connection: "shop", Action: "Orders.Create", Input: []byte("{}")}, time.Hour))
}

func (s *site) state(a store.Approval) store.State {
	return must(s.store.Approval(s.Context(), a.ID)).State
}

type visitor struct {
	*site
	client http.Client
}

func (s *site) visitor() *visitor { return &visitor{s, http.Client{Jar: must(cookiejar.New(nil))}} }

// want makes a request such as "GET /", whose body is a form's unless it is the API's, and returns the answer's body.
func (v *visitor) want(status int, request, body string, header ...string) string {
	v.Helper()
	method, path, _ := strings.Cut(request, " ")
	req := must(http.NewRequestWithContext(v.Context(), method, v.url+strings.TrimPrefix(path, v.url), strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp := must(v.client.Do(req))
	defer resp.Body.Close()
	text := string(must(io.ReadAll(resp.Body)))
	if resp.StatusCode != status {
		v.Errorf("%s %v: got %d, want %d: %.300s", request, header, resp.StatusCode, status, text)
	}
	if policy := resp.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
		v.Errorf("%s has the policy %q", request, policy)
	}
	return text
}

// requests returns one for each route, about the given ID.
func (s *site) requests(id string) (requests []string) {
	for _, route := range s.routes() {
		pattern := strings.NewReplacer("{$}", "", "{id}", id, "{name}", "shop").Replace(route.pattern)
		if pattern == "/" {
			pattern = "GET /elsewhere"
		}
		requests = append(requests, pattern)
	}
	return requests
}

func TestNoRouteAnswersWithoutASignIn(t *testing.T) {
	s := newSite(t, "", nil)
	g, a := s.hold("operator", store.Safeguards{})
	token := must(must(s.keys.Ring()).Sign("operator", map[string]string{g.ID: ""}, time.Now().Add(time.Hour)))
	stranger, operator := s.visitor(), s.visitor()
	stranger.want(401, "HEAD "+s.SignInURL(), "")
	stranger.want(401, "GET "+s.SignInURL()+"x", "")
	operator.want(200, "GET "+s.SignInURL(), "")
	operator.want(200, "GET "+s.SignInURL(), "")
	stranger.want(401, "GET "+s.SignInURL(), "")
	cookie := operator.client.Jar.Cookies(must(url.Parse(s.url)))[0]
	stranger.want(200, "GET /api/v1/me", "", "Authorization", "Bearer "+cookie.Value)
	operator.want(200, "POST /signout", "")
	for _, request := range s.requests(a.ID) {
		for _, header := range [][]string{nil, {"Authorization", "Bearer " + token}, {"Cookie", cookie.Name + "=" + token}, {"Cookie", cookie.String()}} {
			if text := stranger.want(401, request, "decision=approve&id="+a.ID, header...); strings.Contains(text, "Orders") {
				t.Errorf("%s shows %s", request, text)
			}
		}
	}
	if s.state(a) != store.Pending {
		t.Error("it was decided")
	}
}

func TestAnotherOriginChangesNothing(t *testing.T) {
	s := newSite(t, "", nil)
	g, a := s.hold("agent", store.Safeguards{})
	v, otherPort := s.visitor(), "http://127.0.0.1"
	v.want(200, "GET "+s.SignInURL(), "")
	for _, request := range s.requests(g.ID) {
		v.want(403, request, "", "Host", "rebound.example")
		if strings.HasPrefix(request, "POST") {
			for _, header := range [][]string{{"Origin", otherPort}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site"}, {"Sec-Fetch-Site", "cross-site"}} {
				v.want(403, request, "decision=approve&id="+a.ID, header...)
			}
		}
	}
	v.want(404, "GET /decisions?decision=approve&id="+a.ID, "")
	if s.state(a) != store.Pending {
		t.Fatal("it was decided, or its grant revoked")
	}
	if v.want(200, "POST /decisions", "decision=approve&id="+a.ID, "Origin", s.url); s.state(a) != store.Approved {
		t.Error("the console's own form changed nothing")
	}
}

func TestACopyOfABrowsersCookieChangesNothing(t *testing.T) {
	s := newSite(t, "", nil)
	g, a := s.hold("agent", store.Safeguards{})
	v, approve := s.visitor(), "decision=approve&id="+a.ID
	key := regexp.MustCompile(`data-key="(\w+)"`).FindStringSubmatch(v.want(200, "GET "+s.SignInURL(), "", "Sec-Fetch-Dest", "document"))[1]
	v.want(204, "POST /signin/key", "", "Console-Key", key)
	for _, request := range s.requests(g.ID) {
		if strings.HasPrefix(request, "POST") && request != "POST /signout" {
			v.want(403, request, approve)
			v.want(403, request, approve+"&key=x", "Console-Key", "x")
		}
	}
	if strings.Contains(v.want(200, "GET "+s.SignInURL(), "", "Sec-Fetch-Dest", "document")+v.want(200, "GET /api/v1/me", ""), key) {
		t.Error("the cookie gets the key")
	}
	if v.want(200, "POST /decisions", approve+"&key="+key); s.state(a) != store.Approved {
		t.Error("the browser's own form changed nothing")
	}
	v.want(200, "POST /api/v1/grants/"+g.ID+"/revoke", "", "Console-Key", key)
}

func TestAGrantShowsItsPush(t *testing.T) {
	s := newSite(t, "", nil)
	g, _ := s.hold("agent", store.Safeguards{})
	g = store.Grant{Subject: "listener", Connection: g.Connection}
	g.Push = &store.Push{To: "https://hooks.example", References: []string{"env:HIDDEN"}, Sealed: []byte("HIDDEN")}
	must(s.store.AddGrant(t.Context(), &g))
	v := s.visitor()
	v.want(200, "GET "+s.SignInURL(), "")
	for path, state := range map[string]string{"/grants": "Still to push</dt><dd>None", "/api/v1/grants/" + g.ID: `"behind":0`} {
		if text := v.want(200, "GET "+path, ""); !strings.Contains(text, "https://hooks.example") || !strings.Contains(text, state) || strings.Contains(text, "HIDDEN") {
			t.Errorf("%s: %s", path, text)
		}
	}
}

func TestRoles(t *testing.T) {
	provider := identitytest.Start(t)
	s := newSite(t, "", &SingleSignOn{
		Provider: must(identity.Discover(t.Context(), identity.Config{Issuer: provider.URL})), Lifetime: time.Hour, Audiences: []string{"console-api"},
		ClientID: "console", ClientSecret: func() (string, error) { return identitytest.ClientSecret, nil },
		Subjects: map[string]Role{"vera": Viewer, "ada": Administrator, "al": Viewer}, Groups: map[string]Role{"ops": Approver}, GroupsClaim: "groups",
	})
	g, a := s.hold("al@example.org", store.Safeguards{SecondApprover: true})
	signIn := func(status int, user string, claims map[string]any) (*visitor, string) {
		provider.SignIn(user, claims)
		v := s.visitor()
		return v, v.want(status, "GET /approvals/"+a.ID, "")
	}
	approve, revoke := "decision=approve&id="+a.ID, "POST /grants/"+g.ID+"/revoke"

	nobody, _ := signIn(403, "nobody", map[string]any{"groups": []string{"staff"}})
	for _, request := range s.requests(a.ID) {
		if !strings.Contains(request, "/sign") && !strings.Contains(request, "/static/") {
			nobody.want(403, request, approve)
		}
	}
	viewer, page := signIn(200, "vera", nil)
	if viewer.want(403, "POST /decisions", approve); !strings.Contains(page, "Orders.Create") || strings.Contains(page, `value="deny"`) {
		t.Errorf("a viewer is shown %s", page)
	}
	subject, page := signIn(200, "al", map[string]any{"groups": []string{"ops"}, "email": "al@example.org"})
	if subject.want(403, "POST /decisions", approve); strings.Contains(page, `value="approve"`) || s.state(a) != store.Pending {
		t.Errorf("the subject could approve, on %s", page)
	}
	approver, _ := signIn(200, "bo", map[string]any{"groups": []string{"staff", "ops"}})
	approver.want(403, revoke, "")
	if approver.want(200, "POST /decisions", approve); must(s.store.Approval(t.Context(), a.ID)).DecidedBy != "bo" {
		t.Error("bo's approval is not recorded")
	}

	script, bearer := s.visitor(), func(audience string) []string {
		return []string{"Authorization", "Bearer " + provider.Sign("at+jwt", map[string]any{"sub": "ada", "aud": audience})}
	}
	script.want(401, "GET /api/v1/me", "", bearer("https://gateway.example/mcp")...)
	script.want(401, "GET /api/v1/me", "", bearer(s.url)...)
	script.want(401, revoke, "", bearer("console-api")...)
	script.want(200, "POST /api/v1/grants/"+g.ID+"/revoke", "", bearer("console-api")...)

	copied := approver.client.Jar.Cookies(must(url.Parse(s.url)))[0].String()
	script.want(200, "GET /api/v1/me", "", "Cookie", copied)
	approver.want(200, "POST /signout", "")
	script.want(401, "GET /api/v1/me", "", "Cookie", copied)
	if s.SignInURL() != "" {
		t.Error("a link would get around the roles")
	}
}

func TestBadRequests(t *testing.T) {
	s := newSite(t, "", nil)
	_, a := s.hold("agent", store.Safeguards{})
	v := s.visitor()
	v.want(200, "GET "+s.SignInURL(), "")
	for _, query := range []string{"subject=%00", "subject=%ff", "outcome=x", "period=x", "since=x", "cursor=0", "limit=1001", "period=day&until=2001-01-01T00:00:00Z"} {
		v.want(400, "GET /activity?"+query, "")
	}
	v.want(200, "GET /activity?since=0001-01-02T00:00:00Z&until=9999-01-01T00:00:00Z", "")
	v.want(200, "GET /activity?since=9999-01-01T00:00:00Z", "")
	for _, path := range []string{"/approvals/x", "/approvals/%00", "/grants/x", "/api/v1/nothing"} {
		v.want(404, "GET "+path, "")
	}
	one := `{"ids":["` + a.ID + `"],`
	for _, body := range []string{
		``, `[]`, `{"decision":"approve"}`, one + `"decision":"yes"}`, one + `"decision":"approve","why":""}`, one + `"decision":"approve"}{}`,
		one + `"decision":"deny","reason":"\u0000"}`, one + `"decision":"deny","reason":"` + strings.Repeat("x", 1<<16) + `"}`, `{"ids":["a","b"],"decision":"allow"}`,
	} {
		v.want(400, "POST /api/v1/decisions", body)
	}
	if v.want(409, "POST /decisions", "decision=allow&id="+a.ID); s.state(a) != store.Pending {
		t.Fatal("it was decided")
	}
	if page := v.want(404, "POST /decisions", "decision=deny&id=gone&id="+a.ID); s.state(a) != store.Denied || !strings.Contains(page, "1 other went through") {
		t.Errorf("one that is gone held up the other: %s", page)
	}
}

func TestWhatIsTooLongForTheInboxIsDecidedOnItsOwnPage(t *testing.T) {
	s := newSite(t, "", nil)
	input := `{"text":"` + strings.Repeat("x", maxCardBytes) + `the end"}`
	a := must(s.store.AskApproval(t.Context(), "agent", "digest", store.Request{Input: []byte(input)}, time.Hour))
	v := s.visitor()
	if inbox := v.want(200, "GET "+s.SignInURL(), ""); strings.Contains(inbox, `value="`+a.ID) || !strings.Contains(inbox, "Review it in full") {
		t.Errorf("the inbox offers a decision on what it does not show: %s", inbox)
	}
	if page := v.want(200, "GET /approvals/"+a.ID, ""); !strings.Contains(page, "the end") || !strings.Contains(page, `value="approve"`) {
		t.Error("its page does not show it all")
	}
}

func TestTheDocumentHasEachOperation(t *testing.T) {
	var served, described []string
	for _, route := range new(Console).routes() {
		if strings.Contains(route.pattern, "/api/v1/") {
			served = append(served, route.pattern)
		}
	}
	for _, m := range regexp.MustCompile(`(?m)^  (/.*):\n    (\w+):`).FindAllStringSubmatch(string(must(files.ReadFile("web/openapi.yaml"))), -1) {
		described = append(described, strings.ToUpper(m[2])+" "+m[1])
	}
	slices.Sort(served)
	if slices.Sort(described); !slices.Equal(served, described) {
		t.Errorf("served: %q\ndescribed: %q", served, described)
	}
}

func TestCellsAreText(t *testing.T) {
	for text, want := range map[string]string{
		"GET /a-b?c=d": "GET /a-b?c=d", "=1+1": "'=1+1", "  @SUM(A1)": "'  @SUM(A1)", "-2": "'-2", "＋1": "'＋1", `"=1`: `'"=1`,
		"a;=1;+2": "a;'=1;'+2", "\t=1": `\u0009=1`, "a\r\n=1": `a\u000d\n=1`, "\u202egnp.exe": `\u202egnp.exe`,
	} {
		if got := cell(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestValuesAreReadableAndExact(t *testing.T) {
	const written, want = `"caf\u00e9 \/ \\u0041 \"\u003c"`, `"café / \\u0041 \"<"`
	for value, want := range map[string]string{written: want, `"\ud800"`: `"\ud800"`, `12345678901234567890.10`: `12345678901234567890.10`} {
		if got := indented([]byte(value)); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}
