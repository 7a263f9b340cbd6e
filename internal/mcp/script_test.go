package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A desk is a server in code mode over a tracker with three issues.
type desk struct {
	*shop
	tracker *agenttest.Tracker
	policy  ir.Policy
}

func newDesk(t *testing.T, policy ir.Policy) *desk {
	engine := scripttest.Engine(t)
	t.Setenv("TANGRAM_HOME", t.TempDir())
	d := &desk{&shop{t: t, capabilities: `{"elicitation":{}}`}, agenttest.NewTracker(t, 3), policy}
	d.restart(Scripts{Engine: engine, Host: plan.Host{BaseURL: func(agent.Target) string { return "the tracker" }}})
	return d
}

func (d *desk) restart(scripts Scripts) {
	g := graphOf(d.t, d.tracker.Document, "tracker")
	grant := g.Grant(d.policy)
	backend := agent.Local(agent.Connection{
		Open: func() (*ir.Graph, *ir.Grant, error) { return g, grant, nil }, Options: []tangram.Option{tangram.WithBaseURL(d.tracker.URL)},
	})
	d.start(New(toolset.Define([]toolset.Source{{Graph: g, Grant: grant}}, toolset.Code), backend, Options{Scripts: scripts}))
}

func code(text string, planned bool) string {
	return string(ir.Marshal(map[string]any{"code": text, "plan": planned}))
}

func applying(id string) string { return `{"apply":"` + id + `"}` }

// want checks an answer's code, and the mutations since the last check.
func (d *desk) want(r reply, code, mutations string) agenttest.Answer {
	d.t.Helper()
	a := agenttest.ParseAnswer(r.text())
	if sent, _ := d.tracker.Take(); a.Error.Code != code || r.IsError != (code != "") || sent != mutations {
		d.t.Errorf("sent %q and got %+v, want %q and the code %q", sent, r, mutations, code)
	}
	return a
}

// approved makes a call, and repeats it with a yes.
func (d *desk) approved(arguments string) reply {
	d.t.Helper()
	asked := d.call(toolset.RunScript, arguments)
	if asked.RequestState == "" {
		d.t.Fatalf("nobody was asked: %s", asked.text())
	}
	return d.call(toolset.RunScript, arguments, answer(asked.RequestState, "accept"))
}

const allThree = "PUT /issues/1, PUT /issues/2, PUT /issues/3"

func TestAScriptAnswersWithWhatItSent(t *testing.T) {
	d := newDesk(t, permitAll)
	a := d.want(d.call(toolset.RunScript, code(`console.log("hello"); `+agenttest.CloseAll, false)), "", allThree)
	wantParts(t, a.Text, `"result":3`, `"logs":["hello"]`, `"action":"Issues.Update"`)
	a = d.want(d.call(toolset.RunScript, code("await api.issues.create({title: 'x'})\nnull.x", false)), "script_failed", "POST /issues")
	wantParts(t, a.Text, `"line":2`, `"action":"Issues.Create"`)
	d.want(d.call(toolset.RunScript, code(`return "x".repeat(40000)`, false)), "script_failed", "")
	wantParts(t, d.call(toolset.RunScript, `{"code":"return 9007199254740993n","steps":[],"apply":null}`).text(), `"result":9007199254740993`)
	for _, arguments := range []string{`{}`, `{"code":"1","apply":"x"}`, `{"code":1}`, `{"plan":{"steps":[]}}`, applying("../x"), applying("mcp-none")} {
		d.want(d.call(toolset.RunScript, arguments), "invalid_arguments", "")
	}
}

func TestOneQuestionRunsAPlanAndAnotherUndoesIt(t *testing.T) {
	d := newDesk(t, allowAll)
	wantParts(t, d.call(toolset.RunScript, code(agenttest.CloseAll, false)).text(), `\"plan\": true`)
	d.tracker.Take()

	arguments := code(agenttest.CloseAll, true)
	asked := d.call(toolset.RunScript, arguments)
	wantParts(t, asked.InputRequests[questionKey].Params.Message, "A plan of 3 steps", "3. id 3", `state: "open" -> "closed"`)
	yes := answer(asked.RequestState, "accept")
	a := agenttest.ParseAnswer(d.call(toolset.RunScript, arguments, yes).text())
	if sent, runs := d.tracker.Take(); sent != allThree || runs != 1 || string(a.Result) != "3" || a.Plan.Done != 3 {
		t.Fatalf("the script ran %d times and sent %q: %s", runs, sent, a.Text)
	}
	d.want(d.call(toolset.RunScript, arguments, yes), "confirmation_required", "")
	if again := d.want(d.call(toolset.RunScript, applying(a.Plan.ID)), "", ""); again.Plan.Undo != a.Plan.Undo || again.Plan.Done != 3 {
		t.Errorf("a finished plan gave %s", again.Text)
	}
	d.want(d.approved(applying(a.Plan.Undo)), "", "PUT /issues/3, PUT /issues/2, PUT /issues/1")
	if d.tracker.Open() != 3 {
		t.Errorf("%d issues are open after the undo", d.tracker.Open())
	}
}

