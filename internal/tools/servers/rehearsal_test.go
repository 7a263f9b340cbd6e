package servers

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const fileABug = `await api.call("createCurrentUserRepo", {name: "demo"});
const repo = {owner: "` + username + `", repo: "demo"};
const label = await api.call("issueCreateLabel", {...repo, name: "bug", color: "#ee0701"});
const issue = await api.call("issueCreateIssue", {...repo, title: "It breaks", labels: [label.id]});
await api.call("issueCreateComment", {...repo, index: issue.number, body: "Seen again"});
await api.call("issueEditIssue", {...repo, index: issue.number, state: "closed"});
return (await api.all("issueListIssues", {...repo, state: "closed"})).length`

// refusal matches what a surface says of a call that it has not sent.
var refusal = regexp.MustCompile(`not sent|policy|pinned|grant`)

func TestARehearsedTaskPassesOnGitea(t *testing.T) {
	testenv.NeedAll(t)
	engine := scripttest.Program(t)
	s, _, token := startGitea(t)
	h, w := s.plain(t, ""), newWorkspace(t, s)
	h.post("/user/repos", object{"name": "other"})
	writeFile(t, w.path("task.js"), []byte(fileABug))
	env := append(withToken(token), "PATH="+filepath.Dir(engine), "TANGRAM_HOME="+w.path("home"))

	w.run(t, env, w.tangramGen("script", "task.js", "--backend", s.url, "--rehearse", "policy.yaml")...)
	t.Logf("%s", readFile(t, w.path("policy.yaml")))
	if repos := h.get("/user/repos").([]any); len(repos) != 1 {
		t.Fatalf("the rehearsal left %d repositories", len(repos))
	}
	done := decode(t, w.run(t, env, w.tangramGen("script", "task.js", "--backend", s.url, "--policy", "policy.yaml")...))
	if got := fmt.Sprint(at(done, "data", "result"), at(h.get(repo+"/issues/1/comments"), 0, "body")); got != "1Seen again" {
		t.Errorf("the real run gives %s", got)
	}

	w.run(t, nil, w.tangramGen("generate", "--skill", "skills/"+apiName, "--policy", "policy.yaml", "--skill-backend", s.url)...)
	session := newMeter(t, &mcp.CommandTransport{Command: w.command(t, env, w.tangramGen("mcp", "--backend", s.url, "--policy", "policy.yaml", "--mode", "catalog")...)}).session
	for name, send := range map[string]sender{
		"call": func(t *testing.T, r request) reply {
			return w.sendByCommand(t, env, r, w.tangramGen("call", r.ref, "--policy", "policy.yaml"))
		},
		"skill": func(t *testing.T, r request) reply {
			return w.sendByCommand(t, env, r, []string{python(t), "-S", "skills/" + apiName + "/scripts/tangram_agent.py", "call", r.ref})
		},
		"mcp":     func(t *testing.T, r request) reply { return sendByMCP(t, session, r) },
		"gateway": w.pinnedGateway(t, token, []string{"--policy", w.path("policy.yaml")}).work,
	} {
		if inside := send(t, request{ref: "Issue.Create", input: object{"title": name}}); inside.Error != nil {
			t.Errorf("%s refuses a call inside the policy: %v", name, inside.Error)
		}
		for _, outside := range []request{
			{ref: "Issue.Create", input: object{"title": "no", "repo": "other"}},
			{ref: "issueListLabels", input: inRepo(nil)},
			{ref: "userGetCurrent"},
			{ref: "repoDelete", input: inRepo(nil)},
		} {
			if got := send(t, outside); got.Error == nil || !refusal.MatchString(fmt.Sprint(got.Error.Message)) {
				t.Errorf("%s lets %s through: %v", name, outside.ref, got.seen())
			}
		}
	}
	if own, others := h.get(repo+"/issues").([]any), h.get("/repos/"+username+"/other/issues").([]any); len(own) != 4 || len(others) != 0 {
		t.Errorf("%d open issues inside the policy, and %d outside", len(own), len(others))
	}
}
