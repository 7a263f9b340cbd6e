package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/ir"
)

const policyCategory = "Policy (read-only unless you allow more):"

func policyFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Category: policyCategory, Name: "allow", Usage: "allow the mutations that match `PATTERN`"},
		&cli.StringSliceFlag{Category: policyCategory, Name: "confirmed", Usage: "confirm in advance the actions that match `PATTERN`; this does not allow them"},
		&cli.StringSliceFlag{Category: policyCategory, Name: "permit", Usage: "allow and confirm the actions that match `PATTERN`"},
		&cli.StringSliceFlag{Category: policyCategory, Name: "deny", Usage: "refuse the actions that match `PATTERN`, reads too, whatever allows them"},
	}
}

func policyOf(c *cli.Context) ir.Policy {
	permitted := c.StringSlice("permit")
	return ir.Policy{
		Allow:     slices.Concat(c.StringSlice("allow"), permitted),
		Confirmed: slices.Concat(c.StringSlice("confirmed"), permitted),
		Deny:      c.StringSlice("deny"),
	}
}

func checkPolicy(g *ir.Graph, policy ir.Policy) error {
	patterns := policy.Patterns()
	slices.Sort(patterns)
	if err := g.CheckPatterns(slices.Compact(patterns)...); err != nil {
		return invalidArguments("%v", err)
	}
	return nil
}
