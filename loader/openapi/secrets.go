package openapi

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// readSecrecy reads the keywords that call a value secret: x-sensitive, x-secret, and
// any extension that ends in either word. Only x-tangram-secret can say the opposite.
func readSecrecy(s *ir.Schema, keyword *tree.Node) {
	if !keyword.Is(tree.Bool) {
		return
	}
	switch name := strings.ReplaceAll(strings.ToLower(keyword.Key), "_", "-"); {
	case name == "x-tangram-secret":
		s.Secret, s.Public = keyword.True(), !keyword.True()
	case strings.HasSuffix(name, "-sensitive") && !strings.HasSuffix(name, "-case-sensitive"), strings.HasSuffix(name, "-secret"):
		s.Secret = s.Secret || keyword.True() && !s.Public
	}
}

// markSecrets completes the graph of a bare document, whose actions are in the order of its operations.
func (d *Document) markSecrets(g *ir.Graph) (findings ir.Findings) {
	nodes := map[string]*tree.Node{}
	for i, op := range d.operations {
		nodes[op.route()] = op.Node
		markParameters(op, g.Actions[i].Bindings[0])
	}
	for _, t := range g.MarkSecrets() {
		route, ref := t.Binding.Route(), t.Action.Ref()
		findings.Add(ir.Note, nodes[route].Position(), CodeMutatingRead, "%s counts as Irreversible although it is a %s, because it mints a credential; "+
			"settle it with x-tangram-effect or --effect '%s=EFFECT'", ref, t.Binding.Method, ref)
		findings[len(findings)-1].Path = route
	}
	return findings
}

// markParameters reads what stands beside a parameter's schema.
func markParameters(op *Operation, b *ir.Binding) {
	for _, in := range b.Inputs {
		marked := *in.Schema
		for keyword := range op.parameter(in.In, in.Wire).Members() {
			readSecrecy(&marked, keyword)
		}
		if marked.Secret != in.Schema.Secret || marked.Public != in.Schema.Public {
			in.Schema = &marked
		}
	}
}
