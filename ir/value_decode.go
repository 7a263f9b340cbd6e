package ir

import (
	"encoding/json"
	"reflect"
	"strings"
)

// decode returns v as encoding/json does, with every digit of a number.
// A document has thousands of short values, and for each a json.Decoder costs more to set up than this takes.
func (v Value) decode() any {
	r := valueReader(v)
	return r.value()
}

// equals reports whether v decodes to value.
func (v Value) equals(value any) bool {
	if text, ok := v.plainText(); ok {
		return value == text
	}
	return reflect.DeepEqual(v.decode(), value)
}

// A valueReader is the rest of a text that is known to be JSON, so it checks nothing.
type valueReader string

func (r *valueReader) value() any {
	switch r.next() {
	case '"':
		return r.text()
	case '[':
		items := []any{}
		for *r = (*r)[1:]; !r.closes(); {
			items = append(items, r.value())
		}
		return items
	case '{':
		members := map[string]any{}
		for *r = (*r)[1:]; !r.closes(); {
			name := r.text()
			members[name] = r.value()
		}
		return members
	}
	switch word := r.word(); word {
	case "true", "false":
		return word == "true"
	case "null", "":
		return nil
	default:
		return json.Number(word)
	}
}

// next passes space and separators, and returns the byte after them, or 0.
func (r *valueReader) next() byte {
	for ; *r != ""; *r = (*r)[1:] {
		if c := (*r)[0]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// closes passes the end of an array or an object, and reports whether there was one.
func (r *valueReader) closes() bool {
	c := r.next()
	if c == ']' || c == '}' {
		*r = (*r)[1:]
	}
	return c == ']' || c == '}' || c == 0
}

func (r *valueReader) text() string {
	end := 1
	for ; end < len(*r) && (*r)[end] != '"'; end++ {
		if (*r)[end] == '\\' {
			end++
		}
	}
	text, _ := Value(r.take(min(end+1, len(*r)))).Text()
	return text
}

func (r *valueReader) word() string {
	if end := strings.IndexAny(string(*r), ",]} \t\r\n"); end >= 0 {
		return r.take(end)
	}
	return r.take(len(*r))
}

func (r *valueReader) take(n int) string {
	taken := (*r)[:n]
	*r = (*r)[n:]
	return string(taken)
}
