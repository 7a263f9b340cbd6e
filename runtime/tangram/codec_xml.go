package tangram

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// CodecXML writes and reads XML, by the layouts in the call table.
var CodecXML = newPart("codec/xml", xmlCodec{})

type xmlCodec struct{}

// xmlSpec is a binding's "xml" in the call table.
type xmlSpec struct {
	Body      *xmlLayout
	Responses map[string]*xmlLayout
	Failures  []string
}

// An xmlLayout is the place of one value in XML. The zero one is that of a value without a schema.
type xmlLayout struct {
	Key, Name, Namespace, Node          string
	Named, Envelope, Required, Nullable bool
	Type, Shape, Tag                    string
	Item, Others                        *xmlLayout
	Fields, Variants                    []*xmlLayout
	Tags                                []string
}

// An xmlTable finds the layouts of one call. It keeps the first fault of the call table.
type xmlTable struct {
	xmlSpec
	table *Table
	err   error
}

func newXMLTable(op operation) *xmlTable {
	t := &xmlTable{table: op.table}
	if err := json.Unmarshal(op.entry.XML, &t.xmlSpec); err != nil {
		t.err = damaged(fmt.Errorf("the XML of %s: %w", op.entry.Key, err))
	}
	return t
}

// shapeOf returns the layout that has l's fields.
func (t *xmlTable) shapeOf(l *xmlLayout) *xmlLayout {
	type shapeKey string
	if l.Shape == "" {
		return l
	}
	if shape, ok := t.table.compiled.Load(shapeKey(l.Shape)); ok {
		return shape.(*xmlLayout)
	}
	shape := new(xmlLayout)
	if err := json.Unmarshal(t.table.schemas.find(l.Shape), shape); err != nil {
		t.err = cmp.Or(t.err, damaged(fmt.Errorf("layout %s: %w", l.Shape, err)))
		return shape
	}
	t.table.compiled.Store(shapeKey(l.Shape), shape)
	return shape
}

// bestVariant returns the first of l's variants with the highest score, which is the sum of those of the variant and its fields.
func (t *xmlTable) bestVariant(l *xmlLayout, own func(variant *xmlLayout) int, field func(variant, field *xmlLayout) int) *xmlLayout {
	best, most := l, -1
	for _, variant := range l.Variants {
		score := own(variant)
		for _, f := range t.shapeOf(variant).Fields {
			score += field(variant, f)
		}
		if score > most {
			best, most = variant, score
		}
	}
	return best
}

// decisiveScore is that of a variant's name or tag, which outweighs any number of fields.
const decisiveScore = 1 << 20

func (l *xmlLayout) isObject() bool { return l.Shape != "" || l.Type == "object" }

func (l *xmlLayout) isText() bool { return l.Node == "text" || l.Node == "cdata" }

func (xmlCodec) encode(c *call, r *request) error {
	contentType := cmp.Or(r.contentType, concreteType(c.entry.Body.ContentType, "application/xml"))
	w := xmlWriter{xmlTable: newXMLTable(c.operation)}
	if text, isText := r.body.(string); isText { // only without validation
		w.text.WriteString(text)
	} else if w.Body != nil {
		w.document(r.body, strings.ToUpper(cmp.Or(charsetOf(contentType), "utf-8")))
	}
	if w.err != nil {
		return w.err
	} else if w.fault != "" {
		return c.entry.unencodable(c.entry.bodyPath(c.input, w.faultAt...), w.fault)
	}
	data, fault := inCharset(w.text.Bytes(), contentType)
	if fault != "" {
		return c.entry.unencodable(c.entry.bodyPath(c.input), fault)
	}
	return setData(c.operation, r, data, contentType)
}

func (xmlCodec) translate(c *call, resp *Response, body []byte) ([]byte, error) {
	t, status := newXMLTable(c.operation), strconv.Itoa(resp.Status)
	contentType := resp.Header.Get("Content-Type")
	layout := t.responseLayout(status)
	if layout == nil || c.entry.Mixed && !strings.Contains(strings.ToLower(contentType), "xml") {
		return nil, t.err
	}
	root, err := parseXML(body, contentType, c.limits)
	if errors.Is(err, errNotMarkup) {
		return nil, nil
	} else if err != nil {
		return nil, decodeError(c, resp, body, "cannot be read as XML: "+excerpt(err.Error()))
	}
	if status[0] == '2' && slices.Contains(t.Failures, root.folded) {
		return nil, failedSuccess(c, resp, body, "the response says that the call failed")
	}
	value, found := t.readRoot(root, layout)
	if !found && t.err == nil {
		return nil, decodeError(c, resp, body, "is <"+excerpt(root.name)+">, which holds nothing of the declared result")
	}
	return appendJSON(make([]byte, 0, len(body)), value), t.err
}

func (xmlCodec) checkFit(c *call, resp *Response, text []byte) error {
	t := newXMLTable(c.operation)
	layout := t.responseLayout(strconv.Itoa(resp.Status))
	if layout == nil || c.entry.Mixed || jsonTypeOf(text) != "object" {
		return nil
	}
	value, _ := parseJSON(text, c.limits.Depth) // whoever reads it reports what is not JSON
	if o, ok := value.(*object); ok && len(o.members) > 0 && !t.fits(o, layout) {
		return decodeError(c, resp, text, "is JSON that holds nothing of the declared XML; take the raw response, or make an untyped call")
	}
	return t.err
}

// fits reports whether l has a place for some member of o, or takes any object.
func (t *xmlTable) fits(o *object, l *xmlLayout) bool {
	if l.Variants != nil {
		return slices.ContainsFunc(l.Variants, func(variant *xmlLayout) bool { return t.fits(o, variant) })
	}
	shape := t.shapeOf(l)
	return len(shape.Fields) == 0 || shape.Others != nil || slices.ContainsFunc(shape.Fields, func(f *xmlLayout) bool {
		_, found := o.get(f.Key)
		return found
	})
}

func (s *xmlSpec) responseLayout(status string) *xmlLayout {
	for _, key := range []string{status, status[:1] + "XX", "default"} {
		if layout, declared := s.Responses[key]; declared {
			return layout
		}
	}
	return s.Responses[status[:1]+"00"] // a server's 201 for a declared 200
}

// isBlankXML reports whether text has only what XML counts as white space.
func isBlankXML(text []byte) bool { return len(bytes.Trim(text, xmlSpaces)) == 0 }

const xmlSpaces = " \t\r\n"
