package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Matches reports whether a PATTERN matches t: its "Resource.Action", one of
// its ids or its route, after an optional "name:" of the graph. Matching is
// case-sensitive, and "*" is the only wildcard.
func (g *Graph) Matches(pattern string, t Target) bool {
	local, qualified := strings.CutPrefix(pattern, g.Name+":")
	for i, name := range t.names() {
		if i != bareName && (Glob(pattern, name) || qualified && Glob(local, name)) {
			return true
		}
	}
	return false
}

func (g *Graph) matchesAny(patterns []string, t Target) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return g.Matches(pattern, t) })
}

// Glob reports whether name matches a pattern in which "*" stands for any text.
func Glob(pattern, name string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, head)
	for ok {
		if head, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, head)
		}
		_, name, ok = strings.Cut(name, head)
	}
	return false
}

// Match returns the bindings that a pattern matches. Matching nothing is an
// error, except for a lone "*", since a misspelt pattern would deny nothing.
func (g *Graph) Match(pattern string) ([]Target, error) {
	var matched []Target
	for t := range g.Targets() {
		if g.Matches(pattern, t) {
			matched = append(matched, t)
		}
	}
	if len(matched) == 0 && pattern != "*" {
		return nil, fmt.Errorf("the pattern %q matches no action%s", pattern, suggestion(g.nearestPattern(pattern)))
	}
	return matched, nil
}

func (g *Graph) nearestPattern(pattern string) string {
	var all []string
	for t := range g.Targets() {
		if t.Action.Name == pattern {
			return t.Action.Ref()
		}
		all = append(all, t.Action.Ref(), t.Action.Resource+".*", t.Binding.OperationID, t.Binding.Route())
	}
	return Nearest(pattern, all)
}

// CheckPatterns reports every pattern that matches nothing.
func (g *Graph) CheckPatterns(patterns ...string) error {
	var errs []error
	for _, pattern := range patterns {
		_, err := g.Match(pattern)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// A Policy is the patterns given at generation. The zero Policy is read-only.
type Policy struct {
	Allow, Confirmed, Deny []string
	Reveal                 []string // the actions whose secrets an agent may see
}

// Patterns returns all of p's patterns.
func (p Policy) Patterns() []string { return slices.Concat(p.Allow, p.Confirmed, p.Deny, p.Reveal) }

// A Grant is what a policy's patterns say of one binding.
type Grant struct {
	Allow     bool `json:"allow,omitempty"`
	Confirmed bool `json:"confirmed,omitempty"`
	Deny      bool `json:"deny,omitempty"`
	Reveal    bool `json:"reveal,omitempty"`
}

// Grant returns what p says of t.
func (g *Graph) Grant(p Policy, t Target) Grant {
	return Grant{g.matchesAny(p.Allow, t), g.matchesAny(p.Confirmed, t), g.matchesAny(p.Deny, t), g.matchesAny(p.Reveal, t)}
}

// A Decision is what becomes of a call, in the audit log's words.
type Decision string

// The decisions.
const (
	Denied      Decision = "deny"
	Unconfirmed Decision = "confirmation_required"
	Allowed     Decision = "allow"
)

// Decide returns what becomes of a call of a under the grant. Confirming never
// allows, and denying covers reads too.
func (g Grant) Decide(a *Action) Decision {
	switch {
	case g.Deny || a.Effect != Stateless && !g.Allow:
		return Denied
	case a.RequiresConfirmation && !g.Confirmed:
		return Unconfirmed
	}
	return Allowed
}

// DecideForAgent is like Decide, but also denies an action that would mint a
// credential which the agent may not see, and which would thus be lost.
func (g Grant) DecideForAgent(a *Action) Decision {
	if a.Mints() && !g.Reveal {
		return Denied
	}
	return g.Decide(a)
}
