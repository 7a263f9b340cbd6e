package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir"
)

func generateCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "generate",
		Usage:     "write typed clients",
		ArgsUsage: "[SOURCE]",
		Description: `Touches only the files that changed, and never one that it did not write.
A policy given here becomes the client's default. Without SOURCE it reads
tangram-gen.yaml.

  tangram-gen generate openapi.yaml --go ./shop
  tangram-gen generate ./orders --go ./client --permit Order.Create
  tangram-gen generate --check
  //go:generate go tool tangram-gen generate openapi.yaml --go shop`,
		Flags: sourceFlags(slices.Concat(targetFlags(), console.AgentPolicyFlags(), []cli.Flag{
			&cli.BoolFlag{Name: "force", Usage: "move edited files that are in the way to a backup folder, instead of stopping"},
			&cli.BoolFlag{Name: "check", Usage: "write nothing; list the files that are not up to date, and exit 1 if there are any"},
			&cli.BoolFlag{Name: "watch", Usage: "generate again whenever an input changes"},
		})...),
		Action: con.generate,
	}
}

func (con *program) generate(c *cli.Context) error {
	if c.Bool("watch") {
		return con.watch(c)
	}
	return con.generateOnce(c, &generation{})
}

// A generation is what one run of generate has read and made.
type generation struct {
	inputs   []string // files and folders
	findings ir.Findings
	actions  int
	outputs  []gen.Output
	record   *config.Record // nil without a configuration
}

func (con *program) generateOnce(c *cli.Context, run *generation) error {
	plan := con.planFromFlags
	if usesConfiguration(c) {
		plan = con.planFromConfiguration
	}
	if err := plan(c, run); err != nil {
		return err
	}
	if c.Bool("check") {
		return con.checkOutputs(c, run)
	}
	return con.writeOutputs(c, run)
}

func (con *program) planFromFlags(c *cli.Context, run *generation) error {
	if !c.Args().Present() {
		return console.InvalidArguments("SOURCE is missing, and there is no tangram-gen.yaml here; name one, or start with `tangram-gen init SOURCE`")
	}
	if _, err := console.Arguments(c, "SOURCE"); err != nil {
		return err
	}
	requests, err := requestsOf(c)
	if err != nil {
		return err
	}
	source, err := con.loadArgument(c, allFindings)
	if source == nil {
		return err
	}
	run.findings, run.inputs = source.Findings, slices.Concat([]string{c.Args().First()}, c.StringSlice("overlay"), source.Referenced)
	if err != nil {
		return err
	}
	if err := console.CheckPolicy(source.Graph, console.PolicyOf(c)); err != nil {
		return err
	}
	return con.produceInto(run, c.Args().First(), source.Graph, requests)
}

func (con *program) produceInto(run *generation, path string, g *ir.Graph, requests []request) error {
	con.suggestSelection(path, g)
	defer con.Progress("Generating " + console.Count(len(g.Actions), "action"))()
	outputs, err := produce(g, requests)
	run.outputs, run.actions = append(run.outputs, outputs...), run.actions+len(g.Actions)
	return err
}

func (con *program) writeOutputs(c *cli.Context, run *generation) error {
	for i := range run.outputs {
		run.outputs[i].Force = c.Bool("force")
		if len(run.outputs[i].Files) > 0 {
			con.warnOfSkillFolder(run.outputs[i], folderName(run.outputs[i].Dir))
		}
	}
	done := con.Progress("Writing")
	report, err := gen.Write(run.outputs...)
	if err == nil && run.record != nil {
		err = run.record.Write()
	}
	if done(); err != nil {
		return outputFailure(err)
	}
	for _, change := range report.Changes {
		if change.Backup != "" {
			console.Printf(con.Stderr, "tangram-gen: moved %s to %s\n", change.Path, change.Backup)
		}
	}
	con.explainRemoval(report)
	return con.Succeed(run.data(report), func(w io.Writer) {
		if console.IsTerminal(con.Stdout) || c.Bool("watch") {
			console.Printf(w, "%s: %s changed, %d unchanged\n", console.Count(run.actions, "action"), console.Count(len(report.Changes), "file"), report.Unchanged)
		}
	})
}

// explainRemoval forestalls a puzzling failure: `go generate ./...` lists every
// file before it starts, and gives up on one that has gone when it gets there.
func (con *program) explainRemoval(report gen.Report) {
	i := slices.IndexFunc(report.Changes, func(c gen.Change) bool { return c.Status == gen.LeftOver && filepath.Ext(c.Path) == ".go" })
	if i >= 0 && os.Getenv("GOFILE") != "" {
		var note ir.Findings
		note.Add(ir.Note, ir.Position{File: report.Changes[i].Path}, "output.removed",
			"removed, as it is no longer needed; if go generate now stops at a missing file, run it again")
		con.Report(note, true)
	}
}

func (run *generation) data(report gen.Report) map[string]any {
	return map[string]any{"changes": report.Changes, "unchanged": report.Unchanged, "locks": report.Locks, "findings": console.Listed(run.findings)}
}

// drifts are the code and the message of the finding for each way in which a file can differ.
var drifts = map[gen.Status][2]string{
	gen.Stale:    {"output.stale", "stale; generate again"},
	gen.Missing:  {"output.missing", "missing; generate again"},
	gen.LeftOver: {"output.left_over", "left over; generate again to remove it"},
	gen.Edited:   {"output.edited", "edited since it was generated; move the change to a file of your own, and generate again with --force"},
	gen.Foreign:  {"output.foreign", "in the way of a generated file, and not in the lock; move it"},
	gen.Added:    {"output.added", "added to a sealed folder; move it"},
}

func (con *program) checkOutputs(c *cli.Context, run *generation) error {
	report, err := gen.Check(run.outputs...)
	if err != nil {
		return outputFailure(err)
	}
	if r := run.record; r != nil && !r.Current() {
		status := gen.Missing
		if r.Exists {
			status = gen.Stale
		}
		report.Changes = append(report.Changes, gen.Change{Path: r.Path, Status: status})
	}
	var drift ir.Findings
	for _, change := range report.Changes {
		drift.Add(ir.Error, ir.Position{File: change.Path}, drifts[change.Status][0], "%s", drifts[change.Status][1])
	}
	con.Report(drift, c.Bool("verbose"))
	data := run.data(report)
	data["upToDate"] = report.Clean()
	err = con.Succeed(data, func(w io.Writer) {
		if !report.Clean() {
			console.Printf(w, "Not up to date: %s\n", console.Count(len(report.Changes), "file"))
		} else if console.IsTerminal(con.Stdout) {
			console.Printf(w, "Up to date: %s\n", console.Count(report.Unchanged, "file"))
		}
	})
	if err == nil && !report.Clean() {
		return console.ExitStatus(1)
	}
	return err
}

func (con *program) suggestSelection(path string, g *ir.Graph) {
	const slowToCompile = 3000
	if len(g.Actions) > slowToCompile {
		var note ir.Findings
		note.Add(ir.Note, ir.Position{File: path}, "generate.large",
			"a client with %d actions is slow to compile; keep those you need with --include 'Resource.*'", len(g.Actions))
		con.Report(note, true)
	}
}

func outputFailure(err error) *console.Failure {
	f := &console.Failure{Code: console.CodeOutputFailed, Message: err.Error()}
	if _, conflict := errors.AsType[*gen.ConflictError](err); conflict {
		f = console.InvalidArguments("%v", err) // as Tangram reports an existing output
	}
	return f
}
