package golang

import (
	"bytes"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A getterWriter adds getters to the end of a formatted file. It writes them as gofmt would, since
// a large API has tens of thousands, and formatting those would double the time of generation.
type getterWriter struct {
	printer
	file *jen.File // which has named the imports
	out  *bytes.Buffer
}

// A member is a field of a struct or a variant of a union.
type member struct {
	name       string
	typ        *model.Type
	how        holding
	deprecated bool
}

// writeGetters gives each member of a type that responses hold a method that is safe to call on nil.
func (w getterWriter) writeGetters(d *model.Decl) error {
	if !d.Out {
		return nil
	}
	members := w.members(d)
	for i, name := range getterNames(members) {
		if err := w.writeGetter(w.names.types[d], name, members[i]); err != nil {
			return err
		}
	}
	return nil
}

func (g *generator) members(d *model.Decl) (members []member) {
	for i, name := range structFieldNames(d) {
		f := d.Fields[i]
		m := member{name, f.Type, holdingOf(f), f.Deprecated}
		if g.layout.indirect[f] {
			m.how = byPointer
		}
		members = append(members, m)
	}
	for i, name := range variantNames(d) {
		m := member{name: name, typ: d.Variants[i].Type}
		if !canBeNil(m.typ) {
			m.how = byPointer
		}
		members = append(members, m)
	}
	return members
}

// getterNames puts Get before each member's name. One that a field already has gains the word Value.
func getterNames(members []member) []string {
	names, fields := make([]string, len(members)), make(map[string]bool, len(members))
	for i, m := range members {
		names[i], fields[m.name] = "Get"+m.name, true
	}
	for i, name := range names {
		for fields[name] || name != names[i] && slices.Contains(names, name) {
			name += "Value"
		}
		names[i] = name
	}
	return names
}

func (w getterWriter) writeGetter(owner, name string, m member) error {
	result, err := w.resultName(m.typ)
	if err != nil {
		return err
	}
	if m.deprecated {
		w.write("\n// Deprecated: The API marks this as deprecated.")
	}
	condition, statement := getterBody(m)
	w.write("\nfunc (v *", owner, ") ", name, "() (value ", result, ") {\n\tif ", condition, " {\n\t\t", statement, "\n\t}\n\treturn\n}\n")
	return nil
}

// isChained reports whether a getter returns a pointer, on which the next getter is called.
func isChained(t *model.Type) bool { return t.Is(model.Struct) || t.Is(model.Union) }

// getterBody returns the statement that sets the result, and the condition under which it runs.
func getterBody(m member) (condition, statement string) {
	field, wrapped := "v."+m.name, m.how == inNullable || m.how == inClearable
	switch chained := isChained(m.typ); {
	case wrapped && chained:
		return "v != nil", "if held, ok := " + field + ".Get(); ok {\n\t\t\tvalue = &held\n\t\t}"
	case wrapped:
		return "v != nil", "value, _ = " + field + ".Get()"
	case m.how == byPointer && !chained:
		return "v != nil && " + field + " != nil", "value = *" + field
	case m.how == byValue && chained:
		return "v != nil", "value = &" + field
	}
	return "v != nil", "value = " + field
}

func (w getterWriter) resultName(t *model.Type) (string, error) {
	if isChained(t) {
		return "*" + w.typeName(t), nil
	}
	if t.Innermost().Kind != model.Own {
		return w.typeName(t), nil
	}
	var name bytes.Buffer // only the file knows what it calls the user's package
	err := jen.Var().Id("_").Add(w.bare(t)).RenderWithFile(&name, w.file)
	return string(bytes.TrimPrefix(name.Bytes(), []byte("var _ "))), err
}

func (w getterWriter) write(pieces ...string) {
	for _, piece := range pieces {
		w.out.WriteString(piece)
	}
}
