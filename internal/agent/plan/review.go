package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Review is what an approver is shown. Its JSON can be stored. The host works out all of it, but names
// and values are the plan's or the server's, so a page must show them as text.
type Review struct {
	Digest        string       `json:"digest"`
	Done          int          `json:"done,omitempty"` // how many steps were done already, and are left out
	NeedsApproval bool         `json:"needsApproval"`
	Actions       []Action     `json:"actions"` // in the order of their first steps
	Steps         []StepReview `json:"steps"`
}

// An Action is what the steps that call it have in common.
type Action struct {
	Ref     string    `json:"action"`
	Summary string    `json:"summary,omitempty"`
	Effect  ir.Effect `json:"effect"`
	Route   string    `json:"route"`
	BaseURL string    `json:"baseUrl,omitempty"`
	Pinned  []Field   `json:"pinned,omitempty"` // inputs outside the path that the policy fills in
	Steps   []int     `json:"steps"`
}

// A StepReview is one step. Between them, Where and Fields hold all of its input.
type StepReview struct {
	Step        int      `json:"step"`
	Action      string   `json:"action"`
	Where       []Field  `json:"where,omitempty"`   // the inputs that say which thing, and how
	Fields      []Field  `json:"fields,omitempty"`  // those that it sets
	Read        bool     `json:"read,omitempty"`    // the thing was read, so a field with no Before was absent
	Missing     bool     `json:"missing,omitempty"` // the read says that it does not exist
	Deletes     []Field  `json:"deletes,omitempty"` // some of what a deleted thing has
	Omits       []Field  `json:"omits,omitempty"`   // what a PUT leaves out, and so may clear
	Uploads     []Upload `json:"uploads,omitempty"`
	Confirm     bool     `json:"confirm,omitempty"` // the policy leaves it to a person
	BrokenRules string   `json:"brokenRules,omitempty"`
	NoUndo      string   `json:"noUndo,omitempty"` // why it will have none
	Notes       []string `json:"notes,omitempty"`
}

// A Field is a value before and after a step.
type Field struct {
	Name   string          `json:"name"`
	At     *string         `json:"at,omitempty"`     // a JSON Pointer to where the read would show it
	Before json.RawMessage `json:"before,omitempty"` // as it is now, before any step
	After  json.RawMessage `json:"after,omitempty"`
	From   string          `json:"from,omitempty"`  // in words, what of After comes from an earlier step's result
	SetBy  int             `json:"setBy,omitempty"` // an earlier step that sets it too

	Overwrites bool            `json:"overwrites,omitempty"` // the step is an undo, and the field is not as its plan left it
	Left       json.RawMessage `json:"left,omitempty"`       // which was so
	Unseen     bool            `json:"unseen,omitempty"`     // in a baseline: Before is that, since nobody has seen the change
}

// Review reads what the steps that are not done will change, with the reads that the grant allows outright.
// The journal may be nil for a plan that is new.
func (r *Run) Review(ctx context.Context, j Journal) (*Review, error) {
	entries, err := r.entries(ctx, j)
	if err != nil {
		return nil, err
	}
	all := r.drafts(0, resultsOf(entries))
	drafts, expected := all[len(entries):], r.expected(all[:len(entries)])
	readings, err := r.readAll(ctx, drafts)
	if err != nil {
		return nil, err
	}
	review := &Review{Digest: r.Digest, Done: len(entries), Actions: []Action{}, Steps: []StepReview{}}
	setBy := map[place]int{}
	for _, d := range drafts {
		shown := r.show(d, readings[d.readKey()])
		for i, f := range shown.Fields {
			if shown.Read && f.At != nil {
				at := place{d.readKey(), *f.At}
				if left, ok := expected[at]; ok && setBy[at] == 0 {
					shown.markOverwritten(i, left)
				}
				shown.Fields[i].SetBy, setBy[at] = setBy[at], d.number
			}
		}
		review.add(shown, d.Target, r.host)
	}
	for _, i := range orphans(drafts, func(i int) string { return review.Steps[i].NoUndo }) {
		review.Steps[i].NoUndo = orphaned
	}
	return review, nil
}

func (r *Review) add(shown StepReview, t agent.Target, h Host) {
	i := slices.IndexFunc(r.Actions, func(a Action) bool { return a.Ref == shown.Action })
	if i < 0 {
		i, r.Actions = len(r.Actions), append(r.Actions, Action{
			Ref: shown.Action, Summary: describe.Of(t.Target, 0).Summary, Effect: t.Action.Effect, Route: t.Binding.Route(), BaseURL: h.BaseURL(t), Pinned: pinned(t),
		})
	}
	r.Actions[i].Steps = append(r.Actions[i].Steps, shown.Step)
	r.Steps, r.NeedsApproval = append(r.Steps, shown), r.NeedsApproval || shown.Confirm
}

func pinned(t agent.Target) (fields []Field) {
	for _, in := range t.Binding.Inputs {
		if value := pinOf(t, in); value != nil && in.In != ir.InPath {
			fields = append(fields, Field{Name: in.Name, After: value})
		}
	}
	return fields
}

// A reading is the outcome of a read.
type reading struct {
	state
	refusal string
}

