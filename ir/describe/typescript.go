package describe

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
)

// TypeScript returns an [Abridged] schema as a TypeScript type, so it has the same bounds, places and offsets.
// What a type cannot say is in comments. A property for which hidden is true, given the names that lead to it,
// has the type of the text marker; hidden may be nil.
func TypeScript(schema json.RawMessage, marker string, hidden func(ir.Path) bool) string {
	w := typeWriter{marker, hidden}
	root := keywordsOf(schema)
	return w.typeOf(root, nil, "") + root.comment()
}

type typeWriter struct {
	marker string
	hidden func(ir.Path) bool
}

// keywords are those of one schema, as a [View] writes it.
type keywords map[string]json.RawMessage

func keywordsOf(schema json.RawMessage) keywords {
	k := keywords{}
	for _, m := range ir.Split(schema) {
		k[m.Key] = m.Value
	}
	return k
}

func (k keywords) text(name string) string {
	text, _ := ir.Value(k[name]).Text()
	return text
}

// list returns the JSON of each item of a keyword, or of the keyword itself if it is no list.
func (k keywords) list(name string) (items []string) {
	if value := k[name]; value != nil && ir.FirstByte(value) != '[' {
		return []string{string(value)}
	}
	for _, m := range ir.Split(k[name]) {
		items = append(items, string(m.Value))
	}
	return items
}

func (w typeWriter) typeOf(k keywords, at ir.Path, indent string) string {
	return strings.Join(w.alternatives(k, at, indent), " | ")
}

func (w typeWriter) alternatives(k keywords, at ir.Path, indent string) (types []string) {
	if k["enum"] != nil {
		return k.list("enum")
	}
	for _, m := range ir.Split(k["anyOf"]) {
		variant := keywordsOf(m.Value)
		types = append(types, w.typeOf(variant, at, indent)+variant.comment())
	}
	for _, kind := range k.list("type") {
		switch kind = strings.Trim(kind, `"`); ir.Kind(kind) {
		case ir.Integer:
			types = append(types, "number")
		case ir.Array:
			types = append(types, w.array(keywordsOf(k["items"]), at, indent))
		case ir.Object:
			types = append(types, w.object(k, at, indent))
		default:
			types = append(types, kind)
		}
	}
	switch {
	case len(types) > 0:
		return slices.Compact(types)
	case k["properties"] != nil:
		return []string{w.object(k, at, indent)}
	}
	return []string{"unknown"}
}

func (w typeWriter) array(items keywords, at ir.Path, indent string) string {
	types, comment := w.alternatives(items, at, indent), items.comment()
	if len(types) == 1 && comment == "" && items["anyOf"] == nil {
		return types[0] + "[]"
	}
	return "(" + strings.Join(types, " | ") + comment + ")[]"
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_$][\w$]*$`) })

func (w typeWriter) object(k keywords, at ir.Path, indent string) string {
	properties, others := ir.Split(k["properties"]), k["additionalProperties"]
	switch {
	case len(properties) > 0:
	case string(others) == "false":
		return "{}"
	case others == nil:
		return "object"
	default:
		values := keywordsOf(others)
		return "Record<string, " + w.typeOf(values, at, indent) + values.comment() + ">"
	}
	text, inner, required := []byte("{\n"), indent+" ", k.list("required")
	for _, p := range properties {
		property, place := keywordsOf(p.Value), append(slices.Clip(at), p.Key)
		name, written := string(ir.ValueOf(p.Key)), string(ir.ValueOf(w.marker))
		optional := !slices.Contains(required, name)
		if identifier().MatchString(p.Key) {
			name = p.Key
		}
		if optional {
			name += "?"
		}
		if w.hidden == nil || !w.hidden(place) {
			written = w.typeOf(property, place, inner)
		}
		text = append(text, inner+name+": "+written+property.comment()+";\n"...)
	}
	if ir.FirstByte(others) == '{' {
		text = append(text, inner+"[other: string]: unknown;\n"...)
	}
	return string(text) + indent + "}"
}

// spoken are the keywords that a type says, and those that a comment gives without their names.
var spoken = []string{"type", "enum", "anyOf", "items", "properties", "required", "additionalProperties", "title", "description", "format"}

// comment returns the rest of what the schema says, after a space, or "". No text of a source can end it.
func (k keywords) comment() string {
	var facts []string
	for name, value := range k {
		if !slices.Contains(spoken, name) {
			facts = append(facts, name+" "+string(value))
		}
	}
	slices.Sort(facts)
	kind := k.text("format")
	if slices.Contains(k.list("type"), `"integer"`) && k["enum"] == nil {
		kind = cmp.Or(kind, "integer")
	}
	facts = slices.DeleteFunc(append([]string{k.text("title"), kind, k.text("description")}, facts...), func(fact string) bool { return fact == "" })
	if len(facts) == 0 {
		return ""
	}
	return " /* " + strings.ReplaceAll(strings.Join(facts, "; "), "*/", `*\/`) + " */"
}
