package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A policy has the keys of a --policy file.
type policy struct {
	Only     []string            `json:"only"`
	Allow    []string            `json:"allow,omitempty"`
	Permit   []string            `json:"permit,omitempty"`
	Reveal   []string            `json:"reveal,omitempty"`
	Pin      map[string]ir.Value `json:"pin,omitempty"`
	Unpinned []string            `json:"unpinned,omitempty"`
	Rules    []ir.InputRule      `json:"rules,omitempty"`
	// Open says of each variable that may have any value why that is so.
	Open []string `json:"x-open,omitempty"`
}

func (r *Recorder) policy() *policy {
	p := &policy{Only: []string{}, Pin: r.pins()}
	uses := slices.SortedFunc(maps.Values(r.uses), func(a, b *use) int { return cmp.Compare(r.nameOf(a), r.nameOf(b)) })
	for _, u := range uses {
		name := r.nameOf(u)
		p.Only = append(p.Only, name)
		if (ir.PolicyMatch{Allow: true}).Rule(u.Target).Decision == ir.ConfirmationRequired {
			p.Permit = append(p.Permit, name)
		} else if u.Action.Effect != ir.Stateless {
			p.Allow = append(p.Allow, name)
		}
		if u.Action.Mints() {
			p.Reveal = append(p.Reveal, name)
		}
		if len(ir.Scope{Pin: p.Pin}.Untaken(u.Target)) > 0 {
			p.Unpinned = append(p.Unpinned, name)
		}
		for _, in := range pathInputs(u.Target) {
			if _, pinned := p.Pin[in.Wire]; !pinned {
				p.limit(u, name, in, r.places[u.placeOf(u.Target, in)])
			}
		}
	}
	slices.Sort(p.Open)
	p.Open = slices.Compact(p.Open)
	return p
}

func (r *Recorder) nameOf(u *use) string {
	if len(r.sources) > 1 {
		return u.Name + ":" + u.pattern
	}
	return u.pattern
}

func (p *place) isFixed() bool { return !p.varied && p.loose == "" }

// pins returns the names that had one value of the caller's own, in every call that a pin would be held against.
func (r *Recorder) pins() map[string]ir.Value {
	fixed, spoilt := map[string]*place{}, map[string]bool{}
	for _, p := range r.places {
		fixed[p.name], spoilt[p.name] = p, spoilt[p.name] || !p.isFixed()
	}
	pins := map[string]ir.Value{}
	for name, p := range fixed {
		for _, u := range r.uses {
			given := u.given[fold(name)]
			spoilt[name] = spoilt[name] || u.omitted[fold(name)] || given != nil && (given.varied || given.text() != p.text())
		}
		if !spoilt[name] {
			pins[name] = ir.ValueOf(p.text())
		}
	}
	return pins
}

// limit holds a variable that has no pin to its one value by a rule, since its name had another elsewhere.
// The place is nil for an action that was only spelt.
func (p *policy) limit(u *use, action string, in *ir.Input, at *place) {
	if at == nil {
		return
	}
	if given := u.given[fold(in.Wire)]; !at.isFixed() || given.varied || given.text() != at.text() {
		p.Open = append(p.Open, fmt.Sprintf("%s: %s", u.placeOf(u.Target, in).path, cmp.Or(at.loose, "it varied")))
		return
	}
	schema := ir.Value(ir.Marshal(map[string]any{"const": at.value}))
	i := slices.IndexFunc(p.Rules, func(rule ir.InputRule) bool { return rule.Inputs[in.Name] == schema })
	if i < 0 {
		i, p.Rules = len(p.Rules), append(p.Rules, ir.InputRule{Inputs: map[string]ir.Value{in.Name: schema}})
	}
	p.Rules[i].Actions = append(p.Rules[i].Actions, action)
}
