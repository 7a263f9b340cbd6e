package probe

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A repairer changes a copy of the document.
type repairer struct {
	*checker
	before, after tree.Node
	swagger       bool
	nullable      string // the keyword, before OpenAPI 3.1
	flatBodies    map[spot]bool

	edits   []edit
	forks   map[*place]*fork
	actions []tree.Node // those that make before of the document
}

// An edit changes one node.
type edit struct {
	at     *place
	change func(*tree.Node)
	// shared may stand for change where requests use the node too, since it refuses none that was valid.
	shared func(*tree.Node)
	last   bool // it comes after the other edits of its node
}

// repair returns the actions of an overlay that mends what it can. [checker.findings] must have been called.
func (c *checker) repair() []tree.Node {
	root := c.places.root.node
	r := &repairer{checker: c, before: root.Clone(), after: root.Clone(), forks: map[*place]*fork{}, flatBodies: map[spot]bool{}}
	r.swagger = root.Get("swagger") != nil
	if version := strings.TrimLeft(root.Get("openapi").Str(), "vV "); r.swagger {
		r.nullable = "x-nullable"
	} else if version == "3" || strings.HasPrefix(version, "3.0") {
		r.nullable = "nullable"
	}
	r.findFlatBodies()
	for _, m := range c.mismatches {
		r.plan(m)
	}
	r.addForks()
	// The deepest come first, since an edit may move what is below it.
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(b.rank(), a.rank()) })
	for _, e := range r.edits {
		r.apply(e)
	}
	return append(r.actions, differences(nil, &r.before, &r.after)...)
}

func (e edit) rank() int {
	if e.last {
		return 2 * len(e.at.path())
	}
	return 2*len(e.at.path()) + 1
}

// findFlatBodies notes the written schemas whose properties are inputs of their own.
func (r *repairer) findFlatBodies() {
	var add func(p *place)
	add = func(p *place) {
		if p == nil || r.flatBodies[spotOf(p.node)] {
			return
		}
		r.flatBodies[spotOf(p.node)] = true
		for _, inner := range p.next() {
			if inner.token != "properties" && inner.token != "items" && inner.token != "additionalProperties" {
				add(inner)
			}
		}
	}
	for _, operation := range r.origins.Operations {
		for _, p := range r.places.of(operation) {
			add(p.child("requestBody"))
			add(p.child("parameters"))
			add(p.parent.child("parameters"))
		}
	}
}

// add plans an edit of each place at which responses use a written node.
func (r *repairer) add(node *tree.Node, up int, e edit) {
	for _, p := range r.places.of(node) {
		if !p.answered {
			continue
		}
		for range up {
			p = p.parent
		}
		r.addAt(p, e)
	}
}

func (r *repairer) addAt(p *place, e edit) {
	e.at = p
	if inPlace := !r.isLocked(p) || e.shared != nil && p.file == r.places.root.file; inPlace || r.unlock(p) {
		r.edits = append(r.edits, e)
	}
}

// apply makes an edit in each fork that holds its node, and in the document if it may.
func (r *repairer) apply(e edit) {
	path, forked := e.at.path(), false
	change := func(path []string, do func(*tree.Node)) {
		if n := nodeAt(&r.after, path); n != nil {
			do(n)
		}
	}
	for holder := e.at; holder != nil; holder = holder.parent {
		if f := r.forks[holder]; f != nil {
			change(slices.Concat(f.path, path[len(holder.path()):]), e.change)
			forked = true
		}
	}
	if !r.isLocked(e.at) {
		change(path, e.change)
	} else if e.shared != nil && !forked && e.at.file == r.places.root.file {
		change(path, e.shared)
	}
}

