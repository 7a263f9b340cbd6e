package tangram

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// An xmlWriter writes one document, and keeps the first fault of its value.
type xmlWriter struct {
	*xmlTable
	text    bytes.Buffer
	fault   string
	faultAt []any
	entries bool // a map without a wrapper is written as a server's: an element for each entry
}

// An xmlSlot is a value with the layout that it is written by, and its path in the body.
type xmlSlot struct {
	layout *xmlLayout
	value  any
	path   []any
}

func (s xmlSlot) child(l *xmlLayout, value, step any) xmlSlot {
	return xmlSlot{l, value, append(slices.Clip(s.path), step)}
}

func (w *xmlWriter) reject(at xmlSlot, fault string) {
	if w.fault == "" {
		w.fault, w.faultAt = fault, at.path
	}
}

// document writes nothing for an envelope that is empty.
func (w *xmlWriter) document(value any, charset string) {
	root := xmlSlot{layout: w.Body, value: value}
	if w.Body.Envelope {
		slots := w.slotsOf(root)
		if len(slots) == 0 {
			return
		} else if len(slots) > 1 {
			w.reject(slots[1], "cannot stand beside the root of an XML document")
		}
		root = slots[0]
	}
	w.text.WriteString(`<?xml version="1.0" encoding="` + charset + `"?>`)
	w.element(root, map[string]string{})
}

// slotsOf returns the members of an object in the order of its fields, and then those that no field declares.
func (w *xmlWriter) slotsOf(s xmlSlot) (slots []xmlSlot) {
	o, isObject := s.value.(*object)
	if !isObject {
		return nil
	}
	shape := w.shapeOf(s.layout)
	for _, f := range shape.Fields {
		switch value, has := o.get(f.Key); {
		case !has, value == nil && !f.Nullable:
		case f.isInline():
			slots = append(slots, w.slotsOf(s.child(f, value, f.Key))...)
		default:
			slots = append(slots, s.child(f, value, f.Key))
		}
	}
	for _, m := range o.members {
		if !slices.ContainsFunc(shape.Fields, func(f *xmlLayout) bool { return f.Key == m.key }) {
			slots = append(slots, w.otherSlot(s, shape.Others, m))
		}
	}
	return slots
}

// otherSlot names a node by its key. Outside a map, "@name" and "#text" are what reading makes of attributes and text.
func (w *xmlWriter) otherSlot(s xmlSlot, others *xmlLayout, m member) xmlSlot {
	l := *cmp.Or(others, &xmlLayout{})
	l.Name = m.key
	slot := s.child(&l, m.value, m.key)
	switch {
	case others == nil && m.key == "#text":
		l.Node = "text"
		return slot
	case others == nil && strings.HasPrefix(m.key, "@"):
		l.Name, l.Node = m.key[1:], "attribute"
	}
	if !xmlName.regexp().MatchString(strings.TrimPrefix(l.Name, "xml:")) || l.Name == "xmlns" {
		w.reject(slot, "has a key that is not an XML name")
	}
	return slot
}

const xmlNameStart = `A-Z_a-z\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{2070}-\x{218F}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}`

// xmlName matches a name without a prefix.
var xmlName = &pattern{expression: `^[` + xmlNameStart + `][` + xmlNameStart + `0-9.\x{B7}\x{300}-\x{36F}-]*$`}

// variantOf goes by the value's tag, then by its keys.
func (w *xmlWriter) variantOf(s xmlSlot) *xmlLayout {
	o, isObject := s.value.(*object)
	if !isObject {
		return s.layout
	}
	return w.bestVariant(s.layout, func(*xmlLayout) int { return 0 }, func(variant, f *xmlLayout) int {
		switch value, has := o.get(f.Key); {
		case !has:
			return 0
		case f.Key == s.layout.Tag && slices.Contains(variant.Tags, stringOf(value)):
			return decisiveScore
		}
		return 1
	})
}

// element writes one element. Scope holds the namespaces that its ancestors declare, by prefix.
func (w *xmlWriter) element(s xmlSlot, scope map[string]string) {
	name := s.layout.Name
	s.layout = w.variantOf(s)
	name = cmp.Or(s.layout.Name, name)
	slots := w.slotsOf(s)
	if s.value == nil {
		slots = []xmlSlot{{&xmlLayout{Name: "xsi:nil", Namespace: xmlInstance, Node: "attribute"}, true, s.path}}
	}
	w.text.WriteString("<" + name)
	scope = w.declare(s, name, scope)
	for _, a := range slots {
		if a.layout.Node == "attribute" && a.value != nil {
			scope = w.declare(a, a.layout.Name, scope)
			w.text.WriteString(" " + a.layout.Name + `="` + attributeEscapes.Replace(w.textOf(a)) + `"`)
		}
	}
	w.text.WriteByte('>')
	switch s.value.(type) {
	case *object:
		for _, slot := range slots {
			w.content(slot, scope)
		}
	case []any:
		w.items(s, name, scope)
	default:
		w.text.WriteString(textEscapes.Replace(w.textOf(s)))
	}
	w.text.WriteString("</" + name + ">")
}

