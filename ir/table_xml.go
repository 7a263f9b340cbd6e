package ir

import (
	"cmp"
	"slices"
	"strings"
)

// A TableXML says how a binding's bodies are laid out in XML.
type TableXML struct {
	Body      *XMLLayout            `json:"body,omitempty"`
	Responses map[string]*XMLLayout `json:"responses,omitempty"` // by status; nil for one that is not typed XML
	// Failures are the roots, in lower case, by which a success shows that the call failed.
	Failures []string `json:"failures,omitempty"`

	// Uses holds the keys of the [Table.Schemas] that it refers to directly.
	Uses []string `json:"-"`
}

// An XMLLayout is the place of one value in XML. docs/reference/call-table.md gives the meaning of each key.
type XMLLayout struct {
	Key       string  `json:"key,omitempty"`
	Name      string  `json:"name,omitempty"` // with its prefix
	Namespace string  `json:"namespace,omitempty"`
	Node      XMLKind `json:"node,omitempty"`
	Named     bool    `json:"named,omitempty"`    // of a root: the source gives the name, which is otherwise inferred
	Envelope  bool    `json:"envelope,omitempty"` // of a root: its one field is the root
	Required  bool    `json:"required,omitempty"` // being absent is how XML shows it empty or null
	Nullable  bool    `json:"nullable,omitempty"`

	Type     string       `json:"type,omitempty"`
	Item     *XMLLayout   `json:"item,omitempty"`
	Shape    string       `json:"shape,omitempty"` // the key in [Table.Schemas] of a layout with the fields and the others
	Fields   []*XMLLayout `json:"fields,omitempty"`
	Others   *XMLLayout   `json:"others,omitempty"`
	Variants []*XMLLayout `json:"variants,omitempty"`
	Tag      string       `json:"tag,omitempty"`
	Tags     []string     `json:"tags,omitempty"`
}

const instanceNamespace = "http://www.w3.org/2001/XMLSchema-instance"

// failureRoots are what servers call the root of an error that they send with a 200.
var failureRoots = []string{"error", "errorresponse", "errors", "fault"}

// An xmlBuilder derives layouts. Those of objects are shared, as entries beside the table's schemas.
type xmlBuilder struct {
	g       *Graph
	prefix  string // of the keys of those entries
	shapes  map[string]TableSchema
	pending []string // the types whose entries are still to be written
	uses    []string // by the layout under way
	open    []*Schema
	spent   int // layouts, under the outermost that is open
}

// maxXMLLayouts bounds the layout of one value, since unions that share unions multiply out.
const maxXMLLayouts = 2000

func newXMLBuilder(g *Graph) *xmlBuilder {
	x := &xmlBuilder{g: g, prefix: "xml:", shapes: map[string]TableSchema{}}
	for id := range g.Types {
		for strings.HasPrefix(id, x.prefix) {
			x.prefix += ":"
		}
	}
	return x
}

// binding returns nil if b has no typed XML.
func (x *xmlBuilder) binding(b *Binding) *TableXML {
	sends, receives := b.Body != nil && b.Body.Encoding == XML, b.ReadsXML()
	if !sends && !receives {
		return nil
	}
	entry := &TableXML{}
	if sends {
		entry.Body = x.root(b.Body.Schema)
	}
	if receives {
		x.addResponses(entry, b)
	}
	entry.Uses, x.uses = sortedSet(x.uses), nil
	for len(x.pending) > 0 {
		id := x.pending[0]
		x.pending = x.pending[1:]
		value := Value(appendEntry(nil, x.object(x.g.Types[id].Schema)))
		x.shapes[x.prefix+id], x.uses = TableSchema{Value: value, Uses: sortedSet(x.uses)}, nil
	}
	return entry
}

func (x *xmlBuilder) addResponses(entry *TableXML, b *Binding) {
	entry.Responses = map[string]*XMLLayout{}
	failures, successes := slices.Clone(failureRoots), b.Successes()
	var own []string
	for _, r := range b.Responses {
		if !r.isXML() {
			if slices.ContainsFunc(b.Responses, func(o *Response) bool { return o.isXML() && (o.Status == "default" || o.Status == r.Status[:1]+"XX") }) {
				entry.Responses[r.Status] = nil
			}
			continue
		}
		root := x.root(r.Schema)
		entry.Responses[r.Status] = root
		if slices.Contains(successes, r) {
			own = append(own, x.rootNames(r.Schema, root)...)
		} else {
			failures = append(failures, x.rootNames(r.Schema, root)...)
		}
	}
	if len(own) > 0 {
		entry.Failures = slices.DeleteFunc(sortedSet(failures), func(name string) bool { return name == "" || slices.Contains(own, name) })
	}
}

