package gateway

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// touched returns the method and the path of the call for its line of the audit log, or "" if its input is not valid.
func (c *call) touched() string {
	const maxBytes = 2000 // a call that was refused may have a path of any length
	if c.decision == notEvaluated {
		return ""
	}
	// Nothing says which part of a raw request's path is the secret, so it goes by the action's route.
	if i := slices.IndexFunc(c.reached, func(t ir.Target) bool { return len(c.secretsInPath(t)) > 0 }); i >= 0 {
		return c.target.Binding.Method + " " + c.reached[i].Binding.Path
	}
	return describe.Shorten(c.relay.Target(c.link, c.secretsInPath(c.target.Target)), maxBytes)
}

// secretsInPath returns the names of t's path inputs that are secrets.
func (c *call) secretsInPath(t ir.Target) (names []string) {
	for _, in := range t.Binding.Inputs {
		if in.In == ir.InPath && !slices.Contains([]ir.Mark{"", ir.Kept}, c.upstream.Graph.MarkOf(in.Schema)) {
			names = append(names, in.Name)
		}
	}
	return names
}
