package tangram

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// hiddenMarker stands in the place of a hidden field's value.
const hiddenMarker = "[hidden]"

// A hider holds the paths of the hidden fields. Its searches need no valid document, and copy all else byte for byte.
type hider [][]string

func newHider(fields []string) (h hider) {
	for _, field := range fields {
		h = append(h, []string{field}) // a name may hold dots
		if strings.Contains(field, ".") {
			h = append(h, strings.Split(field, "."))
		}
	}
	return h
}

// A textEdit replaces a part of a text.
type textEdit struct {
	start, end int
	with       string
}

// applyEdits drops an edit that lies inside another. Without any it returns text itself.
func applyEdits(text []byte, edits []textEdit) []byte {
	if len(edits) == 0 {
		return text
	}
	sort.Slice(edits, func(i, j int) bool { return edits[i].start < edits[j].start })
	out, copied := make([]byte, 0, len(text)+len(edits)*len(hiddenMarker)), 0
	for _, e := range edits {
		if e.start >= copied {
			out, copied = append(append(out, text[copied:e.start]...), e.with...), e.end
		}
	}
	return append(out, text[copied:]...)
}

// inJSON hides the fields in all the JSON that a text holds: alone, in lines, in events or in prose.
func (h hider) inJSON(text []byte) []byte {
	if h == nil {
		return text
	}
	out, _ := h.inJSONPiece(text, true)
	return out
}

// inJSONPiece also returns the end of the text that must wait for the next piece.
// It looks only for names in quotes, and reads the structure of nothing but their values.
func (h hider) inJSONPiece(text []byte, last bool) (out, held []byte) {
	const longestKey = 1024
	s, done, starts := fieldSearch{text: text}, 0, h.keyStarts()
	for at := nextQuote(text, 0, starts); at < len(text); at = nextQuote(text, at+1, starts) {
		size := bytes.IndexByte(text[at+1:], '"')
		if size < 0 {
			break
		}
		start, end, before := at, at, len(s.edits)
		if key := text[at+1 : at+1+size]; h.startsWith(key) {
			start, end = s.found(h, at, key)
		}
		if end > len(text) && !last && start >= done {
			return applyEdits(text[:start], s.edits[:before]), text[start:]
		} else if end > at {
			done = max(done, min(end, len(text)))
		}
	}
	if last {
		done = len(text)
	}
	done = max(done, bytes.LastIndexAny(text, "},\n")+1, len(text)-longestKey)
	return applyEdits(text[:done], s.edits), text[done:]
}

// A keyStart is a byte that a hidden key may start with, and the place of the next quote that it follows.
type keyStart struct {
	first byte
	next  int
}

// keyStarts returns one for each spelling of the first letter of each path.
func (h hider) keyStarts() []keyStart {
	starts := []keyStart{{'\\', -1}}
	for _, path := range h {
		first, _ := utf8.DecodeRuneInString(path[0])
		for c := unicode.SimpleFold(first); ; c = unicode.SimpleFold(c) {
			if start := (keyStart{string(c)[0], -1}); !slices.Contains(starts, start) {
				starts = append(starts, start)
			}
			if c == first {
				break
			}
		}
	}
	return starts
}

// nextQuote returns the place of the next quote that may open a hidden key, or len(text).
// It searches for the letters, which JSON has fewer of than quotes.
func nextQuote(text []byte, from int, starts []keyStart) int {
	nearest := len(text)
	for i := range starts {
		start := &starts[i]
		for at := from; start.next < from; at++ {
			skipped := bytes.IndexByte(text[min(at+1, len(text)):], start.first)
			at += skipped
			if skipped < 0 {
				start.next = len(text)
			} else if text[at] == '"' {
				start.next = at
			}
		}
		nearest = min(nearest, start.next)
	}
	return nearest
}

