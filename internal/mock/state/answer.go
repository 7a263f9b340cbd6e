package state

import (
	"cmp"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// answer returns a success that is about an item, or nil if it can say nothing of one. A status of 0 is the usual one.
func (r *request) answer(it *item, status int) *wire.Answer {
	declared, usual := wire.Success(r.Binding)
	if status = cmp.Or(status, usual); status != usual {
		declared = wire.Declared(r.Binding, status)
	}
	switch {
	case status >= 300:
		return nil
	case r.role == relation.Get && it.file != nil && (isDownload(r.Binding) || declared.Encoding == "" || r.wantsFile()):
		return &wire.Answer{Status: status, File: it.file}
	case declared.Encoding == ir.Text || declared.Encoding == ir.Binary:
		return nil
	case declared.Schema == nil:
		return &wire.Answer{Status: status, Value: it.fields}
	}
	schema := r.Graph.SchemaAt(declared.Schema, r.At)
	if schema == nil {
		return nil
	} else if len(r.At) == 0 && r.isItem(schema, it) {
		return &wire.Answer{Status: status, Value: r.show(schema, it)}
	}
	envelope := r.Usual(r.Target, status)
	inner, _ := fake.At(envelope, r.At)
	if r.isItem(schema, it) {
		inner = r.show(schema, it)
	} else {
		inner = r.receipt(schema, inner, it)
	}
	value := r.placed(declared.Schema, envelope, r.At, inner)
	if !r.Faker.Fits(declared.Schema, value) {
		return nil
	}
	return &wire.Answer{Status: status, Value: value}
}

// wantsFile reports whether a request accepts only what is not a description of the file.
func (r *request) wantsFile() bool {
	accept := strings.ToLower(r.call.Request.Header.Get("Accept"))
	return accept != "" && !strings.Contains(accept, "json") && !strings.Contains(accept, "xml") && !strings.Contains(accept, "*/*")
}

// isItem reports whether a schema is that of an item, and not of a report on what was done to one.
func (r *request) isItem(schema *ir.Schema, it *item) bool {
	for _, f := range r.formsOf(schema) {
		if f == it.form || r.role == relation.Get {
			return true
		}
		shared := 0
		for name := range f.names {
			if it.form.names[name] != "" {
				shared++
			}
		}
		if r.role != relation.Delete && (len(f.names) == 0 || shared > 1 && 2*shared > len(f.names)) {
			return true
		}
	}
	return false
}

// receipt returns a made-up report with the item's ids in it.
func (r *request) receipt(schema *ir.Schema, usual any, it *item) any {
	ids := map[string]any{}
	for name, value := range it.fields {
		if among(fake.Fold(name), idNames+" name") {
			ids[name] = value
		}
	}
	for i, key := range r.kind.Keys {
		if ids[key.Variable] = it.keys[i]; len(key.Field) == 1 {
			ids[key.Field[0]] = it.keys[i]
		} else if ids["id"] == nil && i == len(it.keys)-1 {
			ids["id"] = it.keys[i]
		}
	}
	c, forms := &converter{Store: r.Store}, r.formsOf(schema)
	if len(forms) == 0 && r.role == relation.Create && len(it.keys) > 0 && r.Graph.Resolve(schema).Items == nil {
		if key, ok := c.convert(schema, "id", it.keys[len(it.keys)-1], nil); ok {
			return key
		}
	}
	members, isObject := usual.(map[string]any)
	for _, f := range r.ranked(forms, members) {
		changes := map[string]any{}
		for name, value := range ids {
			if own := f.names[fake.Fold(name)]; own != "" {
				if converted, ok := c.convert(f.property(own), own, value, nil); ok {
					changes[own] = converted
				}
			}
		}
		if fields := r.changed(f, members, changes); isObject && r.Faker.Fits(schema, fields) {
			return fields
		}
	}
	return usual
}

// placed is [fake.With] that gives the objects which it adds what they require.
func (s *Store) placed(schema *ir.Schema, value any, path ir.Path, inner any) any {
	for n := range len(path) {
		if found, _ := fake.At(value, path[:n]); found != nil {
			continue
		} else if inner == nil || inner == fake.Absent {
			return value
		} else if holder := s.Graph.SchemaAt(schema, path[:n]); holder != nil && len(s.Graph.Resolve(holder).Required) > 0 {
			value = fake.With(value, path[:n], s.Faker.Value(holder, fake.Options{Key: path.String(), Minimal: true}))
		}
	}
	return fake.With(value, path, inner)
}
