package diff

import "github.com/tangram-gen/tangram-gen/ir"

// A Policy is what one generated target may do. The zero value is read-only.
type Policy struct {
	Grant    func(ir.Target) ir.Grant
	Backends []string // base URLs that it may call besides the source's
	Files    string   // the folder that it may upload from and save to
}

func (p Policy) grant(t ir.Target) ir.Grant {
	if p.Grant == nil {
		return ir.Grant{}
	}
	return p.Grant(t)
}

var verdicts = map[ir.Decision]string{ir.Denied: "refused", ir.Unconfirmed: "sent once confirmed", ir.Allowed: "sent without asking"}

// policies calls compare with each policy that either side has, and the words that say whose it is.
func (c *comparer) policies(compare func(whose string, old, next Policy)) {
	for _, name := range namesIn(c.old.Policies, c.next.Policies) {
		whose := ""
		if name != "" {
			whose = "for " + name + ", "
		}
		compare(whose, c.old.Policies[name], c.next.Policies[name])
	}
}

func (c *comparer) addedGrants(t ir.Target) {
	c.policies(func(whose string, _, next Policy) {
		if verdict := next.grant(t).Decide(t.Action); verdict != ir.Denied {
			c.add(Widening, "policy.widened", t.Key(), "%sthe policy already covers it: it is %s", whose, verdicts[verdict])
		}
	})
}

func (c *comparer) grants(place string, old, next ir.Target) {
	c.policies(func(whose string, oldPolicy, nextPolicy Policy) {
		was, is := oldPolicy.grant(old), nextPolicy.grant(next)
		if before, after := was.Decide(old.Action), is.Decide(next.Action); before != after && was != is {
			widened := before == ir.Denied || after == ir.Allowed
			code := map[bool]string{true: "policy.widened", false: "policy.narrowed"}[widened]
			c.add(classOf(widened), code, place, "%sit was %s and is %s", whose, verdicts[before], verdicts[after])
		}
		if is.Reveal && !was.Reveal {
			c.add(Widening, "policy.widened", place, "%sits secrets were hidden and are revealed", whose)
		}
	})
}
