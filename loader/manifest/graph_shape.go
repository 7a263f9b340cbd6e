package manifest

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/format1"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// graphShape is the shape of a format 1 graph, apart from its actions.
func graphShape() shape {
	requirements := optional(listOf(object(field("name", isString), ifPresent("required", isBoolean))))
	return object(
		field("formatVersion", oneOf("1")),
		field("manifestSpecVersion", isName),
		field("package", object(field("id", isPackageID), fields(isName, "version", "digest"))),
		field("actions", listOf(object())),
		ifPresent("authority", oneOf("development", "publishing", "unknown")),
		ifPresent("developmentOnly", isBoolean),
		ifPresent("ui", object()),
		ifPresent("runtimeRequirements", object(
			field("backend", optional(isString)),
			fields(requirements, "settings", "secrets", "infrastructureClaims"),
		)),
	)
}

// graphActionShape is the shape of an action of a format 1 graph. It adds the action's ids to a set.
func graphActionShape(packageID string, ids set) shape {
	return func(a value) error {
		id := ir.ActionID(packageID, a.text("resourceType"), a.text("name"))
		return object(
			fields(isName, "resourceType", "name"),
			field("id", isID(id, ids)),
			field("description", isString),
			field("effect", oneOf("Stateless", "Reversible", "Irreversible")),
			field("idempotent", isBoolean),
			ifPresent("requiresConfirmation", isBoolean),
			ifPresent("requiredPrivileges", listOf(isName)),
			field("bindings", listOf(bindingShape(id, ids))),
			field("bindings", func(v value) error { return expect(v, v.Len() > 0, "a list that is not empty") }),
		)(a)
	}
}

func bindingShape(actionID string, ids set) shape {
	return func(b value) error {
		return object(
			field("operationId", isName),
			field("id", isID(ir.BindingID(actionID, b.text("operationId")), ids)),
			field("method", func(v value) error { return expect(v, format1.IsMethod(v.Str()), "an HTTP method") }),
			field("path", func(v value) error {
				return expect(v, format1.IsSafePath(v.Str()), "a path that starts with / and has no . or .. segment")
			}),
			field("inputSchema", object()),
			field("outputSchema", optional(object())),
			ifPresent("bodyRequired", isBoolean),
			ifPresent("inputBindings", inputsShape),
		)(b)
	}
}

func inputsShape(inputs value) error {
	err := mapOf(inputShape)(inputs)
	targets, bodies := set{}, 0
	for member := range inputs.Members() {
		in := inputs.get(member.Key)
		target := in.text("location") + " " + in.text("name")
		if in.text("location") == "body" {
			bodies++
		}
		clash := targets.repeats(target) || targets["body "] && bodies > 1
		err = cmp.Or(err, expect(in, member.Key != "" && !clash, "a named input for a part of the request that no other fills"))
	}
	return err
}

func inputShape(in value) error {
	if in.text("location") == "body" {
		absent := func(v value) error { return expect(v, false, "left out of a body input") }
		return object(field("name", optional(isName)), ifPresent("style", absent), ifPresent("explode", absent))(in)
	}
	return object(
		field("location", oneOf("path", "query", "header", "body")),
		field("name", isName),
		ifPresent("style", oneOf(format1.Style(in.text("location")))),
		ifPresent("explode", isBoolean),
	)(in)
}

// ifPresent is a field that may be left out, but may not be null.
func ifPresent(key string, s shape) shape {
	return func(v value) error {
		if v.Get(key) == nil {
			return nil
		}
		return s(v.get(key))
	}
}

func isName(v value) error {
	return expect(v, v.Is(tree.String) && v.Text != "", "a string that is not empty")
}

func isPackageID(v value) error {
	group, name, _ := strings.Cut(v.Str(), "/")
	return expect(v, group != "" && name != "" && !strings.Contains(name, "/"), "group/name")
}

func isID(want string, ids set) shape {
	return func(v value) error {
		return cmp.Or(expect(v, v.Str() == want, strconv.Quote(want)), expect(v, !ids.repeats(want), "unique"))
	}
}
