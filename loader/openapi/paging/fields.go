package paging

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A field is an input, or a member of a result that stands beside the items.
// The zero field is one that was not found.
type field struct {
	path         ir.Path
	key          string
	parent       string // the key of the object that holds it, below the top
	schema       *ir.Schema
	defaultValue ir.Value
	description  string
	required     bool // of a list
}

type fields []field

func newField(g *ir.Graph, path ir.Path, s *ir.Schema, description string) field {
	resolved := g.Resolve(s)
	f := field{
		path: path, key: keyOf(path[len(path)-1]), schema: resolved, defaultValue: cmp.Or(s.Default, resolved.Default),
		description: cmp.Or(description, s.Description, resolved.Description),
	}
	if len(path) > 1 {
		f.parent = keyOf(path[len(path)-2])
	}
	if among(f.parent, "next nextpage") {
		f.key = "next" + f.key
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
func (all fields) find(kind ir.Kind, keys string) (found field) {
	earliest := len(keys)
	for i := range all {
		if f := &all[i]; f.is(kind) {
			if at := offsetOf(f.key, keys); at >= 0 && at < earliest {
				found, earliest = *f, at
			}
		}
	}
	return found
}

// start returns the first page number or offset, if the input says.
func (f field) start() (first int64, known bool) {
	if number := strings.Trim(string(f.defaultValue), `"`); number == "0" || number == "1" {
		return int64(number[0] - '0'), true
	}
	if f.minimum() == "1" { // a minimum of 0 only allows it
		return 1, true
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

func (f field) minimum() string {
	if f.schema.Constraints == nil {
		return ""
	}
	return string(f.schema.Minimum)
}

// defaultNumber returns the default, if that is a positive whole number, and else 0.
func (f field) defaultNumber() int64 {
	n, _ := strconv.ParseUint(strings.Trim(string(f.defaultValue), `"`), 10, 31)
	return int64(n)
}

func keyWords(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), " ")
}

// inputsOf puts the body's properties first: where a name is in both, the query's is a leftover.
func inputsOf(g *ir.Graph, b *ir.Binding) fields {
	all := make(fields, 0, len(b.Inputs))
	for _, location := range []ir.Location{ir.InField, ir.InBody, ir.InQuery} {
		for _, in := range b.Inputs {
			if in.In != location {
				continue
			}
			f := newField(g, ir.Path{in.Name}, in.Schema, in.Description)
			f.key = keyOf(in.Wire)
			if inner := keyOf(in.Wire[strings.LastIndexAny(in.Wire, "[.")+1:]); strings.Contains(inner, "page") {
				f.key = inner // as in "criteria[pageSize]"
			}
			all = append(all, f)
		}
	}
	input := b.InputIndex()
	return expand(g, all, func(f field) bool {
		return strings.HasPrefix(f.key, "pag") || f.key == "options" || len(f.path) == 1 && input(f.path[0]).In == ir.InBody
	})
}

func membersOf(g *ir.Graph, object *ir.Schema, at ir.Path) fields {
	all := make(fields, len(object.Properties))
	steps := make(ir.Path, 0, len(all)*(len(at)+1)) // of all their paths
	requires := object.RequiredIndex()
	for i, p := range object.Properties {
		start := len(steps)
		steps = append(append(steps, at...), p.Name)
		all[i] = newField(g, slices.Clip(steps[start:]), p.Schema, "")
		all[i].required = g.ItemOf(all[i].schema) != nil && requires(p.Name)
	}
	return all
}

func resultMembers(g *ir.Graph, b *ir.Binding) fields {
	return membersOf(g, g.Resolve(b.ResultSchema()), nil)
}

func isAboutPage(key string) bool {
	return containsAny(key, "meta", "paging", "paginat", "pageinfo", "pagedetail", "cursor") || among(key, "links link page pages next nextpage")
}

// outputsOf lists, the shallowest first, what stands beside the items or in an object that is about the page.
func outputsOf(g *ir.Graph, members fields, items ir.Path) fields {
	return expand(g, members, func(f field) bool {
		return isAboutPage(f.key) || len(items) > len(f.path) && slices.Equal(f.path, items[:len(f.path)])
	})
}

// deepOutputsOf also looks in the other objects, unless they have an id or a list of their own.
func deepOutputsOf(g *ir.Graph, result *ir.Schema) fields {
	return expand(g, membersOf(g, g.Resolve(result), nil), func(f field) bool {
		return !slices.ContainsFunc(f.schema.Properties, func(p ir.Property) bool { return p.Name == "id" || isList(g, p.Schema) })
	})
}

// expand appends the members of the fields that open, and theirs. It opens each type once, so recursion ends.
func expand(g *ir.Graph, all fields, opens func(field) bool) fields {
	opened := map[*ir.Schema]bool{}
	for i := 0; i < len(all); i++ {
		if f := all[i]; len(f.schema.Properties) > 0 && !opened[f.schema] && opens(f) {
			opened[f.schema] = true
			all = append(all, membersOf(g, f.schema, f.path)...)
		}
	}
	return all
}

const wrapperNames = "data result results response content embedded"

// findItems returns where a result has its items. An empty path is the result itself.
func findItems(g *ir.Graph, b *ir.Binding, members fields) (ir.Path, bool) {
	if isList(g, b.ResultSchema()) {
		return nil, true
	}
	wrappers := filter(members, func(f field) bool {
		return len(f.schema.Properties) > 0 && (among(f.key, wrapperNames) || len(members) == 1)
	})
	// Beside a wrapper, a list that is not named as items are holds remarks on it.
	if list, some := chooseList(g, b, members); some && (len(wrappers) == 0 || among(list.key, ir.ItemNames)) {
		return list.path, list.found()
	}
	for _, f := range wrappers {
		if list, _ := chooseList(g, b, membersOf(g, f.schema, f.path)); list.found() {
			return list.path, true
		}
	}
	return nil, false
}

// mayHideItems reports whether a result that shows no list may still be one, or hold one:
// its schema is missing, or has only a status, or leaves a member named as items are untyped.
func mayHideItems(g *ir.Graph, b *ir.Binding, members fields) bool {
	if b.Result != nil && b.Result.Encoding != ir.JSON && !strings.Contains(b.Result.Accept, "*/*") {
		return false
	}
	result := g.Resolve(b.ResultSchema())
	untyped := func(f field) bool {
		return f.schema.Kind == ir.Any && f.schema.Union == nil && among(f.key, ir.ItemNames)
	}
	hasPayload := slices.ContainsFunc(members, func(f field) bool { return !f.is(ir.Boolean) && !isAboutPage(f.key) })
	return (result.Kind == ir.Any || result.Kind == ir.Object) && result.Union == nil && !hasPayload || slices.ContainsFunc(members, untyped)
}

// isRequired reports whether every value of s has something at path.
func isRequired(g *ir.Graph, s *ir.Schema, path ir.Path) bool {
	for _, name := range path {
		s = g.Resolve(s)
		if !s.Requires(name) || s.Property(name) == nil {
			return false
		}
		s = s.Property(name)
	}
	return len(path) > 0
}

func isList(g *ir.Graph, s *ir.Schema) bool {
	s = g.Resolve(s)
	if s.Union == nil {
		return s.Kind == ir.Array
	}
	return !slices.ContainsFunc(s.Union.Variants, func(v ir.Variant) bool { return !isList(g, v.Schema) })
}

// chooseList returns the only list, or the only required list of objects, or the one that is named
// as items are, or as the operation's path ends, or that alone holds objects. It also reports whether there was any to choose from.
func chooseList(g *ir.Graph, b *ir.Binding, members fields) (chosen field, some bool) {
	subject := keyOf(b.Path[strings.LastIndexByte(b.Path, '/')+1:])
	lists := filter(members, func(f field) bool {
		return isList(g, f.schema) && (f.key == subject || !among(f.key, ir.AsideNames) && !strings.HasPrefix(f.key, "unreachable"))
	})
	switch len(lists) {
	case 0:
		return field{}, false
	case 1:
		return lists[0], true
	}
	holdsObjects := func(f field) bool { return !isScalar(g.Resolve(g.ItemOf(f.schema))) }
	parts := filter(members, func(f field) bool { return len(f.schema.Properties) > 0 && !isAboutPage(f.key) })
	useRequired := len(parts) < 2 && !lists.find(ir.Any, subject).found() // a thing of many parts is no page
	for _, fits := range []func(field) bool{
		func(f field) bool { return f.required && holdsObjects(f) && !isAboutPage(f.key) && useRequired },
		func(f field) bool { return among(f.key, ir.ItemNames) },
		func(f field) bool { return f.key == subject },
		holdsObjects,
		func(f field) bool { return f.key == "contents" },
	} {
		if fitting := filter(lists, fits); len(fitting) == 1 {
			return fitting[0], true
		}
	}
	return field{}, true
}

func isScalar(s *ir.Schema) bool {
	return s.Kind != ir.Any && s.Kind != ir.Object && s.Kind != ir.Array
}

func filter(all fields, keep func(field) bool) (kept fields) {
	for _, f := range all {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}
