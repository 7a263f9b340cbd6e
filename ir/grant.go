package ir

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Policy is what an operator allows, as patterns. The zero Policy is read-only.
type Policy struct {
	Allow, Confirmed, Deny []string
	Reveal                 []string // the actions whose secrets an agent may see
	Scopes                 []Scope  // none is zero
	// Only holds lists of patterns. An action that one of them does not name is denied, so an empty list denies all.
	Only [][]string
	// Places says where a file has each part, by [Place], for the findings of [CheckPolicy].
	Places map[Place]Position
}

// IsZero reports whether p says nothing.
func (p Policy) IsZero() bool { return len(p.Patterns())+len(p.Scopes)+len(p.Only) == 0 }

// Patterns returns all of p's patterns but those of its scopes.
func (p Policy) Patterns() []string {
	return slices.Concat(p.Allow, p.Confirmed, p.Deny, p.Reveal, slices.Concat(p.Only...))
}

// Denies reports whether p has a list that can take an action away.
func (p Policy) Denies() bool { return len(p.Deny)+len(p.Only) > 0 }

// Giving returns those of p's patterns that give something, which are all but its denials.
func (p Policy) Giving() []string { return slices.Concat(p.Allow, p.Confirmed, p.Reveal) }

// A PolicyMatch says which of a policy's lists name one binding.
type PolicyMatch struct {
	Allow, Confirmed, Deny, Reveal bool
}

// MatchPolicy returns which of p's lists name t.
func (g *Graph) MatchPolicy(p Policy, t Target) PolicyMatch {
	return PolicyMatch{g.grantsAny(p.Allow, t), g.grantsAny(p.Confirmed, t), g.denies(p, t), g.grantsAny(p.Reveal, t)}
}

func (g *Graph) denies(p Policy, t Target) bool {
	return g.matchesAny(p.Deny, t) || slices.ContainsFunc(p.Only, func(only []string) bool { return !g.grantsAny(only, t) })
}

// Denials returns patterns for all that p denies in g, for a runtime's policy, which has no [Policy.Only].
func (g *Graph) Denials(p Policy) []string {
	denials := slices.Clone(p.Deny)
	for t := range g.Targets() {
		if g.denies(Policy{Only: p.Only}, t) {
			denials = append(denials, t.Binding.ID)
		}
	}
	return denials
}

// Rule returns the rule for t, or the zero Rule for a mutation that is neither
// allowed nor denied. Confirming and revealing never allow, and denying covers reads too.
func (m PolicyMatch) Rule(t Target) Rule {
	rule := Rule{Action: t.Key(), Method: t.Binding.Method, Path: t.Binding.Path, Effect: t.Action.Effect, Decision: Allowed, Reveal: m.Reveal}
	switch {
	case m.Deny:
		rule.Decision, rule.Reveal = Denied, false
	case t.Action.Effect != Stateless && !m.Allow:
		return Rule{}
	case (t.Action.RequiresConfirmation || t.Action.Effect == Irreversible) && !m.Confirmed:
		rule.Decision = ConfirmationRequired
	}
	return rule
}

// A Decision is what becomes of a call, in the audit log's words.
type Decision string

// The decisions.
const (
	Allowed              Decision = "allow"
	ConfirmationRequired Decision = "confirmation_required"
	Denied               Decision = "deny"
)

// A Grant is all that an agent may do with one API. Skills, MCP folders and the
// gateway's store all keep its JSON. It allows by no pattern, only by the actions
// that matched, so a later graph cannot widen it. The zero Grant denies everything.
type Grant struct {
	AllReads bool    `json:"allReads,omitempty"` // a read needs no rule
	Scopes   []Scope `json:"scopes,omitempty"`   // see [Graph.Settle]
	Rules    Rules   `json:"actions"`
}

// A Rule decides one action, for as long as that is the operation that it was.
type Rule struct {
	Action   string   `json:"action"` // its key in the call table
	Method   string   `json:"method"`
	Path     string   `json:"path"`
	Effect   Effect   `json:"effect"`
	Decision Decision `json:"decision"`
	Reveal   bool     `json:"reveal,omitempty"` // the agent sees the secrets in its results
	Reason   string   `json:"reason,omitempty"` // why an app asked for it
}

// Rules are a grant's rules by action. In JSON they are a sorted list.
type Rules map[string]Rule

