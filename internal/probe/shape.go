package probe

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func object(key string, members ...tree.Node) tree.Node {
	return tree.Node{Key: key, Kind: tree.Object, Items: members}
}

func list(key string, items ...tree.Node) tree.Node {
	for i := range items {
		items[i].Key = ""
	}
	return tree.Node{Key: key, Kind: tree.Array, Items: items}
}

func text(key, value string) tree.Node { return tree.Node{Key: key, Kind: tree.String, Text: value} }

func yes(key string) tree.Node { return tree.Node{Key: key, Kind: tree.Bool, Text: "true"} }

// maxShapeDepth is how far down an undeclared value is described.
const maxShapeDepth = 8

// shapeOf returns a schema that admits the values. It has types and the names of fields, and
// nothing else: no enum, example, format or bound, and nothing is required.
func (r *repairer) shapeOf(name string, values []*tree.Node, depth int) tree.Node {
	var kinds []ir.Kind
	byKind := map[ir.Kind][]*tree.Node{}
	for _, v := range values {
		kind := kindOf(v)
		if byKind[kind] == nil && kind != ir.Null {
			kinds = append(kinds, kind)
		}
		byKind[kind] = append(byKind[kind], v)
	}
	if byKind[ir.Number] != nil {
		kinds = slices.DeleteFunc(kinds, func(kind ir.Kind) bool { return kind == ir.Integer })
	}
	if len(kinds) == 0 || depth > maxShapeDepth {
		return object(name)
	}
	var options []tree.Node
	for _, kind := range kinds {
		options = append(options, r.shapeOfKind(name, kind, byKind[kind], depth))
	}
	shape := anyOf(name, options)
	if byKind[ir.Null] != nil {
		r.allowNull(&shape)
	}
	return shape
}

func anyOf(name string, options []tree.Node) tree.Node {
	if len(options) == 1 {
		return tree.Keyed(name, options[0])
	}
	return object(name, list("anyOf", options...))
}

func (r *repairer) shapeOfKind(name string, kind ir.Kind, values []*tree.Node, depth int) tree.Node {
	shape := object(name, text("type", string(kind)))
	var inner []*tree.Node
	for _, v := range values {
		for i := range v.Items {
			inner = append(inner, &v.Items[i])
		}
	}
	switch {
	case kind == ir.Array:
		shape.Set("items", r.shapeOf("", inner, depth+1))
	case len(inner) == 0:
	case r.names.isRecord(name, inner):
		shape.Set("properties", r.propertiesOf(inner, depth))
	default:
		shape.Set("additionalProperties", r.shapeOf("", inner, depth+1))
	}
	return shape
}

func (r *repairer) propertiesOf(members []*tree.Node, depth int) tree.Node {
	var keys []string
	byKey := map[string][]*tree.Node{}
	for _, m := range members {
		if byKey[m.Key] == nil {
			keys = append(keys, m.Key)
		}
		byKey[m.Key] = append(byKey[m.Key], m)
	}
	properties := object("")
	for _, key := range keys {
		properties.Items = append(properties.Items, r.shapeOf(key, byKey[key], depth+1))
	}
	return properties
}

// annotations splits a schema into what describes its use, and what it asserts.
func annotations(s *tree.Node) (notes []tree.Node, rest tree.Node) {
	rest = object("")
	for m := range s.Members() {
		if slices.Contains([]string{"title", "description", "deprecated", "readOnly", "writeOnly", "xml", "x-tangram-secret"}, m.Key) {
			notes = append(notes, *m)
		} else {
			rest.Items = append(rest.Items, *m)
		}
	}
	return notes, rest
}

// allowNull changes a schema to admit null, as the document's version writes that.
func (r *repairer) allowNull(s *tree.Node) {
	notes, rest := annotations(s)
	isPlain := s.Get("$ref") == nil && s.Get("allOf") == nil && s.Get("enum") == nil && s.Get("const") == nil
	switch kind := s.Get("type"); {
	case r.nullable != "" && s.Get("$ref") != nil:
		*s = object(s.Key, append(notes, list("allOf", rest), yes(r.nullable))...)
	case r.nullable != "":
		s.Set(r.nullable, yes(""))
	case isPlain && kind.Is(tree.String):
		s.Set("type", list("", *kind, text("", "null")))
	case isPlain && kind.Is(tree.Array):
		kind.Items = append(kind.Items, text("", "null"))
	default:
		*s = object(s.Key, append(notes, list("anyOf", rest, object("", text("type", "null"))))...)
	}
}
