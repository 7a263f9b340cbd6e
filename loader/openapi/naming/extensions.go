package naming

import (
	"regexp"

	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// declaredResource returns the resource that an extension gives an operation.
func declaredResource(op *tree.Node) []string {
	return declared(op, "x-tangram-resource", "x-speakeasy-group", "x-fern-sdk-group-name",
		"x-sdk-resource", "x-sdk-group", "x-sdk-group-name")
}

// declaredAction returns the action that an extension gives an operation.
func declaredAction(op *tree.Node, renames []rename) []string {
	name := declared(op, "x-tangram-action", "x-speakeasy-name-override", "x-fern-sdk-method-name",
		"x-ms-client-name", "x-sdk-method-name", "x-codegen-method-name", "x-operation-name", "x-methodName")
	if len(name) > 0 {
		return name
	}
	id := op.Get("operationId").Str()
	for _, r := range renames {
		if id != "" && r.id.MatchString(id) {
			return r.action
		}
	}
	return nil
}

// declared returns the words of the first key that has any. A list, which is
// how Fern nests groups, is joined.
func declared(op *tree.Node, keys ...string) []string {
	for _, key := range keys {
		value := op.Get(key)
		name := words.Split(value.Str())
		for item := range value.Elements() {
			name = append(name, words.Split(item.Str())...)
		}
		if len(name) > 0 {
			return name
		}
	}
	return nil
}

// A rename gives one action name to the operations whose ids match.
type rename struct {
	id     *regexp.Regexp
	action []string
}

// rootRenames reads Speakeasy's document-wide overrides.
func rootRenames(root *tree.Node) []rename {
	var renames []rename
	for rule := range root.Get("x-speakeasy-name-override").Elements() {
		pattern, action := rule.Get("operationId").Str(), declared(rule, "methodNameOverride")
		if id, err := regexp.Compile(pattern); err == nil && pattern != "" && len(action) > 0 {
			renames = append(renames, rename{id, action})
		}
	}
	return renames
}
