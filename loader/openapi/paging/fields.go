package paging

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A field is an input, or a member of a result that stands beside the items.
// The zero field is one that was not found.
type field struct {
	path        ir.Path
	key         string
	holder      string // the key of the object that holds it, below the top
	schema      *ir.Schema
	fallback    ir.Value
	description string
}

type fields []field

func newField(g *ir.Graph, path ir.Path, s *ir.Schema, description string) field {
	resolved := g.Resolve(s)
	f := field{
		path: path, key: keyOf(path[len(path)-1]), schema: resolved, fallback: cmp.Or(s.Default, resolved.Default),
		description: cmp.Or(description, s.Description, resolved.Description),
	}
	if len(path) > 1 {
		f.holder = keyOf(path[len(path)-2])
	}
	return f
}

func (f field) found() bool { return f.path != nil }

func (f field) mentions(parts ...string) bool {
	return containsAny(strings.ToLower(f.description), parts...)
}

// is takes a number for an integer, as many documents do.
func (f field) is(kind ir.Kind) bool {
	return kind == ir.Any || f.schema.Kind == kind || kind == ir.Integer && f.schema.Kind == ir.Number
}

// find returns the field of a kind that has the earliest of some keys.
func (all fields) find(kind ir.Kind, keys string) field {
	for key := range strings.FieldsSeq(keys) {
		if i := slices.IndexFunc(all, func(f field) bool { return f.key == key && f.is(kind) }); i >= 0 {
			return all[i]
		}
	}
	return field{}
}

// start returns the first page number or offset, if the input says.
func (f field) start() (first int64, known bool) {
	said := []string{strings.Trim(string(f.fallback), `"`)}
	if f.schema.Constraints != nil {
		said = append(said, string(f.schema.Minimum))
	}
	for _, number := range said {
		if number == "0" || number == "1" {
			return int64(number[0] - '0'), true
		}
	}
	says := func(digit, word string) bool {
		text := " " + keyWords(f.description) + " "
		return slices.ContainsFunc([]string{digit, word}, func(n string) bool {
			return containsAny(text, " "+n+" based ", " "+n+" indexed ", " at "+n+" ", " from "+n+" ", " with "+n+" ",
				" at page "+n+" ", " first page is "+n+" ", " default "+n+" ", " default is "+n+" ", " defaults to "+n+" ")
		})
	}
	zero, one := says("0", "zero"), says("1", "one")
	if one && !zero {
		return 1, true
	}
	return 0, zero && !one
}

func keyWords(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), " ")
}

// inputsOf puts the body's properties first: where a name is in both, the query's is a leftover.
func inputsOf(g *ir.Graph, b *ir.Binding) fields {
	var all fields
	for _, location := range []ir.Location{ir.InField, ir.InQuery} {
		for _, in := range b.Inputs {
			if in.In != location {
				continue
			}
			f := newField(g, ir.Path{in.Name}, in.Schema, in.Description)
			f.key = keyOf(in.Wire)
			all = append(all, f)
			if strings.HasPrefix(f.key, "pag") {
				all = append(all, membersOf(g, f.schema, f.path)...)
			}
		}
	}
	return all
}

func membersOf(g *ir.Graph, object *ir.Schema, at ir.Path) (all fields) {
	for _, p := range object.Properties {
		all = append(all, newField(g, append(slices.Clip(at), p.Name), p.Schema, ""))
	}
	return all
}

func isAboutPage(key string) bool {
	return containsAny(key, "meta", "paging", "paginat", "pageinfo", "cursor") || among(key, "links link page pages next")
}

// outputsOf lists, the shallowest first, what stands beside the items or in an object that is about the page.
func outputsOf(g *ir.Graph, result *ir.Schema, items ir.Path) fields {
	const deepest = 3
	all := membersOf(g, g.Resolve(result), nil)
	for i := 0; i < len(all); i++ {
		f := all[i]
		if wraps := len(items) > 1 && slices.Equal(f.path, items[:1]); len(f.path) < deepest && (isAboutPage(f.key) || wraps) {
			all = append(all, membersOf(g, f.schema, f.path)...)
		}
	}
	return all
}
