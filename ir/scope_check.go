package ir

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// A Place is one thing that a policy names.
type Place struct {
	Kind PlaceKind
	Text string
}

// A PlaceKind says what a policy names.
type PlaceKind int

// The kinds of place.
const (
	PatternPlace PlaceKind = iota
	PinPlace
	InputPlace // its Text is from [InputPlaceText]
	HidePlace
)

// InputPlaceText tells apart the rules that name one input.
func InputPlaceText(rule InputRule, input string) string {
	return fmt.Sprintf("%q %q %s", rule.Actions, input, rule.Inputs[input])
}

// CodePolicy is the code of the findings about a policy.
const CodePolicy = "config.value"

// CheckPolicy reports what p names that none of the graphs has, and what no call could satisfy.
// A finding has a position if p.Places does.
func CheckPolicy(p Policy, graphs ...*Graph) Findings {
	c := &policyChecker{graphs: graphs, places: p.Places}
	for _, pattern := range sortedSet(p.Patterns()) {
		c.pattern(pattern)
	}
	for _, pattern := range sortedSet(p.Giving()) {
		for _, g := range graphs {
			if err := g.CheckWidening(pattern); err != nil {
				c.fail(Place{PatternPlace, pattern}, "%v", err)
			}
		}
	}
	c.findings = append(c.findings, CheckPins(p.Scopes, p.Places)...)
	for _, s := range p.Scopes {
		if !s.Checked {
			c.scope(s)
		}
	}
	return c.findings
}

// CheckPins is the part of [CheckPolicy] that needs no graph: it reports a name that is pinned to two values.
func CheckPins(scopes []Scope, places map[Place]Position) (findings Findings) {
	if name, clashes := pinnedTwice(scopes); clashes {
		findings.Add(Error, places[Place{PinPlace, name}], CodePolicy, "%s is pinned to two values; policies add up, so keep one", name)
	}
	return findings
}

type policyChecker struct {
	graphs   []*Graph
	places   map[Place]Position
	findings Findings
}

func (c *policyChecker) fail(at Place, format string, args ...any) {
	c.findings.Add(Error, c.places[at], CodePolicy, format, args...)
}

func (c *policyChecker) targets() iter.Seq2[*Graph, Target] {
	return func(yield func(*Graph, Target) bool) {
		for _, g := range c.graphs {
			for t := range g.Targets() {
				if !yield(g, t) {
					return
				}
			}
		}
	}
}

func (c *policyChecker) pattern(pattern string) (matches bool) {
	var fault error
	for _, g := range c.graphs {
		_, err := g.Match(pattern)
		if err == nil {
			return true
		}
		if fault == nil || strings.HasPrefix(pattern, g.Name+":") {
			fault = err
		}
	}
	c.fail(Place{PatternPlace, pattern}, "%v", fault)
	return false
}

func (c *policyChecker) scope(s Scope) {
	faults := len(c.findings)
	for _, name := range slices.Sorted(maps.Keys(s.Pin)) {
		c.pin(name, s.Pin[name])
	}
	for _, pattern := range s.Unpinned {
		if len(s.Pin) == 0 {
			c.fail(Place{PatternPlace, pattern}, "%q is unpinned, but this policy has no pin, and it cannot lift another policy's; put it beside the pin", pattern)
		} else if !c.graphs[0].isRawRoute(pattern) {
			c.pattern(pattern)
		}
	}
	if len(c.findings) == faults {
		c.someInside(s)
	}
	for _, rule := range s.Rules {
		c.rule(rule)
	}
	if len(s.Hide) > 0 {
		c.hidden(s.Hide)
	}
}

