package probe

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// The codes of the findings.
const (
	codeType      = "probe.type"
	codeNull      = "probe.null"
	codeEnum      = "probe.enum"
	codeField     = "probe.undeclared_field"
	codeRequired  = "probe.missing_field"
	codeStatus    = "probe.status"
	codeMediaType = "probe.media_type"
	codePaging    = "probe.paging"
)

// A checker holds answers against a graph.
type checker struct {
	g       *ir.Graph
	origins *openapi.Origins
	places  *places
	names   *names
	source  string

	mismatches []*mismatch
	byIdentity map[identity]*mismatch
	fitted     map[any]bool // the subjects whose declared type some value had
	route      string       // of the answer at hand
}

// An identity tells one mismatch from another.
type identity struct {
	code    string
	subject any    // the spot of its first node, or else its part of the graph
	name    string // of a field, a status or a media type
}

// A mismatch is one way in which the document is wrong, with all the values that show it.
type mismatch struct {
	identity
	nodes  []*tree.Node // where it is written; the last is where it is reported
	route  string
	what   string // the value's place in the first answer, in the document's words
	values []*tree.Node

	schema *ir.Schema
	answer *answer // the first, if it is about a whole response
	like   string  // the declared status that an undeclared one resembles
}

func check(g *ir.Graph, origins *openapi.Origins, source string, answers []*answer) *checker {
	c := &checker{
		g: g, origins: origins, places: newPlaces(origins), names: newNames(g), source: source,
		byIdentity: map[identity]*mismatch{}, fitted: map[any]bool{},
	}
	bindings := map[string]*ir.Binding{}
	for t := range g.Targets() {
		bindings[t.Key()] = t.Binding
	}
	for _, a := range answers {
		c.names.noteData(a)
	}
	for _, a := range answers {
		if b := bindings[a.key]; b != nil {
			c.route = b.Route()
			c.checkAnswer(b, a)
		}
	}
	return c
}

// subjectOf returns what stands for a part of the graph, so that copies of one written schema are one.
func subjectOf(part any, nodes []*tree.Node) any {
	if len(nodes) == 0 {
		return part
	}
	return spotOf(nodes[len(nodes)-1])
}

// note records a mismatch, or one more value of a known one.
func (c *checker) note(code string, part any, nodes []*tree.Node, name, what string, value *tree.Node) *mismatch {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *tree.Node) bool { return n == nil })
	id := identity{code, subjectOf(part, nodes), name}
	m := c.byIdentity[id]
	if m == nil {
		m = &mismatch{identity: id, nodes: nodes, route: c.route, what: what}
		m.schema, _ = part.(*ir.Schema)
		c.byIdentity[id], c.mismatches = m, append(c.mismatches, m)
	}
	if value != nil {
		m.values = append(m.values, value)
	}
	return m
}

func (c *checker) checkAnswer(b *ir.Binding, a *answer) {
	operation, body := c.origins.Operations[b.Route()], a.value()
	whole := func(code string, node *tree.Node, name string, value *tree.Node) *mismatch {
		m := c.note(code, b, []*tree.Node{node}, name, "", value)
		m.answer = cmp.Or(m.answer, a)
		return m
	}
	if a.paging != nil && b.Paging == nil {
		whole(codePaging, operation, "", nil)
	}
	response := responseFor(b, a.status)
	if response == nil {
		m := whole(codeStatus, cmp.Or(operation.Get("responses"), operation), strconv.Itoa(a.status), body)
		if like := c.resembled(b, a, body); like != nil {
			m.like = like.Status
			c.compare(like.Schema, body, "")
		}
		return
	}
	if b.Method == http.MethodHead || a.status == http.StatusNoContent || !a.hasBody {
		return
	}
	if !c.admitsMedia(response, a) {
		m := whole(codeMediaType, operation, response.Status+" "+a.label(), body)
		m.like, m.schema = response.Status, response.Schema
		if isXML(response.ContentType) && body != nil && response.Schema != nil && !c.resembles(response.Schema, body) {
			m.schema = nil // the XML's schema is not about it
			return
		}
	}
	if body != nil && (isJSON(a.mediaType) || isXML(a.mediaType) || body.Len() > 0) {
		c.compare(response.Schema, body, "")
	} else if body == nil && a.unread == "" && isJSON(a.mediaType) && response.Schema != nil && c.kindsOf(response.Schema) != "" && !c.admitsKind(response.Schema, &tree.Node{Kind: tree.String}) {
		whole(codeType, operation, response.Status, nil)
	}
}

func responseFor(b *ir.Binding, status int) *ir.Response {
	for _, key := range []string{strconv.Itoa(status), strconv.Itoa(status/100) + "XX", "default"} {
		// Beside a success, the default describes failures.
		isForFailures := key == "default" && status/100 == 2 && slices.ContainsFunc(b.Responses, func(r *ir.Response) bool { return r.Status[0] == '2' })
		if i := slices.IndexFunc(b.Responses, func(r *ir.Response) bool { return r.Status == key }); i >= 0 && !isForFailures {
			return b.Responses[i]
		}
	}
	return nil
}

