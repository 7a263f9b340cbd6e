package console

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/project/config/keys"
	"github.com/tangram-gen/tangram-gen/internal/project/config/policy"
	"github.com/tangram-gen/tangram-gen/ir"
)

// PolicyCategory heads the policy flags in a command's help.
const PolicyCategory = "Policy (read-only unless you allow more):"

// PolicyFlags say what may be called, with which arguments, and what results may show.
func PolicyFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "allow", Usage: "allow the mutations that match `PATTERN`"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "confirmed", Usage: "confirm in advance the actions that match `PATTERN`; this does not allow them"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "permit", Usage: "allow and confirm the actions that match `PATTERN`"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "deny", Usage: "refuse the actions that match `PATTERN`, reads too, whatever allows them"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "only", Usage: "refuse all but the actions that match `PATTERN`, reads too; this does not allow them"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "pin", Usage: "fix an input as `NAME=VALUE`, and refuse the actions that do not take it"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "unpinned", Usage: "let the actions that match `PATTERN` do without some pins"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "hide", Usage: "show [hidden] for `FIELD`, a name or a dotted path, in every result"},
		&cli.StringSliceFlag{Category: PolicyCategory, Name: "policy", Usage: "add the policy in `FILE`, which may also hold rules for inputs", TakesFile: true},
	}
}

// AgentPolicyFlags are the PolicyFlags and --reveal, for a command that sets up an agent's surface.
func AgentPolicyFlags() []cli.Flag {
	return append(PolicyFlags(), &cli.StringSliceFlag{
		Category: PolicyCategory, Name: "reveal", Usage: "show agents the secrets in the results of the actions that match `PATTERN`; this does not allow them",
	})
}

// What a command's context holds of its policy.
type (
	givenPolicy     struct{} // an ir.Policy
	configuredScope struct{} // an ir.Policy, of which Scopes and Only count
	storedScope     struct{} // a []ir.Scope
)

// ReadPolicy reads the policy flags and their file, for [PolicyOf]. Every command starts with it.
func ReadPolicy(c *cli.Context) error {
	written, err := policyFile(c)
	if err != nil {
		return err
	}
	if written.Only == nil && len(c.StringSlice("only")) > 0 {
		written.Only = new([]keys.Text)
	}
	for flag, list := range map[string]*[]keys.Text{
		"allow": &written.Allow, "confirmed": &written.Confirmed, "permit": &written.Permit, "deny": &written.Deny, "reveal": &written.Reveal,
		"unpinned": &written.Unpinned, "hide": &written.Hide, "only": written.Only,
	} {
		for _, value := range c.StringSlice(flag) {
			if value == "" {
				return InvalidArguments("--%s is empty; give it a value, or leave it out", flag)
			}
			*list = append(*list, keys.Text{Value: value})
		}
	}
	given := written.Read()
	for _, pin := range c.StringSlice("pin") {
		if err := addPin(&given, pin); err != nil {
			return err
		}
	}
	c.Context = context.WithValue(c.Context, givenPolicy{}, given)
	return nil
}

func policyFile(c *cli.Context) (*policy.Policy, error) {
	paths := c.StringSlice("policy")
	switch {
	case len(paths) == 0:
		return &policy.Policy{}, nil
	case len(paths) > 1:
		return nil, InvalidArguments("--policy is given %d times; join the files into one", len(paths))
	case paths[0] == "":
		return nil, InvalidArguments("--policy is empty; name a file, or leave it out")
	}
	written, findings := policy.Load(paths[0])
	return written, policyFailure(findings)
}

// addPin adds NAME=VALUE to the one scope that a command's file and flags make.
func addPin(p *ir.Policy, pin string) error {
	name, value, _ := strings.Cut(pin, "=")
	if name == "" || value == "" {
		return InvalidArguments("--pin is NAME=VALUE, not %q", pin)
	}
	if len(p.Scopes) == 0 {
		p.Scopes = []ir.Scope{{Pin: map[string]ir.Value{}}}
	}
	added := ir.Scope{Pin: map[string]ir.Value{name: ir.ValueOf(value)}}
	err := policyFailure(ir.CheckPins([]ir.Scope{p.Scopes[0], added}, p.Places))
	maps.Copy(p.Scopes[0].Pin, added.Pin)
	return err
}

// SetConfigured joins a configuration's policy to the command's. Its patterns are added, and must each
// name their source. Its scopes and its Only replace those of the source that was configured before.
func SetConfigured(c *cli.Context, configured ir.Policy) {
	p, _ := c.Context.Value(givenPolicy{}).(ir.Policy)
	p.Allow, p.Confirmed = slices.Concat(p.Allow, configured.Allow), slices.Concat(p.Confirmed, configured.Confirmed)
	p.Deny, p.Reveal = slices.Concat(p.Deny, configured.Deny), slices.Concat(p.Reveal, configured.Reveal)
	scopes := slices.Clone(configured.Scopes)
	for i := range scopes {
		scopes[i].Checked = true
	}
	c.Context = context.WithValue(context.WithValue(c.Context, givenPolicy{}, p), configuredScope{}, ir.Policy{Scopes: scopes, Only: configured.Only})
}

// SetStored joins a source's own scopes to the command's policy, in the place of an earlier source's.
func SetStored(c *cli.Context, scopes []ir.Scope) {
	c.Context = context.WithValue(c.Context, storedScope{}, scopes)
}

// PolicyOf returns what the policy flags, their file, the source and its configuration say together.
func PolicyOf(c *cli.Context) ir.Policy {
	p, _ := c.Context.Value(givenPolicy{}).(ir.Policy)
	configured, _ := c.Context.Value(configuredScope{}).(ir.Policy)
	stored, _ := c.Context.Value(storedScope{}).([]ir.Scope)
	p.Scopes, p.Only = slices.Concat(stored, configured.Scopes, p.Scopes), slices.Concat(configured.Only, p.Only)
	return p
}

// CheckPolicy refuses a policy that names what g does not have.
func CheckPolicy(g *ir.Graph, p ir.Policy) error { return policyFailure(ir.CheckPolicy(p, g)) }

// ReviewPolicy is [CheckPolicy] for a command that sets a policy up, perhaps for several sources. It also prints warnings.
func (con *Console) ReviewPolicy(p ir.Policy, graphs ...*ir.Graph) error {
	findings := ir.CheckPolicy(p, graphs...)
	for _, f := range withSeverity(findings, ir.Warning) {
		con.Say("warning: %s", located(f))
	}
	return policyFailure(findings)
}

func policyFailure(findings ir.Findings) error {
	var lines []string
	for _, f := range withSeverity(findings, ir.Error) {
		lines = append(lines, located(f))
	}
	if len(lines) == 0 {
		return nil
	}
	return InvalidArguments("%s", strings.Join(lines, "\n"))
}

func located(f ir.Finding) string {
	if f.File == "" {
		return f.Message
	}
	return f.Position.String() + ": " + f.Message
}
