package ir

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// One binding overlaps another if its arguments can spell the other's path, as those of
// /notes/{id} can spell /notes/export, and a server could then prefer the other. The path of a
// binding's own server counts, and so does a query in its path, as in /notes?acl.

// Beyond these bounds a binding's overlaps are not listed, and a runtime searches the whole
// table. They keep the table's size, and the time to derive it, linear in the number of paths.
const (
	maxOverlaps     = 24
	maxOverlapSteps = 2000
)

// A route is a path as the most lenient server reads it: in lower case, decoded, and without
// empty segments or ";" parameters. "*" stands for a variable, and "**" for one that keeps slashes.
type route struct {
	Target
	mount    string
	segments []string
}

// newRoute returns the route of a binding whose server lies at mount.
func newRoute(t Target, mount string) *route {
	template, _, _ := strings.Cut(t.Binding.sentPath(), "?")
	pattern := make([]byte, 0, 256)
	for literal, name := range SplitTemplate(mount + "/" + template) {
		if decoded, err := url.PathUnescape(literal); err == nil {
			literal = decoded
		}
		pattern = append(pattern, strings.ToLower(literal)...)
		if slices.ContainsFunc(t.Binding.Inputs, func(in *Input) bool { return in.Slash == KeepSlash && in.Wire == name }) {
			pattern = append(pattern, "**"...)
		} else if name != "" && !bytes.HasSuffix(pattern, []byte("*")) {
			pattern = append(pattern, '*')
		}
	}
	r := &route{Target: t, mount: mount, segments: make([]string, 0, bytes.Count(pattern, []byte("/")))}
	for segment := range strings.SplitSeq(string(pattern), "/") {
		segment, _, _ = strings.Cut(segment, ";")
		if segment != "" {
			r.segments = append(r.segments, segment)
		}
	}
	return r
}

func spansSegments(segment string) bool { return strings.Contains(segment, "**") }

// withoutExtension is for the servers that read /export.json as /export.
func withoutExtension(text string) string {
	return cmp.Or(strings.TrimSuffix(text, path.Ext(text)), text)
}

// covers reports whether every path of other is one of r too. A server then prefers other.
func (r *route) covers(other *route) bool {
	if slices.ContainsFunc(other.segments, spansSegments) && !slices.ContainsFunc(r.segments, spansSegments) {
		return false
	}
	sample := strings.ReplaceAll(strings.Join(other.segments, "/"), "*", "\x00")
	return r.matches(sample) || r.matches(withoutExtension(sample))
}

func (r *route) matches(text string) bool {
	for i, segment := range r.segments {
		if text == "" {
			return false
		} else if spansSegments(segment) {
			return Glob(strings.Join(r.segments[i:], "/"), text)
		}
		first, rest, _ := strings.Cut(text, "/")
		if !Glob(segment, first) {
			return false
		}
		text = rest
	}
	return text == ""
}

// mayMatchBoth reports whether some text could match both patterns.
func mayMatchBoth(a, b string) bool {
	if !strings.Contains(a, "*") {
		return Glob(b, a)
	} else if !strings.Contains(b, "*") {
		return Glob(a, b)
	}
	headA, tailA := a[:strings.Index(a, "*")], a[strings.LastIndex(a, "*")+1:]
	headB, tailB := b[:strings.Index(b, "*")], b[strings.LastIndex(b, "*")+1:]
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) &&
		(strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}

// A routeTree holds the routes of one method, a segment to a level.
type routeTree struct {
	segment  string
	children []*routeTree
	variable []*routeTree // those of children that have a variable
	named    map[string]*routeTree
	ends     []*route // the routes that end here
	spans    []*route // those whose next segment keeps slashes
}

func (n *routeTree) add(r *route) {
	for _, segment := range r.segments {
		if spansSegments(segment) {
			n.spans = append(n.spans, r)
			return
		}
		n = n.child(segment)
	}
	n.ends = append(n.ends, r)
}

func (n *routeTree) child(segment string) *routeTree {
	if n.named == nil {
		n.named = map[string]*routeTree{}
	}
	child := n.named[segment]
	if child == nil {
		child = &routeTree{segment: segment}
		n.named[segment], n.children = child, append(n.children, child)
		if strings.Contains(segment, "*") {
			n.variable = append(n.variable, child)
		}
	}
	return child
}

