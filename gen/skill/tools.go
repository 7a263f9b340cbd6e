package skill

import (
	"bytes"
	"slices"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// In some APIs every type reaches every other, so a schema is stored whole only
// while it has at most this many parts.
const (
	wholeInput   = 1500
	clippedInput = 150
	wholeOutput  = 40
)

// overview returns what the runner's inspect says of the API as a whole.
func (m manual) overview() []byte {
	overview := describe.Overview(m.g, false)
	resources, blocked := map[string]int{}, []describe.Object{}
	for _, a := range m.g.Actions {
		resources[a.Resource]++
		for _, b := range a.Bindings {
			if reason := m.refusal(ir.Target{Action: a, Binding: b}); reason != "" {
				blocked = append(blocked, describe.Object{"action": a.ID, "reason": reason})
				break
			}
		}
	}
	if capabilities, ok := overview["capabilityReport"].(describe.Object); ok {
		capabilities["blockedActions"] = blocked
	}
	overview["resources"], overview["backends"] = resources, m.policy.Backends
	if limits := m.limits(); len(limits) > 0 {
		overview["limits"] = limits
	}
	return line(overview)
}

func (m manual) refusal(t ir.Target) string {
	switch m.policy.Decide(t) {
	case ir.Denied:
		return "the skill's policy does not allow it"
	case ir.ConfirmationRequired:
		return "it needs confirmation"
	default:
		return m.g.Blocked()
	}
}

// toolLines describes each binding on a line, in the order of the search index.
func toolLines(g *ir.Graph, p *gen.AgentPolicy, relations *relation.Set) []byte {
	lines := parallel.Map(slices.Collect(g.Targets()), func(t ir.Target) []byte { return toolLine(g, p, relations, t) })
	return bytes.Join(lines, nil)
}

func toolLine(g *ir.Graph, p *gen.AgentPolicy, relations *relation.Set, t ir.Target) []byte {
	shown := *t.Binding
	if !fits(g, wholeInput, inputSchemas(shown.Inputs)...) {
		shown.Inputs = clipInputs(g, shown.Inputs)
	}
	if r := shown.Result; r != nil && r.Schema != nil && !fits(g, wholeOutput, r.Schema) {
		shown.Result = nil
	}
	tool := describe.Tool(g, ir.Target{Action: t.Action, Binding: &shown})
	if shown.Result != t.Binding.Result {
		tool["resultFields"] = resultFields(g, t.Binding.Result.Schema)
	}
	if shown.Paging != nil || shown.Stream != nil {
		tool["takesMaxItems"] = true
	}
	if sources := describe.InputSources(relations, t, &p.Grant); len(sources) > 0 {
		tool["inputSources"] = sources
	}
	if shown.Deprecated {
		tool["deprecated"] = true
	}
	tool["operationId"], tool["method"], tool["path"] = shown.OperationID, shown.Method, shown.Path
	tool["ref"], tool["policy"] = t.Ref(), p.Decide(t)
	return line(tool)
}

func inputSchemas(inputs []*ir.Input) []*ir.Schema {
	schemas := make([]*ir.Schema, len(inputs))
	for i, in := range inputs {
		schemas[i] = in.Schema
	}
	return schemas
}

// fits reports whether the schemas, with the types they reach, have at most so many parts.
func fits(g *ir.Graph, parts int, pending ...*ir.Schema) bool {
	seen := map[string]bool{}
	for i := 0; i < len(pending) && parts >= 0; i++ {
		pending[i].Walk(func(s *ir.Schema) {
			parts--
			if s.Ref != "" && !seen[s.Ref] {
				seen[s.Ref] = true
				pending = append(pending, g.Types[s.Ref].Schema)
			}
		})
	}
	return parts >= 0
}

// clipInputs returns the inputs with as many levels of their schemas as fit.
func clipInputs(g *ir.Graph, inputs []*ir.Input) []*ir.Input {
	const deepest = 4
	var best []*ir.Input
	for depth := range deepest {
		clipped := make([]*ir.Input, len(inputs))
		for i, in := range inputs {
			c := *in
			c.Schema = clip(g, in.Schema, depth)
			clipped[i] = &c
		}
		if best != nil && !fits(g, clippedInput, inputSchemas(clipped)...) {
			break
		}
		best = clipped
	}
	return best
}

// clip returns a looser schema than s, which says nothing below depth.
func clip(g *ir.Graph, s *ir.Schema, depth int) *ir.Schema {
	full := g.Resolve(s)
	c := &ir.Schema{
		Kind: full.Kind, Enum: full.Enum, Format: full.Format, Description: s.Description,
		OrNull: s.OrNull, OrBlank: s.OrBlank, ReadOnly: s.ReadOnly,
	}
	if depth == 0 {
		return c
	}
	for _, p := range full.Properties {
		c.Properties = append(c.Properties, ir.Property{Name: p.Name, Schema: clip(g, p.Schema, depth-1)})
	}
	c.Required = full.Required
	if full.Items != nil && full.PrefixItems == nil {
		c.Items = clip(g, full.Items, depth-1)
	}
	if full.Union != nil {
		c.Union = &ir.Union{}
		for _, v := range full.Union.Variants {
			c.Union.Variants = append(c.Union.Variants, ir.Variant{Schema: clip(g, v.Schema, depth-1)})
		}
	}
	return c
}

// resultFields names what the runner's --fields can pick: the result's own
// fields and, where it is a small wrapper around a list, those of the items.
func resultFields(g *ir.Graph, result *ir.Schema) []string {
	const wrapperSize, maxFields = 6, 120
	view := describe.View{Graph: g, Result: true}
	own, names := view.Fields(result), []string{}
	for _, name := range slices.Sorted(slices.Values(own)) {
		var inner []string
		if len(own) <= wrapperSize {
			inner = view.Fields(view.Property(result, name))
		}
		if len(inner) == 0 {
			names = append(names, name)
		}
		for _, field := range slices.Sorted(slices.Values(inner)) {
			names = append(names, name+"."+field)
		}
	}
	return names[:min(len(names), maxFields)]
}

func line(value any) []byte { return append(ir.Marshal(value), '\n') }
