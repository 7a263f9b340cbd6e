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

// String joins the names with dots.
func (p Path) String() string { return strings.Join(p, ".") }

// Paging says how to get the items of all of a binding's pages.
type Paging struct {
	Kind PagingKind `json:"kind"`
	// Items is where the body has the list. If it is empty, the body is the list or is searched for it.
	Items    Path `json:"items,omitempty"`
	Required bool `json:"required,omitempty"` // a page that lacks Items is not an empty one

	Input Path  `json:"input,omitempty"` // takes the cursor, id, offset or page number
	Back  Path  `json:"back,omitempty"`  // takes a cursor or id that leads the other way
	Start int64 `json:"start,omitempty"` // the first offset or page number
	// Positions are the other inputs with which a caller starts elsewhere than at the first item.
	Positions []Path `json:"positions,omitempty"`
	// Echoes means that the last page is empty and gives back the cursor that led to it, as a bookmark's does.
	Echoes bool `json:"echoes,omitempty"`
	// StartUnknown means that pages count from 0 or from 1, and a walk must find out which.
	StartUnknown bool  `json:"startUnknown,omitempty"`
	Size         Path  `json:"size,omitempty"` // takes the number of items in a page
	DefaultSize  int64 `json:"defaultSize,omitempty"`

	// Next is the cursor or URL in the body, or the id in an item. A cursor
	// without it or Header is looked for under [NextNames].
	Next   Path   `json:"next,omitempty"`
	Header string `json:"header,omitempty"` // holds the cursor or URL
	// UnderBase means that the URL is a path under the base URL's.
	UnderBase bool `json:"underBase,omitempty"`
	// Linked means that a link to the next page, where one comes, is better than counting.
	Linked bool `json:"linked,omitempty"`

	More  Path `json:"more,omitempty"`  // a boolean that is false on the last page
	Last  Path `json:"last,omitempty"`  // a boolean that is true on it
	Total Path `json:"total,omitempty"` // the number of items
	Pages Path `json:"pages,omitempty"` // the number of pages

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
	// ByUnknown is the kind of [Binding.UnknownPaging] alone.
	ByUnknown PagingKind = "unknown"
)

