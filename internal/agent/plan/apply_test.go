package plan

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan/plantest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func TestReferencesSurviveAStop(t *testing.T) {
	f := start(t, 1, allowAll())
	const uses = `{"action": "Issues.Update", "input": {"project": "p", "extra": {"step": 1, "result": "/id"}},
		"from": {"/id": {"step": 1, "result": "/id"}, "/title": ["#", {"step": 1, "result": "/id"}]}}`
	p := f.parse(create, update(1, `"title": "refused"`), uses)
	f.show(p)
	out, err := f.apply(p)
	f.want(err, tangram.CodeUpstreamFailed, "(step 1 is done)")
	if out.Done != 1 || out.StoppedAt != 2 {
		t.Errorf("%+v", out)
	}
	f.sent(`POST  {"title":"new"}`, `PATCH /1 {"title":"refused"}`)

	f.finish(f.parse(create, update(1, `"title": "repaired"`), uses))
	f.sent(`PATCH /1 {"title":"repaired"}`, `PATCH /9007199254740993 {"title":"#9007199254740993","extra":{"step":1,"result":"/id"}}`)
}

func TestFinalValuesAreDecided(t *testing.T) {
	for otherwise, code := range map[ir.Otherwise]string{"": tangram.CodePolicyDenied, ir.OtherwiseConfirm: tangram.CodeConfirmationRequired} {
		rule := ir.InputRule{Actions: []string{"Issues.Update"}, Inputs: map[string]ir.Value{"parent": `{"maximum":100}`}, Otherwise: otherwise}
		f := start(t, 1, allowAll(ir.Scope{Rules: []ir.InputRule{rule}}))
		p := f.parse(create, `{"action": "Issues.Update", "input": {"project": "p", "id": 1}, "from": {"/parent": {"step": 1, "result": "/id"}}}`)
		f.show(p)
		_, err := f.apply(p)
		f.want(err, code, "step 2")
		f.sent(`POST  {"title":"new"}`)
		if otherwise != "" {
			f.finish(p)
			f.sent(`PATCH /1 {"parent":9007199254740993}`)
		}
	}
}

func TestNoStepIsSentIfOneLacksApproval(t *testing.T) {
	f := start(t, 1, ir.Policy{Allow: []string{"*"}, Confirmed: []string{"Issues.Update"}})
	p := f.parse(update(1, `"title": "a"`), create)
	shown := f.show(p)
	run, local := f.open(p)
	defer local.Close()
	_, err := run.Apply(t.Context(), local, Approval{Shown: shown})
	f.want(err, tangram.CodeConfirmationRequired, "step 2")
	f.sent()
}

func TestStale(t *testing.T) {
	f := start(t, 2, allowAll())
	p := f.parse(update(1, `"title": "a"`), update(2, `"title": "b"`), update(2, `"state": "closed"`))
	f.show(p)
	f.Set(1, `{"state": "closed"}`) // no step sets it
	f.Set(2, `{"state": "closed"}`) // step 2 changes the same issue, and must not get the credit
	for range 2 {
		_, err := f.apply(p)
		f.want(err, CodeStale, `step 3: Issues.Update: not sent: state has changed since the plan was shown, from "open" to "closed"`)
	}
	f.sent(`PATCH /1 {"title":"a"}`, `PATCH /2 {"title":"b"}`)
	f.finish(p)
	f.sent(`PATCH /2 {"state":"closed"}`)
}

func TestEarlierStepsMakeNothingStale(t *testing.T) {
	f := start(t, 2, allowAll())
	f.finish(f.parse(
		update(1, `"title": " trimmed "`), update(1, `"title": "again"`),
		on("Close", 2, ""), update(2, `"state": "open"`),
		fmt.Sprintf(`{"action": "Issues.Create", "input": {"project": "p", "title": "%d"}}`, plantest.FirstNewID), update(plantest.FirstNewID, `"title": "named"`),
	))
}

