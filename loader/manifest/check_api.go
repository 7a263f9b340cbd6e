package manifest

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/evaluate"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/format1"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A document is the package's OpenAPI file.
type document struct {
	path       string
	data       []byte
	file       *tree.File  // nil if there is none
	mended     ir.Findings // what reading it found
	operations map[string]*operation
}

// An operation is what mappings are checked against.
type operation struct {
	node       *tree.Node
	parameters map[string]set // by location
}

func (l *loader) checkAPI() {
	mapped := slices.ContainsFunc(slices.Collect(l.actions()), func(a action) bool { return a.mappings() != nil })
	switch {
	case l.api.Node == nil:
		if mapped {
			l.fail(l.api, "api.missing", "actions are mapped to operations, but this file is missing; add it, with apiSpecFile")
		}
		return
	case l.appType() == "Agent":
		l.fail(l.api, "agent.api_forbidden", "an Agent has no API of its own; remove this file")
		return
	case l.appType() == "App":
		l.checkBackend(l.api.get("backend"))
	case !l.api.get("auth").Is(tree.Object):
		l.fail(l.api.get("auth"), "connector.auth", "a Connector needs auth; set it to a connector.ConnectorAuth")
	}
	switch name := l.api.get("apiSpecFile"); {
	case name.Node == nil:
		if mapped {
			l.fail(name, "openapi.reference_missing", "actions are mapped to operations; set apiSpecFile to the OpenAPI document")
		}
	case !name.Is(tree.String) || name.Text == "":
		l.fail(name, "openapi.reference", "apiSpecFile must be the name of a file in manifests/api/")
	case escapes(name.Text):
		l.fail(name, "path.traversal", "apiSpecFile leads outside manifests/api/; move the document there")
	default:
		l.readDocument(name.under("manifests/api/" + name.Text))
	}
}

func (l *loader) checkBackend(backend value) {
	if !backend.Is(tree.Object) {
		l.fail(backend, "api.backend", "an App needs a backend; set it to an api.ServiceBackend")
		return
	}
	if backend.blank("serviceName") {
		l.fail(backend.get("serviceName"), "api.backend_service", "serviceName is blank; name the service that answers")
	}
	if port := backend.get("port"); !isIntegerIn(port, 1, 65535) {
		l.fail(port, "api.backend_port", "port must be an integer from 1 to 65535")
	}
}

func isIntegerIn(v value, low, high int) bool {
	n, err := strconv.Atoi(v.Str())
	return v.Is(tree.Number) && err == nil && low <= n && n <= high
}

func (l *loader) readDocument(name value) {
	d := &l.document
	if d.path = path.Clean(name.path); !l.isFile(d.path) {
		l.fail(name, "openapi.file_missing", "there is no file %q in manifests/api/; add it, or correct apiSpecFile", name.Text)
		return
	}
	place := l.file(name.path)
	var err error
	if d.data, err = evaluate.ReadFile(l.fsys, d.path); err != nil {
		l.fail(place, "openapi.parse", "the document cannot be read: %v", err)
		return
	}
	if len(bytes.TrimSpace(d.data)) == 0 {
		l.fail(place, "openapi.document", "the file is empty; put an OpenAPI document in it")
		return
	}
	if d.file, d.mended = tree.Parse(place.at.File, d.data); d.file == nil {
		place.at = d.mended[0].Position
		l.fail(place, "openapi.parse", "%s", d.mended[0].Message)
		return
	}
	l.indexDocument(l.module(name.path, "", d.file.Root))
}

func (l *loader) indexDocument(root value) {
	if !root.Is(tree.Object) {
		l.fail(root, "openapi.document", "the file does not hold an object; put an OpenAPI document in it")
		return
	}
	if !strings.HasPrefix(root.text("openapi"), "3.") {
		l.fail(root.get("openapi"), "openapi.version", `a package needs OpenAPI 3, declared as a string such as "3.1.0"`)
	}
	paths := root.get("paths")
	if root.Get("paths") != nil && !paths.Is(tree.Object) {
		l.fail(paths, "openapi.paths", "paths must be an object whose keys are the API's paths")
		return
	}
	l.document.operations = map[string]*operation{}
	for item := range paths.Members() {
		for op := range item.Members() {
			if format1.IsMethod(op.Key) {
				l.indexOperation(item, root.holding(op).under(strings.ToUpper(op.Key)+" "+item.Key))
			}
		}
	}
	l.report(ir.OK, root, "openapi.loaded", "found %d operations", len(l.document.operations))
}

