package tangram

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// routesTo reports whether a server may hand a request with one method to an operation with another.
func routesTo(method, declared string) bool {
	return method == declared || method == http.MethodHead && declared == http.MethodGet
}

// pathSpellings returns the paths that servers may take an escaped path for: with "%2F" as a slash or
// not, and with or without a suffix such as ".json". Each is folded as by foldPath.
func pathSpellings(escaped string) []string {
	whole := strings.NewReplacer("%2F", "%252F", "%2f", "%252F", "%5C", "%255C", "%5c", "%255C").Replace(escaped)
	var all []string
	for _, folded := range []string{foldPath(escaped), foldPath(whole)} {
		all = append(all, folded, strings.TrimSuffix(folded, path.Ext(folded)))
	}
	return all
}

// foldPath removes what some servers ignore: escapes, case, ";parameters" and empty segments.
func foldPath(escaped string) string {
	var folded strings.Builder
	for segment := range strings.FieldsFuncSeq(strings.ToLower(unescapePath(escaped)), func(c rune) bool { return c == '/' || c == '\\' }) {
		if segment, _, _ = strings.Cut(segment, ";"); segment != "" {
			folded.WriteString("/" + segment)
		}
	}
	return folded.String()
}

func unescapePath(escaped string) string {
	if decoded, err := url.PathUnescape(escaped); err == nil {
		return decoded
	}
	return escaped
}

// matchesPath reports whether one of a path's spellings fits e's template, put after prefix.
func (e *entry) matchesPath(prefix string, spelt []string) bool {
	for _, part := range e.template.path {
		if prefix += part.literal; part.variable != "" {
			prefix += "*"
		}
	}
	pattern := foldPath(prefix)
	spans := slices.ContainsFunc(e.Inputs, func(in *input) bool { return in.Slash == "keep" })
	return slices.ContainsFunc(spelt, func(path string) bool {
		// With as many slashes on each side, no variable can take one.
		return (spans || strings.Count(path, "/") == strings.Count(pattern, "/")) && glob(pattern, path)
	})
}

// reachedBy returns the bindings that a server may route a request to. It errs towards yes.
// The path is escaped, and below base, or the API's server if that is nil.
func (t *Table) reachedBy(method, path string, base *endpoint) ([]*entry, error) {
	rows, err := t.rows()
	if err != nil {
		return nil, err
	}
	relative, absolute := pathSpellings(path), pathSpellings(t.api.Server.path()+path)
	if base != nil {
		absolute = append(absolute, pathSpellings(base.path+path)...)
	}
	var reached []*entry
	for _, r := range rows {
		if declared, _, _ := strings.Cut(r.names[routeColumn], " "); !routesTo(method, declared) {
			continue
		}
		e, err := t.entry(r.key)
		if err != nil {
			return nil, err
		}
		elsewhere := e.Server.Host != "" && (base == nil || !base.loopback && !strings.EqualFold(base.url.Hostname(), e.Server.Host))
		if !elsewhere && (e.matchesPath("", relative) || e.matchesPath(e.Server.path(), absolute)) {
			reached = append(reached, e)
		}
	}
	return reached, nil
}

// path returns the escaped path of the server's URL, which may be relative.
func (s *server) path() string {
	u, err := url.Parse(s.URL)
	if err != nil {
		return ""
	}
	return u.EscapedPath()
}

// route splits a pattern of the form "METHOD /path", after any "name:" of the API.
func (a Action) route(source string) (method, path string, ok bool) {
	method, path, _ = strings.Cut(strings.TrimPrefix(string(a), source+":"), " ")
	return method, path, isMethod(method) && strings.HasPrefix(path, "/")
}

func isMethod(method string) bool { return isToken(method) && method == strings.ToUpper(method) }

// namesRawRequests reports whether a is a route that no action has. One with a {variable},
// or that fills in an action's, would seem to name that action and do nothing.
func (a Action) namesRawRequests(t *Table) bool {
	method, path, ok := a.route(t.api.Name)
	if !ok || strings.ContainsAny(path, "{}?") {
		return false
	}
	reached, err := t.reachedBy(method, path, nil)
	return err == nil && len(reached) == 0
}

// deniesRoute reports whether a route in Deny names a raw request, however either spells the path.
func (p *Policy) deniesRoute(e *entry) bool {
	return p != nil && slices.ContainsFunc(p.Deny, func(a Action) bool {
		method, pattern, ok := a.route(e.source)
		return ok && (glob(method, e.Method) || routesTo(e.Method, method)) &&
			slices.ContainsFunc(pathSpellings(e.Path), func(path string) bool { return glob(foldPath(pattern), path) })
	})
}
