package evaluate

import (
	"sort"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// locate gives each part of an entry's value the position where it was most
// likely written. A part that was computed takes that of the nearest part
// around it that was not. The entry's own module is the first source.
func locate(value *tree.Node, property string, sources []*source) {
	l := locator{sources}
	module := sources[0].blocks[0]
	value.File, value.Line, value.Column = sources[0].file, 1, 1
	if property == "" {
		l.members(value, module, module.span)
	} else if m := module.members[property]; m != nil {
		m.mark(value, m.from)
		l.inside(value, m.span)
	} else {
		l.inside(value, module.span)
	}
}

type locator struct{ sources []*source }

// inside places the parts of n, which is itself placed and was written in scope.
func (l locator) inside(n *tree.Node, scope span) {
	if n.Is(tree.Object) {
		l.object(n, &scope)
	}
	for item := range n.Elements() {
		inherit(item, n)
		if item.Is(tree.Object) {
			if home, start, ok := l.object(item, &scope); ok {
				home.mark(item, start)
			}
			continue
		}
		if i, ok := scope.find(item); ok {
			scope.mark(item, i)
			scope.from = i + 1
		}
		l.inside(item, scope)
	}
}

// object places the members of n, moves scope past it, and returns where it starts.
func (l locator) object(n *tree.Node, scope *span) (home span, start int, ok bool) {
	b := scope.blockOf(n)
	// A function's result is found by the argument that names it.
	if i, ok := scope.find(identity(n)); ok && (b == nil || i < b.start) {
		call := span{scope.in, i + 1, min(scope.in.endOfCall(i), scope.to)}
		l.members(n, &block{span: span{in: scope.in}, start: i}, call)
		scope.from = call.to
		return call, i, true
	}
	if b != nil {
		scope.from = b.to
		l.members(n, b, b.span)
		return b.span, b.start, true
	}
	if b := l.bestBlock(n); b != nil {
		l.members(n, b, *scope)
		return b.span, b.start, true
	}
	l.members(n, &block{}, *scope)
	return span{}, 0, false
}

// bestBlock looks everywhere for an object that is used away from its
// declaration. A reference to it may have its name too, but has fewer members.
func (l locator) bestBlock(n *tree.Node) (best *block) {
	if identity(n) == nil {
		return nil
	}
	most := 0
	for _, s := range l.sources {
		end := 0
		for _, b := range s.blocks[1:] {
			if b.from < end { // it is a part of another object
				continue
			}
			if end = b.to; b.declared(n) > most {
				best, most = b, b.declared(n)
			}
		}
	}
	return best
}

// members places each member of n where b declares it, and the others at b.
// The parts of a value that b does not spell out are sought in rest.
func (l locator) members(n *tree.Node, b *block, rest span) {
	isCall := b.in != nil && b.members == nil
	for child := range n.Members() {
		m, scope := b.members[child.Key], rest
		if isCall {
			m = rest.amendment(child.Key)
		}
		switch inherit(child, n); {
		case m != nil:
			if m.mark(child, m.from); !m.variable {
				scope = m.span
			}
		case b.in != nil && b != b.in.blocks[0]:
			b.mark(child, b.start)
		}
		l.inside(child, scope)
	}
}

func inherit(n, from *tree.Node) { n.File, n.Line, n.Column = from.File, from.Line, from.Column }

func (s span) mark(n *tree.Node, i int) {
	n.File, n.Line, n.Column = s.in.file, s.in.tokens[i].line, s.in.tokens[i].column
}

// find returns the first literal in s that spells the string n.
func (s span) find(n *tree.Node) (int, bool) {
	for i := s.from; i < s.to && n.Is(tree.String); i++ {
		if t := s.in.tokens[i]; t.quoted && t.text == n.Text {
			return i, true
		}
	}
	return 0, false
}

// amendment returns a member of the body that ends a call, as in (f("a")) { b = 1 }.
func (s span) amendment(key string) *member {
	for _, b := range s.blocksIn() {
		if b.to+1 == s.to {
			return b.members[key]
		}
	}
	return nil
}

// blocksIn returns the blocks that open within s.
func (s span) blocksIn() []*block {
	blocks := s.in.blocks[1:]
	after := func(token int) int {
		return sort.Search(len(blocks), func(i int) bool { return blocks[i].from > token })
	}
	return blocks[after(s.from):after(max(s.from, s.to))]
}

// blockOf returns the first block in s that could be the body of n.
func (s span) blockOf(n *tree.Node) *block {
	for _, b := range s.blocksIn() {
		if b.declared(n) > 0 {
			return b
		}
	}
	return nil
}

// declared counts the members of n that b declares. It is 0 if b cannot be n's body.
func (b *block) declared(n *tree.Node) (count int) {
	if id := identity(n); id != nil {
		if m := b.members[id.Key]; m == nil || m.literal == nil || m.literal.text != id.Text {
			return 0
		}
	}
	for name, m := range b.members {
		value := n.Get(name)
		if m.literal != nil && value.Str() != m.literal.text {
			return 0
		}
		if value != nil {
			count++
		}
	}
	return count
}

// identity returns the member that tells n from its siblings, or nil.
func identity(n *tree.Node) *tree.Node {
	for _, key := range []string{"name", "operationId", "version"} {
		if id := n.Get(key); id.Is(tree.String) {
			return id
		}
	}
	return nil
}

// firstLacking finds the first object of a class that does not set a property.
func firstLacking(sources []*source, class, property string) (ir.Position, bool) {
	for _, s := range sources {
		for _, b := range s.blocks[1:] {
			if b.class == class && b.members[property] == nil {
				var n tree.Node
				b.mark(&n, b.start)
				return n.Position(), true
			}
		}
	}
	return ir.Position{}, false
}
