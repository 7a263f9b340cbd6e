// Package paging recognises how an operation is paged from the names and types
// of its inputs, its result and its headers. Where a list may come in parts and
// nothing shows how to get the next, it says so, and a walk then fails rather than end early.
package paging

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// Headers are what a document declares of the headers of its successes.
type Headers struct {
	Here          map[string]string // this operation's, with their descriptions
	LinkElsewhere bool              // some GET has a Link
}

// Infer sets b.Paging or b.UnknownPaging, if b is a list that may come in parts.
func Infer(g *ir.Graph, b *ir.Binding, headers Headers) {
	if b.Method != http.MethodGet && b.Method != http.MethodPost && b.Method != "QUERY" || b.Stream != nil && b.Stream.Only {
		return
	}
	members := resultMembers(g, b)
	items, found := findItems(g, b, members)
	s := newOperation(g, b, members, items, headers)
	s.undescribed = !found
	var p *ir.Paging
	if found || mayHideItems(g, b, members) {
		p = s.infer()
	}
	if p != nil {
		b.Paging = s.complete(p)
	} else if s.mayBePartial() {
		b.UnknownPaging = s.complete(&ir.Paging{Kind: ir.ByUnknown})
	}
}

func (s *operation) infer() *ir.Paging {
	rules := []func() *ir.Paging{s.byCursor}
	if s.b.Method == http.MethodGet { // a link is followed with a GET, so it is a POST's last resort
		rules = append(rules, s.byLastID, s.byNextURL, s.byHeader, s.byLink)
	}
	if s.b.Method != http.MethodPost || s.searches() { // counting would send a change again, for want of a plain end
		rules = append(rules, s.byPage, s.byOffset, s.byNextURL, s.byUndeclaredCursor)
	}
	for _, rule := range append(rules, s.byLinkElsewhere) {
		if p := rule(); p != nil {
			return p
		}
	}
	return nil
}

// complete adds what every inferred kind has.
func (s *operation) complete(p *ir.Paging) *ir.Paging {
	p.Items, p.Inferred = s.items, true
	p.Total, p.Pages = s.totals()
	p.Echoes = p.Kind == ir.ByCursor && keyOf(p.Input[len(p.Input)-1]) == "bookmark"
	s.addCommon(p)
	return p
}

func (s *operation) addCommon(p *ir.Paging) {
	p.Required = isRequired(s.g, s.b.ResultSchema(), p.Items)
	if p.More == nil && p.Last == nil {
		p.More, p.Last = s.outputs.find(ir.Boolean, ir.MoreNames).path, s.outputs.find(ir.Boolean, ir.LastNames).path
	}
	if size := s.size(); p.Size == nil && size.found() && !slices.Equal(size.path, p.Input) {
		p.Size, p.DefaultSize = size.path, size.defaultNumber()
	}
	if p.Back == nil && (p.Kind == ir.ByCursor || p.Kind == ir.ByLastID) {
		p.Back = s.backOf(p.Input)
	}
	for _, in := range s.inputs {
		if among(in.key, positionNames) && !slices.Equal(in.path, p.Input) {
			p.Positions = append(p.Positions, in.path)
		}
	}
}

// UnsetStart is the Start of a declared paging that leaves it to [Set].
const UnsetStart = -1

// Set gives b a declared paging, completed from b's schemas, unless it does not fit.
func Set(g *ir.Graph, b *ir.Binding, p *ir.Paging) error {
	members := resultMembers(g, b)
	if len(p.Items) == 0 {
		p.Items, _ = findItems(g, b, members)
	}
	if err := g.CheckPaging(b, p); err != nil {
		return err
	}
	if p.Start == UnsetStart {
		p.Start, p.StartUnknown = declaredStart(g, b, p)
	}
	newOperation(g, b, members, p.Items, Headers{}).addCommon(p)
	b.Paging, b.UnknownPaging = p, nil
	return nil
}

func declaredStart(g *ir.Graph, b *ir.Binding, p *ir.Paging) (start int64, unknown bool) {
	if p.Kind != ir.ByPage && p.Kind != ir.ByOffset {
		return 0, false
	}
	in := b.Input(p.Input[0])
	s := cmp.Or(g.SchemaAt(in.Schema, p.Input[1:]), &ir.Schema{})
	start, known := newField(g, p.Input, s, in.Description).start()
	return start, !known && p.Kind == ir.ByPage
}

// CountsItems reports whether an input that may be either is an offset and not a page number.
func CountsItems(input ir.Path, otherwise bool) bool {
	if len(input) == 0 {
		return otherwise
	}
	key := keyOf(input[len(input)-1])
	return among(key, offsetNames) || otherwise && !among(key, ir.NumberNames)
}

// An operation is what the rules look at.
type operation struct {
	g               *ir.Graph
	b               *ir.Binding
	items           ir.Path
	undescribed     bool // the result's schema does not show the items
	headers         Headers
	inputs, outputs fields
}

func newOperation(g *ir.Graph, b *ir.Binding, members fields, items ir.Path, headers Headers) *operation {
	return &operation{g: g, b: b, items: items, headers: headers, inputs: inputsOf(g, b), outputs: outputsOf(g, members, items)}
}

// keyOf makes the spellings of a name alike: "page[size]", "pageSize" and "page_size".
func keyOf(name string) string { return words.Key(name) }

// among reports whether key is one of some keys, which spaces separate.
func among(key, keys string) bool { return offsetOf(key, keys) >= 0 }

// offsetOf returns where key is among some keys, or -1.
func offsetOf(key, keys string) int {
	for from := 0; key != ""; {
		i := strings.Index(keys[from:], key)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(key)
		if (start == 0 || keys[start-1] == ' ') && (end == len(keys) || keys[end] == ' ') && !strings.Contains(key, " ") {
			return start
		}
		from = start + 1
	}
	return -1
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
