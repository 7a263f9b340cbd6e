package ir

import (
	"reflect"
	"slices"
	"strings"
)

// A Scheme is a credential that the API accepts.
type Scheme struct {
	Name        string     `json:"name"`
	Kind        SchemeKind `json:"kind"`
	Description string     `json:"description,omitempty"`
	Token       bool       `json:"token,omitempty"`    // the client's one token fills it
	Modifier    bool       `json:"modifier,omitempty"` // it goes beside another credential, as a user to act as does
	OtherEnv    string     `json:"otherEnv,omitempty"` // a variable that is read if ours are not set
	// Signer names the runtime's part that signs a request with the secret, which is then not sent itself.
	Signer  string   `json:"signer,omitempty"`
	Signing *Signing `json:"signing,omitempty"`
	// TokenURL and RefreshURL are an OAuth 2 scheme's. They may be relative to the server.
	TokenURL   string `json:"tokenUrl,omitempty"`
	RefreshURL string `json:"refreshUrl,omitempty"`
	// Flows and DiscoveryURL say how a person signs in. The URL is that of the provider's metadata, and may be relative too.
	Flows        []Flow `json:"flows,omitempty"`
	DiscoveryURL string `json:"discoveryUrl,omitempty"`
}

// A SchemeKind says how a credential is written into a request.
type SchemeKind string

// The kinds of scheme. OAuth 2 and OpenID Connect access tokens are Bearer.
const (
	Bearer SchemeKind = "bearer"
	Basic  SchemeKind = "basic"
	APIKey SchemeKind = "key"
)

// A Credential is where one scheme's secret goes in a binding's requests.
type Credential struct {
	Scheme string   `json:"scheme"`
	In     Location `json:"in"` // InHeader, InQuery, InCookie, InPath or InField
	Wire   string   `json:"wire"`
	Prefix string   `json:"prefix,omitempty"` // such as "Bearer "
	Scopes []string `json:"scopes,omitempty"`
}

// RawSecurity returns each way in which g's operations send credentials that any
// request to its server could use, for requests that the source does not describe.
func (g *Graph) RawSecurity() (security [][]Credential) {
	root := hostOf(g.Servers)
	for t := range g.Targets() {
		if own := hostOf(t.Binding.Servers); own != "" && root != "" && own != root {
			continue
		}
		for _, alternative := range t.Binding.Security {
			general := slices.Clone(alternative)
			for i := range general {
				general[i].Scopes = nil
			}
			placed := slices.ContainsFunc(general, func(c Credential) bool { return c.In == InPath || c.In == InField })
			known := slices.ContainsFunc(security, func(other []Credential) bool { return reflect.DeepEqual(other, general) })
			if len(general) > 0 && !placed && !known {
				security = append(security, general)
			}
		}
	}
	return security
}

// usualPlace returns where a scheme's secret could go in any request to the API's own host, if it has such a place.
func (g *Graph) usualPlace(s Scheme) Credential {
	root := hostOf(g.Servers)
	for t := range g.Targets() {
		if own := hostOf(t.Binding.Servers); own != "" && own != root {
			continue
		}
		for _, together := range t.Binding.Security {
			for _, c := range together {
				if c.Scheme == s.Name && c.In != InPath && c.In != InField {
					return c
				}
			}
		}
	}
	return Credential{}
}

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

// IsSignerName reports whether name can be a signer's, which is also the name of a file in each runtime.
// The parts "oauth", "jwt" and "connector" sign no request, so no scheme may name them.
func IsSignerName(name string) bool {
	return name != "" && name != "oauth" && name != "jwt" && name != "connector" && name[0] >= 'a' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}
