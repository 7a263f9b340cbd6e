package openapi

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi/paging"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const codePaging = "pagination.invalid"

// SetPaging gives one of g's bindings the pagination that is written as
// x-tangram-pagination is. False clears it.
func SetPaging(g *ir.Graph, b *ir.Binding, written *tree.Node) ir.Findings {
	if isFalse(written) {
		b.Paging, b.UnknownPaging = nil, &ir.Paging{Kind: ir.ByUnknown} // declared, so no size or total is taken for a sign
		return nil
	}
	p, invalid := ownPaging(b, written)
	if invalid == nil {
		if err := paging.Set(g, b, p); err != nil {
			invalid = extensionErrorf(written, "%s cannot be paged like this: %v; correct %s", b.Route(), err, written.Key)
		}
	}
	return invalid.findings(codePaging)
}

func ownPaging(b *ir.Binding, written *tree.Node) (*ir.Paging, *extensionError) {
	if invalid := checkKeys(written, "kind", "items", "input", "next", "header", "more", "last", "start", "size", "total", "pages"); invalid != nil {
		return nil, invalid
	}
	path := func(key string) ir.Path { return pathOf(written.Get(key)) }
	p := &ir.Paging{
		Kind: ir.PagingKind(written.Get("kind").Str()), Items: path("items"), Input: path("input"),
		Next: path("next"), Header: written.Get("header").Str(), More: path("more"), Last: path("last"),
		Size: path("size"), Total: path("total"), Pages: path("pages"), Start: paging.UnsetStart,
	}
	for _, input := range []*ir.Path{&p.Input, &p.Size} {
		if len(*input) > 0 && b.Input((*input)[0]) == nil {
			*input = inputPath(b, *input, anyInput)
		}
	}
	if start := written.Get("start"); start != nil {
		n, err := strconv.ParseUint(start.Str(), 10, 31)
		p.Start = int64(n)
		if err != nil {
			return nil, extensionErrorf(start, "%s cannot be the first offset or page; write 0 or 1", start.JSON())
		}
	}
	return p, nil
}

// page decides how each binding is paged.
func (d *Document) page(g *ir.Graph) {
	linked := slices.ContainsFunc(d.binders, (*binder).declaresLink)
	type undeclared struct {
		binding *ir.Binding
		headers paging.Headers
	}
	rest, infers := make([]undeclared, 0, len(d.binders)), !isFalse(d.root.Root.Get("x-tangram-pagination"))
	for _, b := range d.binders {
		done := d.within(b.op)
		if written := b.op.Node.Get("x-tangram-pagination"); written != nil {
			if written = d.follow(written); written != nil { // else its reference has a finding
				d.findings = append(d.findings, SetPaging(g, b.binding, written)...)
			}
		} else if !b.thirdPartyPaging(g) && infers {
			rest = append(rest, undeclared{b.binding, paging.Headers{Here: b.successHeaders(), LinkElsewhere: linked}})
		}
		done()
	}
	parallel.For(len(rest), func(i int) { paging.Infer(g, rest[i].binding, rest[i].headers) })
}

func (b *binder) declaresLink() bool {
	for name := range b.successHeaders() {
		if strings.EqualFold(name, "Link") {
			return b.op.Method == http.MethodGet
		}
	}
	return false
}

// successHeaders returns the description of each header that a success declares.
func (b *binder) successHeaders() (headers map[string]string) {
	for response := range b.follow(b.op.Node.Get("responses")).Members() {
		if strings.HasPrefix(response.Key, "2") {
			for header := range b.follow(response).Get("headers").Members() {
				if headers == nil {
					headers = map[string]string{}
				}
				headers[header.Key] = header.Get("description").Str()
			}
		}
	}
	return headers
}

// thirdPartyPaging reads another generator's extension, and reports whether one applies.
func (b *binder) thirdPartyPaging(g *ir.Graph) bool {
	var p *ir.Paging
	var written *tree.Node
	for m := range b.op.Node.Members() {
		switch m.Key {
		case "x-speakeasy-pagination":
			p, written = b.speakeasyPaging(b.follow(m)), m
		case "x-fern-pagination":
			p, written = b.fernPaging(b.follow(m)), m
		case "x-ms-pageable":
			p, written = b.autorestPaging(b.follow(m)), m
		}
	}
	if p == nil {
		return written != nil
	}
	err := paging.Set(g, b.binding, p)
	if err != nil {
		b.note(written, codePaging, "%s is ignored: %v; correct it, or write x-tangram-pagination", written.Key, err)
	}
	return err == nil
}

