package tangram

import (
	"slices"
	"strings"
)

// A template is a path, and perhaps a query, with variables in it.
type template struct {
	path, query []templatePart
	dots        int // the dot segments in its own text
}

// A templatePart is escaped text and then, unless it is the last, a variable.
type templatePart struct{ literal, variable string }

func parseTemplate(text string) template {
	path, query, _ := strings.Cut(text, "?")
	if path != "" && path[0] != '/' {
		path = "/" + path
	}
	return template{parseTemplateParts(path), parseTemplateParts(query), countDotSegments(path)}
}

func parseTemplateParts(text string) []templatePart {
	var parts []templatePart
	for text != "" {
		literal, rest, _ := strings.Cut(text, "{")
		variable, rest, closed := strings.Cut(rest, "}")
		if !closed {
			literal, variable = text, ""
		}
		parts, text = append(parts, templatePart{literally.apply(literal), variable}), rest
	}
	return parts
}

// countDotSegments counts the segments that a server may read as "." or "..".
// Some take a backslash for a slash, and some ignore what follows a semicolon.
func countDotSegments(path string) int {
	if !strings.Contains(path, ".") {
		return 0
	}
	count := 0
	for segment := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' || c == '\\' }) {
		if segment, _, _ = strings.Cut(segment, ";"); segment == "." || segment == ".." {
			count++
		}
	}
	return count
}

// addPathValue expands one variable, unless its value could change the route.
func (r *request) addPathValue(arg argument) {
	raw := pieces(arg.value, false, verbatim)
	switch {
	case !slices.ContainsFunc(raw, func(s string) bool { return s != "" }):
		r.reject(arg.Name, "must not be empty")
	case slices.ContainsFunc(raw, func(s string) bool { return countDotSegments(s) > 0 }):
		r.reject(arg.Name, `must not have "." or ".." as a path segment`)
	case arg.Slash == "refuse" && slices.ContainsFunc(raw, func(s string) bool { return strings.ContainsAny(s, `/\`) }):
		r.reject(arg.Name, "must not hold a slash or a backslash")
	}
	e := strictly
	if arg.AllowReserved {
		e = reservedPath
	}
	if arg.Slash == "keep" {
		e += keepSlash
	}
	value := arg.value
	if text, ok := value.(string); ok && arg.InQuotes {
		value = strings.ReplaceAll(text, "'", "''")
	}
	r.variables = append(r.variables, pair{arg.Wire, expand(arg.Wire, value, arg.serialization, e)})
}

// fill writes a template with its variables, escaped further by e. It also
// returns the name of a variable that has no value.
func (r *request) fill(parts []templatePart, e escaping) (text, missing string) {
	var out strings.Builder
	for _, part := range parts {
		out.WriteString(part.literal)
		if i := slices.IndexFunc(r.variables, func(p pair) bool { return p.key == part.variable }); i >= 0 {
			out.WriteString(e.apply(r.variables[i].value))
		} else if part.variable != "" {
			return "", part.variable
		}
	}
	return out.String(), ""
}
