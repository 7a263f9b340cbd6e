package plan

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// A draft is a step with as much of its input as is known.
type draft struct {
	*step
	filled json.RawMessage
	open   []string // the places that hold stand-ins
	latest verdict  // on its final values, once those are known
	read   *read    // nil if there is none
	noRead string   // why

	sets  []setting
	where []ir.Member // the other inputs, which say which thing and how
}

// A setting is one field that a step sets.
type setting struct {
	name   string
	path   []string // in the input
	at     *string  // a pointer into the read's result, or nil
	value  json.RawMessage
	schema *ir.Schema // nil if it is not declared
}

// draft also returns the error of the first reference that cannot be filled.
func (r *Run) draft(s *step, known results) (d draft, missing error) {
	d.step, d.latest = s, s.verdict
	d.filled, d.open, missing = s.fill(known)
	if len(s.from) > 0 && missing == nil {
		d.latest, _ = r.host.judge(s.Target, d.filled, nil) // a denial stops the plan at this step
	}
	d.read, d.noRead = r.host.readOf(s.Target, d.filled)
	for _, m := range ir.Split(d.filled) {
		d.sort(m)
	}
	return d, missing
}

// drafts returns those of the steps after the first done.
func (r *Run) drafts(done int, known results) (drafts []draft) {
	for _, s := range r.steps[done:] {
		d, _ := r.draft(s, known) // d.open says what is missing
		drafts = append(drafts, d)
	}
	return drafts
}

// readKey is "" unless the step has a read that can be made now.
func (d draft) readKey() string {
	if d.read == nil || slices.ContainsFunc(d.read.args, func(arg relation.Arg) bool { return touches(d.open, arg.From) }) {
		return ""
	}
	return d.read.key
}

// sort adds one input to d.sets or d.where.
func (d *draft) sort(m ir.Member) {
	s, in := setting{name: m.Key, path: []string{m.Key}, value: m.Value}, d.Binding.Input(m.Key)
	if in == nil && m.Key == "body" && d.Binding.Body != nil { // a flat body may be given whole
		in = &ir.Input{In: ir.InBody, Schema: d.Binding.Body.Schema}
	}
	if in != nil {
		s.schema = in.Schema
	}
	switch {
	case in == nil || in.In == ir.InQueryString:
		d.sets = append(d.sets, s)
	case d.read.takes(m.Key):
		d.where = append(d.where, m)
	case in.In == ir.InBody:
		d.addBody(s, nil)
	case in.In == ir.InField:
		d.addBody(s, []string{in.Wire})
	case in.In == ir.InQuery && d.Binding.Method != http.MethodDelete:
		if d.read != nil {
			s.at = placeOf(d.read.at, []string{in.Wire})
		}
		d.sets = append(d.sets, s)
	default:
		d.where = append(d.where, m)
	}
}

// addBody adds the value at a path in the body. The body itself, and an envelope, are taken apart.
func (d *draft) addBody(s setting, wire []string) {
	var at, sent []string
	if d.read != nil {
		at, sent = d.read.at, d.read.sent
	}
	isEnvelope := hasPrefix(sent, wire) && ir.FirstByte(s.value) == '{'
	isFile := len(wire) == 0 && (d.Binding.Body.Encoding == ir.Binary || d.Binding.Body.Encoding == ir.Text)
	if members := ir.Split(s.value); isEnvelope && !isFile && len(members) > 0 {
		for _, m := range members {
			key := []string{m.Key}
			d.addBody(setting{path: slices.Concat(s.path, key), value: m.Value, schema: property(d.Graph, s.schema, key, false)}, slices.Concat(wire, key))
		}
		return
	}
	if s.at = placeOf(wire, nil); hasPrefix(wire, sent) {
		wire = wire[len(sent):]
		s.at = placeOf(at, wire)
	}
	if isEnvelope || isFile || d.read == nil || d.Binding.Method == http.MethodDelete {
		s.at = nil
	}
	s.name = cmp.Or(strings.Join(wire, "."), strings.Join(s.path, "."))
	d.sets = append(d.sets, s)
}

func hasPrefix(path, prefix []string) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

func placeOf(outer, inner []string) *string {
	place := pointerOf(slices.Concat(outer, inner)...)
	return &place
}
