package model

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Form says what a [Decl] declares. It is also the word that settles a clash.
type Form string

// The forms. Other types, such as a named string with a pattern, are inlined.
const (
	Struct Form = "object"
	Enum   Form = "enum"
	Union  Form = "union"
	Alias  Form = "alias" // a list or map that the source names, or that contains itself
)

// A Decl is a type with a name of its own in generated code.
type Decl struct {
	ID         string // in the graph
	Form       Form
	Name       Name
	Doc        Text
	Example    Text // a paragraph to follow Doc, or empty
	Deprecated bool
	Schema     *ir.Schema
	// In and Out say whether requests and responses can hold the type. Neither
	// is set if only a readOnly property of a request, or the reverse, leads to it.
	In, Out bool
	// SentOnly means that requests hold the type and no response or webhook does, although a callback may.
	SentOnly bool

	Fields   []*Field   // Struct
	Extra    *Type      // Struct: the type of its undeclared properties
	Values   []*Value   // Enum
	Variants []*Variant // Union
	Tag      string     // Union: the property that picks the variant, if one does
	Base     *Type      // Alias: the List or Map. Enum: String, Integer or Number.
}

// IsOpen reports whether a struct's schema speaks of properties that it does not name.
func (d *Decl) IsOpen() bool {
	extra := d.Schema.AdditionalProperties
	return len(d.Schema.PatternProperties) > 0 || extra != nil && extra.Kind != ir.Never
}

// Types returns the types of d's fields or variants, or its base. Extra is not among them.
func (d *Decl) Types() (types []*Type) {
	if d.Base != nil {
		return []*Type{d.Base}
	}
	types = make([]*Type, 0, len(d.Fields)+len(d.Variants)+1)
	for _, f := range d.Fields {
		types = append(types, f.Type)
	}
	for _, v := range d.Variants {
		types = append(types, v.Type)
	}
	return types
}

// Holders returns those of decls that pass test, and those that hold one of them at any depth.
// A declaration holds the types that held gives for it.
func Holders(decls []*Decl, held func(*Decl) []*Type, test func(*Decl) bool) map[*Decl]bool {
	pending := slices.DeleteFunc(slices.Clone(decls), func(d *Decl) bool { return !test(d) })
	if len(pending) == 0 {
		return nil
	}
	users := map[*Decl][]*Decl{}
	for _, d := range decls {
		for _, t := range held(d) {
			if used := t.Innermost().Decl; used != nil {
				users[used] = append(users[used], d)
			}
		}
	}
	found := map[*Decl]bool{}
	for i := 0; i < len(pending); i++ {
		if d := pending[i]; !found[d] {
			found[d], pending = true, append(pending, users[d]...)
		}
	}
	return found
}

// A Field is a property of an object or an input of a method.
type Field struct {
	Name       *FieldName
	Wire       string    // its key in JSON
	Input      *ir.Input // of a method's parameter; nil for the one that adds to a flattened body
	Type       *Type
	Doc        Text
	Example    Text // a paragraph to follow Doc, or empty
	Default    ir.Value
	Required   bool
	ReadOnly   bool
	WriteOnly  bool
	Deprecated bool
}

// A Value is a member of an enum.
type Value struct {
	Name Name // within its enum
	JSON ir.Value
}

// A Variant is one choice of a union.
type Variant struct {
	Name Name // within its union
	Tags []string
	Type *Type
	Doc  Text
}

func formOf(s *ir.Schema) Form {
	switch {
	case s.Union != nil:
		return Union
	case len(s.Enum) > 0 && (s.Kind == ir.String || s.Kind == ir.Integer || s.Kind == ir.Number):
		return Enum
	case len(s.Properties) > 0 && (s.Kind == ir.Object || s.Kind == ir.Any):
		return Struct
	case s.Kind == ir.Array || s.Kind == ir.Object:
		return Alias
	}
	return ""
}

// declOf returns the declaration of the type with the given id, or nil if the
// type is inlined.
func (b *builder) declOf(id string) *Decl {
	if d := b.decls[id]; d != nil || id == "" {
		return d
	}
	t := b.graph.Types[id]
	form := formOf(t.Schema)
	if form == "" || form == Alias && t.Anonymous && !b.containsItself(id) {
		return nil
	}
	d := &Decl{
		ID: id, Form: form, Schema: t.Schema, Deprecated: t.Schema.Deprecated,
		Name: Name{Parts: t.Path, Kind: string(form), ID: id},
		Doc:  Text(t.Schema.Description), Example: b.exampleNote("Example", t.Schema, t.Schema.Example),
	}
	if form == Alias {
		d.Name.Kind = "map"
		if t.Schema.Kind == ir.Array {
			d.Name.Kind = "list"
		}
	}
	if t.Anonymous {
		d.Name.Rank = Anonymous
	}
	b.decls[id] = d
	b.unfilled = append(b.unfilled, d)
	return d
}

