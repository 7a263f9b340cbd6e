package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A listing is what is known of a list before it is called.
type listing struct {
	pager
	schema   *ir.Schema // of the body
	item     *ir.Schema
	at       ir.Path // of the items
	envelope any     // that of a made-up only page
	notes    []note
	headers  []note // whose paths are their names
	filters  []*ir.Input
}

// A note is a place beside the items that says something of the page.
type note struct {
	path    ir.Path
	schema  *ir.Schema
	meaning meaning
}

type meaning int

const (
	unknown meaning = iota
	total
	pages
	more
	last
	next
	previous
	pageNumber
	pageSize
	offset
	length
	firstID
	lastID
)

func (s *Store) newListing(a *action) *listing {
	declared, status := wire.Success(a.Binding)
	l := &listing{pager: s.newPager(a.Binding), schema: cmp.Or(declared.Schema, anything), at: a.At, envelope: s.Usual(a.Target, status)}
	members, isObject := l.envelope.(map[string]any)
	if len(l.at) == 0 {
		l.at = l.Items
	}
	for _, name := range slices.Sorted(maps.Keys(members)) { // an example may show what no schema says
		if _, isList := members[name].([]any); isList && len(l.at) == 0 && s.Graph.Resolve(l.schema).Kind != ir.Array && s.Graph.Resolve(l.schema).Union == nil {
			l.at = ir.Path{name}
		}
	}
	l.item = cmp.Or(s.Graph.ItemOf(cmp.Or(s.Graph.SchemaAt(l.schema, l.at), anything)), anything)
	if isObject && len(l.at) > 0 {
		s.findNotes(l, members, nil)
	}
	s.addDeclaredNotes(l, declared)
	for _, in := range a.Binding.Inputs {
		if in.In == ir.InQuery && !l.takes(in.Name) && !among(fake.Fold(in.Name), notFilters) {
			l.filters = append(l.filters, in)
		}
	}
	return l
}

// findNotes goes by the names in the made-up envelope, and by those that lead on in its schema.
func (s *Store) findNotes(l *listing, members map[string]any, path ir.Path) {
	const deepest = 3
	names := slices.Collect(maps.Keys(members))
	for _, p := range s.Graph.Resolve(cmp.Or(s.Graph.SchemaAt(l.schema, path), anything)).Properties {
		if _, has := members[p.Name]; !has && meaningOf(p.Name) == next {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		own := append(slices.Clone(path), name)
		if inner, isObject := members[name].(map[string]any); isObject && len(own) < deepest {
			s.findNotes(l, inner, own)
		} else if m := meaningOf(name); m != unknown && !slices.Equal(own, l.at) {
			l.notes = append(l.notes, note{own, cmp.Or(s.Graph.SchemaAt(l.schema, own), anything), m})
		}
	}
}

func meaningOf(name string) meaning {
	name = fake.Fold(name)
	for m, names := range [...]string{
		total: ir.TotalNames, pages: ir.PagesNames, more: ir.MoreNames, last: ir.LastNames, next: ir.NextNames,
		previous: "previous prev previouspage prevpage previousurl", pageNumber: ir.NumberNames,
		pageSize: "perpage pagesize limit maxresults itemsperpage", offset: "offset skip start startat",
		length: "count numberofelements", firstID: "firstid", lastID: "lastid",
	} {
		if among(name, names) {
			return meaning(m)
		}
	}
	return unknown
}

func (s *Store) addDeclaredNotes(l *listing, declared *ir.Response) {
	places := [...]ir.Path{total: l.Total, pages: l.Pages, more: l.More, last: l.Last, next: l.Next}
	if l.Kind == ir.ByLastID { // whose Next is in an item
		places[next] = nil
	}
	for m, path := range places {
		if len(path) > 0 && len(l.at) > 0 {
			l.notes = slices.DeleteFunc(l.notes, func(n note) bool {
				return slices.Equal(n.path, path) || n.meaning == next && meaning(m) == next && len(n.path) < len(path) && slices.Equal(n.path, path[:len(n.path)])
			})
			l.notes = append(l.notes, note{path, cmp.Or(s.Graph.SchemaAt(l.schema, path), anything), meaning(m)})
		}
	}
	if !slices.ContainsFunc(l.notes, func(n note) bool { return n.meaning == total }) {
		for i, n := range l.notes {
			if n.meaning == length && fake.Fold(n.path[len(n.path)-1]) == "count" {
				l.notes[i].meaning = total
			}
		}
	}
	if l.Header != "" && !strings.EqualFold(l.Header, "Link") {
		l.headers = []note{{ir.Path{l.Header}, anyText, next}}
	}
	for _, h := range cmp.Or(declared.Samples, &ir.Samples{}).Headers {
		name := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(h.Name), "x-"), "pagination")
		if m := meaningOf(name); m != unknown && !strings.EqualFold(h.Name, l.Header) {
			l.headers = append(l.headers, note{ir.Path{h.Name}, anyText, m})
		}
	}
}

