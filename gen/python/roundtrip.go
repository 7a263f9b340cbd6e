package python

import (
	"net/http"
	"slices"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// roundTrips say where a request takes what a read returned, so that checkers let it be edited and sent back.
type roundTrips struct {
	// bodies has the model that a method takes as `body`, in place of the fields of a flattened body.
	bodies map[*model.Method]*model.Decl
	// models has, for an object or a union of a write, the types that the read of the same resource has in its place.
	models map[*model.Decl][]*model.Decl
	// enums are those on either side of such a pair.
	enums map[*model.Decl]bool

	keywords *model.FieldScope
	received map[*model.Decl]map[string]*model.Type // what receivedTypes has returned
}

func findRoundTrips(api *model.API, keywords *model.FieldScope) roundTrips {
	trips := roundTrips{
		bodies: map[*model.Method]*model.Decl{}, models: map[*model.Decl][]*model.Decl{}, enums: map[*model.Decl]bool{},
		keywords: keywords, received: map[*model.Decl]map[string]*model.Type{},
	}
	received, readAt := map[string]*model.Decl{}, map[string]*model.Type{}
	for _, d := range api.Decls {
		if d.Form == model.Struct && d.Out {
			received[d.ID] = d
		}
	}
	var writes []*model.Method
	for _, m := range api.Methods() {
		if m.Binding.Method == http.MethodGet {
			readAt[m.Binding.Path] = m.Result
		} else if body := m.Binding.Body; body != nil && body.Schema != nil {
			writes = append(writes, m)
		}
	}
	for _, m := range writes {
		trips.addWrite(m, received[m.Binding.Body.Schema.Ref], readAt[m.Binding.Path])
	}
	for _, m := range writes {
		trips.addResult(m, m.Result)
		trips.addResult(m, readAt[m.Binding.Path])
	}
	return trips
}

// addWrite takes the model of the write's own body and the result of the read at its path. Either may be nil.
func (trips roundTrips) addWrite(m *model.Method, own *model.Decl, result *model.Type) {
	var read *model.Decl
	if result != nil && result.Is(model.Struct) {
		read = result.Decl
	}
	if m.Binding.Method != http.MethodPut && m.Binding.Method != http.MethodPatch && (own == nil || own != read) {
		return
	}
	received := trips.receivedTypes(read)
	for _, p := range m.Params {
		switch placeOf(p) {
		case ir.InBody:
			trips.pair(p.Type, result)
		case ir.InField:
			trips.pair(p.Type, received[p.Wire])
		}
	}
	if own == nil && read != nil && hasRequiredFields(received, m.Binding) {
		own = read
	}
	if own != nil && trips.takesBody(m) {
		trips.bodies[m] = own
	}
}

// addResult lets any write take, for a field of its body, the model that a result has under the same name.
func (trips roundTrips) addResult(m *model.Method, result *model.Type) {
	if result == nil || !result.Is(model.Struct) {
		return
	}
	received := trips.receivedTypes(result.Decl)
	for _, p := range m.Params {
		switch placeOf(p) {
		case ir.InBody:
			trips.pairIfItFits(p.Type, result)
		case ir.InField:
			trips.pairIfItFits(p.Type, received[p.Wire])
		}
	}
}

// pairIfItFits is pair for types that may share only a name. It leaves enums as they are.
func (trips roundTrips) pairIfItFits(written, read *model.Type) {
	written, read = unaliased(written), unaliased(read)
	switch {
	case written == nil || read == nil || written.Kind != read.Kind:
	case written.Elem != nil && !written.Elem.Is(model.Alias):
		trips.pairIfItFits(written.Elem, read.Elem)
	case written.Decl == read.Decl || !written.Is(model.Struct) || !read.Is(model.Struct):
	case !slices.Contains(trips.models[written.Decl], read.Decl) && trips.canBeSentAs(read.Decl, written.Decl):
		trips.models[written.Decl] = append(trips.models[written.Decl], read.Decl)
		received := trips.receivedTypes(read.Decl)
		for _, f := range written.Decl.Fields {
			trips.pairIfItFits(f.Type, received[f.Wire])
		}
	}
}

// canBeSentAs reports whether a model has the properties that an object requires, and none that it refuses.
func (trips roundTrips) canBeSentAs(read, written *model.Decl) bool {
	received, shared := trips.receivedTypes(read), 0
	for _, f := range written.Fields {
		if received[f.Wire] != nil {
			shared++
		} else if f.Required && !f.ReadOnly {
			return false
		}
	}
	others := written.Schema.AdditionalProperties
	return shared == len(received) || shared > 0 && (others == nil || others.Kind != ir.Never)
}

// pair notes that a value of the type read may be given for the type written, at every depth.
func (trips roundTrips) pair(written, read *model.Type) {
	written, read = unaliased(written), unaliased(read)
	switch {
	case written == nil || read == nil || written.Kind != read.Kind:
	case written.Kind != model.Named:
		if written.Elem != nil && !written.Elem.Is(model.Alias) { // an alias may hold itself
			trips.pair(written.Elem, read.Elem)
		}
	case written.Decl == read.Decl || written.Decl.Form != read.Decl.Form || slices.Contains(trips.models[written.Decl], read.Decl):
	case written.Is(model.Enum):
		trips.enums[written.Decl], trips.enums[read.Decl] = true, true
	default:
		trips.models[written.Decl] = append(trips.models[written.Decl], read.Decl)
		received := trips.receivedTypes(read.Decl)
		for _, f := range written.Decl.Fields {
			if !f.ReadOnly {
				trips.pair(f.Type, received[f.Wire])
			}
		}
	}
}

func unaliased(t *model.Type) *model.Type {
	if t != nil && t.Is(model.Alias) {
		return t.Decl.Base
	}
	return t
}

// receivedTypes returns the types of the properties that d, which may be nil, is received with.
func (trips roundTrips) receivedTypes(d *model.Decl) map[string]*model.Type {
	if types := trips.received[d]; d == nil || types != nil {
		return types
	}
	types := make(map[string]*model.Type, len(d.Fields))
	trips.received[d] = types
	for _, f := range d.Fields {
		if !f.WriteOnly {
			types[f.Wire] = f.Type
		}
	}
	return types
}

// placeOf returns where a parameter goes, or "" for the one that adds to a flattened body.
func placeOf(p *model.Field) ir.Location {
	if p.Input != nil {
		return p.Input.In
	}
	return ""
}

// takesBody reports whether a method has a flattened body, and the keyword `body` is free.
func (trips roundTrips) takesBody(m *model.Method) bool {
	return m.Binding.Body.Flat && len(m.Params) > 0 && !m.OnlyStreams() && !slices.Contains(trips.keywords.Settle(m.Params), "body")
}

func hasRequiredFields(received map[string]*model.Type, b *ir.Binding) bool {
	return !slices.ContainsFunc(b.Inputs, func(in *ir.Input) bool {
		return in.In == ir.InField && in.Required && received[in.Wire] == nil
	})
}

// takesModel reports whether a method also takes a model as its whole body.
func (g *generator) takesModel(m method) bool {
	return g.trips.bodies[m.Method] != nil && m.iterator == nil
}

// overloads returns the signatures, less options, of a method with two forms: one takes the body's
// fields, and the other a model as the body. The last, which is the one that runs, admits both.
func overloads(f *file, m method, plain signature) []signature {
	body := "body: " + resultWriter(f).refer(f.g.trips.bodies[m.Method])
	withModel, either := signature{body}, slices.Clone(plain)
	for i, p := range m.Params {
		if placeOf(p) != ir.InField {
			withModel = append(withModel, either[i])
		} else if p.Required {
			either[i] = parameter(f, m, i, false)
		}
	}
	return []signature{plain, withModel, append(either, body+" | None = None")}
}
