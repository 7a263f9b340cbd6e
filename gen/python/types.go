package python

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A direction is the way that a value travels. It is also the package that holds such types.
type direction string

const (
	sent     direction = "params" // TypedDicts, and enums that are closed
	received direction = "models" // Pydantic models, and enums that are open
)

// A typeWriter writes annotations in one file.
type typeWriter struct {
	*file
	direction direction
	refer     func(*model.Decl) string
}

func (w typeWriter) annotation(t *model.Type) string {
	return strings.Join(w.appendChoices(make([]string, 0, 3), t), " | ")
}

// optional returns the annotation of what may also be None.
func (w typeWriter) optional(t *model.Type) string {
	if t.Nullable || t.Kind == model.Any {
		return w.annotation(t)
	}
	return w.annotation(t) + " | None"
}

// appendChoices adds the members of the union that a type is written as.
func (w typeWriter) appendChoices(choices []string, t *model.Type) []string {
	choices = w.appendBare(choices, t)
	if t.Clearable {
		choices = append(choices, w.use("typing", "Literal")+`[""]`)
	}
	if t.Nullable {
		choices = append(choices, "None")
	}
	return choices
}

func (w typeWriter) appendBare(choices []string, t *model.Type) []string {
	switch {
	case t.Kind == model.Named && isInlined(t.Decl):
		return append(choices, w.enum(t.Decl)...)
	case (t.Is(model.Struct) || t.Is(model.Union)) && w.direction == sent:
		return append(choices, w.sentObject(t.Decl)...)
	case t.Kind == model.Named:
		return append(choices, w.refer(t.Decl))
	case t.Kind == model.DateTime && w.direction == sent:
		return append(choices, w.use("datetime", "datetime"), w.builtin("str"))
	case t.Kind == model.Boolean:
		return append(choices, w.builtin("bool"))
	case t.Kind == model.Integer:
		return append(choices, w.builtin("int"))
	case t.Kind == model.Number && w.direction == sent:
		return append(choices, w.builtin("float"), w.use("decimal", "Decimal"))
	case t.IsDecimal():
		return append(choices, w.fromModels("Decimal"))
	case t.Kind == model.Number:
		return append(choices, w.builtin("float"))
	case t.Kind == model.String && w.direction == sent:
		return w.appendSentText(choices, t.Schema.Format)
	case t.Kind == model.String:
		return append(choices, w.builtin("str"))
	case t.Kind == model.Map && t.Elem.Kind == model.Any && w.direction == sent:
		return append(choices, w.input(t), w.fromParams("AnyModel"))
	case w.direction == sent:
		return append(choices, w.input(t))
	}
	return append(choices, w.output(t))
}

// appendSentText adds what may be given for a string: a str, and Python's own type for its format.
func (w typeWriter) appendSentText(choices []string, format string) []string {
	switch format {
	case "uuid", "uuid1", "uuid3", "uuid4", "uuid5", "uuid6", "uuid7", "uuid8", "guid":
		return append(choices, w.use("uuid", "UUID"), w.builtin("str"))
	case "date", "time":
		return append(choices, w.use("datetime", format), w.builtin("str"))
	case "decimal":
		return append(choices, w.use("decimal", "Decimal"), w.builtin("str"))
	}
	return append(choices, w.builtin("str"))
}

// sentObject returns what may be given for an object or a union: its own type, and what a call returned for it.
func (w typeWriter) sentObject(d *model.Decl) []string {
	choices := []string{w.refer(d)}
	if d.Out && d.Form == model.Struct {
		choices = append(choices, resultWriter(w.file).refer(d))
	}
	for _, read := range w.g.trips.models[d] {
		choices = append(choices, resultWriter(w.file).refer(read))
	}
	if d.Form == model.Struct && d.IsOpen() { // a TypedDict has no way to take the keys that it does not declare
		choices = append(choices, w.mapping(w.builtin("object")))
	}
	return choices
}

func (w typeWriter) input(t *model.Type) string {
	switch t.Kind {
	case model.File:
		return w.fromParams("Upload")
	case model.List:
		if kind := t.Elem.Kind; kind == model.Named || kind == model.List || kind == model.Map {
			// Through a protocol, pyright does not take a dict display for a TypedDict.
			return w.use("collections.abc", "Sequence") + "[" + w.annotation(t.Elem) + "]"
		}
		return w.fromParams("Items") + "[" + w.annotation(t.Elem) + "]"
	case model.Map:
		if w.g.patched[t] {
			return w.mapping(w.optional(t.Elem))
		}
		return w.mapping(w.annotation(t.Elem))
	default:
		return w.builtin("object")
	}
}

