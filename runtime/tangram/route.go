package tangram

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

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
	relative, absolute := readings(path), readings(t.api.Server.path()+path)
	if base != nil {
		absolute = append(absolute, readings(base.path+path)...)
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
			slices.ContainsFunc(readings(e.Path), func(segments []string) bool {
				return glob("/"+strings.Join(segmentsOf(pattern), "/"), "/"+strings.Join(segments, "/"))
			})
	})
}
