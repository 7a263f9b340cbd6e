package servers

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const (
	allIssues, staleIssues = 300, 100
	closeStale             = `const repo = {owner: "` + username + `", repo: "demo"};
const stale = (await api.issue.listAll({...repo, state: "open", limit: 50})).filter(i => i.title.includes("flaky"));
for (const i of stale) await api.issue.edit({...repo, index: i.number, title: "[stale] " + i.title, state: "closed"});
return stale.length`
)

// A meter is an agent's session that counts its tool calls, the bytes that they return, and the questions to its user.
type meter struct {
	t                       *testing.T
	session                 *mcp.ClientSession
	calls, bytes, approvals int
	asked                   string
}

func newMeter(t *testing.T, transport mcp.Transport) *meter {
	m := &meter{t: t}
	agree := func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		m.approvals, m.asked = m.approvals+1, req.Params.Message
		return &mcp.ElicitResult{Action: "accept", Content: object{"allow": true}}, nil
	}
	var err error
	m.session, err = mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, &mcp.ClientOptions{ElicitationHandler: agree}).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { _ = m.session.Close() })
	return m
}

func (m *meter) call(tool string, arguments object) any {
	result, err := m.session.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(m.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	m.calls, m.bytes = m.calls+1, m.bytes+len(text)
	if result.IsError && !strings.Contains(text, `"approval"`) {
		m.t.Fatalf("%s: %s", tool, text)
	}
	return decode(m.t, []byte(text))
}

// report logs the counts, and starts them again.
func (m *meter) report(what string) {
	m.t.Logf("%s: %d tool calls, %d bytes, %d approvals", what, m.calls, m.bytes, m.approvals)
	m.calls, m.bytes, m.approvals = 0, 0, 0
}

func (m *meter) lookUp() {
	m.call("search_actions", object{"query": "list and edit the issues of a repository"})
	m.call("describe_action", object{"action": "Issue.List"})
	m.call("describe_action", object{"action": "Issue.Edit"})
	m.report("finding the actions")
}

// TestOnePlanTidiesGitea logs what the same job costs in code mode and in catalog mode.
func TestOnePlanTidiesGitea(t *testing.T) {
	testenv.NeedAll(t)
	engine := scripttest.Program(t)
	s, _, token := startGitea(t)
	h, w := s.plain(t, ""), newWorkspace(t, s)
	h.post("/user/repos", object{"name": "demo"})
	for i := range allIssues {
		h.post(repo+"/issues", object{"title": fmt.Sprint([]string{"flaky test ", "feature ", "bug "}[i%3], i)})
	}
	before := issueStates(h)
	serve := func(t *testing.T, mode string) *meter {
		env := append(withToken(token), "PATH="+filepath.Dir(engine), "TANGRAM_HOME="+w.path("home"))
		return newMeter(t, &mcp.CommandTransport{Command: w.command(t, env, w.tangramGen("mcp", "--backend", s.url, "--mode", mode, "--allow", "Issue.Edit")...)})
	}
	tidyAndUndo := func(t *testing.T, m *meter, apply func(arguments object) any) {
		m.lookUp()
		done := apply(object{"code": closeStale, "plan": true})
		if m.approvals != 1 || m.bytes >= 4000 || strings.Count(m.asked, `state: "open" -> "closed"`) != staleIssues {
			t.Errorf("%d approvals and %d bytes, after the question %.1000s", m.approvals, m.bytes, m.asked)
		}
		m.report("the job")
		wantTidied(h, before)
		apply(object{"apply": at(done, "plan", "undo")})
		if m.approvals != 1 || !maps.Equal(issueStates(h), before) {
			t.Errorf("the undo took %d approvals, and left %v", m.approvals, issueStates(h))
		}
		m.report("its undo")
	}

	t.Run("code", func(t *testing.T) {
		m := serve(t, "code")
		tidyAndUndo(t, m, func(arguments object) any { return m.call("run_script", arguments) })
	})
	t.Run("gateway", func(t *testing.T) {
		gateway := program{path: engine, dir: w.dir, env: []string{"TANGRAM_HOME=" + w.path("home"), "GITEA_TOKEN=" + token}}
		operate := func(args ...string) any {
			return decode(t, w.run(t, gateway.env, append([]string{engine}, args...)...))
		}
		operate("connection", "add", apiName, "openapi", "--backend", s.url, "--secret", "token=env:GITEA_TOKEN")
		operate("grant", "add", "agent", "--connection", apiName, "--allow", "Issue.Edit")
		bearer := authorized(fmt.Sprint("Bearer ", at(operate("token", "agent", "--ttl", "1h"), "data", "token")))
		address, _ := freeAddress(t)
		gateway.serve(t, "http://"+address+"/healthz", "serve", "--listen", address)
		m := newMeter(t, &mcp.StreamableClientTransport{Endpoint: "http://" + address + "/mcp?mode=code", HTTPClient: &http.Client{Transport: bearer}})
		tidyAndUndo(t, m, func(arguments object) any {
			waiting := m.call("run_script", arguments)
			approved := operate("approval", "approve", fmt.Sprint(at(waiting, "error", "approval")))
			m.approvals, m.asked = m.approvals+1, fmt.Sprint(at(approved, "data", "approval", "text"))
			return m.call("run_script", object{"apply": at(waiting, "plan", "id")})
		})
	})
	t.Run("catalog", func(t *testing.T) { // by an agent that asks for no field it does not need
		m := serve(t, "catalog")
		m.lookUp()
		listed := m.call("call_read_action", object{
			"action": "Issue.List", "input": inRepo(object{"state": "open", "limit": 50}), "max_items": 1000, "result_fields": []string{"number", "title"},
		})
		for _, issue := range at(listed, "result").([]any) {
			if title := fmt.Sprint(at(issue, "title")); strings.Contains(title, "flaky") {
				input := inRepo(object{"index": at(issue, "number"), "title": "[stale] " + title, "state": "closed"})
				m.call("call_write_action", object{"action": "Issue.Edit", "input": input, "result_fields": []string{"number"}})
			}
		}
		m.report("the job")
		wantTidied(h, before)
	})
}

// issueStates returns the state and the title of each issue, by its number.
func issueStates(h *plain) map[string]string {
	states := map[string]string{}
	for page := 1; page <= allIssues/50; page++ {
		for _, issue := range h.get(fmt.Sprint(repo, "/issues?state=all&limit=50&page=", page)).([]any) {
			states[fmt.Sprint(at(issue, "number"))] = fmt.Sprint(at(issue, "state"), " ", at(issue, "title"))
		}
	}
	return states
}

func wantTidied(h *plain, before map[string]string) {
	want := map[string]string{}
	for number, state := range before {
		want[number] = strings.Replace(state, "open flaky", "closed [stale] flaky", 1)
	}
	if now := issueStates(h); len(now) != allIssues || !maps.Equal(now, want) {
		h.t.Errorf("the issues are %v", now)
	}
}
