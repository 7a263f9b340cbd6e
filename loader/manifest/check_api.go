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
	warnings   ir.Findings // from parsing it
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
		l.readDocument(name.withPath("manifests/api/" + name.Text))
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
	d.path = path.Clean(name.path)
	if !l.isFile(d.path) {
		l.fail(name, "openapi.file_missing", "there is no file %q in manifests/api/; add it, or correct apiSpecFile", name.Text)
		return
	}
	location := l.file(name.path)
	var err error
	d.data, err = evaluate.ReadFile(l.fsys, d.path)
	if err != nil {
		l.fail(location, "openapi.parse", "the document cannot be read: %v", err)
		return
	}
	if len(bytes.TrimSpace(d.data)) == 0 {
		l.fail(location, "openapi.document", "the file is empty; put an OpenAPI document in it")
		return
	}
	d.file, d.warnings = tree.Parse(location.at.File, d.data)
	if d.file == nil {
		location.at = d.warnings[0].Position
		l.fail(location, "openapi.parse", "%s", d.warnings[0].Message)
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
				l.indexOperation(item, root.withNode(op).withPath(strings.ToUpper(op.Key)+" "+item.Key))
			}
		}
	}
	l.report(ir.OK, root, "openapi.loaded", "found %d operations", len(l.document.operations))
}

var placeholderPattern = pattern(`\{([^}]+)\}`)

func (l *loader) indexOperation(item *tree.Node, op value) {
	switch id := op.child("operationId"); {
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
				p = l.document.resolve(p)
				if declared[p.Get("in").Str()] != nil {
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
				l.fail(m.child("operationId"), "openapi.mapping_missing",
					"%s is mapped to %q, but no operation under the document's paths has that id; correct one of them", a.ref(), id)
			}
		}
	}
	if count > 0 {
		l.report(ir.OK, l.types.withPath(resourcesFile), "openapi.mappings_checked", "checked %d mappings", count)
	}
}

func (l *loader) checkMapping(m value, op *operation) {
	requireParameter := func(at value, in, name, kind string) {
		if !op.parameters[in][name] {
			l.fail(at, "openapi."+in+"_"+kind, "%s has no %s parameter %q; name one that it declares", m.text("operationId"), in, name)
		}
	}
	for _, e := range extractors(m) {
		if in, ok := strings.CutSuffix(extractorType(e), "Param"); ok {
			requireParameter(e.child("name"), strings.ToLower(in), e.text("name"), "parameter")
		}
	}
	for _, key := range templateFields {
		for _, in := range []string{"path", "query"} {
			for _, name := range templateNames(m.text(key), in+"Params") {
				requireParameter(m.child(key), in, name, "template")
			}
		}
	}
}

