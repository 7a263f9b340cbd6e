package ir

import (
	"errors"
	"iter"
	"slices"
)

// Select returns a graph with the bindings that match an include pattern (all,
// if there is none) and no exclude pattern, and only the types that they and the webhooks reach.
func (g *Graph) Select(include, exclude []string) (*Graph, error) {
	if len(include)+len(exclude) == 0 {
		return g, nil
	}
	if err := g.CheckPatterns(slices.Concat(include, exclude)...); err != nil {
		return nil, err
	}
	selected := *g
	selected.Actions = nil
	resources := map[string]bool{}
	for _, a := range g.Actions {
		kept := *a
		kept.Bindings = slices.DeleteFunc(slices.Clone(a.Bindings), func(b *Binding) bool {
			t := Target{a, b}
			return len(include) > 0 && !g.matchesAny(include, t) || g.matchesAny(exclude, t)
		})
		if len(kept.Bindings) > 0 {
			selected.Actions = append(selected.Actions, &kept)
			resources[a.Resource] = true
		}
	}
	if len(selected.Actions) == 0 {
		return nil, errors.New("the selection leaves no action; include more or exclude less")
	}
	selected.Resources = slices.DeleteFunc(slices.Clone(g.Resources), func(r Resource) bool { return !resources[r.Name] })
	selected.Webhooks = selected.askedWebhooks()
	selected.Types = selected.ReachedTypes()
	return &selected, nil
}

// askedWebhooks leaves out the callbacks that none of g's operations asks for.
func (g *Graph) askedWebhooks() []Webhook {
	routes := map[string]bool{}
	for t := range g.Targets() {
		routes[t.Binding.Route()] = true
	}
	return slices.DeleteFunc(slices.Clone(g.Webhooks), func(w Webhook) bool {
		return len(w.CallbackOf) > 0 && !slices.ContainsFunc(w.CallbackOf, func(route string) bool { return routes[route] })
	})
}

// ReachedTypes returns those of g's types that are in use.
func (g *Graph) ReachedTypes() map[string]*Type {
	reached := make(map[string]*Type, len(g.Types))
	pending := slices.Collect(g.Roots())
	reach := func(s *Schema) {
		if s.Ref != "" && reached[s.Ref] == nil {
			t := g.Types[s.Ref]
			reached[s.Ref], pending = t, append(pending, t.Schema)
		}
	}
	for len(pending) > 0 {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		s.Walk(reach)
	}
	return reached
}

// Roots yields the schemas that stand outside Types.
func (g *Graph) Roots() iter.Seq[*Schema] {
	return func(yield func(*Schema) bool) {
		for t := range g.Targets() {
			if !yieldSchemas(yield, t.Binding.schemas()...) {
				return
			}
		}
		for _, w := range g.Webhooks {
			if !yieldSchemas(yield, w.Payload) {
				return
			}
		}
	}
}

func (b *Binding) schemas() []*Schema {
	all := make([]*Schema, 0, len(b.Inputs)+len(b.Responses)+4)
	for _, in := range b.Inputs {
		all = append(all, in.Schema)
	}
	if b.Body != nil {
		all = append(all, b.Body.Schema)
	}
	for _, r := range b.Responses {
		all = append(all, r.Schema)
	}
	if b.Result != nil {
		all = append(all, b.Result.Schema)
	}
	if b.Stream != nil {
		all = append(all, b.Stream.Item)
	}
	return append(all, b.Polling.resultSchema())
}

// countUses counts the references to each type that the roots reach.
func (g *Graph) countUses(roots []*Schema) map[string]int {
	uses := map[string]int{}
	for _, root := range roots {
		g.addUses(uses, root)
	}
	return uses
}

// addUses counts the references in root, and in the types that it is the first to reach.
func (g *Graph) addUses(uses map[string]int, root *Schema) {
	pending := append(make([]*Schema, 0, 16), root)
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		next.Walk(func(s *Schema) {
			if s.Ref == "" {
				return
			}
			before := len(uses)
			uses[s.Ref]++
			if len(uses) > before {
				pending = append(pending, g.Types[s.Ref].Schema)
			}
		})
	}
}

// typesReaching returns those of the types that hold a schema that matches, or lead to one through the others.
func (g *Graph) typesReaching(ids iter.Seq[string], matches func(*Schema) bool) map[string]bool {
	found, users := map[string]bool{}, map[string][]string{}
	var pending []string
	for id := range ids {
		g.Types[id].Schema.Walk(func(s *Schema) {
			if s.Ref != "" {
				users[s.Ref] = append(users[s.Ref], id)
			}
			if matches(s) {
				pending = append(pending, id)
			}
		})
	}
	for i := 0; i < len(pending); i++ {
		if id := pending[i]; !found[id] {
			found[id] = true
			pending = append(pending, users[id]...)
		}
	}
	return found
}
