package tangram

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// overlapping returns the other bindings whose paths, or fixed queries, the arguments of e spell.
func (t *Table) overlapping(e *entry, args arguments) ([]*entry, error) {
	anyPath := e.OverlapsAny || slices.ContainsFunc(args.params, func(arg argument) bool { return arg.In == inPath && !staysInSegment(arg.value) })
	if !anyPath && len(e.Overlaps) == 0 {
		return nil, nil
	}
	escaped, query := e.spell(args, anyPath)
	if anyPath {
		return t.reached(e.Method, e.Server.Suffix+escaped, query, e)
	}
	return t.fitting(e.Overlaps, pathVariants(escaped))
}

// spell returns the escaped path, and on request the query, that args make of the entry's.
func (e *entry) spell(args arguments, withQuery bool) (escaped, query string) {
	var r request
	for _, arg := range args.params {
		if (arg.In == inPath || withQuery && (arg.In == inQuery || arg.In == inQueryString)) && !holdsFile(arg.value) {
			r.addStyled(arg)
		}
	}
	for _, part := range slices.Concat(e.template.path, e.template.query) { // a credential or a setting fills the others
		r.variables = append(r.variables, pair{part.variable, strings.Repeat("\x00", min(len(part.variable), 1))})
	}
	escaped, _ = r.fill(e.template.path, verbatim)
	if withQuery {
		fixed, _ := r.fill(e.template.query, reservedQuery)
		query = r.query.join(fixed+"&"+r.rawQuery, "&")
	}
	return escaped, query
}

