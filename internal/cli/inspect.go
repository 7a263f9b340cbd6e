package cli

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/ir/relation"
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
  tangram-gen inspect openapi.yaml --pin owner=acme --pin repo=site
  tangram-gen inspect ./orders --tools --json`,
		Flags: sourceFlags(append([]cli.Flag{
			&cli.StringFlag{Name: "action", Usage: "describe the action that `REF` names"},
			&cli.BoolFlag{Name: "tools", Usage: "add every binding with its JSON Schemas"},
			console.Choice(cli.StringFlag{Name: "format", Usage: "the `FORMAT`: table, mermaid (a picture of resources and effects) or json", DefaultText: "table on a terminal, else json"}, "table", "mermaid", "json"),
			digestFlag(),
		}, console.AgentPolicyFlags()...)...),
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
	policy := console.PolicyOf(c)
	if err := con.ReviewPolicy(policy, g); err != nil {
		return err
	}
	if c.String("format") == "mermaid" {
		picture, err := mermaid(g)
		if err != nil {
			return console.InvalidArguments("%v", err)
		}
		return con.Succeed(map[string]string{"mermaid": picture}, func(w io.Writer) { console.Printf(w, "%s", picture) })
	}
	data := describe.Overview(g, source.Kind != loader.GraphFile)
	if c.IsSet("action") {
		return con.inspectAction(source, policy, c.String("action"), data)
	}
	return con.inspectAPI(source, policy, c.Bool("tools"), data)
}

func (con *program) inspectAPI(source *loader.Source, policy ir.Policy, withTools bool, data describe.Object) error {
	g := source.Graph
	data["findings"] = console.Listed(source.Findings)
	likely := describe.LikelyReads(g)
	if len(likely) > 0 {
		data["likelyReads"] = likely
	}
	var reach *describe.Reach
	if !policy.IsZero() {
		reach = describe.ReachOf(g, g.Grant(policy))
		data["policy"] = reach
	}
	if withTools {
		view := g.Narrowed(policy.Scopes)
		tools := describe.Tools(view)
		readFormat1(source.Format1()).restate(view, tools...)
		data["tools"] = tools
	}
	return con.Succeed(data, func(w io.Writer) {
		printOverview(w, source)
		console.Printf(w, "\n")
		if withTools {
			printActions(w, g)
		} else {
			printResources(w, g)
		}
		printLikelyReads(w, likely)
		printReach(w, reach)
	})
}

func (con *program) inspectAction(source *loader.Source, policy ir.Policy, ref string, data describe.Object) error {
	g := source.Graph.Narrowed(policy.Scopes)
	t, err := lookup(g, ref)
	if f, ok := errtype.As[*agent.Error](err); ok && f.Code == tangram.CodeInvalidArguments {
		f.Code = tangram.CodeUnknownBinding // unlike call, as in Tangram
	}
	if err != nil {
		return err
	}
	action, tool, theirs := describe.WithBindings(g, t.Action), describe.Tool(g, t), readFormat1(source.Format1())
	bindings, _ := action["bindings"].([]describe.Object)
	theirs.restate(g, bindings...)
	theirs.restate(g, tool)
	data["action"], data["tool"] = action, tool
	var grant *ir.Grant
	if !policy.IsZero() {
		grant = g.Grant(policy)
	}
	sources := describe.InputSources(relation.Of(g), t, grant)
	if len(sources) > 0 {
		data["inputSources"] = sources
	}
	if grant == nil {
		return con.Succeed(data, func(w io.Writer) { printAction(w, g, t, sources) })
	}
	data["policy"] = describe.Object{"inside": grant.Inside(t), "decision": grant.Decide(t)}
	return con.Succeed(data, func(w io.Writer) {
		printAction(w, g, t, sources)
		console.Printf(w, "\nPolicy: %s%s\n", grant.Decide(t), map[bool]string{false: ", since it does not take every pinned input"}[grant.Inside(t)])
	})
}

// format1Bindings holds, by id, the bindings of a graph in Tangram's format. Where a
// source has one, its schemas are reported as Tangram reports them.
type format1Bindings map[string]format1Binding

type format1Binding struct {
	ID            string                     `json:"id"`
	InputSchema   json.RawMessage            `json:"inputSchema"`
	OutputSchema  json.RawMessage            `json:"outputSchema"`
	InputBindings map[string]json.RawMessage `json:"inputBindings"`
}

// readFormat1 returns no bindings for what is not such a graph.
func readFormat1(data []byte) format1Bindings {
	var file struct {
		Actions []struct{ Bindings []format1Binding }
	}
	all := format1Bindings{}
	if json.Unmarshal(data, &file) == nil {
		for _, a := range file.Actions {
			for _, b := range a.Bindings {
				all[b.ID] = b
			}
		}
	}
	return all
}

// restate changes the descriptions of tools or bindings of g, where a call accepts what Tangram's schema describes.
func (f format1Bindings) restate(g *ir.Graph, described ...describe.Object) {
	for t := range g.Targets() {
		theirs, ok := f[t.Binding.ID]
		i := slices.IndexFunc(described, func(o describe.Object) bool { return o["id"] == t.Binding.ID })
		if !ok || i < 0 || !theirs.fits(t.Binding) || t.Binding != t.Binding.Whole() {
			continue
		}
		o := described[i]
		o["inputSchema"], o["outputSchema"] = theirs.InputSchema, theirs.OutputSchema
		if theirs.OutputSchema == nil {
			delete(o, "outputSchema")
		}
		if o["inputBindings"] != nil {
			o["inputBindings"] = theirs.InputBindings
		}
	}
}

func (theirs format1Binding) fits(b *ir.Binding) bool {
	for name := range theirs.InputBindings {
		if b.Input(name) == nil && (name != "body" || b.Body == nil || !b.Body.Flat) {
			return false
		}
	}
	return true
}
