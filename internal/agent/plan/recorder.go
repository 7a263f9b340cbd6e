package plan

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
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

// Record adds a call of t, and returns its number. It judges only the form: a step that is invalid
// or denied fails the whole plan in [Host.Check], where no script can catch the error.
func (r *Recorder) Record(t agent.Target, input json.RawMessage, from map[string]Source) (number int, err error) {
	number = len(r.plan.Steps) + 1
	if ir.FirstByte(input) == 'n' {
		input = json.RawMessage("{}")
	}
	if err := checkForm(number, input, from); err != nil {
		return 0, err
	}
	step := Step{Action: r.catalog.Ref(t), Input: input, From: from}
	const spacing = 100 // more than Encode adds for a step and for the id
	if r.size += len(ir.Marshal(step)) + spacing; number > MaxSteps || r.size > MaxBytes {
		return 0, tooLarge()
	}
	r.plan.Steps = append(r.plan.Steps, step)
	return number, nil
}

// Plan returns what has been recorded.
func (r *Recorder) Plan() *Plan { return &r.plan }
