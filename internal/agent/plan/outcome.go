package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// An Outcome says how far a plan has come. Its JSON is under 2.5 KB.
type Outcome struct {
	Steps     int      `json:"steps"`
	Done      int      `json:"done"`                // steps 1 to Done, by this call or an earlier one
	Sent      int      `json:"sent"`                // how many of those by this call
	StoppedAt int      `json:"stoppedAt,omitempty"` // the step that failed, or before which the plan stopped
	UndoSteps int      `json:"undoSteps"`
	NoUndo    []NoUndo `json:"noUndo,omitempty"`
	// Undo restores what the steps that are done have set, or is nil. A host keeps it, and gives the caller its name.
	Undo *Plan `json:"-"`
}

// NoUndo lists steps that are done and cannot be undone, for one reason.
type NoUndo struct {
	Steps  string `json:"steps"` // such as "1-4, 9"
	Action string `json:"action,omitempty"`
	Reason string `json:"reason"`
}

// stillUndoable returns the entries without the undos that later ones have made useless.
func (r *Run) stillUndoable(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	for _, i := range orphans(r.drafts(0, resultsOf(entries))[:len(entries)], func(i int) string { return entries[i].NoUndo }) {
		entries[i].Undo, entries[i].NoUndo = nil, orphaned
	}
	return entries
}

// undoPlan returns nil if no step has an undo. The same entries give the same id, so it too is applied only once.
func (r *Run) undoPlan(entries []Entry) *Plan {
	var steps []Step
	var left []Left
	for _, e := range entries {
		left = append(left, e.Left...)
	}
	for _, e := range slices.Backward(entries) {
		if e.Undo != nil {
			steps = append(steps, *e.Undo)
		}
	}
	if steps == nil {
		return nil
	}
	return &Plan{ID: "undo-" + hash(r.Key, entries[len(entries)-1].Hash, steps)[:20], Steps: steps, Left: left}
}

// withoutUndo groups the steps that have none, in a size that suits an agent.
func (r *Run) withoutUndo(entries []Entry) (groups []NoUndo) {
	const maxGroups = 5
	var numbers [][]int
	for _, e := range entries {
		if e.Undo != nil {
			continue
		}
		group := NoUndo{Action: shorten(r.steps[e.Step-1].Action.Ref(), 80), Reason: shorten(e.NoUndo, 100)}
		if len(groups) >= maxGroups && !slices.Contains(groups, group) {
			group = NoUndo{Reason: "other reasons"}
		}
		if !slices.Contains(groups, group) {
			groups, numbers = append(groups, group), append(numbers, nil)
		}
		i := slices.Index(groups, group)
		numbers[i] = append(numbers[i], e.Step)
	}
	for i := range groups {
		groups[i].Steps = ranges(numbers[i])
	}
	return groups
}

// ranges writes ascending numbers as "1-4, 9", and counts those that do not fit a line.
func ranges(numbers []int) string {
	const room = 100
	var text string
	for len(numbers) > 0 && len(text) < room {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		if text += fmt.Sprintf(", %d", numbers[0]); n > 1 {
			text += fmt.Sprintf("-%d", numbers[n-1])
		}
		numbers = numbers[n:]
	}
	if len(numbers) > 0 {
		text += fmt.Sprintf(" and %d more", len(numbers))
	}
	return strings.TrimPrefix(text, ", ")
}

func shorten(text string, limit int) string {
	return (&writer{limit: limit}).cut(describe.EscapeInvisible(text))
}

// small cuts an error to a size that suits an agent.
func small(err error) *agent.Error {
	const maxFailures = 3
	e := agent.ErrorOf(err)
	e.Message, e.Failures = shorten(e.Message, 900), e.Failures[:min(len(e.Failures), maxFailures)]
	return e
}
