package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Matches reports whether a PATTERN matches t: its "Resource.Action", one of
// its ids or its route, after an optional "name:" of the graph. Matching is
// case-sensitive, and "*" is the only wildcard. An action's former name counts too.
// A preset such as "effect:Reversible" matches the actions of exactly that effect.
func (g *Graph) Matches(pattern string, t Target) bool { return g.matchesAny([]string{pattern}, t) }

const presetPrefix = "effect:"

// preset returns the effect that a pattern selects, or "".
func (g *Graph) preset(pattern string) Effect {
	for _, spelling := range [...]string{pattern, strings.TrimPrefix(pattern, g.Name+":")} {
		name, found := strings.CutPrefix(spelling, presetPrefix)
		if found && slices.Contains(Effects, Effect(name)) {
			return Effect(name)
		}
	}
	return ""
}

func (g *Graph) matchesNames(pattern string, names names) bool {
	local, qualified := strings.CutPrefix(pattern, g.Name+":")
	for i, name := range names {
		if i != bareName && (Glob(pattern, name) || qualified && Glob(local, name)) {
			return true
		}
	}
	return false
}

func (g *Graph) matchesAny(patterns []string, t Target) bool {
	if len(patterns) == 0 {
		return false
	}
	names := t.names()
	was, renamed := t.former()
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if effect := g.preset(pattern); effect != "" {
			return effect == t.Action.Effect
		}
		return g.matchesNames(pattern, names) || renamed && g.matchesNames(pattern, was.names())
	})
}

// Glob reports whether name matches a pattern in which "*" stands for any text.
func Glob(pattern, name string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, head)
	for ok {
		head, rest, wild = strings.Cut(rest, "*")
		if !wild {
			return strings.HasSuffix(name, head)
		}
		_, name, ok = strings.Cut(name, head)
	}
	return false
}

// Match returns the bindings that a pattern matches. Matching nothing is an
// error, except for a lone "*" and a preset, since a misspelt pattern would deny nothing.
func (g *Graph) Match(pattern string) ([]Target, error) {
	var matched []Target
	for t := range g.Targets() {
		if !g.Matches(pattern, t) {
			continue
		}
		if err := g.checkWildcard(pattern, t); err != nil {
			return nil, err
		}
		matched = append(matched, t)
	}
	if len(matched) == 0 && pattern != "*" && g.preset(pattern) == "" {
		return nil, fmt.Errorf("the pattern %q matches no action%s", pattern, suggestion(g.nearestPattern(pattern)))
	}
	return matched, nil
}

func (g *Graph) nearestPattern(pattern string) string {
	var all []string
	for _, effect := range Effects {
		all = append(all, presetPrefix+string(effect))
	}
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
