package console

import (
	"encoding/json"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A card is an approval as one person is shown it.
type card struct {
	approval
	MayApprove, MayDeny bool
	IsOwn               bool // its grant wants someone else to approve
	Alone               bool // it has the page to itself
	TooLong             bool // for the inbox, which then offers no decision on it
}

// Badge returns its state.
func (c card) Badge() badge {
	switch c.State {
	case store.Pending:
		return badge{"Waiting", "warn"}
	case store.Approved:
		return badge{"Approved", "good"}
	case store.Used:
		return badge{"Approved and used", "good"}
	case store.Denied:
		return badge{"Denied", "bad"}
	}
	return badge{"Expired", ""}
}

// A table is some values before and after a change.
type table struct {
	Rows      []row
	HasBefore bool
}

// A row has, on each side, a value or our words for why there is none.
type row struct {
	Name                  string
	Before, After         json.RawMessage
	BeforeNote, AfterNote string
}

// Changes reports whether the sides differ.
func (r row) Changes() bool { return string(respelled(r.Before)) != string(respelled(r.After)) }

// Arguments returns all of a call's input.
func (c card) Arguments() (t table) {
	if ir.FirstByte(c.Input) != '{' {
		return table{Rows: []row{{Name: "input", After: c.Input}}}
	}
	for _, m := range ir.Split(c.Input) {
		t.Rows = append(t.Rows, row{Name: m.Key, After: m.Value})
	}
	return t
}

// Difference returns what a call would change, if that was read.
func (c card) Difference() table {
	if c.Change == nil || c.Change.Missing {
		return table{}
	}
	return step{*c.Change}.Table()
}

// A group is the steps of a plan that call one action. The first few are open, and the rest are folded.
type group struct {
	plan.Action
	First, Rest []step
}

// Groups returns all the steps of a plan that are not done.
func (c card) Groups() (groups []group) {
	const open = 3
	review := c.Plan.Review
	for _, action := range review.Actions {
		var steps []step
		for _, n := range action.Steps {
			steps = append(steps, step{review.Steps[n-1-review.Done]})
		}
		shown := min(open, len(steps))
		if c.Alone {
			shown = len(steps)
		}
		groups = append(groups, group{action, steps[:shown], steps[shown:]})
	}
	return groups
}

// WithoutUndo counts the steps of a plan that cannot be put back.
func (c card) WithoutUndo() (n int) {
	for _, s := range c.Plan.Review.Steps {
		if s.NoUndo != "" {
			n++
		}
	}
	return n
}

// Connections names those that it uses.
func (c card) Connections() string {
	if c.Plan != nil {
		return strings.Join(c.Plan.Connections, " and ")
	}
	return c.Connection
}

type step struct{ plan.StepReview }

// Table returns all that the step sets, clears or deletes.
func (s step) Table() table {
	t := table{HasBefore: s.Read && !s.Missing}
	for _, f := range s.Fields {
		r := row{Name: f.Name, Before: f.Before, After: f.After, AfterNote: f.From}
		if f.After != nil && f.From != "" {
			r.AfterNote = "filled with " + f.From
		}
		if f.SetBy > 0 {
			r.Before, r.BeforeNote = nil, "as step "+number(f.SetBy)+" sets it"
		} else if f.Before == nil {
			r.BeforeNote = "not shown by the read"
		}
		t.Rows = append(t.Rows, r)
	}
	for _, f := range s.Omits {
		t.Rows = append(t.Rows, row{Name: f.Name, Before: f.Before, AfterNote: "left out, so it may be cleared"})
	}
	for _, f := range s.Deletes {
		t.Rows = append(t.Rows, row{Name: f.Name, Before: f.Before, AfterNote: "deleted"})
	}
	return t
}
