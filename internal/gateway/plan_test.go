package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func TestPlans(t *testing.T) {
	engine, tests := scripttest.Engine(t), map[string]func(*testing.T, string){}
	for name, test := range map[string]func(*desk){
		"one approval": testOneApproval, "many uses at once": testManyUsesOfAPlan, "binding": testPlanBinding, "stale": testStalePlan,
		"stopping": testStoppedPlans, "rate": testPlanRate, "scripts": testScripts, "uploads": testPlanUploads, "pruning": testPrunedPlans,
		"a later change": testUndoAfterAChange, "throttled": testThrottledStep, "own accounts": testPlansWithoutAnAccount,
	} {
		tests[name] = func(t *testing.T, location string) {
			d := &desk{world: newWorld(t, location), tracker: agenttest.NewTracker(t, 3)}
			d.ownShop, d.shopURL = d.shopURL, d.tracker.URL
			d.connectTracker()
			d.serve(gateway.Options{Engine: engine})
			d.agent = d.grantOf("tracker", "agent", allowAll)
			test(d)
		}
	}
	storetest.EachSlow(t, tests)
}

// A desk is a world with a tracker of three issues, and a token that may change them once that is approved.
type desk struct {
	*world
	tracker *agenttest.Tracker
	agent   string
	ownShop string // the world's shopURL
}

func (d *desk) connectTracker() {
	g, findings := loader.Load(d.Context(), d.tracker.Document, loader.Options{Name: "tracker"})
	d.connect(store.Connection{Name: "tracker", Secrets: map[string]string{}}, must(g, findings.Err()))
}

const allThree = "PUT /issues/1, PUT /issues/2, PUT /issues/3"

var closeAll = string(ir.Marshal(map[string]any{"code": agenttest.CloseAll, "plan": true}))

func applying(id string) string { return `{"apply":"` + id + `"}` }

func creating(titles ...string) string {
	var steps []string
	for _, title := range titles {
		steps = append(steps, `{"action":"Issues.Create","input":{"title":"`+title+`"}}`)
	}
	return `{"steps":[` + strings.Join(steps, ",") + `]}`
}

// run calls run_script, and checks the code and the mutations that it led to.
func (d *desk) run(arguments, code, mutations string) agenttest.Answer {
	d.Helper()
	a := must(agenttest.RunScript(d.url, d.agent, arguments))
	if sent, _ := d.tracker.Take(); a.Error.Code != code || sent != mutations {
		d.Fatalf("%s: sent %q and got %s, want %q and the code %q", arguments, sent, a.Text, mutations, code)
	}
	return a
}

// approve submits a plan and approves it, and returns the arguments that apply it.
func (d *desk) approve(arguments string) (apply, approval string) {
	d.Helper()
	a := d.run(arguments, "confirmation_required", "")
	d.decide(a.Error.Approval, store.Approved)
	return applying(a.Plan.ID), a.Error.Approval
}

func (d *desk) approval(id string) store.Approval { return must(d.store.Approval(d.Context(), id)) }

func testOneApproval(d *desk) {
	asked := d.run(closeAll, "confirmation_required", "")
	id := asked.Error.Approval
	d.contains(asked.Text, "A plan of 3 steps", `"result":3`)
	d.contains(consent.Question(d.approval(id)), "agent asks to apply a plan", "at "+d.tracker.URL, `state: "open" -> "closed"`)
	d.equal("the approval of the same call", d.run(closeAll, "confirmation_required", "").Error.Approval, id)
	d.run(applying(asked.Plan.ID), "confirmation_required", "")
	d.decide(id, store.Approved)
	if a := d.ask(d.agent, "/v1/invoke", `{"action":"Issues.Update","input":{"id":1},"approval":"`+id+`"}`); a.Error.Code != "confirmation_required" {
		d.Errorf("a single call with the plan's approval got %s", a.text)
	}

	done := d.run(closeAll, "", allThree)
	d.equal("the spent approval", d.approval(id).State, store.Used)
	d.equal("lines under the approval", strings.Count(fmt.Sprintf("%s", must(d.store.AuditLines(d.Context(), store.AuditQuery{Outcome: store.Succeeded}, 100))), id), 3)
	d.equal("the undo of the finished plan", d.run(applying(id), "", "").Plan.Undo, done.Plan.Undo)
	undo, _ := d.approve(applying(done.Plan.Undo))
	d.run(undo, "", "PUT /issues/3, PUT /issues/2, PUT /issues/1")
	d.equal("open issues", d.tracker.Open(), 3)
	if again := d.run(closeAll, "confirmation_required", ""); again.Error.Approval == id || again.Plan.ID == done.Plan.ID {
		d.Errorf("the same steps after their plan has finished: %s", again.Text)
	}
}

