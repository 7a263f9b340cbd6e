package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/report"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func inspectCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "show a source's servers, credentials and limits, or one action's inputs",
		ArgsUsage: "SOURCE",
		Description: `  tangram-gen inspect openapi.yaml
  tangram-gen inspect openapi.yaml --action Orders.Create
  tangram-gen inspect openapi.yaml --format mermaid
  tangram-gen inspect ./orders --tools --json`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "action", Usage: "describe the action that `REF` names"},
			&cli.BoolFlag{Name: "tools", Usage: "add every binding with its JSON Schemas"},
			console.Choice(cli.StringFlag{Name: "format", Usage: "the `FORMAT`: table, mermaid (a picture of resources and effects) or json", DefaultText: "table on a terminal, else json"}, "table", "mermaid", "json"),
			digestFlag(),
		),
		Action: con.inspect,
	}
}

func (con *program) inspect(c *cli.Context) error {
	if c.IsSet("action") && c.Bool("tools") {
		return console.InvalidArguments("--action and --tools exclude each other; give one")
	}
	switch format := c.String("format"); {
	case format == "mermaid" && (c.IsSet("action") || c.Bool("tools")):
		return console.InvalidArguments("the picture is of whole resources; choose them with --include, not --action or --tools")
	case format != "":
		con.Envelopes = format == "json" || c.Bool("json")
	}
	source, err := con.loadArgument(c, onlyErrors)
	if err != nil {
		return err
	}
	g := source.Graph
	if err := checkPackageDigest(c, g); err != nil {
		return err
	}
	if c.String("format") == "mermaid" {
		picture, err := report.Mermaid(g)
		if err != nil {
			return console.InvalidArguments("%v", err)
		}
		return con.Succeed(map[string]string{"mermaid": picture}, func(w io.Writer) { console.Printf(w, "%s", picture) })
	}
	data := describe.Overview(g, source.Kind != loader.GraphFile)
	if c.IsSet("action") {
		return con.inspectAction(source, c.String("action"), data)
	}
	data["findings"] = console.Listed(source.Findings)
	likely := describe.LikelyReads(g)
	if len(likely) > 0 {
		data["likelyReads"] = likely
	}
	if c.Bool("tools") {
		tools := describe.Tools(g)
		report.ReadFormat1(source.Format1()).Restate(g, tools...)
		data["tools"] = tools
	}
	return con.Succeed(data, func(w io.Writer) {
		printOverview(w, source)
		if console.Printf(w, "\n"); c.Bool("tools") {
			printActions(w, g)
		} else {
			printResources(w, g)
		}
		printLikelyReads(w, likely)
	})
}

func (con *program) inspectAction(source *loader.Source, ref string, data describe.Object) error {
	g := source.Graph
	t, err := lookup(g, ref)
	if f, ok := errors.AsType[*agent.Error](err); ok && f.Code == tangram.CodeInvalidArguments {
		f.Code = tangram.CodeUnknownBinding // unlike call, as in Tangram
	}
	if err != nil {
		return err
	}
	action, tool, theirs := describe.WithBindings(g, t.Action), describe.Tool(g, t), report.ReadFormat1(source.Format1())
	bindings, _ := action["bindings"].([]describe.Object)
	theirs.Restate(g, bindings...)
	theirs.Restate(g, tool)
	data["action"], data["tool"] = action, tool
	return con.Succeed(data, func(w io.Writer) { printAction(w, g, t) })
}

// lookup resolves a REF. As in Tangram, a short one that fails is a fault in the arguments.
func lookup(g *ir.Graph, ref string) (ir.Target, error) {
	t, err := g.Lookup(ref)
	missed, failed := errors.AsType[*ir.LookupError](err)
	if !failed {
		return t, nil
	}
	f := console.InvalidArguments("%v", err)
	switch n := len(missed.Matches); {
	case n > 0 && missed.Matches[0].Action == missed.Matches[n-1].Action:
		f.Code = tangram.CodeAmbiguousAction
	case n == 0 && strings.Contains(ref, "#"):
		f.Code = tangram.CodeUnknownBinding
	}
	return t, f
}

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
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	console.Printf(table, "RESOURCE\tSTATELESS\tREVERSIBLE\tIRREVERSIBLE\n")
	for _, t := range report.Tallies(g) {
		console.Printf(table, "%s\t%d\t%d\t%d\n", oneLine(t.Resource), len(t.Actions[ir.Stateless]), len(t.Actions[ir.Reversible]), len(t.Actions[ir.Irreversible]))
	}
	_ = table.Flush() // into memory
}

func printLikelyReads(w io.Writer, reads []describe.LikelyRead) {
	if len(reads) == 0 {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	console.Printf(table, "\nLIKELY READ\tROUTE\tSUMMARY\n")
	for _, read := range reads {
		console.Printf(table, "%s\t%s\t%s\n", oneLine(read.Action), oneLine(read.Route), oneLine(read.Summary))
	}
	_ = table.Flush() // into memory
	console.Printf(w, "\nThese count as Irreversible. --accept-likely-reads makes them Stateless, and --effect REF=Irreversible keeps one out.\n")
}

func printAction(w io.Writer, g *ir.Graph, t ir.Target) {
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
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	console.Printf(table, "\nINPUT\tTYPE\tREQUIRED\tDESCRIPTION\n")
	for _, in := range t.Binding.Inputs {
		required := map[bool]string{true: "yes", false: "no"}[in.Required]
		console.Printf(table, "%s\t%s\t%s\t%s\n", in.Name, oneLine(outline(g, in.Schema, 2)), required, oneLine(cmp.Or(in.Description, in.Schema.Description)))
	}
	_ = table.Flush() // into memory
}

// outline describes a type in a few words.
func outline(g *ir.Graph, s *ir.Schema, depth int) string {
	var choices []string
	switch s = g.Resolve(s); {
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
