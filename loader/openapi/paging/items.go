package paging

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

const (
	itemNames    = "items data results value values records entries elements content"
	wrapperNames = "data result results response content embedded"
	// asideNames are lists that come with a page and are not its items.
	asideNames = "errors warnings links included includes facets sort failures responsemetadata"
)

// findItems returns where a result has its items. An empty path is the result itself.
func findItems(g *ir.Graph, b *ir.Binding) (ir.Path, bool) {
	result := g.Resolve(b.Result.Schema)
	if isList(g, result) {
		return nil, true
	}
	members := membersOf(g, result, nil)
	wrappers := only(members, func(f field) bool {
		return len(f.schema.Properties) > 0 && (among(f.key, wrapperNames) || len(members) == 1)
	})
	// Beside a wrapper, a list that is not named as items are holds remarks on it.
	if list, some := chooseList(g, b, members); some && (len(wrappers) == 0 || among(list.key, itemNames)) {
		return list.path, list.found()
	}
	for _, f := range wrappers {
		if list, _ := chooseList(g, b, membersOf(g, f.schema, f.path)); list.found() {
			return list.path, true
		}
	}
	return nil, false
}

func isList(g *ir.Graph, s *ir.Schema) bool {
	if s = g.Resolve(s); s.Union == nil {
		return s.Kind == ir.Array
	}
	return !slices.ContainsFunc(s.Union.Variants, func(v ir.Variant) bool { return !isList(g, v.Schema) })
}

// chooseList returns the only list, or the one that is named as items are, or as the
// operation's path ends, or that alone holds objects. It also reports whether there was any to choose from.
func chooseList(g *ir.Graph, b *ir.Binding, members fields) (chosen field, some bool) {
	subject := keyOf(b.Path[strings.LastIndexByte(b.Path, '/')+1:])
	lists := only(members, func(f field) bool {
		return isList(g, f.schema) && (f.key == subject || !among(f.key, asideNames) && !strings.HasPrefix(f.key, "unreachable"))
	})
	for _, fits := range []func(field) bool{
		func(field) bool { return true },
		func(f field) bool { return among(f.key, itemNames) },
		func(f field) bool { return f.key == subject },
		func(f field) bool { return !isScalar(g.Resolve(g.ItemOf(f.schema))) },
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
