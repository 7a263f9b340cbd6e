package skill

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

// scopePage says what the scopes ask. It holds the source's names and the owner's values, which SKILL.md cannot.
const scopePage = "references/limits.md"

// visible returns what an agent is shown of g: the view under the scopes, without the actions that are outside them.
func visible(g *ir.Graph, p *gen.AgentPolicy, shared *gen.Shared) *ir.Graph {
	view := shared.View(g, ir.Policy{Scopes: p.Scopes})
	if view == g {
		return g
	}
	shown := *view
	shown.Actions = slices.DeleteFunc(slices.Clone(view.Actions), func(a *ir.Action) bool {
		return !slices.ContainsFunc(a.Bindings, func(b *ir.Binding) bool { return p.Inside(ir.Target{Action: a, Binding: b}) })
	})
	return &shown
}

func (m manual) limits() []string { return m.g.Whole().ScopeSentences(m.policy.Scopes) }

func (m manual) limitsPage() []byte {
	const longest = 2000
	var page strings.Builder
	page.WriteString("# Limits on inputs and results\n\nThe skill's owner set these, and the runner enforces them.\n\n")
	for _, sentence := range m.limits() {
		page.WriteString("- " + markdown(sentence, longest) + "\n")
	}
	return []byte(page.String())
}