func TestAnApprovalIsOfOnePlan(t *testing.T) {
	steps := []string{update(1, `"title": "a"`), on("Close", 1, `"proof": {"file": "a.txt"}`)}
	for name, change := range map[string]func(*fixture, *Plan){
		"an input": func(f *fixture, p *Plan) { p.Steps[0] = f.parse(update(1, `"title": "b"`)).Steps[0] },
		"a step":   func(_ *fixture, p *Plan) { p.Steps = append(p.Steps, p.Steps[0]) },
		"order":    func(_ *fixture, p *Plan) { p.Steps[0], p.Steps[1] = p.Steps[1], p.Steps[0] },
		"id":       func(_ *fixture, p *Plan) { p.ID = "other" },
		"subject":  func(f *fixture, _ *Plan) { f.host.Subject = "other" },
		"account":  func(f *fixture, _ *Plan) { f.host.Account = "other" },
		"base URL": func(f *fixture, _ *Plan) { f.host.BaseURL = func(agent.Target) string { return f.URL + "/v2" } },
		"a file":   func(f *fixture, _ *Plan) { f.host.Files = fstest.MapFS{"a.txt": {Data: []byte("2")}} },
		"graph": func(f *fixture, _ *Plan) {
			files := f.host.Files
			f.connect(allowAll(), loader.Options{Effects: []loader.EffectRule{{Pattern: "Issues.Update", Effect: ir.Irreversible}}})
			f.host.Files = files
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, 1, allowAll())
			f.host.Files = fstest.MapFS{"a.txt": {Data: []byte("1")}}
			p := f.parse(steps...)
			shown := f.show(p)
			change(f, p)
			run, local := f.open(p)
			defer local.Close()
			_, err := run.Apply(t.Context(), local, Approval{Shown: shown, Approved: true})
			f.want(err, CodeStale, "not those that were shown")
			f.sent()
		})
	}
}

func TestAFinishedPlanSendsNothing(t *testing.T) {
	f := start(t, 1, allowAll())
	p := f.parse(update(1, `"title": "a", "state": "closed"`))
	first := f.finish(p)
	f.Take()
	f.connect(allowAll(), loader.Options{Exclude: []string{"Issues.Delete"}})
	again, err := f.apply(f.parse(`{"input": {"state": "closed", "title": "\u0061", "id": 1.0, "project": "p"}, "action": "updateIssue"}`))
	if f.sent(); err != nil || again.Sent != 0 || again.Done != 1 || again.Undo.ID != first.Undo.ID {
		t.Errorf("%+v, %v", again, err)
	}

	p.ID = "tomorrow"
	f.finish(p)
	f.sent(`PATCH /1 {"title":"a","state":"closed"}`)
	p.Steps = f.parse(update(1, `"title": "b"`)).Steps
	_, err = f.apply(p)
	f.want(err, CodeStale, "step 1 has been changed or removed since it was sent")
	f.sent()
}

