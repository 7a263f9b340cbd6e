package openapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A misread is a fault in an extension, with its place.
type misread struct {
	at     *tree.Node
	reason string
}

func misreadAt(at *tree.Node, format string, args ...any) *misread {
	return &misread{at, fmt.Sprintf(format, args...)}
}

// asError returns the findings for a fault in one of our own extensions; m may be nil.
func (m *misread) asError(code string) (findings ir.Findings) {
	if m != nil {
		findings.Add(ir.Error, m.at.Position(), code, "%s", m.reason)
	}
	return findings
}

func isFalse(node *tree.Node) bool { return node.Str() == "false" }

// checkKeys demands an object with none but the given keys.
func checkKeys(node *tree.Node, keys ...string) *misread {
	if !node.Is(tree.Object) {
		return misreadAt(node, "%s must be false, or an object with the keys %s", node.Key, strings.Join(keys, ", "))
	}
	for m := range node.Members() {
		if slices.Contains(keys, m.Key) {
			continue
		}
		if nearest := ir.Nearest(m.Key, keys); nearest != "" {
			return misreadAt(m, "%s has no key %q; did you mean %q?", node.Key, m.Key, nearest)
		}
		return misreadAt(m, "%s has no key %q; its keys are %s", node.Key, m.Key, strings.Join(keys, ", "))
	}
	return nil
}

// pathOf reads one of our own paths: "a.b", or a list where a name has a dot in it.
func pathOf(node *tree.Node) (path ir.Path) {
	for name := range node.Elements() {
		path = append(path, name.Written())
	}
	if text := node.Written(); text != "" {
		return strings.Split(text, ".")
	}
	return path
}

// inputPath finds a path that starts with a parameter's or a body property's own name
// among a binding's inputs. A path that leads nowhere is returned as it is.
func inputPath(b *ir.Binding, path ir.Path, fits func(*ir.Input) bool) ir.Path {
	if len(path) == 0 {
		return nil
	}
	for _, in := range b.Inputs {
		if in.Wire == path.String() && fits(in) {
			return ir.Path{in.Name}
		}
	}
	for _, in := range b.Inputs {
		if in.Wire == path[0] && fits(in) {
			return slices.Concat(ir.Path{in.Name}, path[1:])
		}
	}
	if i := slices.IndexFunc(b.Inputs, func(in *ir.Input) bool { return in.In == ir.InBody && fits(in) }); i >= 0 {
		return slices.Concat(ir.Path{b.Inputs[i].Name}, path)
	}
	return path
}

func anyInput(*ir.Input) bool { return true }

func inBody(in *ir.Input) bool { return in.In == ir.InField || in.In == ir.InBody }
