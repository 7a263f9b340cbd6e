package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// readXMLHint adds what the xml keyword of a schema says. It leaves the hint that s had unchanged, since that may be shared.
func readXMLHint(s *ir.Schema, schema, xml *tree.Node) {
	hint := ir.XMLHint{Name: strings.TrimSpace(xml.Get("name").Str()), Prefix: xml.Get("prefix").Str(), Namespace: xml.Get("namespace").Str()}
	isText := slices.ContainsFunc([]string{"x-ms-text", "x-text", "x-xml-text", "text"}, func(key string) bool { return xml.Get(key).True() })
	switch nodeType := ir.XMLKind(xml.Get("nodeType").Str()); {
	case nodeType == ir.XMLNone && refOf(schema) != nil: // the reference adds no node, and its target's counts
	case slices.Contains([]ir.XMLKind{ir.XMLElement, ir.XMLAttribute, ir.XMLText, ir.XMLCData, ir.XMLNone}, nodeType):
		hint.Node = nodeType
	case isText:
		hint.Node = ir.XMLText
	case xml.Get("attribute").True():
		hint.Node = ir.XMLAttribute
	case xml.Get("wrapped").True():
		hint.Node = ir.XMLElement
	case isFalse(xml.Get("wrapped")) && schema.Get("properties") == nil:
		hint.Node = ir.XMLNone
	}
	hint = hint.Over(s.XML)
	if hint != (ir.XMLHint{}) {
		s.XML = &hint
	}
}

// preferXML returns the media type to use: the first, or else XML that can be typed where the first is only text.
func (b *binder) preferXML(media []*mediaType, request bool) *mediaType {
	if media[0].encoding != ir.Text || b.opts.Derived {
		return media[0]
	}
	for _, m := range media {
		if m.encoding != ir.Text || !ir.IsXML(m.baseType) || !m.isConcrete() || request && !writesCharset(m.contentType) {
			continue
		}
		written := rawSchema{node: m.schema, at: b.owner}
		if !b.hasXMLStructure(written, 0) {
			continue
		}
		if b.xmlNameOf(written) == "" && b.standsForPayload(written) {
			b.note(m.node, "openapi.media_type", "this schema only stands for a file, so the body is one; give it an xml.name if it is a document")
			if m.encoding, m.schema = ir.Binary, nil; !request {
				m.contentType = "*/*"
			}
			return m
		}
		if obstacle := b.xmlObstacle(written, request); obstacle != "" {
			b.warn(m.node, "openapi.media_type", "this XML is given as text, because %s", obstacle)
			continue
		}
		m.encoding = ir.XML
		return m
	}
	return media[0]
}

// hasXMLStructure reports whether a schema describes what is inside a root element.
func (b *binder) hasXMLStructure(s rawSchema, depth int) bool {
	const deepest = 4
	c := b.flatten(s)
	isDescribed := func(part rawSchema) bool { return part.node.Len() > 0 }
	if slices.ContainsFunc(slices.Concat(c.each("properties"), c.each("items"), c.each("prefixItems"), c.each("additionalProperties")), isDescribed) {
		return !slices.Contains(b.kinds(c), ir.String)
	}
	return depth < deepest && len(c.choices) > 0 && !slices.ContainsFunc(c.choices[0].options, func(option rawSchema) bool {
		return !b.hasXMLStructure(option, depth+1)
	})
}

// xmlObstacle says why a schema cannot be turned into XML and back, and what to do about it, or returns "".
func (b *binder) xmlObstacle(s rawSchema, request bool) string {
	switch {
	case b.holdsTuple(s.node, map[*tree.Node]bool{}):
		return "it has prefixItems, which are not mapped to XML; describe the elements as properties to have it typed"
	case b.xmlNameOf(s) != "":
		return ""
	case request && !b.namesRoot(s):
		return "nothing names its root element; give its schema an xml.name to have it typed"
	}
	return ""
}

func (b *binder) xmlNameOf(s rawSchema) (name string) {
	for _, node := range b.flatten(s).annotated {
		name = cmp.Or(node.Get("xml").Get("name").Str(), name)
	}
	return name
}

// namesRoot reports whether a schema without an xml.name is a component, a choice among named ones, or an envelope.
func (b *binder) namesRoot(s rawSchema) bool {
	isComponent := func(s rawSchema) bool {
		inner := b.unwrapAll([]rawSchema{s}).inner
		return len(inner) == 1 && inner[0].at.declared
	}
	c := b.flatten(s)
	if len(c.choices) > 0 && !slices.ContainsFunc(c.choices[0].options, func(o rawSchema) bool { return !isComponent(o) && b.xmlNameOf(o) == "" }) {
		return true
	}
	members := b.writtenProperties(s)
	return isComponent(s) || len(members) == 1 && len(b.writtenProperties(members[0])) > 0
}

// standsForPayload recognizes an object that holds the whole message as a string called "body", beside maps of its headers.
func (b *binder) standsForPayload(s rawSchema) bool {
	members := slices.DeleteFunc(b.writtenProperties(s), func(p rawSchema) bool { return len(b.flatten(p).each("additionalProperties")) > 0 })
	return len(members) == 1 && strings.EqualFold(members[0].node.Key, "body") && slices.Equal(b.kinds(b.flatten(members[0])), []ir.Kind{ir.String})
}

func (b *binder) writtenProperties(s rawSchema) (members []rawSchema) {
	for _, properties := range b.flatten(s).each("properties") {
		for p := range b.follow(properties.node).Members() {
			members = append(members, properties.child(p, p.Key))
		}
	}
	return members
}

func (b *binder) holdsTuple(written *tree.Node, seen map[*tree.Node]bool) bool {
	node := b.follow(written)
	if b.legacy || node == nil || seen[node] {
		return false
	}
	seen[node] = true
	parts := slices.AppendSeq([]*tree.Node{node.Get("items"), node.Get("additionalProperties")}, node.Get("properties").Members())
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		parts = slices.AppendSeq(parts, node.Get(keyword).Elements())
	}
	return node.Get("prefixItems") != nil || slices.ContainsFunc(parts, func(part *tree.Node) bool { return b.holdsTuple(part, seen) })
}

// wrapListsInEnvelopes settles the lists of a request whose root is described as a property. Its author has
// a property for each element, so a list whose items have a name of their own is an element too.
func wrapListsInEnvelopes(g *ir.Graph) {
	var envelopes []*ir.Schema
	for t := range g.Targets() {
		if body := t.Binding.Body; body != nil && body.Encoding == ir.XML && g.IsXMLEnvelope(body.Schema) {
			envelopes = append(envelopes, body.Schema)
		}
	}
	for id := range reachedFrom(g, envelopes) {
		for _, p := range g.Types[id].Schema.Properties {
			items, hint := g.Resolve(p.Schema).Items, g.XMLOf(p.Schema)
			if items != nil && hint.Node == "" && !slices.Contains([]string{"", cmp.Or(hint.Name, p.Name)}, g.XMLOf(items).Name) {
				hint.Node = ir.XMLElement
				p.Schema.XML = &hint
			}
		}
	}
}
