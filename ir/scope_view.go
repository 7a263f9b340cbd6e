package ir

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// Narrowed returns the view that agents and typed clients get of g under scopes. Pinned inputs are
// gone, though a path still names them. A rule that denies is part of its input's schema, and makes
// the input required. Every action is there under its key, inside or not. Without a pin or a rule it is g.
//
// A view only informs. The runtimes enforce scopes, from the table of the whole graph.
func (g *Graph) Narrowed(scopes []Scope) *Graph {
	g = g.Whole()
	if !slices.ContainsFunc(scopes, func(s Scope) bool { return len(s.Pin)+len(s.Rules) > 0 }) {
		return g
	}
	view := *g
	view.whole, view.Types, view.Actions = g, map[string]*Type{}, make([]*Action, len(g.Actions))
	maps.Copy(view.Types, g.Types)
	for i, a := range g.Actions {
		narrowed := *a
		narrowed.Bindings = make([]*Binding, len(a.Bindings))
		for j, b := range a.Bindings {
			narrowed.Bindings[j] = view.narrowBinding(scopes, Target{a, b})
		}
		view.Actions[i] = &narrowed
	}
	view.Types = view.ReachedTypes()
	return &view
}

// Whole returns the graph that g is a view of, or else g.
func (g *Graph) Whole() *Graph { return cmp.Or(g.whole, g) }

// Whole returns the binding that b is a view of, or else b.
func (b *Binding) Whole() *Binding { return cmp.Or(b.whole, b) }

// Outside reports whether b is in a view whose scopes deny it, because it does not take every pin.
func (b *Binding) Outside() bool { return b.outside }

// A narrower changes the copy of one binding, and adds the types that it makes to the view.
type narrower struct {
	view *Graph
	t    Target
	b    *Binding
}

func (g *Graph) narrowBinding(scopes []Scope, t Target) *Binding {
	b := *t.Binding
	b.whole, b.outside = t.Binding, !g.Inside(scopes, t)
	b.Inputs = slices.DeleteFunc(slices.Clone(b.Inputs), func(in *Input) bool { return isPinned(scopes, in) })
	n := narrower{g, t, &b}
	for _, rule := range g.RulesFor(scopes, t) {
		if rule.denies() {
			for _, name := range slices.Sorted(maps.Keys(rule.Inputs)) {
				n.applyRule(name, rule.Inputs[name])
			}
		}
	}
	if !slices.Equal(b.Inputs, t.Binding.Inputs) {
		n.followInputs()
	} else if !b.outside {
		return t.Binding
	}
	return &b
}

func isPinned(scopes []Scope, in *Input) bool {
	for _, s := range scopes {
		for name := range s.Pin {
			if in.Takes(name) {
				return true
			}
		}
	}
	return false
}

func (n narrower) applyRule(name string, schema Value) {
	in, path := n.b.inputPath(name)
	rule, err := RuleSchema(schema)
	if in == nil || err != nil {
		return // the input is pinned, or CheckPolicy has spoken
	}
	narrowed := *in
	narrowed.Required = true
	narrowed.Schema = n.narrow(in.Schema, []string{in.Name}, path, rule)
	note := "By policy, " + name + " must " + demand(schema) + "."
	narrowed.Description = strings.TrimSpace(note + " " + cmp.Or(in.Description, in.Schema.Description, n.view.Resolve(in.Schema).Description))
	if !n.view.CanSend(narrowed.Schema, narrowed.Example) {
		narrowed.Example = ""
	}
	n.b.Inputs[slices.Index(n.b.Inputs, in)] = &narrowed
}

// narrow returns s with the rule merged into what lies at path. The trail leads from the input to s.
func (n narrower) narrow(s *Schema, trail, path []string, rule *Schema) *Schema {
	const deepest = 24 // a list of itself has no end
	if len(trail) > deepest {
		return s
	}
	own := n.open(s)
	if only := n.onlyVariant(own, rule); only != nil && len(path) == 0 {
		return n.narrow(only, trail, nil, rule)
	}
	switch {
	case own.Union != nil && len(path) > 0:
		union := *own.Union
		union.Variants = slices.Clone(union.Variants)
		for i, v := range union.Variants {
			union.Variants[i].Schema = n.narrow(v.Schema, append(slices.Clip(trail), v.Name), path, rule)
		}
		own.Union = &union
	case len(path) == 0:
		n.merge(own, trail, rule)
	case own.Items != nil:
		own.Items = n.narrow(own.Items, append(slices.Clip(trail), "item"), path, rule)
	case own.Kind != Object && own.Kind != Any:
		return s
	default:
		n.narrowMember(own, trail, path, rule)
	}
	return n.name(own, s, trail)
}

