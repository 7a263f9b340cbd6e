package manifest_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// countingServer serves a Pkl module, and counts the connections made to it.
func countingServer(t *testing.T) (address string, connections *atomic.Int32) {
	t.Helper()
	connections = new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `text = "classified"`)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), connections
}

func TestPklReadsOnlyThePackage(t *testing.T) {
	t.Setenv("TEST_SECRET", "classified")
	outside := filepath.Join(t.TempDir(), "outside.pkl")
	must(t, os.WriteFile(outside, []byte(`text = "classified"`), 0o600))
	sibling := filepath.Base(filepath.Dir(outside)) + "/outside.pkl"
	address, connections := countingServer(t)

	const refused, escapes = "can read only the files of its package", "leads outside the package"
	for expression, want := range map[string]string{
		`read("env:TEST_SECRET")`:                                                           refused,
		`read*("env:*").toString()`:                                                         refused,
		`read("prop:user.home")`:                                                            refused,
		`read("file://` + outside + `").text`:                                               refused,
		`import("file://` + outside + `").text`:                                             refused,
		`read("http://` + address + `/a").text`:                                             refused,
		`read("https://` + address + `/a").text`:                                            refused,
		`import("http://` + address + `/a.pkl").text`:                                       refused,
		`import("package://` + address + `/a@1.0.0#/a.pkl").text`:                           refused,
		`read("../../` + sibling + `").text`:                                                escapes,
		`import("../../` + sibling + `").text`:                                              escapes,
		`read("` + outside + `").text`:                                                      escapes,
		`read("tangram:/package/%2e%2e/` + sibling + `").text`:                              escapes,
		`import("https://` + address + `/a.pkl").text`:                                      refused,
		`import("HTTP://` + address + `/a.pkl").text`:                                       refused,
		`import("ftp://` + address + `/a.pkl").text`:                                        refused,
		`import("jar:http://` + address + `/a.jar!/a.pkl").text`:                            refused,
		`import*("package://` + address + `/a@1.0.0#/*.pkl").toString()`:                    refused,
		`read("package://` + address + `/a@1.0.0#/a").text`:                                 refused,
		`import("projectpackage://` + address + `/a@1.0.0#/a.pkl").text`:                    "pkl.load",
		`import("pkl:analyze").importGraph(Set("http://` + address + `/a.pkl")).toString()`: "pkl.load",
		`import("hTtPS://` + address + `/a.pkl").text`:                                      refused,
		`import("PACKAGE://` + address + `/a@1.0.0#/a.pkl").text`:                           "invalid syntax",
		`read("HTTP://` + address + `/a").text`:                                             refused,
		`read("../link").text`:                                                              "escapes",
	} {
		// The project asks for the very things that the sandbox denies.
		dir := notesWith(t, "manifests/app.pkl", "$OLD\nreadme = "+expression, "manifests/PklProject",
			`$OLD evaluatorSettings { allowedResources { ".*" }; allowedModules { ".*" }; env { ["TEST_SECRET"] = "classified" } }`)
		must(t, os.Symlink(outside, filepath.Join(dir, "link")))
		f := failure(t, dir, options(t))
		wantText(t, f, want)
		if strings.Contains(f.Message, "classified") {
			t.Errorf("%s leaked: %s", expression, f)
		}
		if connections.Swap(0) != 0 {
			t.Errorf("%s made a connection", expression)
		}
	}
}

func TestLinkInManifests(t *testing.T) {
	dir := notesWith(t)
	must(t, os.Symlink("app.pkl", filepath.Join(dir, "manifests", "alias.pkl")))
	f := failure(t, dir, options(t))
	wantText(t, f, "alias.pkl")
	wantText(t, f, "[package.digest]")
}

// wrapper writes a script that runs some shell and then Pkl.
func wrapper(t *testing.T, shell string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pkl")
	must(t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\n%s\nexec %q \"$@\"\n", shell, testenv.Pkl(t)), 0o700))
	return path
}

func TestLimitsLeaveNoProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the memory limit and this test read /proc")
	}
	const endless = "IntSeq(1, 1000000000000).fold"
	for name, c := range map[string]struct {
		expression, want string
		timeout          time.Duration
	}{
		"none":      {`throw("as expected")`, "as expected", 0},
		"loop":      {endless + `(0, (n, _) -> n + 1)`, "timed out after 1s", time.Second},
		"traces":    {endless + `(0, (n, _) -> trace(n))`, "timed out after 1s", time.Second},
		"reads":     {endless + `(0, (_, i) -> read?("file-\(i)"))`, "timed out after 1s", time.Second},
		"memory":    {endless + `(List(), (all, i) -> all.add("x".repeat(100000 + i)))`, "more than 400 MiB", 0},
		"recursion": {"deeper(0)\nfunction deeper(n) = deeper(n + 1) + 1", "stack overflow", 0},
	} {
		t.Run(name, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "servers")
			opts := options(t)
			opts.Pkl = wrapper(t, fmt.Sprintf(`[ "$1" = server ] && echo $$ >> %q`, log))
			opts.Timeout, opts.MaxMemory = c.timeout, 400<<20
			if c.timeout != 0 {
				opts.MaxMemory = 0
			}
			wantText(t, failure(t, notesWith(t, "manifests/app.pkl", "$OLD\nreadme = "+c.expression), opts), c.want)
			text, err := os.ReadFile(log)
			must(t, err)
			ids := strings.Fields(string(text))
			if _, err := os.Stat("/proc/" + ids[0]); len(ids) != 1 || err == nil {
				t.Errorf("started %v; the first still runs: %v", ids, err == nil)
			}
		})
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, findings := manifest.Load(ctx, notesWith(t), options(t))
	wantText(t, findings.Err(), "context canceled")
}

func TestFindingPkl(t *testing.T) {
	dir, home, program := notesWith(t), t.TempDir(), testenv.Pkl(t)
	t.Setenv("PATH", t.TempDir())
	t.Setenv("TANGRAM_HOME", home)
	wantText(t, failure(t, dir, manifest.Options{}), "install it from https://pkl-lang.org")
	wantText(t, failure(t, dir, manifest.Options{Pkl: filepath.Join(home, "none")}), "none cannot be run")
	wantText(t, failure(t, dir, manifest.Options{Pkl: wrapper(t, "echo something else; exit")}), "does not answer --version as Pkl does")

	must(t, os.Mkdir(filepath.Join(home, "bin"), 0o750))
	must(t, os.Symlink(program, filepath.Join(home, "bin", "pkl")))
	if pkg, findings := manifest.Load(t.Context(), dir, manifest.Options{}); pkg == nil {
		t.Error(findings.Err())
	}
}
