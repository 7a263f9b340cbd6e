package cli

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func validateCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "validate",
		Usage:     "check a source, and say where and how to fix it",
		ArgsUsage: "[SOURCE]",
		Description: `Exits 2 if the source is not valid. Without SOURCE it checks tangram-gen.yaml
and all its sources.

  tangram-gen validate openapi.yaml
  tangram-gen validate ./orders --strict`,
		Flags:  sourceFlags(),
		Action: con.validate,
	}
}

func (con *program) validate(c *cli.Context) error {
	if usesConfiguration(c) {
		return con.validateProject(c)
	}
	if _, err := console.Arguments(c, "SOURCE"); err != nil {
		return err
	}
	source, err := con.loadArgument(c, allFindings)
	if f, ok := errtype.As[*agent.Error](err); ok && f.Code == tangram.CodeInvalidArguments {
		return err
	}
	if source != nil && len(source.Findings) > 0 && source.Findings[0].Code == "layout.manifests" { // as in Tangram, where only validate says so
		return &agent.Error{Code: tangram.CodeInvalidArguments, Message: err.Error(), Cause: console.ErrShown}
	}
	if err != nil {
		return con.printVerdict(source.Findings, 0)
	}
	return con.printVerdict(source.Findings, len(source.Graph.Actions))
}

func (con *program) validateProject(c *cli.Context) error {
	p, err := con.openProject(c, c.Args().Slice(), allFindings, console.ReadingFlags())
	if err != nil {
		return err
	}
	actions := 0
	for _, s := range p.Sources {
		if s.Graph != nil {
			actions += len(s.Graph.Actions)
		}
	}
	return con.printVerdict(p.Findings, actions)
}

func (con *program) printVerdict(findings ir.Findings, actions int) error {
	valid := !findings.Has(ir.Error)
	err := con.Succeed(map[string]any{"valid": valid, "findings": console.Listed(findings)}, func(w io.Writer) {
		switch counts := console.Tally(findings); {
		case !valid:
			console.Printf(w, "Not valid: %s\n", counts)
		case counts != "":
			console.Printf(w, "Valid: %s, with %s\n", console.Count(actions, "action"), counts)
		default:
			console.Printf(w, "Valid: %s\n", console.Count(actions, "action"))
		}
	})
	if err == nil && !valid {
		return console.ExitStatus(2)
	}
	return err
}
