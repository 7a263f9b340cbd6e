package tangram

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
)

// ErrOtherAction is the cause of a [PolicyError] for a call that is allowed itself, and
// whose arguments or next page lead to an action that is not. The message names that action.
var ErrOtherAction = errors.New("the request could reach another action")

// overlapSpec says which other bindings' paths the arguments of a binding can spell.
type overlapSpec struct {
	Overlaps    []string `json:"overlaps"`    // their keys
	OverlapsAny bool     `json:"overlapsAny"` // there are too many to list
}

// readings returns the segments that servers may see in an escaped path. They differ in whether
// they decode it before they split it, and some take /export.json for /export.
func readings(escaped string) (all [][]string) {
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
		switch segment = strings.ToLower(strings.TrimSpace(segment)); segment {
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
		if slices.ContainsFunc(e.Inputs, func(in *input) bool { return in.Slash == "keep" && in.Wire == part.variable }) {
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

// fits reports whether some reading of a path is one of e's.
func (e *entry) fits(readings [][]string) bool { return e.fitsBelow("", readings) }

func (e *entry) fitsBelow(base string, readings [][]string) bool {
	pattern := segmentsOf(base + e.pathPattern())
	return slices.ContainsFunc(readings, func(segments []string) bool { return matchSegments(pattern, segments) })
}

// covers reports whether every path of other is one of e too. A server then prefers other.
func (e *entry) covers(other *entry) bool {
	theirs := other.pathPattern()
	isWider := strings.Contains(theirs, "**") && !strings.Contains(e.pathPattern(), "**")
	return !isWider && e.fits(readings(strings.ReplaceAll(theirs, "*", "\x00")))
}

// reached returns the bindings that a server may take a request for, and errs towards more. The
// path is escaped, and lies below the server's URL. Own is left out, and so are the
// bindings that a server would prefer it to.
func (t *Table) reached(method, escaped string, own *entry) ([]*entry, error) {
	seen := readings(escaped)
	keys, err := t.candidates(method, seen)
	if err != nil {
		return nil, err
	}
	found, err := t.fitting(keys, seen)
	if own.fits(seen) {
		return slices.DeleteFunc(found, func(e *entry) bool { return e.ActionID == own.ActionID || e.covers(own) }), err
	}
	exact := slices.DeleteFunc(slices.Clone(found), func(e *entry) bool {
		return !matchSegments(strings.Split(e.pathPattern(), "/"), strings.Split(escaped, "/"))
	})
	return slices.DeleteFunc(found, func(e *entry) bool {
		return e.ActionID == own.ActionID ||
			slices.ContainsFunc(exact, func(better *entry) bool { return e.covers(better) && !better.covers(e) })
	}), err
}

func (t *Table) fitting(keys []string, readings [][]string) (found []*entry, err error) {
	for _, key := range keys {
		e, err := t.entry(key)
		if err != nil {
			return nil, err
		}
		if e.fits(readings) {
			found = append(found, e)
		}
	}
	return found, nil
}

// A roughRoute is a route of the index, as a pattern in which any variable may keep slashes.
type roughRoute struct{ key, method, pattern string }

type roughIndex struct {
	once   sync.Once
	routes []roughRoute
}

// candidates returns the keys of the bindings that are worth parsing.
func (t *Table) candidates(method string, readings [][]string) (keys []string, err error) {
	rows, err := t.rows()
	t.rough.once.Do(func() {
		for _, r := range rows {
			t.rough.routes = append(t.rough.routes, t.roughRouteOf(r))
		}
	})
	texts := make([]string, len(readings))
	for i, segments := range readings {
		texts[i] = strings.Join(segments, "/")
	}
	for _, r := range t.rough.routes {
		if routesTo(method, r.method) && slices.ContainsFunc(texts, func(text string) bool { return glob(r.pattern, text) }) {
			keys = append(keys, r.key)
		}
	}
	return keys, err
}

func (t *Table) roughRouteOf(r row) roughRoute {
	method, written, _ := strings.Cut(r.names[routeColumn], " ")
	if t.api.Connector != nil { // it may send to another path than the one that is written
		return roughRoute{r.key, method, "*"}
	}
	var pattern string
	for _, part := range parseTemplateParts(written[:strings.IndexAny(written+"?", "?#")]) {
		pattern += part.literal + "*"
	}
	return roughRoute{r.key, method, cmp.Or(strings.Join(segmentsOf(strings.TrimSuffix(pattern, "/*")), "/"), "*") + "*"}
}

// spelled returns the other bindings whose paths the call's arguments spell.
func (x *exchange) spelled() ([]*entry, error) {
	e := x.entry
	anyPath := e.OverlapsAny || slices.ContainsFunc(x.args.params, func(arg argument) bool { return arg.In == inPath && !staysInSegment(arg.value) })
	if !anyPath && len(e.Overlaps) == 0 {
		return nil, nil
	}
	var r request
	for _, arg := range x.args.params {
		if arg.In == inPath && !holdsFile(arg.value) {
			r.addPathValue(arg)
		}
	}
	for _, part := range e.template.path { // a credential or a setting fills the others
		r.variables = append(r.variables, pair{part.variable, strings.Repeat("\x00", min(len(part.variable), 1))})
	}
	escaped, _ := r.fill(e.template.path, verbatim)
	if anyPath {
		return x.table.reached(e.Method, escaped, e)
	}
	return x.table.fitting(e.Overlaps, readings(escaped))
}

// Spelled returns the keys of the other bindings whose paths the validated call's arguments spell.
func (r *Relay) Spelled() ([]string, error) {
	entries, err := r.x.spelled()
	return keysOf(entries), err
}

// Reached returns the keys of the bindings that a server may route a request to, as [Client.Do]
// judges them. The path is escaped, and lies below the base URL.
func (c *Client) Reached(method, path string) ([]string, error) {
	entries, err := c.table.reachedBy(method, path, c.config.baseURL)
	return keysOf(entries), err
}

func keysOf(entries []*entry) []string {
	keys := make([]string, len(entries))
	for i, e := range entries {
		keys[i] = e.Key
	}
	return keys
}

// staysInSegment reports whether every server reads a path value as one segment, or as part of one.
func staysInSegment(value any) bool {
	text, isText := value.(string)
	if !isText {
		return typeOf(value) != typeArray && typeOf(value) != typeObject
	}
	return !strings.ContainsAny(text, `/\;%`) && strings.Trim(strings.TrimSpace(text), ".") != ""
}

// barredAt returns an action that a link or a redirect leads to, and that the policy does not simply allow.
func (x *exchange) barredAt(method string, to *url.URL) (Action, error) {
	base, err := x.chooseEndpoint(false)
	if err != nil || !sameOrigin(to, base.url) {
		return "", err
	}
	escaped, ok := pathBelow(base.path, to.EscapedPath())
	if !ok || x.url != nil && to.EscapedPath() == x.url.EscapedPath() && method == x.entry.Method {
		return "", nil
	}
	reached, err := x.table.reached(method, escaped, x.entry)
	for _, e := range reached {
		if x.grant(e).decide(e) != Allowed {
			return e.Action, nil
		}
	}
	return "", err
}

// checkLink refuses a link to the next page that leads to an action which the policy does not allow.
func (x *exchange) checkLink(to *url.URL) error {
	action, err := x.barredAt(http.MethodGet, to)
	if action == "" {
		return err
	}
	return x.refuse(CodePolicyDenied, "the link to the next page leads to "+string(action)+", which the policy does not allow", "", ErrOtherAction)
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
