package probe

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A fork is a copy, for responses alone, of something that references point at. It takes the edits
// that the original cannot: that describes a request too, or is in a file which no overlay reaches.
type fork struct {
	original *place
	path     []string
}

// copiesKey is the member of the root that holds the forks which are not schemas.
const copiesKey = "x-tangram-copies"

func (r *repairer) isLocked(p *place) bool { return p.requested || p.file != r.places.root.file }

// holders returns p and those of its ancestors that a response refers to.
func holders(p *place) (found []*place) {
	for ; p != nil; p = p.parent {
		if slices.ContainsFunc(p.referrers, func(ref *place) bool { return ref.answered }) {
			found = append(found, p)
		}
	}
	return found
}

// unlock forks what holds p, and what refers to that from a locked place in turn. If it cannot, it forks nothing.
func (r *repairer) unlock(p *place) bool {
	var needed []*place
	seen := map[*place]bool{}
	for pending := []*place{p}; len(pending) > 0; pending = pending[1:] {
		found := holders(pending[0])
		if len(found) == 0 {
			return false
		}
		for _, holder := range found {
			if r.forks[holder] != nil || seen[holder] {
				continue
			}
			if isKnownByName(holder) {
				return false
			}
			seen[holder], needed = true, append(needed, holder)
			for _, ref := range holder.referrers {
				if ref.answered && r.isLocked(ref) {
					pending = append(pending, ref)
				}
			}
		}
	}
	for _, original := range needed {
		r.forks[original] = &fork{original: original}
	}
	return true
}

// isKnownByName reports whether a discriminator may pick a schema by its name, which a fork would not have.
func isKnownByName(schema *place) bool {
	if slices.ContainsFunc(schema.referrers, func(ref *place) bool { return ref.parent.token == "mapping" }) {
		return discriminatedBase(schema, 0) != nil
	}
	return discriminatedBase(schema, 0) != nil || slices.ContainsFunc(schema.referrers, func(ref *place) bool {
		options := ref.parent.parent
		return options != nil && (options.token == "oneOf" || options.token == "anyOf") && options.parent.child("discriminator") != nil
	})
}

// addForks puts the forks in the document, and points the responses' references at them.
func (r *repairer) addForks() {
	var all []*fork
	for _, f := range r.forks {
		all = append(all, f)
	}
	slices.SortFunc(all, func(a, b *fork) int {
		return cmp.Or(cmp.Compare(a.original.file.Name, b.original.file.Name), cmp.Compare(a.original.pointer(), b.original.pointer()))
	})
	for _, f := range all {
		r.addFork(f)
	}
	for _, f := range all {
		for _, ref := range f.original.referrers {
			if ref.answered {
				r.apply(edit{at: ref, change: func(n *tree.Node) { n.Text = "#" + escapeFragment(pointerOf(f.path)) }})
			}
		}
	}
}

func (r *repairer) addFork(f *fork) {
	section := []string{"components", "schemas"}
	switch {
	case !isSchema(f.original, 0):
		section = []string{copiesKey}
	case r.swagger:
		section = []string{"definitions"}
	}
	name := forkName(f.original, nodeAt(&r.after, section))
	f.path = append(section, name)
	if f.original.file != r.places.root.file {
		ensure(&r.after, section...).Set(name, r.rebased(f.original))
		return
	}
	// The overlay copies it, so that the fork follows later versions of the document.
	empty := object("update")
	ensure(&empty, f.path...)
	r.actions = append(r.actions, object("", text("target", "$"), empty), object("", text("target", jsonPath(f.path)), text("copy", jsonPath(f.original.steps()))))
	ensure(&r.before, section...).Set(name, f.original.node.Clone())
	ensure(&r.after, section...).Set(name, f.original.node.Clone())
}

// steps is a path as [jsonPath] takes it.
func (p *place) steps() []string {
	if p.parent == nil {
		return nil
	}
	if p.parent.node.Kind == tree.Array {
		return append(p.parent.steps(), indexMark+p.token)
	}
	return append(p.parent.steps(), p.token)
}

// isSchema tells a schema from a response or a path, by its keywords.
func isSchema(p *place, depth int) bool {
	if target := p.resolved(); target != p && depth == 0 {
		return isSchema(target, 1)
	}
	return slices.ContainsFunc([]string{"type", "properties", "items", "allOf", "anyOf", "oneOf", "enum", "const", "required", "additionalProperties"},
		func(keyword string) bool { return p.node.Get(keyword) != nil })
}

func forkName(original *place, section *tree.Node) string {
	name := original.token
	if original.parent == nil {
		name = strings.TrimSuffix(path.Base(filepath.ToSlash(original.file.Name)), path.Ext(original.file.Name))
	}
	name = cmp.Or(words.Pascal(words.Split(name)), "Copy")
	if original.requested || section.Get(name) != nil {
		name += "Response"
	}
	free := name
	for n := 2; section.Get(free) != nil; n++ {
		free = name + strconv.Itoa(n)
	}
	return free
}

// rebased copies a part of another file, with references that hold in the document.
func (r *repairer) rebased(p *place) tree.Node {
	n := *p.node
	n.Items = nil
	for _, child := range p.children {
		n.Items = append(n.Items, r.rebased(child))
	}
	if to, root := p.target, r.places.root.file; to != nil {
		file := to.file.Name
		if to.file == root {
			file = ""
		} else if relative, err := filepath.Rel(filepath.Dir(root.Name), file); err == nil && !strings.Contains(file, "://") {
			file = (&url.URL{Path: filepath.ToSlash(relative)}).String()
		}
		n.Text = strings.TrimSuffix(file+"#"+escapeFragment(to.pointer()), "#")
	}
	return n
}

func escapeFragment(pointer string) string { return (&url.URL{Fragment: pointer}).EscapedFragment() }

// nodeAt returns what a path of keys and indexes leads to, or nil.
func nodeAt(n *tree.Node, path []string) *tree.Node {
	for _, token := range path {
		if i, err := strconv.Atoi(token); n.Is(tree.Array) && err == nil && i < n.Len() {
			n = &n.Items[i]
		} else {
			n = n.Get(token)
		}
	}
	return n
}

// ensure returns the object at a path of keys, which it makes where there is none.
func ensure(n *tree.Node, path ...string) *tree.Node {
	for _, key := range path {
		if !n.Get(key).Is(tree.Object) {
			n.Set(key, object(""))
		}
		n = n.Get(key)
	}
	return n
}
