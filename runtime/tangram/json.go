package tangram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Inside the runtime a JSON value is an any that holds nil, bool, string,
// json.Number, []any, *object or, in an input, File.

// An object is a JSON object that keeps the order of its members, because the
// order is visible in paths, headers and forms.
type object struct {
	members []member
}

type member struct {
	key   string
	value any
}

func (o *object) get(key string) (any, bool) {
	for _, m := range o.members {
		if m.key == key {
			return m.value, true
		}
	}
	return nil, false
}

// add appends a member whose key the object does not have yet.
func (o *object) add(key string, value any) {
	o.members = append(o.members, member{key, value})
}

// A File is an upload. Its Body is streamed, and the caller closes it.
type File struct {
	Name        string
	ContentType string // optional
	Body        io.Reader
}

// A typeSet holds JSON types.
type typeSet uint8

const (
	typeNull typeSet = 1 << iota
	typeBoolean
	typeInteger
	typeNumber
	typeString
	typeArray
	typeObject
	anyType = typeObject<<1 - 1
)

var typeNames = [...]string{"null", "boolean", "integer", "number", "string", "array", "object"}

// typeOf returns typeNumber for every number, and typeString for a file.
func typeOf(v any) typeSet {
	switch v.(type) {
	case nil:
		return typeNull
	case bool:
		return typeBoolean
	case json.Number:
		return typeNumber
	case []any:
		return typeArray
	case *object:
		return typeObject
	}
	return typeString
}

func (t typeSet) String() string {
	text := ""
	for i, name := range typeNames {
		if t&(1<<i) != 0 {
			text += " or " + name
		}
	}
	return cmp.Or(text, " or nothing")[len(" or "):]
}

func membersOf(v any) []member {
	if o, ok := v.(*object); ok {
		return o.members
	}
	return nil
}

func memberOf(v any, key string) any {
	if o, ok := v.(*object); ok {
		v, _ = o.get(key)
		return v
	}
	return nil
}

// itemsOf returns the items of an array, and any other value as the only item.
func itemsOf(v any) []any {
	if items, ok := v.([]any); ok {
		return items
	}
	return []any{v}
}

func mapItems[T any](v any, convert func(any) T) []T {
	var converted []T
	for _, item := range itemsOf(v) {
		converted = append(converted, convert(item))
	}
	return converted
}

func stringOf(v any) string {
	s, _ := v.(string)
	return s
}

// anyChild reports whether an item or a member of v passes test.
func anyChild(v any, test func(any) bool) bool {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if test(item) {
				return true
			}
		}
	case *object:
		for _, m := range v.members {
			if test(m.value) {
				return true
			}
		}
	}
	return false
}

func holdsFile(v any) bool {
	_, ok := v.(File)
	return ok || anyChild(v, holdsFile)
}

func sameValue(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || parseDecimal(a) == parseDecimal(b))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case *object:
		b, ok := b.(*object)
		return ok && len(a.members) == len(b.members) && !slices.ContainsFunc(a.members, func(m member) bool {
			other, ok := b.get(m.key)
			return !ok || !sameValue(m.value, other)
		})
	}
	return a == b
}

