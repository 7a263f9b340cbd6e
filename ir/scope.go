package ir

import (
	"maps"
	"slices"
	"strings"
)

// A Scope is what one policy says about arguments and results. A call must satisfy each of its
// scopes on its own, so no later one can loosen an earlier one. Its JSON is the same in call
// tables and in grants, and the runtimes enforce it.
type Scope struct {
	// Pin holds inputs that have one value. An action that does not take them all is denied.
	Pin map[string]Value `json:"pin,omitempty"`
	// Unpinned are patterns of the actions that need not take every pin of this scope.
	Unpinned []string    `json:"unpinned,omitempty"`
	Rules    []InputRule `json:"rules,omitempty"`
	// Hide holds the fields, or dotted paths of fields, that no result shows at any depth.
	Hide []string `json:"hide,omitempty"`

	// Checked means that its names were found before actions were selected, so [CheckPolicy] does not look again.
	Checked bool `json:"-"`
}

// IsZero reports whether s says nothing.
func (s Scope) IsZero() bool { return len(s.Pin)+len(s.Unpinned)+len(s.Rules)+len(s.Hide) == 0 }

// An InputRule limits the inputs of some actions. It never allows one.
type InputRule struct {
	Actions []string `json:"actions"` // patterns
	// Inputs holds a JSON Schema for each input, or dotted path into one, that must be present and pass.
	Inputs    map[string]Value `json:"inputs"`
	Otherwise Otherwise        `json:"otherwise,omitempty"`
}

// Otherwise is what becomes of a call that breaks a rule.
type Otherwise string

// The outcomes. The zero value denies too.
const (
	OtherwiseDeny    Otherwise = "deny"
	OtherwiseConfirm Otherwise = "confirm"
)

func (r InputRule) denies() bool { return r.Otherwise != OtherwiseConfirm }

// PinText returns a pin's value as it is compared: 7 and "7" are the same.
func PinText(v Value) string {
	if text, isText := v.Text(); isText {
		return text
	}
	return string(v)
}

// Takes reports whether the input is one that a pin of that name fixes.
func (in *Input) Takes(pin string) bool {
	return in.In != InBody && in.In != InContentType && in.In != InQueryString && (in.Name == pin || in.Wire == pin)
}

// Inside reports whether t takes every pin of each scope, or is unpinned by it. An action that does not is denied.
func (g *Graph) Inside(scopes []Scope, t Target) bool {
	return !slices.ContainsFunc(scopes, func(s Scope) bool { return len(s.Untaken(t)) > 0 && !g.matchesAny(s.Unpinned, t) })
}

// RulesFor returns the rules of the scopes that name t.
func (g *Graph) RulesFor(scopes []Scope, t Target) (rules []InputRule) {
	for _, s := range scopes {
		for _, rule := range s.Rules {
			if g.matchesAny(rule.Actions, t) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// Untaken returns the sorted names of the pins that t does not take.
func (s Scope) Untaken(t Target) (names []string) {
	for name := range s.Pin {
		if !slices.ContainsFunc(t.Binding.Whole().Inputs, func(in *Input) bool { return in.Takes(name) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// pinnedTwice returns a name that the scopes pin to two values.
func pinnedTwice(scopes []Scope) (name string, found bool) {
	values := map[string]string{}
	for _, s := range scopes {
		for _, name := range slices.Sorted(maps.Keys(s.Pin)) {
			if earlier, pinned := values[name]; pinned && earlier != PinText(s.Pin[name]) {
				return name, true
			}
			values[name] = PinText(s.Pin[name])
		}
	}
	return "", false
}

// Settle returns scopes as a grant keeps them, so that a later graph cannot widen them. What is
// unpinned is the operations that match now, and a rule covers those that match now as well as
// its patterns. Schemas are in the runtimes' dialect.
func (g *Graph) Settle(scopes []Scope) (settled []Scope) {
	for _, s := range portableScopes(scopes) {
		raw := slices.DeleteFunc(slices.Clone(s.Unpinned), func(pattern string) bool { return !g.isRawRoute(pattern) })
		s.Unpinned = append(g.operations(s.Unpinned), raw...)
		rules := s.Rules
		s.Rules = nil
		for _, rule := range rules {
			matched := g.operations(rule.Actions)
			if len(matched) == 0 && !slices.ContainsFunc(rule.Actions, func(pattern string) bool { return pattern == "*" || g.preset(pattern) != "" }) {
				continue // it is for another of the sources that are served together
			}
			rule.Actions = slices.Concat(rule.Actions, slices.DeleteFunc(matched, func(route string) bool { return slices.Contains(rule.Actions, route) }))
			s.Rules = append(s.Rules, rule)
		}
		if !s.IsZero() {
			settled = append(settled, s)
		}
	}
	return settled
}

// operations returns a pattern for each binding that matches, which names it alone: its route, unless that holds a wildcard.
func (g *Graph) operations(patterns []string) (exact []string) {
	for t := range g.Targets() {
		switch {
		case !g.matchesAny(patterns, t):
		case strings.Contains(t.Binding.Path, "*"):
			exact = append(exact, t.Ref())
		default:
			exact = append(exact, t.Binding.Route())
		}
	}
	return sortedSet(exact)
}

// isRawRoute reports whether a pattern is a "METHOD /path" that no action has, and so is for raw requests.
func (g *Graph) isRawRoute(pattern string) bool {
	method, _, found := strings.Cut(pattern, " /")
	return found && IsToken(method) && method == strings.ToUpper(method) && len(g.operations([]string{pattern})) == 0
}

// portableScopes returns scopes with their rules' regular expressions as the runtimes read them.
func portableScopes(scopes []Scope) []Scope {
	scopes = slices.Clone(scopes)
	for i := range scopes {
		scopes[i].Rules = slices.Clone(scopes[i].Rules)
		for j, rule := range scopes[i].Rules {
			inputs := make(map[string]Value, len(rule.Inputs))
			for name, schema := range rule.Inputs {
				inputs[name] = Value(portableSchema([]byte(schema)))
			}
			scopes[i].Rules[j].Inputs = inputs
		}
	}
	return scopes
}

// HiddenFields returns the fields that any of the scopes hides.
func HiddenFields(scopes []Scope) (fields []string) {
	for _, s := range scopes {
		fields = append(fields, s.Hide...)
	}
	return fields
}
