package ir

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/regex"
)

// A dialect is a reader of JSON Schema.
type dialect int

const (
	forRuntime dialect = iota // the call table's: no annotations, portable patterns
	forInput                  // standard, without readOnly properties
	forOutput                 // standard, without writeOnly properties
)

// InputSchema returns the standard JSON Schema of b's input object.
func (g *Graph) InputSchema(b *Binding) Value { return g.StandardSchemas().Input(b.Inputs) }

// OutputSchema returns the standard JSON Schema of b's result, if that is JSON.
func (g *Graph) OutputSchema(b *Binding) Value { return g.StandardSchemas().Output(b.Result) }

// InputObject returns the schema of an object that has b's inputs as its properties.
func (b *Binding) InputObject() *Schema { return new(inputObject).of(b.Inputs) }

// An inputObject is the memory of a [Binding.InputObject], which can be used again.
type inputObject struct {
	object, never Schema
	members       []Schema
}

func (o *inputObject) of(inputs []*Input) *Schema {
	o.never.Kind, o.members = Never, slices.Grow(o.members[:0], len(inputs))[:len(inputs)]
	object := &o.object
	*object = Schema{Kind: Object, AdditionalProperties: &o.never, Properties: object.Properties[:0], Required: object.Required[:0]}
	for i, in := range inputs {
		s := &o.members[i]
		*s = *in.Schema
		s.Description = cmp.Or(in.Description, s.Description)
		s.Deprecated, s.Example = s.Deprecated || in.Deprecated, in.Example
		object.Properties = append(object.Properties, Property{in.Name, s})
		if in.Required {
			object.Required = append(object.Required, in.Name)
		}
	}
	return object
}

// AnnotatedSchema returns s in the call table's dialect, with its descriptions, formats
// and defaults. It refers to every type by its id.
func (g *Graph) AnnotatedSchema(s *Schema) TableSchema {
	w := &schemaWriter{g: g, annotates: true, inlines: func(string) bool { return false }}
	w.schema(s)
	return w.take()
}

// StandardSchemas writes many standard JSON Schemas with the same memory. It is not safe for concurrent use.
type StandardSchemas struct {
	writer schemaWriter
	object inputObject
	uses   map[string]int // by type, in the schema being written
}

// StandardSchemas returns a writer of g's schemas.
func (g *Graph) StandardSchemas() *StandardSchemas {
	uses := map[string]int{}
	return &StandardSchemas{writer: schemaWriter{g: g, inlines: func(id string) bool { return uses[id] == 1 }}, uses: uses}
}

// Input returns the schema of an object that has the inputs as its properties.
func (s *StandardSchemas) Input(inputs []*Input) Value {
	return s.standalone(s.object.of(inputs), forInput)
}

// Output returns the schema of a result, or nothing if that is nil or not JSON.
func (s *StandardSchemas) Output(r *Result) Value {
	if r == nil || r.Schema == nil {
		return ""
	}
	return s.standalone(r.Schema, forOutput)
}

// standalone writes root with the types it uses more than once under "$defs".
func (s *StandardSchemas) standalone(root *Schema, d dialect) Value {
	w, g := &s.writer, s.writer.g
	w.reset()
	w.dialect = d
	clear(s.uses)
	g.addUses(s.uses, root)
	w.open('{')
	w.keywords(root)
	if len(w.referred) > 0 {
		w.key("$defs").open('{')
		for i := 0; i < len(w.referred); i++ { // writing one may add more
			w.name(w.referred[i])
			w.schema(g.Types[w.referred[i]].Schema)
		}
		w.close('}')
	}
	w.close('}')
	return Value(w.buf)
}

// A schemaWriter turns the normal form back into compact JSON Schema, with its keys in the
// order they are written. The methods that take a key leave out an empty value.
type schemaWriter struct {
	buf       []byte
	keys      []string // the keywords written for a runtime, each once
	g         *Graph
	dialect   dialect
	annotates bool // even for the runtime
	inlines   func(id string) bool
	referred  []string // the types written as "$ref", in order
	seen      map[string]bool
	patterns  map[string]translation
	beside    oneWay // of the schemas that apply to the same value as the one being written
}

