package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/tree"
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
			&cli.StringFlag{Name: "format", Usage: "the `FORMAT`: 1 (Tangram's), 2 (lossless) or table (what runtimes read)", DefaultText: "1 for a package that fits it, else 2"},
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
	output, err := buildOutput(c)
	if err != nil {
		return err
	}
	if err := replaceFile(output, data); err != nil {
		return &console.Failure{Code: console.CodeGraphInvalid, Message: fmt.Sprintf("cannot write the graph: %v; choose another --output", err)}
	}
	g := source.Graph
	return con.Succeed(map[string]any{
		"authority": g.Provenance.Authority, "graph": output, "packageDigest": g.Package.Digest, "findings": console.Listed(source.Findings),
	}, func(w io.Writer) {
		console.Printf(w, "Wrote %s to %s\n", console.Count(len(g.Actions), "action"), output)
	})
}

func (con *program) encode(c *cli.Context, source *loader.Source) ([]byte, error) {
	switch format := c.String("format"); format {
	case "", "1":
		data, err := format1(c, source)
		switch {
		case err == nil && format == "":
			con.warnOfLoss(source, c.Args().First())
		case err != nil && format == "":
			return source.Graph.Encode()
		case err != nil:
			return nil, &console.Failure{Code: console.CodeManifestInvalid, Message: fmt.Sprintf("%v; --format 2 holds everything", err)}
		}
		return data, nil
	case ir.Format:
		return source.Graph.Encode()
	case "table":
		return source.Graph.Table(ir.Policy{}).JSON(), nil
	default:
		return nil, console.InvalidArguments("--format is 1, 2 or table, not %q", format)
	}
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
		lost = "the connector's endpoint, paths and authentication, so tangram-gen makes no call from it"
	}
	var warning ir.Findings
	warning.Add(ir.Warning, ir.Position{File: path}, "graph.lossy", "Tangram's format 1 leaves out %s; use --format 2 for a graph to generate from", lost)
	con.Report(warning, true)
}

func buildOutput(c *cli.Context) (string, error) {
	source, output := c.Args().First(), c.String("output")
	info, _ := os.Stat(source) // standard input has none
	if output == "" {
		if loader.IsURL(source) {
			source = "."
		} else if info == nil || !info.IsDir() {
			source = filepath.Dir(source)
		}
		output = filepath.Join(source, "dist", "tangram-app.json")
	}
	if existing, err := os.Stat(output); err == nil && info != nil && os.SameFile(existing, info) {
		return "", console.InvalidArguments("%s is the source itself; choose another --output", output)
	}
	if holdsOtherWork(output) {
		return "", console.InvalidArguments("%s exists and is neither a graph nor a call table; choose another --output, or remove the file", output)
	}
	return filepath.Abs(output)
}

// holdsOtherWork reports whether path is a file with content that build did not write.
func holdsOtherWork(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	data, _ := tree.ReadFile(path) // what cannot be read or parsed is not ours
	file, _ := tree.ParseJSON(path, data)
	if file == nil {
		return true
	}
	has := func(key string) bool { return file.Root.Get(key) != nil }
	isGraph := has("formatVersion") && has("package") && has("actions")
	isTable := has("format") && has("api") && has("bindings")
	return !isGraph && !isTable
}

// replaceFile writes a file whole or not at all.
func replaceFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o644) // a device or a pipe must not be renamed over
	}
	return atomicfile.Write(path, data, 0o644)
}
