// Package overlay applies OpenAPI Overlay 1.0 and 1.1 documents. It edits the
// tree in place, so that order and digits survive and every value keeps the
// position at which it was written, in the document or in the overlay.
package overlay

import (
	"slices"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const (
	codeInvalid   = "overlay.invalid"
	codeVersion   = "overlay.version"
	codePath      = "overlay.path"
	codeUnmatched = "overlay.unmatched"
	codeMerge     = "overlay.merge"
)

// An action is one step of an overlay.
type action struct {
	target query
	remove bool
	update *tree.Node
	copy   query // its node is nil if there is none
}

// A query is a JSONPath and where it was written.
type query struct {
	*jsonpath.Path
	node *tree.Node
}

// An overlay is one file being applied.
type overlay struct {
	legacy   bool // version 1.0
	actions  []action
	findings ir.Findings
}

// Apply changes document as the overlays say, in order, and takes their nodes, so
// they cannot be applied again. If the findings hold an error, the document is only partly changed.
func Apply(document *tree.File, overlays ...*tree.File) ir.Findings {
	var findings ir.Findings
	target := &indexedTree{root: document.Root}
	for _, file := range overlays {
		o := read(file.Root)
		// A "#/..." reference that the overlay adds means a part of the document.
		file.Root = document.Root
		if !o.findings.Has(ir.Error) {
			for _, a := range o.actions {
				o.apply(a, target)
			}
		}
		findings = append(findings, o.findings...)
	}
	return findings
}

func (o *overlay) fail(at *tree.Node, code, format string, args ...any) {
	o.findings.Add(ir.Error, at.Position(), code, format, args...)
}

func (o *overlay) warn(at *tree.Node, code, format string, args ...any) {
	o.findings.Add(ir.Warning, at.Position(), code, format, args...)
}

func read(root *tree.Node) *overlay {
	o := &overlay{}
	version := root.Get("overlay")
	if version == nil {
		o.fail(root, codeInvalid, `this is not an overlay: it has no "overlay" field; check that it is the right file, or add "overlay: 1.1.0"`)
		return o
	}
	major, rest, _ := strings.Cut(strings.TrimSpace(version.Str()), ".")
	minor, _, _ := strings.Cut(rest, ".")
	o.legacy = minor == "0" || minor == ""
	switch {
	case major != "1":
		o.fail(version, codeVersion, "overlay version %s is not supported; write 1.0.0 or 1.1.0", version.JSON())
	case !o.legacy && minor != "1":
		o.warn(version, codeVersion, "overlay version %s is read as 1.1; update tangram-gen if something is missed", version.Text)
	}
	o.checkKeys(root, ir.Warning, "overlay", "info", "extends", "actions")
	actions := root.Get("actions")
	if !actions.Is(tree.Array) {
		o.fail(version, codeInvalid, `the overlay has no list of "actions"; add one, each item with a target`)
	}
	for node := range actions.Elements() {
		o.readAction(node)
	}
	return o
}

func (o *overlay) readAction(node *tree.Node) {
	o.checkKeys(node, ir.Error, "target", "description", "update", "copy", "remove")
	if node.Get("target") == nil {
		o.fail(node, codeInvalid, "the action has no target; give it a JSONPath, such as $.info")
		return
	}
	remove := node.Get("remove")
	a := action{target: o.query(node.Get("target")), update: node.Get("update"), remove: remove.True()}
	if node.Get("copy") != nil {
		a.copy = o.query(node.Get("copy"))
	}
	switch {
	case remove != nil && !a.remove && remove.Str() != "false":
		o.fail(remove, codeInvalid, "remove is true or false, not %s", remove.JSON())
	case a.remove:
	case a.update != nil && a.copy.node != nil:
		o.fail(a.copy.node, codeInvalid, "an action cannot both update and copy; split it in two")
	case a.update == nil && a.copy.node == nil:
		o.warn(node, codeInvalid, "the action does nothing; give it update, copy or remove: true")
		return
	}
	o.actions = append(o.actions, a)
}

func (o *overlay) checkKeys(node *tree.Node, severity ir.Severity, known ...string) {
	for member := range node.Members() {
		switch nearest := ir.Nearest(member.Key, known); {
		case nearest == member.Key || strings.HasPrefix(member.Key, "x-"):
		case nearest != "":
			o.findings.Add(severity, member.Position(), codeInvalid, "there is no field %q; did you mean %q?", member.Key, nearest)
		default:
			o.findings.Add(severity, member.Position(), codeInvalid, "there is no field %q; use %s", member.Key, strings.Join(known, ", "))
		}
	}
}

func (o *overlay) query(node *tree.Node) query {
	path, err := jsonpath.Parse(strings.TrimSpace(node.Str()))
	if err != nil {
		o.fail(node, codePath, "%s is not an RFC 9535 JSONPath (%s); start with $, and quote a name that has signs in it, as in $.paths['/pets']['x-beta']",
			node.JSON(), strings.TrimPrefix(err.Error(), "jsonpath: "))
	}
	return query{path, node}
}

// maxCopied bounds the values that one action may add, since each copy can double a document.
const maxCopied = 2_000_000

func (o *overlay) apply(a action, s *indexedTree) {
	matches := s.find(a.target.Path)
	switch {
	case len(matches) == 0 && setsSafetyMark(a.update):
		o.fail(a.target.node, codeUnmatched, "the target matches nothing, so an effect or a secret would stay unmarked; correct or remove the action%s", s.hint(a.target.Path))
	case len(matches) == 0 && a.remove && a.target.Query().Singular() != nil: // a filter or a wildcard may rightly match nothing
		o.fail(a.target.node, codeUnmatched, "the target matches nothing, so what it was to remove may still be there; correct or remove the action%s", s.hint(a.target.Path))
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

// setsSafetyMark reports whether an update holds an extension that policy or the hiding of secrets depends on.
func setsSafetyMark(update *tree.Node) bool {
	return update != nil && (update.Key == "x-tangram-effect" || update.Key == "x-tangram-secret" ||
		slices.ContainsFunc(update.Items, func(item tree.Node) bool { return setsSafetyMark(&item) }))
}

func (o *overlay) change(a action, s *indexedTree, matches []indexPath) {
	value := a.update
	if value == nil {
		found := s.find(a.copy.Path)
		if len(found) != 1 {
			o.fail(a.copy.node, codeInvalid, "copy must match one value, and matches %d; correct it%s", len(found), s.hint(a.copy.Path))
			return
		}
		copied := s.at(found[0]).Clone() // the target may hold it
		value = &copied
	}
	first := describeKind(s.at(matches[0]))
	if i := slices.IndexFunc(matches, func(m indexPath) bool { return describeKind(s.at(m)) != first }); i >= 0 {
		other := s.at(matches[i])
		o.fail(a.target.node, codeMerge, "the target matches both %s and %s (at %s); narrow it to one kind", first, describeKind(other), other.Position())
		return
	}
	if value.Size()*len(matches) > maxCopied {
		o.fail(a.target.node, codeInvalid, "the action would add more than %d values; narrow its target, or add a $ref instead", maxCopied)
		return
	}
	for _, m := range slices.Backward(matches) {
		merged := o.mergeInto(s.at(m), value)
		s.refresh(m)
		if !merged {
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
		target.Items = append(slices.Clip(target.Items), tree.Keyed("", value.Clone()))
		return true
	case describeKind(target) != describeKind(value):
		return o.mismatch(target, value)
	}
	return o.merge(target, value)
}

func (o *overlay) merge(target, value *tree.Node) bool {
	switch {
	case describeKind(target) != describeKind(value) && !o.legacy:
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
		*target = tree.Keyed(target.Key, value.Clone())
	}
	return true
}

func (o *overlay) mismatch(target, value *tree.Node) bool {
	o.fail(value, codeMerge, "%s cannot be merged into %s (at %s); to replace it, remove it in an earlier action", describeKind(value), describeKind(target), target.Position())
	return false
}

func describeKind(n *tree.Node) string {
	switch n.Kind {
	case tree.Object:
		return "an object"
	case tree.Array:
		return "a list"
	}
	return "a plain value"
}
