package state

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A catalog says what each binding does to which kind of item.
type catalog struct {
	kinds   []*kind
	actions map[*ir.Binding]*action
	named   map[string][]*kind // by noun
	shaped  map[string]*kind   // by the shape of its path
	files   map[*kind]*kind    // see filesOf
}

// A kind is a collection whose items are kept.
type kind struct {
	*relation.Collection
	parent     *kind
	depth, end int // the number of variables before its keys, and with them
	shape      string
	schema     *ir.Schema
	// closed means that only stored items exist. Otherwise nothing can add one, so each is taken to exist until it is deleted.
	closed bool
	lends  []*kind // those whose items may be created under this one's
	starts sync.Map

	count uint64 // of the items so far; guarded by the store
}

// An action is a binding's part in a kind.
type action struct {
	relation.Member
	role      relation.Role
	kind      *kind // where its items are kept
	of        *kind // whose path it has, which differs if that only mirrors kind
	variables []string
	listing   func() *listing
}

func (s *Store) newCatalog() *catalog {
	c := &catalog{actions: map[*ir.Binding]*action{}, named: map[string][]*kind{}, shaped: map[string]*kind{}, files: map[*kind]*kind{}}
	kinds := map[*relation.Collection]*kind{}
	for _, collection := range relation.Of(s.Graph).Collections() {
		k := &kind{Collection: collection, parent: kinds[collection.Parent], shape: shapeOf(collection.Path), schema: cmp.Or(collection.Item, anything)}
		k.end = len(variablesOf(collection.Path))
		if k.depth = k.end - len(k.Keys); k.depth < k.parent.last() || collection.Parent != nil && k.parent == nil {
			continue // a path too odd to address
		}
		kinds[collection], c.kinds, c.named[k.Name] = k, append(c.kinds, k), append(c.named[k.Name], k)
		if len(k.Keys) > 0 || k.Singleton {
			c.shaped[k.shape] = cmp.Or(c.shaped[k.shape], k)
		}
	}
	for _, k := range c.kinds {
		s.enrol(c, k)
	}
	s.adoptOthers(c)
	s.findMirrors(c)
	for _, k := range c.kinds {
		k.closed = k.closed || s.items > 0 && len(k.Lists) > 0
	}
	return c
}

// enrol adds the members of a kind, unless its items cannot be kept or never be seen again.
func (s *Store) enrol(c *catalog, k *kind) {
	isFile := len(k.Reads) > 0 && isDownload(k.Reads[0].Binding)
	if len(k.Lists)+len(k.Reads)+len(k.Updates)+len(k.Deletes) == 0 || k.Singleton && isFile || !isFile && !s.admitsObjects(k.schema) {
		return
	}
	if !s.admitsObjects(k.schema) {
		k.schema = anything
	}
	roles := []relation.Role{relation.List, relation.Create, relation.Get, relation.Update, relation.Delete}
	for i, members := range [][]relation.Member{k.Lists, k.Creates, k.Reads, k.Updates, k.Deletes} {
		for _, m := range members {
			s.add(c, k, roles[i], m)
		}
	}
}

func (s *Store) add(c *catalog, k *kind, role relation.Role, m relation.Member) {
	a := &action{Member: m, role: role, kind: k, of: k, variables: variablesOf(templateOf(m.Binding))}
	if len(a.variables) < k.depth || (role == relation.Get || role == relation.Delete) && len(a.variables) != k.end {
		return
	}
	if role == relation.List {
		a.listing = sync.OnceValue(func() *listing { return s.newListing(a) })
	}
	c.actions[m.Binding] = a
	k.closed = k.closed || !k.Singleton && (role == relation.Create || role == relation.Update && a.upserts())
	if owner := c.shaped[ownerShape(m.Binding)]; m.Elsewhere && owner != nil && owner.end > k.depth && !slices.Contains(owner.lends, k) {
		owner.lends = append(owner.lends, k)
	}
}

// upserts reports whether an update makes the item that it does not find.
func (a *action) upserts() bool {
	switch {
	case len(a.variables) < a.of.end || a.of != a.kind:
		return false
	case a.declared(http.StatusCreated) != 0 || a.isNamed("upsert create"):
		return true
	case a.Binding.Method != http.MethodPut:
		return false
	}
	return len(a.kind.Creates) == 0 || a.declared(http.StatusNotFound) == 0 && len(a.kind.Keys) > 0 && !isAssigned(a.kind.Keys[len(a.kind.Keys)-1])
}

func (a *action) isNamed(verbs string) bool {
	return slices.ContainsFunc(words.Split(a.Action.Name), func(word string) bool { return among(word, verbs) })
}