// isListed reports whether lists show only what is stored. Under a parent that can be created, they all start empty.
func (k *kind) isListed() bool { return k.closed || k.parent != nil && k.parent.closed }

func (r *request) list() *wire.Answer {
	if declared, status := wire.Success(r.Binding); !r.kind.isListed() || status >= 300 || declared.Encoding == ir.Text || declared.Encoding == ir.Binary {
		return nil
	}
	l, reached := r.listing(), r.reached()
	shown := reached
	if tests := r.tests(l); len(tests) > 0 {
		shown = slices.DeleteFunc(slices.Clone(reached), func(at *slot) bool {
			return slices.ContainsFunc(tests, func(passes test) bool { return !passes(at.item) })
		})
	}
	p := &page{request: r, listing: l, all: shown}
	if refusal := p.locate(reached); refusal != nil {
		return refusal
	}
	items := make([]any, 0, p.to-p.from)
	for _, at := range shown[p.from:p.to] {
		items = append(items, r.show(l.item, at.item))
	}
	value := r.placed(l.schema, l.envelope, l.at, items)
	if len(items) == 0 && len(l.at) > 0 && !r.Faker.Fits(cmp.Or(r.Graph.SchemaAt(l.schema, l.at), anything), items) {
		value = fake.With(value, l.at, fake.Absent) // such an API leaves an empty list out
	}
	for _, n := range l.notes {
		if said, ok := p.say(n); ok {
			value = r.placed(l.schema, value, n.path, said)
		}
	}
	return &wire.Answer{Value: value, Header: p.header()}
}

// say returns the value of a note, or false to leave what the made-up page has.
func (p *page) say(n note) (any, bool) {
	for _, choice := range p.choices(n) {
		if choice == fake.Absent {
			holder := p.Graph.SchemaAt(p.schema, n.path[:len(n.path)-1])
			if holder == nil || !p.Graph.Resolve(holder).Requires(n.path[len(n.path)-1]) {
				return choice, true
			}
		} else if p.admits(n.schema, choice) {
			return choice, true
		}
	}
	return nil, false
}

func (p *page) choices(n note) []any {
	count := func(n int) []any { return []any{json.Number(strconv.Itoa(n)), strconv.Itoa(n)} }
	flag := func(is bool) []any {
		return []any{is, strconv.FormatBool(is), map[bool]json.Number{false: "0", true: "1"}[is]}
	}
	nothing := []any{nil, fake.Absent, "", json.Number("0")}
	switch n.meaning {
	case total:
		return count(len(p.all))
	case pages:
		return slices.Concat(count(p.pageCount()), count(1), flag(!p.hasMore())[:1])
	case more:
		return flag(p.hasMore())
	case last:
		if p.Graph.Resolve(n.schema).Kind == ir.Boolean || slices.Equal(n.path, p.Last) {
			return flag(!p.hasMore())
		}
	case next:
		return slices.Concat(p.onward(n), nothing)
	case previous:
		return slices.Concat(p.backward(n), nothing)
	case pageNumber:
		return count(p.number)
	case pageSize:
		return count(cmp.Or(p.size, len(p.all)))
	case offset:
		return count(p.from + p.firstOffset)
	case length:
		return count(p.to - p.from)
	case firstID, lastID:
		if p.from == p.to {
			return nothing
		}
		return []any{p.idOf(p.all[map[meaning]int{firstID: p.from, lastID: p.to - 1}[n.meaning]].item)}
	}
	return nil
}

func (p *page) header() http.Header {
	header := http.Header{}
	for _, n := range p.headers {
		if said, _ := p.say(n); isScalar(said) {
			header.Set(n.path[0], fake.Text(said))
		} else {
			header[http.CanonicalHeaderKey(n.path[0])] = nil // in place of a made-up one
		}
	}
	if links := p.links(); len(links) > 0 {
		header.Set("Link", strings.Join(links, ", "))
	}
	return header
}
