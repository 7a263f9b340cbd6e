package plan

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// Reasons for which a step has no undo.
const (
	renames  = "is the name by which the thing is found"
	orphaned = "a later step deletes or renames what it changes"
)

// orphans returns the indexes of the steps that have an undo, but whose thing is at or below the path of one that
// a later step deletes or renames. Such an undo would stop the others, or change a new thing of the same name.
func orphans(drafts []draft, noUndo func(i int) string) (found []int) {
	var gone []string
	for i, d := range slices.Backward(drafts) {
		deletes := d.Binding.Method == http.MethodDelete && strings.HasSuffix(strings.TrimSuffix(d.Binding.Path, "/"), "}")
		if len(d.open) == 0 && (deletes || strings.HasSuffix(noUndo(i), renames)) {
			gone = append(gone, address(d.Target, d.filled))
		}
		if noUndo(i) == "" && d.readKey() != "" && slices.ContainsFunc(gone, func(path string) bool { return strings.HasPrefix(d.read.address, path) }) {
			found = append(found, i)
		}
	}
	return found
}

// neverUndone says why a step has no undo whatever its read shows, or returns "".
func (d draft) neverUndone() string {
	switch {
	case d.Binding.Method == http.MethodDelete:
		return "it deletes"
	case d.read == nil:
		return d.noRead
	case len(d.sets) == 0:
		return "it sets no field"
	case d.read.Binding.Paging != nil || d.read.Binding.UnknownPaging != nil:
		return "the read may show only a part"
	}
	for _, s := range d.sets {
		if read := d.readSchema(s); read == nil {
			return "the read does not show " + label(s.name)
		} else if !sameType(d.Graph, s.schema, read, 0) {
			return "the read shows " + label(s.name) + " as another type"
		}
	}
	return ""
}

// readSchema returns nil if the read is not declared to show a field.
func (d draft) readSchema(s setting) *ir.Schema {
	if s.at == nil || d.read.Binding.Result == nil {
		return nil
	}
	return property(d.Graph, d.read.Binding.Result.Schema, pathOf(*s.at), true)
}

// undo returns the step that puts back what was read, or else the reason why there is none.
func (r *Run) undo(d draft, before state) (*Step, string) {
	if reason := d.neverUndone(); reason != "" {
		return nil, reason
	} else if before.missing {
		return nil, "there was nothing to read"
	}
	input := ir.Join('{', slices.DeleteFunc(slices.Clone(d.where), func(m ir.Member) bool { // an If-Match or an idempotency key is for one call
		in := d.Binding.Input(m.Key)
		return !d.read.takes(m.Key) && (in.In == ir.InHeader || in.In == ir.InCookie)
	}))
	for _, s := range slices.Concat(d.sets, d.omitted(before)) {
		was := before.at(s.at)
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
	case isHidden(was) || s.schema.Secret || d.readSchema(s).Secret:
		return "is hidden"
	case ir.FirstByte(was) == 'n' && !s.schema.OrNull:
		return "was null, which cannot be sent"
	case d.Binding.Method != http.MethodPut && addsKeys(s.value, was):
		return "gets members that it did not have, which would stay"
	case !same(was, s.value) && d.isKey(s, was):
		return renames
	}
	return ""
}

// isKey reports whether a field is what the path names, so that the undo's path would name nothing, or another thing.
func (d draft) isKey(s setting, was json.RawMessage) bool {
	if c, _, _ := d.Relations().CollectionOf(d.Target.Target); c != nil && len(c.Keys) > 0 {
		if slices.ContainsFunc(c.Keys, func(k relation.Key) bool { return k.Field.String() == s.name }) {
			return true
		}
	}
	return ir.FirstByte(was) == '"' && strings.HasSuffix(d.read.address, "/"+plainText(was)+"/")
}

// omitted returns the fields that a PUT could set and leaves out, with the values that they have.
// The server may clear them, so an undo sets them too.
func (d draft) omitted(before state) (left []setting) {
	if d.Binding.Method != http.MethodPut || d.Binding.Body == nil || d.read == nil {
		return nil
	}
	for _, m := range ir.Split(valueAt(before.result, d.read.at)) {
		wire := slices.Concat(d.read.sent, []string{m.Key})
		s := setting{m.Key, d.inputPath(wire), placeOf(d.read.at, []string{m.Key}), m.Value, property(d.Graph, d.Binding.Body.Schema, wire, false)}
		isWritable := s.path != nil && s.schema != nil && !s.schema.ReadOnly && sameType(d.Graph, s.schema, d.readSchema(s), 0)
		if isWritable && ir.FirstByte(m.Value) != 'n' && valueAt(d.filled, s.path) == nil {
			left = append(left, s)
		}
	}
	return left
}

// inputPath returns where the step's input would have a place of the body, or nil.
func (d draft) inputPath(wire []string) []string {
	if d.Binding.Input("body") == nil && valueAt(d.filled, []string{"body"}) != nil {
		return slices.Concat([]string{"body"}, wire)
	}
	for _, in := range d.Binding.Inputs {
		if in.In == ir.InBody {
			return slices.Concat([]string{in.Name}, wire)
		} else if in.In == ir.InField && in.Wire == wire[0] {
			return slices.Concat([]string{in.Name}, wire[1:])
		}
	}
	return nil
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
