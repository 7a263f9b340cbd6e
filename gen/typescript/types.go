package typescript

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A use says where a type is written.
type use struct {
	input     bool   // in a request
	parameter bool   // outside its body, where nothing that was fetched is sent back
	qualifier string // that leads to the module of types
}

// typeOf returns t as it is written.
func (g *generator) typeOf(t *model.Type, u use) string {
	return strings.Join(g.choices(t, u), " | ")
}

// choices returns the members of the union that t is; most types have one.
func (g *generator) choices(t *model.Type, u use) []string {
	choices := g.bareChoices(t, u)
	if t.Clearable {
		choices = append(choices, `""`)
	}
	if t.Nullable {
		choices = append(choices, "null")
	}
	return choices
}

func (g *generator) bareChoices(t *model.Type, u use) []string {
	switch t.Kind {
	case model.Named:
		return g.reference(t.Decl, u)
	case model.String, model.DateTime:
		return []string{"string"}
	case model.Integer:
		if u.input || isWide(t) {
			return []string{"number", "bigint"}
		}
		return []string{"number"}
	case model.Number:
		return []string{"number"}
	case model.File:
		return []string{"tangram.Upload"}
	case model.List:
		items := g.choices(t.Elem, u)
		if len(items) > 1 {
			return []string{"(" + strings.Join(items, " | ") + ")[]"}
		}
		return []string{items[0] + "[]"}
	case model.Map:
		// Unlike Record, this can contain itself, and no type of the document's can hide it.
		return []string{"{ [key: string]: " + g.typeOf(t.Elem, u) + " }"}
	default:
		return looseChoices(t)
	}
}

// looseChoices says what the schema knows of a boolean, or of a value of no one kind.
func looseChoices(t *model.Type) []string {
	s := t.Schema
	switch {
	case len(s.Enum) > 0 && !slices.ContainsFunc(s.Enum, isContainer):
		choices := literals(s.Enum)
		if t.Kind == model.Any {
			choices = append(choices, "null") // the model does not say whether it is admitted
		}
		return choices
	case t.Kind == model.Boolean:
		return []string{"boolean"}
	case s.Kind == ir.Null:
		return []string{"null"}
	}
	return []string{"unknown"}
}

func isContainer(v ir.Value) bool { return v[0] == '{' || v[0] == '[' }

func isWide(t *model.Type) bool { return strings.HasSuffix(t.Schema.Format, "int64") }

// isInlined reports whether d is a lone value without a name in the document, such as a tag.
func isInlined(d *model.Decl) bool {
	return d.Form == model.Enum && len(d.Values) == 1 && d.Name.Rank != model.Declared
}

func (g *generator) reference(d *model.Decl, u use) []string {
	if isInlined(d) {
		return literals(d.Schema.Enum)
	}
	name := g.names.types[d]
	if input := g.names.inputs[d]; input != "" && u.input {
		name = input
	}
	choices := []string{u.qualifier + name}
	// A response may hold a new value, and a body may send it back. A lone value is a tag, which must narrow.
	if len(d.Values) > 1 && d.Out && !u.parameter {
		if d.Base.Kind == model.String {
			return append(choices, "(string & {})")
		}
		return append(choices, "(number & {})")
	}
	return choices
}

func literals(values []ir.Value) []string {
	const maxSafeInteger = 1<<53 - 1
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = escapeLineEnds(string(v))
		if digits := strings.TrimPrefix(texts[i], "-"); strings.Trim(digits, "0123456789") == "" {
			if n, err := strconv.ParseUint(digits, 10, 64); err != nil || n > maxSafeInteger {
				texts[i] += "n"
			}
		}
	}
	return texts
}

// twoFaced returns the types that travel both ways and are written differently
// in each: for an integer, a readOnly or writeOnly property, or another such type.
func twoFaced(decls []*model.Decl) []*model.Decl {
	var found []*model.Decl
	holders := map[*model.Decl][]*model.Decl{}
	for _, d := range decls {
		if !d.In || !d.Out || d.Form == model.Enum {
			continue
		}
		differs := slices.ContainsFunc(d.Fields, func(f *model.Field) bool { return f.Required && (f.ReadOnly || f.WriteOnly) })
		for _, t := range heldTypes(d) {
			for t.Elem != nil {
				t = t.Elem
			}
			differs = differs || t.Kind == model.Integer && !isWide(t)
			holders[t.Decl] = append(holders[t.Decl], d)
		}
		if differs {
			found = append(found, d)
		}
	}
	var all []*model.Decl
	seen := map[*model.Decl]bool{}
	for i := 0; i < len(found); i++ {
		if d := found[i]; !seen[d] {
			seen[d], all = true, append(all, d)
			found = append(found, holders[d]...)
		}
	}
	return all
}

func heldTypes(d *model.Decl) []*model.Type {
	types := []*model.Type{d.Base, d.Extra}
	for _, f := range d.Fields {
		types = append(types, f.Type)
	}
	for _, v := range d.Variants {
		types = append(types, v.Type)
	}
	return slices.DeleteFunc(types, func(t *model.Type) bool { return t == nil })
}