func (b *binder) speakeasyPaging(written *tree.Node) *ir.Paging {
	output := func(key string) ir.Path { return jsonPath(written.Get("outputs").Get(key).Str()) }
	p := &ir.Paging{Kind: ir.PagingKind(written.Get("type").Str()), Items: output("results"), Pages: output("numPages"), Start: paging.UnsetStart}
	if p.Kind == "url" {
		p.Kind, p.Next = ir.ByNextURL, output("nextUrl")
		return p
	}
	for input := range written.Get("inputs").Elements() {
		if kind := ir.PagingKind(input.Get("type").Str()); kind == ir.ByCursor || kind == ir.ByOffset || kind == ir.ByPage {
			wantsBody := input.Get("in").Str() == "requestBody"
			p.Kind, p.Input = kind, inputPath(b.binding, pathOf(input.Get("name")), func(in *ir.Input) bool { return inBody(in) == wantsBody })
		}
	}
	p.Next = output("nextCursor")
	if last := slices.IndexFunc(p.Next, isLastIndex); last >= 0 && p.Kind == ir.ByCursor {
		p.Kind, p.Items, p.Next = ir.ByLastID, p.Next[:last], p.Next[last+1:]
	}
	return p
}

func isLastIndex(step string) bool { return step == "-1" || step == "-1:" || step == "(@.length-1)" }

// jsonPath splits the JSONPath of one value, such as $.a['b.c'][-1].d, into its steps.
func jsonPath(text string) (path ir.Path) {
	for rest := strings.TrimPrefix(strings.TrimSpace(text), "$"); rest != ""; {
		var step string
		if inner, bracketed := strings.CutPrefix(rest, "["); bracketed {
			step, rest, _ = strings.Cut(inner, "]")
			step = strings.Trim(step, `'" `)
		} else {
			rest = strings.TrimPrefix(rest, ".")
			end := strings.IndexAny(rest+".", ".[")
			step, rest = rest[:end], rest[end:]
		}
		if step != "" && step != "*" {
			path = append(path, step)
		}
	}
	return path
}

func (b *binder) fernPaging(written *tree.Node) *ir.Paging {
	if isFalse(written) {
		return nil
	}
	if written.True() {
		written = b.follow(b.root.Root.Get("x-fern-pagination"))
	}
	path := func(key string) ir.Path { return fernPath(written.Get(key)) }
	p := &ir.Paging{Items: path("results"), More: path("has-next-page"), Start: paging.UnsetStart}
	switch {
	case written.Get("cursor") != nil:
		p.Kind, p.Input, p.Next = ir.ByCursor, inputPath(b.binding, path("cursor"), anyInput), path("next_cursor")
	case written.Get("offset") != nil:
		p.Kind, p.Input = ir.ByPage, inputPath(b.binding, path("offset"), anyInput)
		if paging.CountsItems(p.Input, written.Get("step") != nil) {
			p.Kind = ir.ByOffset
		}
	default:
		p.Kind, p.Next = ir.ByNextURL, fernPath(cmp.Or(written.Get("next_uri"), written.Get("next_path")))
		p.UnderBase = written.Get("next_uri") == nil
	}
	return p
}

// fernPath reads "$request.a" or "$response.a.b".
func fernPath(written *tree.Node) ir.Path {
	path := pathOf(written)
	if len(path) > 0 && strings.HasPrefix(path[0], "$") {
		return path[1:]
	}
	return path
}

func (b *binder) autorestPaging(written *tree.Node) *ir.Paging {
	next := written.Get("nextLinkName").Str()
	if next == "" {
		return nil // there is only one page
	}
	if id := written.Get("operationName").Str(); id != "" {
		if next := b.operationIndex().byID[id]; next != nil && next.Method != http.MethodGet {
			b.note(written, codePaging, "only a GET can follow a next link, so this operation is not paged; call %s for the other pages", id)
			return nil
		}
	}
	p := &ir.Paging{Kind: ir.ByNextURL, Next: ir.Path{next}}
	if name := written.Get("itemName").Str(); name != "" {
		p.Items = ir.Path{name}
	}
	return p
}
