package ir

import (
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
	rule, listed := g.Rules[t.Key()]
	if was, renamed := t.former(); renamed && !listed {
		rule, listed = g.Rules[was.Key()]
		if listed {
			rule.Action = t.Key()
		}
	}
	return rule, listed
}