// adoptOthers finds a part for bindings that are in no collection: a create
// at an item's own path, an update at the list's, and uploads and downloads.
func (s *Store) adoptOthers(c *catalog) {
	lists := map[string]*kind{}
	for _, k := range c.kinds {
		if len(k.Keys) == 1 && len(k.Creates) > 0 && !k.Creates[0].Elsewhere && c.actions[k.Creates[0].Binding] != nil {
			lists[shapeOf(templateOf(k.Creates[0].Binding))] = k
		}
	}
	for t := range s.Graph.Targets() {
		b, probe := t.Binding, &action{Member: relation.Member{Target: t}}
		if c.actions[b] != nil {
			continue
		}
		shape := shapeOf(templateOf(b))
		switch own, list := c.shaped[shape], lists[shape]; {
		case b.Method == http.MethodPost && own != nil && len(own.Keys) > 0 && len(own.Reads) > 0 && c.actions[own.Reads[0].Binding] != nil &&
			(probe.isNamed("create add upload") || s.takesFile(b)):
			s.add(c, own, relation.Create, s.like(t, own))
		case (b.Method == http.MethodPut || b.Method == http.MethodPatch) && list != nil && list.Keys[0].Field != nil && b.Body != nil:
			s.add(c, list, relation.Update, s.like(t, list))
		default:
			s.addTransfer(c, t)
		}
	}
}

// like returns t as a member, with the envelopes of one that has the same bodies.
func (s *Store) like(t ir.Target, k *kind) relation.Member {
	m := relation.Member{Target: t}
	for _, other := range slices.Concat(k.Reads, k.Updates, k.Creates) {
		if len(other.At) > 0 && s.Graph.Resolve(t.Binding.ResultSchema()).Property(other.At[0]) != nil {
			m.At = other.At
		}
		if body := t.Binding.Body; len(other.Sent) > 0 && body != nil && body.Schema != nil && s.Graph.Resolve(body.Schema).Property(other.Sent[0]) != nil {
			m.Sent = other.Sent
		}
	}
	return m
}

// findMirrors leads the actions of a kind to which nothing adds to the kind that it is another way into,
// as /issues/comments/{id} is into /issues/{index}/comments.
func (s *Store) findMirrors(c *catalog) {
	const mostCandidates = 64
	homes := map[*ir.Schema][]*kind{}
	for _, k := range c.kinds {
		if item := s.firstObject(k.schema); k.closed && item != nil && len(homes[item]) < mostCandidates {
			homes[item] = append(homes[item], k)
		}
	}
	for _, k := range c.kinds {
		if k.closed || k.Singleton || slices.ContainsFunc(k.Keys, func(key relation.Key) bool { return key.Field == nil }) {
			continue
		}
		candidates := homes[s.firstObject(k.schema)]
		i := slices.IndexFunc(candidates, func(home *kind) bool {
			return k.mirrors(home) && (s.items == 0 || len(k.Keys) > 0 || home.parent == k.parent)
		})
		for _, m := range slices.Concat(k.Lists, k.Reads, k.Updates, k.Deletes) {
			if a := c.actions[m.Binding]; a != nil && i >= 0 {
				a.kind = candidates[i]
			}
		}
	}
}

// mirrors reports whether k's items are those of home, which have their type.
func (k *kind) mirrors(home *kind) bool {
	if k.depth != k.parent.last() || !home.isUnder(k.parent) {
		return false
	}
	list, _, _ := strings.Cut(strings.TrimPrefix(home.shape, k.parent.prefix()), "/{}")
	isBelow := home.parent == k.parent && strings.HasPrefix(k.shape, k.parent.prefix()+list+"/")
	verb, _, _ := strings.Cut(k.Name, " ")
	return k.Name == home.Name && home.parent != k && !k.isUnder(home) || isBelow && (len(k.Keys) > 0 || among(verb, "search find list all query filter"))
}

// The methods below take nil for the root.

func (k *kind) isUnder(ancestor *kind) bool {
	return k != nil && (k.parent == ancestor || k.parent.isUnder(ancestor))
}

func (k *kind) last() int {
	if k == nil {
		return 0
	}
	return k.end
}

func (k *kind) prefix() string {
	if k == nil {
		return ""
	}
	return k.shape
}

func templateOf(b *ir.Binding) string { return cmp.Or(b.Template, b.Path) }

func variablesOf(template string) (names []string) {
	for _, name := range ir.SplitTemplate(template) {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// shapeOf returns a template without its variables' names, and without an ending that does not tell paths apart.
func shapeOf(template string) (shape string) {
	template, _, _ = strings.Cut(template, "#")
	for literal, name := range ir.SplitTemplate(template) {
		if shape += literal; name != "" {
			shape += "{}"
		}
	}
	return strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(shape, ".json"), ".xml"), "/")
}

// ownerShape returns the shape of a binding's path up to its last variable.
func ownerShape(b *ir.Binding) string {
	shape := shapeOf(templateOf(b))
	return shape[:strings.LastIndex(shape, "}")+1]
}

func isDownload(b *ir.Binding) bool {
	declared, _ := wire.Success(b)
	return b.Method == http.MethodGet && (declared.Encoding == ir.Binary || declared.Encoding == ir.Text)
}

// among reports whether a word is in a list that has spaces between its words.
func among(word, list string) bool {
	for own := range strings.FieldsSeq(list) {
		if own == word {
			return true
		}
	}
	return false
}