// extractors returns those of a mapping or of a privilege requirement, under its path.
func extractors(m value) []value {
	var all []value
	for e := range m.get("resourceName").items() {
		all = append(all, e.withPath(m.path))
	}
	for _, key := range []string{"resourceId", "newName"} {
		if m.has(key) {
			all = append(all, m.child(key))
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

// checkTargets warns of names in an action that point at nothing. Tangram finds
// these only when the action is called.
func (l *loader) checkTargets() {
	for a := range l.actions() {
		var operations []*operation
		ids := set{}
		for _, m := range a.mappings() {
			if id := m.text("operationId"); ids.seenBefore(id) {
				l.warn(m.child("operationId"), "openapi.mapping_duplicate", "%s is mapped to %q twice; remove one mapping", a.ref(), id)
			} else if op := l.document.operations[id]; op != nil {
				operations = append(operations, op)
				l.checkMappingTargets(m, op)
			}
		}
		for extra := range a.get("additionalPrivileges").items() {
			l.checkAdditionalPrivilege(extra, operations)
		}
		if p := a.get("presentation"); p.text("kind") == "component" {
			l.checkPresentation(p, operations)
		}
	}
}

var fieldCodes = map[string]string{"BodyField": "openapi.body_field", "ResponseField": "openapi.response_field"}

func (l *loader) checkMappingTargets(m value, op *operation) {
	id := m.text("operationId")
	for _, e := range extractors(m) {
		if code := fieldCodes[extractorType(e)]; code != "" && !l.document.canExtract(op, e) {
			l.warn(e.child("path"), code, "%s declares no %s %q; correct the path, or the schema", id, extractorType(e), e.text("path"))
		}
	}
	for _, key := range templateFields {
		for _, name := range templateNames(m.text(key), "parameters") {
			if !op.hasParameter(name) {
				l.warn(m.child(key), "openapi.parameter_template", "%s has no parameter %q; name one that it declares", id, name)
			}
		}
	}
}

func (l *loader) checkAdditionalPrivilege(extra value, operations []*operation) {
	for _, e := range extractors(extra) {
		if operations != nil && !slices.ContainsFunc(operations, func(op *operation) bool { return l.document.canExtract(op, e) }) {
			l.warn(e, "action.additional_privilege", "no operation of the action has the %s %q; correct it",
				extractorType(e), e.text("name")+e.text("path"))
		}
	}
}

func (l *loader) checkPresentation(p value, operations []*operation) {
	component := l.component(func(name string) bool { return name == p.text("component") })
	if component.Node == nil {
		l.warn(p.get("component"), "presentation.component", "ui/spec.pkl has no component %q; declare it, or correct the name", p.text("component"))
	}
	accepted := component.Get("spec").Get("inputs").Get("properties")
	inputs := p.get("inputs")
	for member := range inputs.Members() {
		input := inputs.get(member.Key)
		if accepted != nil && accepted.Get(member.Key) == nil {
			l.warn(input, "presentation.input", "the component %q has no input %q; name one that it declares", p.text("component"), member.Key)
		}
		path := input.texts("path")
		hasArgument := func(op *operation) bool { return l.document.hasArgument(op, path) }
		if input.text("source") == "arg" && operations != nil && !slices.ContainsFunc(operations, hasArgument) {
			l.warn(input.child("path"), "presentation.argument",
				"the action has no argument %s; give parameters or requestBody, then a declared name", strings.Join(path, "."))
		}
	}
}

func (op *operation) hasParameter(name string) bool {
	for _, names := range op.parameters {
		if names[name] {
			return true
		}
	}
	return false
}

// hasArgument reports whether a path may lead to an argument, as the platform nests them.
func (d *document) hasArgument(op *operation, path []string) bool {
	switch {
	case len(path) == 0:
		return false
	case path[0] == "parameters":
		return len(path) == 1 || op.hasParameter(path[1])
	}
	return path[0] == "requestBody" && d.contentHasPath(op.node.Get("requestBody"), path[1:])
}

// canExtract reports whether an extractor may find something in a call to op.
func (d *document) canExtract(op *operation, extractor value) bool {
	steps := strings.FieldsFunc(strings.TrimPrefix(extractor.text("path"), "$."), func(r rune) bool { return strings.ContainsRune(".[]", r) })
	switch extractorType(extractor) {
	case "PathParam":
		return op.parameters["path"][extractor.text("name")]
	case "QueryParam":
		return op.parameters["query"][extractor.text("name")]
	case "BodyField":
		return d.contentHasPath(op.node.Get("requestBody"), steps)
	}
	for response := range op.node.Get("responses").Members() {
		success := strings.HasPrefix(response.Key, "2") || response.Key == "default"
		// A response that declares no content may well have some.
		if success && (d.resolve(response).Get("content") == nil || d.contentHasPath(response, steps)) {
			return true
		}
	}
	return false
}

func (d *document) contentHasPath(body *tree.Node, steps []string) bool {
	body = d.resolve(body)
	for media := range body.Get("content").Members() {
		if found, described := d.search(media.Get("schema"), steps, map[*tree.Node]bool{}); found || !described {
			return true
		}
	}
	return body.Get("$ref") != nil
}

// search reports whether a schema declares a path, and whether it describes its
// members at all. One that does not may hold anything.
func (d *document) search(schema *tree.Node, steps []string, seen map[*tree.Node]bool) (found, described bool) {
	schema = d.resolve(schema)
	if len(steps) == 0 || schema.Get("$ref") != nil {
		return true, true
	}
	if seen[schema] {
		return false, false
	}
	seen[schema] = true
	next := schema.Get("properties").Get(steps[0])
	if next == nil && strings.Trim(steps[0], "0123456789") == "" {
		next = schema.Get("items")
	}
	if extra := schema.Get("additionalProperties"); next == nil && extra.Str() != "false" {
		next = extra
	}
	if next != nil {
		found, described = d.search(next, steps[1:], map[*tree.Node]bool{})
		found = found || !described
	}
	kind := schema.Get("type").Str()
	described = schema.Get("properties").Len() > 0 || schema.Get("items") != nil || kind != "" && kind != "object" && kind != "array"
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for part := range schema.Get(keyword).Elements() {
			inPart, partDescribed := d.search(part, steps, seen)
			found, described = found || inPart, described || partDescribed
		}
	}
	return found, described
}
