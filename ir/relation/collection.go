package relation

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// mostCandidates bounds how many things of one noun are compared, which keeps the work linear.
const mostCandidates = 64

func (s *Set) findCollections(root *node) {
	s.named = map[string][]*Collection{}
	s.visit(root, nil)
	for _, c := range s.collections {
		if !c.Singleton && len(s.named[c.Name]) < mostCandidates {
			s.named[c.Name] = append(s.named[c.Name], c)
		}
	}
	for _, c := range s.collections {
		s.joinHome(c)
	}
	s.collections = slices.DeleteFunc(s.collections, func(c *Collection) bool { return c.base == nil })
	for noun, named := range s.named {
		s.named[noun] = slices.DeleteFunc(named, func(c *Collection) bool { return c.base == nil })
	}
}

// visit adds the collections at and below n.
func (s *Set) visit(n *node, parent *Collection) {
	if n.isVariable() && (len(n.ops) > 0 || slices.ContainsFunc(n.children, isLiteral)) {
		parent = s.addKeyed(n, parent)
	}
	for _, child := range n.children {
		s.visit(child, parent)
	}
	s.addUnkeyed(n, parent)
}

func isLiteral(n *node) bool { return !n.isVariable() }

// addKeyed adds the collection whose items are at n.
func (s *Set) addKeyed(n *node, parent *Collection) *Collection {
	c := &Collection{Name: nounOf(n.literal()), Path: n.path(), Parent: parent, base: n, node: n}
	for ; c.base.isVariable() && (c.base == n || c.base.keyed == nil); c.base = c.base.parent {
		c.base.keyed = cmp.Or(c.base.keyed, c)
	}
	through := n.through
	if len(n.ops) > 0 {
		through, c.Path = n.ops[0], n.ops[0].Binding.Path
	}
	s.addItemMembers(c, n)
	s.addListMembers(c)
	for _, in := range through.variables[c.base.end():n.end()] {
		key := Key{}
		if in != nil {
			key = Key{Variable: wireName(in), Field: s.keyField(c, in, len(c.Keys))}
		}
		c.Keys = append(c.Keys, key)
	}
	s.collections = append(s.collections, c)
	return c
}

// addUnkeyed makes a collection of what is left at n: a list whose items have no path, or a singleton.
func (s *Set) addUnkeyed(n *node, parent *Collection) {
	if !slices.ContainsFunc(n.ops, func(op *operation) bool { return op.collection == nil }) {
		return
	}
	c := &Collection{Name: nounOf(n.literal()), Path: n.ops[0].Binding.Path, Parent: parent, base: n}
	if get := n.get(); get != nil && get.collection == nil && !get.result.list && !n.isVariable() {
		c.Singleton, c.node = true, n
		s.addItemMembers(c, n)
	} else {
		s.addListMembers(c)
	}
	if len(c.Lists)+len(c.Creates)+len(c.Updates)+len(c.Deletes)+len(c.Reads) > 0 {
		s.collections = append(s.collections, c)
	}
}

func (s *Set) addItemMembers(c *Collection, n *node) {
	get := n.get()
	if get != nil && get.result.list {
		return // such as /statuses/{sha}: the variable picks a list
	}
	if get != nil {
		s.add(c, Get, get)
	}
	for _, op := range n.ops {
		switch {
		case op.isRead():
		case op.Binding.Method == http.MethodDelete:
			s.add(c, Delete, op)
		case isUpdate(op, get):
			s.add(c, Update, op)
		}
	}
}

const (
	updatingVerbs = "update edit modify patch set replace change put"
	deletingVerbs = "delete remove destroy"
	creatingVerbs = "create add insert new register upload"
	readingVerbs  = "get retrieve read describe show fetch"
)

// isUpdate reports whether a mutation changes what is at its own path, which get reads unless it is nil.
func isUpdate(op, get *operation) bool {
	switch op.Binding.Method {
	case http.MethodPut, http.MethodPatch:
		return true
	case http.MethodPost:
		if get != nil && get.result.list {
			return false
		}
		verb := op.verb()
		return among(verb, updatingVerbs) ||
			get != nil && op.node.isVariable() && !among(verb, creatingVerbs) && sameType(op.result.thing, get.result.thing)
	}
	return false
}

func (s *Set) addListMembers(c *Collection) {
	get := c.base.get()
	if get != nil && get.collection == nil && (get.result.list || get.result.schema == nil && c.node != nil && isLiteral(c.base)) {
		s.add(c, List, get)
	}
	for _, op := range c.base.ops {
		if op.collection == nil && isCreate(op, c) {
			s.add(c, Create, op)
		}
	}
}