// An overlapSearch finds the overlaps of one route.
type overlapSearch struct {
	own     *route
	found   []*route
	isRival func(other *route) bool // of a route that may share a path with own
	steps   int
}

func (s *overlapSearch) gaveUp() bool { return s.steps > maxOverlapSteps || len(s.found) > maxOverlaps }

// step counts one step, and reports whether the search may go on.
func (s *overlapSearch) step() bool {
	s.steps++
	return !s.gaveUp()
}

// walk searches n, which own's segments before depth have led to.
func (s *overlapSearch) walk(n *routeTree, depth int) {
	rest := s.own.segments[depth:]
	if len(rest) == 0 {
		s.consider(n.ends, depth)
		return
	}
	s.consider(n.spans, depth)
	if spansSegments(rest[0]) {
		s.walkBelow(n, depth)
		return
	}
	spellings, candidates := []string{rest[0]}, n.children
	if stem := withoutExtension(rest[0]); len(rest) == 1 && stem != rest[0] {
		spellings = append(spellings, stem)
	}
	if !strings.Contains(rest[0], "*") {
		candidates = n.variable
		for _, text := range spellings {
			if child := n.named[text]; child != nil {
				s.walk(child, depth+1)
			}
		}
	}
	for _, child := range candidates {
		if !s.step() {
			return
		}
		if slices.ContainsFunc(spellings, func(text string) bool { return mayMatchBoth(text, child.segment) }) {
			s.walk(child, depth+1)
		}
	}
}

// walkBelow considers every route under n, for a variable that keeps slashes.
func (s *overlapSearch) walkBelow(n *routeTree, depth int) {
	for _, child := range n.children {
		if !s.step() {
			return
		}
		s.consider(child.ends, depth)
		s.consider(child.spans, depth)
		s.walkBelow(child, depth)
	}
}

// consider takes routes that can meet own before depth.
func (s *overlapSearch) consider(routes []*route, depth int) {
	for _, other := range routes {
		if !s.step() {
			return
		}
		if other.Action == s.own.Action {
			continue
		}
		ours, theirs := strings.Join(s.own.segments[depth:], "/"), strings.Join(other.segments[depth:], "/")
		if (mayMatchBoth(ours, theirs) || mayMatchBoth(withoutExtension(ours), theirs)) && s.isRival(other) {
			s.found = append(s.found, other)
		}
	}
}

// overlaps are those of one binding.
type overlaps struct {
	keys     []string
	unlisted bool // there are too many, or some that a path below the binding's server does not tell
}

// A routeForest holds a graph's routes, with its servers mounted in one way.
type routeForest struct {
	routes []*route
	trees  map[string]*routeTree // by method
}

func (g *Graph) routeForest(mount func(*Binding) string) routeForest {
	f := routeForest{trees: map[string]*routeTree{http.MethodGet: {}}}
	for t := range g.Targets() {
		r, method := newRoute(t, mount(t.Binding)), t.Binding.Method
		f.trees[method] = cmp.Or(f.trees[method], &routeTree{})
		f.trees[method].add(r)
		f.routes = append(f.routes, r)
	}
	return f
}

// search finds the rivals among the routes that may share a path with own.
func (f routeForest) search(own *route, isRival func(other *route) bool) *overlapSearch {
	s := &overlapSearch{own: own, isRival: isRival}
	s.walk(f.trees[own.Binding.Method], 0)
	if own.Binding.Method == http.MethodHead { // servers answer it with the code for GET
		s.walk(f.trees[http.MethodGet], 0)
	}
	return s
}

func (r *route) takesPath() bool {
	return slices.ContainsFunc(r.Binding.Inputs, func(in *Input) bool { return in.In == InPath })
}

// findOverlaps returns the overlaps of each binding that has any.
func (g *Graph) findOverlaps() map[*Binding]overlaps {
	all := map[*Binding]overlaps{}
	forest := g.routeForest(func(*Binding) string { return "" })
	for _, r := range forest.routes {
		if !r.takesPath() {
			continue
		}
		s := forest.search(r, func(other *route) bool { return !other.covers(r) })
		if s.gaveUp() {
			all[r.Binding] = overlaps{unlisted: true}
			continue
		}
		for _, other := range s.found {
			all[r.Binding] = overlaps{keys: append(all[r.Binding].keys, other.Key())}
		}
	}
	for _, b := range g.withUnlistedOverlaps(forest) {
		all[b] = overlaps{all[b].keys, true}
	}
	return all
}
