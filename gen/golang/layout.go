package golang

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// maxValueFields is the number of fields, at any depth, above which a struct is never
// held by value. Without a bound, sizes can double at each level of nesting.
const maxValueFields = 1000

// A layout finds the fields that would hold a struct by value, and cannot: the
// struct contains the field's own, or is too big.
type layout struct {
	indirect map[*model.Field]bool
	nodes    map[*model.Decl]*node
	stack    []*model.Decl
}

// A node is a struct's state in Tarjan's search for strongly connected
// components. Breaking every field inside a component makes the result
// independent of where the search starts.
type node struct {
	low    int
	closed bool
	weight int
}

func newLayout(api *model.API) *layout {
	l := &layout{indirect: map[*model.Field]bool{}, nodes: map[*model.Decl]*node{}}
	for _, d := range slices.Concat(api.Decls, api.WebhookDecls) {
		if d.Form == model.Struct {
			l.visit(d)
		}
	}
	return l
}

// holding is [holdingOf], but by pointer for a field that cannot hold its struct.
func (l *layout) holding(f *model.Field) holding {
	how := holdingOf(f)
	if how == byValue && f.Type.Is(model.Struct) && l.indirect[f] {
		return byPointer
	}
	return how
}

func (l *layout) visit(d *model.Decl) *node {
	if n := l.nodes[d]; n != nil {
		return n
	}
	index, depth := len(l.nodes), len(l.stack)
	n := &node{low: index, weight: len(d.Fields)}
	l.nodes[d], l.stack = n, append(l.stack, d)
	for _, f := range d.Fields {
		if !f.Type.Is(model.Struct) || holdingOf(f) != byValue {
			continue
		}
		switch held := l.visit(f.Type.Decl); {
		case !held.closed:
			n.low, l.indirect[f] = min(n.low, held.low), true
		case held.weight > maxValueFields:
			l.indirect[f] = true
		default:
			n.weight += held.weight
		}
	}
	if n.low == index {
		for _, member := range l.stack[depth:] {
			l.nodes[member].closed = true
		}
		l.stack = l.stack[:depth]
	}
	return n
}
