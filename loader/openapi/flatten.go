package openapi

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// bodyInputs makes the body's properties inputs, or else the body as a whole.
func (b *binder) bodyInputs(body *ir.Body, description string) {
	body.Flat = b.isFlat(body.Schema) && !b.renamesForTangram(body)
	b.removeSecretFields(body)
	if !body.Flat {
		b.binding.Inputs = append(b.binding.Inputs, &ir.Input{
			Name: "body", In: ir.InBody, Required: body.Required && !b.isEmptyMessage(body), Schema: body.Schema,
			Description: cmp.Or(description, body.Schema.Description),
		})
		return
	}
	object := b.resolve(body.Schema)
	if !b.spend(b.op.Node, len(object.Properties)) {
		return
	}
	undescribed := make(map[string]bool, len(object.Required)) // of the required names
	for _, name := range object.Required {
		undescribed[name] = true
	}
	add := func(name string, s *ir.Schema) {
		b.binding.Inputs = append(b.binding.Inputs, &ir.Input{
			Name: name, In: ir.InField, Wire: name, Required: body.Required && undescribed[name],
			Description: s.Description, Deprecated: s.Deprecated, Schema: s,
		})
	}
	for _, p := range object.Properties {
		if !p.Schema.ReadOnly {
			add(p.Name, p.Schema)
		}
		delete(undescribed, p.Name)
	}
	for _, name := range object.Required {
		if undescribed[name] {
			b.warn(b.origins[body.Schema.Ref], "schema.required", "%q is required but not described, so it is an untyped input; declare the property or stop requiring it", name)
			add(name, &ir.Schema{})
		}
	}
}

// isEmptyMessage reports whether a body is an object with nothing to give, as an RPC without arguments has.
// Only a POST counts: elsewhere a forgotten body would replace a resource with nothing.
func (b *binder) isEmptyMessage(body *ir.Body) bool {
	s := *b.resolve(body.Schema)
	if isClosed(&s) {
		s.AdditionalProperties = nil
	}
	return b.op.Method == http.MethodPost && b.opts.Origin != ir.FromManifest && body.Encoding == ir.JSON &&
		isBareObject(&s) && len(s.Properties) == 0 && s.Union == nil && !body.Schema.OrNull
}

func (b *binder) isFlat(body *ir.Schema) bool {
	s := b.resolve(body)
	open := len(s.PatternProperties) > 0 || s.AdditionalProperties != nil && !isClosed(s)
	// A closed object without properties is how an empty body is declared.
	return s.Kind == ir.Object && (len(s.Properties) > 0 || isClosed(s) && b.binding.Body.Encoding == ir.Form) &&
		!open && !body.OrNull && !b.declared[s.Union]
}

// renamesForTangram reports whether flattening a body that Tangram keeps whole would break calls written for it.
func (b *binder) renamesForTangram(body *ir.Body) bool {
	s := b.resolve(body.Schema)
	if b.opts.Origin != ir.FromManifest || body.Encoding != ir.JSON || body.Required && isClosed(s) {
		return false
	}
	return s.Property("body") != nil ||
		slices.ContainsFunc(b.binding.Inputs, func(in *ir.Input) bool { return in.Wire == "body" || s.Property(in.Wire) != nil })
}

func (b *binder) removeSecretFields(body *ir.Body) {
	object := b.resolve(body.Schema)
	without := *object
	without.Properties = slices.DeleteFunc(slices.Clone(object.Properties), func(p ir.Property) bool { return b.takeSecret(ir.InField, p.Name) })
	if len(without.Properties) == len(object.Properties) {
		return
	}
	had, has := object.PropertyIndex(), without.PropertyIndex()
	without.Required = slices.DeleteFunc(slices.Clone(object.Required), func(name string) bool {
		return had(name) != nil && has(name) == nil
	})
	body.Schema = b.replace(body.Schema, &without, b.owner.withLeaf("body"))
	body.Required = body.Required || body.Flat && len(without.Required) == 0 // it must carry the credential
}

func (b *binder) contentTypeInput(rivals []*medium) {
	s := &ir.Schema{Kind: ir.String, Default: ir.ValueOf(rivals[0].contentType)}
	if !slices.ContainsFunc(rivals, func(m *medium) bool { return !m.isConcrete() }) {
		for _, m := range rivals {
			s.Enum = append(s.Enum, ir.ValueOf(m.contentType))
		}
		s.Enum = distinct(s.Enum)
		s = b.refer(b.declare(b.owner.child("content type"), s, b.op.Node))
	}
	b.binding.Inputs = append(b.binding.Inputs, &ir.Input{
		Name: "content_type", In: ir.InContentType, Schema: s,
		Description: "The media type of the body; " + rivals[0].contentType + " if left out.",
	})
}

func isBodyParameter(parameter *tree.Node) bool {
	in := locationOf(parameter)
	return in == ir.InBody || in == "formdata"
}

// bodyFromParameters reads the body parameters of Swagger 2.0, where they were left in a later document.
func (b *binder) bodyFromParameters() *tree.Node {
	var fields, required []tree.Node
	var first *tree.Node
	for _, p := range b.op.Parameters {
		if !isBodyParameter(p) {
			continue
		}
		b.warn(p, "openapi.parameter", "OpenAPI 3 has no %s parameters, so this one is read as part of the request body; move it to requestBody", locationOf(p))
		if locationOf(p) == ir.InBody {
			return p
		}
		first = cmp.Or(first, p)
		field := *cmp.Or(p.Get("schema"), p)
		field.Key = p.Get("name").Str()
		fields = append(fields, field)
		if p.Get("required").True() {
			required = append(required, tree.Node{Kind: tree.String, Text: field.Key})
		}
	}
	if first == nil {
		return nil
	}
	member := func(key string, kind tree.Kind, items ...tree.Node) tree.Node {
		return tree.Node{Key: key, Kind: kind, Items: items, File: first.File, Line: first.Line, Column: first.Column}
	}
	schema := member("schema", tree.Object, member("properties", tree.Object, fields...), member("required", tree.Array, required...))
	body := member("", tree.Object, member("content", tree.Object,
		member("application/x-www-form-urlencoded", tree.Object, schema), member("multipart/form-data", tree.Object, schema)))
	if len(required) > 0 {
		body.Items = append(body.Items, tree.Node{Key: "required", Kind: tree.Bool, Text: "true"})
	}
	return &body
}
