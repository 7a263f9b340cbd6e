package gateway

import (
	"bufio"
	"crypto/x509"
	"encoding/csv"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity/identitytest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

var screenshots = flag.String("screenshots", "", "the folder in which to save pictures of the console")

// A desk is a site with a tracker of issues, an agent's token for it, a gateway and a console.
type desk struct {
	*site
	tracker                         *agenttest.Tracker
	token, gateway, console, signIn string
	browser                         http.Client
}

func newDesk(t *testing.T, flags ...string) *desk {
	d := &desk{site: newSite(t, ""), tracker: agenttest.NewTracker(t, 60), browser: http.Client{Jar: must(cookiejar.New(nil))}}
	d.ok("connection", "add", "tracker", d.tracker.Document, "--backend", d.tracker.URL, "--secret", "token=env:CARD")
	d.ok(append([]string{"grant", "add", "triage-bot", "--connection", "tracker", "--allow", "Issues.*", "--max-mutations", "200/day"}, flags...)...)
	d.token, d.gateway = d.ok("token", "triage-bot").Data.Token, d.serve("--listen", "127.0.0.1:0").address
	return d
}

func (d *desk) openConsole(flags ...string) {
	command := d.command(append([]string{"console", "--listen", "127.0.0.1:0"}, flags...)...)
	command.Stderr = d.Output()
	stdout := must(command.StdoutPipe())
	must(0, command.Start())
	d.Cleanup((&replica{Cmd: command}).kill)
	var ready struct {
		Data struct{ Address, SignIn string }
	}
	if line, _ := bufio.NewReader(stdout).ReadBytes('\n'); json.Unmarshal(line, &ready) != nil || ready.Data.Address == "" {
		d.Fatalf("console printed %s", line)
	}
	d.console, d.signIn = ready.Data.Address, ready.Data.SignIn
}

func (d *desk) text(resp *http.Response, err error) string {
	d.Helper()
	defer must(resp, err).Body.Close()
	text := string(must(io.ReadAll(resp.Body)))
	if resp.StatusCode != http.StatusOK {
		d.Fatalf("%s: %s: %s", resp.Request.URL, resp.Status, text)
	}
	return text
}

func (d *desk) get(path string) string {
	d.Helper()
	return d.text(d.browser.Get(d.console + strings.TrimPrefix(path, d.console)))
}

func (d *desk) submit(path string, form url.Values) string {
	d.Helper()
	return d.text(d.browser.PostForm(d.console+path, form))
}

func (d *desk) retitle(id int, title, approval string) outcome {
	return invoke(d.gateway, d.token, fmt.Sprintf(`{"action":"Issues.Update","input":{"id":%d,"title":%s},"approval":%q}`, id, must(json.Marshal(title)), approval))
}

func TestTheConsoleWithoutJavaScript(t *testing.T) {
	const hostile = "=1+1<img src=x onerror=alert(1)>\u202egnp.exe"
	d, reads := newDesk(t), make(chan string, 100)
	d.tracker.Before(func(request string) int {
		if strings.HasPrefix(request, "GET ") {
			reads <- request
		}
		return 0
	})
	early := d.retitle(1, "a", "").Error.Approval
	d.openConsole()
	d.tracker.Retitle(2, "<script>before</script>")
	late := d.retitle(2, hostile, "").Error.Approval
	if again := d.retitle(2, hostile, "").Error.Approval; again != late || len(reads) != 1 || <-reads != "GET /issues/2" {
		t.Error("what a call changes is to be read once, and only where a console is in use")
	}
	inbox := d.get(d.signIn)
	d.contains(inbox, early, late, "sent even if that has changed", "&lt;script&gt;before", `&lt;img src=x onerror=alert(1)&gt;\u202egnp.exe`)

	d.submit("/decisions", url.Values{"id": {late}, "decision": {"deny"}, "reason": {hostile}})
	d.contains(d.retitle(2, hostile, late).Error.Message, "=1+1<img")
	d.submit("/decisions", url.Values{"id": {early}, "decision": {"allow"}})
	if like, other := d.retitle(1, "b", ""), d.retitle(3, "b", ""); like.status != http.StatusOK || other.Error.Approval == "" {
		t.Errorf("the allowance is for one issue: %s\n%s", like.text, other.text)
	}
	d.contains(d.get("/grants"), "End the allowance", "<dd><code>Issues.Create</code>, <code>Issues.List</code></dd>", "1 spent of 200 mutations per day")
	d.contains(d.submit("/connections/tracker/check", nil), ">ready<", "<code>Issues.List</code> was called")

	exported := d.get("/api/v1/activity/export?outcome=decision")
	for _, text := range []string{inbox, exported, d.get("/activity"), d.get("/approvals/" + late), d.get("/api/v1/activity/export?format=jsonl"), d.get("/api/v1/approvals/" + late)} {
		if isPage := strings.HasPrefix(text, "<!DOCTYPE"); !strings.Contains(text, `\u202e`) || strings.Contains(text, "\u202e") || isPage && strings.Contains(text, "<img src=x") {
			t.Errorf("not as text: %s", text)
		}
	}
	records := must(csv.NewReader(strings.NewReader(exported)).ReadAll())
	if got, want := strings.Join(records[len(records)-1][11:], " "), "approval.denied "+operator()+` '=1+1<img src=x onerror=alert(1)>\u202egnp.exe`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBeforeKeepsToTheGrant(t *testing.T) {
	for _, flags := range [][]string{{"--deny", "Issues.Get"}, {"--hide", "title"}} {
		d := newDesk(t, flags...)
		d.openConsole()
		id := d.retitle(1, "new", "").Error.Approval
		if inbox := d.get(d.signIn); id == "" || strings.Contains(inbox, "issue 1") || !strings.Contains(inbox, "1 waiting") {
			t.Errorf("with %v: %s", flags, inbox)
		}
	}
}

func TestAValueThatIsNotSentIsNotShown(t *testing.T) {
	d := newDesk(t, "--pin", "id=1")
	d.openConsole()
	invoke(d.gateway, d.token, `{"action":"Issues.Update","input":{"id":1,"title":"decoy","title":"what is sent"}}`)
	if inbox := d.get(d.signIn); strings.Contains(inbox, "decoy") || !strings.Contains(inbox, "what is sent") || !strings.Contains(inbox, "issue 1") {
		t.Error(inbox)
	}
}

func TestSettingUpTheConsole(t *testing.T) {
	d, provider := &desk{site: newSite(t, ""), browser: http.Client{Jar: must(cookiejar.New(nil))}}, identitytest.Start(t)
	const local = "--listen 127.0.0.1:0 "
	signOn := "--oidc-issuer " + provider.URL + " --oidc-client-id console "
	for flags, says := range map[string]string{
		"":                                       "--listen",
		"--listen unix:x":                        "--listen",
		"--listen 0.0.0.0:0":                     "needs TLS",
		"--listen 0.0.0.0:0 --admin a " + signOn: "needs TLS",
		local + "--public-url https://console.example":    "OpenID Connect",
		local + "--approver a":                            "need --oidc-issuer",
		local + "--admin a --oidc-issuer " + provider.URL: "--oidc-client-id",
		local + signOn: "nobody would be admitted",
		local + signOn + "--admin a --public-url https://a.example/b": "without a path",
	} {
		d.contains(d.run(strings.Fields("console "+flags)...).Error.Message, says)
	}
	d.env = append(d.env, "SECRET="+identitytest.ClientSecret)
	d.openConsole(strings.Fields(signOn + "--oidc-client-secret env:SECRET --viewer al --approver-group ops")...)
	provider.SignIn("al", map[string]any{"groups": []string{"ops"}})
	if d.contains(d.get("/grants"), "<h1>Grants", "al</bdi> · approver"); d.signIn != "" {
		t.Error("a link would get around the roles")
	}
}

func TestTheConsoleOverTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback, and of a client that trusts it
	defer lender.Close()
	d, pair := &desk{site: newSite(t, ""), browser: *lender.Client()}, lender.TLS.Certificates[0]
	d.browser.Jar = must(cookiejar.New(nil))
	both := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})
	both = append(both, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})...)
	must(0, os.WriteFile(d.path("tls.pem"), both, 0o600))
	flags := []string{"--tls-cert", d.path("tls.pem"), "--tls-key", d.path("tls.pem")}
	d.contains(d.run(append([]string{"console", "--listen", "0.0.0.0:0"}, flags...)...).Error.Message, "and OpenID Connect")
	d.openConsole(flags...)
	d.contains(d.signIn+d.get(d.signIn), "https://127.0.0.1:", "<h1>Inbox")
}

