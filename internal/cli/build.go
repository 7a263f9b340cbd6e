package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func buildCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "build",
		Usage:     "compile a source to a graph file or a call table",
		ArgsUsage: "SOURCE",
		Description: `A graph file stands in for its source in every command, and needs no Pkl.

  tangram-gen build ./orders
  tangram-gen build openapi.yaml --format 2 --output shop.graph.json`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "output", Usage: "write to `FILE`, which may be an earlier graph or table, and nothing else", DefaultText: "dist/tangram-app.json in the package, or beside the file"},
			console.Choice(cli.StringFlag{Name: "format", Usage: "the `FORMAT`: 1 (Tangram's), 2 (lossless) or table (what runtimes read)", DefaultText: "1 for a package that fits it, else 2"}, "1", "2", "table"),
		),
		Action: con.build,
	}
}

func (con *program) build(c *cli.Context) error {
	source, err := con.loadArgument(c, allFindings)
	if err != nil {
		return err
	}
	data, err := con.encode(c, source)
	if err != nil {
		return err
	}
	output, err := project.GraphPath(c.Args().First(), c.String("output"))
	if err != nil {
		return con.failure(c, err)
	}
	if err := project.ReplaceFile(output, data); err != nil {
		return &agent.Error{Code: tangram.CodeGraphInvalid, Message: fmt.Sprintf("cannot write the graph: %v; choose another --output", err)}
	}
	if len(source.Scopes) > 0 && c.String("format") != "table" {
		con.Say("warning: a graph holds no policy, so it lacks the skill's pins, rules and hidden fields; to keep them, use the skill itself as SOURCE")
	}
	g := source.Graph
	return con.Succeed(map[string]any{
		"authority": g.Provenance.Authority, "graph": output, "packageDigest": g.Package.Digest, "findings": console.Listed(source.Findings),
	}, func(w io.Writer) {
		console.Printf(w, "Wrote %s to %s\n", console.Count(len(g.Actions), "action"), output)
	})
}

func (con *program) encode(c *cli.Context, source *loader.Source) ([]byte, error) {
	format := c.String("format")
	switch format {
	case ir.Format:
		return source.Graph.Encode()
	case "table":
		return source.Graph.Table(ir.Policy{Scopes: source.Scopes}).JSON(), nil
	}
	data, err := format1(c, source)
	switch {
	case err != nil && format == "":
		return source.Graph.Encode()
	case err != nil:
		return nil, &agent.Error{Code: console.CodeManifestInvalid, Message: fmt.Sprintf("%v; --format 2 holds everything", err)}
	case format == "":
		con.warnOfLoss(source, c.Args().First())
	}
	return data, nil
}

func format1(c *cli.Context, source *loader.Source) ([]byte, error) {
	if source.Package == nil || c.IsSet("name") || c.IsSet("include") || c.IsSet("exclude") || c.IsSet("config") {
		return nil, errors.New("format 1 holds only a whole manifest package, under its own name")
	}
	return source.Package.Format1()
}

// warnOfLoss goes to standard error alone, since the envelope's findings are those that Tangram gives.
func (con *program) warnOfLoss(source *loader.Source, path string) {
	lost := "type names, the order of properties, parameter descriptions and error responses"
	if source.Graph.Connector != nil {
		lost = "the connector's endpoint and authentication, " + lost
	}
	con.Notify(ir.Warning, path, "graph.lossy", "Tangram's format 1 leaves out %s; use --format 2 for a graph to generate from", lost)
}