// declare checks a name, and declares its namespace unless that is in scope.
func (w *xmlWriter) declare(s xmlSlot, name string, scope map[string]string) map[string]string {
	local, namespace := localXMLName(name), s.layout.Namespace
	prefix := strings.TrimSuffix(strings.TrimSuffix(name, local), ":")
	if !xmlName.regexp().MatchString(local) || name != local && !xmlName.regexp().MatchString(prefix) {
		w.reject(s, "has no valid XML name; give its schema an xml.name")
	}
	if namespace == "" || scope[prefix] == namespace || prefix == "xml" {
		return scope
	}
	w.text.WriteString(" " + strings.TrimSuffix("xmlns:"+prefix, ":") + `="` + attributeEscapes.Replace(namespace) + `"`)
	scope = maps.Clone(scope)
	scope[prefix] = namespace
	return scope
}

// content writes a member of an object, unless it is an attribute.
func (w *xmlWriter) content(s xmlSlot, scope map[string]string) {
	_, isList := s.value.([]any)
	switch l := s.layout; {
	case l.Node == "attribute":
	case l.isText():
		text := w.textOf(s)
		if l.Node == "cdata" && !strings.Contains(text, "]]>") && !strings.Contains(text, "\r") {
			w.text.WriteString("<![CDATA[" + text + "]]>")
		} else {
			w.text.WriteString(textEscapes.Replace(text))
		}
	case w.entries && l.Others != nil && l.Node == "none":
		w.mapEntries(s, scope)
	case isList && l.Node != "element":
		w.items(s, l.Name, scope)
	default:
		w.element(s, scope)
	}
}

// mapEntries writes each member of a map as an element with a Name and a Value.
func (w *xmlWriter) mapEntries(s xmlSlot, scope map[string]string) {
	o, isObject := s.value.(*object)
	if !isObject {
		return
	}
	value := *s.layout.Others
	value.Key, value.Name, value.Node, value.Nullable = "value", "Value", "element", true
	entry := xmlLayout{Name: s.layout.Name, Namespace: s.layout.Namespace, Fields: []*xmlLayout{{Key: "key", Name: "Name"}, &value}}
	for _, m := range o.members {
		pair := new(object)
		pair.add("key", m.key)
		pair.add("value", m.value)
		w.element(s.child(&entry, pair, m.key), scope)
	}
}

// items writes the items of a list, which are called name unless they have their own.
func (w *xmlWriter) items(s xmlSlot, name string, scope map[string]string) {
	item := *cmp.Or(s.layout.Item, &xmlLayout{})
	item.Name = cmp.Or(item.Name, name)
	for i, value := range itemsOf(s.value) {
		w.element(s.child(&item, value, i), scope)
	}
}

var (
	textEscapes      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	attributeEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;", `"`, "&quot;", "\t", "&#9;", "\n", "&#10;")
)

// textOf returns a value as text, and a list as words.
func (w *xmlWriter) textOf(s xmlSlot) string {
	switch value := s.value.(type) {
	case *object:
		w.reject(s, "cannot be an object, because XML has it as text")
	case []any:
		words := make([]string, len(value))
		for i, item := range value {
			slot := s.child(cmp.Or(s.layout.Item, &xmlLayout{}), item, i)
			words[i] = w.textOf(slot)
			if words[i] == "" || strings.ContainsAny(words[i], xmlSpaces) {
				w.reject(slot, "must be one word, because XML has the list as text")
			}
		}
		return strings.Join(words, " ")
	case json.Number:
		if s.layout.Type != "integer" && !strings.ContainsAny(string(value), "eE") {
			return string(value)
		}
	case string:
		if i := strings.IndexFunc(value, isBarredFromXML); i >= 0 {
			r, _ := utf8.DecodeRuneInString(value[i:])
			w.reject(s, fmt.Sprintf("holds U+%04X, which XML cannot", r))
		}
		return strings.ToValidUTF8(value, "\uFFFD")
	}
	return plainText(s.value)
}

func isBarredFromXML(r rune) bool {
	return r < ' ' && !strings.ContainsRune(xmlSpaces, r) || r == 0xfffe || r == 0xffff
}
