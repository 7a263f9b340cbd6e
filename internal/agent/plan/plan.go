// Package plan shows a list of changes before they are made, and makes each at most once.
//
//	plan.go       the file, which holds only actions and inputs
//	reference.go  inputs that take the result of an earlier step
//	recorder.go   a script's mutations, as a plan
//	check.go      validate and decide a step, without sending it
//	run.go        a checked plan, and the digest to which an approval is bound
//	draft.go      the fields that a step sets
//	before.go     read what a step will change
//	review.go     what the approver is shown; words.go puts it in words
//	journal.go    which steps have been sent; local.go keeps that in files
//	apply.go      send the steps; stale.go notices changes by others; retry.go waits out a rate limit
//	undo.go       the step that restores what was read; left.go notices changes since
//	outcome.go    how far a plan has come, in a size that suits an agent
//
// A host calls [Host.Check], shows [Run.Review], keeps that where the plan's author
// cannot change it, and hands it to [Run.Apply] once it is approved.
package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// The limits of a plan.
const (
	MaxSteps = 1000
	MaxBytes = 8 << 20
)

// The codes of this package's own errors.
const (
	CodeStale   = "plan_stale"      // what was shown is no longer so
	CodeUnknown = "outcome_unknown" // a step was begun, and no answer to it is on record
)

// A Plan is mutations to send in order. Its steps are not trusted.
type Plan struct {
	// ID tells plans with the same steps apart, and stays the same when a plan is edited. It is optional.
	ID    string `json:"id,omitempty"`
	Steps []Step `json:"steps"`
	// Left is, for an undo, what its plan has left. A host keeps it: it is in no file, since it could be forged there.
	Left []Left `json:"left,omitempty"`
}

// A Step is one call. Steps are numbered from 1.
type Step struct {
	Action string          `json:"action"` // as [agent.Catalog.Lookup] takes it
	Input  json.RawMessage `json:"input"`
	// From fills places of the input, each a JSON Pointer such as "/index", from earlier results.
	// It stands beside the input, so that no data can be taken for a reference.
	From map[string]Source `json:"from,omitempty"`
}

// Encode returns the plan's file, which has a step to a line.
func (p *Plan) Encode() []byte {
	text := []byte("{")
	if p.ID != "" {
		text = fmt.Appendf(text, `"id": %s, `, ir.Marshal(p.ID))
	}
	text = append(text, `"steps": [`...)
	for i, step := range p.Steps {
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "\n  %s", ir.Marshal(step))
	}
	return append(text, "\n]}\n"...)
}

// Parse reads a plan from UTF-8. It ignores what a plan says beside its id, actions, inputs and references.
func Parse(text []byte) (*Plan, error) {
	const form = `a plan is {"steps": [{"action": REF, "input": {...}}]}`
	if len(text) > MaxBytes {
		return nil, tooLarge()
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	var top map[string]json.RawMessage
	if syntax, ok := errtype.As[*json.SyntaxError](json.Unmarshal(text, &top)); ok {
		return nil, invalid("the plan is not JSON: line %d: %v; %s", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax, form)
	}
	if ir.FirstByte(top["steps"]) != '[' {
		return nil, invalid(`the plan has no list of "steps"; %s`, form)
	}
	if err := refuseRepeats(json.NewDecoder(bytes.NewReader(text))); err != nil {
		return nil, invalid("the plan %v; keep one", err)
	}
	steps := ir.Split(top["steps"])
	if len(steps) > MaxSteps {
		return nil, tooLarge()
	}
	p := &Plan{Steps: make([]Step, len(steps))}
	if id := top["id"]; id != nil && json.Unmarshal(id, &p.ID) != nil {
		return nil, invalid(`the plan's "id" must be a string`)
	}
	for i, step := range steps {
		if err := p.Steps[i].parse(step.Value); err != nil {
			return nil, invalid("step %d: %v", i+1, err)
		}
	}
	return p, nil
}

func (s *Step) parse(text json.RawMessage) error {
	var members map[string]json.RawMessage
	if json.Unmarshal(text, &members) != nil || json.Unmarshal(members["action"], &s.Action) != nil || s.Action == "" {
		return errors.New(`it has no "action"; a step is {"action": REF, "input": {...}}`)
	}
	if s.Input = members["input"]; s.Input == nil {
		// A misspelt "input" must not turn into a call without one.
		for _, key := range slices.Sorted(maps.Keys(members)) {
			if key != "from" && ir.FirstByte(members[key]) == '{' {
				return fmt.Errorf(`it has %.60q and no "input"; rename that, or add "input": {}`, key)
			}
		}
		s.Input = json.RawMessage("{}")
	}
	if from := members["from"]; from != nil && json.Unmarshal(from, &s.From) != nil {
		return errors.New(`"from" must be like {"/id": {"step": 1, "result": "/id"}}, or have a list of such references and strings`)
	}
	return nil
}

// refuseRepeats reads one valid value. Of a key that is there twice, one could be shown and the other sent.
func refuseRepeats(d *json.Decoder) error {
	d.UseNumber()
	open, _ := d.Token()
	if _, nested := open.(json.Delim); !nested {
		return nil
	}
	for seen := map[json.Token]bool{}; d.More(); {
		if open == json.Delim('{') {
			key, _ := d.Token()
			if seen[key] {
				return fmt.Errorf("has the key %.60q twice in one object, at byte %d", key, d.InputOffset())
			}
			seen[key] = true
		}
		if err := refuseRepeats(d); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

func invalid(format string, args ...any) error {
	return agent.Errorf(tangram.CodeInvalidInput, format, args...)
}

func tooLarge() error {
	return invalid("a plan has at most %d steps and %d MiB; split the work into several plans", MaxSteps, MaxBytes>>20)
}

// atStep puts a step's number before an error's message.
func atStep(number int, err error) *agent.Error {
	e := agent.ErrorOf(err)
	e.Message = fmt.Sprintf("step %d: %s", number, e.Message)
	return e
}

// decode keeps every digit of a number. It returns nil for no text.
func decode(text json.RawMessage) (value any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	_ = d.Decode(&value) // it is valid or empty
	return value
}

// canonical writes a value with sorted keys, no spaces, and no zeros at the end of a fraction.
func canonical(text json.RawMessage) []byte { return ir.Marshal(trimZeros(decode(text))) }

func trimZeros(value any) any {
	switch value := value.(type) {
	case json.Number:
		if text := string(value); strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") {
			return json.Number(strings.TrimSuffix(strings.TrimRight(text, "0"), "."))
		}
	case []any:
		for i, item := range value {
			value[i] = trimZeros(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = trimZeros(item)
		}
	}
	return value
}

// same reports whether two values, either of which may be absent, differ only in how they are written.
func same(a, b json.RawMessage) bool {
	return (a == nil) == (b == nil) && bytes.Equal(canonical(a), canonical(b))
}

// hash is the same for parts that are the [same].
func hash(parts ...any) string {
	sum := sha256.Sum256(canonical(ir.Marshal(parts)))
	return hex.EncodeToString(sum[:])
}

// member returns what an object has under a key, or nil.
func member(members []ir.Member, key string) json.RawMessage {
	for _, m := range members {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}
