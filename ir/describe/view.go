package describe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A View writes schemas for a model: without references, and within a size. What
// it leaves out is still checked when a call is made.
type View struct {
	Graph   *ir.Graph
	Bytes   int
	Aliases func(*ir.Schema) map[string]string // other names for an object's properties, or nil
	Result  bool                               // the schema is a result's, so it has readOnly properties and no writeOnly ones
}

// An Abridged is a schema as a [View] shows it.
type Abridged struct {
	Schema json.RawMessage
	Cut    []string // the paths whose structure was left out, marked [More] in Schema
	Next   int      // the offset of the first member that was left out, or 0
}

// More ends the description of a schema whose structure was left out.
const More = "[more]"

// A detail is how much of a schema is written.
type detail struct {
	depth  int // levels of properties
	own    int // bytes of the root's description
	text   int // bytes of a first-level description
	inner  int // bytes of a deeper one
	values int // members of an enum or union below the root

	examples int // the levels that show examples, counting the root
}

// details go from the fullest to the barest.
var details = [...]detail{
	{12, 2000, 1000, 300, 300, 0}, {6, 1000, 300, 120, 60, 0}, {4, 1000, 200, 60, 30, 0}, {3, 600, 160, 0, 20, 0},
	{2, 600, 160, 0, 20, 0}, {1, 600, 160, 0, 20, 0}, {1, 300, 100, 0, 12, 0}, {1, 300, 50, 0, 8, 0}, {1, 100, 0, 0, 0, 0},
}

// Of returns the fullest form of s that fits, from its member at offset on.
// The members are its properties, values or variants, or those of its items.
func (v View) Of(s *ir.Schema, offset int) Abridged {
	for _, d := range details {
		if w := v.write(s, d, offset, v.Bytes); !w.full() && w.next == 0 {
			return v.withExamples(w, s).abridged()
		}
	}
	barest := details[len(details)-1]
	count := sort.Search(v.Bytes, func(n int) bool { return v.write(s, barest, offset, n+1).full() })
	if count == 0 { // one member alone is too large, so pass over it
		return Abridged{Schema: json.RawMessage(`{"type":"object"}`), Next: offset + 1}
	}
	return v.write(s, barest, offset, count).abridged()
}

func (v View) write(s *ir.Schema, d detail, offset, count int) *schemaWriter {
	w := &schemaWriter{View: v, detail: d, offset: offset, count: count}
	w.schema(s, place{})
	return w
}

// At returns the part of s at a path: names of properties or variants, joined
// by dots. A path goes through arrays and maps without naming them.
func (v View) At(s *ir.Schema, path string) (*ir.Schema, error) {
	for path != "" {
		steps := v.steps(s)
		best := -1
		for i, step := range steps { // a name may itself hold dots
			if strings.HasPrefix(path+".", step.Name+".") && (best < 0 || len(step.Name) > len(steps[best].Name)) {
				best = i
			}
		}
		if best < 0 {
			return nil, noStep(path, steps)
		}
		s, path = steps[best].Schema, strings.TrimPrefix(path[len(steps[best].Name):], ".")
	}
	return s, nil
}

func noStep(path string, steps []ir.Property) error {
	name, _, _ := strings.Cut(path, ".")
	names := namesOf(steps)
	if nearest := ir.Nearest(name, names); nearest != "" {
		return fmt.Errorf("there is no %q at that place; did you mean %q?", name, nearest)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no %q at that place, which has no properties", name)
	}
	return fmt.Errorf("there is no %q at that place; it has %s", name, Shorten(strings.Join(names, ", "), 600))
}

// Property returns the first property with that name of s, its items or its variants, or nil.
func (v View) Property(s *ir.Schema, name string) (found *ir.Schema) {
	v.shapes(s, map[string]bool{}, func(shape *ir.Schema) { found = cmp.Or(found, shape.Property(name)) })
	return found
}

// Fields returns the names of s's properties, or of those of its items or variants.
func (v View) Fields(s *ir.Schema) []string {
	var properties []ir.Property
	v.shapes(s, map[string]bool{}, func(shape *ir.Schema) { properties = append(properties, v.properties(shape)...) })
	return namesOf(properties)
}

func namesOf(properties []ir.Property) []string {
	var names []string
	seen := map[string]bool{}
	for _, p := range properties {
		if !seen[p.Name] {
			names, seen[p.Name] = append(names, p.Name), true
		}
	}
	return names
}

// steps returns where a path can go from s.
func (v View) steps(s *ir.Schema) (steps []ir.Property) {
	v.shapes(s, map[string]bool{}, func(shape *ir.Schema) {
		if shape.Union != nil {
			for _, variant := range shape.Union.Variants {
				steps = append(steps, ir.Property{Name: variant.Name, Schema: variant.Schema})
			}
		}
		aliases := v.aliases(shape)
		for _, p := range v.properties(shape) {
			steps = append(steps, p)
			if aliases[p.Name] != "" {
				steps = append(steps, ir.Property{Name: aliases[p.Name], Schema: p.Schema})
			}
		}
	})
	return steps
}

// shapes visits s and the schemas that a path reaches from it without a name.
func (v View) shapes(s *ir.Schema, seen map[string]bool, visit func(*ir.Schema)) {
	if s == nil || seen[s.Ref] {
		return
	}
	seen[s.Ref] = s.Ref != ""
	s = v.Graph.Resolve(s)
	visit(s)
	if s.Union != nil {
		for _, variant := range s.Union.Variants {
			v.shapes(variant.Schema, seen, visit)
		}
	}
	v.shapes(s.Items, seen, visit)
	v.shapes(s.AdditionalProperties, seen, visit)
}

func (v View) properties(s *ir.Schema) []ir.Property {
	return slices.DeleteFunc(slices.Clone(s.Properties), func(p ir.Property) bool {
		return p.Schema.ReadOnly && !v.Result || p.Schema.WriteOnly && v.Result || p.Schema.Kind == ir.Never
	})
}

func (v View) aliases(s *ir.Schema) map[string]string {
	if v.Aliases == nil {
		return nil
	}
	return v.Aliases(s)
}
