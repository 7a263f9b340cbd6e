package openapi

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// lowerPlain lowers the two forms that most schemas have, and that need no merging and no name:
// a scalar, and a mere reference to a type that exists. It gives what [lowerer.lower] would
// for a schema that the document does not name, or nil for any other form. It spends
// no more of the budget than that does.
func (l *lowerer) lowerPlain(node *tree.Node) *ir.Schema {
	if !node.Is(tree.Object) || l.opts.Origins != nil || l.budget.isSpent() {
		return nil
	}
	if node.Len() == 1 && refOf(node) != nil {
		return l.referToKnown(node)
	}
	return l.scalar(node)
}

func (l *lowerer) referToKnown(node *tree.Node) *ir.Schema {
	target := l.target(refOf(node))
	if target.node == nil || target.at.lowered == nil || target.at.lowered.node != target.node {
		return nil
	}
	l.spend(node, 2) // the reference and its target
	return l.refer(target.at.lowered.id)
}

func (l *lowerer) scalar(node *tree.Node) *ir.Schema {
	kind, constrained := scalarKind(node)
	if kind == ir.Any {
		return nil
	}
	if written := node.Get("default"); written != nil && !written.Is(tree.Null) && !fits(canonical(written.JSON()), kind) {
		return nil
	}
	s := &ir.Schema{Kind: kind, OrNull: isNullable(node)}
	readAnnotations(s, node)
	if constrained {
		l.constraints(s, &conjunction{parts: []rawSchema{{node: node}}})
	}
	l.spend(node, 1)
	l.spendText(node, s.Description)
	return s
}

// scalarKind returns the one scalar type of a schema that has only annotations and bounds beside it, or else Any.
func scalarKind(node *tree.Node) (kind ir.Kind, constrained bool) {
	for m := range node.Members() {
		switch m.Key {
		case "type":
			kind = ir.Kind(m.Text)
		case "format":
			if m.Text == "int-or-string" {
				return ir.Any, false
			}
		case "title", "description", "default", "example", "examples", "deprecated", "readOnly", "writeOnly", "nullable":
		case "minimum", "maximum", "minLength", "maxLength", "pattern":
			constrained = true
		default:
			if !strings.HasPrefix(m.Key, "x-") || isAssertion(m.Key) {
				return ir.Any, false
			}
		}
	}
	for _, scalar := range [...]ir.Kind{ir.String, ir.Integer, ir.Boolean, ir.Number} {
		if kind == scalar {
			return scalar, constrained
		}
	}
	return ir.Any, false
}
