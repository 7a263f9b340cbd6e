package golang

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

func (f *file) emitDecl(d *model.Decl) {
	name := f.names.types[d]
	f.declare(declDoc(f.doc(), name, d).quote(d.Doc).quote(d.Example).deprecated(d.Deprecated), "type ", name, " ")
	switch d.Form {
	case model.Struct:
		f.emitStruct(d)
		f.emitCodec(name)
	case model.Union:
		f.emitUnion(d)
		f.emitCodec(name)
	case model.Enum:
		f.Line(f.typeName(d.Base))
		f.emitValues(name, d)
	case model.Alias:
		f.Line(f.typeName(d.Base))
	}
}

// declDoc says where in the source a type comes from, and how it is used.
func declDoc(doc *comment, name string, d *model.Decl) *comment {
	origin := " is the schema "
	if d.Name.Rank == model.Anonymous {
		origin = " is the type of "
	}
	doc.say(name, origin, inert(strings.Join(d.Name.Parts, ".")), ".")
	switch d.Form {
	case model.Union:
		return doc.also("At most one of its fields is set.")
	case model.Enum:
		return doc.also("A response may hold a value that has no constant.")
	}
	return doc
}

func variantNames(d *model.Decl) []string {
	scope := model.NewScope(exported, "Unknown", "MarshalJSON", "UnmarshalJSON")
	return model.SettleEach(scope, d.Variants, func(v *model.Variant) model.Name { return v.Name })
}

func (f *file) emitStruct(d *model.Decl) {
	f.Line("struct {")
	f.emitFields(d.Fields, f.names.structFields)
	if len(d.Fields) > 0 {
		f.endRows("\n")
	}
	f.Line("\t// Extra holds the properties that no field does.")
	f.Line("\tExtra map[string]", f.elementName(d.Extra), " ", tags{json: "-", tangram: "extra", null: nullDepths(d.Extra)}.literal(), "\n}")
}

func (f *file) emitUnion(d *model.Decl) {
	f.Line("struct {")
	for i, name := range variantNames(d) {
		v := d.Variants[i]
		f.row(f.doc().quote(v.Doc), row{name, f.nilableName(v.Type), variantTags(v).literal()})
	}
	f.endRows("\n\t// Unknown holds a value that is none of the above.\n")
	f.Line("\tUnknown ", f.rawJSON(), " ", tags{tangram: "unknown", tag: d.Tag}.literal(), "\n}")
}

func variantTags(v *model.Variant) tags {
	values := make([]ir.Value, len(v.Tags))
	for i, tag := range v.Tags {
		values[i] = ir.ValueOf(tag)
	}
	return tags{tangram: "variant", tags: tagList(values), enum: tagList(v.Type.Schema.Enum), null: nullDepths(elementOf(v.Type))}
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

// emitCodec puts a method on one line where gofmt would leave it there.
func (f *file) emitCodec(name string) {
	const longestInMarshal, longestInUnmarshal = 35, 29
	start, end := " { ", " }"
	if len(name) > longestInMarshal {
		start, end = " {\n\t", "\n}"
	} else if len(name) <= longestInUnmarshal {
		start = "  { " // aligned with the next
	}
	f.Line("\nfunc (v ", name, ") MarshalJSON() ([]byte, error)", start, "return ", f.tangram("Marshal(v)"), end)
	start, end = " { ", " }"
	if len(name) > longestInUnmarshal {
		start, end = " {\n\t", "\n}"
	}
	f.Line("func (v *", name, ") UnmarshalJSON(b []byte) error", start, "return tangram.Unmarshal(b, v)", end)
}

func (f *file) emitValues(name string, d *model.Decl) {
	rows := make([]row, 0, len(d.Values))
	for _, v := range d.Values {
		if value := constant(d.Base, v.JSON); value != "" {
			rows = append(rows, row{name: f.names.values[v], rest: name + " = " + value})
		}
	}
	f.constants(f.doc().say("The known values of [", name, "]."), rows)
}

// constant returns a value as Go writes it, or "" if the type cannot hold it.
func constant(t *model.Type, v ir.Value) string {
	if text, ok := v.Text(); ok != (t.Kind == model.String) {
		return ""
	} else if ok {
		return quote(text)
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
		if d.Base.Kind == model.String {
			return v.JSON == `""`
		}
		value := constant(d.Base, v.JSON)
		return value == "0" || value == "-0"
	})
}
