package python

import (
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/code"
	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A layout spreads the types of one direction over small modules, so that a
// call imports few. A type that the source names has a module, shared with the
// types named after it.
type layout struct {
	g         *generator
	direction direction
	modules   map[string]*module
	homes     map[*model.Decl]*module
}

type module struct {
	name    string
	decls   []*model.Decl
	methods []*model.Method // whose parameters it declares
	needs   []*module       // at import, were it not for cycles

	// Tarjan's search for strongly connected components. Modules in a cycle get the same low.
	low          int
	seen, closed bool
}

func (g *generator) newLayout(way direction) *layout {
	l := &layout{g, way, map[string]*module{}, map[*model.Decl]*module{}}
	owners := map[string]bool{}
	for _, d := range slices.Concat(g.api.Decls, g.api.WebhookDecls) {
		if d.Name.Rank != model.Anonymous && len(d.Name.Parts) == 1 {
			owners[d.Name.Parts[0]] = true
		}
	}
	var stem []string
	var m *module
	for _, d := range slices.Concat(g.api.Decls, g.api.WebhookDecls) {
		if (way == sent && d.In || way == received && d.Out) && !isInlined(d) {
			depth := 2 // a resource and an action; no call imports what is sent, so that needs fewer modules
			if len(d.Name.Parts) < depth || owners[d.Name.Parts[0]] || way == sent {
				depth = min(1, len(d.Name.Parts))
			}
			if m == nil || !slices.Equal(stem, d.Name.Parts[:depth]) {
				stem = d.Name.Parts[:depth]
				m = l.module(stem)
			}
			l.homes[d], m.decls = m, append(m.decls, d)
		}
	}
	if way == sent {
		l.placeParams()
	}
	l.findCycles()
	return l
}

func (l *layout) module(parts []string) *module {
	name := moduleName("", model.Name{Parts: parts}.Words())
	if l.modules[name] == nil {
		l.modules[name] = &module{name: name}
	}
	return l.modules[name]
}

// placeParams keeps a resource's parameters with the types named after it.
func (l *layout) placeParams() {
	for _, r := range l.g.api.Resources {
		if methods := slices.DeleteFunc(r.Methods(), func(m *model.Method) bool { return len(m.Params) == 0 }); len(methods) > 0 {
			home := l.module(r.Name.Parts)
			home.methods = append(home.methods, methods...)
		}
	}
}

// fields returns those of a struct that travel the layout's way.
func (l *layout) fields(d *model.Decl) []*model.Field {
	goesOtherWay := func(f *model.Field) bool {
		return l.direction == sent && f.ReadOnly || l.direction == received && f.WriteOnly
	}
	if !slices.ContainsFunc(d.Fields, goesOtherWay) {
		return d.Fields
	}
	return slices.DeleteFunc(slices.Clone(d.Fields), goesOtherWay)
}

// uses returns the declarations that d names.
func (l *layout) uses(d *model.Decl) []*model.Decl {
	types := append(make([]*model.Type, 0, 64), d.Base)
	for _, f := range l.fields(d) {
		types = append(types, f.Type)
	}
	for _, v := range d.Variants {
		types = append(types, v.Type)
	}
	var used []*model.Decl
	for _, t := range types {
		for t != nil && t.Kind != model.Named {
			t = t.Elem
		}
		if t != nil && l.homes[t.Decl] != nil {
			used = append(used, t.Decl)
		}
	}
	return used
}

// imports reports whether a module imports another at once. Otherwise it waits
// until a value needs the type.
func (m *module) imports(other *module) bool {
	return m.low != other.low && slices.Contains(m.needs, other)
}

func (l *layout) findCycles() {
	modules := l.sorted()
	for _, m := range modules {
		for _, d := range m.decls {
			// A value is only ever one of a union's variants, so those can wait. So can
			// all that is sent, since nothing reads those types at run time.
			if d.Form == model.Union || l.direction == sent {
				continue
			}
			for _, used := range l.uses(d) {
				if home := l.homes[used]; !slices.Contains(m.needs, home) {
					m.needs = append(m.needs, home)
				}
			}
		}
	}
	var search componentSearch
	for _, m := range modules {
		search.visit(m)
	}
}

type componentSearch struct {
	stack []*module
	count int
}

func (s *componentSearch) visit(m *module) {
	if m.seen {
		return
	}
	index, depth := s.count, len(s.stack)
	m.seen, m.low, s.stack, s.count = true, index, append(s.stack, m), index+1
	for _, other := range m.needs {
		s.visit(other)
		if !other.closed {
			m.low = min(m.low, other.low)
		}
	}
	if m.low == index {
		for _, member := range s.stack[depth:] {
			member.low, member.closed = index, true
		}
		s.stack = s.stack[:depth]
	}
}

func (l *layout) sorted() []*module {
	return slices.SortedFunc(maps.Values(l.modules), func(x, y *module) int { return strings.Compare(x.name, y.name) })
}

func (l *layout) jobs() []job {
	jobs := []job{l.indexFiles}
	for _, m := range l.sorted() {
		jobs = append(jobs, func() []gen.File { return []gen.File{l.moduleFile(m)} })
	}
	return jobs
}

// indexFiles returns the package's own module, which finds a name on first use,
// and the stub that shows checkers and editors all of them.
func (l *layout) indexFiles() []gen.File {
	folder := string(l.direction)
	f, stub := l.g.newFile(folder+"/__init__.py"), code.New()
	f.doc = doc{"The types of what calls take. Each is imported on first use."}
	if l.direction == received {
		f.doc = doc{"The types of what calls return. Each is imported on first use."}
		stub.Add(fromImport("", f.runtime("sdk.models"), []string{"UnknownVariant as UnknownVariant"}))
	}
	f.line("\n_INDEX = \"\"\"")
	if l.direction == received {
		f.line(f.runtime("sdk.models"), " UnknownVariant")
	}
	for _, m := range l.sorted() {
		names := l.declared(m)
		f.line(".", m.name, " ", strings.Join(names, " "))
		for i, name := range names {
			names[i] = name + " as " + name
		}
		stub.Add(fromImport("", "."+m.name, names))
	}
	f.line("\"\"\"\n\n__getattr__, __dir__ = ", f.use(f.runtime("sdk"), "lazy_exports"), "(__name__, _INDEX)")
	return []gen.File{f.finish(), stub.Finish(l.g.Stage, l.g.folder+folder+"/__init__.pyi", header+"\n")}
}

func (l *layout) declared(m *module) []string {
	var names []string
	for _, d := range m.decls {
		names = append(names, l.g.names.types[d])
	}
	for _, method := range m.methods {
		names = append(names, l.g.names.params[method])
	}
	slices.Sort(names)
	return names
}
