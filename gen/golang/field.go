package golang

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// tags are those of a field. One that is empty is left out, except name.
type tags struct {
	enum, json, null, tag, tags, tangram string

	name *string
}

// literal returns the tags as they follow a field's type.
func (t tags) literal() string {
	text := append(make([]byte, 0, 128), '`')
	for _, pair := range [...]struct {
		key   string
		value *string
	}{{"enum:", &t.enum}, {"json:", &t.json}, {"name:", t.name}, {"null:", &t.null}, {"tag:", &t.tag}, {"tags:", &t.tags}, {"tangram:", &t.tangram}} {
		if pair.value != nil && (*pair.value != "" || pair.value == t.name) {
			text = append(appendQuoted(append(text, pair.key...), *pair.value), ' ')
		}
	}
	if inner := text[1 : len(text)-1]; bytes.IndexByte(inner, '`') >= 0 {
		return strconv.Quote(string(inner))
	}
	text[len(text)-1] = '`'
	return string(text)
}

// appendQuoted is [strconv.AppendQuote], but quick for text that needs no escape.
func appendQuoted(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(out, text)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

func quote(text string) string { return string(appendQuoted(make([]byte, 0, 128), text)) }

// A holding is how a field holds its value, which is how it tells an absent one
// from null and from zero.
type holding uint8

const (
	byValue holding = iota
	byPointer
	inNullable
	inClearable
)

// mayBeAbsent is also true of a required writeOnly property: no response has
// it, and a fetched value that is sent back must not gain an empty password.
func mayBeAbsent(f *model.Field) bool { return !f.Required || f.WriteOnly }

func holdingOf(f *model.Field) holding {
	t, absent := f.Type, mayBeAbsent(f)
	isText := t.Is(model.Enum) && t.Decl.Base.Kind == model.String
	switch {
	case t.Clearable && !isText:
		return inClearable
	case t.Nullable && absent:
		return inNullable
	case canBeNil(t) || t.Is(model.Union):
		return byValue
	case t.Nullable, absent && (!t.Is(model.Enum) || t.Clearable || hasZero(t.Decl)):
		return byPointer
	}
	return byValue
}

func canBeNil(t *model.Type) bool {
	return t.Kind == model.Any || t.Kind == model.List || t.Kind == model.Map || t.Is(model.Alias)
}

func (f *file) emitFields(fields []*model.Field, scope *model.FieldScope) {
	for i, name := range scope.Settle(fields) {
		f.row(fieldDoc(f.doc(), fields[i]), row{name, f.fieldTypeName(fields[i]), fieldTags(fields[i]).literal()})
	}
}

func fieldDoc(doc *comment, f *model.Field) *comment {
	const longestDefault = 80
	notes := make([]string, 0, 3)
	if f.ReadOnly {
		notes = append(notes, "Read-only: it is never sent.")
	}
	if f.WriteOnly && f.Required {
		notes = append(notes, "Required in a request.")
	}
	if f.Default != "" && !f.Required && len(f.Default) <= longestDefault {
		notes = append(notes, "The default is "+inert(string(f.Default))+".")
	}
	doc.quote(f.Doc).quote(f.Example)
	if len(notes) > 0 {
		doc.say(strings.Join(notes, " "))
	}
	return doc.deprecated(f.Deprecated)
}

func fieldTags(f *model.Field) tags {
	how := holdingOf(f)
	var option string
	switch {
	case mayBeAbsent(f), how == inClearable:
		option = "omitzero"
	case f.Type.Nullable && how == byValue:
		option = "nullable"
	case f.ReadOnly && f.Type.Is(model.Union): // a request leaves it empty
		option = "omitzero"
	}
	t := tags{json: f.Wire, tangram: option, null: nullDepths(elementOf(f.Type))}
	switch {
	case !fitsJSONTag(f.Wire):
		t.json, t.name = "-", &f.Wire
	case option == "omitzero":
		t.json, t.tangram = f.Wire+",omitzero", ""
	}
	return t
}

// nullDepths tells the runtime at which depths of a field's lists and maps a nil one is null, given the type at depth 1.
func nullDepths(element *model.Type) string {
	const deepest = 64 // which ends a list that contains itself
	var depths []string
	for depth := 1; element != nil && depth <= deepest; depth++ {
		if element.Nullable && canBeNil(element) {
			depths = append(depths, strconv.Itoa(depth))
		}
		element = elementOf(element)
	}
	return strings.Join(depths, ",")
}

// elementOf returns the type of a list's or a map's values, or nil.
func elementOf(t *model.Type) *model.Type {
	if t.Is(model.Alias) {
		return t.Decl.Base.Elem
	}
	return t.Elem
}

// fitsJSONTag reports whether encoding/json reads name from a tag as it is.
func fitsJSONTag(name string) bool {
	return name != "" && name != "-" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}
