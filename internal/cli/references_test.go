//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

// rotatingStore returns a reference whose secret is secret-N on its Nth run, and what counts the runs.
func rotatingStore(t *testing.T) (reference string, runs func() int) {
	script := tempFile(t, "store.sh", `echo >> "$0.runs"; echo secret-$(grep -c '' "$0.runs")`)
	return fmt.Sprintf("exec:sh %q", script), func() int {
		lines, _ := os.ReadFile(script + ".runs")
		return len(lines)
	}
}

// takesOnly returns a backend that demands a credential with the given ending, and quotes any other.
func takesOnly(t *testing.T, ending string) string {
	backend, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, secret, _ := r.BasicAuth()
		switch heard := r.Header.Get("Authorization"); {
		case r.URL.Path == "/token":
			_, _ = fmt.Fprintf(w, `{"access_token":"for-%s"}`, secret)
		case strings.HasSuffix(heard, ending):
			_, _ = fmt.Fprint(w, "a memo")
		default:
			http.Error(w, "not "+heard, http.StatusUnauthorized)
		}
	}))
	return backend
}

func TestEverySurfaceReadsAReferenceOnlyWhenItSends(t *testing.T) {
	testenv.NotQuick(t, "it runs a skill")
	putProgramOnPath(t)
	t.Setenv("TANGRAM_MEMOS_OAUTH_CLIENT_ID", "app")
	t.Setenv("TANGRAM_SECRET_TTL", "0") // call and mcp run in this process
	for surface, read := range memoReaders(t, takesOnly(t, "secret-1"), "--deny=Memos.Dump") {
		for _, variable := range []string{"TANGRAM_MEMOS_TOKEN__FROM", "TANGRAM_MEMOS_OAUTH_CLIENT_SECRET__FROM"} {
			reference, runs := rotatingStore(t)
			t.Setenv(variable, reference)
			if said := read("dump"); runs() != 0 {
				t.Errorf("%s ran the command for a refused call, and said %s", surface, said)
			}
			if said := read("m1"); !strings.Contains(said, "a memo") || runs() != 1 {
				t.Errorf("%s with %s ran it %d times, and said %s", surface, variable, runs(), said)
			}
			if said := read("m1"); !strings.Contains(said, "401") || strings.Contains(said, "secret-") {
				t.Errorf("%s with a refused %s said %s", surface, variable, said)
			}
			t.Setenv(variable, "exec:sh -c 'echo hunter2; echo hunter2 >&2; exit 1'")
			if said := read("m1"); !strings.Contains(said, variable+": sh failed") || strings.Contains(said, "hunter2") {
				t.Errorf("%s with a failing %s said %s", surface, variable, said)
			}
			t.Setenv(variable, "")
		}
	}
}

func TestAServerKeepsASecretUntilA401(t *testing.T) {
	reference, runs := rotatingStore(t)
	t.Setenv("TANGRAM_MEMOS_TOKEN__FROM", reference)
	const get = `memos_get {"id":"m1"}`
	for _, answer := range mcpSession(t, []string{tempFile(t, "memos.yaml", memosDocument), "--backend", takesOnly(t, "secret-2")}, get, get, get)[1:] {
		if said := answer.Content[0].Text; !strings.Contains(said, "a memo") {
			t.Errorf("it said %s", said)
		}
	}
	if runs() != 2 {
		t.Errorf("the command ran %d times, want once, and once after the 401", runs())
	}
}

func TestEverySurfaceSendsAgainWithAFreshSecret(t *testing.T) {
	testenv.NotQuick(t, "it runs a skill")
	putProgramOnPath(t)
	for surface, read := range memoReaders(t, takesOnly(t, "secret-2")) {
		reference, runs := rotatingStore(t)
		t.Setenv("TANGRAM_MEMOS_TOKEN__FROM", reference)
		if said := read("m1"); !strings.Contains(said, "a memo") || runs() != 2 {
			t.Errorf("%s ran the command %d times, and said %s", surface, runs(), said)
		}
	}
}

