package tangram

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// plainText writes one value of a parameter. What a style has no form for is JSON.
func plainText(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case json.Number:
		return exactNumber(v)
	}
	return string(appendJSON(nil, v))
}

// asciiJSON is JSON for a header, whose bytes servers read as Latin-1 or refuse.
func asciiJSON(v any) string {
	var text []byte
	for _, unit := range utf16.Encode([]rune(string(appendJSON(nil, v)))) {
		if unit < 0x7f {
			text = append(text, byte(unit))
		} else {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return string(text)
}

// joinInner turns the arrays inside an array into texts, with one of the delimiters for each level.
func joinInner(v any, delimiters string) any {
	items, ok := v.([]any)
	if !ok || delimiters == "" {
		return v
	}
	joined := make([]any, len(items))
	for i, item := range items {
		joined[i] = strings.Join(mapItems(joinInner(item, delimiters[1:]), plainText), delimiters[:1])
	}
	return joined
}

// pieces returns the escaped items of an array, the keys and values of an
// object (as key=value if exploded), or the one text of anything else.
func pieces(v any, explode bool, e escaping) []string {
	o, ok := v.(*object)
	if !ok {
		return mapItems(v, func(item any) string { return e.apply(plainText(item)) })
	}
	var texts []string
	for _, m := range o.members {
		key, value := e.apply(m.key), e.apply(plainText(m.value))
		switch {
		case m.value == nil:
		case explode:
			texts = append(texts, key+"="+value)
		default:
			texts = append(texts, key, value)
		}
	}
	return texts
}

// expand writes a value in the styles of paths and headers: simple, label, matrix and the delimited ones.
func expand(name string, v any, s serialization, e escaping) string {
	if s.Style == "json" {
		return e.apply(string(appendJSON(nil, v)))
	}
	prefix, separator := "", delimiter(s.Style, e)
	switch {
	case s.Style == "label" && s.Explode:
		prefix, separator = ".", "."
	case s.Style == "label":
		prefix = "."
	case s.Style == "matrix" && s.Explode && typeOf(v) == typeObject:
		prefix, separator = ";", ";"
	case s.Style == "matrix":
		prefix = ";" + strictly.apply(name) + "="
		if s.Explode {
			separator = prefix
		}
	case typeOf(v)&(typeArray|typeObject) == 0:
		return e.apply(plainText(v))
	}
	return prefix + strings.Join(pieces(joinInner(v, s.ItemDelimiters), s.Explode, e), separator)
}

// A pair is an escaped key and value.
type pair struct{ key, value string }

// A pairList collects a query, a form, cookies or the text parts of a multipart body.
type pairList struct {
	pairs        []pair
	keys, values escaping
	// clears makes null, and an empty array in brackets, "key=": a form's way to unset.
	clears bool
}

func (l *pairList) add(key, escapedValue string) {
	l.pairs = append(l.pairs, pair{l.keys.apply(key), escapedValue})
}

// set replaces whatever else has the key.
func (l *pairList) set(key, value string) {
	escaped := l.keys.apply(key)
	l.pairs = slices.DeleteFunc(l.pairs, func(p pair) bool { return p.key == escaped })
	l.add(key, l.values.apply(value))
}

// write adds a value in one of the styles of a query.
func (l *pairList) write(name string, v any, s serialization) {
	e := l.values
	if s.AllowReserved && e == strictly {
		e = reservedQuery
	}
	v = joinInner(v, s.ItemDelimiters)
	switch {
	case s.Style == "json":
		l.add(name, e.apply(string(appendJSON(nil, v))))
	case typeOf(v)&(typeArray|typeObject) == 0:
		l.add(name, e.apply(plainText(v)))
	case s.Style == "deepObject":
		l.writeDeep(name, v, e)
	case !s.Explode:
		l.add(name, strings.Join(pieces(v, false, e), delimiter(s.Style, e)))
	case typeOf(v) == typeArray:
		l.writeEach(name, v, e)
	default:
		for _, m := range membersOf(v) {
			l.writeEach(m.key, m.value, e)
		}
	}
}

func delimiter(style string, e escaping) string {
	switch style {
	case "spaceDelimited":
		return e.apply(" ")
	case "pipeDelimited":
		return e.apply("|")
	case "tabDelimited":
		return e.apply("\t")
	}
	return ","
}

func (l *pairList) writeEach(key string, v any, e escaping) {
	for _, item := range itemsOf(v) {
		if item != nil || l.clears {
			l.add(key, e.apply(plainText(item)))
		}
	}
}

func (l *pairList) writeDeep(key string, v any, e escaping) {
	switch v := v.(type) {
	case *object:
		for _, m := range v.members {
			l.writeDeep(key+"["+m.key+"]", m.value, e)
		}
	case []any:
		if len(v) == 0 && l.clears {
			l.add(key, "")
		}
		for i, item := range v {
			l.writeDeep(key+"["+strconv.Itoa(i)+"]", item, e)
		}
	default:
		l.writeEach(key, v, e)
	}
}

// writeForm adds each member of an object as a field of a form.
func (l *pairList) writeForm(v any, fields map[string]serialization) {
	for _, m := range membersOf(v) {
		s := fields[m.key]
		switch {
		case s.Style != "":
		case kindOf(s.ContentType) == KindJSON && typeOf(m.value) != typeString:
			s.Style = "json"
		case holdsObject(m.value):
			s.Style = "deepObject"
		default:
			s.Explode = true
		}
		l.write(m.key, m.value, s)
	}
}

func holdsObject(v any) bool { return typeOf(v) == typeObject || anyChild(v, holdsObject) }

// join writes the pairs after a text that is already escaped.
func (l *pairList) join(start, separator string) string {
	size := len(start)
	for _, p := range l.pairs {
		size += len(separator) + len(p.key) + len("=") + len(p.value)
	}
	var text strings.Builder
	text.Grow(size)
	text.WriteString(start)
	for _, p := range l.pairs {
		if text.Len() > 0 {
			text.WriteString(separator)
		}
		text.WriteString(p.key)
		text.WriteByte('=')
		text.WriteString(p.value)
	}
	return text.String()
}

// An escaping names the marks that percent-encoding leaves alone, besides
// letters, digits and "-._~". A "%" in it keeps what is already encoded.
type escaping string

const (
	strictly      escaping = ""
	keepSlash     escaping = "/"
	reservedPath  escaping = "!$&'()*+,;=:@"
	reservedQuery escaping = "!$'()*,;=:@/?%" // "&", "+" and "#" would change the query's meaning
	literally     escaping = "!$&'()*+,;=:@/?[]%"
	cookieOctets  escaping = "!#$%&'()*+/:<=>?@[]^`{|}"
	verbatim      escaping = "verbatim" // no encoding at all, for headers and parts
)

func (e escaping) apply(s string) string {
	if e == verbatim {
		return s
	}
	var out []byte
	for i := range len(s) {
		if !e.keeps(s, i) {
			if out == nil {
				out = append(make([]byte, 0, len(s)+16), s[:i]...)
			}
			out = appendPercent(out, s[i])
		} else if out != nil {
			out = append(out, s[i])
		}
	}
	if out == nil {
		return s
	}
	return string(out)
}

func (e escaping) keeps(s string, i int) bool {
	c := s[i]
	if isAlphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~' {
		return true
	}
	if c == '%' && (i+2 >= len(s) || strings.Trim(s[i+1:i+3], "0123456789abcdefABCDEF") != "") {
		return false
	}
	return strings.IndexByte(string(e), c) >= 0
}

func appendPercent(buf []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(buf, '%', digits[c>>4], digits[c&15])
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

func isControl(c rune) bool { return c < ' ' || c == 0x7f }

func hasControl(s string) bool { return strings.ContainsFunc(s, isControl) }

const tokenMarks = "!#$%&'*+-.^_`|~"

// isToken reports whether s can be the name of a header.
func isToken(s string) bool {
	for i := range len(s) {
		if !isAlphanumeric(s[i]) && strings.IndexByte(tokenMarks, s[i]) < 0 {
			return false
		}
	}
	return s != ""
}

func isFramingHeader(name string) bool {
	switch name {
	case "Host", "Connection", "Content-Length", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade":
		return true
	}
	return false
}