// isCreate reports whether an action at a collection's path adds one item to it.
func isCreate(op *operation, c *Collection) bool {
	verb := op.verb()
	named := among(verb, creatingVerbs)
	switch method := op.Binding.Method; {
	case op.isRead(), op.result.list, among(verb, updatingVerbs), among(verb, deletingVerbs):
		return false
	case method != http.MethodPost && (method != http.MethodPut || !named || c.node == nil):
		return false
	case c.node == nil && len(c.Lists) == 0:
		return isPlural(c.base.literal()) && isLiteral(c.base) && op.result.thing != nil && op.result.thing.isIdentified()
	case c.item == nil || op.result.thing == nil:
		return named || isPlural(c.base.literal())
	}
	// Some answer with only the id, or with a token beside it.
	const few = 4
	return overlap(op.result.thing, c.item, 50) || named && len(op.result.thing.fields) <= few
}

func (s *Set) add(c *Collection, role Role, op *operation) {
	m := Member{Target: op.Target, At: op.result.at}
	m.Variables = slices.Grow(m.Variables, len(op.variables))
	for _, in := range op.variables {
		m.Variables = append(m.Variables, cmp.Or(in, &ir.Input{}).Name)
	}
	if body := op.Binding.Body; body != nil && body.Schema != nil {
		if sent := s.unwrap(body.Schema, op); !sent.list && len(sent.at) > 0 && (c.item == nil || !c.item.has(squash(sent.at[0]))) {
			m.Sent = sent.at
		}
	}
	if c.item == nil && role != Delete && op.result.schema != nil {
		c.item, c.Item = op.result.thing, op.result.schema
	}
	c.enrol(role, op, m)
}

func (c *Collection) enrol(role Role, op *operation, m Member) {
	members := map[Role]*[]Member{List: &c.Lists, Create: &c.Creates, Get: &c.Reads, Update: &c.Updates, Delete: &c.Deletes}[role]
	*members = append(*members, m)
	op.collection, op.role, op.member = c, role, m
}

// keyField returns where an item has the value of the collection's ith key, which an input takes.
func (s *Set) keyField(c *Collection, in *ir.Input, i int) ir.Path {
	if field := s.linkedKey(c, c.base.end()+i); field != nil {
		return field
	}
	w, scalar := s.wantOf(in)
	if !scalar {
		return nil
	}
	for _, m := range slices.Concat(c.Reads, c.Lists, c.Creates, c.Updates) {
		if field := s.fieldFor(w, s.ops[m.Binding].result.thing, c.Name); field != nil {
			return field
		}
	}
	return nil
}

// joinHome moves the lists and creates of a collection whose items have no path
// to the collection of the same noun and type where they have one.
func (s *Set) joinHome(c *Collection) {
	if c.node != nil || c.item == nil {
		return
	}
	var home *Collection
	for _, other := range s.named[c.Name] {
		if s.isReadable(other) && s.holds(other, c) && c.base.isUnder(other.scope()) && (home == nil || isNearer(c.base, other, home)) {
			home = other
		}
	}
	if home == nil {
		return
	}
	for _, m := range slices.Concat(c.Lists, c.Creates) {
		op := s.ops[m.Binding]
		m.Elsewhere = true
		home.enrol(op.role, op, m)
	}
	c.base = nil // which marks it as gone
}

// isAddressed reports whether some action names one of c's items by its keys.
func (c *Collection) isAddressed() bool {
	return len(c.Keys) > 0 && len(c.Reads)+len(c.Updates)+len(c.Deletes) > 0
}

// holds reports whether the items of another collection have the type of home's.
func (s *Set) holds(home, other *Collection) bool {
	const nearlyAll = 90
	return slices.ContainsFunc(slices.Concat(other.Lists, other.Creates), func(m Member) bool {
		return overlap(s.ops[m.Binding].result.thing, home.item, nearlyAll)
	})
}

// isReadable reports whether a read by c's keys answers with an item. A list of what
// belongs to something, which only links and unlinks items, has no such read.
func (s *Set) isReadable(c *Collection) bool {
	return len(c.Keys) > 0 && len(c.Reads) > 0 && s.ops[c.Reads[0].Binding].result.thing != nil
}

// owns reports whether c's items are its own, and not those of another collection that it only refers to.
func (s *Set) owns(c *Collection) bool {
	return len(c.Keys) > 0 && len(c.Creates) > 0 || s.isReadable(c)
}

// scope returns the path of the thing that c's items belong to: a parent, a singleton such as /user, or the root.
func (c *Collection) scope() *node {
	n := c.base
	for n.parent != nil && isLiteral(n) {
		if get := n.get(); n != c.base && get != nil && !get.result.list && get.result.thing.isIdentified() {
			break
		}
		n = n.parent
	}
	return n
}

// isNearer reports whether a's path shares more variables with n's than b's does, or else branches off by less.
func isNearer(n *node, a, b *Collection) bool {
	return cmp.Or(
		cmp.Compare(sharedVariables(n, a.base), sharedVariables(n, b.base)),
		cmp.Compare(b.base.depth-shared(n, b.base), a.base.depth-shared(n, a.base)),
		cmp.Compare(shared(n, a.base), shared(n, b.base)),
	) > 0
}

// sharedVariables counts the variables in the longest path that two paths start with.
func sharedVariables(a, b *node) int {
	for depth := shared(a, b); a.depth > depth; {
		a = a.parent
	}
	return a.end()
}
