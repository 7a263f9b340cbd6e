package tree

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// Identify returns the message for a document that has no "openapi" or
// "swagger" field: what it is instead, and what to do about it.
func Identify(root *Node) string {
	if what, remedy := recognize(root); what != "" {
		return kindMessage(what, remedy)
	}
	switch {
	case root.Is(Object):
		return `this is not an OpenAPI document: it has no "openapi" or "swagger" field; check that it is the right file`
	case root.Is(Array):
		return kindMessage("a list, not an OpenAPI document", adviceFind)
	case root.Is(String) && hasAnyPrefix(root.Text, "{", "openapi:", "swagger:"):
		return kindMessage("a document wrapped in a string", `decode it once more, for example with "jq -r ."`)
	case root.Is(String) && hasAnyPrefix(root.Text, "http://", "https://", "../", "./"):
		return kindMessage("a link to "+quote(root.Text)+", not a document", "use the file that it points to")
	}
	return kindMessage("plain text ("+quote(cmp.Or(root.Str(), "null"))+"), not an OpenAPI document", "check the download or the command that wrote it")
}

// recognize names a known kind of document, or returns "".
func recognize(root *Node) (what, remedy string) {
	what, remedy = otherFormat(root)
	if what != "" {
		return what, remedy
	}
	for member := range root.Members() {
		if IsOpenAPI(member) {
			return "an OpenAPI document wrapped in the field " + quote(member.Key), "save that field's value as a file of its own"
		}
	}
	message := cmp.Or(root.Get("message"), root.Get("error").Get("message"), root.Get("error"), root.Get("errors"), root.Get("detail"))
	if root.Len() == 1 && root.Items[0].Kind == String && len(root.Items[0].Key) == 3 && IsJSONNumber(root.Items[0].Key) {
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
		return "a Postman environment", adviceFind
	case has(root, "__export_format") || strings.Contains(root.Get("type").Str(), ".insomnia.rest/"):
		return "an Insomnia export", "export the design document as OpenAPI instead"
	case has(root.Get("log"), "entries"):
		return "a HAR recording of HTTP traffic", adviceConvert
	case has(root, "asyncapi"):
		return "an AsyncAPI document, which describes messages and not HTTP operations", adviceFind
	case has(root, "swaggerVersion"):
		return "a Swagger 1.x description", "convert it to Swagger 2.0 or OpenAPI 3, for example with api-spec-converter"
	case has(root, "discoveryVersion") || strings.HasPrefix(root.Get("kind").Str(), "discovery#"):
		return "a Google Discovery document", adviceConvert
	case has(root, "openrpc"):
		return "an OpenRPC document", adviceConvert
	case has(root, "smithy") || has(root, "metadata", "operations", "shapes"):
		return "a Smithy or AWS service model", adviceConvert
	case has(root, "__schema") || has(root.Get("data"), "__schema"):
		return "a GraphQL schema", adviceConvert
	case has(root, "title", "baseUri"):
		return "a RAML description", adviceConvert
	case has(root, "overlay", "actions"):
		return "an OpenAPI overlay", "name the document that it applies to as the source, and this file with --overlay"
	case has(root, "arazzo"):
		return "an Arazzo workflow", `name one of the documents under its "sourceDescriptions"`
	case has(root, "apiVersion", "kind") && root.Get("kind").Str() != "Status":
		return "a Kubernetes manifest", `for the cluster's API, save the output of "kubectl get --raw /openapi/v2"`
	}
	return "", ""
}

// IsOpenAPI reports whether n claims to be an OpenAPI or Swagger document.
func IsOpenAPI(n *Node) bool { return n.Get("openapi").Str() != "" || n.Get("swagger").Str() != "" }

func has(n *Node, keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) == nil })
}

const (
	adviceConvert = "convert it to OpenAPI, or ask the API's provider for its OpenAPI document"
	adviceUnpack  = "unpack it and name the JSON or YAML file inside"
	adviceFind    = `look for the API's OpenAPI document, often "openapi.json" or "swagger.json"`
)

const conflictMarker = "<<<<<<<"

func wrongKind(at position, what, remedy string) *parseError {
	return newError(at, codeKind, "%s", kindMessage(what, remedy))
}

func kindMessage(what, remedy string) string { return "this is " + what + "; " + remedy }