// take returns the schema that was written, and starts afresh.
func (w *schemaWriter) take() TableSchema {
	written := TableSchema{Value(w.buf), slices.Concat(w.referred), slices.Concat(w.keys)}
	w.reset()
	return written
}

func (w *schemaWriter) reset() {
	for _, id := range w.referred { // to clear the map would cost as much as the largest schema so far
		delete(w.seen, id)
	}
	w.buf, w.referred, w.keys = w.buf[:0], w.referred[:0], w.keys[:0]
}

// oneWay names the properties of an object that travel in only one direction.
type oneWay struct{ readOnly, writeOnly []string }

func (w *schemaWriter) schema(s *Schema) {
	if s.Kind == Never && !s.OrNull && !s.OrBlank {
		w.raw("false")
		return
	}
	w.open('{')
	w.keywords(s)
	w.close('}')
}

func (w *schemaWriter) keywords(s *Schema) {
	if s.Ref != "" && w.inlines(s.Ref) {
		merged := w.inlined(s)
		s = &merged
	}
	if w.annotates || w.dialect != forRuntime {
		w.annotations(s)
	}
	orNull, orBlank := s.OrNull, s.OrBlank
	if s.Ref != "" {
		target := w.g.Resolve(s)
		orNull, orBlank = orNull && !target.OrNull, orBlank && !target.OrBlank
	}
	if !orBlank && (!orNull || s.takesNullInPlace()) {
		w.assertions(s, orNull)
		return
	}
	w.key("anyOf").open('[')
	w.open('{')
	w.assertions(s, false)
	w.close('}')
	if orNull {
		w.open('{')
		w.text("type", string(Null))
		w.close('}')
	}
	if orBlank {
		w.open('{')
		w.text("type", string(String))
		w.literal("const", `""`)
		w.close('}')
	}
	w.close(']')
}

// inlined returns the type that s refers to, with what s says beside the reference.
func (w *schemaWriter) inlined(s *Schema) Schema {
	merged := *w.g.Resolve(s)
	merged.OrNull = merged.OrNull || s.OrNull
	merged.OrBlank = merged.OrBlank || s.OrBlank
	merged.Deprecated = merged.Deprecated || s.Deprecated
	merged.Description = cmp.Or(s.Description, merged.Description)
	merged.Default = cmp.Or(s.Default, merged.Default)
	if w.dialect == forInput { // no other shows examples
		merged.Example = w.g.ExampleOf(s)
	}
	return merged
}

// takesNullInPlace reports whether naming null in "type" and "enum" is enough to admit it.
func (s *Schema) takesNullInPlace() bool {
	for range s.Applied() {
		return false
	}
	return s.Ref == "" && s.Kind != Never
}

func (w *schemaWriter) annotations(s *Schema) {
	w.text("title", s.Title)
	w.text("description", s.Description)
	w.flag("deprecated", s.Deprecated)
	w.literal("default", string(s.Default))
	w.text("format", s.Format)
	if w.dialect == forInput && len(s.Enum) == 0 && w.g.CanSend(s, s.Example) {
		w.literal("examples", "["+string(s.Example)+"]")
	}
}

func (w *schemaWriter) assertions(s *Schema, orNull bool) {
	if s.Ref != "" {
		w.reference(s.Ref)
		return
	}
	switch {
	case s.Kind == Never:
		w.literal("not", "{}")
	case orNull && s.Kind != Any && s.Kind != Null:
		w.texts("type", []string{string(s.Kind), string(Null)})
	default:
		w.text("type", string(s.Kind))
	}
	enum := s.Enum
	if orNull && len(enum) > 0 {
		enum = append(slices.Clip(enum), "null")
	}
	if !s.OpenEnum {
		writeList(w, "enum", enum, func(v Value) { w.raw(string(v)) })
	} else if w.dialect != forRuntime {
		writeList(w, "examples", s.Enum, func(v Value) { w.raw(string(v)) })
	}
	w.flag("quoted", s.Quoted && w.dialect == forRuntime)
	beside := w.beside
	w.beside = oneWay{}
	own := w.object(s, beside)
	w.list("prefixItems", s.PrefixItems)
	w.child("items", s.Items)
	w.beside = oneWay{append(slices.Clip(beside.readOnly), own.readOnly...), append(slices.Clip(beside.writeOnly), own.writeOnly...)}
	if s.Union != nil {
		w.union(s.Union)
	}
	if s.Constraints != nil {
		w.bounds(s.Constraints)
		w.applicators(s.Constraints)
	}
	w.beside = beside
}

