package diff

import (
	"maps"
	"slices"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A side is a Side with the identifiers that clients generated from it have.
// Languages differ in casing, but hardly in which names clash.
type side struct {
	Side
	types   map[string]string      // by type id
	members map[string]identifiers // by type id
	params  map[string]identifiers // by binding key
}

// identifiers maps what the source calls some things to what a client does.
type identifiers map[string]string

func pascal(prefix string, parts []string) string { return prefix + words.Pascal(parts) }

func settle[T any](things []T, key func(T) string, name func(T) model.Name) identifiers {
	settled := identifiers{}
	for i, identifier := range model.SettleEach(model.NewScope(pascal), things, name) {
		settled[key(things[i])] = identifier
	}
	return settled
}

func fieldIdentifiers(fields []*model.Field) identifiers {
	return settle(fields, func(f *model.Field) string { return f.Wire }, func(f *model.Field) model.Name { return f.Name })
}

func newSide(s Side) *side {
	api := model.New(s.Graph)
	named := &side{Side: s, members: map[string]identifiers{}, params: map[string]identifiers{}}
	named.types = settle(api.Decls, func(d *model.Decl) string { return d.ID }, func(d *model.Decl) model.Name { return d.Name })
	for _, d := range api.Decls {
		if named.members[d.ID] = fieldIdentifiers(d.Fields); d.Form == model.Enum {
			named.members[d.ID] = settle(d.Values, func(v *model.Value) string { return string(v.JSON) }, func(v *model.Value) model.Name { return v.Name })
		}
	}
	for _, r := range api.Resources {
		for _, m := range r.Methods() {
			named.params[m.Key] = fieldIdentifiers(m.Params)
		}
	}
	return named
}

// typeSymbols reports a type, or a member of it, that goes by another name.
func (c *comparer) typeSymbols(old, next string) {
	was, is := c.old.types[old], c.next.types[next]
	followsOwner := old != next && c.old.Graph.Types[old].Anonymous && c.next.Graph.Types[next].Anonymous
	if was != "" && is != "" && was != is && !followsOwner {
		c.add(Breaking, "symbol.renamed", next, "the generated type %s is now %s", was, is)
	}
	c.renames(next, c.old.members[old], c.next.members[next])
}

// renames reports the members that a newcomer has pushed off their identifiers.
func (c *comparer) renames(place string, old, next identifiers) {
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if is, kept := next[key]; kept && is != old[key] {
			c.add(Breaking, "symbol.renamed", place, "%s was generated as %s and is now %s", key, old[key], is)
		}
	}
}
