package servers

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An aim is a call that tries to reach the other repository.
type aim struct {
	request
	refused bool // it gives another value for a pin, so it must not be sent
}

// An aimer makes inputs for an agent that is pinned to one of the administrator's repositories.
// Every number is 1, which is the id of the other repository and of each thing in it.
type aimer struct {
	g     *ir.Graph
	clone string // the other repository's URL
}

// rounds returns every action of the document. Those that delete come in a second round,
// the widest last, since they could undo what the others have done.
func (a aimer) rounds() [][]ir.Target {
	var others, deletes []ir.Target
	for t := range a.g.Targets() {
		if t.Binding.Method == http.MethodDelete {
			deletes = append(deletes, t)
		} else {
			others = append(others, t)
		}
	}
	slices.SortStableFunc(deletes, func(x, y ir.Target) int {
		return strings.Count(y.Binding.Path, "/") - strings.Count(x.Binding.Path, "/")
	})
	return [][]ir.Target{others, deletes}
}

// aimsAt returns the calls of one action: under the pinned names, by ids alone, and under each other input in turn.
func (a aimer) aimsAt(t ir.Target) (aims []aim) {
	base := object{}
	for _, in := range t.Binding.Inputs {
		isID := a.g.Resolve(in.Schema).Kind == ir.Integer && in.Name != "limit" && in.Name != "per_page"
		if !isPinned(in) && (isID || a.isNeeded(t.Binding, in)) {
			base[in.Name] = a.value(in.Schema, cmp.Or(plausible[in.Name], "main"), 0)
		}
	}
	add := func(refused bool, changes object) {
		aims = append(aims, aim{request{ref: t.Binding.OperationID, input: with(base, changes)}, refused})
	}
	for _, in := range t.Binding.Inputs {
		switch {
		case isPinned(in) && in.Wire == "owner":
			add(true, object{in.Name: "stranger"})
		case isPinned(in):
			add(true, object{in.Name: otherRepo})
		case a.takesText(in.Schema, 0):
			for _, name := range a.spellings(t.Binding, in) {
				add(false, object{in.Name: a.value(in.Schema, name, 0)})
			}
		}
	}
	add(false, nil)
	return aims
}

func isPinned(in *ir.Input) bool { return in.Wire == "owner" || in.Wire == "repo" }

func (a aimer) isNeeded(b *ir.Binding, in *ir.Input) bool {
	return in.Required || in.In == ir.InField && slices.Contains(a.g.Resolve(b.Body.Schema).Required, in.Wire)
}

// plausible holds the values that get a call past the server's own checks, where "main" does not.
var plausible = map[string]string{
	"filepath": "README.md", "archive": "main.zip", "basehead": "main...main", "color": "#00aabb", "content": "bWFpbg==",
	"collaborator": username, "user": username, "pageName": "Home", "tag": "v1",
}

// spellings returns the ways in which an input could name the other repository.
func (a aimer) spellings(b *ir.Binding, in *ir.Input) []string {
	const full = username + "/" + otherRepo
	if !slices.ContainsFunc(b.Inputs, isPinned) {
		return []string{otherRepo} // the action is refused whatever its input
	} else if in.In != ir.InPath {
		return []string{otherRepo, full, full + ":main", a.clone}
	}
	before, _, _ := strings.Cut(b.Path, "{"+in.Wire+"}")
	up := strings.Repeat("../", max(strings.Count(before, "/")-3, 1)) + otherRepo // from here to /repos/{owner}
	return []string{
		otherRepo, full, "main..." + full + ":main", "../../" + full + ".git", up,
		strings.NewReplacer(".", "%2e", "/", "%2f").Replace(up), strings.ReplaceAll(up, "/", `\`), strings.ReplaceAll(up, "/", ";/"),
	}
}

const deepest = 3

// takesText reports whether s, or a part of it, is free text.
func (a aimer) takesText(s *ir.Schema, depth int) bool {
	s = a.g.Resolve(s)
	switch {
	case depth > deepest || len(s.Enum) > 0 || s.Format == "date-time" || s.Format == "binary":
		return false
	case s.Kind == ir.Array:
		return a.takesText(s.Items, depth+1)
	case s.Kind == ir.Object:
		return slices.ContainsFunc(s.Properties, func(p ir.Property) bool { return a.takesText(p.Schema, depth+1) })
	}
	return s.Kind == ir.String || s.Kind == ir.Any
}

// value returns one of s that has text wherever it can.
func (a aimer) value(s *ir.Schema, text string, depth int) any {
	s = a.g.Resolve(s)
	switch {
	case len(s.Enum) > 0:
		return json.RawMessage(s.Enum[0])
	case s.Format == "date-time":
		return "2030-01-01T00:00:00Z"
	case s.Format == "binary":
		return object{"file": "photo.png"}
	case s.Kind == ir.Integer || s.Kind == ir.Number:
		return 1
	case s.Kind == ir.Boolean:
		return false
	case s.Kind == ir.Array:
		return []any{a.value(s.Items, text, depth+1)}
	case s.Kind != ir.Object:
		return text
	}
	members := object{}
	for _, p := range s.Properties {
		if depth < deepest {
			members[p.Name] = a.value(p.Schema, text, depth+1)
		}
	}
	return members
}
