package paging

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

const wrapperNames = "data result results response content embedded"

// findItems returns where a result has its items. An empty path is the result itself.
func findItems(g *ir.Graph, b *ir.Binding) (ir.Path, bool) {
	result := g.Resolve(b.ResultSchema())
	if isList(g, result) {
		return nil, true
	}
	members := membersOf(g, result, nil)
	wrappers := only(members, func(f field) bool {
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
func mayHideItems(g *ir.Graph, b *ir.Binding) bool {
	if b.Result != nil && b.Result.Encoding != ir.JSON && !strings.Contains(b.Result.Accept, "*/*") {
		return false
	}
	result := g.Resolve(b.ResultSchema())
	untyped := func(f field) bool {
		return f.schema.Kind == ir.Any && f.schema.Union == nil && among(f.key, ir.ItemNames)
	}
	members := membersOf(g, result, nil)
	said := only(members, func(f field) bool { return !f.is(ir.Boolean) && !isAboutPage(f.key) })
	return (result.Kind == ir.Any || result.Kind == ir.Object) && result.Union == nil && len(said) == 0 || slices.ContainsFunc(members, untyped)
}

// isRequired reports whether every value of s has something at path.
func isRequired(g *ir.Graph, s *ir.Schema, path ir.Path) bool {
	for _, name := range path {
		if s = g.Resolve(s); !s.Requires(name) || s.Property(name) == nil {
			return false
		}
		s = s.Property(name)
	}
	return len(path) > 0
}

func isList(g *ir.Graph, s *ir.Schema) bool {
	if s = g.Resolve(s); s.Union == nil {
		return s.Kind == ir.Array
	}
	return !slices.ContainsFunc(s.Union.Variants, func(v ir.Variant) bool { return !isList(g, v.Schema) })
}

// chooseList returns the only list, or the only required list of objects, or the one that is named
// as items are, or as the operation's path ends, or that alone holds objects. It also reports whether there was any to choose from.
func chooseList(g *ir.Graph, b *ir.Binding, members fields) (chosen field, some bool) {
	subject := keyOf(b.Path[strings.LastIndexByte(b.Path, '/')+1:])
	lists := only(members, func(f field) bool {
		return isList(g, f.schema) && (f.key == subject || !among(f.key, ir.AsideNames) && !strings.HasPrefix(f.key, "unreachable"))
	})
	holdsObjects := func(f field) bool { return !isScalar(g.Resolve(g.ItemOf(f.schema))) }
	parts := only(members, func(f field) bool { return len(f.schema.Properties) > 0 && !isAboutPage(f.key) })
	goesByRequired := len(parts) < 2 && !lists.find(ir.Any, subject).found() // a thing of many parts is no page
	for _, fits := range []func(field) bool{
		func(field) bool { return true },
		func(f field) bool { return f.required && holdsObjects(f) && !isAboutPage(f.key) && goesByRequired },
		func(f field) bool { return among(f.key, ir.ItemNames) },
		func(f field) bool { return f.key == subject },
		holdsObjects,
	} {
		if fitting := only(lists, fits); len(fitting) == 1 {
			return fitting[0], true
		}
	}
	return field{}, len(lists) > 0
}

func isScalar(s *ir.Schema) bool {
	return s.Kind != ir.Any && s.Kind != ir.Object && s.Kind != ir.Array
}

func only(all fields, keep func(field) bool) fields {
	return slices.DeleteFunc(slices.Clone(all), func(f field) bool { return !keep(f) })
}
