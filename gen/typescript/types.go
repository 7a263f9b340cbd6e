package typescript

import (
	"cmp"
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
	patch     bool   // a member of a merge patch
	qualifier string // that leads to the module of types
}

// typeOf returns t as it is written.
func (g *generator) typeOf(t *model.Type, u use) string {
	return strings.Join(g.appendChoices(make([]string, 0, 3), t, u), " | ")
}

// choices returns the members of the union that t is; most types have one.
func (g *generator) choices(t *model.Type, u use) []string { return g.appendChoices(nil, t, u) }

func (g *generator) appendChoices(choices []string, t *model.Type, u use) []string {
	first, isPatched := len(choices), u.patch
	u.patch = false
	choices = g.appendBare(choices, t, u)
	if isPatched && (t.Kind == model.Map || t.Kind == model.Named && !t.Is(model.Enum)) {
		choices[first] = "tangram.Patch<" + choices[first] + ">"
	}
	if t.Clearable {
		choices = append(choices, `""`)
	}
	if t.Nullable {
		choices = append(choices, "null")
	}
	return choices
}

func (g *generator) appendBare(choices []string, t *model.Type, u use) []string {
	switch t.Kind {
	case model.Named:
		return g.appendReference(choices, t.Decl, u)
	case model.String, model.DateTime:
		return append(choices, "string")
	case model.Integer:
		if u.input && t.Schema.Quoted && !isWide(t) {
			return append(choices, "number", "bigint", "string")
		}
		if u.input || isWide(t) {
			return append(choices, "number", "bigint")
		}
		return append(choices, "number")
	case model.Number:
		if u.input && t.IsDecimal() {
			return append(choices, "number", "tangram.Decimal")
		}
		return append(choices, "number")
	case model.File:
		return append(choices, "tangram.Upload")
	case model.List:
		items := g.choices(t.Elem, u)
		if len(items) > 1 {
			return append(choices, "("+strings.Join(items, " | ")+")[]")
		}
		return append(choices, items[0]+"[]")
	case model.Map:
		// Unlike Record, this can contain itself, and no type of the document's can hide it.
		return append(choices, "{ [key: string]: "+strings.Join(g.choices(t.Elem, u), " | ")+" }")
	default:
		return appendLoose(choices, t)
	}
}

// appendLoose says what the schema knows of a boolean, or of a value of no one kind.
func appendLoose(choices []string, t *model.Type) []string {
	s := t.Schema
	switch {
	case len(s.Enum) > 0 && !slices.ContainsFunc(s.Enum, isContainer):
		choices = append(choices, literals(s.Enum)...)
		if t.Kind == model.Any {
			choices = append(choices, "null") // the model does not say whether it is admitted
		}
		return choices
	case t.Kind == model.Boolean:
		return append(choices, "boolean")
	case s.Kind == ir.Null:
		return append(choices, "null")
	}
	return append(choices, "unknown")
}

func isContainer(v ir.Value) bool { return v[0] == '{' || v[0] == '[' }

func isWide(t *model.Type) bool { return strings.HasSuffix(t.Schema.Format, "int64") }

// isInlined reports whether d is a lone value without a name in the document, such as a tag.
func isInlined(d *model.Decl) bool {
	return d.Form == model.Enum && len(d.Values) == 1 && !d.Schema.OpenEnum && d.Name.Rank != model.Declared
}

func (g *generator) appendReference(choices []string, d *model.Decl, u use) []string {
	if isInlined(d) {
		return append(choices, literals(d.Schema.Enum)...)
	}
	name := g.names.types[d]
	if u.input {
		name = cmp.Or(g.names.inputs[d], name)
	}
	choices = append(choices, u.qualifier+name)
	// A response may hold a new value, and a body may send it back. A lone value is a tag, which must narrow.
	if d.Schema.OpenEnum || len(d.Values) > 1 && !u.parameter && g.receivedEnums[d] {
		if d.Base.Kind == model.String {
			return append(choices, "(string & {})")
		}
		return append(choices, "(number & {})")
	}
	return choices
}

// receivedEnums returns the enums whose sets of values responses hold. A body's enum that
// has one of them takes what a read returned, though the document declares it apart.
func receivedEnums(api *model.API) map[*model.Decl]bool {
	enums := slices.DeleteFunc(slices.Concat(api.Decls, api.WebhookDecls), func(d *model.Decl) bool { return len(d.Values) < 2 })
	sets, received := make([]string, len(enums)), map[string]bool{}
	for i, d := range enums {
		if sets[i] = valueSet(d); d.Out && !d.SentOnly {
			received[sets[i]] = true
		}
	}
	found := make(map[*model.Decl]bool, len(enums))
	for i, d := range enums {
		found[d] = received[sets[i]]
	}
	return found
}

func valueSet(d *model.Decl) string {
	values := literals(d.Schema.Enum)
	slices.Sort(values)
	return strings.Join(values, ",")
}

func literals(values []ir.Value) []string {
	const maxSafeInteger = 1<<53 - 1
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = escapeLineEnds(string(v))
		if digits := strings.TrimPrefix(texts[i], "-"); v[0] != '"' && strings.Trim(digits, "0123456789") == "" {
			if n, err := strconv.ParseUint(digits, 10, 64); err != nil || n > maxSafeInteger {
				texts[i] += "n"
			}
		}
	}
	return texts
}

// withInputTwins returns the types that travel both ways and are written differently in
// each: for an integer, a decimal, a readOnly or writeOnly property, or another such type.
func withInputTwins(decls []*model.Decl) []*model.Decl {
	both := slices.DeleteFunc(slices.Clone(decls), func(d *model.Decl) bool { return !d.In || d.SentOnly || d.Form == model.Enum })
	oneWay := func(f *model.Field) bool { return f.Required && (f.ReadOnly || f.WriteOnly) }
	takesMore := func(t *model.Type) bool {
		return t.Kind == model.Integer && !isWide(t) || t.IsDecimal()
	}
	differ := model.Holders(both, heldTypes, func(d *model.Decl) bool {
		return slices.ContainsFunc(d.Fields, oneWay) || slices.ContainsFunc(heldTypes(d), takesMore)
	})
	return slices.DeleteFunc(both, func(d *model.Decl) bool { return !differ[d] })
}

// heldTypes returns the types that d is made of, without the lists and maps around them.
func heldTypes(d *model.Decl) []*model.Type {
	types := d.Types()
	if d.Extra != nil {
		types = append(types, d.Extra)
	}
	for i, t := range types {
		types[i] = t.Innermost()
	}
	return types
}