func (r *repairer) plan(m *mismatch) {
	for _, node := range m.nodes {
		switch {
		case m.code == codeStatus:
			r.planStatus(m, node)
		case m.code == codeMediaType:
			r.planMediaType(m, node)
		case m.code == codePaging && m.answer.paging.Kind != "" && !slices.ContainsFunc(m.answer.paging.Items, r.names.isData):
			r.add(node, 0, edit{change: func(operation *tree.Node) { r.declarePaging(m, operation) }})
		case m.answer != nil:
		case m.code == codeType:
			r.add(node, 0, edit{change: func(s *tree.Node) { r.retype(m, s) }})
		case m.code == codeNull:
			r.add(node, 0, edit{change: r.allowNull, last: true})
		case m.code == codeEnum:
			r.add(node, 0, edit{change: func(s *tree.Node) { ensure(s, "x-ms-enum").Set("modelAsString", yes("")) }})
		case m.code == codeField:
			r.planField(m, node)
		case node.Kind == tree.Bool:
			r.add(node, 1, edit{change: func(property *tree.Node) { *property = property.Without("required") }})
		default:
			r.add(node, 2, edit{change: func(s *tree.Node) { makeOptional(s, m.name) }})
		}
	}
}

func makeOptional(s *tree.Node, name string) {
	required := s.Get("required")
	if required == nil {
		return
	}
	required.Items = slices.DeleteFunc(required.Items, func(entry tree.Node) bool { return entry.Text == name })
	if required.Len() == 0 { // which is not allowed before OpenAPI 3.1
		*s = s.Without("required")
	}
}

func (r *repairer) planField(m *mismatch, holder *tree.Node) {
	if m.name == "" {
		r.add(holder, 0, edit{change: func(s *tree.Node) { s.Set("additionalProperties", r.shapeOf("", m.values, 0)) }})
		return
	}
	declare := func(flags ...tree.Node) func(*tree.Node) {
		return func(s *tree.Node) {
			shape := r.shapeOf(m.name, m.values, 0)
			shape.Items = append(shape.Items, flags...)
			ensure(s, "properties").Set(m.name, shape)
		}
	}
	e := edit{change: declare()}
	// Where a request could not name the field, it is read-only. Where one could, with any value, it still may.
	if r.flatBodies[spotOf(holder)] || isClosed(m.schema) {
		e.shared = declare(yes("readOnly"))
	}
	r.add(holder, 0, e)
}

// retype replaces a type that no value had, and adds to one that some did.
func (r *repairer) retype(m *mismatch, s *tree.Node) {
	notes, declared := annotations(s)
	resolved := r.g.Resolve(m.schema)
	var options []tree.Node
	var strange []*tree.Node
	var isItem, isList bool
	for _, v := range m.values {
		switch {
		case r.isItem(m.schema, v) && declared.Get("items").Is(tree.Object):
			isItem = true
		case r.isListOf(m.schema, v) && resolved.Kind == ir.Object:
			isList = true
		default:
			strange = append(strange, v)
		}
	}
	onlyFractions := resolved.Kind == ir.Integer && !slices.ContainsFunc(m.values, func(v *tree.Node) bool { return v.Kind != tree.Number })
	// One id may name a file and another a folder, so a few samples do not refute the other form.
	dependsOnID := (isItem || isList) && strings.Contains(m.route, "{")
	if (r.fitted[m.subject] || resolved.Union != nil || dependsOnID) && !onlyFractions {
		options = append(options, declared)
	}
	if isItem {
		options = append(options, declared.Get("items").Clone())
	}
	if isList {
		options = append(options, object("", text("type", "array"), tree.Keyed("items", declared.Clone())))
	}
	if len(strange) > 0 {
		options = append(options, r.shapeOf(s.Key, strange, 0))
	}
	*s = anyOf(s.Key, options)
	if m.schema.Secret || resolved.Secret {
		notes = append(notes, yes("x-tangram-secret"))
	}
	for _, note := range notes {
		s.Set(note.Key, note)
	}
	if m.schema.OrNull {
		r.allowNull(s)
	}
}

func (r *repairer) planStatus(m *mismatch, node *tree.Node) {
	for _, p := range r.places.of(node) {
		r.addAt(p, edit{change: func(responses *tree.Node) {
			if p.token != "responses" && p.child("responses") == nil && len(p.referrers) == 0 { // an operation without any
				responses = ensure(responses, "responses")
			}
			if like := responses.Get(m.like); like != nil {
				responses.Set(m.name, like.Clone())
				return
			}
			response := object("", text("description", cmp.Or(http.StatusText(m.answer.status), m.name)))
			if m.answer.hasBody && (m.answer.succeeded() || isJSON(m.answer.label())) {
				r.declareBody(m, &response)
			}
			responses.Set(m.name, response)
		}})
	}
}