// pathVariants returns the segments that servers may see in an escaped path. They differ in whether
// they decode it before they split it, and some take /export.json for /export.
func pathVariants(escaped string) (all [][]string) {
	once := decodePath(escaped)
	for _, text := range slices.Compact([]string{escaped, once, strings.ReplaceAll(decodePath(once), `\`, "/")}) {
		segments := segmentsOf(text)
		all = append(all, segments)
		if last := len(segments) - 1; last >= 0 && strings.LastIndexByte(segments[last], '.') > 0 {
			all = append(all, append(segments[:last:last], strings.TrimSuffix(segments[last], path.Ext(segments[last]))))
		}
	}
	return all
}

// segmentsOf splits a path as the most lenient server does: in lower case, decoded,
// and without ";" parameters or segments that are blank or dots.
func segmentsOf(text string) (segments []string) {
	for segment := range strings.SplitSeq(text, "/") {
		segment, _, _ = strings.Cut(decodePath(decodePath(segment)), ";")
		segment = strings.ToLower(strings.TrimSpace(segment))
		switch segment {
		case "", ".":
		case "..":
			segments = segments[:max(len(segments)-1, 0)]
		default:
			segments = append(segments, segment)
		}
	}
	return segments
}

// decodePath leaves a "%" that starts no escape.
func decodePath(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	decoded, _ := url.PathUnescape(literally.apply(text)) // every "%" now starts one
	return decoded
}

// pathPattern returns the entry's path with "*" for each variable, and "**" for one that keeps slashes.
func (e *entry) pathPattern() (pattern string) {
	for _, part := range e.template.path {
		pattern += part.literal
		if slices.ContainsFunc(e.Inputs, func(in *inputSpec) bool { return in.Slash == "keep" && in.Wire == part.variable }) {
			pattern += "**"
		} else if part.variable != "" && !strings.HasSuffix(pattern, "*") {
			pattern += "*"
		}
	}
	return pattern
}

func matchSegments(pattern, segments []string) bool {
	for i, want := range pattern {
		switch {
		case i == len(segments):
			return false
		case strings.Contains(want, "**"):
			return glob(strings.Join(pattern[i:], "/"), strings.Join(segments[i:], "/"))
		case !glob(want, segments[i]):
			return false
		}
	}
	return len(pattern) == len(segments)
}

// fits reports whether some variant of a path is one of e's.
func (e *entry) fits(pathVariants [][]string) bool { return e.fitsBelow("", pathVariants) }

func (e *entry) fitsBelow(base string, pathVariants [][]string) bool {
	pattern := segmentsOf(base + e.pathPattern())
	return slices.ContainsFunc(pathVariants, func(segments []string) bool { return matchSegments(pattern, segments) })
}

// A mount returns the path at which a server lies.
type mount func(*server) string

// covers reports whether every path of other is one of e too. A server then prefers other.
func (e *entry) covers(other *entry, at mount) bool {
	theirs := at(other.Server) + other.pathPattern()
	isWider := strings.Contains(theirs, "**") && !strings.Contains(e.pathPattern(), "**")
	return !isWider && e.fitsBelow(at(e.Server), pathVariants(strings.ReplaceAll(theirs, "*", "\x00")))
}

// fieldsOf reads a query as the most lenient server does: decoded, in lower case, and with a[b] as a.
func fieldsOf(query string) (fields []pair) {
	read := func(text string) string {
		return strings.ToLower(strings.TrimSpace(decodePath(strings.ReplaceAll(text, "+", " "))))
	}
	for field := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' || c == ';' }) {
		key, value, _ := strings.Cut(field, "=")
		key, _, _ = strings.Cut(read(key), "[")
		fields = append(fields, pair{key, read(value)})
	}
	return fields
}

// fixedQuery returns the query in the entry's path, with a stand-in for each variable.
func (e *entry) fixedQuery(variable string) (query string) {
	for _, part := range e.template.query {
		query += part.literal + strings.Repeat(variable, min(len(part.variable), 1))
	}
	return query
}

// fitsQuery reports whether a query has every field of the one in the entry's path.
func (e *entry) fitsQuery(query string) bool {
	fields := fieldsOf(query)
	for _, want := range fieldsOf(e.fixedQuery("*")) {
		if !slices.ContainsFunc(fields, func(p pair) bool { return p.key == want.key && glob(cmp.Or(want.value, "*"), p.value) }) {
			return false
		}
	}
	return true
}

// reached returns the bindings that a server may take a request for, and errs towards more. The
// path is escaped, and lies below own's server less its suffix. Own is left out, and so are the
// bindings that a server would prefer it to.
func (t *Table) reached(method, escaped, query string, own *entry) ([]*entry, error) {
	declared := func(s *server) string { return strings.TrimRight(s.path(), "/") }
	whole := strings.TrimSuffix(declared(own.Server), own.Server.Suffix) + escaped
	keys, err := t.candidates(method, append(pathVariants(escaped), pathVariants(whole)...))
	if err != nil {
		return nil, err
	}
	entries := make([]*entry, len(keys))
	for i, key := range keys {
		entries[i], err = t.entry(key)
		if err != nil {
			return nil, err
		}
	}
	// A base URL moves every server, and keeps only its suffix.
	moved := own.rivals(entries, escaped, query, func(s *server) string { return s.Suffix })
	found := append(moved, own.rivals(entries, whole, query, declared)...)
	return slices.DeleteFunc(entries, func(e *entry) bool { return !slices.Contains(found, e) }), nil
}

// rivals returns those of the entries that a request of e may reach, with servers mounted in one way.
func (e *entry) rivals(entries []*entry, escaped, query string, at mount) []*entry {
	seen := pathVariants(escaped)
	found := slices.DeleteFunc(slices.Clone(entries), func(other *entry) bool { return !other.fitsBelow(at(other.Server), seen) })
	exact := slices.DeleteFunc(slices.Clone(found), func(other *entry) bool {
		return !matchSegments(strings.Split(at(other.Server)+other.pathPattern(), "/"), strings.Split(escaped, "/"))
	})
	isOwnPath := e.fitsBelow(at(e.Server), seen)
	return slices.DeleteFunc(found, func(other *entry) bool {
		switch {
		case other.ActionID == e.ActionID:
			return true
		case other.fitsQuery(query) && !other.fitsQuery(e.fixedQuery("\x00")):
			return false
		case isOwnPath:
			return other.covers(e, at)
		}
		return slices.ContainsFunc(exact, func(better *entry) bool { return other.covers(better, at) && !better.covers(other, at) })
	})
}

func (t *Table) fitting(keys []string, pathVariants [][]string) (found []*entry, err error) {
	for _, key := range keys {
		e, err := t.entry(key)
		if err != nil {
			return nil, err
		}
		if e.fits(pathVariants) {
			found = append(found, e)
		}
	}
	return found, nil
}

// candidates returns the keys of the bindings that are worth parsing.
func (t *Table) candidates(method string, pathVariants [][]string) (keys []string, err error) {
	rows, err := t.rows()
	t.coarse.once.Do(func() {
		for _, r := range rows {
			t.coarse.routes = append(t.coarse.routes, t.coarseRouteOf(r))
		}
	})
	texts := make([]string, len(pathVariants))
	for i, segments := range pathVariants {
		texts[i] = strings.Join(segments, "/")
	}
	for _, r := range t.coarse.routes {
		if routesTo(method, r.method) && slices.ContainsFunc(texts, func(text string) bool { return glob(r.pattern, text) }) {
			keys = append(keys, r.key)
		}
	}
	return keys, err
}

func (t *Table) coarseRouteOf(r row) coarseRoute {
	method, written, _ := strings.Cut(r.names[routeColumn], " ")
	if t.api.Connector != nil { // it may send to another path than the one that is written
		return coarseRoute{r.key, method, "*"}
	}
	var pattern string
	for _, part := range parseTemplateParts(written[:strings.IndexAny(written+"?", "?#")]) {
		pattern += part.literal + "*"
	}
	return coarseRoute{r.key, method, "*" + strings.Join(segmentsOf(strings.TrimSuffix(pattern, "/*")), "/") + "*"} // below any server
}

// staysInSegment reports whether every server reads a path value as one segment, or as part of one.
func staysInSegment(value any) bool {
	text, isText := value.(string)
	if !isText {
		return typeOf(value) != typeArray && typeOf(value) != typeObject
	}
	return !strings.ContainsAny(text, `/\;%`) && strings.Trim(strings.TrimSpace(text), ".") != ""
}

// deniedActionAt returns an action that a link or a redirect leads to, and that the policy does not simply allow.
func deniedActionAt(c *call, method string, to *url.URL) (Action, error) {
	base, err := chooseEndpoint(c.operation, false)
	if err != nil || !sameOrigin(to, base.url) {
		return "", err
	}
	escaped, ok := pathBelow(strings.TrimSuffix(base.path, c.entry.Server.Suffix), to.EscapedPath())
	if !ok || c.url != nil && to.EscapedPath() == c.url.EscapedPath() && method == c.entry.Method {
		return "", nil
	}
	reached, err := c.table.reached(method, escaped, to.RawQuery, c.entry)
	for _, e := range reached {
		if c.grant(e).decide(e) != Allowed {
			return e.Action, nil
		}
	}
	return "", err
}

// pathBelow returns what follows base in an escaped path, however that spells it.
func pathBelow(base, escaped string) (string, bool) {
	if rest, ok := strings.CutPrefix(escaped, base+"/"); ok {
		return "/" + rest, true
	}
	want, segments := segmentsOf(base), segmentsOf(decodePath(escaped))
	if len(segments) < len(want) || !slices.Equal(segments[:len(want)], want) {
		return "", false
	}
	return "/" + strings.Join(segments[len(want):], "/"), true
}

// routesTo reports whether a server may hand a request with one method to an operation with another.
func routesTo(method, declared string) bool {
	return method == declared || method == http.MethodHead && declared == http.MethodGet
}

// reachedBy returns the bindings that a server may route a request to. It errs towards yes.
// The path is escaped, and below base, or the API's server if that is nil.
func (t *Table) reachedBy(method, path string, base *endpoint) ([]*entry, error) {
	rows, err := t.rows()
	if err != nil {
		return nil, err
	}
	relative, absolute := pathVariants(path), pathVariants(t.api.Server.path()+path)
	if base != nil {
		absolute = append(absolute, pathVariants(base.path+path)...)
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
		if !elsewhere && (e.fits(relative) || e.fitsBelow(e.Server.path(), absolute)) {
			reached = append(reached, e)
		}
	}
	return reached, nil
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
			slices.ContainsFunc(pathVariants(e.Path), func(segments []string) bool {
				return glob("/"+strings.Join(segmentsOf(pattern), "/"), "/"+strings.Join(segments, "/"))
			})
	})
}

// path returns the escaped path of the server's URL, which may be relative.
func (s *server) path() string {
	u, err := url.Parse(s.URL)
	if err != nil {
		return ""
	}
	return u.EscapedPath()
}
