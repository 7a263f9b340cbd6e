package inputs

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A slot is what a place in the input admits: any of its shapes.
type slot struct {
	g                   *ir.Graph
	shapes              []*ir.Schema // neither references nor unions
	null, blank, secret bool
}

// rootSlot returns the slot of a binding's whole input, or of any object if b is nil.
func rootSlot(g *ir.Graph, b *ir.Binding) slot {
	if b == nil {
		return newSlot(g, nil, &ir.Schema{Kind: ir.Object})
	}
	root := describe.Input(b)
	if b.Body == nil {
		return newSlot(g, nil, root)
	}
	if b.Body.Flat && b.Input("body") == nil {
		root.Properties = append(root.Properties, ir.Property{Name: "body", Schema: b.Body.Schema})
	}
	for i, in := range b.Inputs {
		if in.In == ir.InBody && (b.Body.Encoding == ir.Text || b.Body.Encoding == ir.Binary) {
			orFile := []ir.Variant{{Schema: in.Schema}, {Schema: &ir.Schema{Kind: ir.String, Format: "binary"}}}
			root.Properties[i].Schema = &ir.Schema{Union: &ir.Union{Variants: orFile}}
		}
	}
	return newSlot(g, nil, root)
}

// newSlot keeps only those variants of a union that the tag in known picks, if it has one.
func newSlot(g *ir.Graph, known *tree.Node, schemas ...*ir.Schema) slot {
	s, seen := slot{g: g}, map[*ir.Schema]bool{}
	for i := 0; i < len(schemas); i++ {
		written, shape := schemas[i], g.Resolve(schemas[i])
		s.null = s.null || written.OrNull || shape.OrNull || shape.Kind == ir.Null
		s.blank = s.blank || written.OrBlank || shape.OrBlank
		s.secret = s.secret || written.Secret || shape.Secret
		switch {
		case seen[shape] || shape.Kind == ir.Never:
		case shape.Union != nil:
			schemas = append(slices.Clip(schemas), variantsOf(shape.Union, known)...)
		default:
			s.shapes = append(s.shapes, shape)
		}
		seen[shape] = true
	}
	return s
}

func variantsOf(u *ir.Union, known *tree.Node) (all []*ir.Schema) {
	for _, v := range u.Variants {
		if u.Tag != "" && slices.Contains(v.Tags, known.Get(u.Tag).Str()) {
			return []*ir.Schema{v.Schema}
		}
		all = append(all, v.Schema)
	}
	return all
}

func isUntyped(s *ir.Schema) bool {
	return s.Kind == ir.Any && len(s.Enum)+len(s.Properties) == 0 && s.Items == nil
}

func isObject(s *ir.Schema) bool {
	return s.Kind == ir.Object || s.Kind == ir.Any && len(s.Properties) > 0
}

func isList(s *ir.Schema) bool { return s.Kind == ir.Array || s.Kind == ir.Any && s.Items != nil }

func isScalar(s *ir.Schema) bool {
	return !isObject(s) && !isList(s) && !isUntyped(s) && s.Kind != ir.Null
}

func isFile(s *ir.Schema) bool { return s.Format == "binary" }

func isBase64(s *ir.Schema) bool {
	return s.Kind == ir.String && (s.Format == "byte" || s.Format == "base64")
}

func isText(s *ir.Schema) bool { return s.Kind == ir.String && (len(s.Enum) == 0 || s.OpenEnum) }

func isNumber(s *ir.Schema) bool { return s.Kind == ir.Integer || s.Kind == ir.Number }

func isBoolean(s *ir.Schema) bool { return s.Kind == ir.Boolean }

func (s slot) has(tests ...func(*ir.Schema) bool) bool {
	return slices.ContainsFunc(tests, func(test func(*ir.Schema) bool) bool { return slices.ContainsFunc(s.shapes, test) })
}

// names returns the declared properties that a request may have.
func (s slot) names() (names []string) {
	for _, shape := range s.shapes {
		for _, p := range shape.Properties {
			if !p.Schema.ReadOnly && p.Schema.Kind != ir.Never && !slices.Contains(names, p.Name) {
				names = append(names, p.Name)
			}
		}
	}
	return names
}

// member returns the slot of a property. It has no shapes if no object here can have that one.
func (s slot) member(name string, known *tree.Node) (member slot, declared bool) {
	var named, others []*ir.Schema
	for _, shape := range s.shapes {
		switch p := shape.Property(name); {
		case p != nil:
			named = append(named, p)
		case !isObject(shape) && !isUntyped(shape):
		case len(shape.PatternProperties) > 0:
			for _, p := range shape.PatternProperties {
				others = append(others, p.Schema)
			}
		case shape.AdditionalProperties != nil:
			others = append(others, shape.AdditionalProperties)
		default:
			others = append(others, &ir.Schema{})
		}
	}
	if len(named) > 0 {
		return newSlot(s.g, known, named...), true
	}
	return newSlot(s.g, known, others...), false
}

// item returns the slot of a list's item. A negative index is that of any after the tuple's own.
func (s slot) item(index int, known *tree.Node) slot {
	var items []*ir.Schema
	for _, shape := range s.shapes {
		switch {
		case index >= 0 && index < len(shape.PrefixItems):
			items = append(items, shape.PrefixItems[index])
		case shape.Items != nil:
			items = append(items, shape.Items)
		case isList(shape) || isUntyped(shape):
			items = append(items, &ir.Schema{})
		}
	}
	return newSlot(s.g, known, items...)
}

// invitesOthers reports whether the source says that an object here has properties beyond the declared.
func (s slot) invitesOthers() bool {
	return s.has(func(shape *ir.Schema) bool {
		return len(shape.PatternProperties) > 0 || shape.AdditionalProperties != nil && shape.AdditionalProperties.Kind != ir.Never
	})
}

// choices returns the values of the enums here.
func (s slot) choices() (values []*tree.Node) {
	for _, shape := range s.shapes {
		for _, value := range shape.Enum {
			if file, _ := tree.ParseJSON("", []byte(value)); file != nil && file.Root.Kind != tree.Array && file.Root.Kind != tree.Object {
				values = append(values, file.Root)
			}
		}
	}
	return values
}
