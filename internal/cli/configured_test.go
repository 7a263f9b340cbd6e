package cli

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func putFile(t testing.TB, path, text string) {
	t.Helper()
	if err := project.ReplaceFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func textOf(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// documentedProject enters a folder that holds the manual's full example.
func documentedProject(t *testing.T) {
	root := testenv.Root(t)
	t.Chdir(t.TempDir())
	for _, f := range txtar.Parse([]byte(textOf(t, root+"/internal/cli/testdata/project.txtar"))).Files {
		putFile(t, f.Name, string(f.Data))
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(# (\\S+)\n.*?)```").FindAllStringSubmatch(textOf(t, root+"/docs/reference/configuration.md"), -1) {
		putFile(t, block[2], block[1])
	}
	putFile(t, "library.yaml", textOf(t, libraryDocument(t)))
}

func TestTheDocumentedConfigurationWorks(t *testing.T) {
	documentedProject(t)
	t.Chdir("money") // paths are relative to the file
	mustExecute(t, "generate", "--config", "../tangram-gen.yaml", "--strict")
	t.Chdir("..")
	mustExecute(t, "generate", "--check")

	var mutex sync.Mutex
	var seen []string
	url, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mutex.Lock()
		defer mutex.Unlock()
		seen = append(seen, strings.TrimSpace(r.Method+" "+r.RequestURI+" "+r.Header.Get("Authorization")+" "+string(body)))
		w.Header().Set("Content-Type", "application/json")
		console.Printf(w, "%s", map[string]string{
			"GET /orders":        `{"rows":[{"client":"192.0.2.1","total":{"cents":1},"state":"open"}],"meta":{"then":"b"}}`,
			"GET /orders?from=b": `{"rows":[{"client":"::1","total":{"cents":2}}]}`,
			"POST /orders":       `{"fine":false}`,
		}[r.Method+" "+r.RequestURI])
	}))
	printed := testenv.Run(t, ".", []string{"SHOP_TOKEN=s3"}, "go", "run", "-trimpath", ".", url)
	if want := "true 1 true <nil>\nfalse 2 false <nil>\nupstream_failed\ninvalid_input\n<nil> policy_denied\n"; printed != want {
		t.Errorf("the program prints\n%swant\n%s", printed, want)
	}
	mutex.Lock()
	defer mutex.Unlock()
	if want := []string{
		"GET /orders Bearer s3", "GET /orders?from=b Bearer s3",
		`POST /orders Bearer s3 {"client":"192.0.2.7","total":{"cents":5}}`, "POST /orders/search Bearer s3",
	}; !slices.Equal(seen, want) {
		t.Errorf("the server saw %q", seen)
	}
	if tools := textOf(t, "mcp/shop/tools.json"); !strings.Contains(tools, "create") || regexp.MustCompile(`(?i)admin|replace|"key"`).MatchString(tools) {
		t.Errorf("the tools are %s", tools)
	}
	for _, path := range []string{"py/library/__init__.py", "web/library/package.json", "skills/shop/SKILL.md"} {
		textOf(t, path)
	}
	if copies, _ := filepath.Glob("internal/*/tangram"); copies != nil {
		t.Errorf("runtimes of their own: %v", copies)
	}
}

func TestOtherCommandsReadTheConfiguration(t *testing.T) {
	documentedProject(t)
	url, requests := countingServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	// A deny may name its source, or an action that the selection has dropped.
	putFile(t, "tangram-gen.yaml", strings.Replace(textOf(t, "tangram-gen.yaml"), "[Purchases.Delete]", `["shop:Purchases.Delete", "Admin.*"]`, 1))
	mustExecute(t, "generate", "--config", "tangram-gen.yaml", "shop")
	mustExecute(t, "skill", "generate", "shop", "--config", "tangram-gen.yaml", "--output", "new/shop")
	call := []string{"call", "shop", "--config", "tangram-gen.yaml", "--backend", url}
	mustExecute(t, append(call, "Purchases.Create", "--input-json", "{}")...)
	if o := execute(t, "", append(call, "Purchases.Delete", "--permit", "*", "--input-json", `{"id":"1"}`)...); o.Error.Code != "policy_denied" || requests.Load() != 1 {
		t.Errorf("a flag lifted the configuration's deny: %s", o.stdout)
	}
	if o := mustExecute(t, "inspect", "shop", "--config", "tangram-gen.yaml"); !strings.Contains(o.stdout, `"SHOP_TOKEN"`) {
		t.Error(o.stdout)
	}
	mustExecute(t, "build", "shop", "--config", "tangram-gen.yaml", "--output", "graph.json")
	if o := mustExecute(t, "inspect", "graph.json"); strings.Contains(o.stdout, `,"SHOP_TOKEN"`) || !strings.Contains(o.stdout, "graph.other_env") {
		t.Errorf("a graph file chose a variable: %s", o.stdout)
	}
	for want, args := range map[string][]string{
		`did you mean "shop"?`:      {"generate", "--config", "tangram-gen.yaml", "shpo"},
		"--permit does not go with": {"generate", "--permit", "*"},
	} {
		if o := execute(t, "", args...); o.status != 2 || !strings.Contains(o.stderr, want) {
			t.Errorf("%v: exit %d: %s", args, o.status, o.stderr)
		}
	}
}

