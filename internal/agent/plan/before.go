package plan

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A read is the call that shows what a step changes.
type read struct {
	agent.Target
	input json.RawMessage
	takes []string // the step's inputs that say which thing it is
	key   string   // the same for reads of the same thing
}

// readOf returns nil and the reason if no read shows what a step changes, or the grant does not allow it outright.
func (h Host) readOf(t agent.Target, input json.RawMessage) (*read, string) {
	target, inputs, ok := relatedRead(t)
	if !ok {
		return nil, "no read shows what it changes"
	}
	rd, given := &read{Target: agent.Target{Access: t.Access, Target: target}}, ir.Split(input)
	var members []ir.Member
	for _, in := range target.Binding.Inputs {
		if name, ok := inputs[in.Name]; ok && member(given, name) != nil {
			rd.takes = append(rd.takes, name)
			members = append(members, ir.Member{Key: in.Name, Value: asDeclared(t.Graph, in, member(given, name))})
		}
	}
	rd.input = ir.Join('{', members)
	rd.key = hash(t.Graph.Name, target.Binding.Route(), rd.input)[:32]
	switch v, err := h.judge(rd.Target, rd.input, nil); {
	case tangram.CodeOf(err) == tangram.CodeInvalidInput:
		return nil, "its inputs do not suit the read " + target.Action.Ref()
	case err != nil || v.confirm || target.Action.Effect != ir.Stateless:
		return nil, "the policy does not allow the read " + target.Action.Ref()
	}
	return rd, ""
}

// A state is what a read showed. It has no fields if the thing is not there.
type state struct {
	fields []ir.Member
	gone   bool
}

// fetch makes a read. Secrets are hidden even if the grant reveals them, since what is read is stored.
func (h Host) fetch(ctx context.Context, rd *read) (state, error) {
	result, err := h.Backend.Send(ctx, agent.Call{Target: rd.Target, Input: rd.input})
	if err != nil {
		if status := agent.ErrorOf(err).Status; status == http.StatusNotFound || status == http.StatusGone {
			return state{gone: true}, nil
		}
		return state{}, err
	}
	if value := withoutSecrets(rd.Target, result); ir.FirstByte(value) == '{' {
		return state{fields: ir.Split(value)}, nil
	}
	return state{}, nil
}

// withoutSecrets returns a result as a grant that reveals nothing would show it.
func withoutSecrets(t agent.Target, result *tangram.Result) json.RawMessage {
	copied := *result
	if t.Grant.Reveals(t.Target) {
		t.Grant, copied.Header = &ir.Grant{}, result.Header.Clone()
		t.Guard().HideResult(&copied)
	}
	return agent.NewResult(&copied).Value
}

// A setting is one field that a step sets.
type setting struct {
	name   string   // as the API has it
	path   []string // in the input
	value  json.RawMessage
	schema *ir.Schema // nil if it is not declared
}

// settings divides an input into the fields that it sets, and the rest, which say where and how.
// The inputs named in takes are of the second kind.
func settings(t agent.Target, input json.RawMessage, takes []string) (set []setting, rest []ir.Member) {
	for _, m := range ir.Split(input) {
		in := t.Binding.Input(m.Key)
		if in == nil && m.Key == "body" && t.Binding.Body != nil { // a flat body may be given whole
			in = &ir.Input{In: ir.InBody, Schema: t.Binding.Body.Schema}
		}
		switch {
		case in == nil:
			set = append(set, setting{m.Key, []string{m.Key}, m.Value, nil})
		case slices.Contains(takes, m.Key), !slices.Contains([]ir.Location{ir.InField, ir.InBody, ir.InQuery, ir.InQueryString}, in.In):
			rest = append(rest, m)
		case in.In == ir.InBody && ir.FirstByte(m.Value) == '{' && len(ir.Split(m.Value)) > 0:
			for _, field := range ir.Split(m.Value) {
				set = append(set, setting{field.Key, []string{m.Key, field.Key}, field.Value, property(t.Graph, in.Schema, field.Key, false)})
			}
		case in.In == ir.InField:
			set = append(set, setting{in.Wire, []string{m.Key}, m.Value, in.Schema})
		default:
			set = append(set, setting{m.Key, []string{m.Key}, m.Value, in.Schema})
		}
	}
	return set, rest
}

func property(g *ir.Graph, s *ir.Schema, name string, ofResult bool) *ir.Schema {
	if s == nil {
		return nil
	}
	return describe.View{Graph: g, Result: ofResult}.Property(s, name)
}

// address returns the path of a call, with a slash at its end.
func address(t agent.Target, input json.RawMessage) string {
	path, given := t.Binding.Path, ir.Split(input)
	for _, in := range t.Binding.Inputs {
		if in.In == ir.InPath {
			path = strings.ReplaceAll(path, "{"+in.Wire+"}", plainText(member(given, in.Name)))
		}
	}
	return t.Graph.Name + strings.TrimSuffix(path, "/") + "/"
}
