package app_test

import (
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

var screenshot = flag.String("screenshot", "", "the file in which to save the manual's picture")

func send(t *testing.T, method, url, body string, headers ...[2]string) (status int, answer string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	for _, header := range headers {
		request.Header.Set(header[0], header[1])
		if header[0] == "Host" {
			request.Host = header[1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// A browser is a headless Chromium that plays the scenes of testdata/browser.mjs.
type browser struct{ *running }

func (u *user) openBrowser() browser {
	script, err := filepath.Abs("testdata/browser.mjs")
	u.must(err)
	playwright := filepath.Join(filepath.Dir(testenv.Tool(u, "playwright-core")), "../playwright-core")
	r := u.launch(testenv.Tool(u, "node"), script, playwright, testenv.Tool(u, "chromium"), *screenshot)
	return browser{r}
}

func (b browser) play(scene, url string) {
	b.Helper()
	_, _ = io.WriteString(b.stdin, scene+" "+url+"\n")
	if line, _ := b.stdout.ReadString('\n'); line != "played\n" {
		b.Fatalf("the scene %s failed:\n%s", scene, b.stderr())
	}
}

func TestTheToDoAppInABrowser(t *testing.T) {
	u := newUser(t)
	run, chromium := u.start("open", "todo", "--no-browser"), u.openBrowser()
	chromium.play("addAndDelete", run.ready().Data.UIURL)
	run.interrupt()

	run = u.start("run", "todo", "--watch")
	url := run.ready().Data.UIURL
	chromium.play("findData", url)
	if again := u.succeeds("open", "todo").Data.UIURL; again != url {
		t.Errorf("open leads to %s, and the app is at %s", again, url)
	}
	checkHost(u, url)

	const component = "manifests/ui/components/todo/"
	u.write(component+"index.tsx", "export default <<")
	u.eventually("the fault was shown", func() bool { return strings.Contains(run.stderr(), "components/todo/index.tsx:1:") })
	u.contains(u.list("todo"), "Water the plants") // the last good version still runs

	u.succeeds("generate", "todo", "--typescript", "client", "--bare", "--json")
	u.must(os.Rename(filepath.Join(u.dir, "client"), u.path(component+"client")))
	typed, err := os.ReadFile("testdata/typed.tsx")
	u.must(err)
	u.write(component+"index.tsx", string(typed))
	chromium.play("useTypedClient", "")
}

// checkHost posts to the page's host as its own page would, and as others would.
func checkHost(u *user, url string) {
	remove := func(args, verdict string) string {
		return `{"resourceType": "Todo", "action": "Delete", "args": ` + args + verdict + `}`
	}
	const confirmed, list = `, "confirmed": true`, `{"resourceType": "Todo", "action": "List"}`
	for i, step := range []struct {
		body   string
		header [][2]string
		status int
	}{
		{body: remove(`{"id": 90}`, confirmed), status: 400}, // nobody was asked
		{body: remove(`{"id": 90}`, ""), status: 409},
		{body: remove(`{"id": 91}`, confirmed), status: 400},
		{body: remove(`{"parameters": {"id": 90}}`, confirmed), status: 200},
		{body: remove(`{"id": 90}`, confirmed), status: 400}, // it is used up
		{body: remove(`{"id": 90}`, ""), status: 409},
		{body: remove(`{"id": 90}`, `, "declined": true`), status: 200},
		{body: remove(`{"id": 90}`, confirmed), status: 400},
		{body: remove(`{"id": "x"}`, ""), status: 400},
		{body: `{"resourceType": "Todo", "action": "Create", "args": {"requestBody": {"title": "grouped"}}}`, status: 200},
		{body: list, status: 200},
		{body: list, header: [][2]string{{"Origin", "http://127.0.0.1:1"}}, status: 403},
		{body: list, header: [][2]string{{"Origin", "null"}}, status: 403},
		{body: list, header: [][2]string{{"Host", "rebound.example"}}, status: 403},
	} {
		if status, answer := send(u.T, http.MethodPost, url+"action", step.body, step.header...); status != step.status {
			u.Errorf("step %d: %s with %v gives %d %s, want %d", i, step.body, step.header, status, answer, step.status)
		}
	}
}
