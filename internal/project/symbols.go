package project

import (
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/diff"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// NewSide returns g with the identifiers that its clients have, ready to be compared.
// Languages differ in casing, but hardly in which names clash, so one stands for all.
func NewSide(g *ir.Graph, policies map[string]diff.Policy) diff.Side {
	api := model.New(g)
	side := diff.Side{Graph: g, Policies: policies, Members: map[string]diff.Identifiers{}, Params: map[string]diff.Identifiers{}}
	side.Types = identifiers(api.Decls, func(d *model.Decl) string { return d.ID }, func(d *model.Decl) model.Name { return d.Name })
	for _, d := range api.Decls {
		side.Members[d.ID] = fieldIdentifiers(d.Fields)
		if d.Form == model.Enum {
			side.Members[d.ID] = identifiers(d.Values, func(v *model.Value) string { return string(v.JSON) }, func(v *model.Value) model.Name { return v.Name })
		}
	}
	for _, r := range api.Resources {
		for _, m := range r.Methods() {
			side.Params[m.Key] = fieldIdentifiers(m.Params)
		}
	}
	return side
}

func fieldIdentifiers(fields []*model.Field) diff.Identifiers {
	return identifiers(fields, func(f *model.Field) string { return f.Wire }, func(f *model.Field) model.Name { return f.Name })
}

func identifiers[T any](things []T, key func(T) string, name func(T) model.Name) diff.Identifiers {
	pascal := func(prefix string, parts []string) string { return prefix + words.Pascal(parts) }
	settled := diff.Identifiers{}
	for i, identifier := range model.SettleEach(model.NewScope(pascal), things, name) {
		settled[key(things[i])] = identifier
	}
	return settled
}
