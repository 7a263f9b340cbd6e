package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Touches returns, for each method that changes something, the reads whose answers it may
// change, in the order of [API.Methods]. A document does not say, so it errs towards more:
//
//   - all of the method's own resource;
//   - those at its path, above it and below it;
//   - those that return or list the type that it returns, or that the nearest read at or above its path does;
//   - all of a resource that its body refers to, as "author" and "author_id" do to Authors.
func (api *API) Touches() map[*Method][]*Method {
	index := newReadIndex(api)
	touches := map[*Method][]*Method{}
	for _, r := range api.Resources {
		for _, a := range r.Actions {
			for _, m := range a.Methods {
				if a.Effect != ir.Stateless {
					touches[m] = index.touchedBy(r, m)
				}
			}
		}
	}
	return touches
}

// A readIndex finds reads, as their positions in all.
type readIndex struct {
	all        []*Method
	ofResource map[*Resource][]int
	named      map[string][]int // by the words of their resource
	at, below  map[string][]int // by path
	showing    map[*Decl][]int
}

func newReadIndex(api *API) *readIndex {
	x := &readIndex{
		ofResource: map[*Resource][]int{}, named: map[string][]int{},
		at: map[string][]int{}, below: map[string][]int{}, showing: map[*Decl][]int{},
	}
	for _, r := range api.Resources {
		for _, a := range r.Actions {
			for _, m := range a.Methods {
				if a.Effect == ir.Stateless {
					x.add(r, m)
				}
			}
		}
	}
	return x
}

func (x *readIndex) add(r *Resource, m *Method) {
	i, name, paths := len(x.all), strings.Join(r.Name.Words(), " "), pathAndParents(m)
	x.all = append(x.all, m)
	x.ofResource[r] = append(x.ofResource[r], i)
	x.named[name] = append(x.named[name], i)
	x.at[paths[0]] = append(x.at[paths[0]], i)
	for _, parent := range paths[1:] {
		x.below[parent] = append(x.below[parent], i)
	}
	for _, d := range subjects(m) {
		x.showing[d] = append(x.showing[d], i)
	}
}

func (x *readIndex) touchedBy(r *Resource, m *Method) []*Method {
	paths := pathAndParents(m)
	found := slices.Concat(x.ofResource[r], x.below[paths[0]])
	types, isNearest := subjects(m), true
	for _, path := range paths {
		found = append(found, x.at[path]...)
		for _, i := range x.at[path] {
			if isNearest {
				types = append(types, subjects(x.all[i])...)
			}
		}
		isNearest = isNearest && len(x.at[path]) == 0
	}
	for _, d := range types {
		found = append(found, x.showing[d]...)
	}
	for _, name := range referredTo(m) {
		found = append(found, x.named[name]...)
	}
	slices.Sort(found)
	var reads []*Method
	for _, i := range slices.Compact(found) {
		reads = append(reads, x.all[i])
	}
	return reads
}

var pathVariable = regexp.MustCompile(`\{[^}]*\}`)

// pathAndParents returns a method's path and then those above it, short of the root. Variables lose
// their names, and the path loses what follows its subject: a query, a fragment, or a verb as in "{id}:cancel".
func pathAndParents(m *Method) []string {
	path := pathVariable.ReplaceAllString(m.Binding.Path, "{}")
	if i := strings.IndexAny(path, "?#:"); i >= 0 {
		path = path[:i]
	}
	paths := []string{strings.TrimRight(path, "/")}
	for i := len(paths[0]) - 1; i > 0; i-- {
		if path[i] == '/' {
			paths = append(paths, path[:i])
		}
	}
	return paths
}

// subjects returns the objects that a method's result is, or is a list or a page of.
func subjects(m *Method) (decls []*Decl) {
	pending := []*Type{m.Result}
	if m.All != nil {
		pending = append(pending, m.All.Item)
	}
	seen := map[*Decl]bool{nil: true}
	for i := 0; i < len(pending); i++ {
		if pending[i] == nil || seen[pending[i].Innermost().Decl] {
			continue
		}
		d := pending[i].Innermost().Decl
		seen[d] = true
		if d.Form != Struct {
			pending = append(pending, d.Types()...)
		} else if len(d.Fields) > 0 {
			decls = append(decls, d)
		}
	}
	return decls
}

// referredTo returns the names that a resource could have, if a field of the body refers to it.
func referredTo(m *Method) (names []string) {
	for _, f := range m.Params {
		if f.Input == nil || f.Input.In != ir.InField {
			continue
		}
		name := strings.TrimSuffix(strings.TrimSuffix(strings.Join(f.Name.Words(), " "), " id"), " ids")
		names = append(names, name, name+"s", name+"es", strings.TrimSuffix(name, "y")+"ies")
	}
	return names
}
