package gateway

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// reveals reports whether the grant lets its subject see the secrets of t.
func (g *grant) reveals(t ir.Target) bool {
	return g.rules[t.Key()].Reveal && g.decide(t) != tangram.Denied
}

// guardRaw has a raw request guarded as each action that it may be a call of, unless that is revealed.
func (c *call) guardRaw(reached []ir.Target) {
	hidden := slices.DeleteFunc(slices.Clone(reached), c.grant.reveals)
	c.guard = c.upstream.api.Guard(c.target, len(reached) > 0 && len(hidden) == 0)
	for _, t := range hidden {
		c.guard = c.guard.Reaching(t)
	}
}

// checkGuard fails for an input that must change. Any other refusal becomes the call's denial.
func (c *call) checkGuard() error {
	refusal := cmp.Or(c.guard.Check(c.input), c.guard.CheckAccept(c.Headers["Accept"]))
	if refusal == nil && c.overMCP { // a program's client sends text as a file on purpose
		refusal = c.guard.CheckFiles(c.input)
	}
	if refusal == nil {
		return nil
	}
	f := refuse(refusal.Code, "%s", refusal.Message)
	if refusal.Code != tangram.CodePolicyDenied {
		return f
	}
	c.decision, c.denial = tangram.Denied, f
	return nil
}