// readAll reads each thing once. A refusal is shown to the approver, and a failure that may pass ends the review.
func (r *Run) readAll(ctx context.Context, drafts []draft) (map[string]*reading, error) {
	const atOnce = 4
	readings := map[string]*reading{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, d := range drafts {
		if d.readKey() == "" || readings[d.readKey()] != nil || ctx.Err() != nil {
			continue
		}
		got := new(reading)
		readings[d.readKey()] = got
		group.Go(func() (err error) {
			if got.state, err = r.host.fetch(ctx, d.read); err == nil {
				return nil
			}
			e := agent.ErrorOf(err)
			if e.Code != tangram.CodePolicyDenied && (e.Status == 0 || e.Status == http.StatusTooManyRequests) {
				e.Message = "what it changes could not be read: " + e.Message
				return atStep(d.number, e)
			}
			got.refusal = "the read " + d.read.Action.Ref() + " was refused"
			if e.Status != 0 {
				got.refusal = fmt.Sprintf("the read %s failed with status %d", d.read.Action.Ref(), e.Status)
			}
			return nil
		})
	}
	stopped := ctx.Err()
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return readings, stopped
}

// show describes a step. The reading is nil if no read was made.
func (r *Run) show(d draft, got *reading) StepReview {
	shown := StepReview{Step: d.number, Action: r.catalog.Ref(d.Target), Uploads: d.verdict.uploads, Confirm: d.latest.confirm, BrokenRules: d.latest.brokenRules}
	var before state
	switch {
	case d.read == nil:
		shown.NoUndo = d.noRead
	case got == nil:
		shown.NoUndo = d.neverUndone()
		shown.Notes = append(shown.Notes, "what it changes is known, and read, only once an earlier step is done")
	case got.refusal != "":
		shown.NoUndo = got.refusal
	case got.missing && d.number > 1: // an earlier step may make it
		shown.Read, shown.Missing, shown.NoUndo = true, true, d.neverUndone()
	default:
		shown.Missing = got.missing
		before, shown.Read = got.state, true
		_, shown.NoUndo = r.undo(d, before)
	}
	for _, m := range d.where {
		shown.Where = append(shown.Where, d.field(setting{name: m.Key, path: []string{m.Key}, value: m.Value}, state{}))
	}
	for _, s := range d.sets {
		shown.Fields = append(shown.Fields, d.field(s, before))
	}
	for _, s := range d.omitted(before) {
		shown.Omits = append(shown.Omits, Field{Name: s.name, Before: s.value})
	}
	if d.Binding.Method == http.MethodDelete && d.read != nil {
		shown.Deletes = glimpse(valueAt(before.result, d.read.at))
	}
	shown.Notes = append(shown.Notes, r.doubts(d.step)...)
	return shown
}

func (d draft) field(s setting, before state) Field {
	f := Field{Name: s.name, At: s.at, Before: before.at(s.at), After: s.value}
	var from []string
	for _, place := range d.open {
		if inner, ok := strings.CutPrefix(place, pointerOf(s.path...)); ok && inner == "" || strings.HasPrefix(pointerOf(s.path...), place+"/") {
			f.After, from = nil, append(from, d.from[place].words())
		} else if ok && inner[0] == '/' {
			f.After = setAt(f.After, pathOf(inner), json.RawMessage("null"))
			from = append(from, d.from[place].words()+" at "+label(strings.Join(pathOf(inner), ".")))
		}
	}
	f.From = strings.Join(from, ", ")
	return f
}

// glimpse returns the first short, plain fields of a thing, by which a person can tell it.
func glimpse(thing json.RawMessage) (fields []Field) {
	const maxFields, maxBytes = 8, 200
	for _, m := range ir.Split(thing) {
		if m.Key != "" && len(fields) < maxFields && len(m.Value) <= maxBytes && !strings.ContainsRune("{[n", rune(ir.FirstByte(m.Value))) && string(m.Value) != `""` {
			fields = append(fields, Field{Name: m.Key, Before: m.Value})
		}
	}
	return fields
}

// doubts warns of the parts of a step's result that later steps use, and that the document does not declare.
func (r *Run) doubts(s *step) (notes []string) {
	for _, pointer := range slices.Compact(slices.Sorted(slices.Values(s.wanted))) {
		if path, result := pathOf(pointer), s.Binding.Result; len(path) > 0 &&
			(result == nil || result.Schema != nil && len(s.Graph.Resolve(result.Schema).Properties) > 0 && property(s.Graph, result.Schema, path[:1], true) == nil) {
			notes = append(notes, "a later step uses "+label(path[0])+" of its result, which is not declared to have that")
		}
	}
	return notes
}

// Baseline returns only what [Run.Apply] needs of a review. It has none of the inputs, which may be secret.
func (r *Review) Baseline() *Review {
	kept := &Review{Digest: r.Digest, Done: r.Done}
	for _, s := range r.Steps {
		step := StepReview{Step: s.Step, Read: s.Read, Missing: s.Missing, Confirm: s.Confirm, BrokenRules: s.BrokenRules}
		for _, f := range s.Fields {
			step.Fields = append(step.Fields, Field{Name: f.Name, At: f.At, Before: f.Before, Unseen: f.Unseen})
		}
		kept.Steps = append(kept.Steps, step)
	}
	return kept
}

// TakeReasons makes r cover the broken rules of a later review of the same plan, which has been approved.
// The fields stay as r has them.
func (r *Review) TakeReasons(later *Review) {
	for _, s := range later.Steps {
		if i := s.Step - 1 - r.Done; 0 <= i && i < len(r.Steps) {
			r.Steps[i].Confirm, r.Steps[i].BrokenRules = s.Confirm, s.BrokenRules
		}
	}
}
