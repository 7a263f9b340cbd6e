package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

func TestCallUnderOnly(t *testing.T) {
	url := inTeams(t)
	putFile(t, "only.yaml", "only: [Users.List, Refunds.Create]\n")
	putFile(t, "none.yaml", "only:\n#  - Users.List\npermit: ['*']\n")
	putFile(t, "tangram-gen.yaml", "sources:\n  teams: {source: teams.yaml, policy: {only: [Users.*]}}\n")
	const file, configured = "teams.yaml|--policy=only.yaml|", "teams|--config=tangram-gen.yaml|"
	for args, code := range map[string]string{
		file + "Users.List":               "",
		file + "Users.Me":                 "policy_denied",
		file + "Users.Me|--only=Users.Me": "",
		file + "Users.Me|--pin=team=red|--unpinned=Users.*|--confirm|--permit=*": "policy_denied",
		file + "Refunds.Create|team=red|amount=5|currency=eur":                   "policy_denied",
		file + "Refunds.Create|team=red|amount=5|currency=eur|--permit=*":        "",
		file + "GET /users|--raw":                               "",
		file + "GET /teams/red/notes|--raw":                     "policy_denied",
		file + "GET /status|--raw":                              "policy_denied",
		file + "Users.List|--only=Users.Lsit":                   "invalid_arguments",
		"teams.yaml|--policy=none.yaml|Users.List":              "policy_denied",
		configured + "Users.Me":                                 "",
		configured + "Users.Me|--only=Users.List":               "policy_denied",
		configured + "Files.Get|team=red|path=a|--only=Files.*": "policy_denied",
	} {
		if o := execute(t, "", append([]string{"call", "--backend", url}, strings.Split(args, "|")...)...); o.Error.Code != code {
			t.Errorf("%s: got %s%s, want %q", args, o.stdout, o.stderr, code)
		}
	}
}

func TestTargetsKeepOnly(t *testing.T) {
	url := inTeams(t)
	mustExecute(t, "generate", "teams.yaml", "--only", "Users.List", "--mcp", "folder", "--skill", "vault")
	mustExecute(t, "generate", "teams.yaml", "--mcp", "plain")
	for _, args := range []string{"teams.yaml --only Users.List", "folder", "plain --only Users.List", "folder --only Users.*"} {
		results := mcpSession(t, strings.Fields(args+" --mode tools --backend "+url), `users_list {}`)
		if len(results[0].Tools) != 1 || !strings.Contains(results[1].Content[0].Text, "GET /users") {
			t.Errorf("%s lists %s, and answers %v", args, fmt.Sprint(results[0].Tools), results[1])
		}
	}
	g, policy, err := gen.ReadAgentFolder("vault")
	if err != nil || policy.AllReads {
		t.Fatalf("the skill has every read, or %v", err)
	}
	table := g.Table(ir.Policy{Only: [][]string{{"Users.List"}}})
	for _, b := range table.Bindings {
		// A denial by name is what a skill keeps to behind a gateway, and what an older program knows.
		if denied := b.Ref != "Users.List"; b.Policy.Deny != denied || (policy.Rules[b.Key].Decision == ir.Denied) != denied || !table.API.Denies {
			t.Errorf("%s: a client has %+v, and the skill %+v", b.Ref, b.Policy, policy.Rules[b.Key])
		}
	}
	if o := execute(t, "", "diff", "folder", "plain", "--fail-on", "widening"); o.status != 1 {
		t.Errorf("dropping only is no widening: %s", o.stdout)
	}
	putFile(t, "none.yaml", "only: []\n")
	mustExecute(t, "init", "teams.yaml", "--policy", "none.yaml", "--mcp", "made")
	if text, _ := os.ReadFile("tangram-gen.yaml"); !strings.Contains(string(text), "only: []") {
		t.Errorf("init wrote\n%s", text)
	}
}
