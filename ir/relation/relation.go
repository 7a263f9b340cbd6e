// Package relation works out how a graph's actions depend on each other: which
// of them make up a collection, which read shows what a mutation changes, and
// where the value of an id-like input comes from.
//
// A source's own links come first, and then its paths and schemas. The rest is
// inference, so a relation only informs: every call that follows from one
// still goes through the policy. docs/reference/relations.md has the rules.
package relation

import (
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Set holds the relations of one graph. It is safe for concurrent use. Its
// methods take targets of the graph or of a view, and return the whole graph's.
type Set struct {
	graph *ir.Graph

	mu          sync.Mutex // guards all below, which is filled on first use
	ops         map[*ir.Binding]*operation
	order       []*operation
	things      map[*ir.Schema]*thing
	collections []*Collection
	named       map[string][]*Collection // by noun
	verbs       map[string]*operation    // the reads, by resource and noun
	places      map[string][]place       // by noun; see indexPlaces
	keySources  map[keyOf][]Source
	hints       map[string]string // by description
}

// Of returns the relations of a graph. It costs nothing until a method is called.
func Of(g *ir.Graph) *Set { return &Set{graph: g.Whole()} }

// open derives the collections if need be, and locks s until the function that it returns is called.
func (s *Set) open() (unlock func()) {
	s.mu.Lock()
	if s.ops == nil {
		s.things, s.keySources, s.hints = map[*ir.Schema]*thing{}, map[keyOf][]Source{}, map[string]string{}
		root := s.indexRoutes()
		s.indexLinks()
		s.findCollections(root)
	}
	return s.mu.Unlock
}

// A Collection is a kind of thing that the API keeps, with the actions on it.
// It must not be changed.
type Collection struct {
	// Name is the noun for one item, in lower case: "issue", "check run".
	Name string
	// Path is the template of one item's path, or of the list's if items have none.
	Path string
	// Parent is the collection whose item's path Path starts with, or nil.
	Parent *Collection
	// Keys are the last variables of Path, which tell one item from another under one parent.
	// A singleton has none, nor has a collection whose items have no path.
	Keys []Key
	// Singleton means that Path names one thing, such as /user.
	Singleton bool
	// Item is the schema of one item, or nil if no answer declares it.
	Item *ir.Schema

	// Those at the collection's own path come first.
	Lists, Creates, Reads, Updates, Deletes []Member

	base, node *node // where it is listed, and where one item is; node may be nil
	item       *thing
}

// A Key is a variable of an item's path.
type Key struct {
	Variable string  // as Collection.Path spells it
	Field    ir.Path // where an item has its value; nil if none does
}

// A Member is an action on a collection.
type Member struct {
	ir.Target
	// At is where the result has the item, or for a list the array of items.
	At ir.Path
	// Sent is where the request's body has the item.
	Sent ir.Path
	// Variables are the names of the inputs that fill the path, in its order. Unless the member is
	// Elsewhere, they are the keys of the collection's ancestors, and then its own if it names an item.
	Variables []string
	// Elsewhere means that a list or a create has another path than the collection's,
	// as POST /user/repos has for /repos/{owner}/{repo}.
	Elsewhere bool
}

// A Role is what an action does in its collection.
type Role string

// The roles.
const (
	List   Role = "list"
	Create Role = "create"
	Get    Role = "read"
	Update Role = "update"
	Delete Role = "delete"
)

// Collections returns every collection, each after its parent.
func (s *Set) Collections() []*Collection {
	defer s.open()()
	return s.collections
}

// CollectionOf returns the collection that t is a member of, and its role there. Both are zero if there is none.
func (s *Set) CollectionOf(t ir.Target) (*Collection, Role, Member) {
	defer s.open()()
	if op := s.ops[t.Binding.Whole()]; op != nil && op.collection != nil {
		return op.collection, op.role, op.member
	}
	return nil, "", Member{}
}
