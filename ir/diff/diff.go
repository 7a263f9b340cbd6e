// Package diff compares two graphs, and sorts the changes by what they mean
// for programs that call the API and for whoever answers for those programs.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Class says why a change matters.
type Class string

// The classes.
const (
	Breaking   Class = "breaking"   // a caller that worked may stop working
	Widening   Class = "widening"   // a caller gains power
	Go         Class = "go"         // a Go program may stop compiling, whether or not the wire has changed
	Compatible Class = "compatible" // neither breaking nor widening
)

// Classes lists the classes in the order in which they are reported.
var Classes = []Class{Breaking, Widening, Go, Compatible}

// A Change is one difference. One that both breaks and widens is two changes.
type Change struct {
	Class   Class  `json:"class"`
	Code    string `json:"code"`
	Place   string `json:"place"` // an action or a type, and the way into it; empty for the whole API
	Message string `json:"message"`
}

// Of returns the changes of one class.
func Of(changes []Change, class Class) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Class != class })
}

// A Side is one of the two things compared.
type Side struct {
	Graph *ir.Graph
	// Policies holds the side's own under "", and those of its targets under their names.
	Policies map[string]Policy
	// The identifiers that generated clients have. Without them, a change of one goes unnoticed.
	Types   Identifiers            // by type id
	Members map[string]Identifiers // of each type, by its id
	Params  map[string]Identifiers // of each binding, by its key
	// Go is what the Go client exports. It is compared only if both sides have one.
	Go GoDeclarations
}

// Identifiers maps what a source calls some things to what a client does.
type Identifiers map[string]string

// Compare returns the changes from old to next, sorted by class.
func Compare(old, next Side) []Change {
	c := &comparer{old: old, next: next, seen: map[typePair]bool{}, changes: []Change{}}
	c.api()
	pairs, removed, added := pair(slices.Collect(old.Graph.Targets()), slices.Collect(next.Graph.Targets()), routeShape, operationID, ir.Target.Key)
	for _, t := range removed {
		c.add(Breaking, "action.removed", t.Key(), "%s is gone", t.Binding.Route())
	}
	for _, t := range added {
		c.addedTarget(t)
	}
	for _, p := range pairs {
		c.target(p.old, p.next)
	}
	c.webhooks(old.Graph.Webhooks, next.Graph.Webhooks)
	c.goCallers(old.Go, next.Go)
	return sorted(c.changes)
}

// CompareNamed compares the sides that share a name, which starts each place.
// One that the other lacks is compared with an API that can do nothing.
func CompareNamed(old, next map[string]Side) []Change {
	changes := []Change{}
	for _, name := range namesIn(old, next) {
		was, is := old[name], next[name]
		nothing := &ir.Graph{Name: cmp.Or(was.Graph, is.Graph).Name}
		was.Graph, is.Graph = cmp.Or(was.Graph, nothing), cmp.Or(is.Graph, nothing)
		for _, change := range Compare(was, is) {
			if name != "" {
				change.Place = strings.TrimSuffix(name+":"+change.Place, ":")
			}
			changes = append(changes, change)
		}
	}
	return sorted(changes)
}

func namesIn[T any](old, next map[string]T) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
	slices.Sort(names)
	return slices.Compact(names)
}

func sorted(changes []Change) []Change {
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(slices.Index(Classes, a.Class), slices.Index(Classes, b.Class)), cmp.Compare(a.Place, b.Place))
	})
	return slices.Compact(changes)
}

type comparer struct {
	old, next Side
	seen      map[typePair]bool
	changes   []Change
}

func (c *comparer) add(class Class, code, place, format string, args ...any) {
	c.changes = append(c.changes, Change{class, code, place, fmt.Sprintf(format, args...)})
}

type match[T any] struct{ old, next T }

// pair matches the items of two lists by the first of the keys that they
// share. An empty key matches nothing.
func pair[T any](old, next []T, keys ...func(T) string) (pairs []match[T], removed, added []T) {
	removed, added = slices.Clone(old), slices.Clone(next)
	for _, key := range keys {
		waiting := map[string][]int{}
		for i, item := range added {
			waiting[key(item)] = append(waiting[key(item)], i)
		}
		taken := make([]bool, len(added))
		removed = slices.DeleteFunc(removed, func(item T) bool {
			k := key(item)
			if k == "" || len(waiting[k]) == 0 {
				return false
			}
			i := waiting[k][0]
			waiting[k], taken[i] = waiting[k][1:], true
			pairs = append(pairs, match[T]{item, added[i]})
			return true
		})
		var left []T
		for i, item := range added {
			if !taken[i] {
				left = append(left, item)
			}
		}
		added = left
	}
	return pairs, removed, added
}

// difference returns the items that only old has, and those that only next has.
func difference[T ~string](old, next []T) (removed, added []T) {
	distinct := func(items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }
	_, removed, added = pair(distinct(old), distinct(next), func(item T) string { return "=" + string(item) })
	return removed, added
}

// routeShape is the route without its variables' names, which are not sent.
func routeShape(t ir.Target) string { return shapeOf(t.Binding.Route()) }

func shapeOf(template string) (shape string) {
	for literal := range ir.SplitTemplate(template) {
		shape += literal + "{}"
	}
	return shape
}

func operationID(t ir.Target) string { return t.Binding.OperationID }

func (c *comparer) api() {
	old, next := c.old.Graph, c.next.Graph
	if old.Name != next.Name {
		c.add(Breaking, "api.renamed", "", "the name %s is now %s, in packages and credential variables too", old.Name, next.Name)
	}
	c.destinations()
	c.pinsAndHidden()
	c.success(old.Success, next.Success)
	c.server("", old.Servers, next.Servers)
	_, gone, _ := pair(old.Schemes, next.Schemes, func(s ir.Scheme) string { return s.Name + " " + string(s.Kind) })
	for _, s := range gone {
		c.add(Breaking, "credential.removed", "", "the %s credential %s is no longer accepted", s.Kind, s.Name)
	}
	_, needed := difference(required(old), required(next))
	for _, name := range needed {
		c.add(Breaking, "requirement.added", "", "%s must now be set", name)
	}
}

func (c *comparer) server(place string, old, next []ir.Server) {
	preferred := func(servers []ir.Server) string {
		if len(servers) == 0 {
			return "not declared"
		}
		return servers[0].URL
	}
	if was, is := preferred(old), preferred(next); was != is {
		class := Breaking
		if len(old) == 0 || slices.ContainsFunc(next, func(s ir.Server) bool { return s.URL == was }) {
			class = Compatible
		}
		c.add(class, "server.changed", place, "the server was %s and is %s", was, is)
	}
}

func required(g *ir.Graph) []string {
	var names []string
	for _, need := range slices.Concat(g.Requirements.Settings, g.Requirements.Secrets) {
		if need.Required {
			names = append(names, need.Name)
		}
	}
	return names
}
