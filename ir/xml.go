package ir

import (
	"cmp"
	"slices"
	"strings"
)

// An XMLHint is what a source says of a value's form in XML. Beside a Ref it overrides the type's own.
type XMLHint struct {
	Name      string  `json:"name,omitempty"`
	Prefix    string  `json:"prefix,omitempty"`
	Namespace string  `json:"namespace,omitempty"`
	Node      XMLKind `json:"node,omitempty"`
}

// An XMLKind is the kind of node that holds a value.
type XMLKind string

// The kinds of node. With none of them, a list is written bare and anything else as an element.
const (
	XMLElement   XMLKind = "element" // for a list, a wrapper around its items
	XMLAttribute XMLKind = "attribute"
	XMLText      XMLKind = "text"
	XMLCData     XMLKind = "cdata"
	XMLNone      XMLKind = "none" // its items or its properties lie directly in the parent
)

// Over returns h, with what it leaves out taken from under. Either may be nil.
func (h *XMLHint) Over(under *XMLHint) XMLHint {
	top, base := *cmp.Or(h, &XMLHint{}), *cmp.Or(under, &XMLHint{})
	return XMLHint{cmp.Or(top.Name, base.Name), cmp.Or(top.Prefix, base.Prefix), cmp.Or(top.Namespace, base.Namespace), cmp.Or(top.Node, base.Node)}
}

// XMLOf returns all that is said of s in XML, by itself and by its type.
func (g *Graph) XMLOf(s *Schema) XMLHint { return s.XML.Over(g.Resolve(s).XML) }

// IsXML reports whether a media type is that of an XML document.
func IsXML(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)
	return strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml")
}

// isXML reports whether r is XML that is read into JSON.
func (r *Response) isXML() bool { return r.Schema != nil && IsXML(r.ContentType) }

// IsXMLEnvelope reports whether s is a nameless object whose one property is the document's root.
func (g *Graph) IsXMLEnvelope(s *Schema) bool {
	properties := g.Resolve(s).Properties
	return g.XMLOf(s).Name == "" && g.declaredName(s) == "" && len(properties) == 1 && len(g.Resolve(properties[0].Schema).Properties) > 0
}

// declaredName returns the name that the source gives the type of s, or "".
func (g *Graph) declaredName(s *Schema) string {
	if t := g.Types[s.Ref]; t != nil && !t.Anonymous {
		return t.Path[0]
	}
	return ""
}

// ReadsXML reports whether some answer of b is XML that is read into JSON.
func (b *Binding) ReadsXML() bool { return slices.ContainsFunc(b.Responses, (*Response).isXML) }

// AnyXMLName stands, among the names of XML's secrets, for those that no schema lists.
const AnyXMLName = "*"

// xmlSecrets returns the local names, in lower case, of the elements and attributes that hold a secret in b's answers.
// They serve where its shape is not known. Plain has the other properties that are called alike.
func (g *Graph) xmlSecrets(b *Binding) (names, plain []string) {
	if !b.ReadsXML() {
		return nil, nil
	}
	f := xmlSecretFinder{g: g, seen: map[xmlVisit]bool{}}
	for _, r := range b.Responses {
		if r.isXML() {
			f.visit(r.Schema, xmlVisit{name: g.declaredName(r.Schema)})
		}
	}
	names = slices.DeleteFunc(sortedSet(f.names), func(name string) bool { return name == "" })
	return names, sortedSet(slices.DeleteFunc(f.plain, func(key string) bool { return !slices.Contains(names, FoldXMLKey(key)) }))
}

type xmlSecretFinder struct {
	g     *Graph
	names []string
	plain []string // the properties that are no secrets
	seen  map[xmlVisit]bool
}

// An xmlVisit is a schema with the names that its value may come under.
type xmlVisit struct {
	schema    *Schema
	name, key string
	secret    bool // it is one, or lies inside one
}

func (f *xmlSecretFinder) visit(s *Schema, at xmlVisit) {
	at.schema, at.name = f.g.Resolve(s), cmp.Or(f.g.XMLOf(s).Name, at.name)
	mark := cmp.Or(f.g.MarkOf(s), f.g.MarkOf(at.schema))
	at.secret = at.secret || mark != ""
	if mark == Kept || f.seen[at] {
		return
	}
	f.seen[at] = true
	if at.secret {
		f.names = append(f.names, foldXMLName(at.name), foldXMLName(at.key))
	}
	for inner := range at.schema.Applied() {
		f.visit(inner, at)
	}
	if items := at.schema.Items; items != nil { // which a server may wrap, and call anything
		f.visit(items, xmlVisit{name: AnyXMLName, key: at.name, secret: at.secret})
	}
	if others := at.schema.AdditionalProperties; others != nil && others.Kind != Never {
		f.visit(others, xmlVisit{key: AnyXMLName, secret: at.secret})
	}
	for _, p := range at.schema.Properties {
		if mark := cmp.Or(f.g.MarkOf(p.Schema), f.g.MarkOf(f.g.Resolve(p.Schema))); !at.secret && (mark == "" || mark == Kept) {
			f.plain = append(f.plain, p.Name)
		}
		if node := f.g.XMLOf(p.Schema).Node; node == XMLText || node == XMLCData || p.Name == "#text" {
			f.visit(p.Schema, at)
		} else {
			f.visit(p.Schema, xmlVisit{key: strings.TrimPrefix(p.Name, "@"), secret: at.secret})
		}
	}
}

// FoldXMLKey returns the local name, in lower case, of the element or attribute that was read into a key.
func FoldXMLKey(key string) string { return foldXMLName(strings.TrimLeft(key, "#@")) }

// foldXMLName returns a name without its prefix, in lower case.
func foldXMLName(name string) string { return strings.ToLower(name[strings.IndexByte(name, ':')+1:]) }
