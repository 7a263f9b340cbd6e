package plan

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Recorder makes a plan of a script's mutations. It is not safe for concurrent use.
type Recorder struct {
	catalog agent.Catalog
	plan    Plan
	size    int
}

// NewRecorder begins a plan with a new id, so that it is not taken for an earlier one with the same steps.
func NewRecorder(catalog agent.Catalog) *Recorder {
	return &Recorder{catalog: catalog, plan: Plan{ID: strings.ToLower(rand.Text()), Steps: []Step{}}}
}

// Record adds a step and returns its number, as a script's Record does. It judges
// only the form: a step that is invalid or denied fails the plan in [Host.Check].
func (r *Recorder) Record(_ context.Context, call agent.Call, holes []wire.Hole) (number int, err error) {
	step := Step{Action: r.catalog.Ref(call.Target), Input: call.Input, From: map[string]Source{}}
	for _, hole := range holes {
		if len(hole.At) == 0 {
			return 0, invalid("an earlier step's result cannot be a whole input; name each field, such as {id: made.id}")
		}
		step.From[pointerOf(hole.At...)] = sourceOf(hole)
	}
	if ir.FirstByte(step.Input) == 'n' {
		step.Input = json.RawMessage("{}")
	}
	number = len(r.plan.Steps) + 1
	if err := checkForm(number, step.Input, step.From); err != nil {
		return 0, err
	}
	if err := refuseRepeats(json.NewDecoder(strings.NewReader(string(step.Input)))); err != nil {
		return 0, invalid("the input %v", err)
	}
	const spacing = 100 // more than Encode adds for a step and for the id
	if r.size += len(ir.Marshal(step)) + spacing; number > MaxSteps || r.size > MaxBytes {
		return 0, tooLarge()
	}
	r.plan.Steps = append(r.plan.Steps, step)
	return number, nil
}

func sourceOf(hole wire.Hole) Source {
	if hole.Value != nil {
		return Source{{Step: hole.Value.Step, Result: pointerOf(hole.Value.Path...)}}
	}
	var source Source
	for _, piece := range hole.Text {
		if piece.Value != nil {
			source = append(source, Part{Step: piece.Value.Step, Result: pointerOf(piece.Value.Path...)})
		} else if piece.Text != "" {
			source = append(source, Part{Text: piece.Text})
		}
	}
	if source.isWhole() {
		return append(source, Part{}) // so that it stays a string
	}
	return source
}

// Plan returns what has been recorded.
func (r *Recorder) Plan() *Plan { return &r.plan }
