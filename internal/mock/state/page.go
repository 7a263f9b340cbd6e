package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

const (
	usualSize = 20 // of a page, where the source gives none
	// afterParameter takes a cursor in the links of a list that declares no input for a position.
	afterParameter = "__after"
)

// A pager is how a list comes in pages. Its kind is empty for one that comes whole.
type pager struct {
	ir.Paging
	// numbers and offsets are the inputs that count pages and items, if there are any.
	numbers, offsets       ir.Path
	firstPage, firstOffset int
	cursor                 string // the format that makes a cursor of a number
}

func (s *Store) newPager(b *ir.Binding) pager {
	p := pager{Paging: *cmp.Or(b.Paging, b.UnknownPaging, &ir.Paging{}), firstPage: 1, cursor: "%d"}
	for _, in := range b.Inputs {
		switch name := fake.Fold(in.Name); {
		case in.In != ir.InQuery || len(p.Input) > 0 && (p.Input[0] == in.Name || p.Kind == ir.ByPage || p.Kind == ir.ByOffset):
		case among(name, ir.NumberNames) && s.isCounted(in.Schema):
			p.numbers = ir.Path{in.Name}
		case among(name, "offset skip") && s.isCounted(in.Schema):
			p.offsets = ir.Path{in.Name}
		}
		if in.In == ir.InQuery && len(p.Size) == 0 && among(fake.Fold(in.Name), "limit perpage pagesize maxresults top") {
			p.Size = ir.Path{in.Name}
		}
	}
	switch p.Kind {
	case ir.ByPage:
		if p.numbers = p.Input; !p.StartUnknown {
			p.firstPage = int(p.Start)
		}
	case ir.ByOffset:
		p.offsets, p.firstOffset = p.Input, int(p.Start)
	case ir.ByCursor:
		p.cursor = s.cursorFormat(b, &p)
	}
	if p.Kind != "" && p.Kind != ir.ByUnknown && p.cursor != "" {
		p.DefaultSize = cmp.Or(p.DefaultSize, usualSize)
	} else {
		p.DefaultSize = 0
	}
	return p
}

// cursorFormat returns one that the input admits, or "" if none does, so that the list comes whole.
func (s *Store) cursorFormat(b *ir.Binding, p *pager) string {
	in := b.Input(p.Input[0])
	if in == nil {
		return ""
	}
	schema := cmp.Or(s.Graph.SchemaAt(in.Schema, p.Input[1:]), anything)
	formats := []string{"c%07d", "%d", "%024d", "00000000-0000-4000-a000-%012d"}
	if s.Graph.Resolve(schema).Format == "uuid" {
		slices.Reverse(formats)
	}
	said := anything
	if len(p.Next) > 0 {
		said = cmp.Or(s.Graph.SchemaAt(b.ResultSchema(), p.Next), anything)
	}
	for _, format := range formats {
		text := fmt.Sprintf(format, 1)
		admits := func(schema *ir.Schema) bool {
			return s.Faker.Fits(schema, text) || format == "%d" && s.Faker.Fits(schema, json.Number(text))
		}
		if admits(schema) && admits(said) {
			return format
		}
	}
	return ""
}

// takes reports whether an input is one of the paging's.
func (p *pager) takes(input string) bool {
	return slices.ContainsFunc(append([]ir.Path{p.Input, p.Back, p.Size, p.numbers, p.offsets}, p.Positions...), func(path ir.Path) bool {
		return len(path) > 0 && path[0] == input
	})
}

// A page is the part of a list that a request asks for.
type page struct {
	*request
	*listing
	all      []*slot
	from, to int
	size     int // 0 for no limit
	number   int
	after    uint64 // the seq that the request's cursor stands for
	reversed bool   // the request leads toward the start
}

func (p *page) input(path ir.Path) string {
	if len(path) == 0 {
		return ""
	}
	value, _ := fake.At(p.call.Input, path)
	return fake.Text(value)
}

