package tangram

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// This file turns parsed XML into JSON values. "XML" in the call table's reference has the rules.

// readRoot returns the value of a document, and reports whether the document is what l describes.
func (t *xmlTable) readRoot(root *xmlNode, l *xmlLayout) (any, bool) {
	l = t.variantFor(root, l)
	fields, isCalled := t.shapeOf(l).Fields, root.folded == foldXMLName(l.Name)
	asField := slices.ContainsFunc(fields, func(f *xmlLayout) bool { return f.Item == nil && f.isCalled(root) })
	switch {
	case root.folded == "html" && !isCalled:
		return nil, false
	case l.Item != nil:
		return t.readRootList(root, l)
	case asField && l.Envelope:
	case len(fields) == 0, t.holdsField(root, l), isCalled && l.Named:
		return t.read(root, l), true
	}
	if asField && (!isCalled || root.hasText()) {
		return t.read(&xmlNode{children: []*xmlNode{root}}, l), true
	}
	if inner := t.unwrap(root, l); inner != nil {
		return t.read(inner, l), true
	}
	return t.read(root, l), isCalled || !l.Named && len(root.elements()) == 0 && !root.hasText()
}

func (t *xmlTable) readRootList(root *xmlNode, l *xmlLayout) (any, bool) {
	if l.Item.isCalled(root) && root.folded != foldXMLName(l.Name) && !t.isWrapper(root, l.Item) {
		return []any{t.read(root, l.Item)}, true
	}
	if only := root.elements(); len(only) == 1 && !l.Item.isCalled(only[0]) && t.isWrapper(only[0], l.Item) {
		root = only[0]
	}
	return t.read(root, l), !root.hasText()
}

// unwrap finds the one element inside an envelope that l describes, and gives it the elements beside it.
func (t *xmlTable) unwrap(envelope *xmlNode, l *xmlLayout) *xmlNode {
	var found, beside []*xmlNode
	for _, child := range envelope.elements() {
		inner := child
		if !t.holdsField(child, l) && (!l.isCalled(child) || child.hasText()) {
			inner = t.unwrap(child, l)
		}
		if inner == nil {
			beside = append(beside, child)
		} else {
			found = append(found, inner)
		}
	}
	if len(found) != 1 {
		return nil
	}
	inner := *found[0]
	inner.children = slices.Concat(inner.children, beside)
	return &inner
}

// names returns the local names, in lower case, under which a value may come.
func (l *xmlLayout) names() []string {
	names := []string{foldXMLName(l.Name), strings.ToLower(l.Key)}
	if l.Item != nil && l.Node != "attribute" {
		names = append(names, l.Item.names()...)
	}
	for _, variant := range l.Variants {
		names = append(names, foldXMLName(variant.Name))
	}
	return names
}

func (l *xmlLayout) isCalled(n *xmlNode) bool { return slices.Contains(l.names(), n.folded) }

// isExactly reports whether n has the very name, namespace and kind of node that l gives.
func (l *xmlLayout) isExactly(n, parent *xmlNode) bool {
	inNamespace := n.namespace == l.Namespace || l.Namespace == "" && !n.attribute && n.namespace == parent.namespace
	return inNamespace && localXMLName(n.name) == localXMLName(l.Name) && n.attribute == (l.Node == "attribute") ||
		l.Item != nil && l.Node != "element" && l.Node != "attribute" && l.Item.isExactly(n, parent) ||
		slices.ContainsFunc(l.Variants, func(variant *xmlLayout) bool { return variant.isExactly(n, parent) })
}

// holdsField reports whether n has anything that l, or a variant of it, declares.
func (t *xmlTable) holdsField(n *xmlNode, l *xmlLayout) bool {
	return slices.ContainsFunc(l.Variants, func(variant *xmlLayout) bool { return t.holdsField(n, variant) }) ||
		slices.ContainsFunc(t.shapeOf(l).Fields, func(f *xmlLayout) bool {
			return f.isText() && n.hasText() || f.isInline() && t.holdsField(n, f) || slices.ContainsFunc(n.children, f.isCalled)
		})
}

func (l *xmlLayout) isInline() bool { return l.Node == "none" && l.Shape != "" }

// variantFor goes by the element's name, then by its tag, then by its fields. Text alone is no object, if l admits text.
func (t *xmlTable) variantFor(n *xmlNode, l *xmlLayout) *xmlLayout {
	if l.Variants == nil || l.Type != "" && len(n.children) == 0 {
		return l
	}
	byName := func(variant *xmlLayout) int {
		if variant.isCalled(n) {
			return 2 * decisiveScore
		}
		return 0
	}
	return t.bestVariant(l, byName, func(variant, f *xmlLayout) int {
		switch i := slices.IndexFunc(n.children, f.isCalled); {
		case i < 0:
			return 0
		case f.Key == l.Tag && slices.Contains(variant.Tags, strings.Trim(string(n.children[i].text), xmlSpaces)):
			return decisiveScore
		}
		return 1
	})
}

