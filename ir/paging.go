package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Path leads into a JSON value, one property name at a time. A path into a
// call's input starts with an input's name.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Paging says how to get the items of all of a binding's pages.
type Paging struct {
	Kind  PagingKind `json:"kind"`
	Items Path       `json:"items,omitempty"` // in the body; empty if that is the list
	Input Path       `json:"input,omitempty"` // takes the cursor, id, offset or page number
	Next  Path       `json:"next,omitempty"`  // the cursor or URL in the body, or the id in an item
	More  Path       `json:"more,omitempty"`  // a boolean that is false on the last page
	Start int64      `json:"start,omitempty"` // the first offset or page number
	Total Path       `json:"total,omitempty"` // the number of items
	Pages Path       `json:"pages,omitempty"` // the number of pages

	Inferred bool `json:"inferred,omitempty"`
}

// A PagingKind is what leads from one page to the next.
type PagingKind string

// The kinds of paging.
const (
	ByCursor  PagingKind = "cursor"
	ByLastID  PagingKind = "lastId"
	ByOffset  PagingKind = "offset"
	ByPage    PagingKind = "page"
	ByNextURL PagingKind = "nextUrl"
	ByLink    PagingKind = "link"
)

// SchemaAt returns the schema of what a path leads to in values of s. That is
// the zero Schema below one that says nothing of its members, and nil if s
// describes them and not this one.
func (g *Graph) SchemaAt(s *Schema, path Path) *Schema {
	for _, name := range path {
		if s = g.member(s, name); s == nil {
			break
		}
	}
	return s
}

func (g *Graph) member(s *Schema, name string) *Schema {
	s = g.Resolve(s)
	switch own := s.Property(name); {
	case own != nil:
		return own
	case s.Union != nil:
		return g.common(s.Union, func(variant *Schema) *Schema { return g.member(variant, name) })
	case len(s.Properties) == 0 && (s.Kind == Any || s.Kind == Object):
		return &Schema{}
	}
	return nil
}

// ItemOf returns the schema of a list's items, or nil if s is not a list's.
func (g *Graph) ItemOf(s *Schema) *Schema {
	switch s = g.Resolve(s); {
	case s.Union != nil:
		return g.common(s.Union, g.ItemOf)
	case s.Items != nil:
		return s.Items
	case s.Kind == Array || s.Kind == Any && len(s.Properties) == 0:
		return &Schema{}
	}
	return nil
}

// common returns the part that the variants which have one agree on, or else the zero Schema.
func (g *Graph) common(u *Union, part func(*Schema) *Schema) *Schema {
	var found *Schema
	for _, v := range u.Variants {
		if s := part(v.Schema); found == nil {
			found = s
		} else if s != nil && !alike(s, found) {
			return &Schema{}
		}
	}
	return found
}

func alike(x, y *Schema) bool {
	return x == y || x != nil && y != nil && x.Ref == y.Ref && x.Kind == y.Kind && alike(x.Items, y.Items)
}

// PageItem returns the schema of the items of a paged binding.
func (g *Graph) PageItem(b *Binding) *Schema {
	return g.ItemOf(g.SchemaAt(b.Result.Schema, b.Paging.Items))
}

// CheckPaging reports why p cannot page b, if it cannot.
func (g *Graph) CheckPaging(b *Binding, p *Paging) error {
	switch {
	case !slices.Contains([]PagingKind{ByCursor, ByLastID, ByOffset, ByPage, ByNextURL, ByLink}, p.Kind):
		return fmt.Errorf("the kind is %q, and must be cursor, lastId, offset, page, nextUrl or link", p.Kind)
	case b.Result == nil || b.Result.Schema == nil:
		return errors.New("the operation has no JSON result")
	case len(p.Next) == 0 && (p.Kind == ByCursor || p.Kind == ByNextURL):
		return fmt.Errorf("nothing says where a response has the %s", p.Kind)
	case len(p.Input) == 0 && p.Kind != ByNextURL && p.Kind != ByLink:
		return fmt.Errorf("nothing says which input takes the %s", p.Kind)
	}
	if list := g.SchemaAt(b.Result.Schema, p.Items); list == nil || g.ItemOf(list) == nil {
		if len(p.Items) == 0 {
			return errors.New("the result is not a list, and nothing says where its items are")
		}
		return fmt.Errorf("the result has no list at %q", p.Items)
	}
	return b.checkInputPath(p.Input)
}

func (b *Binding) checkInputPath(path Path) error {
	if len(path) == 0 || b.Input(path[0]) != nil {
		return nil
	}
	return fmt.Errorf("no input is named %q", path[0])
}

func (w *tableWriter) paging(p *Paging) {
	if p == nil {
		return
	}
	w.key("paging").open('{')
	w.text("kind", string(p.Kind))
	w.texts("items", p.Items)
	w.texts("input", p.Input)
	w.texts("next", p.Next)
	w.texts("more", p.More)
	w.number("start", p.Start)
	w.texts("total", p.Total)
	w.texts("pages", p.Pages)
	w.close('}')
}
