package model

import "slices"

// A FieldName is shared by all the fields of an [API] that have it, so that a language spells it once.
type FieldName struct {
	Name
	index int // in API.fieldNames
}

// fieldName returns the name of a property or an input.
func (b *builder) fieldName(wire string) *FieldName {
	name := b.fieldsByWire[wire]
	if name == nil {
		name = b.newFieldName(Name{Parts: []string{wire}, Kind: "field"})
		b.fieldsByWire[wire] = name
	}
	return name
}

func (b *builder) newFieldName(name Name) *FieldName {
	b.fieldNames = append(b.fieldNames, &FieldName{name, len(b.fieldNames)})
	return b.fieldNames[len(b.fieldNames)-1]
}

// A FieldScope names the fields of one type or method at a time. It is safe for concurrent use.
type FieldScope struct {
	casing   Casing
	reserved []string
	plain    []plainField // by the index of a FieldName
}

type plainField struct {
	identifier string // empty if it is reserved
	first      int    // the index of the first name that has this identifier
}

// FieldScope returns a scope for api's fields that never hands out a reserved identifier.
func (api *API) FieldScope(casing Casing, reserved ...string) *FieldScope {
	s := &FieldScope{casing, reserved, make([]plainField, len(api.fieldNames))}
	known := make(map[string]plainField, len(api.fieldNames))
	for _, identifier := range reserved {
		known[identifier] = plainField{}
	}
	var words []string
	for i, name := range api.fieldNames {
		words = name.appendWords(words[:0], false)
		identifier := casing("", words)
		plain, ok := known[identifier]
		if !ok {
			plain = plainField{identifier, i}
			known[identifier] = plain
		}
		s.plain[i] = plain
	}
	return s
}

// Settle returns what [Scope.Settle] does in a new scope.
func (s *FieldScope) Settle(fields []*Field) []string {
	identifiers := make([]string, len(fields))
	var met [1024]bool // spares most fields the search for a clash
	for i, f := range fields {
		plain := s.plain[f.Name.index]
		slot := &met[plain.first%len(met)]
		wide := i == len(met) // where the searches would take quadratic time
		if wide || plain.identifier == "" || *slot && slices.Contains(identifiers[:i], plain.identifier) {
			return SettleEach(NewScope(s.casing, s.reserved...), fields, func(f *Field) Name { return f.Name.Name })
		}
		identifiers[i], *slot = plain.identifier, true
	}
	return identifiers
}
