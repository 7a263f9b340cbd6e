package python

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// findEditable returns the model that each method takes as `body`, in place of
// the fields of a flattened body, so that what a read returned can be sent back.
func findEditable(api *model.API) map[*model.Method]*model.Decl {
	models, readAt := map[string]*model.Decl{}, map[string]*model.Decl{}
	for _, d := range api.Decls {
		if d.Form == model.Struct && d.Out {
			models[d.ID] = d
		}
	}
	var writes []*model.Method
	for _, r := range api.Resources {
		for _, m := range r.Methods() {
			if takesBody(m) {
				writes = append(writes, m)
			} else if m.Binding.Method == http.MethodGet && m.Result != nil && m.Result.Is(model.Struct) {
				readAt[m.Binding.Path] = m.Result.Decl
			}
		}
	}
	editable := map[*model.Method]*model.Decl{}
	for _, m := range writes {
		own, read := models[m.Binding.Body.Schema.Ref], readAt[m.Binding.Path]
		edits := m.Binding.Method == http.MethodPut || m.Binding.Method == http.MethodPatch
		if own != nil && (edits || own == read) {
			editable[m] = own
		} else if edits && read != nil && hasRequiredFields(read, m.Binding) {
			editable[m] = read
		}
	}
	return editable
}

// takesBody reports whether a method has a flattened body, and the keyword `body` is free.
func takesBody(m *model.Method) bool {
	body := m.Binding.Body
	return body != nil && body.Flat && body.Schema != nil && len(m.Params) > 0 && !m.OnlyStreams() && !slices.Contains(keywords(m), "body")
}

func hasRequiredFields(d *model.Decl, b *ir.Binding) bool {
	return !slices.ContainsFunc(b.Inputs, func(in *ir.Input) bool {
		return in.In == ir.InField && in.Required && !slices.ContainsFunc(d.Fields, func(f *model.Field) bool { return f.Wire == in.Wire })
	})
}

// writeOverloads shows checkers a method's two forms: with the body's fields, and with a model as the body.
func writeOverloads(f *file, kind flavour, m method, signature, returns string) {
	inputs := typeWriter{f, sent, func(d *model.Decl) string { return f.use(f.own(""), "params") + "." + f.g.names.types[d] }}
	others := []string{"self", "*", "body: " + resultWriter(f).refer(f.g.editable[m.Method])}
	for i, p := range m.Params {
		switch {
		case slices.ContainsFunc(m.Binding.Inputs, func(in *ir.Input) bool { return in.Name == p.Wire && in.In == ir.InField }):
		case p.Required:
			others = append(others, m.keywords[i]+": "+inputs.annotation(p.Type))
		default:
			others = append(others, m.keywords[i]+": "+inputs.optional(p.Type)+" = ...")
		}
	}
	for _, parameters := range []string{signature, "\n        " + strings.Join(others, ", ") + "\n    "} {
		f.line("    @", f.use("typing", "overload"), "\n    ", kind.def, m.name, "(", parameters, ") -> ", returns, ": ...")
	}
	f.line("    @", f.use(f.runtime("sdk.resource"), "also_takes_body"))
}
