package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/loader"
)

func printOverview(w io.Writer, source *loader.Source) {
	g := source.Graph
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	console.Printf(table, "Package\t%s %s\nDigest\t%s\n", oneLine(g.Package.ID), oneLine(g.Package.Version), g.Package.Digest)
	for _, s := range g.Servers {
		console.Printf(table, "Server\t%s\n", strings.Join(strings.Fields(s.URL), " "))
	}
	for _, credential := range describe.Credentials(g) {
		console.Printf(table, "Credential\t%s (%s): %s\n", oneLine(credential.Scheme), credential.Kind, strings.Join(credential.Env, ", "))
	}
	for _, setting := range describe.Settings(g) {
		console.Printf(table, "Setting\t%s: %s\n", oneLine(setting.Name), setting.Env)
	}
	effects := map[ir.Effect]int{}
	for _, a := range g.Actions {
		effects[a.Effect]++
	}
	for _, effect := range ir.Effects {
		console.Printf(table, "%s\t%s\n", effect, console.Count(effects[effect], "action"))
	}
	if reason := g.Blocked(); reason != "" {
		console.Printf(table, "Blocked\t%s\n", reason)
	}
	console.Printf(table, "Findings\t%s\n", cmp.Or(console.Tally(source.Findings), "none"))
	_ = table.Flush() // into memory
}

func printResources(w io.Writer, g *ir.Graph) {
	console.Table(w, "RESOURCE\tSTATELESS\tREVERSIBLE\tIRREVERSIBLE", actionsByResource(g), func(r resourceActions) []string {
		count := func(effect ir.Effect) string { return strconv.Itoa(len(r.Actions[effect])) }
		return []string{oneLine(r.Resource), count(ir.Stateless), count(ir.Reversible), count(ir.Irreversible)}
	})
}

func printLikelyReads(w io.Writer, reads []describe.LikelyRead) {
	if len(reads) == 0 {
		return
	}
	console.Table(w, "\nLIKELY READ\tROUTE\tSUMMARY", reads, func(read describe.LikelyRead) []string {
		return []string{oneLine(read.Action), oneLine(read.Route), oneLine(read.Summary)}
	})
	console.Printf(w, "\nThese count as Irreversible. --accept-likely-reads makes them Stateless, and --effect REF=Irreversible keeps one out.\n")
}

func printReach(w io.Writer, reach *describe.Reach) {
	if reach == nil {
		return
	}
	console.Printf(w, "\nInside the policy: %d of %s, of which an agent may call %d.\n", reach.Inside, console.Count(reach.Actions, "action"), reach.Callable)
	for _, sentence := range reach.Scope {
		console.Printf(w, "%s\n", model.Text(sentence).Line())
	}
	if len(reach.SecondPlaces) == 0 {
		return
	}
	console.Table(w, "\nMAY NAME A SECOND PLACE\tINPUTS\tDECISION", reach.SecondPlaces, func(p describe.SecondPlace) []string {
		return []string{oneLine(p.Action), oneLine(strings.Join(p.Inputs, ", ")), string(p.Decision)}
	})
	console.Printf(w, "\nNo pin covers these inputs. Deny the action, or give it a rule. The list is a guess, from names.\n")
}

func printAction(w io.Writer, g *ir.Graph, t ir.Target, sources map[string][]describe.InputSource) {
	console.Printf(w, "%s  %s  %s", t.Action.Ref(), t.Binding.Route(), t.Action.Effect)
	if t.Action.RequiresConfirmation {
		console.Printf(w, ", needs confirmation")
	}
	console.Printf(w, "\n")
	if doc := cmp.Or(t.Action.Description, t.Action.Summary); doc != "" {
		console.Printf(w, "\n%s\n", doc)
	}
	if len(t.Binding.Inputs) == 0 {
		return
	}
	console.Table(w, "\nINPUT\tTYPE\tREQUIRED\tDESCRIPTION", t.Binding.Inputs, func(in *ir.Input) []string {
		required := map[bool]string{true: "yes", false: "no"}[in.Required]
		return []string{in.Name, oneLine(outline(g, in.Schema, 2)), required, oneLine(cmp.Or(in.Description, in.Schema.Description))}
	})
	var rows [][]string
	for _, in := range t.Binding.Inputs {
		for _, source := range sources[in.Name] {
			rows = append(rows, []string{in.Name, source.Ref, oneLine(source.Field)})
		}
	}
	if len(rows) > 0 {
		console.Table(w, "\nINPUT\tCOMES FROM\tFIELD", rows, func(row []string) []string { return row })
	}
}

// outline describes a type in a few words.
func outline(g *ir.Graph, s *ir.Schema, depth int) string {
	var choices []string
	s = g.Resolve(s)
	switch {
	case s.Union != nil && depth > 0:
		for _, v := range s.Union.Variants {
			choices = append(choices, outline(g, v.Schema, depth-1))
		}
	case len(s.Enum) > 0:
		for _, v := range s.Enum {
			choices = append(choices, string(v))
		}
	case s.Items != nil && depth > 0:
		return "[" + outline(g, s.Items, depth-1) + "]"
	}
	return cmp.Or(strings.Join(choices, " | "), string(s.Kind), "any")
}

// mostActionsDrawn is where a picture stops naming actions, and counts them.
// Mermaid refuses more than 50,000 characters or 500 edges.
const (
	mostActionsDrawn = 300
	mostEdges        = 500
)

// A resourceActions is one resource's actions, by effect.
type resourceActions struct {
	Resource string
	Actions  map[ir.Effect][]string
}

// actionsByResource lists the resources in the order of their first actions.
func actionsByResource(g *ir.Graph) (resources []resourceActions) {
	index := map[string]int{}
	for _, a := range g.Actions {
		if _, seen := index[a.Resource]; !seen {
			index[a.Resource], resources = len(resources), append(resources, resourceActions{a.Resource, map[ir.Effect][]string{}})
		}
		actions := resources[index[a.Resource]].Actions
		actions[a.Effect] = append(actions[a.Effect], a.Name)
	}
	return resources
}

// mermaid draws each resource with a box for each effect that its actions have.
func mermaid(g *ir.Graph) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "flowchart LR\n  api([\"%s\"])\n", mermaidLabel(g.Name))
	edges := 0
	for i, t := range actionsByResource(g) {
		fmt.Fprintf(&b, "  api --> r%d[\"%s\"]\n", i, mermaidLabel(t.Resource))
		edges += 1 + len(t.Actions)
		for j, effect := range ir.Effects {
			names := t.Actions[effect]
			if len(names) == 0 {
				continue
			}
			text := fmt.Sprintf("%s: %d", effect, len(names))
			if len(g.Actions) <= mostActionsDrawn {
				for _, name := range names {
					text += "<br/>" + mermaidLabel(name)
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

// mermaidLabel writes everything that could be syntax, Markdown or HTML as an entity.
func mermaidLabel(text string) string {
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