// read returns the value of one node. What does not fit its layout is read as if it had none.
func (t *xmlTable) read(n *xmlNode, l *xmlLayout) any {
	switch l = t.variantFor(n, l); {
	case n.isNil:
		return nil
	case l.Item != nil && (n.attribute || l.isText()):
		items := []any{}
		for word := range strings.FieldsSeq(string(n.text)) {
			items = append(items, xmlScalar(word, l.Item.Type))
		}
		return items
	case l.Item != nil && !n.hasText():
		return t.readEach(n.elements(), l.Item)
	case l.isObject():
		return t.readObject(n, t.shapeOf(l))
	case len(n.elements()) > 0, l.Type == "" && slices.ContainsFunc(n.children, isKeptAttribute):
		return t.readObject(n, &xmlLayout{})
	}
	return xmlScalar(string(n.text), l.Type)
}

func isKeptAttribute(n *xmlNode) bool { return n.attribute && n.namespace != xmlInstance }

func (t *xmlTable) readEach(nodes []*xmlNode, l *xmlLayout) []any {
	values := make([]any, len(nodes))
	for i, n := range nodes {
		values[i] = t.read(n, l)
	}
	return values
}

func (t *xmlTable) readObject(n *xmlNode, shape *xmlLayout) *object {
	o := t.readFields(n, shape.Fields)
	others := cmp.Or(shape.Others, &xmlLayout{})
	declared := func(key string) bool {
		return slices.ContainsFunc(shape.Fields, func(f *xmlLayout) bool { return f.Key == key })
	}
	var keys []string
	rest := map[string][]*xmlNode{}
	for _, child := range n.children {
		if child.taken || child.attribute && (shape.Others != nil || !isKeptAttribute(child)) {
			continue
		}
		key, value := t.entryOf(child, shape)
		for declared(key) {
			key = "#" + key
		}
		if rest[key] == nil {
			keys = append(keys, key)
		}
		rest[key] = append(rest[key], value)
	}
	for _, key := range keys {
		o.add(key, t.readField(rest[key], others, nil))
	}
	if n.hasText() && !t.takesText(shape) && !declared("#text") {
		o.add("#text", string(n.text))
	}
	return o
}

func (t *xmlTable) takesText(shape *xmlLayout) bool {
	return slices.ContainsFunc(shape.Fields, func(f *xmlLayout) bool { return f.isText() || f.isInline() && t.takesText(t.shapeOf(f)) })
}

// entryOf returns the key and the value of a node that no field has taken. A map's entry may hold both as elements.
func (t *xmlTable) entryOf(n *xmlNode, shape *xmlLayout) (string, *xmlNode) {
	if n.attribute {
		return "@" + n.name, n
	}
	if pair := n.elements(); shape.Others != nil && len(pair) == 2 && !t.holdsField(n, shape.Others) {
		for i, key := range pair {
			if (key.folded == "key" || key.folded == "name") && pair[1-i].folded == "value" {
				return string(key.text), pair[1-i]
			}
		}
	}
	return n.name, n
}

// readFields gives each field the nodes with its exact name. Then those that have none take any that are called alike.
func (t *xmlTable) readFields(n *xmlNode, fields []*xmlLayout) *object {
	found := make([][]*xmlNode, len(fields))
	for _, exact := range []bool{true, false} {
		for i, f := range fields {
			if found[i] == nil && !f.isText() && !f.isInline() {
				found[i] = takeNodes(n, f, exact)
			}
		}
	}
	o := new(object)
	for i, f := range fields {
		switch {
		case f.isInline():
			if t.holdsField(n, f) {
				o.add(f.Key, t.readFields(n, t.shapeOf(f).Fields))
			}
		case f.isText() && (n.hasText() || f.Required || f.Type == "string" && len(n.text) > 0 && n.elements() == nil):
			o.add(f.Key, t.read(&xmlNode{text: n.text}, f))
		case found[i] != nil, f.Required && f.Item != nil:
			o.add(f.Key, t.readField(found[i], f, n))
		case f.Required:
			o.add(f.Key, nil)
		}
	}
	return o
}

func takeNodes(parent *xmlNode, f *xmlLayout, exact bool) (nodes []*xmlNode) {
	var names []string
	if !exact {
		names = f.names()
	}
	for _, n := range parent.children {
		if !n.taken && (exact && f.isExactly(n, parent) || slices.Contains(names, n.folded)) {
			n.taken, nodes = true, append(nodes, n)
		}
	}
	return nodes
}

