package cli

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func validateCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "validate",
		Usage:     "check a source, and say where and how to mend it",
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
	source, err := con.loadArgument(c, allFindings)
	if f, ok := errors.AsType[*console.Failure](err); ok && f.Code == tangram.CodeInvalidArguments {
		return err
	}
	if source != nil && len(source.Findings) > 0 && source.Findings[0].Code == "layout.manifests" { // as in Tangram, where only validate says so
		return &console.Failure{Code: tangram.CodeInvalidArguments, Message: err.Error(), Shown: true}
	}
	if err != nil {
		return con.judge(source.Findings, 0)
	}
	return con.judge(source.Findings, len(source.Graph.Actions))
}

func (con *program) validateProject(c *cli.Context) error {
	if err := refuseFlags(c, console.ReadingFlags()); err != nil {
		return err
	}
	p, err := con.openProject(c, c.Args().Slice())
	if err != nil {
		return err
	}
	con.reportAs(c, p.findings, allFindings)
	actions := 0
	for _, s := range p.sources {
		if s.Graph != nil {
			actions += len(s.Graph.Actions)
		}
	}
	return con.judge(p.findings, actions)
}

func (con *program) judge(findings ir.Findings, actions int) error {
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