func testManyUsesOfAPlan(d *desk) {
	steps := creating("a", "b", "c", "d")
	apply, _ := d.approve(steps)
	replicas := []string{d.url}
	d.serve(gateway.Options{})
	replicas = append(replicas, d.url)
	var uses sync.WaitGroup
	for n := range 50 {
		uses.Go(func() {
			arguments := []string{apply, apply, steps}[n%3]
			// The same steps, once their plan is finished, are a new plan.
			if a := must(agenttest.RunScript(replicas[n%2], d.agent, arguments)); a.Plan.Done != 4 && (arguments == apply || a.Error.Code != "confirmation_required") {
				d.Errorf("got %s", a.Text)
			}
		})
	}
	uses.Wait()
	sent, _ := d.tracker.Take()
	d.equal("requests", strings.Count(sent, "POST"), 4)
}

func testPlanBinding(d *desk) {
	apply, id := d.approve(creating("a", "b"))
	for _, changed := range []string{creating("a", "c"), creating("a"), creating("a", "b", "c"), creating("b", "a")} {
		d.run(changed, "confirmation_required", "")
	}
	own := d.agent
	d.agent = d.grantOf("tracker", "other", allowAll)
	d.run(apply, "invalid_arguments", "")
	d.run(applying(id), "invalid_arguments", "")
	d.run(creating("a", "b"), "confirmation_required", "")
	d.agent = d.grantOf("tracker", "reader", consent.Offer{})
	d.run(creating("a"), "policy_denied", "")

	d.agent, d.shopURL = own, d.tracker.URL+"/elsewhere"
	d.connectTracker()
	d.agent = d.token("agent")
	d.run(apply, "confirmation_required", "")
	d.equal("the approval for the former base URL", d.approval(id).State, store.Expired)
}

func testStalePlan(d *desk) {
	apply, id := d.approve(closeAll)
	d.tracker.Retitle(2, "changed")
	d.tracker.Retitle(3, "changed")
	d.run(apply, "plan_stale", "PUT /issues/1")
	d.tracker.Retitle(2, "issue 2")
	d.run(apply, "plan_stale", "PUT /issues/2")
	fresh := d.run(apply, "plan_stale", "").Error.Approval
	d.contains(consent.Question(d.approval(fresh)), "Done already: 2", `"changed" -> "issue 3"`)
	d.equal("the first approval", d.approval(id).State, store.Expired)
	d.run(apply, "confirmation_required", "")
	d.decide(fresh, store.Approved)
	d.run(apply, "", "PUT /issues/3")
}

func testUndoAfterAChange(d *desk) {
	apply, _ := d.approve(closeAll)
	undo := applying(d.run(apply, "", allThree).Plan.Undo)
	d.tracker.Retitle(2, "changed")
	id := d.run(undo, "confirmation_required", "").Error.Approval
	d.contains(consent.Question(d.approval(id)), "Overwriting a later change: 1.", `which the plan had left as "issue 2"`)
	d.decide(id, store.Approved)
	d.run(undo, "", "PUT /issues/3, PUT /issues/2, PUT /issues/1")
}

func testThrottledStep(d *desk) {
	apply, _ := d.approve(creating("a"))
	d.tracker.Before(func(string) int { d.tracker.Before(nil); return http.StatusTooManyRequests })
	d.run(apply, "", "POST /issues, POST /issues")
	d.equal("open issues", d.tracker.Open(), 4)
}

func testPlansWithoutAnAccount(d *desk) {
	d.shopURL = d.ownShop
	c := newCompany(d.world, true)
	d.serve(gateway.Options{Engine: scripttest.Engine(d), PublicURL: publicURL})
	d.agent = d.token("alice")
	caught := d.run(`{"code":"return api.orders.list().catch((error) => error.code)"}`, "", "")
	d.equal("what a script catches", string(caught.Result), `"connection_required"`)
	d.contains(d.run(`{"code":"await api.orders.create({item: 'tea'})"}`, "script_failed", "").Text, "uncaught connection_required", `"mutations":[]`)

	apply, _ := d.approve(`{"steps":[{"action":"Orders.Create","input":{"item":"tea"}}]}`)
	d.run(apply, "connection_required", "")
	d.url = c.replicas[0] // which can tell who opens a link
	link := linkIn(answer{text: d.run(apply, "connection_required", "").Text})
	d.equal("requests without an account", d.sent.Load(), 0)
	c.browser("alice").sees(link, "200")
	d.equal("steps sent under the same approval", d.run(apply, "", "").Plan.Sent, 1)
	d.equal("requests", d.sent.Load(), 1)
}

