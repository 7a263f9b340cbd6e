package mcp

import "github.com/tangram-gen/tangram-gen/ir"

// Grants are a policy as the operations that it matched. An operation that
// takes over a name with another method or path gains nothing from them.
type Grants map[operation]ir.Grant

type operation struct {
	Action string `json:"action"`
	Method string `json:"method"`
	Path   string `json:"path"`
}

type rule struct {
	operation
	ir.Grant
}

func operationOf(t ir.Target) operation { return operation{t.Key(), t.Binding.Method, t.Binding.Path} }

// GrantsOf returns what p says of g's operations.
func GrantsOf(g *ir.Graph, p ir.Policy) Grants {
	grants := Grants{}
	for t := range g.Targets() {
		if grant := g.Grant(p, t); grant != (ir.Grant{}) {
			grants[operationOf(t)] = grant
		}
	}
	return grants
}

func grantsFrom(rules []rule) Grants {
	grants := make(Grants, len(rules))
	for _, r := range rules {
		grants[r.operation] = r.Grant
	}
	return grants
}

func (gs Grants) rules(g *ir.Graph) []rule {
	rules := []rule{}
	for t := range g.Targets() {
		if grant, ok := gs[operationOf(t)]; ok {
			rules = append(rules, rule{operationOf(t), grant})
		}
	}
	return rules
}

// Of returns what gs say of t.
func (gs Grants) Of(t ir.Target) ir.Grant { return gs[operationOf(t)] }

// Deny withdraws whatever gs grant to t.
func (gs Grants) Deny(t ir.Target) { gs[operationOf(t)] = ir.Grant{Deny: true} }

// Refuses reports whether no call of t can be sent.
func (gs Grants) Refuses(t ir.Target) bool { return gs.Of(t).DecideForAgent(t.Action) == ir.Denied }

// Asks reports whether each call of t needs a person's confirmation.
func (gs Grants) Asks(t ir.Target) bool { return gs.Of(t).DecideForAgent(t.Action) == ir.Unconfirmed }
