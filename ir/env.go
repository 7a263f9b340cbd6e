package ir

import (
	"slices"
	"strings"
)

// TokenEnv returns the environment variable that holds the client's one token.
func (g *Graph) TokenEnv() string { return g.env("token") }

// SchemeEnv returns the environment variable that holds a scheme's credential.
// A Basic scheme also reads it with "_USERNAME" and "_PASSWORD" appended.
func (g *Graph) SchemeEnv(s Scheme) string { return g.env(s.Name) }

// BasicEnv returns what "_USERNAME" and "_PASSWORD" are appended to where a document
// declares no Basic scheme, as many that need one do not. Elsewhere it returns "".
func (g *Graph) BasicEnv() string {
	stem := g.env("")
	if g.Provenance.Origin == FromManifest || slices.ContainsFunc(g.Schemes, func(s Scheme) bool {
		return s.Kind == Basic || g.SchemeEnv(s) == stem+"_USERNAME" || g.SchemeEnv(s) == stem+"_PASSWORD"
	}) {
		return ""
	}
	return stem
}

// IsEnvName reports whether name is that of a variable by the usual convention, which few secrets fit.
func IsEnvName(name string) bool {
	const digits = "0123456789"
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && !strings.Contains(digits, name[:1]) && strings.Trim(name, letters+digits) == ""
}

func (g *Graph) env(suffix string) string {
	parts := strings.FieldsFunc(strings.ToUpper(g.Name+"_"+suffix), func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	return "TANGRAM_" + strings.Join(parts, "_")
}
