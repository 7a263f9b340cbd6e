package tangram

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// An xmlNode is an element or an attribute.
type xmlNode struct {
	name      string // as it is written
	folded    string // its local name in lower case
	namespace string
	text      []byte     // all that lies directly in it
	children  []*xmlNode // attributes, then elements
	attribute bool
	isNil     bool
	taken     bool // a field has read it
}

const xmlInstance = "http://www.w3.org/2001/XMLSchema-instance"

var errNotMarkup = errors.New("not markup")

var (
	xmlProlog   = &pattern{expression: `(?s)^(?:[ \t\r\n]+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*>)*`}
	xmlEncoding = &pattern{expression: `^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)`}
)

// parseXML returns the root of a document. It reads no DTD, and knows only XML's own five entities.
func parseXML(body []byte, contentType string, limits Limits) (*xmlNode, error) {
	text, err := xmlInUTF8(body, contentType)
	if err != nil {
		return nil, err
	}
	text = text[len(xmlProlog.regexp().Find(text)):]
	p := xmlParser{open: []xmlScope{{node: new(xmlNode)}}, depth: limits.Depth, room: max(limits.ResponseBytes/32, 1<<16)}
	tokens := xml.NewDecoder(bytes.NewReader(text))
	for {
		start := tokens.InputOffset()
		token, err := tokens.RawToken()
		if errors.Is(err, io.EOF) {
			return p.root()
		} else if err == nil {
			err = p.add(token, text[start:tokens.InputOffset()])
		}
		if err != nil {
			return nil, err
		}
	}
}

// xmlInUTF8 goes by a byte-order mark, or else the label, or else the document's declaration.
func xmlInUTF8(body []byte, contentType string) ([]byte, error) {
	charset := charsetOf(contentType)
	switch declared := xmlEncoding.regexp().FindSubmatch(body[:min(len(body), 256)]); {
	case bytes.HasPrefix(body, []byte("<\x00")):
		charset = "utf-16le"
	case bytes.HasPrefix(body, []byte("\x00<")):
		charset = "utf-16be"
	case declared != nil:
		charset = cmp.Or(charset, strings.ToLower(string(declared[1])))
		if strings.HasPrefix(charset, "utf-16") { // or the declaration could not have been read
			charset = "utf-8"
		}
	}
	text, ok := decodeText(body, "text/xml;charset="+charset, KindText)
	isKnown := charset == "" || strings.HasPrefix(charset, "utf") || isWestern(charset) || !bytes.Equal(text, body)
	switch {
	case !bytes.HasPrefix(bytes.TrimLeft(text, xmlSpaces), []byte("<")):
		return nil, errNotMarkup
	case !isKnown && slices.ContainsFunc(body, func(c byte) bool { return c >= utf8.RuneSelf }):
		return nil, errors.New("its charset " + charset + " is not supported")
	case !ok:
		return nil, errors.New("it is not valid in its charset")
	}
	return text, nil
}

type xmlParser struct {
	open        []xmlScope // the document, then the elements that have not ended
	depth, room int
}

type xmlScope struct {
	node       *xmlNode
	namespaces map[string]string // by prefix
}

func (p *xmlParser) add(token xml.Token, written []byte) error {
	top := p.open[len(p.open)-1].node
	switch token := token.(type) {
	case xml.StartElement:
		return p.start(withPlainSpaces(token, written))
	case xml.EndElement:
		if len(p.open) == 1 || top.name != writtenName(token.Name) {
			return errors.New("an end tag does not match its start")
		}
		p.open = p.open[:len(p.open)-1]
	case xml.CharData:
		if len(p.open) == 1 && !isBlankXML(written) {
			return errors.New("it has text outside its root")
		}
		top.text = append(top.text, token...)
	case xml.Directive:
		return errors.New("it has a DTD, which is refused")
	}
	return nil
}

// withPlainSpaces makes a space of each tab and line break that is written out in an attribute, as XML demands and encoding/xml omits.
func withPlainSpaces(tag xml.StartElement, written []byte) xml.StartElement {
	if len(tag.Attr) == 0 || !bytes.ContainsAny(written, "\t\r\n") {
		return tag
	}
	plain := strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ").Replace(string(written))
	token, _ := xml.NewDecoder(strings.NewReader(plain)).RawToken() // it has been read once
	return token.(xml.StartElement)
}

func (p *xmlParser) start(tag xml.StartElement) error {
	p.room -= 1 + len(tag.Attr)
	if p.room < 0 {
		return errors.New("it has more elements than the limit on a response's size allows")
	} else if len(p.open) > p.depth {
		return fmt.Errorf("it nests deeper than the limit of %d", p.depth)
	}
	namespaces, err := declaredNamespaces(tag)
	parent, element := p.open[len(p.open)-1].node, new(xmlNode)
	p.open = append(p.open, xmlScope{element, namespaces})
	*element = p.node(tag.Name, false)
	for _, a := range tag.Attr {
		attribute := p.node(a.Name, true)
		attribute.text = []byte(a.Value)
		switch {
		case a.Name.Space == "xmlns" || attribute.name == "xmlns":
		case attribute.namespace == xmlInstance && attribute.folded == "nil":
			element.isNil = a.Value == "true" || a.Value == "1"
		default:
			element.children = append(element.children, &attribute)
		}
	}
	parent.children = append(parent.children, element)
	return err
}

func declaredNamespaces(tag xml.StartElement) (namespaces map[string]string, err error) {
	if len(tag.Attr) == 0 {
		return nil, nil
	}
	namespaces, seen := map[string]string{}, map[xml.Name]bool{}
	for _, a := range tag.Attr {
		if seen[a.Name] {
			return nil, errors.New("an element has an attribute twice")
		}
		seen[a.Name] = true
		if name := writtenName(a.Name); name == "xmlns" || a.Name.Space == "xmlns" {
			namespaces[strings.TrimPrefix(name[len("xmlns"):], ":")] = a.Value
		}
	}
	return namespaces, nil
}

// node resolves a name. A prefix that nothing declares has no namespace, unless it is xsi.
func (p *xmlParser) node(name xml.Name, attribute bool) xmlNode {
	n := xmlNode{name: writtenName(name), attribute: attribute}
	n.folded = foldXMLName(n.name)
	if name.Space == "xsi" {
		n.namespace = xmlInstance
	}
	for _, scope := range p.open {
		if namespace, ok := scope.namespaces[name.Space]; ok && (name.Space != "" || !attribute) {
			n.namespace = namespace
		}
	}
	return n
}

func (p *xmlParser) root() (*xmlNode, error) {
	switch roots := p.open[0].node.children; {
	case len(p.open) > 1:
		return nil, errors.New("it is cut short")
	case len(roots) != 1:
		return nil, errors.New("it must have one root")
	default:
		return roots[0], nil
	}
}

func writtenName(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

func localXMLName(name string) string { return name[strings.IndexByte(name, ':')+1:] }

func foldXMLName(name string) string { return strings.ToLower(localXMLName(name)) }

func (n *xmlNode) elements() []*xmlNode {
	first := slices.IndexFunc(n.children, func(child *xmlNode) bool { return !child.attribute })
	if first < 0 {
		return nil
	}
	return n.children[first:]
}

// hasText reports whether n has more text than indentation.
func (n *xmlNode) hasText() bool { return !isBlankXML(n.text) }
