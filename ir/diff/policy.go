package diff

import (
	"cmp"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Policy is what one generated target may do. The zero value is read-only.
type Policy struct {
	Grant    *ir.Grant
	Backends []string // base URLs that it may call besides the source's
	Files    string   // the folder that it may upload from and save to
	Profile  string   // the stored sign-in that it calls with
}

func (p Policy) grant() *ir.Grant { return cmp.Or(p.Grant, &ir.Grant{AllReads: true}) }

// decide is like [ir.Grant.Decide], whether or not the action mints a credential.
func (p Policy) decide(t ir.Target) ir.Decision {
	if !p.grant().Inside(t) {
		return ir.Denied
	}
	return cmp.Or(p.grant().Rule(t).Decision, ir.Denied)
}

// policy returns a side's policy by name. A target that is not there is read-only, within its source's scopes.
func (s Side) policy(name string) Policy {
	if p, has := s.Policies[name]; has {
		return p
	}
	return Policy{Grant: &ir.Grant{AllReads: true, Scopes: s.Policies[""].grant().Scopes}}
}

var verdicts = map[ir.Decision]string{ir.Denied: "refused", ir.ConfirmationRequired: "sent once confirmed", ir.Allowed: "sent without asking"}

// policies calls compare with each policy that either side has, and the words that say whose it is.
func (c *comparer) policies(compare func(whose string, old, next Policy)) {
	for _, name := range namesIn(c.old.Policies, c.next.Policies) {
		whose := ""
		if name != "" {
			whose = "for " + name + ", "
		}
		compare(whose, c.old.policy(name), c.next.policy(name))
	}
}

func (c *comparer) addedGrants(t ir.Target) {
	c.policies(func(whose string, _, next Policy) {
		if verdict := next.decide(t); verdict != ir.Denied {
			c.add(Widening, "policy.widened", t.Key(), "%sthe policy already covers it: it is %s", whose, verdicts[verdict])
		}
	})
}

func (c *comparer) grants(place string, old, next ir.Target) {
	c.policies(func(whose string, oldPolicy, nextPolicy Policy) {
		// Another decision that only follows from a change to the action is reported as that change.
		oldRule, _ := oldPolicy.grant().Listed(old)
		nextRule, _ := nextPolicy.grant().Listed(next)
		was, is := oldRule.Decision, nextRule.Decision
		sameAction := old.Action.Effect == next.Action.Effect && old.Action.RequiresConfirmation == next.Action.RequiresConfirmation
		samePolicy := (was == "") == (is == "") && (was == ir.Denied) == (is == ir.Denied)
		sameSide := oldPolicy.grant().Inside(old) == nextPolicy.grant().Inside(next) // else the scopes' change is reported
		if before, after := oldPolicy.decide(old), nextPolicy.decide(next); before != after && sameSide && (sameAction || !samePolicy) {
			widened := before == ir.Denied || after == ir.Allowed
			code := map[bool]string{true: "policy.widened", false: "policy.narrowed"}[widened]
			c.add(classOf(widened), code, place, "%sit was %s and is %s", whose, verdicts[before], verdicts[after])
		}
		if nextPolicy.grant().Reveals(next) && !oldPolicy.grant().Reveals(old) {
			c.add(Widening, "policy.widened", place, "%sits secrets were hidden and are revealed", whose)
		}
	})
}
