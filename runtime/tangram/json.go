package tangram

import (
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	// maxEncodeDepth bounds the nesting of a Go value, which also ends a cycle.
	maxEncodeDepth = 256
	// maxScanDepth only guards the stack, where no caller sets a limit.
	maxScanDepth = 10000
)

// parseJSON reads strict JSON. Of two members with one name, the first gives
// the place and the last the value, as in JavaScript and Python.
func parseJSON(data []byte, maxDepth int) (any, error) {
	p := jsonParser{scanner: newScanner(data, maxDepth)}
	v := p.value()
	if err := p.finish(); err != nil {
		return nil, err
	}
	return v, nil
}

// A jsonParser builds values. The members of unfinished objects wait on a
// stack, so that each object is allocated once, at its final size.
type jsonParser struct {
	scanner
	stack []member
}

func (p *jsonParser) value() any {
	switch p.peek() {
	case '{':
		return p.object()
	case '[':
		items := []any{}
		for more := p.enter(']'); more; more = p.next(']') {
			items = append(items, p.value())
		}
		return items
	case '"':
		return string(p.text())
	case 't', 'f':
		return p.boolean()
	case 'n':
		p.literal("null")
		return nil
	default:
		return json.Number(p.number())
	}
}

func (p *jsonParser) object() *object {
	base := len(p.stack)
	for more := p.enter('}'); more; more = p.next('}') {
		key := string(p.key())
		value := p.value()
		p.stack = append(p.stack, member{key, value})
	}
	o := &object{members: append([]member(nil), mergeDuplicates(p.stack[base:])...)}
	p.stack = p.stack[:base]
	return o
}

// mergeDuplicates leaves one member of each name, in place.
func mergeDuplicates(members []member) []member {
	const searchable = 32 // beyond this a map is faster than a search
	var places map[string]int
	if len(members) > searchable {
		places = make(map[string]int, len(members))
	}
	kept := members[:0]
	for _, m := range members {
		i, seen := places[m.key]
		if places == nil {
			i = slices.IndexFunc(kept, func(k member) bool { return k.key == m.key })
			seen = i >= 0
		} else if !seen {
			places[m.key] = len(kept)
		}
		if seen {
			kept[i] = m
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

// splitObject returns the text of each member of an object, as parts of data.
func splitObject(data []byte) (map[string][]byte, error) {
	s := newScanner(data, maxScanDepth)
	if s.peek() != '{' {
		s.expected("an object")
		return nil, s.err
	}
	members := map[string][]byte{}
	for more := s.enter('}'); more; more = s.next('}') {
		key := string(s.key())
		members[key] = s.skip()
	}
	if err := s.finish(); err != nil {
		return nil, err
	}
	return members, nil
}

// appendJSON appends a value as compact JSON. A File has no JSON form, and
// stands as its name.
func appendJSON(buf []byte, v any) []byte {
	switch v := v.(type) {
	case bool:
		return strconv.AppendBool(buf, v)
	case string:
		return appendJSONString(buf, v)
	case json.Number:
		return append(buf, v...)
	case File:
		return appendJSONString(buf, v.Name)
	case []any:
		buf = append(buf, '[')
		for i, item := range v {
			if i > 0 {
				buf = append(buf, ',')
			}
			buf = appendJSON(buf, item)
		}
		return append(buf, ']')
	case *object:
		buf = append(buf, '{')
		for i, m := range v.members {
			if i > 0 {
				buf = append(buf, ',')
			}
			buf = append(appendJSONString(buf, m.key), ':')
			buf = appendJSON(buf, m.value)
		}
		return append(buf, '}')
	default:
		return append(buf, "null"...)
	}
}

// appendJSONString escapes only what JSON demands, as RFC 8785 does. A byte
// that is not UTF-8 becomes U+FFFD.
func appendJSONString(buf []byte, s string) []byte {
	buf = append(buf, '"')
	start := 0
	for i := 0; i < len(s); {
		if isPlainByte(s[i]) {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 {
			buf = appendEscapedRune(append(buf, s[start:i]...), r)
			start = i + 1
		}
		i += size
	}
	return append(append(buf, s[start:]...), '"')
}

func appendEscapedRune(buf []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch r {
	case '"', '\\':
		return append(buf, '\\', byte(r))
	case '\b', '\t', '\n', '\f', '\r':
		return append(buf, '\\', "btn?fr"[r-'\b'])
	case utf8.RuneError:
		return utf8.AppendRune(buf, r)
	default:
		return append(buf, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
	}
}
