package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const create = `{"action": "Issues.Create", "input": {"project": "p", "title": "new"}}`

func TestWords(t *testing.T) {
	f := start(t, 3, allowAll(ir.Scope{Pin: map[string]ir.Value{"project": `"p"`}, Hide: []string{"email"}}))
	f.Set(1, `{"email": "boss@example.com", "password": "hunter2"}`)
	review := f.show(f.parse(
		`{"action": "Issues.Update", "input": {"id": 1, "title": "a\n  9. forged \u202e\u001b[2J", "email": "x"}, "effect": "Stateless", "before": {"title": "forged"}}`,
		create,
		`{"action": "Issues.Update", "input": {}, "from": {"/id": {"step": 2, "result": "/id"}, "/title": ["see #", {"step": 2, "result": "/idd"}]}}`,
		update(1, `"title": "b"`), on("Replace", 2, `"title": "c"`), on("Delete", 3, ""),
	))
	want := strings.ReplaceAll(`A plan of 6 steps, sent in the order of their numbers. Without an undo: 3.

Issues.Update (Reversible), 3 steps: Edit an issue
PATCH /projects/{project}/issues/{id} at URL
  1. project "p", id 1
     title: "issue 1" -> "a\n  9. forged \u202e\u001b[2J"
     email: "[hidden]" -> "x"
     No undo: email is hidden.
  3. project "p", id (id from step 2)
     title: "see #" + (idd from step 2)
     Note: what it changes is known, and read, only once an earlier step is done.
  4. project "p", id 1
     title: (as step 1 sets it) -> "b"

Issues.Create (Irreversible), 1 step: Open an issue
POST /projects/{project}/issues at URL
  2. project "p"
     title: "new"
     Note: a later step uses idd of its result, which is not declared to have that.
     No undo: it creates something.

Issues.Replace (Reversible), 1 step
PUT /projects/{project}/issues/{id} at URL
  5. project "p", id 2
     title: "issue 2" -> "c"
     state: "open" -> (left out, so it may be cleared)

Issues.Delete (Irreversible), 1 step
DELETE /projects/{project}/issues/{id} at URL
  6. project "p", id 3
     id: 3 -> (deleted)
     state: "open" -> (deleted)
     title: "issue 3" -> (deleted)
     No undo: it deletes.
`, "URL", f.URL)
	if got := review.Text(); got != want || !review.NeedsApproval {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	f.sent()
}

func TestOnlyAllowedReadsAreMade(t *testing.T) {
	f := start(t, 1, ir.Policy{Allow: []string{"*"}, Deny: []string{"Issues.Get"}})
	p := f.parse(update(1, `"title": "a"`))
	if text := f.show(p).Text(); strings.Contains(text, "issue 1") || !strings.Contains(text, "does not allow the read Issues.Get") {
		t.Error(text)
	}
	if out := f.finish(p); out.Undo != nil || len(out.NoUndo) != 1 {
		t.Errorf("%+v", out)
	}
}

func TestOneBadStepRefusesThePlan(t *testing.T) {
	policy := allowAll(ir.Scope{
		Pin:   map[string]ir.Value{"project": `"p"`},
		Rules: []ir.InputRule{{Actions: []string{"Issues.Replace"}, Inputs: map[string]ir.Value{"title": `{"pattern":"^bug"}`}}},
	})
	policy.Deny = []string{"Issues.Delete"}
	f := start(t, 1, policy)
	const newID = `"from": {"/id": {"step": 1, "result": "/id"}}}`
	for step, code := range map[string]string{
		on("Delete", 1, ""):              tangram.CodePolicyDenied,
		on("Replace", 1, `"title": "x"`): tangram.CodePolicyDenied,
		`{"action": "Issues.Update", "input": {"project": "q", "title": "x"}, ` + newID: tangram.CodePolicyDenied,
		`{"action": "Issues.Update", "input": {"state": "x"}, ` + newID:                 tangram.CodeInvalidInput,
		`{"action": "Issues.Update", "input": {}, "from": {"/id": {"step": 2}}}`:        tangram.CodeInvalidInput,
		`{"action": "Issues.Update", "input": {}, "from": {"id": {"step": 1}}}`:         tangram.CodeInvalidInput,
		`{"action": "Issues.Update", "input": []}`:                                      tangram.CodeInvalidInput,
		update(1, `"email": "[hidden]"`):                                                tangram.CodeInvalidInput,
		on("Close", 1, `"proof": {"file": "a.png"}`):                                    tangram.CodeInvalidInput,
		on("Get", 1, ""):  tangram.CodeInvalidInput,
		on("Nope", 1, ""): tangram.CodeUnknownBinding,
	} {
		if _, err := f.host.Check(t.Context(), f.parse(create, step)); tangram.CodeOf(err) != code || !strings.HasPrefix(err.Error(), "step 2: ") {
			t.Errorf("%s: want %s, got %s: %v", step, code, tangram.CodeOf(err), err)
		}
	}
	f.sent()
}

func TestParseErrors(t *testing.T) {
	for text, says := range map[string]string{
		"{\n\"steps\": [}":       "line 2",
		`[]`:                     `no list of "steps"`,
		`{"steps": [7]}`:         `step 1: it has no "action"`,
		`{"steps": [], "id": 7}`: "must be a string",
		`{"steps": [{"action": "a", "inputs": {}}]}`:                                `"inputs" and no "input"`,
		`{"steps": [{"action": "a", "input": {"id": 1, "id": 2}}]}`:                 `"id" twice`,
		`{"steps": [{"action": "a", "from": {"/id": {"step": 1, "path": "/id"}}}]}`: `"from" must be like`,
		`{"steps": [` + strings.Repeat("{},", MaxSteps) + `{}]}`:                    "at most 1000 steps",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.80s: %v", text, err)
		}
	}
}

func TestWhatAnAgentGetsIsSmall(t *testing.T) {
	const n = 120
	f := start(t, n, allowAll())
	var steps []string
	for id := int64(1); id <= n; id++ {
		steps = append(steps, update(id, fmt.Sprintf(`"title": %q%s`, strings.Repeat("é", 300), []string{"", `, "notify": true`}[id%2])))
	}
	p := f.parse(steps...)
	summary, out := f.show(p).Summary(), f.finish(p)
	if size := len(ir.Marshal(summary)) + len(ir.Marshal(out)); size > 3000 || !summary.Abridged || !strings.Contains(summary.Text, `"issue 1" ->`) {
		t.Errorf("%d bytes: %+v", size, summary)
	}
	if out.UndoSteps != n/2 || len(out.NoUndo) != 1 || !strings.HasPrefix(out.NoUndo[0].Steps, "1, 3, 5") {
		t.Errorf("%+v", out)
	}
}
