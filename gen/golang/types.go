package golang

import "github.com/tangram-gen/tangram-gen/gen/model"

// A printer writes types and values, for a file of the client or for an example outside its package.
type printer struct {
	*generator
	qualifier string     // in an example, the package's name and a dot
	imported  *importSet // what the text needs
}

// typeName returns a type without regard to null.
func (p printer) typeName(t *model.Type) string {
	switch t.Kind {
	case model.Named:
		return p.qualifier + p.names.types[t.Decl]
	case model.Boolean:
		return "bool"
	case model.Integer:
		return "int64"
	case model.Number:
		if t.IsDecimal() {
			p.imported.json = true
			return "json.Number"
		}
		return "float64"
	case model.String:
		return "string"
	case model.DateTime:
		p.imported.time = true
		return "time.Time"
	case model.File:
		return p.tangram("File")
	case model.List:
		return "[]" + p.elementName(t.Elem)
	case model.Map:
		return "map[string]" + p.elementName(t.Elem)
	case model.Own:
		return p.ownName(t.Schema)
	}
	return p.rawJSON()
}

func (p printer) rawJSON() string {
	p.imported.json = true
	return "json.RawMessage"
}

// tangram refers to a name that the runtime exports.
func (p printer) tangram(name string) string {
	p.imported.runtime = true
	return "tangram." + name
}

func asElement(t *model.Type) *model.Field { return &model.Field{Type: t, Required: true} }

// elementName returns the type of a list's or a map's values.
func (p printer) elementName(t *model.Type) string { return p.fieldTypeName(asElement(t)) }

// fieldTypeName returns the type in which a field holds its value.
func (p printer) fieldTypeName(f *model.Field) string {
	switch name, how := p.typeName(f.Type), p.layout.holding(f); how {
	case inNullable:
		return p.tangram("Nullable[") + name + "]"
	case inClearable:
		return p.tangram("Clearable[") + name + "]"
	case byPointer:
		return "*" + name
	default:
		return name
	}
}

// nilableName returns a type that is nil when it has no value.
func (p printer) nilableName(t *model.Type) string {
	if canBeNil(t) {
		return p.typeName(t)
	}
	return "*" + p.typeName(t)
}
