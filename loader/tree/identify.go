package tree

import (
	"cmp"
	"slices"
	"strings"
)

// Identify returns the message for a document that has no "openapi" or
// "swagger" field: what it is instead, and what to do about it.
func Identify(root *Node) string {
	if what, remedy := recognize(root); what != "" {
		return verdict(what, remedy)
	}
	switch {
	case root.Is(Object):
		return `this is not an OpenAPI document: it has no "openapi" or "swagger" field; check that it is the right file`
	case root.Is(Array):
		return verdict("a list, not an OpenAPI document", findIt)
	case root.Is(String) && hasAnyPrefix(root.Text, "{", "openapi:", "swagger:"):
		return verdict("a document wrapped in a string", `decode it once more, for example with "jq -r ."`)
	case root.Is(String) && hasAnyPrefix(root.Text, "http://", "https://", "../", "./"):
		return verdict("a link to "+quote(root.Text)+", not a document", "use the file that it points to")
	}
	return verdict("plain text ("+quote(cmp.Or(root.Str(), "null"))+"), not an OpenAPI document", "check the download or the command that wrote it")
}

// recognize names a known kind of document, or returns "".
func recognize(root *Node) (what, remedy string) {
	if what, remedy = otherFormat(root); what != "" {
		return what, remedy
	}
	for member := range root.Members() {
		if isDescription(member) {
			return "an OpenAPI document wrapped in the field " + quote(member.Key), "save that field's value as a file of its own"
		}
	}
	message := cmp.Or(root.Get("message"), root.Get("error").Get("message"), root.Get("error"), root.Get("errors"), root.Get("detail"))
	if root.Len() == 1 && root.Items[0].Kind == String && len(root.Items[0].Key) == 3 && isJSONNumber(root.Items[0].Key) {
		message = &root.Items[0] // text such as "404: Not Found" is YAML too
	}
	switch {
	case has(root, "paths"):
		return "an API description without its version", `add "openapi": "3.0.3" (or "swagger": "2.0") at the top`
	case has(root, "info") || has(root, "components") || has(root, "definitions") && !has(root, "$schema"):
		return "a part of an API description", `name the main file, the one with the "openapi" or "swagger" field`
	case has(root, "$schema") || has(root, "$defs") || has(root, "properties") || has(root, "allOf") || has(root, "type", "items"):
		return "a JSON Schema, which describes data but no operations", "name the OpenAPI document that refers to it"
	case message != nil:
		return "a server's error reply (" + quote(cmp.Or(message.Text, string(message.JSON()))) + ")", "check the address and the credentials, and download the document again"
	}
	return "", ""
}

func otherFormat(root *Node) (what, remedy string) {
	switch {
	case has(root, "info", "item") || has(root.Get("collection"), "info", "item") || has(root, "requests", "order"):
		return "a Postman collection", "convert it to OpenAPI first, for example with postman-to-openapi"
	case has(root, "_postman_variable_scope"):
		return "a Postman environment", findIt
	case has(root, "__export_format") || strings.Contains(root.Get("type").Str(), ".insomnia.rest/"):
		return "an Insomnia export", "export the design document as OpenAPI instead"
	case has(root.Get("log"), "entries"):
		return "a HAR recording of HTTP traffic", convertIt
	case has(root, "asyncapi"):
		return "an AsyncAPI document, which describes messages and not HTTP operations", findIt
	case has(root, "swaggerVersion"):
		return "a Swagger 1.x description", "convert it to Swagger 2.0 or OpenAPI 3, for example with api-spec-converter"
	case has(root, "discoveryVersion") || strings.HasPrefix(root.Get("kind").Str(), "discovery#"):
		return "a Google Discovery document", convertIt
	case has(root, "openrpc"):
		return "an OpenRPC document", convertIt
	case has(root, "smithy") || has(root, "metadata", "operations", "shapes"):
		return "a Smithy or AWS service model", convertIt
	case has(root, "__schema") || has(root.Get("data"), "__schema"):
		return "a GraphQL schema", convertIt
	case has(root, "title", "baseUri"):
		return "a RAML description", convertIt
	case has(root, "overlay", "actions"):
		return "an OpenAPI overlay", "name the document that it applies to as the source, and this file with --overlay"
	case has(root, "arazzo"):
		return "an Arazzo workflow", `name one of the documents under its "sourceDescriptions"`
	case has(root, "apiVersion", "kind") && root.Get("kind").Str() != "Status":
		return "a Kubernetes manifest", `for the cluster's API, save the output of "kubectl get --raw /openapi/v2"`
	}
	return "", ""
}

func isDescription(n *Node) bool { return n.Get("openapi").Str() != "" || n.Get("swagger").Str() != "" }

func has(n *Node, keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) == nil })
}
