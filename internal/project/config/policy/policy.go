// Package policy reads the keys of a policy, from a configuration or from a file of their own.
// It links no back end, so the gateway can use it too.
package policy

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/project/config/keys"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A Policy is what may be called, with which arguments, and what results may show.
type Policy struct {
	Allow     []keys.Text `key:"allow" doc:"Allow these mutations."`
	Confirmed []keys.Text `key:"confirmed" doc:"Confirm these in advance. This does not allow them."`
	Permit    []keys.Text `key:"permit" doc:"Allow and confirm these."`
	Deny      []keys.Text `key:"deny" doc:"Refuse these, reads too, whatever allows them."`
	Reveal    []keys.Text `key:"reveal" doc:"Show agents the secrets in the results of these, and let those that are allowed create one."`

	Only *[]keys.Text `key:"only" doc:"Refuse all but these, reads too. This does not allow them. An empty list refuses everything."`

	Pin      keys.Map[keys.Node] `key:"pin" doc:"The one value of each of these inputs. An action that does not take them all is denied."`
	Unpinned []keys.Text         `key:"unpinned" doc:"Actions that need not take every pin of this policy."`
	Rules    []Rule              `key:"rules" doc:"Limits on the inputs of some actions."`
	Hide     []keys.Text         `key:"hide" doc:"Fields, or dotted paths of fields, that no result shows."`
}

// A Rule limits the inputs of some actions.
type Rule struct {
	Actions   []keys.Text        `key:"actions,required" doc:"Patterns of the actions."`
	Inputs    keys.Map[ir.Value] `key:"inputs,required" doc:"A JSON Schema for each input, or dotted path into one, that must be present and pass."`
	Otherwise keys.Text          `key:"otherwise" enum:"deny,confirm" doc:"What becomes of a call that breaks the rule. The default is deny."`

	at ir.Position // zero if the decoder has found a fault in it
}

// Keep implements [keys.Keeper].
func (r *Rule) Keep(n *tree.Node) { r.at = n.Position() }

// Load reads a file that holds the keys of a policy.
func Load(path string) (*Policy, ir.Findings) {
	p := &Policy{}
	root, findings := keys.Parse(path)
	if root == nil {
		return p, findings
	}
	for _, key := range []string{"policy", "sources", "openapi", "swagger"} {
		if root.Get(key) != nil {
			findings.Add(ir.Error, root.Get(key).Position(), keys.CodeValue, `a policy file holds what a configuration has under "policy"; start it with keys such as permit and pin`)
			return p, findings
		}
	}
	return p, slices.Concat(findings, keys.Decode(root, p, "a policy"), p.emptyRules())
}

func (p *Policy) emptyRules() (findings ir.Findings) {
	for _, rule := range p.Rules {
		if rule.at != (ir.Position{}) && (len(rule.Actions) == 0 || len(rule.Inputs) == 0) {
			findings.Add(ir.Error, rule.at, keys.CodeValue, "a rule needs some actions and some inputs; give it both, or remove it")
		}
	}
	return findings
}

// Check reports what p names that g does not have, and a pin that the policy below it, if any, has with another value.
func (p *Policy) Check(g *ir.Graph, below *Policy) ir.Findings {
	if p == nil {
		return nil
	}
	own := p.Read()
	findings := append(p.emptyRules(), ir.CheckPolicy(own, g)...)
	if below != nil {
		findings = append(findings, ir.CheckPins(slices.Concat(below.Read().Scopes, own.Scopes), own.Places)...)
	}
	return findings
}

// Read returns what p says, and where. It leaves out what the decoder has found fault with.
func (p *Policy) Read() ir.Policy {
	places := places{}
	patterns := func(lists ...[]keys.Text) []string { return places.note(ir.PatternPlace, slices.Concat(lists...)...) }
	read := ir.Policy{
		Allow: patterns(p.Allow, p.Permit), Confirmed: patterns(p.Confirmed, p.Permit), Deny: patterns(p.Deny), Reveal: patterns(p.Reveal),
		Places: places,
	}
	if p.Only != nil {
		read.Only = [][]string{patterns(*p.Only)}
	}
	scope := ir.Scope{Pin: map[string]ir.Value{}, Unpinned: patterns(p.Unpinned), Hide: places.note(ir.HidePlace, p.Hide...)}
	for _, pin := range p.Pin {
		places.note(ir.PinPlace, pin.Key)
		scope.Pin[pin.Key.Value] = pinValue(pin.Value.Node)
	}
	for _, written := range p.Rules {
		rule := ir.InputRule{Actions: patterns(written.Actions), Inputs: map[string]ir.Value{}, Otherwise: ir.Otherwise(written.Otherwise.Value)}
		for _, input := range written.Inputs {
			rule.Inputs[input.Key.Value] = input.Value
			places.note(ir.InputPlace, keys.Text{Value: ir.InputPlaceText(rule, input.Key.Value), At: input.Key.At})
		}
		scope.Rules = append(scope.Rules, rule)
	}
	if !scope.IsZero() {
		read.Scopes = []ir.Scope{scope}
	}
	return read
}

// pinValue keeps the author's spelling, since 007 and 1.10 name other things than 7 and 1.1 do.
func pinValue(n *tree.Node) ir.Value {
	if n.Is(tree.Number) || n.Is(tree.Bool) {
		return ir.ValueOf(n.Written())
	}
	return n.JSON()
}

type places map[ir.Place]ir.Position

func (p places) note(kind ir.PlaceKind, texts ...keys.Text) (values []string) {
	for _, text := range texts {
		place := ir.Place{Kind: kind, Text: text.Value}
		if _, noted := p[place]; !noted {
			p[place] = text.At
		}
		if text.Value != "" {
			values = append(values, text.Value)
		}
	}
	return values
}