// SchemaAt returns the schema of what a path leads to in values of s. That is
// the zero Schema below one that says nothing of its members, and nil if s
// describes them and not this one.
func (g *Graph) SchemaAt(s *Schema, path Path) *Schema {
	for _, name := range path {
		s = g.member(s, name)
		if s == nil {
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
	s = g.Resolve(s)
	switch {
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
		} else if s != nil && !sameShape(s, found) {
			return &Schema{}
		}
	}
	return found
}

func sameShape(x, y *Schema) bool {
	return x == y || x != nil && y != nil && x.Ref == y.Ref && x.Kind == y.Kind && sameShape(x.Items, y.Items)
}

// PageItem returns the schema of the items of a paged binding.
func (g *Graph) PageItem(b *Binding) *Schema { return orAny(g.pageItem(b, b.Paging)) }

// pageItem returns nil where the result's schema shows no list at p.Items.
func (g *Graph) pageItem(b *Binding, p *Paging) *Schema {
	list := g.SchemaAt(b.ResultSchema(), p.Items)
	if list == nil {
		return nil
	}
	return g.ItemOf(list)
}

// ResultSchema returns the schema of a JSON result, which is the zero Schema where the source gives none.
func (b *Binding) ResultSchema() *Schema {
	if b.Result == nil || b.Result.Schema == nil {
		return &Schema{}
	}
	return b.Result.Schema
}

// CheckPaging reports why p cannot page b, if it cannot.
func (g *Graph) CheckPaging(b *Binding, p *Paging) error {
	switch {
	case !slices.Contains([]PagingKind{ByCursor, ByLastID, ByOffset, ByPage, ByNextURL, ByLink}, p.Kind):
		return fmt.Errorf("the kind is %q, and must be cursor, lastId, offset, page, nextUrl or link", p.Kind)
	case b.Result != nil && b.Result.Encoding != JSON && !p.Inferred:
		return errors.New("the operation has no JSON result")
	case len(p.Next) == 0 && p.Header == "" && (p.Kind == ByCursor && !p.Inferred || p.Kind == ByNextURL):
		return fmt.Errorf("nothing says where a response has the %s", p.Kind)
	case len(p.Input) == 0 && p.Kind != ByNextURL && p.Kind != ByLink:
		return fmt.Errorf("nothing says which input takes the %s", p.Kind)
	case p.Header != "" && !IsToken(p.Header):
		return fmt.Errorf("%q is not the name of a header", p.Header)
	case g.pageItem(b, p) != nil, len(p.Items) == 0 && p.Inferred:
	case len(p.Items) == 0:
		return errors.New("the result is not a list, and nothing says where its items are")
	case g.Resolve(b.ResultSchema()).describesAll(p.Items[0]):
		return fmt.Errorf("the result has no list at %q", p.Items)
	}
	return b.checkInputPath(p.Input)
}

// describesAll reports whether s leaves no room for a list under name that it does not show.
func (s *Schema) describesAll(name string) bool {
	return s.Property(name) != nil || s.AdditionalProperties == nil || s.AdditionalProperties.Kind == Never
}

func (b *Binding) checkInputPath(path Path) error {
	if len(path) == 0 || b.Input(path[0]) != nil {
		return nil
	}
	return fmt.Errorf("no input is named %q", path[0])
}

// The names under which APIs describe their pages: in lower case, without
// punctuation, the most telling first. The loader looks for them in schemas. The
// call table carries them too, so that a runtime finds what a source leaves out.
const (
	// ItemNames are lists of a page's items, or objects that wrap one.
	ItemNames = "items data results value values records entries elements content result response embedded"
	// AsideNames are lists that come with a page and are not its items.
	AsideNames = "errors warnings link links included includes facets sort failures responsemetadata"
	// HolderNames are parts of the names of objects that are about the page.
	HolderNames = "meta pag cursor link next"
	// NextNames hold the next page's cursor or URL. A member of an object named
	// "next" or "next_page" counts as "next" followed by its own name.
	NextNames = "nextpagetoken nextcursor nexttoken nextpagecursor endcursor nextmarker nextcontinuationtoken " +
		"nextoffset nextafter nextpageoffset nextlink odatanextlink nexturl nextpageurl nextpageuri nextpagelink " +
		"nexturi nexthref nextrecordsurl nextpage next continuationtoken continuation mscontinuation lastevaluatedkey " +
		"nextbookmark bookmark"
	// MoreNames are booleans that are false on the last page, and LastNames are true on it.
	MoreNames = "hasmore hasnextpage hasnext hasmoreresults hasmoreitems istruncated more"
	LastNames = "islast islastpage lastpage last"
	// TotalNames count all items, and PagesNames all pages.
	TotalNames = "totalcount totalresults totalitems totalelements totalrecords totalrecordcount totalentries totalobjects odatacount " +
		"numfound wptotal total"
	PagesNames = "totalpages wptotalpages numpages pagecount pages lastpage"
	// NumberNames hold the number of a page.
	NumberNames = "page pagenumber pagenum pageno pageindex currentpage"
)

// IsPageHeader reports whether a runtime reads a response header with this name as a sign of other pages.
func IsPageHeader(name string) bool {
	key := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(name), "x-"), "-", "")
	names := strings.Fields(strings.Join([]string{NextNames, MoreNames, LastNames, TotalNames, PagesNames, NumberNames}, " "))
	return key == "contentrange" || slices.Contains(names, key) || slices.Contains(names, strings.TrimPrefix(key, "pagination"))
}

// PageNames is the call table's copy of the names above. Each list has spaces between its names.
type PageNames struct {
	Items   string `json:"items"`
	Aside   string `json:"aside"`
	Holders string `json:"holders"`
	Next    string `json:"next"`
	More    string `json:"more"`
	Last    string `json:"last"`
	Total   string `json:"total"`
	Pages   string `json:"pages"`
	Number  string `json:"number"`
	Failed  string `json:"failed"` // the values of "status" that say why a page has no list
	ID      string `json:"id"`
	Sizes   []int  `json:"sizes"` // what servers commonly limit a page to, whatever was asked for
}

var pageNames = &PageNames{
	Items: ItemNames, Aside: AsideNames, Holders: HolderNames, Next: NextNames, More: MoreNames, Last: LastNames,
	Total: TotalNames, Pages: PagesNames, Number: NumberNames, ID: "id uuid gid", Failed: "error fail failed failure",
	Sizes: []int{10, 15, 20, 25, 30, 50, 60, 100, 200, 250, 500, 1000, 2000, 5000, 10000},
}
