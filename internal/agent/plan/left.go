package plan

import (
	"context"
	"encoding/json"
	"slices"
)

// A Left is what a step has left in a field. An undo that finds another value would overwrite a later change.
type Left struct {
	Read  string          `json:"read"`            // a hash of the call
	Field string          `json:"field"`           // a pointer into its result
	Value json.RawMessage `json:"value,omitempty"` // absent if the read did not have it
}

// undoneFields returns those of a step's fields that its own undo, or an earlier step's, will set.
func (a *applying) undoneFields(d draft, entry Entry, before *state) []setting {
	if before == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(d.sets, d.omitted(*before)), func(s setting) bool {
		isHere := func(l Left) bool { return l.Read == d.read.key && l.Field == *s.at }
		return s.at == nil || entry.Undo == nil && !slices.ContainsFunc(a.entries, func(e Entry) bool { return slices.ContainsFunc(e.Left, isHere) })
	})
}

// meansToLeave returns what stands if the step's work cannot be looked at.
func (a *applying) meansToLeave(d draft, entry Entry, before *state) (left []Left) {
	for _, s := range a.undoneFields(d, entry, before) {
		if d.cannotLeak(s) {
			left = append(left, Left{d.read.key, *s.at, s.value})
		}
	}
	return left
}

// hasLeft reads the thing again, unless the step's result shows that the server took each value as it was given.
func (a *applying) hasLeft(ctx context.Context, d draft, entry Entry, before *state, result json.RawMessage) (left []Left, err error) {
	fields, after := a.undoneFields(d, entry, before), state{result: result}
	if slices.ContainsFunc(fields, func(s setting) bool { return !same(after.at(s.at), s.value) }) {
		after, err = a.host.fetch(ctx, d.read)
	}
	for _, s := range fields {
		left = append(left, Left{d.read.key, *s.at, after.at(s.at)})
	}
	return left, err
}

// A place is a read's key and a pointer into its result.
type place [2]string

// expected returns what the plan that r undoes has left last, in the fields that r's first done steps do not set.
func (r *Run) expected(done []draft) map[place]json.RawMessage {
	values := map[place]json.RawMessage{}
	for _, l := range r.left {
		values[place{l.Read, l.Field}] = l.Value
	}
	for _, d := range done {
		for _, s := range d.sets {
			if s.at != nil {
				delete(values, place{d.readKey(), *s.at})
			}
		}
	}
	return values
}

// markOverwritten tells the approver of an undo that field i is not as the plan left it.
func (s *StepReview) markOverwritten(i int, left json.RawMessage) {
	f := &s.Fields[i]
	if same(left, f.Before) || isHidden(f.Before) {
		return
	}
	f.Overwrites, f.Left = true, left
	s.Notes = append(s.Notes, "this overwrites a later change to "+label(f.Name)+", which the plan had left as "+brief(left))
}

func (s StepReview) overwrites() bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Overwrites })
}

// Unseen returns the baseline for a review that nobody has looked at. It holds an undo to what its plan has left.
func (r *Review) Unseen() *Review {
	kept := r.Baseline()
	for i, s := range r.Steps {
		for j, f := range s.Fields {
			if f.Overwrites {
				kept.Steps[i].Fields[j] = Field{Name: f.Name, At: f.At, Before: f.Left, Unseen: true}
			}
		}
	}
	return kept
}