// count returns an input's number, kept small enough to multiply.
func (p *page) count(path ir.Path) (n int, given bool) {
	const most = 1 << 30
	value, err := strconv.ParseFloat(p.input(path), 64)
	if err != nil || value != value {
		return 0, false
	}
	return int(max(-1, min(value, most))), true
}

// locate finds the page. An id that it is to follow may be any of reached, since filters may no longer pass that item.
func (p *page) locate(reached []*slot) (refusal *wire.Answer) {
	size, _ := p.count(p.Size)
	if p.size = cmp.Or(max(size, 0), int(p.DefaultSize)); p.cursor == "" {
		p.size = 0
	}
	forward, back := p.call.Request.URL.Query().Get(afterParameter), ""
	if (p.Kind == ir.ByCursor || p.Kind == ir.ByLastID) && p.cursor != "" {
		forward, back = cmp.Or(forward, p.input(p.Input)), p.input(p.Back)
	}
	if position := cmp.Or(forward, back); position != "" {
		var known bool
		if p.after, known = p.seqOf(position, reached); !known {
			return p.refuse(fmt.Sprintf("the list has no position %q; leave it out for the first page", position), http.StatusBadRequest, http.StatusUnprocessableEntity)
		}
	}
	number, isNumbered := p.count(p.numbers)
	skipped, skips := p.count(p.offsets)
	switch p.to = len(p.all); {
	case forward != "":
		p.from = placeOf(p.all, p.after+1)
	case back != "":
		if p.to, p.reversed = placeOf(p.all, p.after), true; p.size > 0 {
			p.from = max(0, p.to-p.size)
		}
	case skips:
		p.from = min(max(0, skipped-p.firstOffset), p.to)
	case isNumbered:
		p.from = int(min(int64(max(0, number-p.firstPage))*int64(cmp.Or(p.size, p.to)), int64(p.to)))
	}
	if p.number = max(number, p.firstPage); p.size > 0 {
		p.to = min(p.to, p.from+p.size)
		if !isNumbered {
			p.number = p.firstPage + p.from/p.size
		}
	}
	return nil
}

func (p *page) seqOf(position string, reached []*slot) (seq uint64, known bool) {
	if p.Kind != ir.ByLastID {
		prefix, _, _ := strings.Cut(p.cursor, "%")
		seq, err := strconv.ParseUint(strings.TrimPrefix(position, prefix), 10, 62)
		return seq, err == nil || position == "*" || position == "-1" || position == p.firstCursor()
	}
	if at := p.shelfAt(p.of, p.values, false).slot([]string{position}); at.holds() && plain(p.idOf(at.item)) == position {
		return at.item.seq, true
	}
	for _, at := range reached {
		if plain(p.idOf(at.item)) == position {
			return at.item.seq, true
		}
	}
	seq = p.removed.seqOf(p.kind, position)
	return seq, seq != 0 || position == "0"
}

// firstCursor returns the default of the input that takes one.
func (p *page) firstCursor() string {
	if len(p.Input) != 1 || p.Binding.Input(p.Input[0]) == nil {
		return ""
	}
	text, _ := p.Binding.Input(p.Input[0]).Schema.Default.Text()
	return text
}

func (p *page) idOf(it *item) any {
	path := ir.Path{"id"}
	if p.Kind == ir.ByLastID && len(p.Next) > 0 {
		path = p.Next
	}
	id, _ := fake.At(it.fields, path)
	return id
}

func (p *page) hasMore() bool {
	if p.reversed {
		return p.from > 0
	}
	return p.to < len(p.all)
}

func (p *page) pageCount() int {
	if p.size == 0 {
		return 1
	}
	return (len(p.all) + p.size - 1) / p.size
}

