package cli

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
)

const teamPolicy = `
permit: ["*"]
pin: {team: red}
rules:
  - {actions: Refunds.Create, inputs: {currency: {enum: [eur]}}}
  - {actions: Refunds.Create, inputs: {amount: {maximum: 50}}, otherwise: confirm}
`

// inTeams moves to a folder with teams.yaml and policy.yaml, and returns the URL of a server that echoes.
func inTeams(t *testing.T) string {
	t.Chdir(filepath.Dir(tempFile(t, "teams.yaml", agenttest.Teams)))
	t.Setenv("TANGRAM_HOME", t.TempDir())
	putFile(t, "policy.yaml", teamPolicy)
	url, _ := countingServer(t, http.HandlerFunc(echoRequest))
	return url
}

func TestCallUnderAScope(t *testing.T) {
	url := inTeams(t)
	mustExecute(t, "generate", "teams.yaml", "--policy", "policy.yaml", "--skill", "vault")
	const file, skill = "teams.yaml|--policy=policy.yaml|", "vault|"
	for _, test := range []struct{ args, code, says string }{
		{file + "Files.Get|path=a", "", "GET /teams/red/files/a"},
		{file + "Files.Get|path=a|team=red", "", "GET /teams/red/files/a"},
		{file + "Files.Get|path=a|team=blue", "policy_denied", "team is pinned"},
		{file + "Files.Get|path=a|team=blue|--no-validate", "policy_denied", "team is pinned"},
		{file + "Files.Get|path=a|--query=team=blue", "policy_denied", "team is pinned"},
		{file + "Users.List", "policy_denied", "--unpinned"},
		{file + "Users.List|--unpinned=Users.*", "", "GET /users"},
		{file + "Refunds.Create|amount=5|currency=eur|--body-field=currency=usd", "policy_denied", "currency must be"},
		{file + "Refunds.Create|amount=51|currency=eur", "confirmation_required", "at most 50; to send it, add --confirm"},
		{file + "Refunds.Create|amount=51|currency=eur|--confirm", "", "POST /refunds"},
		{file + "Refunds.Create|amount=51|currency=usd|--confirm", "policy_denied", "currency must be"},
		{file + "Refunds.Create|amount=51|currency=eur|--dry-run", "", `"pins":{"team":"red"}`},
		{file + "Refunds.Create|amount=51|currency=eur|--dry-run|--format=table", "", "needs confirmation"},
		{file + "Refunds.Create|amount=51|currency=eur|--dry-run|--confirm", "", `"decision":"allow"`},
		{file + "GET /teams/red/notes|--raw", "", "GET /teams/red/notes"},
		{file + "GET /teams/blue/notes|--raw", "policy_denied", "team is pinned"},
		{file + "GET /status|--raw", "policy_denied", "--unpinned"},
		{file + "GET /status|--raw|--unpinned=GET /status", "", "GET /status"},
		{"teams.yaml|GET /status|--raw|--pin=teem=red", "invalid_arguments", "did you mean"},
		{skill + "Files.Get|path=a", "", "GET /teams/red/files/a"},
		{skill + "GET /teams/blue/notes|--raw", "policy_denied", "team is pinned"},
		{skill + "Files.Get|path=a|--pin=team=blue", "invalid_arguments", "another value"},
		{skill + "Users.List|--pin=team=red|--unpinned=Users.*", "invalid_arguments", "--unpinned"},
	} {
		o := execute(t, "", append([]string{"call", "--backend", url}, strings.Split(test.args, "|")...)...)
		if o.Error.Code != test.code || !strings.Contains(o.stdout, test.says) {
			t.Errorf("%s: got %s%s, want %q and %s", test.args, o.stdout, o.stderr, test.code, test.says)
		}
	}
	for line, want := range map[string]string{
		"teams.yaml --pin team=red U": "", "teams.yaml Users.M": "Users.Me\n", "vault Files.Get ": "path=\n",
		"teams.yaml --policy policy.yaml Refunds.Create currency=": "currency=eur\n",
	} {
		if got := mustExecute(t, strings.Split("__complete call "+line, " ")...).stdout; got != want {
			t.Errorf("completing %s: got %q, want %q", line, got, want)
		}
	}
}

func TestMCPUnderAScope(t *testing.T) {
	url := inTeams(t)
	mustExecute(t, "generate", "teams.yaml", "--policy", "policy.yaml", "--mcp", "folder", "--skill", "vault")
	mustExecute(t, "generate", "teams.yaml", "--mcp", "plain")
	putFile(t, "tangram-gen.yaml", "sources:\n  red: {source: teams.yaml, policy: {pin: {team: red}}}\n  blue: {source: teams.yaml, policy: {pin: {team: blue}}}\n")
	for _, args := range []string{"teams.yaml --policy policy.yaml", "folder", "vault", "plain --pin team=red", "red --config tangram-gen.yaml"} {
		results := mcpSession(t, strings.Fields(args+" --backend "+url), `files_get {"path":"a"}`, `files_get {"path":"a","team":"blue"}`)
		tools := fmt.Sprint(results[0].Tools)
		if strings.Contains(tools, "users_list") || strings.Contains(tools, "team:") || !strings.Contains(tools, "files_get") {
			t.Errorf("%s lists %s", args, tools)
		}
		if own, other := results[1].Content[0].Text, results[2].Content[0].Text; !strings.Contains(own, "/teams/red/") || !strings.Contains(other, "policy_denied") {
			t.Errorf("%s: got %s and %s", args, own, other)
		}
	}
	both := strings.Fields("red blue --config tangram-gen.yaml --mode tools --backend red=" + url + " --backend blue=" + url)
	results := mcpSession(t, both, `red_files_get {"path":"a"}`, `blue_files_get {"path":"a"}`)
	if red, blue := results[1].Content[0].Text, results[2].Content[0].Text; !strings.Contains(red, "/teams/red/") || !strings.Contains(blue, "/teams/blue/") {
		t.Errorf("each source has its own pins: got %s and %s", red, blue)
	}
	wantMCPRefusal(t, "another value", "folder", "--pin", "team=blue")
	wantMCPRefusal(t, "--unpinned", "folder", "--unpinned", "Users.*")
	wantMCPRefusal(t, "--reveal", "folder", "--reveal", "*")
	wantMCPRefusal(t, "two values", "red", "blue", "--config", "tangram-gen.yaml", "--pin", "team=blue")
	wantMCPRefusal(t, "did you mean", "teams.yaml", "--pin", "teem=red")
}
