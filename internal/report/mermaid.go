package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
)

// mostActionsDrawn is where a picture stops naming actions, and counts them.
// Mermaid refuses more than 50,000 characters or 500 edges.
const (
	mostActionsDrawn = 300
	mostEdges        = 500
)

// A Tally is one resource's actions, by effect.
type Tally struct {
	Resource string
	Actions  map[ir.Effect][]string
}

// Tallies lists the resources in the order of their first actions.
func Tallies(g *ir.Graph) (tallies []Tally) {
	index := map[string]int{}
	for _, a := range g.Actions {
		if _, seen := index[a.Resource]; !seen {
			index[a.Resource], tallies = len(tallies), append(tallies, Tally{a.Resource, map[ir.Effect][]string{}})
		}
		actions := tallies[index[a.Resource]].Actions
		actions[a.Effect] = append(actions[a.Effect], a.Name)
	}
	return tallies
}

// Mermaid draws each resource with a box for each effect that its actions have.
func Mermaid(g *ir.Graph) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "flowchart LR\n  api([\"%s\"])\n", label(g.Name))
	edges := 0
	for i, t := range Tallies(g) {
		fmt.Fprintf(&b, "  api --> r%d[\"%s\"]\n", i, label(t.Resource))
		edges += 1 + len(t.Actions)
		for j, effect := range ir.Effects {
			names := t.Actions[effect]
			if len(names) == 0 {
				continue
			}
			text := fmt.Sprintf("%s: %d", effect, len(names))
			if len(g.Actions) <= mostActionsDrawn {
				for _, name := range names {
					text += "<br/>" + label(name)
				}
			}
			fmt.Fprintf(&b, "  r%d --> r%[1]de%d[\"%s\"]:::%s\n", i, j, text, effect)
		}
	}
	if edges > mostEdges {
		return "", fmt.Errorf("the picture would have %d lines and Mermaid draws %d; choose some resources with --include 'Resource.*'", edges, mostEdges)
	}
	for i, fill := range []string{"#dafbe1", "#fff8c5", "#ffd8d3"} {
		fmt.Fprintf(&b, "  classDef %s fill:%s,color:#1f2328\n", ir.Effects[i], fill)
	}
	return b.String(), nil
}

// label writes everything that could be syntax, Markdown or HTML as an entity.
func label(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
