package main

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func validateCommand(con *console) *cli.Command {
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

func (con *console) validate(c *cli.Context) error {
	if usesConfiguration(c) {
		return con.validateProject(c)
	}
	source, err := con.loadArgument(c, allFindings)
	if f, ok := errors.AsType[*failure](err); ok && f.Code == tangram.CodeInvalidArguments {
		return err
	}
	if source != nil && len(source.Findings) > 0 && source.Findings[0].Code == "layout.manifests" { // as in Tangram, where only validate says so
		return &failure{Code: tangram.CodeInvalidArguments, Message: err.Error(), Shown: true}
	}
	if err != nil {
		return con.judge(source.Findings, 0)
	}
	return con.judge(source.Findings, len(source.Graph.Actions))
}

func (con *console) validateProject(c *cli.Context) error {
	if err := refuseFlags(c, readingFlags()); err != nil {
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

func (con *console) judge(findings ir.Findings, actions int) error {
	valid := !findings.Has(ir.Error)
	err := con.succeed(map[string]any{"valid": valid, "findings": listed(findings)}, func(w io.Writer) {
		switch counts := tally(findings); {
		case !valid:
			printf(w, "Not valid: %s\n", counts)
		case counts != "":
			printf(w, "Valid: %s, with %s\n", count(actions, "action"), counts)
		default:
			printf(w, "Valid: %s\n", count(actions, "action"))
		}
	})
	if err == nil && !valid {
		return exitStatus(2)
	}
	return err
}