func (w *schemaWriter) reference(id string) {
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	if !w.seen[id] {
		w.seen[id] = true
		w.referred = append(w.referred, id)
	}
	if w.dialect != forRuntime {
		id = "#/$defs/" + url.PathEscape(strings.ReplaceAll(strings.ReplaceAll(id, "~", "~0"), "/", "~1"))
	}
	w.key("$ref").string(id)
}

// object also excuses a required name that a schema beside s declares to be one-way.
func (w *schemaWriter) object(s *Schema, beside oneWay) oneWay {
	readOnly := s.withRequired(s.propertyNames(func(p *Schema) bool { return p.ReadOnly }), beside.readOnly)
	writeOnly := s.withRequired(s.propertyNames(func(p *Schema) bool { return p.WriteOnly }), beside.writeOnly)
	properties, required := s.Properties, s.Required
	if w.dialect == forRuntime {
		w.texts("readOnlyProperties", readOnly)
		w.texts("writeOnlyProperties", writeOnly)
		if s.StrayNulls {
			w.flag("strayNulls", true)
			w.texts("neverNull", s.propertyNames(func(p *Schema) bool { return p.NeverNull || w.g.Resolve(p).NeverNull }))
		}
	} else if hidden := w.hidden(readOnly, writeOnly); len(hidden) > 0 {
		properties = slices.DeleteFunc(slices.Clone(properties), func(p Property) bool { return slices.Contains(hidden, p.Name) })
		required = slices.DeleteFunc(slices.Clone(required), func(name string) bool { return slices.Contains(hidden, name) })
	}
	w.members("properties", properties)
	w.texts("required", required)
	if w.patternProperties(s.PatternProperties) {
		w.child("additionalProperties", s.AdditionalProperties)
	}
	return oneWay{readOnly, writeOnly}
}

// hidden returns the names that a standard dialect leaves out.
func (w *schemaWriter) hidden(readOnly, writeOnly []string) []string {
	if w.dialect == forOutput {
		return writeOnly
	}
	return readOnly
}