func TestOneRunReportsEveryFaultOfAConfiguration(t *testing.T) {
	documentedProject(t)
	faults := [][2]string{
		{"sources:"}, {"  shop:"}, {"    source: shop.yaml"},
		{"    exclud: [x]", `did you mean "exclude"?`},
		{"    include:"}, {"      - Orders.*"},
		{"      - Order.List", `did you mean "Orders.List"?`},
		{"    effects: {Orders.Search: Readonly}", "Stateless or Reversible or Irreversible"},
		{"    names:"},
		{"      resources: {Ordrs: X}", `did you mean "Orders"?`},
		{"      actions: {deleteOrder: Create}", "would both be named Orders.Create"},
		{"      types: {order_v2: 2 words}", "cannot be a name"},
		{"    pagination:"},
		{"      listOrders: {kind: cursor, items: rowz, input: from, next: meta.then}", `no list at "rowz"`},
		{"    credentials: {env: {token: ghp_secret}}", "not the name of an environment variable"},
		{"    policy: {deny: [Orders.Craete]}", `did you mean "Orders.Create"?`},
		{"    go:"}, {"      dir: out"},
		{"      types: {order_v3: x.Y}", `did you mean "order_v2"?`},
		{"      formats: {ipv4: '*net.IP'}", "does not name a Go type"},
		{"  other:"},
		{"    source: gone.yaml", "gone.yaml does not exist"},
		{"    go: out", "a folder of its own"},
	}
	var text string
	for _, fault := range faults {
		text += fault[0] + "\r\n"
	}
	putFile(t, "tangram-gen.yaml", "\ufeff"+text)
	o := execute(t, "", "generate")
	for i, fault := range faults {
		if fault[1] != "" && !regexp.MustCompile(`(?m)^tangram-gen.yaml:`+strconv.Itoa(i+1)+`:\d+: error: .*`+regexp.QuoteMeta(fault[1])).MatchString(o.stderr) {
			t.Errorf("line %d: no error with %q", i+1, fault[1])
		}
	}
	if _, err := os.Stat("out"); t.Failed() || o.status != 2 || err == nil || strings.Contains(o.stderr, "ghp_secret") {
		t.Errorf("exit %d:\n%s", o.status, o.stderr)
	}
}

func TestCheckNamesEachKindOfDriftAndWritesNothing(t *testing.T) {
	documentedProject(t)
	mustExecute(t, "generate", "shop.yaml", "--go", "out")
	putFile(t, "out/client.gen.go", "package mine\n")
	if err := os.Remove("out/types.gen.go"); err != nil {
		t.Fatal(err)
	}
	before := folderContents(t, ".")
	o := execute(t, "", "generate", "shop.yaml", "--go", "out", "--exclude", "Admin.*", "--runtime", "import", "--check")
	for _, want := range []string{"client.gen.go: error: edited", "types.gen.go: error: missing", "calls.gen.json: error: stale", "core.go: error: left over"} {
		if o.status != 1 || !strings.Contains(o.stderr, want) {
			t.Errorf("exit %d, want 1 and %q in\n%s", o.status, want, o.stderr)
		}
	}
	if !maps.Equal(before, folderContents(t, ".")) {
		t.Error("--check changed the folder")
	}
}

