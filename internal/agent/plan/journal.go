package plan

import (
	"context"
	"encoding/json"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Journal records the steps of one plan, under its [Run.Key]. What a method has written
// must outlast the process by the time that it returns.
type Journal interface {
	// Entries returns all entries, in the order of their steps.
	Entries(ctx context.Context) ([]Entry, error)
	// Claim adds an entry, unless its step has one. Of any number of callers at once, one gets true.
	Claim(ctx context.Context, e Entry) (bool, error)
	// Finish replaces the entry of a claimed step.
	Finish(ctx context.Context, e Entry) error
	// Release removes the entry of a claimed step, on which the server is known not to have acted.
	Release(ctx context.Context, step int) error
}

// An Entry is a step that is done, or whose outcome is not known. A journal keeps its JSON, which holds no secret.
type Entry struct {
	Step   int    `json:"step"`
	Hash   string `json:"hash"`
	Done   bool   `json:"done,omitempty"`
	Undo   *Step  `json:"undo,omitempty"`
	NoUndo string `json:"noUndo,omitempty"` // why there is none

	Results map[string]json.RawMessage `json:"results,omitempty"` // the parts that later steps use, by pointer
	Changes []Change                   `json:"changes,omitempty"` // to fields that later steps set
	Left    []Left                     `json:"left,omitempty"`    // in fields that an undo sets
}

// A Change is what a step made of a field. An absent value is one that the read did not have.
type Change struct {
	Read  string          `json:"read"`  // a hash of the call
	Field string          `json:"field"` // a pointer into its result
	From  json.RawMessage `json:"from,omitempty"`
	To    json.RawMessage `json:"to,omitempty"`
}

// Progress returns how many steps are done. It fails with [CodeUnknown] if the next was begun
// and has no outcome, and with [CodeStale] if the plan differs in a step that was sent.
func (r *Run) Progress(ctx context.Context, j Journal) (done int, err error) {
	entries, err := r.entries(ctx, j)
	return len(entries), err
}

// entries returns those of the steps that are done, beside any error of [Run.Progress].
func (r *Run) entries(ctx context.Context, j Journal) ([]Entry, error) {
	if j == nil {
		return nil, nil
	}
	entries, err := j.Entries(ctx)
	if err != nil {
		return nil, err
	}
	for i, e := range entries {
		if e.Step != i+1 || i >= len(r.steps) || e.Hash != r.steps[i].hash {
			return nil, agent.Errorf(CodeStale, `not sent: step %d has been changed or removed since it was sent; put it back, or make a new plan, with another "id", of what remains to do`, i+1)
		}
		if !e.Done {
			return entries[:i], unknown(r.steps[i])
		}
	}
	return entries, nil
}

func unknown(s *step) error {
	e := agent.Errorf(CodeUnknown, "step %d: %s was begun and its outcome is not known, so it is not sent again; a person must look whether it has happened", s.number, s.Action.Ref())
	e.MayHaveHappened = true
	return e
}

// Resolve records a person's word on a step whose outcome is unknown. One that has not
// happened is sent by the next [Run.Apply]. Nobody may be applying the plan meanwhile.
func Resolve(ctx context.Context, j Journal, step int, happened bool) error {
	entries, err := j.Entries(ctx)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.Step == step && !e.Done && happened {
			e.Done = true
			return j.Finish(ctx, e)
		} else if e.Step == step && !e.Done {
			return j.Release(ctx, step)
		}
	}
	return agent.Errorf(tangram.CodeInvalidArguments, "step %d is not one whose outcome is unknown", step)
}
