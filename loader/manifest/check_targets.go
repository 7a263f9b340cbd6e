package manifest

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// checkTargets warns of names in an action that point at nothing. Tangram finds
// these only when the action is called.
func (l *loader) checkTargets() {
	for a := range l.actions() {
		var operations []*operation
		ids := set{}
		for _, m := range a.mappings() {
			if id := m.text("operationId"); ids.repeats(id) {
				l.warn(m.about("operationId"), "openapi.mapping_duplicate", "%s is mapped to %q twice; remove one mapping", a.ref(), id)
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
		if code := fieldCodes[extractorType(e)]; code != "" && !l.document.offers(op, e) {
			l.warn(e.about("path"), code, "%s declares no %s %q; correct the path, or the schema", id, extractorType(e), e.text("path"))
		}
	}
	for _, key := range templateFields {
		for _, name := range templateNames(m.text(key), "parameters") {
			if !op.hasParameter(name) {
				l.warn(m.about(key), "openapi.parameter_template", "%s has no parameter %q; name one that it declares", id, name)
			}
		}
	}
}

func (l *loader) checkAdditionalPrivilege(extra value, operations []*operation) {
	for _, e := range extractors(extra) {
		if operations != nil && !slices.ContainsFunc(operations, func(op *operation) bool { return l.document.offers(op, e) }) {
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
		takes := func(op *operation) bool { return l.document.takes(op, path) }
		if input.text("source") == "arg" && operations != nil && !slices.ContainsFunc(operations, takes) {
			l.warn(input.about("path"), "presentation.argument",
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

// takes reports whether a path may lead to an argument, as the platform nests them.
func (d *document) takes(op *operation, path []string) bool {
	switch {
	case len(path) == 0:
		return false
	case path[0] == "parameters":
		return len(path) == 1 || op.hasParameter(path[1])
	}
	return path[0] == "requestBody" && d.contentHolds(op.node.Get("requestBody"), path[1:])
}

// offers reports whether an extractor may find something in a call to op.
func (d *document) offers(op *operation, extractor value) bool {
	steps := strings.FieldsFunc(strings.TrimPrefix(extractor.text("path"), "$."), func(r rune) bool { return strings.ContainsRune(".[]", r) })
	switch extractorType(extractor) {
	case "PathParam":
		return op.parameters["path"][extractor.text("name")]
	case "QueryParam":
		return op.parameters["query"][extractor.text("name")]
	case "BodyField":
		return d.contentHolds(op.node.Get("requestBody"), steps)
	}
	for response := range op.node.Get("responses").Members() {
		success := strings.HasPrefix(response.Key, "2") || response.Key == "default"
		// A response that declares no content may well have some.
		if success && (d.resolve(response).Get("content") == nil || d.contentHolds(response, steps)) {
			return true
		}
	}
	return false
}

func (d *document) contentHolds(body *tree.Node, steps []string) bool {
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
