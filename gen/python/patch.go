package python

import (
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// patchedMaps are the types that a merge patch reaches outside arrays. In a map among them, None removes a key.
type patchedMaps map[*model.Type]bool

func findPatchedMaps(api *model.API) patchedMaps {
	patched := patchedMaps{}
	for _, r := range api.Resources {
		for _, m := range r.Methods() {
			if body := m.Binding.Body; body == nil || !body.IsMergePatch() {
				continue
			}
			for _, p := range m.Params {
				if place := placeOf(p); place == ir.InField || place == ir.InBody {
					patched.add(p.Type)
				}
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
	if t.Decl == nil {
		return
	}
	patched.add(t.Decl.Base)
	for _, f := range t.Decl.Fields {
		patched.add(f.Type)
	}
	for _, v := range t.Decl.Variants {
		patched.add(v.Type)
	}
}