// withRequired adds to names those of the others that s requires.
func (s *Schema) withRequired(names, others []string) []string {
	for _, name := range others {
		if s.Requires(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Schema) propertyNames(chosen func(*Schema) bool) []string {
	var names []string
	for _, p := range s.Properties {
		if chosen(p.Schema) {
			names = append(names, p.Name)
		}
	}
	return names
}

// patternProperties reports whether it wrote them all. If not, nobody can tell
// which properties are additional.
func (w *schemaWriter) patternProperties(all []Property) bool {
	var written []Property
	for _, p := range all {
		pattern, ok := w.pattern(p.Name)
		if ok && !slices.ContainsFunc(written, func(q Property) bool { return q.Name == pattern }) {
			written = append(written, Property{pattern, p.Schema})
		}
	}
	w.members("patternProperties", written)
	return len(written) == len(all)
}

func (w *schemaWriter) pattern(source string) (string, bool) {
	if w.dialect != forRuntime {
		return source, true
	}
	known, ok := w.patterns[source]
	if !ok {
		portable, err := regex.Translate(source)
		known = translation{portable, err == nil} // the loader has said that it is left to the server
		if w.patterns == nil {
			w.patterns = map[string]translation{}
		}
		w.patterns[source] = known
	}
	return known.portable, known.ok
}

type translation struct {
	portable string
	ok       bool
}

func (w *schemaWriter) union(u *Union) {
	keyword := "anyOf"
	if u.Exclusive {
		keyword = "oneOf"
	}
	writeList(w, keyword, u.Variants, func(v Variant) { w.schema(v.Schema) })
	if u.Tag == "" || w.dialect != forRuntime {
		return
	}
	w.key("discriminator").open('{')
	w.text("property", u.Tag)
	w.key("mapping").open('{')
	for i, v := range u.Variants {
		for _, tag := range v.Tags {
			w.name(tag).raw(strconv.Itoa(i))
		}
	}
	w.close('}')
	w.texts("defaults", w.g.defaultTags(u))
	w.close('}')
}

func (w *schemaWriter) bounds(c *Constraints) {
	for _, bound := range c.Bounds() {
		w.literal(bound.Keyword, string(*bound.Value))
	}
	w.flag("uniqueItems", c.UniqueItems)
	if c.Pattern == "" {
		return
	}
	if pattern, ok := w.pattern(c.Pattern); ok {
		w.text("pattern", pattern)
		if pattern != c.Pattern {
			w.text("patternSource", c.Pattern)
		}
	}
}

func (w *schemaWriter) applicators(c *Constraints) {
	w.isolated("contains", c.Contains)
	w.isolated("propertyNames", c.PropertyNames)
	w.members("dependentSchemas", c.DependentSchemas)
	w.list("allOf", c.AllOf)
	w.list("anyOf", c.AnyOf)
	w.list("oneOf", c.OneOf)
	w.isolated("not", c.Not)
	w.isolated("if", c.If)
	w.child("then", c.Then)
	w.child("else", c.Else)
}

func (w *schemaWriter) child(key string, s *Schema) {
	if s != nil {
		w.key(key)
		w.schema(s)
	}
}

// isolated writes a child that is about another value, or that asks whether a property is there.
func (w *schemaWriter) isolated(key string, s *Schema) {
	beside := w.beside
	w.beside = oneWay{}
	w.child(key, s)
	w.beside = beside
}

func (w *schemaWriter) list(key string, schemas []*Schema) {
	writeList(w, key, schemas, w.schema)
}

func (w *schemaWriter) members(key string, properties []Property) {
	if len(properties) == 0 {
		return
	}
	w.key(key).open('{')
	for _, p := range properties {
		w.name(p.Name)
		w.schema(p.Schema)
	}
	w.close('}')
}

// next separates a value from the one before it.
func (w *schemaWriter) next() {
	if n := len(w.buf); n > 0 && w.buf[n-1] != '{' && w.buf[n-1] != '[' && w.buf[n-1] != ':' {
		w.buf = append(w.buf, ',')
	}
}

func (w *schemaWriter) open(bracket byte) {
	w.next()
	w.buf = append(w.buf, bracket)
}

func (w *schemaWriter) close(bracket byte) { w.buf = append(w.buf, bracket) }

func (w *schemaWriter) raw(text string) {
	w.next()
	w.buf = append(w.buf, text...)
}

func (w *schemaWriter) string(text string) {
	w.next()
	w.buf = AppendString(w.buf, text)
}

// key starts a keyword.
func (w *schemaWriter) key(key string) *schemaWriter {
	if w.dialect == forRuntime && !slices.Contains(w.keys, key) {
		w.keys = append(w.keys, key)
	}
	w.next()
	w.buf = append(append(append(w.buf, '"'), key...), '"', ':')
	return w
}

// name starts a member whose name is the source's.
func (w *schemaWriter) name(name string) *schemaWriter {
	w.string(name)
	w.buf = append(w.buf, ':')
	return w
}

func (w *schemaWriter) text(key, text string) {
	if text != "" {
		w.key(key).string(text)
	}
}

func (w *schemaWriter) literal(key, text string) {
	if text != "" {
		w.key(key).raw(text)
	}
}

func (w *schemaWriter) flag(key string, set bool) {
	if set {
		w.key(key).raw("true")
	}
}

func (w *schemaWriter) texts(key string, texts []string) { writeList(w, key, texts, w.string) }

func writeList[T any](w *schemaWriter, key string, items []T, write func(T)) {
	if len(items) == 0 {
		return
	}
	w.key(key).open('[')
	for _, item := range items {
		write(item)
	}
	w.close(']')
}
