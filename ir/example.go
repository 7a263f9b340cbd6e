package ir

import "cmp"

// ExampleOf returns the example of s, or else that of the type it refers to.
//
// A graph keeps one example for each place, and only a short one that fits its schema and holds no secret.
// A schema's may be a result's, with readOnly properties: [Input.Example] and [Body.Example] can always be sent.
func (g *Graph) ExampleOf(s *Schema) Value {
	if s.Secret {
		return ""
	}
	return cmp.Or(s.Example, g.Resolve(s).Example)
}
