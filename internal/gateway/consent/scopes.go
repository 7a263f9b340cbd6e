package consent

import (
	"fmt"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

// addScopes gives the draft the scopes of the grant that it replaces, of the app's needs and of the offer.
func (d *Draft) addScopes(g *ir.Graph, o Offer) error {
	given := o.Policy.Scopes
	if o.Needs != nil {
		given = slices.Concat(o.Needs.Scopes, given)
	}
	if err := g.CheckScopes(given); err != nil {
		return err
	}
	d.Terms.Scopes = slices.Clone(o.Held.Scopes)
	for _, scope := range given {
		if !d.Terms.HasScope(scope) {
			d.Terms.Scopes = append(d.Terms.Scopes, scope)
		}
	}
	if err := ir.CheckPins(d.Terms.Scopes); err != nil {
		return fmt.Errorf("%w; a grant keeps the scopes of the one that it replaces, so revoke that first", err)
	}
	d.noteRuledRoutes(g, o.Held)
	return nil
}

func (d *Draft) noteRuledRoutes(g *ir.Graph, held store.Terms) {
	d.Terms.RuledRoutes = map[string][]string{}
	for _, scope := range d.Terms.Scopes {
		for _, rule := range scope.Rules {
			for _, pattern := range rule.Actions {
				routes := slices.Clone(held.RuledRoutes[pattern])
				targets, _ := g.Match(pattern) // a held pattern may match nothing any more
				for _, t := range targets {
					routes = append(routes, t.Binding.Route())
				}
				slices.Sort(routes)
				d.Terms.RuledRoutes[pattern] = slices.Compact(routes)
			}
		}
	}
}
