// Package paging recognises how an operation is paged from the names and types
// of its inputs and its result. A wrong guess would lose items in silence, so it
// answers only where the shape is unmistakable.
package paging

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// Links says where a document declares a Link header on the response to a GET.
type Links struct {
	Here, Elsewhere bool
}

// Infer returns how b is paged, or nil.
func Infer(g *ir.Graph, b *ir.Binding, links Links) *ir.Paging {
	if b.Result == nil || b.Result.Schema == nil || b.Method != http.MethodGet && b.Method != http.MethodPost && b.Method != "QUERY" {
		return nil
	}
	items, ok := findItems(g, b)
	if !ok {
		return nil
	}
	s := &shape{g: g, b: b, items: items, links: links, inputs: inputsOf(g, b), outputs: outputsOf(g, b.Result.Schema, items)}
	rules := []func() *ir.Paging{s.byCursor}
	if b.Method == http.MethodGet { // the others would send a change again for want of a plain end
		rules = append(rules, s.byLastID, s.byNextURL, s.byLink, s.byPage, s.byOffset)
	}
	for _, rule := range rules {
		if p := rule(); p != nil {
			p.Items, p.Inferred = items, true
			p.More = s.outputs.find(ir.Boolean, moreNames).path
			return p
		}
	}
	return nil
}

// Unsaid is the Start of a declared paging that leaves it to [Set].
const Unsaid = -1

// Set gives b a declared paging, completed from b's schemas, unless it does not fit.
func Set(g *ir.Graph, b *ir.Binding, p *ir.Paging) error {
	if len(p.Items) == 0 && b.Result != nil && b.Result.Schema != nil {
		p.Items, _ = findItems(g, b)
	}
	if err := g.CheckPaging(b, p); err != nil {
		return err
	}
	if p.Start == Unsaid {
		p.Start = usualStart(g, b, p)
	}
	b.Paging = p
	return nil
}

func usualStart(g *ir.Graph, b *ir.Binding, p *ir.Paging) int64 {
	if p.Kind != ir.ByPage && p.Kind != ir.ByOffset {
		return 0
	}
	in := b.Input(p.Input[0])
	if s := g.SchemaAt(in.Schema, p.Input[1:]); s != nil {
		if start, known := newField(g, p.Input, s, in.Description).start(); known {
			return start
		}
	}
	if p.Kind == ir.ByPage {
		return 1
	}
	return 0
}

// CountsItems reports whether an input that may be either is an offset and not a page number.
func CountsItems(input ir.Path, otherwise bool) bool {
	if len(input) == 0 {
		return otherwise
	}
	key := keyOf(input[len(input)-1])
	return among(key, offsetNames) || otherwise && !among(key, pageNames)
}

// A shape is what the rules look at.
type shape struct {
	g               *ir.Graph
	b               *ir.Binding
	items           ir.Path
	links           Links
	inputs, outputs fields
}

// keyOf makes the spellings of a name alike: "page[size]", "pageSize" and "page_size".
func keyOf(name string) string { return strings.Join(words.Split(name), "") }

// among reports whether key is one of some keys, which spaces separate.
func among(key, keys string) bool {
	for other := range strings.FieldsSeq(keys) {
		if other == key {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
