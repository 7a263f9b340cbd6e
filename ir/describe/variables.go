package describe

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// VariablesFor names, for a message, the variables that would give a binding its
// credential: a few at most. For nil, or a binding that lists none, they are the API's.
func VariablesFor(g *ir.Graph, b *ir.Binding) string {
	const most = 3
	var listed []ir.Credential
	if b != nil {
		listed = slices.Concat(b.Security...)
	}
	var names []string
	for _, s := range g.Schemes {
		switch {
		case s.Modifier || len(listed) > 0 && !slices.ContainsFunc(listed, func(c ir.Credential) bool { return c.Scheme == s.Name }):
		case !s.Token:
			names = append(names, g.SchemeEnv(s))
		case !slices.Contains(names, g.TokenEnv()):
			names = slices.Insert(names, 0, g.TokenEnv())
		}
	}
	if len(names) == 0 {
		return g.TokenEnv()
	}
	return strings.Join(names[:min(len(names), most)], " or ")
}