func (c *policyChecker) pin(name string, value Value) {
	at := Place{PinPlace, name}
	if PinText(value) == "" || value == "null" || value[0] == '[' || value[0] == '{' {
		c.fail(at, "the pin %s needs one value, such as a name or a number", name)
		return
	}
	var names []string
	var refuser string
	for g, t := range c.targets() {
		for _, in := range t.Binding.Inputs {
			switch {
			case !in.Takes(name):
				names = append(names, in.Name)
			case g.mayTakeText(in.Schema, PinText(value)):
				return
			default:
				refuser = cmp.Or(refuser, t.Ref())
			}
		}
	}
	if refuser != "" {
		c.fail(at, "no action accepts %s as its %s; `tangram-gen inspect SOURCE --action %s` lists what one of them accepts", value, name, refuser)
		return
	}
	c.fail(at, "no action takes an input named %q, so it cannot be pinned%s", name, didYouMean(name, names))
}

// mayTakeText reports whether text, as it is or as the number or boolean that it spells, is not plainly refused by s.
func (g *Graph) mayTakeText(s *Schema, text string) bool {
	values := []any{text}
	if json.Valid([]byte(text)) && !strings.ContainsAny(text[:1], `"[{n `) {
		values = append(values, Value(text).decode())
	}
	return slices.ContainsFunc(values, func(value any) bool {
		f := &fitter{g: g, sent: true}
		return f.fits(s, value) || f.unsure
	})
}

func (c *policyChecker) someInside(s Scope) {
	for g, t := range c.targets() {
		if g.Inside([]Scope{s}, t) {
			return
		}
	}
	if names := slices.Sorted(maps.Keys(s.Pin)); len(names) > 0 {
		c.findings.Add(Warning, c.places[Place{PinPlace, names[0]}], CodePolicy,
			"no action takes %s together, so every action is denied; pin less, or list some as unpinned", joinWords(names, "and"))
	}
}

func didYouMean(name string, candidates []string) string {
	if nearest := Nearest(name, sortedSet(candidates)); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return "; `tangram-gen inspect SOURCE --action REF --json` lists an action's inputs and results"
}

func (c *policyChecker) rule(rule InputRule) {
	matches := len(rule.Actions) > 0
	for _, pattern := range rule.Actions {
		matches = c.pattern(pattern) && matches
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Inputs)) {
		at := Place{InputPlace, InputPlaceText(rule, name)}
		if _, err := RuleSchema(rule.Inputs[name]); err != nil {
			c.fail(at, "in the rule for %s: %v", name, err)
		}
		if matches {
			c.ruleInput(at, rule, name)
		}
	}
}

func (c *policyChecker) ruleInput(at Place, rule InputRule, name string) {
	var lacking, names []string
	had := false
	for g, t := range c.targets() {
		if !g.matchesAny(rule.Actions, t) {
			continue
		}
		if others, has := g.findInputPath(t.Binding, name); has {
			had = true
		} else {
			lacking, names = append(lacking, t.Ref()), append(names, others...)
		}
	}
	switch {
	case len(lacking) == 0 && !had:
		c.anyInput(at, name) // a preset may match nothing yet
	case len(lacking) == 0:
	case !had:
		c.fail(at, "%s has no input %q%s", joinWords(rule.Actions, "or"), name, didYouMean(name, names))
	default:
		c.findings.Add(Warning, c.places[at], CodePolicy,
			"the rule needs the input %q, so no call of %s can pass it; name only the actions that have that input", name, someOf(lacking, "or"))
	}
}

// anyInput reports an input that no action at all has.
func (c *policyChecker) anyInput(at Place, name string) {
	var names []string
	for g, t := range c.targets() {
		others, has := g.findInputPath(t.Binding, name)
		if has {
			return
		}
		names = append(names, others...)
	}
	c.fail(at, "no action has an input %q%s", name, didYouMean(name, names))
}

// inputPath splits what a rule names into an input and a path in it. The longest name wins.
func (b *Binding) inputPath(name string) (*Input, []string) {
	parts := strings.Split(name, ".")
	for n := len(parts); n > 0; n-- {
		if in := b.Input(strings.Join(parts[:n], ".")); in != nil {
			return in, parts[n:]
		}
	}
	return nil, nil
}