var placeholderPattern = pattern(`\{([^}]+)\}`)

func (l *loader) indexOperation(item *tree.Node, op value) {
	switch id := op.about("operationId"); {
	case id.Node == nil:
	case op.blank("operationId"):
		l.fail(id, "openapi.operation_id", "operationId must be a string that is not blank")
	case l.document.operations[id.Text] != nil:
		l.fail(id, "openapi.operation_id_duplicate", "another operation has the id %q; rename one", id.Text)
	default:
		declared := map[string]set{"path": {}, "query": {}, "header": {}, "cookie": {}}
		for _, match := range placeholderPattern().FindAllStringSubmatch(item.Key, -1) {
			declared["path"][match[1]] = true
		}
		for _, holder := range []*tree.Node{item, op.Node} {
			for p := range holder.Get("parameters").Elements() {
				if p = l.document.resolve(p); declared[p.Get("in").Str()] != nil {
					declared[p.Get("in").Str()][p.Get("name").Str()] = true
				}
			}
		}
		l.document.operations[id.Text] = &operation{op.Node, declared}
	}
}

// resolve follows references within the document. It returns a reference that
// leads elsewhere, or nowhere, as it is.
func (d *document) resolve(n *tree.Node) *tree.Node {
	for range 32 {
		target := format1.Lookup(d.file.Root, n.Get("$ref").Str())
		if target == nil {
			break
		}
		n = target
	}
	return n
}

var (
	templateFields  = []string{"resourceNameTemplate", "resourceIdTemplate", "newNameTemplate"}
	templatePattern = pattern(`\{\{\s*(pathParams|queryParams|parameters)\.([A-Za-z_][A-Za-z0-9_-]*)\s*\}\}`)
)

func (l *loader) checkMappings() {
	count := 0
	for a := range l.actions() {
		for _, m := range a.mappings() {
			count++
			id := m.text("operationId")
			if op := l.document.operations[id]; op != nil {
				l.checkMapping(m, op)
			} else {
				l.fail(m.about("operationId"), "openapi.mapping_missing",
					"%s is mapped to %q, but no operation under the document's paths has that id; correct one of them", a.ref(), id)
			}
		}
	}
	if count > 0 {
		l.report(ir.OK, l.types.under(resourcesFile), "openapi.mappings_checked", "checked %d mappings", count)
	}
}

func (l *loader) checkMapping(m value, op *operation) {
	demand := func(at value, in, name, kind string) {
		if !op.parameters[in][name] {
			l.fail(at, "openapi."+in+"_"+kind, "%s has no %s parameter %q; name one that it declares", m.text("operationId"), in, name)
		}
	}
	for _, e := range extractors(m) {
		if in, ok := strings.CutSuffix(extractorType(e), "Param"); ok {
			demand(e.about("name"), strings.ToLower(in), e.text("name"), "parameter")
		}
	}
	for _, key := range templateFields {
		for _, in := range []string{"path", "query"} {
			for _, name := range templateNames(m.text(key), in+"Params") {
				demand(m.about(key), in, name, "template")
			}
		}
	}
}

// extractors returns those of a mapping or of a privilege requirement, under its path.
func extractors(m value) []value {
	var all []value
	for e := range m.get("resourceName").items() {
		all = append(all, e.under(m.path))
	}
	for _, key := range []string{"resourceId", "newName"} {
		if m.has(key) {
			all = append(all, m.about(key))
		}
	}
	return all
}

// templateNames returns each X of a template's {{group.X}}.
func templateNames(template, group string) []string {
	var names []string
	for _, match := range templatePattern().FindAllStringSubmatch(template, -1) {
		if match[1] == group {
			names = append(names, match[2])
		}
	}
	return names
}

// pattern compiles an expression when it is first used.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
