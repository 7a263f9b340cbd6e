package golang

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

func (g *generator) emitDecl(f *jen.File, d *model.Decl) {
	name := g.names.types[d]
	s := comment{}.say(name + " " + declDoc(d)).quote(d.Doc).quote(d.Example).deprecated(d.Deprecated).above(f.Group).Type().Id(name)
	switch d.Form {
	case model.Struct:
		s.StructFunc(func(fields *jen.Group) { g.emitStruct(fields, d) })
		g.emitCodec(f, name)
	case model.Union:
		s.StructFunc(func(fields *jen.Group) { g.emitUnion(fields, d) })
		g.emitCodec(f, name)
	case model.Enum:
		s.Add(g.bare(d.Base))
		g.emitValues(f, d)
	case model.Alias:
		s.Add(g.bare(d.Base))
	}
}

// declDoc says where in the source a type comes from, and how it is used.
func declDoc(d *model.Decl) string {
	text := "is the schema " + inert(strings.Join(d.Name.Parts, ".")) + "."
	if d.Name.Rank == model.Anonymous {
		text = "is the type of " + inert(strings.Join(d.Name.Parts, ".")) + "."
	}
	switch d.Form {
	case model.Union:
		return text + "\nAt most one of its fields is set."
	case model.Enum:
		return text + "\nA response may hold a value that has no constant."
	}
	return text
}

func structFieldNames(d *model.Decl) []string {
	return fieldNames(d.Fields, "Extra", "MarshalJSON", "UnmarshalJSON")
}

func variantNames(d *model.Decl) []string {
	scope := model.NewScope(exported, "Unknown", "MarshalJSON", "UnmarshalJSON")
	return model.SettleEach(scope, d.Variants, func(v *model.Variant) model.Name { return v.Name })
}

func (g *generator) emitStruct(fields *jen.Group, d *model.Decl) {
	g.emitFields(fields, d.Fields, structFieldNames(d))
	fields.Line().Comment("// Extra holds the properties that no field does.")
	fields.Id("Extra").Map(jen.String()).Add(g.element(d.Extra)).Tag(withNullDepths(tags{"json": "-", "tangram": "extra"}, d.Extra))
}

func (g *generator) emitUnion(fields *jen.Group, d *model.Decl) {
	names := variantNames(d)
	for i, v := range d.Variants {
		field := comment{}.quote(v.Doc).above(fields).Id(names[i])
		if !canBeNil(v.Type) {
			field.Op("*")
		}
		field.Add(g.bare(v.Type)).Tag(variantTags(v))
	}
	unknown := tags{"tangram": "unknown"}
	if d.Tag != "" {
		unknown["tag"] = d.Tag
	}
	fields.Line().Comment("// Unknown holds a value that is none of the above.")
	fields.Id("Unknown").Add(rawJSON()).Tag(unknown)
}

func variantTags(v *model.Variant) tags {
	t := tags{"tangram": "variant"}
	if len(v.Tags) > 0 {
		values := make([]ir.Value, len(v.Tags))
		for i, tag := range v.Tags {
			values[i] = ir.ValueOf(tag)
		}
		t["tags"] = tagList(values)
	}
	if enum := v.Type.Schema.Enum; len(enum) > 0 {
		t["enum"] = tagList(enum)
	}
	return withNullDepths(t, elementOf(v.Type))
}

// tagList writes values with commas between them or, where that would be
// ambiguous, as a JSON array.
func tagList(values []ir.Value) string {
	var texts, literals []string
	plain := true
	for _, v := range values {
		text, _ := v.Text()
		plain = plain && text != "" && text[0] != '[' && !strings.Contains(text, ",")
		texts, literals = append(texts, text), append(literals, string(v))
	}
	if plain {
		return strings.Join(texts, ",")
	}
	return "[" + strings.Join(literals, ",") + "]"
}

func (g *generator) emitCodec(f *jen.File, name string) {
	f.Line().Func().Params(jen.Id("v").Id(name)).Id("MarshalJSON").Params().Params(jen.Index().Byte(), jen.Error()).
		Values(jen.Return(g.tangram("Marshal").Call(jen.Id("v"))))
	f.Func().Params(jen.Id("v").Op("*").Id(name)).Id("UnmarshalJSON").Params(jen.Id("b").Index().Byte()).Error().
		Values(jen.Return(g.tangram("Unmarshal").Call(jen.Id("b"), jen.Id("v")))).Line()
}

func (g *generator) emitValues(f *jen.File, d *model.Decl) {
	name := g.names.types[d]
	comment{}.say(fmt.Sprintf("The known values of [%s].", name)).above(f.Group).Const().DefsFunc(func(constants *jen.Group) {
		for _, v := range d.Values {
			if value := constant(d.Base, v.JSON); value != "" {
				constants.Id(g.names.values[v]).Id(name).Op("=").Id(value)
			}
		}
	})
}

// constant returns a value as Go writes it, or "" if the type cannot hold it.
func constant(t *model.Type, v ir.Value) string {
	if text, ok := v.Text(); ok != (t.Kind == model.String) {
		return ""
	} else if ok {
		return strconv.Quote(text)
	}
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return strconv.FormatInt(n, 10)
	}
	x, err := strconv.ParseFloat(string(v), 64)
	if err != nil || t.Kind == model.Integer && (x != math.Trunc(x) || math.Abs(x) > 1<<53) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// hasZero reports whether an enum's zero value is one of its members, so that
// it cannot stand for an absent one.
func hasZero(d *model.Decl) bool {
	return slices.ContainsFunc(d.Values, func(v *model.Value) bool {
		value := constant(d.Base, v.JSON)
		return value == `""` || value == "0" || value == "-0"
	})
}
