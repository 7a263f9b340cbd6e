package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// former returns t under the name that earlier releases derived for it, if that was another.
// Patterns, grants and recordings that were written then keep their meaning through it.
func (t Target) former() (Target, bool) {
	if t.Action.Formerly == "" {
		return Target{}, false
	}
	a, b := *t.Action, *t.Binding
	a.Name, a.Formerly = a.Formerly, ""
	a.ID = strings.TrimSuffix(a.ID, t.Action.Name) + a.Name
	b.ID = BindingID(a.ID, b.OperationID)
	return Target{&a, &b}, true
}

// LookupFormer returns the binding that ref named before its action was renamed.
// A call does not go by such a name, which misled.
func (g *Graph) LookupFormer(ref string) (Target, bool) {
	for t := range g.Targets() {
		if was, renamed := t.former(); renamed {
			names := was.names()
			if slices.Contains(names[:], ref) {
				return t, true
			}
		}
	}
	return Target{}, false
}

// checkWildcard refuses a wildcard that reaches t only by its former name. Whoever wrote
// it then means t, and whoever writes it now does not, so neither answer is safe.
func (g *Graph) checkWildcard(pattern string, t Target) error {
	if !strings.Contains(pattern, "*") || g.matchesNames(pattern, t.names()) {
		return nil
	}
	return fmt.Errorf("the pattern %q used to match %s as %s.%s, which is now named %s; list the actions that you mean by their present names",
		pattern, t.Binding.Route(), t.Action.Resource, t.Action.Formerly, t.Action.Ref())
}

// gains reports whether a wildcard reaches t only by its present name, as "*All" does an action that became DeleteAll.
func (g *Graph) gains(pattern string, t Target) bool {
	was, renamed := t.former()
	return renamed && strings.Contains(pattern, "*") && g.matchesNames(pattern, t.names()) && !g.matchesNames(pattern, was.names())
}

// grantsAny is matchesAny for patterns that give something, which a rename must not widen.
func (g *Graph) grantsAny(patterns []string, t Target) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return g.Matches(pattern, t) && !g.gains(pattern, t) })
}

// CheckWidening reports every wildcard that matches more than it did before an action
// was renamed. It is for patterns that give something: a denial may grow.
func (g *Graph) CheckWidening(patterns ...string) error {
	var errs []error
	for _, pattern := range sortedSet(slices.Clone(patterns)) {
		for t := range g.Targets() {
			if g.gains(pattern, t) {
				errs = append(errs, fmt.Errorf("the pattern %q matches %s as %s, but did not when that was named %s.%s; list the actions that you mean by their present names",
					pattern, t.Binding.Route(), t.Action.Ref(), t.Action.Resource, t.Action.Formerly))
			}
		}
	}
	return errors.Join(errs...)
}

// formerKeys returns, by the key of each renamed binding, the key that it had.
func (g *Graph) formerKeys() map[string]string {
	keys := map[string]string{}
	for t := range g.Targets() {
		if was, renamed := t.former(); renamed {
			keys[t.Key()] = was.Key()
		}
	}
	return keys
}

// Listed returns the rule that the grant holds for t, in force or not.
func (g *Grant) Listed(t Target) (Rule, bool) {
	if len(g.Rules) == 0 {
		return Rule{}, false
	}
	rule, listed := g.Rules[t.Key()]
	if was, renamed := t.former(); renamed && !listed {
		rule, listed = g.Rules[was.Key()]
		if listed {
			rule.Action = t.Key()
		}
	}
	return rule, listed
}
