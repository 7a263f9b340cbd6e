package cli

import (
	"bufio"
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

func TestConnectCallRefreshServeAndDisconnect(t *testing.T) {
	usePackages(t)
	var issued atomic.Int32
	provider := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id != "me" || secret != "hush" {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		n := issued.Add(1) // the first token is about to expire
		console.Printf(w, `{"access_token":"at_%d","refresh_token":"rt_%[1]d","expires_in":%d}`, n, (n-1)*3600+60)
	}))
	defer provider.Close()
	ca := tempFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: provider.Certificate().Raw})))
	books := manifesttest.Named(t, "books")
	books.Files["manifests/api/spec.pkl"] = strings.ReplaceAll(books.Files["manifests/api/spec.pkl"], "https://books.test", provider.URL)
	graph := tempFile(t, "graph.json", "")
	mustExecute(t, "build", books.Write(t), "--output", graph)

	var stdout bytes.Buffer
	printed, stderr := io.Pipe()
	go consent(t, printed)
	args := []string{"connect", graph, "--oauth", "--no-browser", "--client-id", "me", "--client-secret", "-", "--ca-cert", ca, "--oauth-timeout", "60"}
	status := run(t.Context(), args, strings.NewReader("hush\r\n"), &stdout, stderr)
	if _ = stderr.Close(); status != 0 || !strings.Contains(stdout.String(), `"refreshToken":true,"tenant":"42"`) || strings.Contains(stdout.String(), "t_1") {
		t.Fatalf("exit %d: %s", status, &stdout)
	}

	backend, _ := countingServer(t, http.HandlerFunc(vendor))
	const seen = "GET /v3/company/42/info/42 Bearer at_2"
	call := []string{"call", graph, "Company.Get", "--connected", "--endpoint", backend, "--ca-cert", ca}
	mustExecute(t, append(call, "--dry-run")...)
	if issued.Load() != 1 {
		t.Error("a dry run refreshed the token")
	}
	if o := mustExecute(t, call...); fmt.Sprint(o.Data["result"]) != "map[icon:for people seen:"+seen+"]" || o.Data["endpoint"] != backend {
		t.Errorf("got %s", o.stdout)
	}
	viewed := mcpResults(t, []string{graph, "--connected", "--backend", backend}, []vendorCall{{ref: "Company.Get", input: "{}"}})
	if viewed[0] != `{"seen":"`+seen+`"}` {
		t.Errorf("an agent got %s", viewed[0])
	}
	if o := mustExecute(t, "disconnect", graph); o.Data["removed"] != true {
		t.Errorf("got %s", o.stdout)
	}
	if o := execute(t, "", call...); o.status != 2 || !strings.Contains(o.Error.Message, "tangram-gen connect") {
		t.Errorf("got %s", o.stdout)
	}
	wantMCPRefusal(t, "is not connected", graph, "--connected")
	wantMCPRefusal(t, "is not connected", libraryDocument(t), "--connected")
}

// consent plays the browser, and the provider's page, for the URL that connect prints.
func consent(t *testing.T, printed io.Reader) {
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		page, err := url.Parse(strings.TrimPrefix(lines.Text(), "Open to authorize: "))
		if err != nil {
			t.Error(err)
			continue
		}
		resp, err := http.Get(page.Query().Get("redirect_uri") + "?code=c&realmId=42&state=" + page.Query().Get("state"))
		if err != nil || resp.Body.Close() != nil {
			t.Error(err)
		}
	}
}

func TestATokenIsReadHoweverItWasSaved(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	usePackages(t)
	graph := tempFile(t, "graph.json", "")
	mustExecute(t, "build", manifesttest.Named(t, "books").Write(t), "--output", graph)
	for _, saved := range []string{"tok\n", "\ufefftok\r\n", "\xff\xfet\x00o\x00k\x00\r\x00\n\x00"} {
		o := execute(t, saved, "connect", graph, "--token", "-")
		if o.status != 0 || !strings.Contains(textOf(t, fmt.Sprint(o.Data["connection"])), `"token":"tok"`) {
			t.Errorf("%q: %s", saved, o.stdout)
		}
	}
}

func TestAConnectorsSignInKeepsTheRules(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	usePackages(t)
	books := manifesttest.Named(t, "books")
	books.Files["manifests/api/spec.pkl"] = strings.Replace(books.Files["manifests/api/spec.pkl"], "endpointOverridable = true", "", 1)
	graph := tempFile(t, "graph.json", "")
	mustExecute(t, "build", books.Write(t), "--output", graph)
	for _, flags := range [][]string{{"--token", "hush"}, {"--oauth", "--client-id", "me", "--client-secret", "hush"}} {
		wantText(t, execute(t, "", append([]string{"connect", graph}, flags...)...).Error.Message, "other users can see a flag's value")
	}
	mustConnect(t, "hush\n", graph, "--token", "-", "--tenant", "42")
	loopback, _ := countingServer(t, http.HandlerFunc(vendor))
	wantMCPRefusal(t, "is not sent to "+loopback, graph, "--connected", "--backend", loopback)
}