// position returns the input that leads to the next page, with its value. The input is nil if the list declares none.
func (p *page) position() (input ir.Path, value string) {
	seq := p.after
	if p.to > p.from {
		seq = p.all[p.to-1].item.seq
	}
	switch {
	case p.Kind == ir.ByCursor:
		return p.Input, fmt.Sprintf(p.cursor, seq)
	case p.Kind == ir.ByLastID && p.to > p.from:
		return p.Input, plain(p.idOf(p.all[p.to-1].item))
	case len(p.offsets) > 0 && p.input(p.numbers) == "":
		return p.offsets, strconv.Itoa(p.to + p.firstOffset)
	case len(p.numbers) > 0:
		return p.numbers, strconv.Itoa(p.number + 1)
	}
	return nil, strconv.FormatUint(seq, 10)
}

// onward returns the ways in which a note may lead to the next page, or none on the last.
func (p *page) onward(n note) []any {
	if !p.Echoes && (p.to == len(p.all) || p.reversed) || p.cursor == "" {
		return nil
	}
	return p.leads(n, p.position)
}

func (p *page) backward(n note) []any {
	if p.from == 0 || len(p.numbers)+len(p.offsets) == 0 {
		return nil
	}
	return p.leads(n, func() (ir.Path, string) {
		if len(p.numbers) > 0 {
			return p.numbers, strconv.Itoa(p.number - 1)
		}
		return p.offsets, strconv.Itoa(max(0, p.from-p.size) + p.firstOffset)
	})
}

func (p *page) leads(n note, position func() (ir.Path, string)) []any {
	input, value := position()
	name := fake.Fold(n.path[len(n.path)-1])
	isDeclared := slices.Equal(n.path, p.Next) || n.path[0] == p.Header
	choices := []any{value}
	if isDigits(value) && (value == "0" || value[0] != '0') {
		choices = []any{json.Number(value), value}
	}
	if isDeclared && p.Kind == ir.ByCursor || !isDeclared && len(input) > 0 && !among(name, "next prev previous") &&
		!slices.ContainsFunc([]string{"url", "uri", "link", "href"}, func(word string) bool { return strings.Contains(name, word) }) {
		return choices
	}
	link := p.link(input, value)
	if isDeclared && p.UnderBase {
		link = strings.TrimPrefix(link, p.call.Base)
	}
	return append([]any{link}, choices...)
}

// link returns the request's URL with another position.
func (p *page) link(input ir.Path, value string) string {
	query, name := p.call.Request.URL.Query(), afterParameter
	if len(input) > 0 {
		if in := p.Binding.Input(input[0]); in != nil && in.In == ir.InQuery {
			name = cmp.Or(in.Wire, in.Name)
			for _, inner := range input[1:] {
				name += "[" + inner + "]"
			}
		} else if p.to > p.from {
			value = fmt.Sprintf(p.cursor, p.all[p.to-1].item.seq)
		}
	}
	query.Set(name, value)
	return "http://" + p.call.Request.Host + p.call.Request.URL.EscapedPath() + "?" + query.Encode()
}

// links returns the members of a Link header (RFC 8288), for a list that may have one.
func (p *page) links() (links []string) {
	hasPlace := slices.ContainsFunc(slices.Concat(p.notes, p.headers), func(n note) bool { return n.meaning == next })
	if p.Kind != ir.ByLink && !p.Linked && !strings.EqualFold(p.Header, "Link") && (p.Kind != ir.ByCursor || hasPlace) || p.size == 0 {
		return nil
	}
	add := func(relation string, input ir.Path, value string) {
		links = append(links, fmt.Sprintf("<%s>; rel=%q", p.link(input, value), relation))
	}
	if p.to < len(p.all) && !p.reversed {
		input, value := p.position()
		add("next", input, value)
	}
	if len(p.numbers) > 0 && p.Kind != ir.ByCursor && p.pageCount() > 1 {
		if p.number > p.firstPage {
			add("prev", p.numbers, strconv.Itoa(p.number-1))
			add("first", p.numbers, strconv.Itoa(p.firstPage))
		}
		if p.to < len(p.all) {
			add("last", p.numbers, strconv.Itoa(p.firstPage+p.pageCount()-1))
		}
	}
	return links
}
