package overlay

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An indexedTree is the document being changed. JSONPath runs on plain Go values, so
// it keeps a mirror of the tree, which each edit updates where it made a change.
type indexedTree struct {
	root   *tree.Node
	mirror any // made on first use
}

// An indexPath leads from the root to a node, by the index of each item on the way.
type indexPath []int

func mirrorOf(n *tree.Node) any {
	switch n.Kind {
	case tree.Object:
		members := make(map[string]any, len(n.Items))
		for i := range n.Items {
			members[n.Items[i].Key] = mirrorOf(&n.Items[i])
		}
		return members
	case tree.Array:
		items := make([]any, len(n.Items))
		for i := range n.Items {
			items[i] = mirrorOf(&n.Items[i])
		}
		return items
	case tree.String:
		return n.Text
	case tree.Number:
		return json.Number(n.Text)
	case tree.Bool:
		return n.True()
	}
	return nil
}

// find returns what a path matches, once each and in the document's order.
func (s *indexedTree) find(path *jsonpath.Path) []indexPath {
	if s.mirror == nil {
		s.mirror = mirrorOf(s.root)
	}
	var paths []indexPath
	for steps := range path.SelectLocated(s.mirror).Paths() {
		r, node := make(indexPath, len(steps)), s.root
		for i, step := range steps {
			switch step := step.(type) {
			case spec.Index:
				r[i] = int(step)
			case spec.Name:
				for node.Items[r[i]].Key != string(step) {
					r[i]++
				}
			}
			node = &node.Items[r[i]]
		}
		paths = append(paths, r)
	}
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}

func (s *indexedTree) at(r indexPath) *tree.Node {
	node := s.root
	for _, i := range r {
		node = &node.Items[i]
	}
	return node
}

func (s *indexedTree) mirrorAt(r indexPath) any {
	node, value := s.root, s.mirror
	for _, i := range r {
		node = &node.Items[i]
		if items, ok := value.([]any); ok {
			value = items[i]
		} else {
			value = value.(map[string]any)[node.Key]
		}
	}
	return value
}

func (s *indexedTree) setMirror(r indexPath, value any) {
	if len(r) == 0 {
		s.mirror = value
		return
	}
	switch parent := s.mirrorAt(r[:len(r)-1]).(type) {
	case []any:
		parent[r[len(r)-1]] = value
	case map[string]any:
		parent[s.at(r).Key] = value
	}
}

func (s *indexedTree) refresh(r indexPath) { s.setMirror(r, mirrorOf(s.at(r))) }

func (s *indexedTree) remove(r indexPath) {
	above, i := r[:len(r)-1], r[len(r)-1]
	parent := s.at(above)
	switch mirror := s.mirrorAt(above).(type) {
	case []any:
		s.setMirror(above, slices.Delete(mirror, i, i+1))
	case map[string]any:
		delete(mirror, parent.Items[i].Key)
	}
	parent.Items = slices.Delete(parent.Items, i, i+1)
}

// hint says at which of a path's leading names it stops matching, if it does.
func (s *indexedTree) hint(path *jsonpath.Path) string {
	node := s.root
	for _, segment := range path.Query().Segments() {
		name, ok := segment.Selectors()[0].(spec.Name)
		if !ok || segment.IsDescendant() || len(segment.Selectors()) > 1 {
			break
		}
		if next := node.Get(string(name)); next != nil {
			node = next
			continue
		}
		var keys []string
		for member := range node.Members() {
			keys = append(keys, member.Key)
		}
		if nearest := ir.Nearest(string(name), keys); nearest != "" {
			return fmt.Sprintf(" (there is no %q; did you mean %q?)", string(name), nearest)
		}
		return fmt.Sprintf(" (there is no %q)", string(name))
	}
	return ""
}
