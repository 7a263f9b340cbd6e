package agent

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// MayReach reports whether the guarded call may end at another action, through its arguments, a link
// or a redirect, if the policy allows that action. A read may not become a mutation, and no
// secret that the other action would hide may come back.
func (g Guard) MayReach(other ir.Target, revealed bool) bool {
	if g.target.Action.Effect == ir.Stateless && other.Action.Effect != ir.Stateless {
		return false
	}
	theirs := g.all.table.Bindings[other.Key()]
	hidesResult := theirs.Result == 0 || theirs.Result == g.rules.Result || slices.Contains(g.reached, theirs.Result)
	hidesNothing := theirs.Result == 0 && !theirs.Holds
	return revealed || hidesNothing || !g.reveal && hidesResult && (g.rules.Holds || !theirs.Holds)
}