// onlyVariant returns the one variant of a union that has a type that the rule speaks of, or nil.
func (n narrower) onlyVariant(s, rule *Schema) *Schema {
	if s.Union == nil || !rule.isPlainRule() {
		return nil
	}
	left := slices.DeleteFunc(slices.Clone(s.Union.Variants), func(v Variant) bool {
		kinds := n.view.jsonTypes(v.Schema)
		return kinds != nil && !slices.ContainsFunc(kinds, func(k Kind) bool { return slices.Contains(rule.impliedKinds(), k) })
	})
	if len(left) != 1 {
		return nil
	}
	return left[0].Schema
}

func (n narrower) narrowMember(own *Schema, trail, path []string, rule *Schema) {
	i := slices.IndexFunc(own.Properties, func(p Property) bool { return p.Name == path[0] })
	if i < 0 { // a map keeps its type
		for _, name := range slices.Backward(path) {
			rule = &Schema{Properties: []Property{{name, rule}}, Required: []string{name}}
		}
		own.AllOf = append(slices.Clip(own.AllOf), rule)
		return
	}
	own.Properties = slices.Clone(own.Properties)
	own.Properties[i].Schema = n.narrow(own.Properties[i].Schema, append(slices.Clip(trail), path[0]), path[1:], rule)
	if !own.Requires(path[0]) {
		own.Required = append(slices.Clip(own.Required), path[0])
	}
}

// open returns a copy of what s stands for, which may be changed. What a rule names is never null or left to a default.
func (n narrower) open(s *Schema) *Schema {
	own, constraints := *n.view.Resolve(s), Constraints{}
	if own.Constraints != nil {
		constraints = *own.Constraints
	}
	own.Constraints, own.Description = &constraints, cmp.Or(s.Description, own.Description)
	own.Secret, own.WriteOnly = own.Secret || s.Secret, own.WriteOnly || s.WriteOnly
	own.OrNull, own.OrBlank, own.NeverNull, own.Default, own.Example = false, false, true, "", ""
	return &own
}

// name returns own in the normal form: as a new type, if it must be one. It stands in for was.
func (n narrower) name(own, was *Schema, trail []string) *Schema {
	if own.Constraints != nil && reflect.ValueOf(*own.Constraints).IsZero() {
		own.Constraints = nil
	}
	if own.Union == nil && len(own.Enum)+len(own.Properties) == 0 {
		return own
	}
	path := slices.Concat([]string{n.t.Action.Ref()}, trail)
	if old := n.view.Types[was.Ref]; old != nil && old.Anonymous && old.Path[0] == path[0] {
		path = old.Path // no other action has it
	}
	id := n.t.Key() + "/policy/" + strings.Join(trail, "/")
	n.view.Types[id] = &Type{Path: path, Anonymous: true, Schema: own}
	return &Schema{Ref: id, Description: own.Description, Secret: own.Secret, WriteOnly: own.WriteOnly, NeverNull: true}
}

// merge adds a rule to own. What has no place of its own there is kept under allOf.
func (n narrower) merge(own *Schema, trail []string, rule *Schema) {
	if own.Union != nil || rule.Constraints == nil {
		own.AllOf = append(slices.Clip(own.AllOf), rule)
		return
	}
	rest, constraints := *rule, *rule.Constraints
	rest.Constraints, rest.Title, rest.Description = &constraints, "", ""
	if own.Kind == Any && len(own.Enum) == 0 || own.Kind == rest.Kind || own.Kind == Number && rest.Kind == Integer {
		own.Kind, rest.Kind = rest.Kind, Any
	}
	mergeBounds(own.Constraints, &constraints)
	if own.Pattern == "" {
		own.Pattern, rest.Pattern = rest.Pattern, ""
	}
	if own.Items != nil && rest.Items != nil && len(own.PrefixItems)+len(rest.PrefixItems) == 0 {
		own.Items, rest.Items = n.narrow(own.Items, append(slices.Clip(trail), "item"), nil, rest.Items), nil
	}
	if values := n.admitted(own, rest.Enum); len(values) > 0 {
		own.Enum, own.OpenEnum, rest.Enum = values, false, nil
	}
	if reflect.ValueOf(constraints).IsZero() {
		rest.Constraints = nil
	}
	if !reflect.ValueOf(rest).IsZero() {
		own.AllOf = append(slices.Clip(own.AllOf), &rest)
	}
}