func testStoppedPlans(d *desk) {
	apply, id := d.approve(closeAll)
	on := func(wanted string, do func() int) {
		d.tracker.Before(func(request string) int {
			if request != wanted {
				return 0
			}
			return do()
		})
	}
	on("PUT /issues/2", func() int { return http.StatusRequestTimeout }) // which a PUT would otherwise retry
	d.equal("done", d.run(apply, "upstream_failed", "PUT /issues/1, PUT /issues/2").Plan.Done, 1)
	on("PUT /issues/2", func() int { d.decide(id, store.Denied); return 0 })
	d.run(apply, "confirmation_required", "PUT /issues/2")
	if a := d.run(apply, "policy_denied", ""); a.Plan.Done != 2 || a.Plan.Undo == "" {
		d.Errorf("a plan that was denied midway: %s", a.Text)
	}

	apply, _ = d.approve(creating("unknown"))
	on("POST /issues", func() int { panic(http.ErrAbortHandler) })
	d.run(apply, "upstream_failed", "POST /issues")
	d.run(apply, "outcome_unknown", "")
	d.run(creating("unknown"), "outcome_unknown", "")

	apply, _ = d.approve(creating("a", "b"))
	on("POST /issues", func() int { d.agent = d.grantOf("tracker", "agent", allowAll); return 0 })
	d.run(apply, "confirmation_required", "POST /issues")
	d.tracker.Before(nil)
	apply, _ = d.approve(apply)
	d.run(apply, "", "POST /issues")
}

func testPlanRate(d *desk) {
	d.agent = d.grantOf("tracker", "slow", consent.Offer{Policy: allowAll.Policy, Rate: store.Rate{Calls: 2, Per: time.Hour}})
	apply, _ := d.approve(creating("a", "b", "c"))
	d.run(apply, "rate_limited", "POST /issues, POST /issues")
	d.equal("done", d.run(apply, "rate_limited", "").Plan.Done, 2)
}

func testScripts(d *desk) {
	script := string(ir.Marshal(map[string]any{"code": agenttest.CloseAll}))
	if a := must(agenttest.RunScript(d.url, d.agent, script)); a.Error.Approval == "" || d.tracker.Open() != 3 {
		d.Errorf("a script's change that needs approval: %s", a.Text)
	}
	apply, _ := d.approve(`{"plan":true,"code":"const i = await api.issues.create({title: 'a'}); await api.issues.update({id: i.id, title: 'b'})"}`)
	d.run(apply, "", "POST /issues, PUT /issues/4")

	d.agent = d.grantOf("tracker", "trusted", permitAll)
	d.run(closeAll, "confirmation_required", "")
	d.tracker.Before(func(request string) int {
		if request == "PUT /issues/2" {
			d.revoke("trusted")
		}
		return 0
	})
	d.contains(d.run(script, "script_failed", "PUT /issues/1, PUT /issues/2").Text, "revoked", `"mutations":[{"action":"Issues.Update"`)
	d.equal("another mode", d.ask(d.token("agent"), "/mcp?mode=tools", "{}").status, http.StatusBadRequest)
}

func testPlanUploads(d *desk) {
	d.agent = d.grant("uploader", consent.Offer{Policy: allowAll.Policy, Folder: d.dir})
	upload := func(name string) string {
		return fmt.Sprintf(`{"steps":[{"action":"Photos.Add","input":{"photo":{"file":%q}}}]}`, name)
	}
	d.run(upload("keys"), "invalid_input", "")
	d.file("a.png", "first")
	apply, _ := d.approve(upload("a.png"))
	d.file("a.png", "second")
	apply, _ = d.approve(apply)
	d.equal("requests before the second approval is used", d.sent.Load(), 0)
	d.run(apply, "", "")
	d.equal("requests", d.sent.Load(), 1)
}

func testPrunedPlans(d *desk) {
	apply, _ := d.approve(creating("a"))
	var a struct{ Apply string }
	d.ok(json.Unmarshal([]byte(apply), &a))
	prune := func() { d.ok(d.store.Prune(d.Context(), store.Retention{Calls: time.Microsecond})) }
	prune()
	d.run(apply, "", "POST /issues")
	storetest.Exec(d.TB.(*testing.T), d.location, "UPDATE approvals SET expires_at = 1")
	prune()
	d.run(apply, "invalid_arguments", "")
	d.equal("steps that are kept", must(d.store.PlanProgress(d.Context(), a.Apply)).Done, 0)
}
