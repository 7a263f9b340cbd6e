package plan

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// undoOf finishes a plan, and returns its undo as it is read from a file.
func (f *fixture) undoOf(p *Plan) *Plan {
	undo := f.finish(p).Undo
	_, local := f.open(p)
	defer local.Close()
	_, err := local.KeepUndo(undo)
	f.want(err, "", "")
	undo, err = Parse(undo.Encode())
	f.want(err, "", "")
	f.Take()
	return undo
}

func TestAnUndoShowsALaterChange(t *testing.T) {
	f := start(t, 3, allowAll())
	undo := f.undoOf(f.parse(
		update(1, `"title": "a", "state": "closed"`), update(2, `"title": "b"`), update(2, `"title": " trimmed "`),
		update(3, `"title": "c"`), update(3, `"title": "no undo", "notify": true`),
	))
	if text := f.show(undo).Text(); strings.Contains(text, "later change") {
		t.Fatalf("the plan's own work counts as a change:\n%s", text)
	}
	f.Set(1, `{"title": "someone's"}`)
	review := f.show(undo)
	for _, want := range []string{"Overwriting a later change: 1.", `this overwrites a later change to title, which the plan had left as "a"`} {
		if !strings.Contains(review.Text(), want) {
			t.Errorf("%q is not in\n%s", want, review.Text())
		}
	}

	run, local := f.open(undo)
	_, err := run.Apply(t.Context(), local, Approval{Shown: review.Unseen(), Approved: true})
	local.Close()
	f.want(err, CodeStale, `step 4: Issues.Update: not sent: title has changed since the plan that this undoes was applied, from "a" to "someone's"`)
	f.Take()
	f.finish(undo)
	f.sent(`PATCH /1 {"title":"issue 1","state":"open"}`)
}

func TestAResumedUndoKnowsItsOwnWork(t *testing.T) {
	f := start(t, 2, allowAll())
	undo := f.undoOf(f.parse(update(1, `"title": "a"`), update(2, `"title": "b"`), update(1, `"title": "c"`)))
	f.show(undo)
	f.Set(2, `{"title": "someone's"}`)
	_, err := f.apply(undo)
	f.want(err, CodeStale, "step 2")
	if steps := f.show(undo).Steps; !steps[0].overwrites() || steps[1].overwrites() {
		t.Errorf("%+v", steps)
	}
}

func TestAFileCannotSayWhatWasLeft(t *testing.T) {
	if p, err := Parse([]byte(`{"steps": [], "left": [{"read": "x", "field": "/title"}]}`)); err != nil || p.Left != nil {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestWhatIsDeletedLaterHasNoUndo(t *testing.T) {
	f := start(t, 12, allowAll())
	p := f.parse(update(12, `"title": "a"`), update(1, `"title": "b"`), on("Delete", 1, ""))
	shown, out := f.show(p), f.finish(p)
	if shown.Steps[1].NoUndo != orphaned || out.NoUndo[0] != (NoUndo{"2", "Issues.Update", orphaned}) {
		t.Errorf("shown as %q, and then %+v", shown.Steps[1].NoUndo, out.NoUndo)
	}
	f.Take()
	f.finish(out.Undo)
	f.sent(`PATCH /12 {"title":"issue 12"}`)
}

func TestAValueThatCouldHoldASecretIsNotStored(t *testing.T) {
	for value, want := range map[string]bool{`"a"`: true, `{"password":"a"}`: false, `[{"password":"a"}]`: false} {
		if got := (draft{step: &step{}}).cannotLeak(setting{value: []byte(value), schema: &ir.Schema{}}); got != want {
			t.Errorf("%s: got %t", value, got)
		}
	}
}
