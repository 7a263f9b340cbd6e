package main

import (
	"errors"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

func generateCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "generate",
		Usage:     "write typed clients",
		ArgsUsage: "SOURCE",
		Description: `Touches only the files that changed, and never one that it did not write.
A policy given here becomes the client's default.

  tangram-gen generate openapi.yaml --go ./shop
  tangram-gen generate ./orders --go ./client --permit Order.Create
  //go:generate go tool tangram-gen generate openapi.yaml --go shop`,
		Flags: sourceFlags(slices.Concat(targetFlags(), policyFlags(), []cli.Flag{
			&cli.BoolFlag{Name: "force", Usage: "move edited files that are in the way to a backup folder, instead of stopping"},
		})...),
		Action: con.generate,
	}
}

func (con *console) generate(c *cli.Context) error {
	if _, err := arguments(c, "SOURCE"); err != nil {
		return err
	}
	requests, err := requestsOf(c)
	if err != nil {
		return err
	}
	source, err := con.loadArgument(c, allFindings)
	if err != nil {
		return err
	}
	if err := checkPolicy(source.Graph, policyOf(c)); err != nil {
		return err
	}
	con.suggestSelection(c.Args().First(), source.Graph)
	outputs, err := produce(source.Graph, requests)
	if err != nil {
		return err
	}
	for i := range outputs {
		outputs[i].Force = c.Bool("force")
		con.warnOfSkillFolder(outputs[i], folderName(outputs[i].Dir))
	}
	report, err := gen.Write(outputs...)
	if err != nil {
		return outputFailure(err)
	}
	for _, change := range report.Changes {
		if change.Backup != "" {
			printf(con.stderr, "tangram-gen: moved %s to %s\n", change.Path, change.Backup)
		}
	}
	data := map[string]any{"changes": report.Changes, "unchanged": report.Unchanged, "locks": report.Locks, "findings": listed(source.Findings)}
	return con.succeed(data, func(w io.Writer) {
		if isTerminal(con.stdout) {
			printf(w, "%s: %s changed, %d unchanged\n", count(len(source.Graph.Actions), "action"), count(len(report.Changes), "file"), report.Unchanged)
		}
	})
}

func (con *console) suggestSelection(path string, g *ir.Graph) {
	const slowToCompile = 3000
	if len(g.Actions) > slowToCompile {
		var note ir.Findings
		note.Add(ir.Note, ir.Position{File: path}, "generate.large",
			"a client with %d actions is slow to compile; keep those you need with --include 'Resource.*'", len(g.Actions))
		con.report(note, true)
	}
}

func outputFailure(err error) *failure {
	f := &failure{Code: codeOutputFailed, Message: err.Error()}
	if _, conflict := errors.AsType[*gen.ConflictError](err); conflict {
		f = invalidArguments("%v", err) // as Tangram reports an existing output
	}
	return f
}
