package openapi

import "github.com/tangram-gen/tangram-gen/loader/tree"

// checkSchemaShapes warns of keywords that are ignored because a list stands
// where a map belongs, or the reverse, which one dash too many or too few does.
func (r *resolver) checkSchemaShapes(schema *tree.Node) {
	for m := range schema.Members() {
		switch m.Key {
		case "allOf", "anyOf", "oneOf", "enum", "prefixItems":
			r.expect(m, tree.Array, "schema.malformed")
		case "properties", "patternProperties":
			r.expect(m, tree.Object, "schema.malformed")
		case "required":
			if !m.True() && !isFalse(m) { // which is how a parameter says it
				r.expect(m, tree.Array, "schema.malformed")
			}
		}
	}
}

// checkShapes is checkSchemaShapes for a document, path, operation, body or response.
func (r *resolver) checkShapes(node *tree.Node) {
	for m := range node.Members() {
		switch m.Key {
		case "servers", "security":
			r.expect(m, tree.Array, "openapi.structure")
		case "requestBody", "content":
			r.expect(m, tree.Object, "openapi.structure")
		}
	}
}

func (r *resolver) expect(member *tree.Node, kind tree.Kind, code string) {
	switch {
	case member.Is(kind) || member.Is(tree.Null) || member.Len() == 0 && member.Written() == "":
	case kind == tree.Array:
		r.warn(member, code, "`%s` must be a list, and is ignored; start each item with a dash", member.Key)
	default:
		r.warn(member, code, "`%s` must be a map, and is ignored; write each entry as `name: ...`, without a dash", member.Key)
	}
}
