package console

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/ir"
)

// PolicyCategory heads the policy flags in a command's help.
const PolicyCategory = "Policy (read-only unless you allow more):"

// PolicyFlags are --allow, --confirmed, --permit and --deny.
func PolicyFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "allow", Usage: "allow the mutations that match `PATTERN`"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "confirmed", Usage: "confirm in advance the actions that match `PATTERN`; this does not allow them"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "permit", Usage: "allow and confirm the actions that match `PATTERN`"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "deny", Usage: "refuse the actions that match `PATTERN`, reads too, whatever allows them"},
	}
}

// AgentPolicyFlags are the PolicyFlags and --reveal, for a command that sets up an agent's surface.
func AgentPolicyFlags() []cli.Flag {
	return append(PolicyFlags(), &cli.StringSliceFlag{
		Category: PolicyCategory, Name: "reveal", Usage: "show agents the secrets in the results of the actions that match `PATTERN`; this does not allow them",
	})
}

// PolicyOf reads the PolicyFlags or the AgentPolicyFlags.
func PolicyOf(c *cli.Context) ir.Policy {
	permitted := c.StringSlice("permit")
	return ir.Policy{
		Allow:     slices.Concat(c.StringSlice("allow"), permitted),
		Confirmed: slices.Concat(c.StringSlice("confirmed"), permitted),
		Deny:      c.StringSlice("deny"),
		Reveal:    c.StringSlice("reveal"),
	}
}

// CheckPolicy refuses a pattern that matches nothing in g, or that a rename has widened.
func CheckPolicy(g *ir.Graph, policy ir.Policy) error {
	patterns := policy.Patterns()
	slices.Sort(patterns)
	if err := errors.Join(g.CheckPatterns(slices.Compact(patterns)...), g.CheckWidening(policy.Giving()...)); err != nil {
		return InvalidArguments("%v", err)
	}
	return nil
}
