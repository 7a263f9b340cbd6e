package skill

import (
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

const signInScript = "scripts/tangram_skill/signin.py"

// withSignIn adds what the runner must know of the source to use a stored sign-in.
func withSignIn(files []gen.File, g *ir.Graph, profile string) []gen.File {
	if profile == "" {
		return files
	}
	source := struct {
		ID             string   `json:"id"`
		Origins        []string `json:"origins,omitempty"`
		Tenant         string   `json:"tenant,omitempty"` // the setting that a connector's tenant fills
		RefreshSeconds *int     `json:"refreshSeconds,omitempty"`
	}{ID: g.Package.ID, Origins: g.SignInOrigins()}
	if g.Connector != nil {
		source.Tenant = g.Connector.Tenant
		if g.Connector.OAuth != nil {
			source.RefreshSeconds = &g.Connector.OAuth.RefreshSeconds
		}
	}
	return append(files, gen.File{Path: "assets/sign-in.json", Data: line(source)})
}
