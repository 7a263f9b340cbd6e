package server

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// settle makes a made-up success one that a client takes for a success: it reports no
// failure, it is the only page of its list, and any work that it tells of is done.
func (s *Server) settle(b *ir.Binding, schema *ir.Schema, value any, pastEnd bool) any {
	if schema == nil {
		return value
	}
	if test := s.g.Success; s.fails(value) {
		wanted, _ := fake.Decode(test.Equals)
		value = s.edit(schema, value, test.Path, wanted, fake.Absent)
	}
	if paging := cmp.Or(b.Paging, b.UnknownPaging); paging != nil {
		value = s.onlyPage(paging, schema, value, pastEnd)
	}
	return s.finished(b, schema, value)
}

func (s *Server) fails(value any) bool {
	if s.g.Success == nil {
		return false
	}
	found, has := fake.At(value, s.g.Success.Path)
	return has && ir.Value(ir.Marshal(found)) != s.g.Success.Equals
}

// isPastEnd reports whether a call asks for a later page than the first.
func isPastEnd(call *wire.Call) bool {
	p := call.Binding.Paging
	if p == nil || p.Kind != ir.ByPage && p.Kind != ir.ByOffset && p.Kind != ir.ByLastID || len(p.Input) == 0 {
		return false
	}
	position, given := fake.At(call.Input, p.Input)
	if p.Kind == ir.ByLastID {
		return given
	}
	n, _ := strconv.ParseInt(fake.Text(position), 10, 64)
	return n > p.Start && (n > 1 || !p.StartUnknown)
}

func (s *Server) onlyPage(p *ir.Paging, schema *ir.Schema, value any, pastEnd bool) any {
	found, has := fake.At(value, p.Items)
	if len(p.Items) > 0 && !has {
		found, value = []any{}, s.edit(schema, value, p.Items, []any{})
	} else if _, isObject := value.(map[string]any); isObject && len(p.Items) == 0 && !strings.Contains(fake.Text(value), "[") {
		value = s.edit(schema, value, ir.Path{"items"}, []any{}) // the source does not say where its list is
	}
	items, isList := found.([]any)
	if pastEnd && isList {
		value = s.edit(schema, value, p.Items, []any{})
	}
	set := func(declared ir.Path, names string, choices ...any) {
		paths := pathsCalled(value, strings.Fields(names), 2)
		if _, has := fake.At(value, declared); has && len(declared) > 0 {
			paths = append(paths, declared)
		}
		for _, path := range paths {
			value = s.edit(schema, value, path, choices...)
		}
	}
	next, count := p.Next, strconv.Itoa(len(items))
	if p.Kind == ir.ByLastID {
		next = nil
	}
	set(next, ir.NextNames+" error errors", fake.Absent, nil, "", []any{})
	set(p.More, ir.MoreNames, false)
	set(p.Last, ir.LastNames+" ok success", true)
	set(p.Pages, ir.PagesNames, json.Number("1"), "1")
	if isList {
		set(p.Total, ir.TotalNames, json.Number(count), count)
	}
	return value
}

// pathsCalled returns the paths, through at most depth objects, of the members that have one of the folded names.
func pathsCalled(value any, names []string, depth int) (paths []ir.Path) {
	members, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if slices.Contains(names, fake.Fold(key)) {
			paths = append(paths, ir.Path{key})
		} else if depth > 0 {
			for _, rest := range pathsCalled(members[key], names, depth-1) {
				paths = append(paths, append(ir.Path{key}, rest...))
			}
		}
	}
	return paths
}

// edit returns value with the first of the choices at path that keeps it fitting, or else as it is.
func (s *Server) edit(schema *ir.Schema, value any, path ir.Path, choices ...any) any {
	for _, choice := range choices {
		if edited := fake.With(value, path, choice); s.faker.Fits(schema, edited) {
			return edited
		}
	}
	return value
}
