package golang

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

type tags = map[string]string

// A holding is how a field holds its value, which is how it tells an absent one
// from null and from zero.
type holding uint8

const (
	byValue holding = iota
	byPointer
	inNullable
	inClearable
)

// mayBeAbsent is also true of a required writeOnly property: no response has
// it, and a fetched value that is sent back must not gain an empty password.
func mayBeAbsent(f *model.Field) bool { return !f.Required || f.WriteOnly }

func holdingOf(f *model.Field) holding {
	t, absent := f.Type, mayBeAbsent(f)
	isText := t.Is(model.Enum) && t.Decl.Base.Kind == model.String
	switch {
	case t.Clearable && !isText:
		return inClearable
	case t.Nullable && absent:
		return inNullable
	case canBeNil(t) || t.Is(model.Union):
		return byValue
	case t.Nullable, absent && (!t.Is(model.Enum) || t.Clearable || hasZero(t.Decl)):
		return byPointer
	}
	return byValue
}

func canBeNil(t *model.Type) bool {
	return t.Kind == model.Any || t.Kind == model.List || t.Kind == model.Map || t.Is(model.Alias)
}

func fieldNames(fields []*model.Field, reserved ...string) []string {
	return model.SettleEach(model.NewScope(exported, reserved...), fields, func(f *model.Field) model.Name { return f.Name })
}

func (g *generator) emitFields(group *jen.Group, fields []*model.Field, names []string) {
	for i, f := range fields {
		fieldDoc(f).above(group).Id(names[i]).Add(g.fieldType(f)).Tag(fieldTags(f))
	}
}

func fieldDoc(f *model.Field) comment {
	const longestDefault = 80
	var notes []string
	if f.ReadOnly {
		notes = append(notes, "Read-only: it is never sent.")
	}
	if f.WriteOnly && f.Required {
		notes = append(notes, "Required in a request.")
	}
	if f.Default != "" && !f.Required && len(f.Default) <= longestDefault {
		notes = append(notes, "The default is "+inert(string(f.Default))+".")
	}
	doc := comment{}.quote(f.Doc).quote(f.Example)
	if len(notes) > 0 {
		doc = doc.say(strings.Join(notes, " "))
	}
	return doc.deprecated(f.Deprecated)
}

func (g *generator) fieldType(f *model.Field) *jen.Statement {
	t, how := g.bare(f.Type), holdingOf(f)
	if how == byPointer || g.layout.indirect[f] {
		t = jen.Op("*").Add(t)
	}
	switch how {
	case inNullable:
		return g.tangram("Nullable").Types(t)
	case inClearable:
		return g.tangram("Clearable").Types(t)
	}
	return t
}

func fieldTags(f *model.Field) tags {
	how := holdingOf(f)
	var option string
	switch {
	case mayBeAbsent(f), how == inClearable:
		option = "omitzero"
	case f.Type.Nullable && how == byValue:
		option = "nullable"
	case f.ReadOnly && f.Type.Is(model.Union): // a request leaves it empty
		option = "omitzero"
	}
	t := tags{"json": f.Wire}
	switch {
	case !fitsJSONTag(f.Wire):
		t["json"], t["name"] = "-", f.Wire
	case option == "omitzero":
		t["json"], option = f.Wire+",omitzero", ""
	}
	if option != "" {
		t["tangram"] = option
	}
	return withNullDepths(t, elementOf(f.Type))
}

// withNullDepths tells the runtime at which depths of a field's lists and maps a nil one is null, given the type at depth 1.
func withNullDepths(t tags, element *model.Type) tags {
	const deepest = 64 // which ends a list that contains itself
	var depths []string
	for depth := 1; element != nil && depth <= deepest; depth++ {
		if element.Nullable && canBeNil(element) {
			depths = append(depths, strconv.Itoa(depth))
		}
		element = elementOf(element)
	}
	if depths != nil {
		t["null"] = strings.Join(depths, ",")
	}
	return t
}

// elementOf returns the type of a list's or a map's values, or nil.
func elementOf(t *model.Type) *model.Type {
	if t.Is(model.Alias) {
		return t.Decl.Base.Elem
	}
	return t.Elem
}

// fitsJSONTag reports whether encoding/json reads name from a tag as it is.
func fitsJSONTag(name string) bool {
	return name != "" && name != "-" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

// element returns the type of a list's or a map's values.
func (g *generator) element(t *model.Type) *jen.Statement {
	return g.fieldType(&model.Field{Type: t, Required: true})
}

// bare returns a type without regard to null.
func (g *generator) bare(t *model.Type) *jen.Statement {
	switch t.Kind {
	case model.Boolean:
		return jen.Bool()
	case model.Integer:
		return jen.Int64()
	case model.Number:
		if t.IsDecimal() {
			return jen.Qual("encoding/json", "Number")
		}
		return jen.Float64()
	case model.String:
		return jen.String()
	case model.DateTime:
		return jen.Qual("time", "Time")
	case model.File:
		return g.tangram("File")
	case model.List:
		return jen.Index().Add(g.element(t.Elem))
	case model.Map:
		return jen.Map(jen.String()).Add(g.element(t.Elem))
	case model.Own:
		return g.own.code(t.Schema, g.importPath)
	case model.Named:
		return jen.Id(g.names.types[t.Decl])
	}
	return rawJSON()
}

func rawJSON() *jen.Statement { return jen.Qual("encoding/json", "RawMessage") }