// admitted returns the distinct values that a string or a number of s may be.
func (n narrower) admitted(s *Schema, values []Value) (kept []Value) {
	for _, v := range values {
		f := &fitter{g: n.view, sent: true}
		if (s.Kind == String || s.Kind == Integer || s.Kind == Number) && f.fits(s, v.decode()) && !slices.Contains(kept, v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// mergeBounds moves to own those of a rule's bounds of which the tighter one says all.
func mergeBounds(own, rule *Constraints) {
	have := own.Bounds()
	for i, bound := range rule.Bounds() {
		unordered := bound.Keyword == "multipleOf" && *have[i].Value != "" || strings.HasSuffix(bound.Keyword, "Contains")
		if *bound.Value == "" || unordered {
			continue
		}
		if *have[i].Value == "" || bound.IsWithin(*have[i].Value) {
			*have[i].Value = *bound.Value
		}
		*bound.Value = ""
	}
}

// IsWithin reports whether b is set, and admits no more than the same keyword does with another value.
func (b Bound) IsWithin(other json.Number) bool {
	x, xOK := new(big.Rat).SetString(string(*b.Value))
	y, yOK := new(big.Rat).SetString(string(other))
	switch {
	case !xOK || !yOK:
		return false
	case b.Keyword == "multipleOf":
		return y.Sign() != 0 && x.Quo(x, y).IsInt()
	case strings.Contains(strings.ToLower(b.Keyword), "min"):
		return x.Cmp(y) >= 0
	}
	return x.Cmp(y) <= 0
}

// followInputs brings the body in line with the inputs.
func (n narrower) followInputs() {
	isChanged := func(in *Input) bool { return in.isBody() && !slices.Contains(n.b.Inputs, in) }
	if !slices.ContainsFunc(n.t.Binding.Inputs, isChanged) {
		return
	}
	body := *n.b.Body
	n.b.Body = &body
	body.Required = body.Required || slices.ContainsFunc(n.b.Inputs, func(in *Input) bool { return in.isBody() && in.Required })
	if body.Flat {
		body.Schema = n.flatBody(body.Schema, []string{"body"})
		kept := slices.DeleteFunc(Split([]byte(body.Example)), func(m Member) bool { return n.field(m.Key) == nil })
		body.Example = Value(Join('{', kept))
	} else if i := slices.IndexFunc(n.b.Inputs, (*Input).isBody); i >= 0 {
		body.Schema = n.b.Inputs[i].Schema
	}
	if body.Example == "{}" || !n.view.CanSend(body.Schema, body.Example) {
		body.Example = ""
	}
	for i, in := range n.b.Inputs {
		if body.Required && in.In == InField && !in.Required && n.view.Resolve(body.Schema).Requires(in.Wire) {
			required := *in
			required.Required, n.b.Inputs[i] = true, &required
		}
	}
}

func fieldOf(inputs []*Input, wire string) *Input {
	if i := slices.IndexFunc(inputs, func(in *Input) bool { return in.In == InField && in.Wire == wire }); i >= 0 {
		return inputs[i]
	}
	return nil
}

func (n narrower) field(wire string) *Input { return fieldOf(n.b.Inputs, wire) }

// flatBody returns a flattened body's schema without the fields that are pinned, and with the others as the inputs have them.
func (n narrower) flatBody(s *Schema, trail []string) *Schema {
	own := n.open(s)
	own.Properties, own.Required = nil, slices.Clone(own.Required)
	for _, p := range n.view.Resolve(s).Properties {
		was, is := fieldOf(n.t.Binding.Inputs, p.Name), n.field(p.Name)
		if was != is {
			own.Required = slices.DeleteFunc(own.Required, func(name string) bool { return name == p.Name })
		}
		switch {
		case was == is:
			own.Properties = append(own.Properties, p)
		case is != nil:
			own.Properties, own.Required = append(own.Properties, Property{p.Name, is.Schema}), append(own.Required, p.Name)
		}
	}
	if own.Union != nil {
		union := *own.Union
		union.Variants = slices.Clone(union.Variants)
		for i, v := range union.Variants {
			union.Variants[i].Schema = n.flatBody(v.Schema, append(slices.Clip(trail), v.Name))
		}
		own.Union = &union
	}
	return n.name(own, s, trail)
}
