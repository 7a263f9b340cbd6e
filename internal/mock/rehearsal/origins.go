package rehearsal

import (
	"encoding/json"
	"hash/maphash"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

const (
	longestValue = 1024
	// mostValues bounds memory. Past it, any value may have come from an answer.
	mostValues = 1 << 20
)

// origins knows who said a value first. A name that the caller chose is the same against the real
// server, also if an answer has repeated it since. An id that the mock made up is not.
type origins struct {
	first map[uint64]side
}

type side int8

const (
	caller side = iota + 1
	server
)

var seed = maphash.MakeSeed()

// A saying is a value, with the name that it had if that matters.
type saying struct{ name, text string }

func (o *origins) of(s saying) side { return o.first[maphash.Comparable(seed, s)] }

func (o *origins) note(s saying, by side) {
	if o.first == nil {
		o.first = map[uint64]side{}
	}
	if o.of(s) == 0 && len(o.first) < mostValues {
		o.first[maphash.Comparable(seed, s)] = by
	}
}

func (o *origins) supplied(text string) bool {
	by := o.of(saying{text: text})
	return by == server || by == 0 && len(o.first) >= mostValues
}

// hear takes in a call and then its answer. A number is an echo only under the name that it was
// sent by, since issue 1 has nothing to do with page 1.
func (o *origins) hear(call *wire.Call, answer *wire.Answer, declared map[string]bool) {
	sent := func(name, text string) {
		if isNumber(text) {
			o.note(saying{name, text}, caller)
			return
		}
		o.note(saying{text: text}, caller)
		for _, part := range parts(text) {
			if !isNumber(part) {
				o.note(saying{text: part}, caller)
			}
		}
	}
	for _, in := range call.Binding.Inputs {
		walk(in.Wire, call.Input[in.Name], declared, sent)
	}
	// An address repeats the numbers of its item, and names none.
	echoed := map[string]bool{}
	walk("body", answer.Value, declared, func(name, text string) { echoed[text] = echoed[text] || o.of(saying{name, text}) == caller })
	answered := func(name, text string) {
		if o.of(saying{name, text}) != caller {
			o.note(saying{text: text}, server)
		}
		for _, part := range parts(text) {
			if !echoed[part] {
				o.note(saying{text: part}, server)
			}
		}
	}
	walk("body", answer.Value, declared, answered)
	if answer.File != nil && len(answer.File.Data) <= longestValue {
		answered("body", strings.TrimSpace(string(answer.File.Data)))
	}
	for name, values := range answer.Header {
		for _, value := range values {
			answered(name, value)
		}
	}
}

// walk visits each scalar with the name of its field, and each key that no type declares, as those of a map.
func walk(name string, value any, declared map[string]bool, visit func(name, text string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(name, item, declared, visit)
		}
	case map[string]any:
		for key, member := range value {
			if !declared[key] {
				visit(name, key)
			}
			walk(key, member, declared, visit)
		}
	default:
		if text, isScalar := textOf(value); isScalar && len(text) <= longestValue {
			visit(name, text)
		}
	}
}

// parts returns what a program may cut out of an address or a name such as "acme/site". Prose has none.
func parts(text string) (found []string) {
	if strings.ContainsFunc(text, unicode.IsSpace) {
		return nil
	}
	for _, part := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/?&=#:@,;<>", r) }) {
		if unescaped, err := url.PathUnescape(part); err == nil {
			part = unescaped
		}
		if part != text {
			found = append(found, part)
		}
	}
	return found
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// textOf returns a scalar as a pin compares it.
func textOf(value any) (text string, isScalar bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return string(value), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}

func declaredNames(g *ir.Graph) map[string]bool {
	names := map[string]bool{}
	for _, t := range g.Types {
		for _, p := range t.Schema.Properties {
			names[p.Name] = true
		}
	}
	return names
}