func TestCallersThatShareAJournalSendEachStepOnce(t *testing.T) {
	f := start(t, 2, allowAll())
	p := f.parse(update(1, `"title": "a"`), create, update(2, `"title": "b"`))
	shown := f.show(p)
	run, local := f.open(p)
	defer local.Close()
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() {
			if _, err := run.Apply(t.Context(), local, Approval{Shown: shown, Approved: true}); err != nil && tangram.CodeOf(err) != CodeUnknown {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	f.sent(`PATCH /1 {"title":"a"}`, `POST  {"title":"new"}`, `PATCH /2 {"title":"b"}`)
}

func TestAnUnknownOutcomeWaitsForAPerson(t *testing.T) {
	for _, happened := range []bool{true, false} {
		f := start(t, 1, allowAll())
		p := f.parse(on("Replace", 1, `"title": "a", "state": "open"`), update(1, `"title": "b"`)) // a client would repeat a PUT
		f.show(p)
		f.After(func(string) { panic(http.ErrAbortHandler) })
		_, err := f.apply(p)
		f.want(err, tangram.CodeUpstreamFailed, "may have happened")
		f.After(nil)
		_, err = f.apply(p)
		f.want(err, CodeUnknown, "step 1")
		const put, patch = `PUT /1 {"title":"a","state":"open"}`, `PATCH /1 {"title":"b"}`
		f.sent(put)

		_, local := f.open(p)
		f.want(Resolve(t.Context(), local, 2, happened), tangram.CodeInvalidArguments, "step 2")
		f.want(Resolve(t.Context(), local, 1, happened), "", "")
		local.Close()
		want := []string{patch}
		if !happened {
			f.Set(1, `{"title": "issue 1"}`)
			want = []string{put, patch}
		}
		out, err := f.apply(p)
		if f.sent(want...); err != nil || out.UndoSteps != 2 {
			t.Errorf("%+v, %v", out, err)
		}
	}
}

func TestUndoRestoresTheState(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f := start(t, 3, allowAll())
	for round := range 5 {
		var steps []string
		for range 8 {
			fields := []string{fmt.Sprintf(`"title": " t%d "`, random.IntN(3)), `"state": "closed"`, `"state": "open", "title": "x"`}[random.IntN(3)]
			steps = append(steps, update(1+random.Int64N(3), fields))
		}
		p, before := f.parse(append(steps, on("Replace", 1+random.Int64N(3), `"title": "only"`))...), f.State()
		undo, err := Parse(f.finish(p).Undo.Encode())
		f.want(err, "", "")
		if f.finish(undo); f.State() != before {
			t.Fatalf("round %d: %s\nwas %s", round, f.State(), before)
		}
	}
}

func TestStepsWithoutUndo(t *testing.T) {
	policy := allowAll(ir.Scope{Hide: []string{"email"}})
	policy.Reveal = []string{"Issues.Get", "Issues.Update"}
	f := start(t, 1, policy)
	for _, c := range [][2]string{
		{on("Replace", 1, `"title": "a"`), "email is hidden"},
		{update(1, `"title": "a", "notify": true`), "the read does not show notify"},
		{update(1, `"labels": [1]`), "the read shows labels as another type"},
		{update(1, `"email": "a"`), "email is hidden"},
		{update(1, `"password": "hunter3"`), "password is hidden"},
		{update(1, `"parent": 1`), "parent was not in what was read"},
		{update(1, `"extra": {"b": 2}`), "extra gets members that it did not have, which would stay"},
		{on("Delete", 1, ""), "it deletes"},
	} {
		f.Set(1, `{"email": "boss@example.com", "password": "hunter2", "labels": [], "extra": {"a": 1}}`)
		p := f.parse(c[0], c[0])
		if strings.Contains(c[0], "Delete") {
			p = f.parse(c[0])
		}
		shown, out := f.show(p).Steps[0].NoUndo, f.finish(p)
		if shown != c[1] || len(out.NoUndo) == 0 || out.NoUndo[0].Reason != c[1] {
			t.Errorf("%s: shown as %q, and then %+v", c[0], shown, out.NoUndo)
		}
	}
	err := filepath.WalkDir(filepath.Join(os.Getenv("TANGRAM_HOME"), "plans"), func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		text, _ := os.ReadFile(path)
		if strings.Contains(string(text), "hunter") || strings.Contains(string(text), "boss@") || err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s (%v) has %s", path, info.Mode(), text)
		}
		return err
	})
	f.want(err, "", "")
}

func TestATornLineIsNoClaimAndOtherDamageStopsThePlan(t *testing.T) {
	f := start(t, 1, allowAll())
	p := f.parse(create)
	p.ID = "x"
	_, local := f.open(p)
	local.Close()
	f.want(os.WriteFile(local.log.Name(), []byte(`{"step":1,"ha`), 0o600), "", "")
	f.finish(p)
	f.sent(`POST  {"title":"new"}`)
	f.want(os.WriteFile(local.log.Name(), []byte("{\"step\":1,\"ha\n"), 0o600), "", "")
	_, err := OpenLocal(t.Context(), f.check(p), nil)
	f.want(err, agent.CodeOutputFailed, "damaged")
}