// rootNames returns the local names, in lower case, that the root of a body is declared to have.
func (x *xmlBuilder) rootNames(s *Schema, root *XMLLayout) []string {
	names := []string{root.Name}
	if root.Envelope {
		p := x.g.Resolve(s).Properties[0]
		names = append(names, cmp.Or(x.g.XMLOf(p.Schema).Name, p.Name))
	}
	for _, v := range root.Variants {
		names = append(names, v.Name)
	}
	for i, name := range names {
		names[i] = foldXMLName(name)
	}
	return names
}

func (x *xmlBuilder) root(s *Schema) *XMLLayout {
	l := x.layout(s, x.g.declaredName(s), true)
	l.Named, l.Envelope, l.Node, l.Nullable = x.g.XMLOf(s).Name != "", x.g.IsXMLEnvelope(s), "", false
	return l
}

// layout returns the place of a value that is called name unless it says otherwise. At the top,
// no property names the items of a list or the variants of a union, so their types do.
func (x *xmlBuilder) layout(s *Schema, name string, top bool) *XMLLayout {
	target, hint := x.g.Resolve(s), x.g.XMLOf(s)
	l := &XMLLayout{Nullable: s.OrNull}
	x.spent++
	if len(x.open) == 0 {
		x.spent = 0
	}
	if slices.Contains(x.open, target) || x.spent > maxXMLLayouts { // such as a list or a map of itself
		l.setName(hint, name)
		return l
	}
	x.open = append(x.open, target)
	defer func() { x.open = x.open[:len(x.open)-1] }()
	if len(target.Properties) > 0 && hint.Node == XMLAttribute { // which is meant of a property, along with the namespace
		hint = XMLHint{Name: hint.Name}
	}
	l.setName(hint, name)
	switch {
	case target.Union != nil:
		x.union(l, target.Union, top && hint.Name == "")
	case target.Kind == Array:
		x.list(l, target, name, top)
	case len(target.Properties) > 0 && s.Ref != "":
		l.Shape = x.shape(s.Ref)
	case target.Kind == Object:
		shape := x.object(target)
		l.Type, l.Fields, l.Others = "object", shape.Fields, shape.Others
	default:
		l.Type = xmlType(target)
	}
	l.Node = x.nodeOf(l, target)
	return l
}

func (l *XMLLayout) setName(hint XMLHint, fallback string) {
	l.Name, l.Namespace, l.Node = cmp.Or(hint.Name, fallback), hint.Namespace, hint.Node
	if name, marked := strings.CutPrefix(l.Name, "@"); marked && l.Node == "" {
		l.Name, l.Node = name, XMLAttribute
	} else if l.Name == "#text" && l.Node == "" {
		l.Node = XMLText
	}
	if l.Node == XMLAttribute && l.Namespace != "" { // which has no default namespace
		hint.Prefix = cmp.Or(hint.Prefix, "ns-"+l.Name)
	}
	if hint.Prefix != "" && l.Name != "" && !strings.Contains(l.Name, ":") {
		l.Name = hint.Prefix + ":" + l.Name
	}
	if strings.HasPrefix(l.Name, "xsi:") { // where there are only attributes
		l.Namespace, l.Node = cmp.Or(l.Namespace, instanceNamespace), XMLAttribute
	}
}

// nodeOf leaves out a kind of node that says nothing, or that cannot hold the value.
func (x *xmlBuilder) nodeOf(l *XMLLayout, s *Schema) XMLKind {
	isObject := func(l *XMLLayout) bool { return l.Shape != "" || l.Type == "object" || l.Variants != nil }
	isInline := func(p Property) bool {
		return x.g.XMLOf(p.Schema).Node == XMLNone && len(x.g.Resolve(p.Schema).Properties) > 0
	}
	switch l.Node {
	case XMLElement:
		if l.Item == nil {
			return ""
		}
	case XMLNone:
		if l.Item == nil && l.Others == nil && (l.Shape == "" || slices.ContainsFunc(s.Properties, isInline)) {
			return ""
		}
	default:
		if isObject(l) || l.Item != nil && isObject(l.Item) {
			return ""
		}
	}
	return l.Node
}

