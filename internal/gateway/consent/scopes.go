package consent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// addScopes gives the draft the scopes of the grant that it replaces, of the app's needs and of the offer.
func (d *Draft) addScopes(g *ir.Graph, o Offer) error {
	policy := o.Policy
	if o.Needs != nil {
		policy.Scopes = slices.Concat(o.Needs.Scopes, policy.Scopes)
	}
	var faults []error
	for _, f := range ir.CheckPolicy(policy, g) {
		if f.Severity == ir.Error {
			faults = append(faults, errors.New(f.Message)) // needs have no positions
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	d.Terms.Scopes = slices.Clone(o.Held)
	for _, scope := range g.Settle(policy.Scopes) {
		if err := checkHeldPins(o.Held, scope); err != nil {
			return err
		}
		if !d.Terms.HasScope(scope) {
			d.Terms.Scopes = append(d.Terms.Scopes, scope)
		}
	}
	return nil
}

func checkHeldPins(held []ir.Scope, scope ir.Scope) error {
	for _, old := range held {
		for _, name := range slices.Sorted(maps.Keys(scope.Pin)) {
			if value, pinned := old.Pin[name]; pinned && ir.PinText(value) != ir.PinText(scope.Pin[name]) {
				return fmt.Errorf("the grant in force pins %s to %s, and a new one keeps that; to change it, run `grant revoke` first", name, value)
			}
		}
	}
	return nil
}

// secondPlaces returns the actions that may be called, and have an input that is likely to name what no pin covers.
func (d *Draft) secondPlaces(g *ir.Graph) (lines []string) {
	for _, place := range describe.ReachOf(g, &d.Terms.Grant).SecondPlaces {
		if place.Decision != ir.Denied {
			lines = append(lines, place.Action+", by "+strings.Join(place.Inputs, ", "))
		}
	}
	return lines
}