// resembled returns the declared response of a's class that describes its body, or nil.
func (c *checker) resembled(b *ir.Binding, a *answer, body *tree.Node) *ir.Response {
	for _, r := range b.Responses {
		if body != nil && r.Schema != nil && r.Status[0] == strconv.Itoa(a.status)[0] && c.resembles(r.Schema, body) {
			return r
		}
	}
	return nil
}

// wellFormedMedia is compiled on first use, since its counted repeats would slow the start of every command.
var wellFormedMedia = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z]{1,20}/[a-z0-9.+_-]{1,80}$`) })

// label returns the answer's media type, or the likeliest where it has none.
func (a *answer) label() string {
	switch {
	case wellFormedMedia().MatchString(a.mediaType):
		return a.mediaType
	case a.json != nil:
		return "application/json"
	}
	return "application/octet-stream"
}

func (c *checker) admitsMedia(r *ir.Response, a *answer) bool {
	declared := c.origins.MediaTypes[r]
	if len(declared) == 0 && r.ContentType != "" {
		base, _, _ := strings.Cut(strings.ToLower(r.ContentType), ";")
		declared = []string{base}
	}
	if len(declared) == 0 {
		return !a.succeeded() // few documents describe the body of each failure
	}
	if r.Encoding == ir.Binary && !isStream(r.ContentType) {
		return true // a file has the type of its content
	}
	kind, _, _ := strings.Cut(a.label(), "/")
	return slices.ContainsFunc(declared, func(media string) bool {
		return media == a.label() || media == "*/*" || media == kind+"/*" || isXML(media) && isXML(a.mediaType) ||
			strings.Contains(media, "*") && isJSON(media) && isJSON(a.mediaType)
	})
}

// findings returns the mismatches in the order of their places.
func (c *checker) findings() []Finding {
	c.foldDataKeys()
	findings := []Finding{}
	for _, m := range c.mismatches {
		f := Finding{Finding: ir.Finding{Severity: ir.Error, Code: m.code, Path: m.route, Position: ir.Position{File: c.source}}}
		if at := c.placeOf(m); at != nil {
			f.Position, f.Pointer = at.node.Position(), at.pointer()
		}
		f.Message = m.route + ": " + c.describe(m)
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return findings
}

func (c *checker) placeOf(m *mismatch) *place {
	if len(m.nodes) == 0 {
		return nil
	}
	all := c.places.of(m.nodes[len(m.nodes)-1])
	if len(all) == 0 {
		return nil
	}
	at := all[max(0, slices.IndexFunc(all, func(p *place) bool { return p.answered }))]
	if m.answer != nil && m.code != codeStatus && m.code != codePaging {
		status, _, _ := strings.Cut(m.name, " ")
		return cmp.Or(c.places.response(at, status), at)
	}
	return at
}

func (c *checker) describe(m *mismatch) string {
	what := cmp.Or(strings.TrimPrefix(m.what, "."), "the body")
	switch m.code {
	case codeType:
		if m.answer != nil {
			return "the body is labelled as JSON, and is none; declare what it is"
		}
		return fmt.Sprintf("%s is %s, and is declared as %s; correct its schema", what, c.seenKinds(m), c.kindsOf(m.schema))
	case codeNull:
		return what + " is null, which its schema does not allow; make it nullable"
	case codeEnum:
		return what + " has a value that its enum lacks; add the value, or open the enum"
	case codeRequired:
		return what + " is required, and is missing; make it optional"
	case codeField:
		if m.name == "" {
			return what + " has undeclared members whose names look like data; declare additionalProperties"
		}
		return fmt.Sprintf("%s is not declared, and is %s; add it", what, c.seenKinds(m))
	case codeStatus:
		return "the status " + m.name + " is not declared; add its response"
	case codeMediaType:
		return fmt.Sprintf("the response %s came as %s, which is not declared; add that media type", m.like, m.answer.label())
	}
	return fmt.Sprintf("the list has more pages (%s), and its paging is not declared; add x-tangram-pagination", m.answer.paging.sign)
}

func (c *checker) seenKinds(m *mismatch) string {
	var kinds []string
	for _, v := range m.values {
		if kind := withArticle(kindOf(v)); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if m.code == codeType && c.admitsKind(m.schema, m.values[0]) {
		return kinds[0] + " with an unknown tag"
	}
	return strings.Join(kinds, " or ")
}

// kindsOf names the types that a schema admits, or returns "" for any.
func (c *checker) kindsOf(s *ir.Schema) string {
	s = c.g.Resolve(s)
	if s.Union == nil {
		return withArticle(s.Kind)
	}
	var kinds []string
	for _, v := range s.Union.Variants {
		if kind := c.kindsOf(v.Schema); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " or ")
}

func withArticle(kind ir.Kind) string {
	switch kind {
	case ir.Any, ir.Null:
		return string(kind)
	case ir.Never:
		return "impossible"
	case ir.Integer, ir.Array, ir.Object:
		return "an " + string(kind)
	}
	return "a " + string(kind)
}