// readField returns the value of all the nodes that a field has. Several are a list, even where none is declared.
func (t *xmlTable) readField(nodes []*xmlNode, f *xmlLayout, parent *xmlNode) any {
	switch {
	case f.Others != nil && f.Node == "none": // the entries of a map
		entries := &xmlNode{}
		for _, n := range nodes {
			entries.children = append(entries.children, &xmlNode{name: n.name, text: n.text, children: n.children})
		}
		return t.readObject(entries, f)
	case len(nodes) == 1 && (f.Item == nil || nodes[0].attribute || nodes[0].isNil && f.Node == "element"):
		return t.read(nodes[0], f)
	case f.Item == nil:
		return t.readEach(nodes, f)
	}
	var items []*xmlNode
	for _, n := range nodes {
		if t.wraps(n, f, len(nodes) == 1) {
			items = append(items, t.itemsIn(n, f.Item, parent)...)
		} else {
			items = append(items, n)
		}
	}
	return t.readEach(items, f.Item)
}

// wraps tells the wrapper of a list from an item. Documents often fail to say that there is one.
func (t *xmlTable) wraps(n *xmlNode, list *xmlLayout, alone bool) bool {
	switch isOwn := list.Name == "" || n.folded == foldXMLName(list.Name) || n.folded == strings.ToLower(list.Key); {
	case list.Node == "none" || !isOwn || n.hasText() || n.isNil:
		return false
	case list.Node == "element":
		return alone || !t.holdsField(n, list.Item)
	case len(n.children) == 0:
		return alone
	}
	return t.isWrapper(n, list.Item) || t.holdsOnlyItems(n, list.Item)
}

// holdsOnlyItems finds a wrapper that would pass for an item, because a list in the item calls its own items the same.
func (t *xmlTable) holdsOnlyItems(n *xmlNode, item *xmlLayout) bool {
	name, elements := foldXMLName(item.Name), n.elements()
	return n.folded != name && !slices.ContainsFunc(elements, func(e *xmlNode) bool { return e.folded != name }) &&
		slices.ContainsFunc(elements, func(e *xmlNode) bool { return t.holdsField(e, item) })
}

// isWrapper reports whether n holds elements, and cannot itself be the item.
func (t *xmlTable) isWrapper(n *xmlNode, item *xmlLayout) bool {
	elements := n.elements()
	if len(elements) == 0 || t.holdsField(n, item) {
		return false
	}
	isScalar := item.Type != "" && !item.isObject()
	return slices.ContainsFunc(elements, func(e *xmlNode) bool {
		return isScalar || item.Item == nil && item.isCalled(e) || t.holdsField(e, item)
	})
}

// itemsIn returns the items in a wrapper, and hands what else it holds to the parent, if there is one.
func (t *xmlTable) itemsIn(wrapper *xmlNode, item *xmlLayout, parent *xmlNode) (items []*xmlNode) {
	named := slices.ContainsFunc(wrapper.elements(), item.isCalled)
	for _, n := range wrapper.elements() {
		isStray := item.Shape != "" && n.hasText() && !t.holdsField(n, item) || named && !t.holdsField(n, item)
		if parent != nil && isStray && !item.isCalled(n) {
			parent.children = append(parent.children, n)
		} else {
			items = append(items, n)
		}
	}
	return items
}

// xmlScalar reads text by XML Schema's spellings. Text that is not of its declared type stays a string.
func xmlScalar(text, declared string) any {
	if declared == "" || declared == "string" {
		return text
	}
	switch word := strings.Trim(text, xmlSpaces); {
	case word == "":
		return nil
	case declared == "token":
		return word
	case declared != "boolean":
		if number := asJSONNumber(word); isNumber(number) {
			return json.Number(number)
		}
	case word == "1" || strings.EqualFold(word, "true"):
		return true
	case word == "0" || strings.EqualFold(word, "false"):
		return false
	}
	return text
}

// asJSONNumber drops what XML allows in a number and JSON does not: a plus sign, leading zeros and a bare point.
func asJSONNumber(word string) string {
	sign := ""
	if word[0] == '-' || word[0] == '+' {
		sign, word = strings.Trim(word[:1], "+"), word[1:]
	}
	exponent := ""
	if i := strings.IndexAny(word, "eE"); i >= 0 {
		word, exponent = word[:i], word[i:]
	}
	whole, fraction, _ := strings.Cut(word, ".")
	if whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return ""
	}
	return sign + cmp.Or(strings.TrimLeft(whole, "0"), "0") + strings.TrimSuffix("."+fraction, ".") + exponent
}
