package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Teaches reports whether an example says more than the kind, the choices and the default of s do.
func Teaches(g *ir.Graph, s *ir.Schema, example ir.Value) bool {
	target := g.Resolve(s)
	return example != "" && example != cmp.Or(s.Default, target.Default) && target.Kind != ir.Boolean && len(target.Enum) == 0
}

// InputExamples returns "name=JSON" for as many of b's inputs as fit in size bytes, the required ones first.
func InputExamples(g *ir.Graph, b *ir.Binding, size int) (examples []string) {
	var required, optional []*ir.Input
	for _, in := range b.Inputs {
		switch {
		case in.Example == "" || in.Deprecated || !Teaches(g, in.Schema, in.Example):
		case in.Required:
			required = append(required, in)
		default:
			optional = append(optional, in)
		}
	}
	for _, in := range slices.Concat(required, optional) {
		example := in.Name + "=" + strings.ReplaceAll(EscapeInvisible(string(in.Example)), "`", `\u0060`)
		if len(example) <= size {
			examples, size = append(examples, example), size-len(example)
		}
	}
	return examples
}

// withExamples returns w's schema with as many levels of examples as there is room for. They displace nothing.
func (v View) withExamples(w *schemaWriter, s *ir.Schema) *schemaWriter {
	if !w.metExample {
		return w
	}
	for _, levels := range []int{w.depth + 2, 2} {
		d := w.detail
		d.examples = levels
		if fuller := v.write(s, d, w.offset, w.count); !fuller.full() {
			return fuller
		}
	}
	return w
}

// example writes that of a schema, unless the schema as it is shown would refuse it.
func (w *schemaWriter) example(use *ir.Schema, at place, aliased bool) {
	example := w.Graph.ExampleOf(use)
	if aliased || !Teaches(w.Graph, use, example) {
		return
	}
	w.metExample = true
	if at.level >= w.examples {
		return
	}
	if w.Result && w.Graph.CanReceive(use, example) || !w.Result && w.Graph.CanSend(use, example) {
		w.key("examples").value("[" + EscapeInvisible(string(example)) + "]")
	}
}
