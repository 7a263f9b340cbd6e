// Package describe says what an action is, for a model or a person: its facts,
// its schemas within a size, and the variables that hold its credentials.
// MCP, skills, the gateway and inspect all take their words from here.
package describe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An Action is what is said of one binding besides its schemas.
type Action struct {
	Method      string    `json:"method"`
	Path        string    `json:"path"`
	Summary     string    `json:"summary,omitempty"`     // one short line
	Description string    `json:"description,omitempty"` // whatever else the source says
	Deprecated  bool      `json:"deprecated,omitempty"`
	Effect      ir.Effect `json:"effect"`
	Idempotent  bool      `json:"idempotent"`
	Privileges  []string  `json:"privileges"`
}

// Of describes t, with a description of at most textBytes.
func Of(t ir.Target, textBytes int) Action {
	a, b := t.Action, t.Binding
	summary, description := cmp.Or(b.Summary, a.Summary), cmp.Or(b.Description, a.Description)
	if strings.TrimSpace(description) == strings.TrimSpace(summary) {
		description = ""
	}
	return Action{
		Method: b.Method, Path: b.Path, Summary: Shorten(summary, 200), Description: Shorten(description, textBytes), Deprecated: b.Deprecated,
		Effect: a.Effect, Idempotent: a.Idempotent, Privileges: append([]string{}, a.Privileges...),
	}
}

// Input returns the schema of b's input object.
func Input(b *ir.Binding) *ir.Schema {
	object := &ir.Schema{Kind: ir.Object, AdditionalProperties: &ir.Schema{Kind: ir.Never}}
	for _, in := range b.Inputs {
		s := *in.Schema
		s.Example = in.Example
		s.Description, s.Deprecated = cmp.Or(in.Description, s.Description), s.Deprecated || in.Deprecated
		object.Properties = append(object.Properties, ir.Property{Name: in.Name, Schema: &s})
		if in.Required {
			object.Required = append(object.Required, in.Name)
		}
	}
	return object
}

// A Role says what a [Variable] holds.
type Role int

// The roles of variables.
const (
	Token       Role = iota // for every scheme that takes the API's token
	Secret                  // one scheme's own credential
	UserPass                // a user and a password
	Fallback                // a scheme's credential, if its own variable is not set
	OAuthClient             // the id and secret of a client that gets its own tokens
)

// A Variable is an environment variable that holds a credential, or a pair that hold one together.
type Variable struct {
	Role  Role
	Names []string
}

// A Credential is a scheme with the environment variables that fill it.
type Credential struct {
	Scheme string        `json:"scheme"`
	Kind   ir.SchemeKind `json:"kind"`
	// Env holds the names of the Variables, less an OAuth client's.
	Env       []string   `json:"env"`
	Variables []Variable `json:"-"`
}

func (c *Credential) add(role Role, names ...string) {
	c.Variables = append(c.Variables, Variable{role, names})
	if role != OAuthClient {
		c.Env = append(c.Env, names...)
	}
}

// Credentials lists the graph's schemes, and Basic authentication where that works undeclared.
func Credentials(g *ir.Graph) []Credential {
	credentials := []Credential{}
	for _, s := range g.Schemes {
		c, env := Credential{Scheme: s.Name, Kind: s.Kind}, g.SchemeEnv(s)
		if !s.Token || env != g.TokenEnv() {
			c.add(Secret, env)
		}
		if s.Kind == ir.Basic {
			c.add(UserPass, env+"_USERNAME", env+"_PASSWORD")
		}
		if s.Token {
			c.add(Token, g.TokenEnv())
		}
		if s.OtherEnv != "" {
			c.add(Fallback, s.OtherEnv)
		}
		if s.Signer == ir.SignerSigV4 {
			c.add(Fallback, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
		}
		if s.TokenURL != "" {
			c.add(OAuthClient, env+"_CLIENT_ID", env+"_CLIENT_SECRET")
		}
		credentials = append(credentials, c)
	}
	if stem := g.BasicEnv(); stem != "" {
		c := Credential{Scheme: "undeclared", Kind: ir.Basic}
		c.add(UserPass, stem+"_USERNAME", stem+"_PASSWORD")
		credentials = append(credentials, c)
	}
	return credentials
}

// CredentialVariables returns every environment variable that may hold a credential of g, once each.
func CredentialVariables(g *ir.Graph) (names []string) {
	if len(g.Schemes) == 0 {
		names = append(names, g.TokenEnv())
	}
	for _, credential := range Credentials(g) {
		for _, name := range credential.Env {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// A Setting is a connector's or a signer's, with the environment variable that fills it.
type Setting struct {
	ir.ConnectorValue
	Env string `json:"env"`
}

// Settings lists the settings that the graph's connector and signers use.
func Settings(g *ir.Graph) []Setting {
	settings := []Setting{}
	for _, v := range g.Settings() {
		settings = append(settings, Setting{v, g.ValueEnv(v)})
	}
	return settings
}

// markup matches what costs a model tokens and tells it nothing: the target of a link, and HTML's layout.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[([^\[\]]*)\]\([^()\s]*\)|(?i:</?(?:a|b|br|code|div|em|i|li|ol|p|span|strong|ul)(?:\s[^<>]*)?/?>)`)
})

// Shorten returns a source's text on one line of at most limit bytes, without
// markup or characters that a person reviewing it would not see.
func Shorten(text string, limit int) string {
	const ellipsis = "…"
	if limit <= len(ellipsis) {
		return ""
	}
	if strings.Contains(text, "](") || strings.Contains(text, "<") {
		text = markup().ReplaceAllString(strings.ReplaceAll(text, "><", "> <"), "$1")
	}
	text = strings.Join(strings.Fields(strings.Map(visible, text)), " ")
	if len(text) <= limit {
		return text
	}
	text = strings.ToValidUTF8(text[:limit-len(ellipsis)], "")
	if end := strings.LastIndex(text, ". "); end > limit/2 {
		return text[:end+1]
	}
	if end := strings.LastIndexByte(text, ' '); end > limit/2 {
		text = text[:end]
	}
	return text + ellipsis
}

func visible(r rune) rune {
	if (r < ' ' || r > '~') && !unicode.IsSpace(r) && unicode.In(r, unicode.Cc, unicode.Cf) && !unicode.Is(unicode.Join_Control, r) {
		return -1
	}
	return r
}

// EscapeInvisible keeps JSON's meaning, and shows the characters that could hide or reorder it.
func EscapeInvisible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return shown.String()
}