// detectBySignature recognizes binary formats by their first bytes.
func detectBySignature(data []byte) *parseError {
	for _, format := range []struct {
		offset                  int
		signature, what, remedy string
	}{
		{0, "%PDF-", "a PDF file", adviceFind},
		{0, "PK\x03\x04", "a zip archive or an office document", adviceUnpack},
		{0, "PK\x05\x06", "an empty zip archive", adviceFind},
		{257, "ustar\x00", "a tar archive", adviceUnpack},
		{257, "ustar  \x00", "a tar archive", adviceUnpack},
		{4, "1AY&SY", "a bzip2 file", adviceUnpack},
		{0, "\xfd7zXZ\x00", "an xz file", adviceUnpack},
		{0, "\x28\xb5\x2f\xfd", "a Zstandard file", adviceUnpack},
		{0, "7z\xbc\xaf", "a 7-Zip archive", adviceUnpack},
		{0, "\x89PNG", "a PNG image", adviceFind},
		{0, "\xff\xd8\xff", "a JPEG image", adviceFind},
		{0, "\x7fELF", "a program", adviceFind},
		{0, "\xd0\xcf\x11\xe0", "an office document", adviceFind},
		{0, `{\rtf`, "rich text (RTF)", "save it again as plain text"},
	} {
		if len(data) > format.offset && bytes.HasPrefix(data[format.offset:], []byte(format.signature)) {
			return wrongKind(position{}, format.what, format.remedy)
		}
	}
	return nil
}

// detectByPrefix recognizes text formats by how they open.
func detectByPrefix(text string) *parseError {
	text = strings.TrimLeft(text, " \t\n")
	switch {
	case strings.HasPrefix(text, "version https://git-lfs."):
		return wrongKind(fileStart, "a Git LFS pointer, not the file it stands for", `run "git lfs pull"`)
	case strings.HasPrefix(text, "#%RAML"):
		return wrongKind(fileStart, "a RAML description", adviceConvert)
	case strings.HasPrefix(text, "FORMAT: 1A"):
		return wrongKind(fileStart, "an API Blueprint description", adviceConvert)
	case strings.HasPrefix(text, "HTTP/1.") || strings.HasPrefix(text, "HTTP/2 ") || strings.HasPrefix(text, "HTTP/3 "):
		return wrongKind(fileStart, "an HTTP response with its headers", `save only the body (with curl, leave out "-i")`)
	case strings.HasPrefix(text, "```"):
		return wrongKind(fileStart, "a Markdown code block", "remove the lines of backticks around the document")
	case strings.HasPrefix(text, "<") && !strings.HasPrefix(text, "<<"):
		return detectMarkup(text[:min(len(text), 8192)])
	}
	return nil
}

func detectMarkup(head string) *parseError {
	lower := strings.ToLower(head)
	switch {
	case containsAny(lower, "swagger-ui", "<redoc", "<rapi-doc"):
		return wrongKind(fileStart, "an HTML page that displays an API description", "download the JSON or YAML file that the page loads")
	case containsAny(lower, "<!doctype html", "<html", "<head", "<body", "<title", "<h1", "<div"):
		what := "an HTML page"
		if _, rest, ok := strings.Cut(head, "<title>"); ok {
			title, _, _ := strings.Cut(rest, "<")
			what += " titled " + quote(strings.TrimSpace(title))
		}
		return wrongKind(fileStart, what, "the download gave an error, sign-in or preview page, so fetch the raw JSON or YAML file")
	case strings.Contains(lower, "/wsdl"):
		return wrongKind(fileStart, "a WSDL description of a SOAP service", adviceConvert)
	case containsAny(lower, "<edmx:", "wadl"):
		return wrongKind(fileStart, "an OData or WADL description", adviceConvert)
	}
	return wrongKind(fileStart, "XML, not JSON or YAML", adviceFind)
}

// detectByLine recognizes formats by any line. That line could also stand in a
// description, so this is only for text that did not parse.
func detectByLine(text string) *parseError {
	at := fileStart
	// Where there is a description, a broken line in it is a syntax error.
	described := containsAny(text, "openapi", "swagger", "paths", "description:", `"description"`)
	for line := range strings.Lines(text) {
		opensBlock := strings.HasSuffix(strings.TrimSpace(line), "{")
		switch {
		case strings.HasPrefix(line, conflictMarker):
			return newError(at, codeSyntax, "a merge conflict starts here; resolve it and remove its markers")
		case hasAnyPrefix(line, `syntax = "proto`, `edition = "20`):
			return wrongKind(at, "a Protocol Buffers definition", adviceConvert)
		case hasAnyPrefix(line, "module.exports", "export default", "export const ", "window.", "const ", "var "):
			return wrongKind(at, "JavaScript, not JSON or YAML", "keep only the object in it, as JSON")
		case !described && opensBlock && hasAnyPrefix(line, "type ", "schema ", "input ", "extend type "):
			return wrongKind(at, "a GraphQL schema", adviceConvert)
		case hasAnyPrefix(line, `amends "`, `import "@`):
			return wrongKind(at, "a Pkl module", "for a Tangram package, name the folder that holds manifests/")
		}
		at.line++
	}
	return nil
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