func TestVerifyTellsThatTheSourceHasMovedOn(t *testing.T) {
	documentedProject(t)
	mustExecute(t, "generate")
	for _, step := range []struct{ added, code string }{{"# a comment\n", ""}, {"x-new: 1\n", "capability_graph_stale"}} {
		putFile(t, "shop.yaml", textOf(t, "shop.yaml")+step.added)
		for _, dir := range []string{"mcp/shop", "skills/shop"} {
			if o := execute(t, "", "verify", dir, "--source", "shop", "--config", "tangram-gen.yaml"); o.Error.Code != step.code {
				t.Errorf("%s after %q: %s", dir, step.added, o.stdout)
			}
		}
	}
	if o := execute(t, "", "verify", "internal/library", "--source", "library.yaml"); o.status != 2 {
		t.Errorf("a client has no digest to compare: %s", o.stdout)
	}
}

func TestInitKeepsFlagsAndFiles(t *testing.T) {
	documentedProject(t)
	if o := execute(t, "", "init", "shop.yaml"); o.status != 2 {
		t.Errorf("init replaced a configuration: %s", o.stdout)
	}
	if err := errors.Join(os.Remove("tangram-gen.yaml"), os.Rename("shop.yaml", "my #1: shop.yaml")); err != nil {
		t.Fatal(err)
	}
	putFile(t, "generate.go", "package main\n")
	flags := []string{
		"my #1: shop.yaml", "--name", "null", "--go", "1.0", "--overlay", "fixes.yaml", "--include", "*",
		"--effect", "POST /orders/search=stateless", "--deny", "DELETE /orders/{id}", "--credential-param", "key",
	}
	mustExecute(t, append([]string{"init"}, flags...)...)
	mustExecute(t, "generate")
	mustExecute(t, append([]string{"generate", "--check"}, flags...)...)
	if got := textOf(t, "generate.go") + textOf(t, "tangram_generate.go"); got != "package main\npackage main\n\n//go:generate tangram-gen generate\n" {
		t.Error(got)
	}
}

func TestWatchFollowsEveryInputAndOutlivesAFault(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "api.yaml", "openapi: 3.1.0\ninfo: {title: A}\npaths: {/a: {$ref: part.yaml}}\n")
	putFile(t, "part.yaml", "get: {summary: first}\n")
	putFile(t, "o.yaml", "overlay: 1.1.0\nactions: []\n")
	putFile(t, "tangram-gen.yaml", "sources: {a: {source: api.yaml, overlays: o.yaml, mcp: out}}\n")
	log, err := os.Create("log")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	ctx, stop := context.WithCancel(t.Context())
	status := make(chan int, 1)
	go func() { status <- run(ctx, []string{"generate", "--watch"}, nil, log, log) }()
	for _, step := range [][4]string{
		{"unrelated", "", "out/tools.json", "first"},
		{"part.yaml", "get: {summary: second}\n", "out/tools.json", "second"},
		{"o.yaml", "overlay: [", "log", "o.yaml:1"},
		{"o.yaml", "overlay: 1.1.0\nactions: [{target: $.paths, update: {/b: {get: {summary: third}}}}]\n", "out/tools.json", "third"},
		{"tangram-gen.yaml", "sources: {a: {source: api.yaml, mcp: moved}}\n", "moved/tools.json", "second"},
	} {
		putFile(t, step[0], step[1])
		eventually(t, step[3]+" in "+step[2], func() bool {
			data, _ := os.ReadFile(step[2])
			return strings.Contains(string(data), step[3])
		})
	}
	stop()
	if <-status != 0 {
		t.Error(textOf(t, "log"))
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(200 * time.Microsecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatalf("there never was %s", what)
		}
	}
}

func TestWebhooksAreChosenByFlagOrKey(t *testing.T) {
	t.Chdir(t.TempDir())
	const payload = "{post: {requestBody: {content: {application/json: {schema: {properties: {id: {type: string}}}}}}}}"
	putFile(t, "api.yaml", "openapi: 3.1.0\ninfo: {title: a}\npaths: {/a: {get: {}}}\nwebhooks: {paid: "+payload+", lost: "+payload+"}\n")
	mustExecute(t, "init", "api.yaml", "--webhooks", "pa*", "--go", "client")
	mustExecute(t, "generate")
	if code := textOf(t, "client/client.gen.go"); !strings.Contains(code, "WebhookPaid") || strings.Contains(code, "WebhookLost") {
		t.Errorf("got %s", code)
	}
	putFile(t, "tangram-gen.yaml", "sources:\n  a:\n    source: api.yaml\n    webhooks: payd\n")
	if o := execute(t, "", "validate"); !strings.Contains(o.stderr, `tangram-gen.yaml:4:5: error: there is no webhook "payd"; did you mean "paid"?`) {
		t.Errorf("got %s", o.stderr)
	}
}
