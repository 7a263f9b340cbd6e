package ir

import (
	"fmt"
	"iter"
	"strings"
)

// A Target is one thing that can be called: a binding, with its action.
type Target struct {
	Action  *Action
	Binding *Binding
}

// Key returns the name under which the call table holds t.
func (t Target) Key() string { return t.Action.Key(t.Binding) }

// names holds what a REF is tried against, in order.
type names [6]string

const bareName = 4 // too short to be safe in a pattern

func (t Target) names() names {
	a, b := t.Action, t.Binding
	return names{b.ID, a.ID, b.OperationID, a.Ref(), a.Name, b.Route()}
}

// Targets yields every binding, in order.
func (g *Graph) Targets() iter.Seq[Target] {
	return func(yield func(Target) bool) {
		for _, a := range g.Actions {
			for _, b := range a.Bindings {
				if !yield(Target{a, b}) {
					return
				}
			}
		}
	}
}

// A LookupError says that a REF names no binding, or several.
type LookupError struct {
	Ref     string
	Matches []Target // empty if there is none
	Nearest string   // a name that was perhaps meant
}

// Error suggests a name, or lists a few of the matches.
func (e *LookupError) Error() string {
	if len(e.Matches) == 0 {
		return fmt.Sprintf("no action is named %q%s", e.Ref, suggestion(e.Nearest))
	}
	const most = 5
	var ids []string
	for _, t := range e.Matches[:min(most, len(e.Matches))] {
		ids = append(ids, t.Ref())
	}
	if len(e.Matches) > most {
		ids = append(ids, "...")
	}
	return fmt.Sprintf("%q names %d operations; use one of %s", e.Ref, len(e.Matches), strings.Join(ids, ", "))
}

// Ref returns the shortest REF that names t alone.
func (t Target) Ref() string {
	if len(t.Action.Bindings) > 1 {
		return t.Binding.ID
	}
	return t.Action.Ref()
}

// Lookup returns the binding that ref names: a binding id, an action id, an
// operation id, "Resource.Action", a bare action name or "METHOD /path",
// tried in that order. Its error is a *LookupError.
func (g *Graph) Lookup(ref string) (Target, error) {
	var found [len(names{})][]Target
	for t := range g.Targets() {
		for i, name := range t.names() {
			if name == ref {
				found[i] = append(found[i], t)
			}
		}
	}
	for _, matches := range found {
		if len(matches) == 1 {
			return matches[0], nil
		} else if len(matches) > 1 {
			return Target{}, &LookupError{Ref: ref, Matches: matches}
		}
	}
	return Target{}, &LookupError{Ref: ref, Nearest: g.nearestName(ref)}
}

func (g *Graph) nearestName(ref string) string {
	if t, renamed := g.LookupFormer(ref); renamed {
		return t.Ref()
	}
	var all []string
	for t := range g.Targets() {
		names := t.names()
		all = append(all, names[:]...)
	}
	return Nearest(ref, all)
}

func suggestion(nearest string) string {
	if nearest == "" {
		return "; `tangram-gen actions SOURCE` lists them"
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// Nearest returns the candidate that name most likely misspells, or "".
func Nearest(name string, candidates []string) string {
	const mostEdits = 8
	want := []rune(strings.ToLower(name))
	best, limit := "", min(len(want)/3+1, mostEdits)
	for _, candidate := range candidates {
		have := []rune(strings.ToLower(candidate))
		if max(len(have)-len(want), len(want)-len(have)) > limit {
			continue
		}
		if d := editDistance(want, have); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best
}

func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
