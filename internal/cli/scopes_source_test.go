package cli

import (
	"os"
	"strings"
	"testing"
)

func wantInFile(t *testing.T, path, text string, want bool) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil || strings.Contains(string(data), text) != want {
		t.Errorf("%s holds %s: want %v (%v)", path, text, want, err)
	}
}

func TestWhatIsMadeFromASkillKeepsItsScopes(t *testing.T) {
	inTeams(t)
	mustExecute(t, "generate", "teams.yaml", "--policy", "policy.yaml", "--skill", "vault")
	for line, file := range map[string]string{
		"generate vault --mcp folder":                      "folder/policy.json",
		"generate vault --go client --go-module x/client":  "client/calls.gen.json",
		"skill generate vault --output second":             "second/assets/policy.json",
		"build vault --format table --output table.json":   "table.json",
		"generate vault --mcp fewer --include Files.Get":   "fewer/policy.json",
		"generate vault --mcp renamed --name other --json": "renamed/policy.json",
	} {
		mustExecute(t, strings.Fields(line)...)
		wantInFile(t, file, `"team":"red"`, true)
	}
	if o := mustExecute(t, "inspect", "vault"); o.Data["policy"] == nil {
		t.Errorf("inspect shows no policy: %s", o.stdout)
	}
	if o := mustExecute(t, "build", "vault", "--output", "graph.json"); !strings.Contains(o.stderr, "holds no policy") {
		t.Errorf("a graph lost the scopes without a warning: %s", o.stderr)
	}
	for _, flag := range []string{"--pin=team=blue", "--unpinned=Users.*", "--reveal=*"} {
		if o := execute(t, "", "generate", "vault", "--mcp", "refused", flag); !strings.Contains(o.stderr, "stored policy") {
			t.Errorf("%s: got %s", flag, o.stderr)
		}
	}

	mustExecute(t, "init", "vault", "--mcp", "configured", "--pin", "path=a")
	mustExecute(t, "generate")
	wantInFile(t, "configured/policy.json", `"team":"red"`, true)
	wantInFile(t, "configured/policy.json", `"path":"a"`, true)
	putFile(t, "tangram-gen.yaml", "sources:\n  red: {source: vault}\n")
	if o := execute(t, "", "call", "--config", "tangram-gen.yaml", "red", "Users.List"); o.Error.Code != "policy_denied" {
		t.Errorf("a configured skill: got %s", o.stdout)
	}
	putFile(t, "tangram-gen.yaml", "sources:\n  red: {source: vault, mcp: {dir: blue, policy: {pin: {team: blue}}}}\n")
	if o := execute(t, "", "generate"); !strings.Contains(o.stderr, "another value") {
		t.Errorf("a target's other pin: got %s", o.stderr)
	}
}

func TestASkillsScopesAreUnderItsLock(t *testing.T) {
	inTeams(t)
	mustExecute(t, "generate", "teams.yaml", "--skill", "vault")
	mustExecute(t, "generate", "teams.yaml", "--skill", "vault", "--policy", "policy.yaml")
	wantInFile(t, "vault/skill.lock.json", `"graphSha256"`, false) // by which a program without scopes accepts a skill
	mustExecute(t, "verify", "vault")
	putFile(t, "vault/assets/policy.json", `{"format":"2","allReads":true,"actions":[]}`)
	if o := execute(t, "", "call", "vault", "Users.List", "--dry-run"); !strings.Contains(o.Error.Message, "not the policy") {
		t.Errorf("an edited policy: got %s", o.stdout)
	}
	mustExecute(t, "generate", "teams.yaml", "--skill", "vault", "--force")
	wantInFile(t, "vault/skill.lock.json", "scopedGraphSha256", false)
}

func TestARuleForAnEmptyPresetNamesRealInputs(t *testing.T) {
	inTeams(t)
	for input, code := range map[string]string{"amount": "", "amuont": "invalid_arguments"} {
		putFile(t, "policy.yaml", "rules: [{actions: 'effect:Reversible', inputs: {"+input+": {maximum: 1}}}]\n")
		o := execute(t, "", "inspect", "teams.yaml", "--policy", "policy.yaml", "--effect", "*=Irreversible")
		if o.Error.Code != code || code != "" && !strings.Contains(o.Error.Message, `did you mean "amount"`) {
			t.Errorf("%s: got %s", input, o.stdout)
		}
	}
}

func TestAPinnedClientSaysWhatIsOutside(t *testing.T) {
	inTeams(t)
	mustExecute(t, "generate", "teams.yaml", "--pin", "team=red", "--go", "client", "--go-module", "x/client")
	wantInFile(t, "client/README.md", "c.Users.", false)
	wantInFile(t, "client/client.gen.go", "It is always denied", true)
	wantInFile(t, "client/reference.md", "It is always denied", true)
}

func TestGeneratingAgainWithoutTheScopesWarns(t *testing.T) {
	inTeams(t)
	for i, step := range []struct {
		flag     string
		warnings int
	}{{"--policy=policy.yaml", 0}, {"--policy=policy.yaml", 0}, {"--permit=*", 2}, {"--permit=*", 0}} {
		o := mustExecute(t, "generate", "teams.yaml", "--mcp", "folder", "--skill", "vault", step.flag)
		if strings.Count(o.stderr, "generate.unscoped") != step.warnings {
			t.Errorf("step %d: want %d warnings, got %s", i, step.warnings, o.stderr)
		}
	}
}
