package typescript

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A result is what JSON.parse made of it, with no pass of ours, unless its type
// holds an integer that may come in quotes, or a decimal. Then the method has a
// refiner, which visits only those places.

// refinersModule has a name that no resource can have.
const refinersModule = "_refiners"

// refiners writes the expressions that refine results.
type refiners struct {
	names    map[*model.Decl]string // of the types
	quoted   map[*model.Decl]bool   // holds an integer that may come in quotes
	decimals map[*model.Decl]bool
}

func newRefiners(api *model.API, names *identifiers) *refiners {
	return &refiners{names.types, holders(api.Decls, mayBeQuoted), holders(api.Decls, (*model.Type).IsDecimal)}
}

func mayBeQuoted(t *model.Type) bool {
	return t.Kind == model.Integer && (isWide(t) || t.Schema.Quoted)
}

// holders returns the types of results that hold, at any depth, a type that passes test.
func holders(decls []*model.Decl, test func(*model.Type) bool) map[*model.Decl]bool {
	received := slices.DeleteFunc(slices.Clone(decls), func(d *model.Decl) bool { return !d.Out || d.Form == model.Enum })
	return model.Holders(received, heldTypes, func(d *model.Decl) bool { return slices.ContainsFunc(heldTypes(d), test) })
}

// ofMethod returns the members that give a method's binding its refiners.
func (r *refiners) ofMethod(m *model.Method, qualifier string) (members []string) {
	if result := r.whole(m.Result, qualifier); result != "" {
		members = append(members, "refineResult: "+result)
	}
	if m.Stream != nil {
		if item := r.whole(m.Stream.Item, qualifier); item != "" {
			members = append(members, "refineEvent: "+item)
		}
	}
	if m.Wait != nil {
		if result := r.whole(m.Wait.Result, qualifier); result != "" {
			members = append(members, "refineWaited: "+result)
		}
	}
	return members
}

// whole returns the refiner of a result or an event, or "" if it needs none.
func (r *refiners) whole(t *model.Type, qualifier string) string {
	if t == nil {
		return ""
	}
	refiner := r.ofType(t, qualifier)
	if inner := t.Innermost(); r.decimals[inner.Decl] || inner.IsDecimal() && inner != t {
		return "tangram.withDigits(" + refiner + ")"
	}
	return refiner
}

// ofType returns what reads the quoted integers in a value, or "" if it has none.
func (r *refiners) ofType(t *model.Type, qualifier string) string {
	switch {
	case mayBeQuoted(t):
		return "tangram.quotedInteger"
	case t.Kind == model.Named && r.quoted[t.Decl]:
		return qualifier + "$" + r.names[t.Decl]
	case t.Elem != nil:
		if each := r.ofType(t.Elem, qualifier); each != "" {
			return "tangram.refineEach(" + each + ")"
		}
	}
	return ""
}

func (r *refiners) ofDecl(d *model.Decl) string {
	switch d.Form {
	case model.Struct:
		return r.ofStruct(d)
	case model.Union:
		variants := make([]string, len(d.Variants))
		for i, v := range d.Variants {
			variants[i] = r.ofVariant(v)
		}
		return "tangram.refineUnion(" + quote(d.Tag) + ", " + array(slices.DeleteFunc(variants, isEmpty), verbatim) + ")"
	}
	return r.ofType(d.Base, "")
}

func (r *refiners) ofStruct(d *model.Decl) string {
	var fields, declared []string
	for _, f := range d.Fields {
		declared = append(declared, f.Wire)
		if refiner := r.ofType(f.Type, ""); refiner != "" {
			fields = append(fields, "["+quote(f.Wire)+", "+refiner+"]")
		}
	}
	rest := r.ofType(d.Extra, "")
	if rest != "" {
		rest = ", tangram.refineEach(" + rest + ", " + array(declared, quote) + ")"
	}
	return "tangram.refineFields(" + array(fields, verbatim) + rest + ")"
}

// ofVariant describes a choice of a union, unless it is of a kind that holds no text.
func (r *refiners) ofVariant(v *model.Variant) string {
	t, refiner := v.Type, r.ofType(v.Type, "")
	if t.Is(model.Alias) || t.Is(model.Enum) {
		t = t.Decl.Base
	}
	kind := "any"
	switch {
	case t.Kind == model.String || t.Kind == model.DateTime || t.Kind == model.File || mayBeQuoted(t):
		kind = "string"
	case t.Kind == model.List:
		kind = "array"
	case t.Kind == model.Map || t.Is(model.Struct):
		kind = "object"
	case t.Kind != model.Any && t.Kind != model.Named:
		return ""
	}
	members := []string{"type: " + quote(kind)}
	if len(v.Tags) > 0 {
		members = append(members, "tags: "+array(v.Tags, quote))
	} else if t.Is(model.Struct) && len(t.Schema.Required) > 0 {
		members = append(members, "required: "+array(t.Schema.Required, quote))
	}
	if refiner != "" {
		members = append(members, "refine: "+refiner)
	}
	return "{ " + strings.Join(members, ", ") + " }"
}

func isEmpty(text string) bool { return text == "" }

func verbatim(expression string) string { return expression }

func (g *generator) emitRefiners(s *source) {
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";\n")
	for _, d := range g.api.Decls {
		if g.refiners.quoted[d] {
			s.line("export const $", g.names.types[d], ": tangram.Refine = /* @__PURE__ */ tangram.lazily(() => ", g.refiners.ofDecl(d), ");")
		}
	}
	s.line("\nexport const refiners: tangram.Refiners = () => ({")
	for _, m := range g.refined {
		s.line("  ", quote(m.Key), ": { ", strings.Join(g.refiners.ofMethod(m, ""), ", "), " },")
	}
	s.line("});")
}