// withValueAt returns a copy of v that has value at path.
func withValueAt(v any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	o := &object{members: slices.Clone(membersOf(v))}
	if i := slices.IndexFunc(o.members, func(m member) bool { return m.key == path[0] }); i >= 0 {
		o.members[i].value = withValueAt(o.members[i].value, path[1:], value)
	} else {
		o.add(path[0], withValueAt(nil, path[1:], value))
	}
	return o
}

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
			buf = appendJSON(appendComma(buf, i), item)
		}
		return append(buf, ']')
	case *object:
		buf = append(buf, '{')
		for i, m := range v.members {
			buf = append(appendJSONString(appendComma(buf, i), m.key), ':')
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

func appendComma(buf []byte, i int) []byte {
	if i > 0 {
		return append(buf, ',')
	}
	return buf
}

// appendCanonical writes v in the form of RFC 8785, with the given way to write numbers.
func appendCanonical(buf []byte, v any, number func(json.Number) string) []byte {
	switch v := v.(type) {
	case json.Number:
		return append(buf, number(v)...)
	case string:
		return appendCanonicalString(buf, v)
	case File:
		return appendCanonical(buf, describeFile(v), number)
	case []any:
		buf = append(buf, '[')
		for i, item := range v {
			buf = appendCanonical(appendComma(buf, i), item, number)
		}
		return append(buf, ']')
	case *object:
		members := slices.Clone(v.members)
		sort.Slice(members, func(i, j int) bool { // each type that slices.SortFunc sorts adds 35 KB to a program
			return slices.Compare(utf16.Encode([]rune(members[i].key)), utf16.Encode([]rune(members[j].key))) < 0
		})
		buf = append(buf, '{')
		for i, m := range members {
			buf = append(appendCanonicalString(appendComma(buf, i), m.key), ':')
			buf = appendCanonical(buf, m.value, number)
		}
		return append(buf, '}')
	}
	return appendJSON(buf, v)
}

func appendCanonicalString(buf []byte, s string) []byte {
	buf = append(buf, '"')
	for i := range len(s) {
		if c := s[i]; c >= ' ' && c != '"' && c != '\\' {
			buf = append(buf, c)
		} else {
			buf = appendEscapedRune(buf, rune(c))
		}
	}
	return append(buf, '"')
}

func describeFile(f File) any { return &object{members: []member{{"file", f.Name}}} }

// A decimal is an exact number: digits times ten to the power exp. Its digits
// have no zero at either end, so equal numbers are equal structs. No operation
// costs more than the length of the text, however large the exponent.
type decimal struct {
	sign   int
	digits string
	exp    int64
}

// maxZeros is the most zeros that writing a number out in full may add.
const maxZeros = 400

func parseDecimal(n json.Number) decimal {
	text, negative := strings.CutPrefix(string(n), "-")
	var exp int64
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exp, _ = strconv.ParseInt(text[i+1:], 10, 62) // saturates, with room left to add a length
		text = text[:i]
	}
	if whole, fraction, ok := strings.Cut(text, "."); ok {
		text, exp = whole+fraction, exp-int64(len(fraction))
	}
	text = strings.TrimLeft(text, "0")
	d := decimal{sign: 1, digits: strings.TrimRight(text, "0")}
	if d.digits == "" {
		return decimal{}
	}
	if negative {
		d.sign = -1
	}
	d.exp = exp + int64(len(text)-len(d.digits))
	return d
}

func (d decimal) isInteger() bool { return d.exp >= 0 }

func (d decimal) magnitude() int64 { return int64(len(d.digits)) + d.exp }

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.magnitude(), other.magnitude()), cmp.Compare(d.digits, other.digits))
}

// String writes the number without an exponent where it can: 1.0 is 1, and 1e-3 is 0.001.
func (d decimal) String() string {
	sign := ""
	if d.sign < 0 {
		sign = "-"
	}
	switch point := d.magnitude(); {
	case d.sign == 0:
		return "0"
	case d.exp > maxZeros || point < -maxZeros:
		return sign + d.digits + "e" + strconv.FormatInt(d.exp, 10)
	case d.exp >= 0:
		return sign + d.digits + strings.Repeat("0", int(d.exp))
	case point > 0:
		return sign + d.digits[:point] + "." + d.digits[point:]
	default:
		return sign + "0." + strings.Repeat("0", int(-point)) + d.digits
	}
}

// isPlainInteger reports whether n is written without a fraction or an exponent, and is not -0.
func isPlainInteger(n json.Number) bool { return !strings.ContainsAny(string(n), ".eE") && n != "-0" }

// exactNumber writes equal numbers alike.
func exactNumber(n json.Number) string {
	if isPlainInteger(n) && len(n) <= maxZeros {
		return string(n)
	}
	return parseDecimal(n).String()
}

// floatNumber prints f as ECMAScript does, so that all runtimes send the same.
func floatNumber(f float64, bits int) (json.Number, error) {
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return "", fmt.Errorf("%v is not a JSON number", f)
	case size == 0:
		return "0", nil
	case size < 1e-6 || size >= 1e21:
		return json.Number(strings.Replace(strconv.FormatFloat(f, 'e', -1, bits), "e-0", "e-", 1)), nil
	default:
		return json.Number(strconv.FormatFloat(f, 'f', -1, bits)), nil
	}
}