func (x *xmlBuilder) list(l *XMLLayout, s *Schema, name string, top bool) {
	items := cmp.Or(s.Items, &Schema{})
	if l.Node != "" && l.Name != "" { // else the standard has the list's own name ignored
		name = l.Name
	}
	if top {
		name = cmp.Or(x.g.declaredName(items), l.Name)
	}
	l.Item = x.layout(items, name, top)
	l.Item.Nullable = false
	if l.Item.Name == l.Name {
		l.Item.Namespace = cmp.Or(l.Item.Namespace, l.Namespace)
	}
	if l.Item.Item == nil || l.Item.Node != XMLElement {
		l.Item.Node = ""
	}
}

// union keeps the variants that are objects, and makes one of all that are text. A list holds a single value too.
func (x *xmlBuilder) union(l *XMLLayout, u *Union, top bool) {
	var types []string
	for _, v := range u.Variants {
		name := l.Name
		if top {
			name = cmp.Or(x.g.declaredName(v.Schema), name)
		}
		variant := x.layout(v.Schema, name, top)
		if x.g.Resolve(v.Schema).Union != nil && variant.Variants != nil {
			l.Variants = append(l.Variants, variant.Variants...)
		}
		switch {
		case variant.Item != nil:
			l.Item, l.Variants, l.Node = variant.Item, nil, cmp.Or(l.Node, variant.Node)
			return
		case variant.Variants != nil:
			types = append(types, variant.Type)
		case variant.Shape != "" || variant.Type == "object":
			variant.Tags, variant.Nullable, variant.Node = v.Tags, false, ""
			if variant.Name == l.Name {
				variant.Namespace = cmp.Or(variant.Namespace, l.Namespace)
			}
			l.Variants = append(l.Variants, variant)
		default:
			types = append(types, variant.Type)
		}
	}
	switch types = slices.DeleteFunc(sortedSet(types), func(t string) bool { return t == "" }); {
	case len(types) == 1:
		l.Type = types[0]
	case slices.Equal(types, []string{"integer", "number"}):
		l.Type = "number"
	case len(types) > 1:
		l.Type = "string"
	}
	if l.Variants != nil {
		l.Tag = u.Tag
	}
}

func (x *xmlBuilder) shape(id string) string {
	key := x.prefix + id
	if _, known := x.shapes[key]; !known {
		x.shapes[key], x.pending = TableSchema{}, append(x.pending, id)
	}
	x.uses = append(x.uses, key)
	return key
}

func (x *xmlBuilder) object(s *Schema) *XMLLayout {
	shape, requires := &XMLLayout{}, s.RequiredIndex()
	for _, p := range s.Properties {
		field := x.layout(p.Schema, p.Name, false)
		isText := (field.Node == XMLText || field.Node == XMLCData) && field.Type == "string"
		field.Key = p.Name
		field.Required = requires(p.Name) && (field.Item != nil || isText || field.Node == XMLAttribute && field.Nullable)
		shape.Fields = append(shape.Fields, field)
	}
	others := s.AdditionalProperties
	if len(s.PatternProperties) == 1 && (others == nil || others.Kind == Never) {
		others = s.PatternProperties[0].Schema
	}
	if others != nil && others.Kind != Never && (x.g.Resolve(others).Kind != Any || x.g.Resolve(others).Union != nil) {
		shape.Others = x.layout(others, "", false)
	}
	return shape
}

// xmlType says how the text of a value is read. A token is text in which spaces mean nothing, and that cannot be empty.
func xmlType(s *Schema) string {
	switch s.Kind {
	case Boolean, Integer, Number:
		return string(s.Kind)
	case String:
		isExact := func(v Value) bool { text, _ := v.Text(); return text == "" || text != strings.TrimSpace(text) }
		if len(s.Enum) > 0 && !slices.ContainsFunc(s.Enum, isExact) || slices.Contains([]string{"date", "date-time", "uuid", "decimal", "int64", "uint64"}, s.Format) {
			return "token"
		}
		return "string"
	}
	return ""
}