func (w typeWriter) mapping(value string) string {
	return w.use("collections.abc", "Mapping") + "[" + w.builtin("str") + ", " + value + "]"
}

func (w typeWriter) output(t *model.Type) string {
	switch t.Kind {
	case model.File:
		return w.builtin("str")
	case model.DateTime:
		return w.fromModels("DateTime")
	case model.List:
		return w.builtin("list") + "[" + w.annotation(t.Elem) + "]"
	case model.Map:
		return w.builtin("dict") + "[" + w.builtin("str") + ", " + w.annotation(t.Elem) + "]"
	default:
		return w.fromModels("JsonValue")
	}
}

func (f *file) fromModels(name string) string { return f.use(f.runtime("sdk.models"), name) }

func (f *file) fromParams(name string) string { return f.use(f.runtime("sdk.params"), name) }

// isInlined reports whether an enum is written out wherever it is used. It must
// then be short, and fit to stand inside a quoted annotation.
func isInlined(d *model.Decl) bool {
	const most = 8
	return d.Form == model.Enum && d.Name.Rank == model.Anonymous && len(d.Values) <= most &&
		!slices.ContainsFunc(d.Values, func(v *model.Value) bool {
			text, _ := v.JSON.Text()
			return needsEscapes(text) || strings.Contains(text, "'")
		})
}

func (w typeWriter) enum(d *model.Decl) []string {
	literals := literalsOf(d)
	if literals == nil {
		return w.appendBare(nil, d.Base)
	}
	list := "[" + strings.Join(literals, ", ") + "]"
	if !isInlined(d) && len(list) > lineWidth*2/3 {
		list = bracketed("", "[", literals, "]")
	}
	choices := []string{w.use("typing", "Literal") + list}
	switch sentBack := d.In && d.Out || w.g.trips.enums[d]; {
	case d.Schema.OpenEnum, !sentBack && w.direction == received:
		return w.appendBare(choices, d.Base)
	case !sentBack:
		return choices
	case d.Base.Kind == model.Integer:
		return append(choices, w.fromParams("UnknownInt"))
	}
	return append(choices, w.fromParams("UnknownStr"))
}

// literalsOf returns nil if some value is not one that Literal takes.
func literalsOf(d *model.Decl) []string {
	literals := make([]string, len(d.Values))
	for i, v := range d.Values {
		text, isText := v.JSON.Text()
		switch {
		case isText:
			literals[i] = quote(text)
		case d.Base.Kind == model.Integer && strings.Trim(string(v.JSON), "-0123456789") == "":
			literals[i] = string(v.JSON)
		default:
			return nil
		}
	}
	return literals
}

// A decimalSet has the declarations that hold a decimal at some depth. Only a
// result that does is parsed in the slower way that keeps every digit.
type decimalSet map[*model.Decl]bool

func findDecimals(decls []*model.Decl) decimalSet {
	return model.Holders(decls, (*model.Decl).Types, func(d *model.Decl) bool {
		return slices.ContainsFunc(d.Types(), func(t *model.Type) bool { return t.Innermost().IsDecimal() })
	})
}

// argument returns what a method whose result has the type adds to its call of the runtime.
func (set decimalSet) argument(t *model.Type) string {
	if inner := t.Innermost(); inner.IsDecimal() || set[inner.Decl] {
		return ", decimals=True"
	}
	return ""
}

// patchedMaps are the types that a merge patch reaches outside arrays. In a map among them, None removes a key.
type patchedMaps map[*model.Type]bool

func findPatchedMaps(api *model.API) patchedMaps {
	patched := patchedMaps{}
	for _, m := range api.Methods() {
		if body := m.Binding.Body; body == nil || !body.IsMergePatch() {
			continue
		}
		for _, p := range m.Params {
			if place := placeOf(p); place == ir.InField || place == ir.InBody {
				patched.add(p.Type)
			}
		}
	}
	return patched
}

func (patched patchedMaps) add(t *model.Type) {
	if t == nil || patched[t] || t.Kind == model.List {
		return
	}
	patched[t] = true
	patched.add(t.Elem)
	if t.Decl != nil {
		for _, held := range t.Decl.Types() {
			patched.add(held)
		}
	}
}
