package state

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An importer stores the items of a data file, in the file's order.
type importer struct {
	*Store
	findings ir.Findings
	full     bool
}

func (s *Store) load(path string) ir.Findings {
	const mostFindings = 20
	data, findings := tree.ReadFile(path)
	if findings.Has(ir.Error) {
		return findings
	}
	file, findings := tree.Parse(path, data)
	if file == nil {
		return findings
	}
	im := &importer{Store: s}
	if !file.Root.Is(tree.Object) {
		im.fail(file.Root, `the data must be an object with a list of items under each path, such as {"/pets": [{"name": "Rex"}]}`)
	}
	for entry := range file.Root.Members() {
		if entry.Replaced() != nil {
			im.fail(entry, "%q is there twice; put its items in one list", entry.Key)
		} else if len(im.findings) < mostFindings && !im.full {
			im.entry(entry)
		}
	}
	return im.findings[:min(len(im.findings), mostFindings)]
}

func (im *importer) fail(at *tree.Node, format string, args ...any) {
	im.findings.Add(ir.Error, at.Position(), "mock.data", format, args...)
}

func (im *importer) entry(entry *tree.Node) {
	if strings.ContainsAny(entry.Key, "{}") {
		im.fail(entry, "%q has a variable; put a value in its place", entry.Key)
		return
	}
	r := im.route(entry.Key)
	switch {
	case r == nil:
		im.fail(entry, "%q is not the path of a list or an item that the mock can keep%s", entry.Key, im.suggestion(entry.Key))
		return
	case r.of != r.kind && (r.role != relation.List || r.of.parent != r.kind.parent):
		im.fail(entry, "%q shows the items of %s; put them there", entry.Key, r.kind.Path)
		return
	}
	isList := r.role == relation.List || r.role == relation.Create && (r.Elsewhere || len(r.values) < r.kind.end || len(r.kind.Keys) == 0)
	if r.kind.closed = !r.kind.Singleton; !isList {
		im.item(r, entry)
	} else if !entry.Is(tree.Array) && !entry.Is(tree.Null) {
		im.fail(entry, "%q is a list, so it takes a list of items", entry.Key)
	} else {
		for node := range entry.Elements() {
			im.item(r, node)
		}
		r.markFilled()
	}
}

// route returns a request to a path, by the first method that leads to kept items, or nil.
func (im *importer) route(path string) *request {
	target, err := url.ParseRequestURI("/" + strings.TrimPrefix(path, "/"))
	if err != nil {
		return nil
	}
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		call, _ := im.Reader.Read(&http.Request{Method: method, URL: target, Host: "localhost", Header: http.Header{}, Body: http.NoBody})
		if call == nil {
			continue
		} else if r := im.requestOf(call); r != nil && r.role != upload && r.role != download && r.role != discard {
			return r
		}
	}
	return nil
}

func (im *importer) suggestion(path string) string {
	var paths []string
	for _, k := range im.catalog().kinds {
		for _, m := range k.Lists {
			paths = append(paths, m.Binding.Path)
		}
	}
	if nearest := ir.Nearest(path, paths); nearest != "" {
		return "; did you mean " + strconv.Quote(nearest) + "?"
	}
	return "; `tangram-gen actions SOURCE` lists the paths"
}

func (im *importer) item(r *request, node *tree.Node) {
	value, _ := fake.Decode(node.JSON())
	members, isObject := value.(map[string]any)
	if im.full {
		return
	} else if !isObject {
		im.fail(node, "an item must be an object")
		return
	} else if r.kind.Singleton && r.slotAt(r.kind, r.values, false).holds() {
		im.fail(node, "%s has been given before", r.kind.Path)
		return
	}
	f, c := r.ranked(r.formsOf(r.kind.schema), members)[0], &converter{Store: im.Store, refer: r.refer}
	for member := range node.Members() { // YAML's 007 is that text, where text is expected
		if _, schema := f.field(member.Key); schema != nil && im.Graph.Resolve(schema).Kind == ir.String && (member.Is(tree.Number) || member.Is(tree.Bool)) {
			members[member.Key] = member.Written()
		}
	}
	if _, refusal := r.insert(message{members: members}, c, false); refusal != nil {
		im.full = refusal.Status == http.StatusInsufficientStorage
		im.fail(node, "%s", refusal.Message)
	}
	for _, path := range c.lost {
		im.explain(r, f, node, path)
	}
}

// explain says why a member was not stored, unless it is one that only a request has, such as a password.
func (im *importer) explain(r *request, f *form, node *tree.Node, path ir.Path) {
	for _, name := range path {
		if i, err := strconv.Atoi(name); err == nil && node.Is(tree.Array) {
			node = &node.Items[i]
		} else {
			node = cmp.Or(node.Get(name), node)
		}
	}
	_, schema := f.field(path[0])
	isSent := slices.ContainsFunc(r.kind.Keys, func(key relation.Key) bool { return key.Variable == path[0] }) ||
		slices.ContainsFunc(r.kind.Creates, func(m relation.Member) bool {
			return slices.ContainsFunc(r.settable(m), func(p ir.Property) bool { return p.Name == path[0] })
		})
	switch {
	case schema != nil:
		im.fail(node, "%q does not fit what the API answers with there%s", path.String(), im.expectation(schema, path))
	case isSent || f.property(path[0]) != nil:
	default:
		names := slices.Sorted(maps.Values(f.names))
		if nearest := ir.Nearest(path[0], names); nearest != "" {
			im.fail(node, "the %s has no field %q; did you mean %q?", r.kind.Name, path[0], nearest)
		} else {
			im.fail(node, "the %s has no field %q; it has %s", r.kind.Name, path[0], strings.Join(names, ", "))
		}
	}
}

func (im *importer) expectation(field *ir.Schema, path ir.Path) string {
	switch target := im.Graph.Resolve(cmp.Or(im.Graph.SchemaAt(field, path[1:]), anything)); {
	case len(target.Enum) > 0:
		return "; use one of " + string(ir.Marshal(target.Enum))
	case target.Kind != ir.Any:
		return "; use a value of type " + string(target.Kind) + " within its schema's limits"
	}
	return "; `tangram-gen inspect` shows the schema"
}