// startsWith reports whether the text between two quotes, which may be escaped ones, is the first name of a path.
func (h hider) startsWith(key []byte) bool {
	for len(key) > 0 && key[len(key)-1] == '\\' {
		key = key[:len(key)-1]
	}
	for _, path := range h {
		if spellsName(key, path[0]) {
			return true
		}
	}
	return false
}

// spellsName reports whether the inside of a JSON string is name, in any case and with any escapes.
func spellsName(key []byte, name string) bool {
	const longestEscape = len(`\u0000`)
	if len(key) == 0 || len(key) > longestEscape*len(name) {
		return false
	}
	if bytes.IndexByte(key, '\\') >= 0 {
		return strings.EqualFold(unescapeJSON(key), name)
	}
	return bytes.EqualFold(key, []byte(name))
}

// unescapeJSON returns the text of the inside of a string, also of one that was cut off.
func unescapeJSON(inside []byte) (text string) {
	if json.Unmarshal(slices.Concat([]byte(`"`), inside, []byte(`"`)), &text) != nil {
		return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(string(inside))
	}
	return text
}

// A fieldSearch gathers the edits of one text. An end beyond the text says that the text stops short of it.
type fieldSearch struct {
	text  []byte
	edits []textEdit
}

// found takes a key whose quote is at, and returns the part of the text that it concerns.
func (s *fieldSearch) found(h hider, at int, key []byte) (start, end int) {
	if key[len(key)-1] == '\\' {
		start = len(bytes.TrimRight(s.text[:at], `\`))
		return start, s.inString(h, start)
	}
	for _, path := range h {
		if spellsName(key, path[0]) {
			end = max(end, s.member(at+len(key)+len(`""`), path[1:]))
		}
	}
	return at, end
}

// inString looks into JSON that is kept as text, from start to the end of its string.
func (s *fieldSearch) inString(h hider, start int) int {
	end := s.stringEnd(start)
	inside := []byte(unescapeJSON(s.text[start : end-1]))
	if len(inside) >= end-1-start { // it has no escape, so it is no such text
		return end
	}
	if hidden := h.inJSON(inside); !bytes.Equal(hidden, inside) {
		quoted := appendJSONString(nil, string(hidden))
		s.edits = append(s.edits, textEdit{start, end - 1, string(quoted[1 : len(quoted)-1])})
	}
	return end
}

// member takes what follows a name. If that is a key's value, it hides it, or what rest leads to in it.
func (s *fieldSearch) member(at int, rest []string) int {
	colon := s.skipBlanks(at)
	if colon >= len(s.text) || s.text[colon] != ':' {
		return colon
	}
	start := s.skipBlanks(colon + 1)
	if start >= len(s.text) {
		return start
	}
	end := s.valueEnd(start, rest)
	if len(rest) == 0 && end > start {
		s.edits = append(s.edits, textEdit{start, min(end, len(s.text)), `"` + hiddenMarker + `"`})
	}
	return end
}

// skipBlanks also skips what continues the data of an event on another line.
func (s *fieldSearch) skipBlanks(at int) int {
	const data = "data:"
	for at < len(s.text) {
		switch next := s.text[at:min(at+len(data), len(s.text))]; {
		case next[0] <= ' ':
			at++
		case s.text[at-1] < ' ' && strings.HasPrefix(data, string(next)):
			at += len(next)
		default:
			return at
		}
	}
	return len(s.text) + 1
}

// stringEnd returns the place after the next quote that is not escaped.
func (s *fieldSearch) stringEnd(at int) int {
	for ; at < len(s.text); at++ {
		switch s.text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(s.text) + 1
}

// valueEnd reads a value, and follows rest into its own members and those of its items.
func (s *fieldSearch) valueEnd(at int, rest []string) int {
	if first := s.text[at]; first != '"' && first != '{' && first != '[' {
		if size := bytes.IndexAny(s.text[at:], ",]} \t\r\n"); size >= 0 {
			return at + size
		}
		return len(s.text) + 1
	}
	for objects, lists := 0, 0; at < len(s.text); {
		start := at
		at++
		switch s.text[start] {
		case '"':
			at = s.stringEnd(at)
			if objects == 1 && len(rest) > 0 && spellsName(s.text[start+1:at-1], rest[0]) {
				s.member(at, rest[1:])
			}
		case '{':
			objects++
		case '}':
			objects--
		case '[':
			lists++
		case ']':
			lists--
		}
		if objects+lists == 0 {
			return at
		}
	}
	return len(s.text) + 1
}

// leadsTo reports whether a path ends in the last of names, and has its other steps among those before.
// XML and forms put wrappers and indexes between the steps.
func (h hider) leadsTo(names []string) bool {
	return slices.ContainsFunc(h, func(path []string) bool {
		for _, name := range names[:len(names)-1] {
			if len(path) > 1 && strings.EqualFold(path[0], name) {
				path = path[1:]
			}
		}
		return len(path) == 1 && strings.EqualFold(path[0], names[len(names)-1])
	})
}

var (
	markupTag       = &pattern{expression: `(?s)<!\[CDATA\[.*?(?:\]\]>|$)|<!--.*?(?:-->|$)|<(/?)(?:[^\s<>/:!?]+:)?([^\s<>/!?]+)((?:"[^"]*"|'[^']*'|[^<>"'])*)>`}
	markupAttribute = &pattern{expression: `([^\s=:]+)\s*=\s*("[^"]*"|'[^']*')`}
	formField       = &pattern{expression: `(?:^|[?&#])([^?&#=\s]+)=([^&#\s>]*)`}
)

// inXML hides elements and attributes by their local names.
func (h hider) inXML(text []byte) []byte {
	var edits []textEdit
	var open []string
	depth := 0 // of the element that is being hidden, whose edit is the last
	for _, m := range markupTag.regexp().FindAllSubmatchIndex(text, -1) {
		switch {
		case m[2] < 0:
		case m[3] > m[2]:
			if depth > 0 && depth == len(open) {
				edits[len(edits)-1].end, depth = m[0], 0
			}
			open = open[:max(0, len(open)-1)]
		default:
			open = append(open, string(text[m[4]:m[5]]))
			if depth == 0 {
				edits = append(edits, h.inAttributes(text, m[6], m[7], open, h.leadsTo(open))...)
			}
			if text[m[7]-1] == '/' {
				open = open[:len(open)-1]
			} else if depth == 0 && h.leadsTo(open) {
				edits, depth = append(edits, textEdit{m[1], len(text), hiddenMarker}), len(open)
			}
		}
	}
	return applyEdits(text, edits)
}

// inAttributes takes those of the last open element. All of a hidden element's go, but its namespaces.
func (h hider) inAttributes(text []byte, start, end int, open []string, all bool) (edits []textEdit) {
	tag := text[start:end]
	for _, m := range markupAttribute.regexp().FindAllSubmatchIndex(tag, -1) {
		name := string(tag[m[2]:m[3]])
		isNamespace := name == "xmlns" || bytes.HasSuffix(tag[:m[2]], []byte("xmlns:"))
		if !isNamespace && (all || h.leadsTo(append(slices.Clip(open), name))) {
			edits = append(edits, textEdit{start + m[4] + 1, start + m[5] - 1, hiddenMarker})
		}
	}
	return edits
}

// inForm hides the fields of a form or of a URL's query, such as billing[address][city].
func (h hider) inForm(text []byte) []byte {
	var edits []textEdit
	for _, m := range formField.regexp().FindAllSubmatchIndex(text, -1) {
		name, _ := url.QueryUnescape(string(text[m[2]:m[3]])) // one that is broken names no field
		names := strings.FieldsFunc(name, func(c rune) bool { return c == '[' || c == ']' || c == '.' })
		for len(names) > 0 && !h.leadsTo(names) {
			names = names[:len(names)-1]
		}
		if len(names) > 0 {
			edits = append(edits, textEdit{m[4], m[5], hiddenMarker})
		}
	}
	return applyEdits(text, edits)
}