// MarshalJSON implements [json.Marshaler].
func (rs Rules) MarshalJSON() ([]byte, error) {
	list := make([]Rule, 0, len(rs))
	for _, action := range slices.Sorted(maps.Keys(rs)) {
		list = append(list, rs[action])
	}
	return Marshal(list), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (rs *Rules) UnmarshalJSON(data []byte) error {
	var list []Rule
	err := json.Unmarshal(data, &list)
	*rs = make(Rules, len(list))
	for _, rule := range list {
		(*rs)[rule.Action] = rule
	}
	return err
}

// Grant returns every read of g, and what p adds and takes away. Under [Policy.Only] it has a
// rule for each action, so that a read which a later graph adds is denied.
func (g *Graph) Grant(p Policy) *Grant {
	grant := NewGrant(g, func(t Target) PolicyMatch { return g.MatchPolicy(p, t) })
	if len(p.Only) > 0 {
		for t := range g.Targets() {
			if rule := grant.Rule(t); rule.Decision != "" {
				grant.Rules[t.Key()] = rule
			}
		}
		grant.AllReads = false
	}
	grant.Scopes = g.Settle(p.Scopes)
	return grant
}

// NewGrant is like [Graph.Grant], for a policy that has been matched already.
func NewGrant(g *Graph, match func(Target) PolicyMatch) *Grant {
	grant := &Grant{AllReads: true, Rules: Rules{}}
	for t := range g.Targets() {
		if m := match(t); m != (PolicyMatch{}) && m.Rule(t) != grant.Rule(t) {
			grant.Rules[t.Key()] = m.Rule(t)
		}
	}
	return grant
}

// Rule returns the rule in force for t, or the zero Rule. A rule that allows no longer
// counts once its action has another method or path, or a stronger effect.
func (g *Grant) Rule(t Target) Rule {
	rule, _ := g.Listed(t)
	same := rule.Method == t.Binding.Method && rule.Path == t.Binding.Path && !t.Action.Effect.StrongerThan(rule.Effect)
	switch {
	case same, rule.Decision == Denied:
		return rule
	case g.AllReads:
		return PolicyMatch{}.Rule(t)
	}
	return Rule{}
}

// Decide returns what becomes of an agent's call of t. An action that mints a
// credential is denied unless it is revealed, since the credential would be lost.
// So is one that is outside a scope. The runtime decides on the arguments.
func (g *Grant) Decide(t Target) Decision {
	rule := g.Rule(t)
	if rule.Decision == "" || t.Action.Mints() && !rule.Reveal || !g.Inside(t) {
		return Denied
	}
	return rule.Decision
}

// Inside reports whether t is inside each of the grant's scopes.
func (g *Grant) Inside(t Target) bool {
	var nameless Graph // settled scopes need no graph's name
	return nameless.Inside(g.Scopes, t)
}

// Reveals reports whether an agent may see the secrets in t's results.
func (g *Grant) Reveals(t Target) bool {
	rule := g.Rule(t)
	return rule.Reveal && rule.Decision != Denied
}

// Narrow denies what p denies, and adds its scopes. It fails if p would widen the grant,
// if p unpins an action, or if it reveals anything under a stored scope.
func (g *Grant) Narrow(graph *Graph, p Policy) error {
	if slices.ContainsFunc(p.Scopes, func(s Scope) bool { return len(s.Unpinned) > 0 }) {
		return errors.New("--unpinned cannot be added to the stored policy")
	}
	if len(g.Scopes) > 0 && slices.ContainsFunc(slices.Collect(graph.Targets()), func(t Target) bool { return graph.matchesAny(p.Reveal, t) }) {
		return errors.New("--reveal cannot be added to the stored policy")
	}
	scopes := slices.Concat(g.Scopes, graph.Settle(p.Scopes))
	if name, clashes := pinnedTwice(scopes); clashes {
		return fmt.Errorf("the stored policy pins %s to another value", name)
	}
	for t := range graph.Targets() {
		asked, held := graph.MatchPolicy(p, t), g.Rule(t)
		granted := held.Decision != "" && held.Decision != Denied
		switch {
		case asked.Deny:
			g.Rules[t.Key()] = asked.Rule(t)
		case asked.Allow && !granted, asked.Reveal && granted && !held.Reveal, asked.Confirmed && held.Decision == ConfirmationRequired:
			return fmt.Errorf("a flag would widen the stored policy, for %s", t.Key())
		}
	}
	g.Scopes = scopes
	return nil
}

// StrongerThan reports whether e changes more than other does.
func (e Effect) StrongerThan(other Effect) bool {
	return slices.Index(Effects, e) > slices.Index(Effects, other)
}