// plainSchemas are the bases of enums.
var plainSchemas = map[ir.Kind]*ir.Schema{ir.String: {Kind: ir.String}, ir.Integer: {Kind: ir.Integer}, ir.Number: {Kind: ir.Number}}

func (b *builder) fill(d *Decl) {
	s := d.Schema
	switch d.Form {
	case Struct:
		requires := s.RequiredIndex()
		d.Fields = make([]*Field, 0, len(s.Properties))
		for _, p := range s.Properties {
			if f := b.field(p.Name, p.Schema, requires(p.Name)); f != nil {
				d.Fields = append(d.Fields, f)
			}
		}
		d.Extra = b.typeOf(element(s))
	case Enum:
		d.Base, d.Values = b.inline(plainSchemas[s.Kind]), make([]*Value, 0, len(s.Enum))
		for _, v := range s.Enum {
			text, ok := v.Text()
			if !ok {
				text = string(v)
			}
			d.Values = append(d.Values, &Value{Name{Parts: []string{text}, Kind: "value", Rank: Member}, v})
		}
	case Union:
		d.Tag = s.Union.Tag
		for _, v := range s.Union.Variants {
			name := Name{Parts: []string{v.Name}, Kind: "variant"}
			d.Variants = append(d.Variants, &Variant{name, v.Tags, b.typeOf(v.Schema), b.docOf(v.Schema)})
		}
	case Alias:
		d.Base = b.inline(s)
	}
}

// field returns nil for a property that no value satisfies.
func (b *builder) field(name string, s *ir.Schema, required bool) *Field {
	resolved := b.graph.Resolve(s)
	if resolved.Kind == ir.Never && !s.OrNull {
		return nil
	}
	return &Field{
		Name: b.fieldName(name),
		Wire: name, Type: b.typeOf(s), Doc: b.docOf(s), Example: b.fieldExample(s), Default: cmp.Or(s.Default, resolved.Default),
		Required: required, ReadOnly: s.ReadOnly, WriteOnly: s.WriteOnly, Deprecated: s.Deprecated,
	}
}

// docOf returns the description of a use of a type. That of a type declared
// under the source's own name is left to its declaration.
func (b *builder) docOf(s *ir.Schema) Text {
	if s.Description == "" && s.Ref != "" {
		if t := b.graph.Types[s.Ref]; t.Anonymous || formOf(t.Schema) == "" {
			return Text(t.Schema.Description)
		}
	}
	return Text(s.Description)
}

// markDirections sets In and Out on every declaration.
func (api *API) markDirections() {
	var sent, received, calledBack []*Type
	for _, m := range api.Methods() {
		for _, f := range m.Params {
			sent = append(sent, f.Type)
		}
		received = append(received, m.Result)
		for _, e := range m.Errors {
			received = append(received, e.Type)
		}
		for _, it := range m.Iterators() {
			received = append(received, it.Item)
		}
		if m.Wait != nil {
			received = append(received, m.Wait.Result)
		}
	}
	for _, w := range api.Webhooks {
		if w.isCallback {
			calledBack = append(calledBack, w.Payload)
		} else {
			received = append(received, w.Payload)
		}
	}
	mark(sent, func(d *Decl) *bool { return &d.In }, func(f *Field) bool { return !f.ReadOnly })
	out, isRead := func(d *Decl) *bool { return &d.Out }, func(f *Field) bool { return !f.WriteOnly }
	mark(received, out, isRead)
	for _, d := range api.Decls {
		d.SentOnly = d.In && !d.Out
	}
	mark(calledBack, out, isRead)
}

// mark sets a flag on what the types reach through the included fields.
func mark(types []*Type, flag func(*Decl) *bool, included func(*Field) bool) {
	var queue []*Decl
	reach := func(t *Type) {
		if t == nil {
			return
		}
		if d := t.Innermost().Decl; d != nil && !*flag(d) {
			*flag(d), queue = true, append(queue, d)
		}
	}
	for _, t := range types {
		reach(t)
	}
	for i := 0; i < len(queue); i++ {
		d := queue[i]
		reach(d.Base)
		reach(d.Extra)
		for _, f := range d.Fields {
			if included(f) {
				reach(f.Type)
			}
		}
		for _, v := range d.Variants {
			reach(v.Type)
		}
	}
}