func TestTheOperatorAPIThroughAGeneratedClient(t *testing.T) {
	testenv.NeedAll(t)
	d := newDesk(t)
	d.openConsole()
	d.get(d.signIn)
	d.retitle(1, "a", "")
	d.retitle(2, "b", "")
	must(agenttest.RunScript(d.gateway, d.token, `{"steps":[{"action":"Issues.Update","input":{"id":3,"state":"closed"}}]}`))
	for name, text := range map[string]string{
		"openapi.yaml": d.get("/api/openapi.yaml"), "go.mod": "module example.test/script\n\ngo 1.24\n", "main.go": string(must(os.ReadFile("testdata/operator.go"))),
	} {
		must(0, os.WriteFile(d.path(name), []byte(text), 0o600))
	}
	testenv.Run(t, d.dir, nil, testenv.Program(t), "generate", "openapi.yaml", "--go", "operator")
	testenv.Run(t, d.dir, []string{"TANGRAM_OPERATOR_TOKEN=" + d.browser.Jar.Cookies(must(url.Parse(d.console)))[0].Value}, "go", "run", ".", d.console)
	d.contains(d.retitle(1, "a", "").Error.Message, "revoked")
}

func TestTheConsoleInABrowser(t *testing.T) {
	testenv.NeedAll(t)
	for _, size := range []string{"desktop", "phone"} {
		t.Run(size, func(t *testing.T) {
			d := newDesk(t)
			d.openConsole()
			modules := filepath.Join(filepath.Dir(testenv.Tool(t, "playwright-core")), "..")
			testenv.Run(t, ".", []string{"TOKEN=" + d.token, "SIGN_IN=" + d.signIn, "SCREENSHOTS=" + *screenshots},
				testenv.Tool(t, "node"), "testdata/console.mjs", modules, testenv.Tool(t, "chromium"), size, d.gateway)
			want := []string{"PUT /issues/51"}
			for id := 1; id <= 50; id++ {
				want = append(want, fmt.Sprint("PUT /issues/", id))
			}
			if sent, _ := d.tracker.Take(); sent != strings.Join(append(want, "PUT /issues/53"), ", ") {
				t.Errorf("sent %s", sent)
			}
		})
	}
}
