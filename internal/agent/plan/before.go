package plan

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A read is the call that shows what a step changes.
type read struct {
	agent.Target
	input    json.RawMessage
	args     []relation.Arg
	at, sent []string // its result has at the first what the step's body has at the second
	key      string   // the same for reads of the same thing
	address  string
}

// readOf returns nil and the reason if no read shows what a step changes, or the grant does not allow it outright.
func (h Host) readOf(t agent.Target, input json.RawMessage) (*read, string) {
	_, role, own := t.Relations().CollectionOf(t.Target)
	related, ok := t.Relations().ReadOf(t.Target)
	switch {
	case t.Binding.Method == http.MethodDelete && !ok:
		return nil, "it deletes"
	case role == relation.Create && !ok:
		return nil, "it creates something"
	case !ok:
		return nil, "no read shows what it changes"
	}
	rd := &read{Target: agent.Target{Access: t.Access, Target: related.Target}, args: related.Args, at: related.At, sent: related.Sent}
	if len(rd.sent) == 0 { // an envelope that both have is no field
		rd.at, rd.sent = slices.Concat(rd.at, own.Sent), own.Sent
	}
	rd.input, _ = related.Input(input, nil) // a pin may give what is missing, and otherwise it is invalid
	rd.key, rd.address = hash(t.Graph.Name, rd.Binding.Route(), rd.input)[:32], address(rd.Target, rd.input)
	switch v, err := h.judge(rd.Target, rd.input, nil); {
	case tangram.CodeOf(err) == tangram.CodeInvalidInput:
		return nil, "its inputs do not suit the read " + rd.Action.Ref()
	case err != nil || v.confirm || rd.Action.Effect != ir.Stateless:
		return nil, "the policy does not allow the read " + rd.Action.Ref()
	}
	return rd, ""
}

// takes reports whether one of the step's inputs says which thing it is. The read may be nil.
func (rd *read) takes(name string) bool {
	return rd != nil && slices.ContainsFunc(rd.args, func(arg relation.Arg) bool { return !arg.InResult && slices.Equal(arg.From, ir.Path{name}) })
}

// A state is what a read showed.
type state struct {
	result  json.RawMessage
	missing bool // the thing is not there
}

// at returns nil for no place, and where the result has nothing.
func (s state) at(place *string) json.RawMessage {
	if place == nil {
		return nil
	}
	return valueAt(s.result, pathOf(*place))
}

// fetch makes a read. Secrets are hidden even if the grant reveals them, since what is read is stored.
func (h Host) fetch(ctx context.Context, rd *read) (state, error) {
	result, err := h.Backend.Send(ctx, agent.Call{Target: rd.Target, Input: rd.input})
	if err == nil {
		return state{result: withoutSecrets(rd.Target, result)}, nil
	}
	if status := agent.ErrorOf(err).Status; status == http.StatusNotFound || status == http.StatusGone {
		return state{missing: true}, nil
	}
	return state{}, err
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
