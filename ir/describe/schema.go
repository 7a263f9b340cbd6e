package describe

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A schemaWriter makes one attempt to write a schema, and gives up once it is too large.
type schemaWriter struct {
	View
	detail
	offset, count int // which of the root's members to write

	buf  []byte
	open []string // the types being written, where recursion stops
	cut  []string
	next int

	aliased    int // how many properties have gone by an alias
	metExample bool
}

// A place is where a schema stands under the root.
type place struct {
	path      string
	level     int    // how many properties lead here
	member    bool   // it is, or is under, one of the root's members
	title     string // a variant's name
	wire      string // the name of a property that goes by an alias
	described bool   // an enclosing schema has described it
}

func (p place) enter(name string) place {
	return place{path: strings.TrimPrefix(p.path+"."+name, "."), level: p.level, member: true}
}

func (w *schemaWriter) full() bool { return len(w.buf) > w.Bytes }

func (w *schemaWriter) abridged() Abridged { return Abridged{w.buf, slices.Compact(w.cut), w.next} }

func (w *schemaWriter) schema(use *ir.Schema, at place) {
	if w.full() {
		return
	}
	s := *w.Graph.Resolve(use)
	s.OrNull, s.OrBlank, s.Deprecated = s.OrNull || use.OrNull, s.OrBlank || use.OrBlank, s.Deprecated || use.Deprecated
	s.Description, s.Default = cmp.Or(use.Description, s.Description), cmp.Or(use.Default, s.Default)
	if s.Format == "binary" && !w.Result {
		s = fileSchema(s)
	}
	cut := w.cuts(&s, at) || use.Ref != "" && slices.Contains(w.open, use.Ref)
	if cut {
		w.cut = append(w.cut, at.path)
		s = ir.Schema{Kind: s.Kind, OrNull: s.OrNull, OrBlank: s.OrBlank, Deprecated: s.Deprecated, Description: s.Description}
	}
	w.open = append(w.open, use.Ref)
	aliased := w.aliased
	w.value("{")
	if s.OrBlank && s.Kind != ir.String {
		w.key("anyOf").value("[{")
		w.assertions(&s, at)
		w.end("}").value(`{"type":"string","enum":[""]}]`)
	} else {
		w.assertions(&s, at)
	}
	w.annotations(&s, at, cut)
	w.example(use, at, w.aliased > aliased)
	w.end("}")
	w.open = w.open[:len(w.open)-1]
}

// fileSchema returns how an agent gives the file that s stands for.
func fileSchema(s ir.Schema) ir.Schema {
	name := &ir.Schema{Kind: ir.String, Description: "Its name in the server's folder for files."}
	return ir.Schema{
		Kind: ir.Object, OrNull: s.OrNull, Deprecated: s.Deprecated, Description: s.Description, Required: []string{"file"},
		Properties: []ir.Property{{Name: "file", Schema: name}, {Name: "contentType", Schema: &ir.Schema{Kind: ir.String}}},
	}
}

func (w *schemaWriter) cuts(s *ir.Schema, at place) bool {
	choices := len(s.Enum)
	if s.Union != nil {
		choices = len(s.Union.Variants)
	}
	// The barest detail cannot afford even one level inside each of the root's variants.
	deep := at.level >= w.depth || w.values == 0
	return at.member && (choices > w.values || deep && len(s.Properties) > 0)
}

func (w *schemaWriter) annotations(s *ir.Schema, at place, cut bool) {
	limit := [...]int{w.text, w.text, w.inner}[min(at.level, 2)]
	if !at.member {
		limit = w.own
	}
	var parts []string
	if s.Deprecated {
		parts = append(parts, "Deprecated.")
	}
	if at.wire != "" && limit > 0 {
		parts = append(parts, "Sent as "+strconv.Quote(at.wire)+".")
	}
	if text := Shorten(s.Description, limit); text != "" && !at.described {
		parts = append(parts, text)
	}
	if s.Constraints != nil && len(s.Pattern) <= limit && !isPlainPattern(s.Pattern) {
		parts = append(parts, "Pattern: "+s.Pattern)
	}
	if cut {
		w.string("title", at.title)
		parts = append(parts, More)
	}
	w.string("description", strings.Join(parts, " "))
	if s.Default != "" && len(s.Default) <= limit {
		w.key("default").value(string(s.Default))
	}
}

func (w *schemaWriter) assertions(s *ir.Schema, at place) {
	switch {
	case s.Union != nil:
		w.union(s, at)
		return
	case s.Kind == ir.Any || s.Kind == ir.Never:
	case s.OrNull && s.Kind != ir.Null:
		w.key("type").value(`["` + string(s.Kind) + `","null"]`)
	default:
		w.string("type", string(s.Kind))
	}
	w.enum(s, at)
	w.object(s, at)
	if s.Kind == ir.Array {
		items := s.Items
		if items == nil || len(s.PrefixItems) > 0 {
			items = &ir.Schema{} // some hosts refuse an array without items
		}
		w.key("items").schema(items, place{path: at.path, level: at.level, member: at.member, described: s.Description != ""})
	}
	if w.text > 0 && !s.OrBlank {
		w.constraints(s)
	}
}

