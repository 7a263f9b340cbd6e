package openapi

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// mostLinks bounds the graph of a document whose operations all share one large response.
const mostLinks = 100

// link keeps the links of each binding's successes. They only inform, so one that
// leads nowhere is noted and dropped, and a value that no call supplies is left out.
func (d *Document) link() {
	for _, b := range d.binders {
		seen := 0
		for written := range b.writtenLinks {
			if seen++; seen > mostLinks {
				b.note(written, "openapi.link", "only the first %d links of an operation are read", mostLinks)
				break
			}
			b.addLink(written)
		}
	}
}

// writtenLinks yields the Link Objects of an operation's successes. Swagger 2 has them as x-links.
func (b *binder) writtenLinks(yield func(*tree.Node) bool) {
	for response := range b.follow(b.op.Node.Get("responses")).Members() {
		status, _ := statusOf(response.Key)
		if !strings.HasPrefix(status, "2") && (status != "default" || !slices.ContainsFunc(b.binding.Successes(), isDefault)) {
			continue
		}
		for _, key := range [...]string{"links", "x-links"} {
			for written := range b.follow(response).Get(key).Members() {
				if !yield(written) {
					return
				}
			}
		}
	}
}

func isDefault(r *ir.Response) bool { return r.Status == "default" }

func (b *binder) addLink(written *tree.Node) {
	defer b.within(b.op)()
	node := b.follow(written)
	other, local := b.operationIndex().find(node)
	if other == nil {
		if local && node != nil {
			b.note(written, "openapi.link", "the link %q names no operation of this document, so it is ignored; correct its operationId or operationRef", written.Key)
		}
		return
	}
	link := ir.OperationLink{Route: other.route()}
	add := func(in ir.Location, name string, expression *tree.Node) {
		if from, path, ok := parseExpression(expression.Str()); ok {
			link.Values = append(link.Values, ir.LinkValue{Name: name, In: in, From: from, Path: path})
		}
	}
	for parameter := range node.Get("parameters").Members() {
		in, name := qualifiedParameter(other, parameter.Key)
		add(in, name, parameter)
	}
	for field := range node.Get("requestBody").Members() {
		add(ir.InField, field.Key, field)
	}
	if len(link.Values) > 0 {
		b.binding.Links = append(b.binding.Links, link)
	}
}

// qualifiedParameter reads a link's name for a parameter, which may start with its location: "path.id".
func qualifiedParameter(op *Operation, key string) (ir.Location, string) {
	if in, name, cut := strings.Cut(key, "."); cut && op.parameter(ir.Location(in), name) != nil {
		return ir.Location(in), name
	}
	return "", key
}

// parseExpression reads a runtime expression for a part of the request, or of the answer's body.
func parseExpression(text string) (from ir.Location, path ir.Path, ok bool) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") && strings.Index(text, "}") == len(text)-1 {
		text = text[1 : len(text)-1] // embedded in a string that has nothing else
	}
	source, pointer, _ := strings.Cut(text, "#")
	if pointer != "" && !strings.HasPrefix(pointer, "/") {
		return "", nil, false
	}
	switch path = pointerTokens(pointer); source {
	case "$response.body":
		return ir.FromResult, path, true
	case "$request.body":
		return ir.InField, path, len(path) > 0
	}
	for _, in := range []ir.Location{ir.InPath, ir.InQuery, ir.InHeader} {
		if name, found := strings.CutPrefix(text, "$request."+string(in)+"."); found {
			return in, ir.Path{name}, true
		}
	}
	return "", nil, false
}

func pointerTokens(pointer string) (tokens []string) {
	for _, token := range strings.Split(pointer, "/")[1:] {
		tokens = append(tokens, strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~"))
	}
	return tokens
}

// An operationIndex finds the operation that a link leads to.
type operationIndex struct{ byID, byRoute map[string]*Operation }

// operationIndex builds the index on first use.
func (d *Document) operationIndex() *operationIndex {
	if d.index == nil {
		d.index = &operationIndex{make(map[string]*Operation, len(d.operations)), make(map[string]*Operation, len(d.operations))}
		for _, op := range slices.Backward(d.operations) {
			d.index.byID[op.ID], d.index.byRoute[op.route()] = op, op
		}
	}
	return d.index
}

// find reports as not local a link into another document, which is never fetched.
func (x *operationIndex) find(link *tree.Node) (op *Operation, local bool) {
	if id := strings.TrimSpace(link.Get("operationId").Str()); id != "" {
		return x.byID[id], true
	}
	file, pointer, _ := strings.Cut(link.Get("operationRef").Str(), "#")
	if file != "" {
		return nil, false
	}
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	if tokens := pointerTokens(pointer); len(tokens) >= 3 && tokens[0] == "paths" {
		op = x.byRoute[strings.ToUpper(tokens[len(tokens)-1])+" "+tokens[1]]
	}
	return op, true
}
