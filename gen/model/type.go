package model

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Kind says what a [Type] is.
type Kind uint8

// The kinds of type.
const (
	Any Kind = iota // any JSON value
	Boolean
	Integer
	Number
	String
	DateTime
	File
	List
	Map
	Named
	Own // the user's own type, in place of Schema
)

// A Type is what is written where a type is used.
type Type struct {
	Kind      Kind
	Elem      *Type // List and Map
	Decl      *Decl // Named
	Nullable  bool  // null is a value; never set for Any, which holds null anyway
	Clearable bool  // "" is a value; never set for Any or String
	// Schema is the resolved schema, for what only some languages can say, such
	// as a tuple or an enum of mixed kinds.
	Schema *ir.Schema
}

// Is reports whether t refers to a declaration of the given form.
func (t *Type) Is(form Form) bool { return t.Kind == Named && t.Decl.Form == form }

// IsDecimal reports whether t is a number that must keep every digit.
func (t *Type) IsDecimal() bool { return t.Kind == Number && t.Schema.Format == "decimal" }

// Innermost returns t without the lists and maps around it.
func (t *Type) Innermost() *Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

func (b *builder) typeOf(s *ir.Schema) *Type {
	if s == nil {
		s = anyType.Schema
	}
	var t *Type
	resolved := b.graph.Resolve(s)
	if b.own != nil && b.own(resolved) {
		t = &Type{Kind: Own, Schema: resolved}
	} else if d := b.declOf(s.Ref); d != nil {
		t = &Type{Kind: Named, Decl: d, Schema: d.Schema}
	} else {
		t = b.inline(resolved)
	}
	t.Nullable = s.OrNull && t.Kind != Any
	t.Clearable = s.OrBlank && t.Kind != Any && t.Kind != String
	return t
}

func (b *builder) inline(s *ir.Schema) *Type {
	t := &Type{Schema: s}
	switch {
	case s.Format == "binary" && (s.Kind == ir.String || s.Kind == ir.Any):
		t.Kind = File
	case s.Kind == ir.String && s.Format == "date-time":
		t.Kind = DateTime
	case s.Kind == ir.String:
		t.Kind = String
	case s.Kind == ir.Boolean:
		t.Kind = Boolean
	case s.Kind == ir.Integer:
		t.Kind = Integer
	case s.Kind == ir.Number:
		t.Kind = Number
	case s.Kind == ir.Array:
		t.Kind, t.Elem = List, b.typeOf(element(s))
	case s.Kind == ir.Object:
		t.Kind, t.Elem = Map, b.typeOf(element(s))
	}
	return t
}

// element returns the one schema that describes an array's items or an object's
// undeclared members, or nil if there is none.
func element(s *ir.Schema) *ir.Schema {
	schemas := make([]*ir.Schema, 0, 4)
	if s.Kind == ir.Array {
		schemas = append(append(schemas, s.PrefixItems...), s.Items)
	} else {
		schemas = append(schemas, s.AdditionalProperties)
		for _, p := range s.PatternProperties {
			schemas = append(schemas, p.Schema)
		}
	}
	schemas = slices.DeleteFunc(schemas, func(s *ir.Schema) bool { return s == nil || s.Kind == ir.Never })
	if len(schemas) == 0 || slices.ContainsFunc(schemas[1:], func(s *ir.Schema) bool { return !sameType(s, schemas[0]) }) {
		return nil
	}
	return schemas[0]
}

func sameType(x, y *ir.Schema) bool {
	if x == nil || y == nil {
		return x == y
	}
	return x.Ref == y.Ref && x.Kind == y.Kind && x.Format == y.Format &&
		x.OrNull == y.OrNull && x.OrBlank == y.OrBlank && sameType(element(x), element(y))
}

// containsItself reports whether a list or map is its own element at some
// depth, so that it cannot be written without a name.
func (b *builder) containsItself(id string) bool {
	recursive, known := b.recursive[id]
	if known {
		return recursive
	}
	seen := map[string]bool{}
	for s := element(b.graph.Types[id].Schema); s != nil && !recursive && !seen[s.Ref]; {
		if s.Ref != "" {
			seen[s.Ref], recursive = true, s.Ref == id
		}
		s = b.graph.Resolve(s)
		if formOf(s) != Alias {
			break
		}
		s = element(s)
	}
	b.recursive[id] = recursive
	return recursive
}