func (w *schemaWriter) union(s *ir.Schema, at place) {
	w.key("anyOf").value("[") // never oneOf: abridged variants may overlap
	variants, whole := window(w, s.Union.Variants, at)
	for _, variant := range variants {
		inside := at.enter(variant.Name)
		inside.title = variant.Name
		w.schema(variant.Schema, inside)
	}
	if !whole {
		w.value("{}")
	} else if s.OrNull {
		w.value(`{"type":"null"}`)
	}
	if s.OrBlank && s.Kind == ir.String {
		w.value(`{"type":"string","enum":[""]}`)
	}
	w.end("]")
}

func (w *schemaWriter) enum(s *ir.Schema, at place) {
	if len(s.Enum) == 0 {
		return
	}
	values, whole := window(w, s.Enum, at)
	keyword := "enum"
	if !whole || s.OpenEnum {
		keyword = "examples"
	}
	w.key(keyword).value("[")
	for _, value := range values {
		w.value(string(value))
	}
	if s.OrBlank && !slices.Contains(values, `""`) {
		w.value(`""`)
	}
	if s.OrNull {
		w.value("null")
	}
	w.end("]")
}

func (w *schemaWriter) object(s *ir.Schema, at place) {
	all := w.View.properties(s)
	if !at.member { // where some are left out, it is the optional ones
		requires := s.RequiredIndex()
		required := slices.DeleteFunc(slices.Clone(all), func(p ir.Property) bool { return !requires(p.Name) })
		all = append(required, slices.DeleteFunc(all, func(p ir.Property) bool { return requires(p.Name) })...)
	}
	properties, whole := window(w, all, at)
	if len(properties) > 0 || s.Kind == ir.Object && !at.member {
		w.properties(s, properties, at)
	}
	switch extra := s.AdditionalProperties; {
	case extra == nil || !whole || len(s.PatternProperties) > 0:
	case extra.Kind == ir.Never:
		w.key("additionalProperties").value("false")
	default:
		w.key("additionalProperties").schema(extra, place{path: at.path, level: at.level, member: at.member || len(all) > 0})
	}
}

func (w *schemaWriter) properties(s *ir.Schema, properties []ir.Property, at place) {
	var required []string
	aliases, requires := w.aliases(s), s.RequiredIndex()
	w.key("properties").value("{")
	for _, p := range properties {
		name := cmp.Or(aliases[p.Name], p.Name)
		inside := at.enter(name)
		inside.level++
		if name != p.Name {
			inside.wire = p.Name
			w.aliased++
		}
		w.key(name).schema(p.Schema, inside)
		if requires(p.Name) {
			required = append(required, string(ir.ValueOf(name)))
		}
	}
	w.end("}")
	if len(required) > 0 {
		w.key("required").value("[" + strings.Join(required, ",") + "]")
	}
}

func (w *schemaWriter) constraints(s *ir.Schema) {
	if s.Kind == ir.String {
		w.string("format", s.Format)
	}
	if s.Constraints == nil {
		return
	}
	for _, bound := range s.Bounds() {
		if *bound.Value != "" && !strings.HasSuffix(bound.Keyword, "Contains") {
			w.key(bound.Keyword).value(bound.Value.String())
		}
	}
	if len(s.Pattern) <= w.text && isPlainPattern(s.Pattern) {
		w.string("pattern", s.Pattern)
	}
	if s.UniqueItems {
		w.key("uniqueItems").value("true")
	}
}

// window returns the members to write, and whether that is all of them.
func window[T any](w *schemaWriter, members []T, at place) ([]T, bool) {
	if at.member {
		return members, true
	}
	from := min(w.offset, len(members))
	to := min(from+w.count, len(members))
	if to < len(members) {
		w.next = to
	}
	return members[from:to], to-from == len(members)
}

// value appends JSON text, after a comma if it follows another value.
func (w *schemaWriter) value(text string) {
	if n := len(w.buf); n > 0 && !strings.ContainsRune("{[:", rune(w.buf[n-1])) {
		w.buf = append(w.buf, ',')
	}
	w.buf = append(w.buf, text...)
}

func (w *schemaWriter) end(bracket string) *schemaWriter {
	w.buf = append(w.buf, bracket...)
	return w
}

func (w *schemaWriter) key(name string) *schemaWriter {
	w.value(string(ir.ValueOf(name)) + ":")
	return w
}

func (w *schemaWriter) string(key, text string) {
	if text != "" {
		w.key(key).value(string(ir.ValueOf(text)))
	}
}

// dialect matches what regular expression engines disagree on: most escaped letters,
// special groups, a class as the end of a range, and a class that is empty.
var dialect = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\[^dswDSW[:punct:]]|\(\?[^:]|\\[dswDSW]-[^\]]|[^\[]-\\[dswDSW]|\[\^?\]`)
})

// isPlainPattern reports whether any host can compile a pattern. One that cannot refuses the whole tool.
func isPlainPattern(pattern string) bool {
	if pattern == "" {
		return true
	}
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && !dialect().MatchString(pattern)
}
