package script

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
)

// An Outcome is what a script leaves behind, as every surface shows it.
type Outcome struct {
	Result    json.RawMessage `json:"result,omitempty"` // nil if it failed
	Logs      []string        `json:"logs,omitempty"`
	Mutations []Mutation      `json:"mutations"` // those that were sent, in order
	Calls     int             `json:"calls"`
	Note      string          `json:"note,omitempty"`
}

// A Mutation is a call that changes something, and that left for the API.
type Mutation struct {
	Action  string          `json:"action"`
	Input   json.RawMessage `json:"input,omitempty"` // of a large one, the path's inputs and the first short ones
	Outcome string          `json:"outcome"`
	Status  int             `json:"status,omitempty"`
	Count   int             `json:"count,omitempty"` // set if it stands for several; see [Outcome.Shorten]
}

// The outcomes of a mutation.
const (
	Done    = "done"
	Refused = "failed"  // the API answered with an error
	Unknown = "unknown" // it may have happened
)

// Shorten makes the list of mutations fit about maxBytes, by counting those that have the same action and
// outcome in the place of listing them. It keeps the inputs of those that are not done for as long as it can.
func (o *Outcome) Shorten(maxBytes int) {
	for _, outcome := range []string{Done, Refused, Unknown} {
		if len(ir.Marshal(o.Mutations)) > maxBytes {
			o.Mutations = counted(o.Mutations, outcome)
		}
	}
}

func counted(mutations []Mutation, outcome string) (short []Mutation) {
	for _, m := range mutations {
		i := slices.IndexFunc(short, func(other Mutation) bool { return other.Action == m.Action && other.Outcome == outcome })
		if m.Outcome != outcome || i < 0 {
			short = append(short, m)
			continue
		}
		short[i] = Mutation{Action: m.Action, Outcome: outcome, Count: max(short[i].Count, 1) + max(m.Count, 1)}
	}
	return short
}

// brief returns enough of an input to tell its call from others.
func brief(call agent.Call) json.RawMessage {
	room := 200
	if len(call.Input) <= room {
		return call.Input
	}
	return ir.Join('{', slices.DeleteFunc(ir.Split(call.Input), func(m ir.Member) bool {
		size := len(m.Key) + len(m.Value)
		if in := call.Binding.Input(m.Key); in != nil && in.In == ir.InPath && size <= 1000 {
			return false
		}
		if size > room {
			return true
		}
		room -= size
		return false
	}))
}

// atLine puts a script's line, unless it is 0, into e.
func atLine(line int, e *agent.Error) *agent.Error {
	if line > 0 {
		e.Line, e.Message = line, fmt.Sprintf("line %d: %s", line, e.Message)
	}
	return e
}
