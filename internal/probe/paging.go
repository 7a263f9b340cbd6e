package probe

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A paging is a list's sign of more, and how to get it. Its Kind is empty if that is not known.
type paging struct {
	ir.Paging
	sign string
}

// A guess is a query value that may lead to the second page.
type guess struct {
	ir.Paging
	value string
}

// A page is an answer that is a list.
type page struct {
	items  *tree.Node
	at     ir.Path
	beside []field // the plain values around the items
}

type field struct {
	path  ir.Path
	value *tree.Node
}

var nextLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)rel="?(?:[^";,]* )?next\b`) })

// findPaging returns nil unless a list has more, and the graph does not say how to get it.
func (c *crawler) findPaging(ctx context.Context, r *read, a *answer) *paging {
	declaredOff := r.Binding.UnknownPaging != nil && !r.Binding.UnknownPaging.Inferred
	first := pageOf(a.value())
	if r.Binding.Paging != nil || declaredOff || first == nil || first.items.Len() == 0 {
		return nil
	}
	if found := first.linked(a); found != nil {
		found.Items = first.at
		return found
	}
	sign, guesses := first.guesses(a)
	if sign == "" {
		return nil
	}
	for _, g := range guesses {
		if c.leadsOn(ctx, r, a, first, g) {
			g.Items = first.at
			return &paging{g.Paging, sign}
		}
	}
	return &paging{sign: sign}
}

// pageOf finds the list in a body that is one, or that wraps one and is no thing of its own.
func pageOf(body *tree.Node) *page {
	if body.Is(tree.Array) {
		return &page{items: body}
	}
	var lists []field
	p := &page{}
	var add func(object *tree.Node, path ir.Path)
	add = func(object *tree.Node, path ir.Path) {
		for m := range object.Members() {
			f := field{append(slices.Clip(path), m.Key), m}
			switch {
			case !isIdentifier(strings.TrimPrefix(m.Key, "@odata.")):
			case m.Is(tree.Array) && !among(m.Key, ir.AsideNames):
				lists = append(lists, f)
			case m.Is(tree.Object) && len(path) < 2 && (among(m.Key, ir.ItemNames) || aboutPage().MatchString(m.Key)):
				add(m, f.path)
			default:
				p.beside = append(p.beside, f)
			}
		}
	}
	add(body, nil)
	if len(lists) > 1 {
		lists = slices.DeleteFunc(lists, func(f field) bool { return !among(f.value.Key, ir.ItemNames) })
	}
	if len(lists) != 1 || body.Get("id") != nil {
		return nil
	}
	p.items, p.at = lists[0].value, lists[0].path
	return p
}

var aboutPage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.ReplaceAll(ir.HolderNames, " ", "|"))
})

func among(name, names string) bool { return slices.Contains(strings.Fields(names), fold(name)) }

func (p *page) find(names string, fits func(*tree.Node) bool) field {
	for _, f := range p.beside {
		if among(f.value.Key, names) && fits(f.value) {
			return f
		}
	}
	return field{}
}

func isURL(text string) bool {
	return slices.ContainsFunc([]string{"http://", "https://", "/", "?"}, func(start string) bool { return strings.HasPrefix(text, start) })
}

// linked returns the paging of a list that gives the next page's URL.
func (p *page) linked(a *answer) *paging {
	if nextLink().MatchString(strings.Join(a.header.Values("Link"), ",")) {
		return &paging{ir.Paging{Kind: ir.ByLink}, "a Link header"}
	}
	if next := p.find(ir.NextNames, func(v *tree.Node) bool { return isURL(v.Str()) }); next.value != nil {
		return &paging{ir.Paging{Kind: ir.ByNextURL, Next: next.path}, "a URL in " + next.path.String()}
	}
	if name := headerAmong(a, ir.NextNames); isURL(a.header.Get(name)) {
		return &paging{ir.Paging{Kind: ir.ByNextURL, Header: name}, "a URL in the header " + name}
	}
	return nil
}

func headerAmong(a *answer, names string) (found string) {
	for name := range a.header {
		if among(strings.TrimPrefix(name, "X-"), names) && a.header.Get(name) != "" {
			found = max(found, name)
		}
	}
	return found
}

// guesses returns any other sign of more, and the usual ways to act on it.
func (p *page) guesses(a *answer) (sign string, guesses []guess) {
	isCursor := func(v *tree.Node) bool { return !v.Is(tree.Bool) && !slices.Contains([]string{"", "0", "-1"}, v.Str()) }
	if next := p.find(ir.NextNames, isCursor); next.value != nil {
		return "a cursor in " + next.path.String(), cursorGuesses(ir.Paging{Next: next.path}, next.value.Key, next.value.Text)
	}
	if name := headerAmong(a, ir.NextNames); name != "" {
		return "a cursor in the header " + name, cursorGuesses(ir.Paging{Header: name}, strings.ToLower(strings.TrimPrefix(name, "X-")), a.header.Get(name))
	}
	exceeds := func(text string) bool { n, _ := strconv.Atoi(text); return n > p.items.Len() }
	more, total := p.find(ir.MoreNames, (*tree.Node).True), p.find(ir.TotalNames, func(v *tree.Node) bool { return exceeds(v.Str()) })
	if total.value != nil && fold(total.value.Key) == "total" && !among(p.items.Key, ir.ItemNames) {
		total = field{} // it may be a sum
	}
	switch header := headerAmong(a, ir.TotalNames); {
	case more.value != nil:
		sign = "a flag in " + more.path.String()
	case total.value != nil:
		sign = "a larger total in " + total.path.String()
	case exceeds(a.header.Get(header)):
		sign = "a larger total in the header " + header
	}
	add := func(kind ir.PagingKind, input, value string) {
		guesses = append(guesses, guess{ir.Paging{Kind: kind, Input: ir.Path{input}, More: more.path, Total: total.path}, value})
	}
	add(ir.ByPage, "page", "2")
	add(ir.ByOffset, "offset", strconv.Itoa(p.items.Len()))
	if id := p.items.Items[p.items.Len()-1].Get("id").Str(); id != "" {
		add(ir.ByLastID, "starting_after", id)
		add(ir.ByLastID, "after", id)
	}
	return sign, guesses
}

// cursorGuesses sends next_page_token back as page_token, and under the other usual names.
func cursorGuesses(p ir.Paging, name, cursor string) (guesses []guess) {
	inputs := []string{"cursor", "after"}
	if parts := words.Split(name); len(parts) > 1 && strings.EqualFold(parts[0], "next") {
		rest := strings.TrimLeft(name[len("next"):], "_-")
		inputs = append([]string{strings.ToLower(rest[:1]) + rest[1:]}, inputs...)
	}
	for _, input := range slices.Compact(append(inputs, name)) {
		p.Kind, p.Input = ir.ByCursor, ir.Path{input}
		guesses = append(guesses, guess{p, cursor})
	}
	return guesses
}

// leadsOn makes the read again with a guess, and reports whether only other items came.
// Under pins or rules it sends nothing that the document does not declare.
func (c *crawler) leadsOn(ctx context.Context, r *read, a *answer, first *page, g guess) bool {
	if len(r.Grant.Scopes) > 0 {
		return false
	}
	backend, access, err := c.connect(ctx, tangram.WithQuery(g.Input[0], g.value))
	if err != nil {
		return false
	}
	next, _ := c.send(ctx, backend, agent.Target{Access: access, Target: r.Target.Target}, a.sample)
	if next == nil || !next.succeeded() {
		return false
	}
	second, seen := pageOf(next.value()), map[ir.Value]bool{}
	for item := range first.items.Elements() {
		seen[identityOf(item)] = true
	}
	return second != nil && second.items.Len() > 0 && !slices.ContainsFunc(second.items.Items, func(item tree.Node) bool { return seen[identityOf(&item)] })
}

func identityOf(item *tree.Node) ir.Value {
	if id := item.Get("id"); id != nil {
		return id.JSON()
	}
	return item.JSON()
}