func (r *repairer) planMediaType(m *mismatch, operation *tree.Node) {
	for _, p := range r.places.of(operation) {
		if response := r.places.response(p, m.like); response != nil {
			r.addAt(response, edit{change: func(n *tree.Node) {
				r.unshare(n, response.resolved(), m)
				r.declareBody(m, n)
			}})
		}
		if r.swagger {
			r.addAt(p, edit{change: func(n *tree.Node) { r.produce(n, m) }})
		}
	}
}

// unshare replaces a reference to a response by a copy, since other operations may be right about it.
func (r *repairer) unshare(response *tree.Node, target *place, m *mismatch) {
	switch {
	case response.Get("$ref") == nil, r.swagger && target.node.Get("schema") != nil:
	case isSchema(target, 0): // in a response's place
		*response = object(response.Key, text("description", http.StatusText(m.answer.status)))
	default:
		*response = tree.Keyed(response.Key, r.rebased(target))
	}
}

// declareBody gives a response the media type of a mismatch's answer. JSON takes the schema that is declared, if any is.
func (r *repairer) declareBody(m *mismatch, response *tree.Node) {
	label := m.answer.label()
	schema := object("schema", text("type", "string"))
	switch {
	case isJSON(label):
		schema = r.shapeOf("schema", m.values, 0)
	case r.swagger && !strings.HasPrefix(label, "text/"):
		schema = object("schema", text("type", "file"))
	case !strings.HasPrefix(label, "text/") && !isXML(label) && !isStream(label):
		schema.Set("format", text("", "binary"))
	}
	if r.swagger {
		if response.Get("schema") == nil && response.Get("$ref") == nil {
			response.Set("schema", schema)
		}
		return
	}
	for media := range response.Get("content").Members() {
		if declared := media.Get("schema"); declared != nil && m.schema != nil && len(m.values) > 0 && (isJSON(label) || m.values[0].Len() > 0) {
			schema = declared.Clone()
			break
		}
	}
	ensure(response, "content", label).Set("schema", schema)
}

// produce adds a media type to those of a Swagger operation.
func (r *repairer) produce(operation *tree.Node, m *mismatch) {
	types := list("", text("", "application/json"))
	if declared := cmp.Or(operation.Get("produces"), r.before.Get("produces")); declared.Len() > 0 {
		types = declared.Clone()
	}
	if label := m.answer.label(); !slices.ContainsFunc(types.Items, func(t tree.Node) bool { return t.Text == label }) {
		types.Items = append(types.Items, text("", label))
		operation.Set("produces", types)
	}
}

func (r *repairer) declarePaging(m *mismatch, operation *tree.Node) {
	p := m.answer.paging
	written := object("", text("kind", string(p.Kind)))
	for i, path := range []ir.Path{p.Items, p.Input, p.Next, p.More, p.Total} {
		key := [...]string{"items", "input", "next", "more", "total"}[i]
		if slices.ContainsFunc(path, func(name string) bool { return strings.Contains(name, ".") }) {
			names := list(key)
			for _, name := range path {
				names.Items = append(names.Items, text("", name))
			}
			written.Set(key, names)
		} else if len(path) > 0 {
			written.Set(key, text("", path.String()))
		}
	}
	if p.Header != "" {
		written.Set("header", text("", p.Header))
	}
	operation.Set("x-tangram-pagination", written)
	if t, err := r.g.Lookup(m.route); len(p.Input) > 0 && err == nil && t.Binding.Input(p.Input[0]) == nil {
		r.declareQuery(operation, p)
	}
}

func (r *repairer) declareQuery(operation *tree.Node, p *paging) {
	kind := text("type", "string")
	if p.Kind == ir.ByPage || p.Kind == ir.ByOffset {
		kind.Text = "integer"
	}
	if !r.swagger {
		kind = object("schema", kind)
	}
	if !operation.Get("parameters").Is(tree.Array) {
		operation.Set("parameters", list(""))
	}
	parameters := operation.Get("parameters")
	parameters.Items = append(parameters.Items, object("", text("name", p.Input[0]), text("in", "query"), kind))
}
