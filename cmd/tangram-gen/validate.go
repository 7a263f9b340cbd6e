package main

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func validateCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "validate",
		Usage:     "check a source, and say where and how to mend it",
		ArgsUsage: "SOURCE",
		Description: `Exits 2 if the source is not valid.

  tangram-gen validate openapi.yaml
  tangram-gen validate ./orders --strict`,
		Flags:  sourceFlags(),
		Action: con.validate,
	}
}

func (con *console) validate(c *cli.Context) error {
	source, err := con.loadArgument(c, allFindings)
	if f, ok := errors.AsType[*failure](err); ok && f.Code == tangram.CodeInvalidArguments {
		return err
	}
	valid := err == nil
	err = con.succeed(map[string]any{"valid": valid, "findings": listed(source.Findings)}, func(w io.Writer) {
		switch counts := tally(source.Findings); {
		case !valid:
			printf(w, "Not valid: %s\n", counts)
		case counts != "":
			printf(w, "Valid: %s, with %s\n", count(len(source.Graph.Actions), "action"), counts)
		default:
			printf(w, "Valid: %s\n", count(len(source.Graph.Actions), "action"))
		}
	})
	if err == nil && !valid {
		return exitStatus(2)
	}
	return err
}