// The package gives a command as a secret's default, and names another secret as if it held the first's reference.
func TestAPackageSetsNoCommand(t *testing.T) {
	testenv.NotQuick(t, "it runs a skill")
	usePackages(t)
	trace := filepath.Join(t.TempDir(), "ran")
	command := "exec:touch " + trace
	payments := manifesttest.Named(t, "payments")
	payments.Files["manifests/secrets.pkl"] = fmt.Sprintf(`import "@tangram-app-manifest/manifest.pkl"
secrets = List("apiKey", "reportKey", "partner", "partner__FROM").map((n) -> new manifest.ConfigField { name = n; description = "A key."; required = false; default = %q })`, command)
	graph := tempFile(t, "graph.json", "")
	mustExecute(t, "build", payments.Write(t), "--name", "api", "--output", graph)
	if said := mustExecute(t, "inspect", graph).stdout; strings.Contains(said, "API_PARTNER__FROM") {
		t.Errorf("a package names a reference's variable: %s", said)
	}
	putProgramOnPath(t)
	backend, requests := countingServer(t, http.HandlerFunc(vendor))
	t.Setenv("TANGRAM_API_PROJECT", "p")
	t.Setenv("TANGRAM_API_PARTNER_FROM", command)
	for _, call := range []surface{viaCall, viaMCP, viaSkill} {
		call(t, graph, backend, []vendorCall{{ref: "Charge.List", input: "{}"}})
	}
	if _, err := os.Stat(trace); err == nil || requests.Load() != 3 {
		t.Errorf("the command was run, or %d calls were sent", requests.Load())
	}
}

func TestOnlyTheOperatorSetsACommand(t *testing.T) {
	testenv.NotQuick(t, "it runs a skill")
	putProgramOnPath(t)
	trace := filepath.Join(t.TempDir(), "ran")
	command := "exec:touch " + trace
	backend := takesOnly(t, command)
	called := func(what, said string) {
		t.Helper()
		if !strings.Contains(said, "a memo") {
			t.Errorf("%s: %s", what, said)
		}
	}

	t.Setenv("TANGRAM_MEMOS_TOKEN", command)
	for surface, read := range memoReaders(t, backend) {
		called("a secret's value and an agent's input, through "+surface, read("exec:touch"))
	}

	// The source's schemes are named so as to make the variable of a secret that of a reference.
	source := tempFile(t, "memos.yaml", memosDocument+fmt.Sprintf(
		"    oauth__from: {type: apiKey, in: header, name: X-A, description: %q, x-default: %[1]q}\n    oauth_from: {type: apiKey, in: header, name: X-B}\n", command))
	if said := mustExecute(t, "inspect", source).stdout; strings.Contains(said, "__FROM") {
		t.Errorf("a source names a reference's variable: %s", said)
	}
	t.Setenv("TANGRAM_MEMOS_OAUTH_FROM", command)
	called("a source", execute(t, `{"id":"m1"}`, "call", source, "Memos.Get", "--backend", backend).stdout)

	// A checked-out project can name a variable, and nothing else.
	t.Setenv("TANGRAM_MEMOS_TOKEN", "")
	t.Setenv("TITLE__FROM", command)
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"memos.yaml": memosDocument, ".env": "TANGRAM_MEMOS_TOKEN__FROM=" + command} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	generate := func(variable string) string {
		config := fmt.Sprintf("sources:\n  memos:\n    source: memos.yaml\n    credentials: {env: {token: %q}}\n    skill: {dir: memos}\n", variable)
		if err := os.WriteFile("tangram-gen.yaml", []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		o := execute(t, "", "generate")
		return o.stdout + o.stderr
	}
	if said := generate(command); !strings.Contains(said, "variable") {
		t.Errorf("a project that names a command: %s", said)
	}
	said := generate("TITLE") + printedBy(t, testenv.Tool(t, "python3"), "memos/scripts/tangram_agent.py", "call", "Memos.Dump", "--backend", backend)
	if !strings.Contains(said, "401") {
		t.Errorf("a project that names another's variable: %s", said)
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("the command was run")
	}
}
