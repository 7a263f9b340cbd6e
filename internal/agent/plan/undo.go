package plan

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// neverUndone says why a step has no undo whatever its read shows, or returns "".
func (d draft) neverUndone() string {
	set, _ := d.settings()
	switch {
	case d.Binding.Method == http.MethodDelete:
		return "it deletes"
	case d.read == nil:
		return d.noRead
	case len(set) == 0:
		return "it sets no field"
	case d.read.Binding.Result == nil:
		return "the read has no declared result"
	}
	for _, s := range set {
		if read := d.readSchema(s.name); read == nil {
			return "the read does not show " + label(s.name)
		} else if !sameType(d.Graph, s.schema, read, 0) {
			return "the read shows " + label(s.name) + " as another type"
		}
	}
	return ""
}

func (d draft) readSchema(name string) *ir.Schema {
	if d.read == nil || d.read.Binding.Result == nil {
		return nil
	}
	return property(d.Graph, d.read.Binding.Result.Schema, name, true)
}

// undo returns the step that puts back what was read, or else the reason why there is none.
func (r *Run) undo(d draft, before state) (*Step, string) {
	if reason := d.neverUndone(); reason != "" {
		return nil, reason
	} else if before.gone {
		return nil, "there was nothing to read"
	}
	set, rest := d.settings()
	input := ir.Join('{', slices.DeleteFunc(rest, func(m ir.Member) bool { // an If-Match or an idempotency key is for one call
		in := d.Binding.Input(m.Key)
		return (in.In == ir.InHeader || in.In == ir.InCookie) && !slices.Contains(d.read.takes, m.Key)
	}))
	for _, s := range slices.Concat(set, d.omitted(before)) {
		was := member(before.fields, s.name)
		if reason := d.cannotRestore(s, was); reason != "" {
			return nil, label(s.name) + " " + reason
		}
		input = setAt(input, s.path, was)
	}
	if _, err := r.host.judge(d.Target, input, d.open); tangram.CodeOf(err) == tangram.CodeInvalidInput {
		return nil, "what was read is not a valid input"
	}
	return &Step{Action: r.catalog.Ref(d.Target), Input: input}, ""
}

func (d draft) cannotRestore(s setting, was json.RawMessage) string {
	switch {
	case was == nil:
		return "was not in what was read"
	case isHidden(was) || s.schema.Secret || d.readSchema(s.name).Secret:
		return "is hidden"
	case ir.FirstByte(was) == 'n' && !s.schema.OrNull:
		return "was null, which cannot be sent"
	case d.Binding.Method != http.MethodPut && addsKeys(s.value, was):
		return "gets members that it did not have, which would stay"
	case !same(was, s.value) && ir.FirstByte(was) == '"' && strings.HasSuffix(address(d.Target, d.filled), "/"+plainText(was)+"/"):
		return "is the name by which the thing is found"
	}
	return ""
}

// omitted returns the fields that a PUT could set and leaves out, with the values that they have.
// The server may clear them, so an undo sets them too.
func (d draft) omitted(before state) (left []setting) {
	if d.Binding.Method != http.MethodPut || d.Binding.Body == nil {
		return nil
	}
	set, rest := d.settings()
	for _, m := range before.fields {
		s := setting{name: m.Key, value: m.Value, schema: property(d.Graph, d.Binding.Body.Schema, m.Key, false)}
		if i := slices.IndexFunc(set, func(s setting) bool { return len(s.path) > 1 }); i >= 0 {
			s.path = []string{set[i].path[0], m.Key}
		} else if i := slices.IndexFunc(d.Binding.Inputs, func(in *ir.Input) bool { return in.In == ir.InField && in.Wire == m.Key }); i >= 0 {
			s.path = []string{d.Binding.Inputs[i].Name}
		}
		isGiven := member(rest, m.Key) != nil || slices.ContainsFunc(set, func(s setting) bool { return s.name == m.Key })
		if !isGiven && s.path != nil && s.schema != nil && !s.schema.ReadOnly && ir.FirstByte(m.Value) != 'n' && sameType(d.Graph, s.schema, d.readSchema(m.Key), 0) {
			left = append(left, s)
		}
	}
	return left
}

// addsKeys reports whether an object has a member, at any depth, that the old one lacks. A server that merges keeps it.
func addsKeys(value, old json.RawMessage) bool {
	if ir.FirstByte(value) != '{' || ir.FirstByte(old) != '{' {
		return false
	}
	members := ir.Split(old)
	return slices.ContainsFunc(ir.Split(value), func(m ir.Member) bool {
		was := member(members, m.Key)
		return was == nil || addsKeys(m.Value, was)
	})
}

// sameType reports whether what a read declares is, or is one of the choices of, what an input declares.
func sameType(g *ir.Graph, input, read *ir.Schema, depth int) bool {
	const maxDepth = 6 // beyond it, validating the undo decides
	if input == nil || read == nil {
		return false
	}
	input, read = g.Resolve(input), g.Resolve(read)
	switch {
	case input == read || depth > maxDepth:
		return true
	case read.Union != nil:
		return !slices.ContainsFunc(read.Union.Variants, func(v ir.Variant) bool { return !sameType(g, input, v.Schema, depth+1) })
	case input.Union != nil:
		return slices.ContainsFunc(input.Union.Variants, func(v ir.Variant) bool { return sameType(g, v.Schema, read, depth+1) })
	case input.Kind != read.Kind:
		return false
	case input.Items != nil && read.Items != nil:
		return sameType(g, input.Items, read.Items, depth+1)
	}
	return !slices.ContainsFunc(input.Properties, func(p ir.Property) bool {
		other := read.Property(p.Name)
		return other != nil && !sameType(g, p.Schema, other, depth+1)
	})
}

// NoUndo lists steps that are done and cannot be undone, for one reason.
type NoUndo struct {
	Steps  string `json:"steps"` // such as "1-4, 9"
	Action string `json:"action,omitempty"`
	Reason string `json:"reason"`
}

// undoPlan returns nil if no step has an undo. The same entries give the same id, so it too is applied only once.
func (r *Run) undoPlan(entries []Entry) *Plan {
	var steps []Step
	for _, e := range slices.Backward(entries) {
		if e.Undo != nil {
			steps = append(steps, *e.Undo)
		}
	}
	if steps == nil {
		return nil
	}
	return &Plan{ID: "undo-" + hash(r.Key, entries[len(entries)-1].Hash, steps)[:20], Steps: steps}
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
