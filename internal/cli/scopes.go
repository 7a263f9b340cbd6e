package cli

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// withSkillScopes returns the policy for g, which was read from source. If that is a skill, its scopes come first.
func withSkillScopes(policy ir.Policy, source string, g *ir.Graph) (ir.Policy, error) {
	text, _ := os.ReadFile(filepath.Join(source, gen.SkillPolicy)) // any other source has none
	if !gen.IsSkill(source) || !bytes.Contains(text, []byte(`"scopes"`)) {
		return policy, nil
	}
	_, stored, err := gen.ReadAgentFolder(source)
	if err != nil {
		return policy, agent.Errorf(tangram.CodeGraphStale, "%v", err)
	}
	grant := ir.Grant{Scopes: stored.Scopes}
	if err := grant.Narrow(g, ir.Policy{Scopes: policy.Scopes, Reveal: policy.Reveal}); err != nil {
		return policy, console.InvalidArguments("%s: %v; generate the skill again with that flag", source, err)
	}
	policy.Scopes = grant.Scopes
	return policy, nil
}
