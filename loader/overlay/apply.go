package overlay

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// mostCopied bounds the values that one action may add, since each copy can double a document.
const mostCopied = 2_000_000

func (o *overlay) apply(a action, s *subject) {
	matches := s.find(a.target.Path)
	switch {
	case len(matches) == 0 && protects(a.update):
		o.fail(a.target.node, codeUnmatched, "the target matches nothing, so an effect or a secret would stay unmarked; correct or remove the action%s", s.hint(a.target.Path))
	case len(matches) == 0:
		o.warn(a.target.node, codeUnmatched, "the target matches nothing, so the action changes nothing; correct or remove it%s", s.hint(a.target.Path))
	case a.remove && len(matches[0]) == 0:
		o.fail(a.target.node, codeInvalid, "the whole document cannot be removed; target a part of it")
	case a.remove:
		for _, m := range slices.Backward(matches) { // so that the earlier ones stay where they are
			s.remove(m)
		}
	default:
		o.change(a, s, matches)
	}
}

// protects reports whether an update holds an extension that policy or the hiding of secrets depends on.
func protects(update *tree.Node) bool {
	return update != nil && (update.Key == "x-tangram-effect" || update.Key == "x-tangram-secret" ||
		slices.ContainsFunc(update.Items, func(item tree.Node) bool { return protects(&item) }))
}

func (o *overlay) change(a action, s *subject, matches []route) {
	value := a.update
	if value == nil {
		found := s.find(a.copy.Path)
		if len(found) != 1 {
			o.fail(a.copy.node, codeInvalid, "copy must match one value, and matches %d; correct it%s", len(found), s.hint(a.copy.Path))
			return
		}
		value = new(s.at(found[0]).Clone()) // the target may hold it
	}
	first := shapeOf(s.at(matches[0]))
	if i := slices.IndexFunc(matches, func(m route) bool { return shapeOf(s.at(m)) != first }); i >= 0 {
		other := s.at(matches[i])
		o.fail(a.target.node, codeMerge, "the target matches both %s and %s (at %s); narrow it to one kind", first, shapeOf(other), other.Position())
		return
	}
	if size(value)*len(matches) > mostCopied {
		o.fail(a.target.node, codeInvalid, "the action would add more than %d values; narrow its target, or add a $ref instead", mostCopied)
		return
	}
	for _, m := range slices.Backward(matches) {
		merged := o.mergeInto(s.at(m), value)
		if s.refresh(m); !merged {
			return
		}
	}
}

// mergeInto changes a node that a target matched, and reports whether it could.
func (o *overlay) mergeInto(target, value *tree.Node) bool {
	isArray := func(n tree.Node) bool { return n.Kind == tree.Array }
	switch {
	// Version 1.0 appends a list as one entry, which only a list of lists can have meant.
	case target.Is(tree.Array) && (!value.Is(tree.Array) || o.legacy && slices.ContainsFunc(target.Items, isArray)):
		entry := value.Clone()
		entry.Key = ""
		target.Items = append(slices.Clip(target.Items), entry)
		return true
	case shapeOf(target) != shapeOf(value):
		return o.mismatch(target, value)
	}
	return o.merge(target, value)
}

func (o *overlay) merge(target, value *tree.Node) bool {
	switch {
	case shapeOf(target) != shapeOf(value) && !o.legacy:
		return o.mismatch(target, value)
	case target.Is(tree.Array) && value.Is(tree.Array):
		target.Items = slices.Concat(target.Items, value.Clone().Items)
	case target.Is(tree.Object) && value.Is(tree.Object):
		for member := range value.Members() {
			if existing := target.Get(member.Key); existing == nil {
				target.Items = append(slices.Clip(target.Items), member.Clone())
			} else if !o.merge(existing, member) {
				return false
			}
		}
	default:
		key := target.Key
		*target = value.Clone()
		target.Key = key
	}
	return true
}

func (o *overlay) mismatch(target, value *tree.Node) bool {
	o.fail(value, codeMerge, "%s cannot be merged into %s (at %s); to replace it, remove it in an earlier action", shapeOf(value), shapeOf(target), target.Position())
	return false
}

func shapeOf(n *tree.Node) string {
	switch n.Kind {
	case tree.Object:
		return "an object"
	case tree.Array:
		return "a list"
	}
	return "a plain value"
}

func size(n *tree.Node) int {
	total := 1
	for i := range n.Items {
		total += size(&n.Items[i])
	}
	return total
}