// findInputPath reports whether b has what a rule names. If not, it returns the names that it has where the path was lost.
func (g *Graph) findInputPath(b *Binding, name string) (others []string, has bool) {
	in, path := b.inputPath(name)
	if in == nil {
		for _, in := range b.Inputs {
			others = append(others, in.Name)
			for member := range g.members([]*Schema{in.Schema}) {
				others = append(others, in.Name+"."+member)
			}
		}
		return others, false
	}
	schemas := []*Schema{in.Schema}
	for i, step := range path {
		members := g.members(schemas)
		if members[step] == nil {
			for member := range members {
				others = append(others, strings.Join(slices.Concat([]string{in.Name}, path[:i], []string{member}, path[i+1:]), "."))
			}
			return others, slices.ContainsFunc(schemas, g.holdsAnyName)
		}
		schemas = members[step]
	}
	return nil, true
}

// members returns, by name, the declared members of the schemas, through lists and alternatives.
func (g *Graph) members(schemas []*Schema) map[string][]*Schema {
	members, seen := map[string][]*Schema{}, map[*Schema]bool{}
	for pending := slices.Clone(schemas); len(pending) > 0; {
		s := g.Resolve(pending[0])
		pending = pending[1:]
		if seen[s] {
			continue
		}
		seen[s] = true
		for _, p := range s.Properties {
			members[p.Name] = append(members[p.Name], p.Schema)
		}
		pending = slices.AppendSeq(pending, s.Applied())
		if s.Items != nil {
			pending = append(pending, s.Items)
		}
	}
	return members
}

// holdsAnyName reports whether s is a map, or says nothing of its members.
func (g *Graph) holdsAnyName(s *Schema) bool {
	return slices.ContainsFunc(g.alternatives(s, true), func(s *Schema) bool {
		if s.AdditionalProperties != nil {
			return s.AdditionalProperties.Kind != Never || len(s.PatternProperties) > 0
		}
		return s.Union == nil && len(s.Properties)+len(s.Enum) == 0 && (s.Kind == Object || s.Kind == Any)
	})
}

func (c *policyChecker) hidden(fields []string) {
	results := make([]map[string][]*Schema, len(c.graphs))
	for i, g := range c.graphs {
		results[i] = g.resultMembers()
	}
	for _, field := range fields {
		var names []string
		has := false
		for i, g := range c.graphs {
			others, found := g.findField(results[i], field)
			names, has = append(names, others...), has || found
		}
		if !has {
			c.fail(Place{HidePlace, field}, "no result has a field %q, so it cannot be hidden%s", field, didYouMean(field, names))
		}
	}
}

// resultMembers returns, by name, the members that answers and events have at any depth.
func (g *Graph) resultMembers() map[string][]*Schema {
	var roots []*Schema
	for t := range g.Targets() {
		answers := *t.Binding
		answers.Inputs, answers.Body = nil, nil
		roots = append(roots, answers.schemas()...)
		for _, r := range answers.Responses {
			for _, name := range r.Fields {
				roots = append(roots, &Schema{Properties: []Property{{Name: name, Schema: &Schema{}}}})
			}
		}
	}
	for _, w := range g.Webhooks {
		roots = append(roots, w.Payload)
	}
	roots = slices.DeleteFunc(roots, func(s *Schema) bool { return s == nil })
	for id := range g.countUses(roots) {
		roots = append(roots, g.Types[id].Schema)
	}
	members := map[string][]*Schema{}
	for _, root := range roots {
		root.Walk(func(s *Schema) {
			for _, p := range s.Properties {
				members[p.Name] = append(members[p.Name], p.Schema)
			}
		})
	}
	return members
}

// findField is [Graph.findInputPath] for a hidden field, which starts at one of the members.
func (g *Graph) findField(members map[string][]*Schema, field string) (others []string, has bool) {
	if members[field] != nil {
		return nil, true
	}
	path := strings.Split(field, ".")
	var schemas []*Schema
	for i, step := range path {
		if members[step] == nil {
			for member := range members {
				others = append(others, strings.Join(slices.Concat(path[:i], []string{member}, path[i+1:]), "."))
			}
			return others, step != "" && slices.ContainsFunc(schemas, g.holdsAnyName)
		}
		schemas = members[step]
		members = g.members(schemas)
	}
	return nil, true
}
