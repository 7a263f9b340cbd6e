package script

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A method is a function under a script's api.
type method struct {
	agent.Target
	collects bool // it returns the items of all pages, or of a stream
}

// methods names a resource's methods when a script first uses it, so that a large API starts as soon as a small one.
type methods struct {
	catalog   agent.Catalog
	resources map[*agent.API]map[string]string // the graph's names by the client's
	members   map[[2]string]map[string]model.ClientMethod
}

func newMethods(catalog agent.Catalog) *methods {
	return &methods{catalog, map[*agent.API]map[string]string{}, map[[2]string]map[string]model.ClientMethod{}}
}

// Methods returns how a script spells t's method, such as "api.books.list", and the one that
// collects its items, or "". They are the same for an action that only streams.
func Methods(catalog agent.Catalog, t agent.Target) (call, all string) {
	prefix := "api."
	if len(catalog) > 1 {
		prefix += nameOf(t.Access) + "."
	}
	for field, resource := range model.ClientResources(t.Graph) {
		if resource == t.Action.Resource {
			prefix += field + "."
		}
	}
	for name, m := range model.ClientMethods(t.Graph, t.Action.Resource) {
		switch {
		case m.Key != t.Key() || m.Waits:
		case m.Iterator == nil:
			call = prefix + name
		case m.OnlyStreams() && m.Iterator == m.Stream:
			call, all = prefix+name, cmp.Or(all, prefix+name)
		case m.Iterator == m.All || m.All == nil:
			all = prefix + name
		}
	}
	return call, all
}

func nameOf(a agent.Access) string {
	return model.Camel("", model.Name{Parts: []string{a.Graph.Name}}.Words())
}

// find returns the method that names lead to: call or all with a ref, RESOURCE.METHOD, or API.RESOURCE.METHOD.
func (ms *methods) find(names []string, ref string) (method, error) {
	if len(names) == 1 && (names[0] == "call" || names[0] == "all") {
		t, err := ms.catalog.Lookup(ref)
		return method{t, names[0] == "all"}, err
	}
	spelt := "api." + strings.Join(names, ".")
	if len(names) != 2 && len(names) != 3 {
		return method{}, agent.Errorf(tangram.CodeUnknownBinding, "There is no method %.200s; use api.call(ref, input), api.all(ref, input) or api.RESOURCE.METHOD(input).", spelt)
	}
	field, name := names[len(names)-2], names[len(names)-1]
	var owners []agent.Access
	for _, access := range ms.catalog {
		named := len(names) == 2 || names[0] == nameOf(access) || names[0] == access.Graph.Name
		if _, has := ms.of(access, field)[name]; named && has {
			owners = append(owners, access)
		}
	}
	switch len(owners) {
	case 0:
		return method{}, agent.Errorf(tangram.CodeUnknownBinding, "There is no method %.200s; %s", spelt, ms.suggest(field, name))
	case 1:
		return bind(owners[0], ms.of(owners[0], field)[name])
	}
	return method{}, agent.Errorf(tangram.CodeAmbiguousAction, "%d APIs have %s; name one, as in api[%q].%s.%s", len(owners), spelt, owners[0].Graph.Name, field, name)
}

func bind(access agent.Access, m model.ClientMethod) (method, error) {
	t, _ := access.ByKey(m.Key)
	if m.Waits {
		return method{}, agent.NotSent(t, tangram.CodePolicyDenied, "no grant covers the polls of a method that waits; start the work with the plain method, and read its status with a call of your own")
	}
	return method{agent.Target{Access: access, Target: t}, m.Iterator != nil}, nil
}

// of returns the methods of the resource that a client has under a field, or nil.
func (ms *methods) of(access agent.Access, field string) map[string]model.ClientMethod {
	if ms.resources[access.API] == nil {
		ms.resources[access.API] = model.ClientResources(access.Graph)
	}
	resource, exists := ms.resources[access.API][field]
	key := [2]string{access.Graph.Name, field}
	if exists && ms.members[key] == nil {
		ms.members[key] = model.ClientMethods(access.Graph, resource)
	}
	return ms.members[key]
}

func (ms *methods) suggest(field, name string) string {
	var fields, names []string
	for _, access := range ms.catalog {
		names = slices.AppendSeq(names, maps.Keys(ms.of(access, field)))
		fields = slices.AppendSeq(fields, maps.Keys(ms.resources[access.API]))
	}
	what, wanted, known := "methods", name, names
	if len(names) == 0 {
		what, wanted, known = "resources", field, fields
	}
	slices.Sort(known)
	known = slices.Compact(known)
	if slices.Contains(known, wanted) {
		return "check the API's name before the resource."
	}
	if nearest := ir.Nearest(wanted, known); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "the " + what + " include " + strings.Join(known[:min(len(known), 20)], ", ") + "."
}