func TestAYesIsOnlyForThePlanThatWasShown(t *testing.T) {
	d := newDesk(t, allowAll)
	first, second := `{"steps":[{"action":"Issues.Create","input":{"title":"a"}}]}`, `{"steps":[{"action":"Issues.Create","input":{"title":"b"}}]}`
	state := func(arguments string) string { return d.call(toolset.RunScript, arguments).RequestState }
	ticket, _, _ := strings.Cut(state(first), "{")
	_, other, _ := strings.Cut(state(second), "{")
	d.want(d.call(toolset.RunScript, first, answer(ticket+"{"+other, "accept")), "confirmation_required", "")
	d.want(d.call(toolset.RunScript, second, answer(state(first), "accept")), "confirmation_required", "")
	d.want(d.call(toolset.RunScript, first, answer("", "accept")), "confirmation_required", "")
	d.want(d.call(toolset.RunScript, first, answer(state(first), "decline")), "policy_denied", "")
	d.want(d.call(toolset.RunScript, first, answer(state(first), "cancel")), "confirmation_required", "")
	d.want(d.call(toolset.RunScript, `{"steps":[{"action":"Issues.Create","input":{}},{"action":"Issues.Update","input":{}}]}`), "invalid_input", "")
	d.want(d.approved(first), "", "POST /issues")
}

func TestAStoppedPlanGoesOnInAnotherProcess(t *testing.T) {
	d := newDesk(t, allowAll)
	arguments := code(agenttest.CloseAll, true)
	asked := d.call(toolset.RunScript, arguments)
	d.tracker.Retitle(2, "changed")
	a := d.want(d.call(toolset.RunScript, arguments, answer(asked.RequestState, "accept")), "plan_stale", "PUT /issues/1")

	d.restart(d.scripts)
	d.tracker.Before(func(request string) int { return map[string]int{"PUT /issues/3": http.StatusConflict}[request] })
	wantParts(t, d.call(toolset.RunScript, applying(a.Plan.ID)).InputRequests[questionKey].Params.Message, "Done already: 1", `"changed" -> "issue 2"`)
	if a = d.want(d.approved(applying(a.Plan.ID)), "upstream_failed", "PUT /issues/2, PUT /issues/3"); a.Plan.StoppedAt != 3 {
		t.Errorf("got %s", a.Text)
	}
	d.tracker.Before(nil)
	d.want(d.approved(applying(a.Plan.ID)), "", "PUT /issues/3")
}

func TestAPlanWithAClientThatCannotAsk(t *testing.T) {
	d := newDesk(t, allowAll)
	d.capabilities = "{}"
	a := d.want(d.call(toolset.RunScript, code(agenttest.CloseAll, true)), "confirmation_required", "")
	wantParts(t, a.Text, "tangram-gen apply", a.Plan.ID+".json", "A plan of 3 steps")
	d.want(d.call(toolset.RunScript, applying(a.Plan.ID)), "confirmation_required", "")

	d.policy = permitAll
	d.restart(d.scripts)
	a = d.want(d.call(toolset.RunScript, code(agenttest.CloseAll, true)), "", "")
	d.tracker.Retitle(2, "changed")
	d.want(d.call(toolset.RunScript, applying(a.Plan.ID)), "plan_stale", "PUT /issues/1")
	d.want(d.call(toolset.RunScript, applying(a.Plan.ID)), "", "PUT /issues/2, PUT /issues/3")
}

func TestAnOlderClientIsAskedOnceAboutAPlan(t *testing.T) {
	d, asked := newDesk(t, allowAll), 0
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		asked++
		return &sdk.ElicitResult{Action: "accept", Content: map[string]any{answerKey: true}}, nil
	}})
	server := httptest.NewServer(d.Handler())
	defer server.Close()
	session, err := client.Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: server.URL}, &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: toolset.RunScript, Arguments: json.RawMessage(code(agenttest.CloseAll, true))})
	if sent, runs := d.tracker.Take(); err != nil || result.IsError || sent != allThree || runs != 1 || asked != 1 {
		t.Errorf("%d questions and %d runs sent %q: %v, %v", asked, runs, sent, result, err)
	}
}

func TestSignaturesFollowTheGrant(t *testing.T) {
	described := func(policy ir.Policy, arguments string) string {
		var d struct{ Result description }
		s := serveDocument(t, agenttest.NewTracker(t, 0).Document, toolset.Code, policy, Options{})
		if text := s.call(toolset.DescribeAction, arguments).text(); json.Unmarshal([]byte(text), &d) != nil || strings.Contains(text, "Schema") {
			t.Errorf("got %s", text)
		}
		return fmt.Sprint(d.Result.Signature, d.Result.Type)
	}
	const want = `api.issues.update(input: Input): Promise<Result>
type Input = {
 id: number /* integer */;
 title?: string /* maxLength 80 */;
 state?: "open" | "closed";
}
type Result = {
 id: number /* integer */;
 title?: string;
 state?: "open" | "closed";
}`
	if got := described(allowAll, `{"action":"Issues.Update"}`); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	scoped := ir.Policy{Allow: []string{"*"}, Scopes: []ir.Scope{{Pin: map[string]ir.Value{"id": "1"}, Hide: []string{"title"}}}}
	wantParts(t, described(scoped, `{"action":"Issues.Update"}`), "(input?: Input)", "type Input = {\n title?: string", `title?: "[hidden]"`)
	wantParts(t, described(scoped, `{"action":"Issues.Update","part":"result"}`), `title?: "[hidden]"`)
}
