package golang

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A member is a field of a struct or a variant of a union.
type member struct {
	name       string
	typ        *model.Type
	how        holding
	deprecated bool
}

// emitGetters gives each member of a type that responses hold a method that is safe to call on nil.
func (f *file) emitGetters(d *model.Decl) {
	if !d.Out {
		return
	}
	owner, members := f.names.types[d], f.members(d)
	for i, suffix := range getterSuffixes(members) {
		f.emitGetter(owner, suffix, members[i])
	}
}

func (g *generator) members(d *model.Decl) []member {
	members := make([]member, 0, len(d.Fields)+len(d.Variants))
	if d.Form == model.Union {
		for i, name := range variantNames(d) {
			m := member{name: name, typ: d.Variants[i].Type}
			if !canBeNil(m.typ) {
				m.how = byPointer
			}
			members = append(members, m)
		}
	}
	for i, name := range g.names.structFields.Settle(d.Fields) {
		f := d.Fields[i]
		members = append(members, member{name, f.Type, g.layout.holding(f), f.Deprecated})
	}
	return members
}

// getterSuffixes returns what follows Get in each getter's name: the member's name, and the word Value if a field has that getter's.
func getterSuffixes(members []member) []string {
	suffixes := make([]string, len(members))
	var taken map[string]bool
	for i, m := range members {
		suffixes[i] = m.name
		if suffix, ok := strings.CutPrefix(m.name, "Get"); ok {
			if taken == nil {
				taken = map[string]bool{}
			}
			taken[suffix] = true
		}
	}
	for i, suffix := range suffixes {
		for taken[suffix] || suffix != suffixes[i] && slices.Contains(suffixes, suffix) {
			suffix += "Value"
		}
		suffixes[i] = suffix
	}
	return suffixes
}

func (f *file) emitGetter(owner, suffix string, m member) {
	if m.deprecated {
		f.Add("\n// Deprecated: The API marks this as deprecated.")
	}
	// A struct or a union is returned by pointer, on which the next getter is called.
	chained, star := m.typ.Is(model.Struct) || m.typ.Is(model.Union), ""
	if chained {
		star = "*"
	}
	f.Add("\nfunc (v *", owner, ") Get", suffix, "() (value ", star, f.typeName(m.typ), ") {\n\tif v != nil")
	switch wrapped := m.how == inNullable || m.how == inClearable; {
	case wrapped && chained:
		f.Add(" {\n\t\tif held, ok := v.", m.name, ".Get(); ok {\n\t\t\tvalue = &held\n\t\t}")
	case wrapped:
		f.Add(" {\n\t\tvalue, _ = v.", m.name, ".Get()")
	case m.how == byPointer && !chained:
		f.Add(" && v.", m.name, " != nil {\n\t\tvalue = *v.", m.name)
	case m.how == byValue && chained:
		f.Add(" {\n\t\tvalue = &v.", m.name)
	default:
		f.Add(" {\n\t\tvalue = v.", m.name)
	}
	f.Add("\n\t}\n\treturn\n}\n")
}
