package tangram

import (
	"slices"
	"strings"
)

// Many frameworks let a request name another method than its own, which would take it past the policy.

const overrideFault = "would override the request's method; send that method itself"

// isOverrideName reports whether a server may read a query parameter or a field as _method.
// PHP turns a dot into "_", and drops leading spaces.
func isOverrideName(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(name)), "[")
	return name == "_method" || name == ".method" || name == "$httpmethod" || isOverrideHeader(name)
}

func isOverrideHeader(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	return name == "x-http-method" || name == "x-http-method-override" || name == "x-method-override"
}

// overridesInForm looks at the names in a query or a form.
func overridesInForm(text string) bool {
	fields := strings.FieldsFunc(text, func(c rune) bool { return c == '&' || c == ';' })
	return slices.ContainsFunc(fields, func(field string) bool { return isOverrideName(queryName(field)) })
}

// overridesInBody looks at the top-level names of a body, which may be text that is encoded already.
func overridesInBody(body any, mediaType string) bool {
	if text, ok := body.(string); ok {
		switch {
		case essence(mediaType) == formType:
			return overridesInForm(text)
		case strings.HasPrefix(essence(mediaType), "multipart/"):
			return strings.Contains(strings.ToLower(text), "_method")
		}
		body, _ = parseJSON([]byte(text), maxScanDepth) // what is not JSON has no names
	}
	return slices.ContainsFunc(membersOf(body), func(m member) bool { return isOverrideName(m.key) })
}
