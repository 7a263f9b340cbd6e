package tangram

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// This file is for a host that plays the API's server.

// A SchemaSet holds values against schemas in the call table's dialect. The zero one is empty. It is safe for concurrent use.
type SchemaSet struct{ table Table }

// Define compiles a schema under the name that "$ref" uses.
func (s *SchemaSet) Define(name string, text []byte) error {
	compiled := new(schema)
	if err := compiled.UnmarshalJSON(text); err != nil {
		return fmt.Errorf("schema %s: %w", name, err)
	}
	s.table.compiled.Store(name, compiled)
	return nil
}

// Admits reports whether the named schema admits a value of a response, or else of a request.
// The value is as encoding/json decodes one with UseNumber. Any other type counts as a file.
func (s *SchemaSet) Admits(name string, value any, response bool) bool {
	s.table.linkPatterns()
	compiled, err := s.table.schema(name)
	v := validator{table: &s.table, stack: &defaultStack, response: response}
	return err == nil && v.check(compiled, fromDecoded(value)) && v.err == nil
}

func fromDecoded(value any) any {
	switch value := value.(type) {
	case nil, bool, string, json.Number:
		return value
	case []any:
		return mapItems(value, fromDecoded)
	case map[string]any:
		o := &object{members: make([]member, 0, len(value))}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			o.add(key, fromDecoded(value[key]))
		}
		return o
	}
	return File{}
}

var errNoLayout = errors.New("no XML is declared for it")

func (t *Table) xmlTableOf(key string) (*xmlTable, error) {
	e, err := t.entry(key)
	if err != nil {
		return nil, err
	} else if e.XML == nil {
		return nil, errNoLayout
	}
	layouts := newXMLTable(operation{table: t, entry: e})
	return layouts, layouts.err
}

// ReadXMLRequest returns as JSON the XML body of a request for the binding with the given key.
func (t *Table) ReadXMLRequest(key, contentType string, body []byte) (json.RawMessage, error) {
	layouts, err := t.xmlTableOf(key)
	if err != nil {
		return nil, err
	} else if layouts.Body == nil {
		return nil, errNoLayout
	}
	root, err := parseXML(body, contentType, defaultLimits())
	if err != nil {
		return nil, err
	}
	value, found := layouts.readRoot(root, layouts.Body)
	if !found {
		return nil, fmt.Errorf("<%s> holds nothing of the declared body", excerpt(root.name))
	}
	return appendJSON(nil, value), layouts.err
}

// WriteXMLResponse returns a JSON value as the XML, in UTF-8, that the binding declares for a status.
func (t *Table) WriteXMLResponse(key string, status int, text json.RawMessage) ([]byte, error) {
	layouts, err := t.xmlTableOf(key)
	if err != nil {
		return nil, err
	}
	layout := layouts.responseLayout(strconv.Itoa(status))
	if layout == nil {
		return nil, errNoLayout
	}
	value, err := parseJSON(text, maxScanDepth)
	if err != nil {
		return nil, err
	}
	if layout.Name == "" { // a reader takes any root, and a document needs one
		layout.Name = "Response"
	}
	if o, ok := value.(*object); ok && len(o.members) != 1 {
		layout.Envelope = false
	}
	if layout.Item != nil && layout.Item.Name == "" {
		layout.Item.Name = "item"
	}
	layouts.table = &Table{schemas: t.schemas} // with shapes of its own, to change
	layouts.wrapAlikeLists(layout, map[*xmlLayout]bool{})
	w := xmlWriter{xmlTable: layouts, entries: true}
	w.Body = layout
	w.document(value, "UTF-8")
	if w.fault != "" {
		return nil, fmt.Errorf("%s %s", formatPath(w.faultAt...), w.fault)
	}
	return w.text.Bytes(), w.err
}

// wrapAlikeLists gives a wrapper to each bare list whose items are called as those of a list beside or around it are,
// since no reader could tell them apart.
func (t *xmlTable) wrapAlikeLists(l *xmlLayout, seen map[*xmlLayout]bool) {
	if l == nil || seen[t.shapeOf(l)] {
		return
	}
	l = t.shapeOf(l)
	seen[l] = true
	for _, f := range l.Fields {
		if f.Item == nil {
			continue
		}
		for _, other := range slices.Concat(l.Fields, t.shapeOf(f.Item).Fields) {
			if other != f && other.Item != nil && other.Node == "" && foldXMLName(other.Item.Name) == foldXMLName(f.Item.Name) {
				other.Node = "element"
			}
		}
	}
	for _, inner := range slices.Concat(l.Fields, l.Variants, []*xmlLayout{l.Item, l.Others}) {
		t.wrapAlikeLists(inner, seen)
	}
}

// DecodeText returns a body in UTF-8 and without a byte order mark, as far as its charset is known.
func DecodeText(body []byte, contentType string) string {
	text, _ := decodeText(body, contentType, KindText) // what cannot be converted comes as it is
	return string(text)
}
