package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestDiffAgainstARevision(t *testing.T) {
	t.Chdir(t.TempDir())
	put := func(path, text string) {
		t.Helper()
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Mkdir("api", 0o755); err != nil {
		t.Fatal(err)
	}
	put("api/openapi.yaml", "openapi: 3.0.3\npaths: {/keys: {$ref: keys.yaml}}\n")
	put("api/keys.yaml", "post: {parameters: [{name: a, in: query}]}\n")
	put("api/broken.yaml", "openapi: [\n")
	mustExecute(t, "generate", "api/openapi.yaml", "--mcp", "tools", "--skill", "keys")
	const configuration = "sources:\n  keys:\n    source: api/openapi.yaml\n"
	put("tangram-gen.yaml", configuration+"    skill: keys\n")
	for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"} {
		if output, err := exec.Command("git", strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, output)
		}
	}
	mustExecute(t, "generate", "api/openapi.yaml", "--mcp", "tools", "--skill", "keys", "--skill-backend", "https://keys.test", "--skill-files", "work", "--permit", "*")
	put("tangram-gen.yaml", configuration+"    skill: {dir: keys, policy: {allow: '*'}}\n  more: {source: api/openapi.yaml}\n")
	put("api/keys.yaml", "post: {}\n")
	t.Chdir("api")

	for _, test := range []struct {
		args, want string
		status     int
	}{
		{"git:HEAD:openapi.yaml openapi.yaml", "breaking: Keys.Create: the input a is gone [input.removed]\n", 0},
		{"git:HEAD:openapi.yaml openapi.yaml --fail-on go", "go: KeysCreateParams: the type is gone [go.removed]\n", 1},
		{"git:HEAD:tools ../tools --fail-on go", "\n0 breaking, 1 widening, 0 compatible\n", 0},
		{"git:HEAD:api/openapi.yaml openapi.yaml --fail-on widening --format markdown", "| Keys", 0},
		{"git:HEAD:openapi.yaml openapi.yaml --fail-on widening,breaking --json", `"counts":{"breaking":1,"compatible":0,"go":2,"widening":0}`, 1},
		{"git:HEAD:tools ../tools --fail-on widening", "it was refused and is sent without asking [policy.widened]", 1},
		{"git:HEAD:keys ../keys --fail-on widening", "may go to https://keys.test [host.added]\nwidening: calls may use the files in ../work [policy.widened]\nwidening: Keys.Create: it was refused and is sent without asking", 1},
		{"git:HEAD:tangram-gen.yaml ../tangram-gen.yaml", "keys:Keys.Create: for skill, it was refused and is sent once confirmed [policy.widened]\nwidening: more:Keys.Create: POST /keys is a new", 0},
		{"../tangram-gen.yaml openapi.yaml", "only be compared with another", 2},
		{"git:HEAD:broken.yaml openapi.yaml", "git:HEAD:api/broken.yaml:", 2},
		{"git:HEAD:absent.yaml openapi.yaml", "HEAD has no absent.yaml", 2},
		{"git:--output=x:openapi.yaml openapi.yaml", "is not git:REV:PATH", 2},
	} {
		o := execute(t, "", append([]string{"diff"}, strings.Fields(test.args)...)...)
		if o.status != test.status || !strings.Contains(o.stdout+o.stderr, test.want) {
			t.Errorf("%s: exit %d\n%s%s", test.args, o.status, o.stdout, o.stderr)
		}
	}
}

func TestDiffOfTwoGitHubReleases(t *testing.T) {
	old, next := testenv.Document(t, "github.com/ghes-3.0.json"), testenv.Document(t, "github.com/ghes-3.1.json")
	if o := mustExecute(t, "diff", old, old); o.stdout != "No changes\n" {
		t.Errorf("against itself: %s", o.stdout)
	}
	o := execute(t, "", "diff", old, next, "--fail-on", "widening")
	if o.status != 1 || !strings.Contains(o.stdout, "widening: CodeScanning.DeleteAnalysis: DELETE /repos/{owner}/{repo}/code-scanning/analyses/{analysis_id} is a new Irreversible mutation") {
		t.Errorf("exit %d\n%s", o.status, o.stdout)
	}
}
