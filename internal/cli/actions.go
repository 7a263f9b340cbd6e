package cli

import (
	"cmp"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
)

func actionsCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "actions",
		Usage:     "list what can be called",
		ArgsUsage: "SOURCE",
		Description: `  tangram-gen actions openapi.yaml
  tangram-gen actions openapi.yaml --include 'Orders.*'`,
		Flags:  sourceFlags(&cli.BoolFlag{Name: "local", Hidden: true}), // Tangram's way to ask for what is always so here
		Action: con.actions,
	}
}

type actionSummary struct {
	Ref                  string    `json:"ref"`
	ID                   string    `json:"id"`
	Effect               ir.Effect `json:"effect"`
	RequiresConfirmation bool      `json:"requiresConfirmation"`
	Doc                  string    `json:"doc"`
	Bindings             []string  `json:"bindings"`
}

func (con *program) actions(c *cli.Context) error {
	source, err := con.loadArgument(c, onlyErrors)
	if err != nil {
		return err
	}
	g := source.Graph
	summaries := make([]actionSummary, len(g.Actions))
	for i, a := range g.Actions {
		summaries[i] = actionSummary{a.Ref(), a.ID, a.Effect, a.RequiresConfirmation, docOf(g, a), nil}
		for _, b := range a.Bindings {
			summaries[i].Bindings = append(summaries[i].Bindings, b.OperationID)
		}
	}
	return con.Succeed(map[string]any{"app": g.Package.ID, "actions": summaries}, func(w io.Writer) { printActions(w, g) })
}

// docOf returns a manifest's doc, or a document's summary, which is the one of its two texts that fits a list.
func docOf(g *ir.Graph, a *ir.Action) string {
	if g.Provenance.Origin == ir.FromManifest {
		return a.Description
	}
	return cmp.Or(a.Summary, a.Description)
}

func printActions(w io.Writer, g *ir.Graph) {
	console.Table(w, "ACTION\tEFFECT\tSUMMARY", g.Actions, func(a *ir.Action) []string {
		return []string{a.Ref(), string(a.Effect), cmp.Or(oneLine(docOf(g, a)), a.Bindings[0].Route())}
	})
}

// oneLine shortens text to fit the last column of a table.
func oneLine(text string) string {
	const longest = 72
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longest {
		return string(runes[:longest-3]) + "..."
	}
	return string(runes)
}
