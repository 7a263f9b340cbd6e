package ir

import (
	"iter"
	"regexp"
	"slices"
	"sync"
)

// A Connector says how a package's requests reach a vendor. Its endpoint is the
// graph's server, and its secrets are the graph's schemes.
type Connector struct {
	Values  []ConnectorValue `json:"values,omitempty"` // those that some template uses
	Headers []Fill           `json:"headers,omitempty"`
	// Overridable lets an operator replace the endpoint, by one on Hosts if there are any.
	Overridable bool     `json:"overridable,omitempty"`
	Hosts       []string `json:"hosts,omitempty"`  // lower case; "*.example.com" covers subdomains
	Tenant      string   `json:"tenant,omitempty"` // the setting that a connection's tenant fills
	OAuth       *OAuth   `json:"oauth,omitempty"`
	Unsupported string   `json:"unsupported,omitempty"` // why no request can be made
}

// A ConnectorValue is a setting, or the secret of the scheme with its name.
type ConnectorValue struct {
	Name        string `json:"name"`
	Secret      bool   `json:"secret,omitempty"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	Default     string `json:"default,omitempty"`
}

// ID returns the name by which a Part refers to v.
func (v ConnectorValue) ID() string {
	if v.Secret {
		return "secrets." + v.Name
	}
	return "settings." + v.Name
}

// A Fill is text that a connector puts in a request.
type Fill struct {
	In    Location `json:"in"`   // InHeader, or InPath or InQuery for a variable of the binding's Template
	Wire  string   `json:"wire"` // the header's or the variable's name
	Parts []Part   `json:"parts,omitempty"`
}

// A Part of a Fill has one of its fields set.
type Part struct {
	Text   string `json:"text,omitempty"`
	Value  string `json:"value,omitempty"` // see ConnectorValue.ID
	Base64 []Part `json:"base64,omitempty"`
}

// OAuth is a connector's authorization code flow.
type OAuth struct {
	AuthorizationURL string           `json:"authorizationUrl"`
	TokenURL         string           `json:"tokenUrl"`
	Scopes           []string         `json:"scopes,omitempty"`
	TokenAuthMethod  string           `json:"tokenAuthMethod"`
	AuthorizeParams  [][2]string      `json:"authorizeParams,omitempty"` // name and value
	Tenant           *TenantSource    `json:"tenant,omitempty"`
	TenantSettings   []ConnectorValue `json:"tenantSettings,omitempty"` // the declared ones that the tenant's JSONPath uses
	PKCE             bool             `json:"pkce,omitempty"`
	RefreshSeconds   int              `json:"refreshSeconds"` // how long before it expires a token is refreshed
}

// A TenantSource says where a connection's tenant comes from.
type TenantSource struct {
	Kind     string `json:"kind"`               // CallbackParam, TokenResponseField, UserInfo or RequiredAtInstall
	Name     string `json:"name,omitempty"`     // CallbackParam
	JSONPath string `json:"jsonPath,omitempty"` // TokenResponseField and UserInfo
	URL      string `json:"url,omitempty"`      // UserInfo
}

var settingExpression = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*settings\.([\pL\pN_.-]+)\s*\}\}`) })

// SplitSettings yields the name in each "{{settings.NAME}}" of a tenant's JSONPath with
// the text before it, and last the remaining text with "".
func SplitSettings(path string) iter.Seq2[string, string] {
	return func(yield func(text, name string) bool) {
		done := 0
		for _, at := range settingExpression().FindAllStringSubmatchIndex(path, -1) {
			if !yield(path[done:at[0]], path[at[2]:at[3]]) {
				return
			}
			done = at[1]
		}
		yield(path[done:], "")
	}
}

// An Adaptation is how one of a package's operations differs from the vendor's.
// Its JSON is also the call table's.
type Adaptation struct {
	Variables   []Fill         `json:"variables,omitempty"`
	Defaults    []QueryDefault `json:"defaults,omitempty"`
	Mail        *MailAdapter   `json:"mail,omitempty"`
	MailText    bool           `json:"mailText,omitempty"` // the result gains a message's decoded text
	View        *AgentView     `json:"view,omitempty"`
	Unsupported string         `json:"unsupported,omitempty"` // why the request cannot be made
}

// A QueryDefault is sent for a query input that a call leaves out.
type QueryDefault struct {
	Input string `json:"input"`
	Value Value  `json:"value"`
}

// A MailAdapter replaces a body of readable fields by one that holds an encoded message.
type MailAdapter struct {
	Target Path       `json:"target"`
	Copy   []MailCopy `json:"copy,omitempty"`
}

// A MailCopy carries a value over to the adapted body.
type MailCopy struct {
	From Path `json:"from"`
	To   Path `json:"to"`
}

// An AgentView trims a result for an agent.
type AgentView struct {
	DropKeys  []string `json:"dropKeys,omitempty"`
	TextKeys  []string `json:"textKeys,omitempty"` // hold lists of objects, which become their TextField joined
	TextField string   `json:"textField,omitempty"`
	DropEmpty bool     `json:"dropEmpty,omitempty"`
	MapKeys   []string `json:"mapKeys,omitempty"` // hold objects whose keys are data, and so are left alone
}

// Settings returns the settings that g's connector and its signers use.
func (g *Graph) Settings() (settings []ConnectorValue) {
	if g.Connector != nil {
		settings = slices.DeleteFunc(slices.Clone(g.Connector.Values), func(v ConnectorValue) bool { return v.Secret })
	}
	for _, s := range g.Schemes {
		for _, v := range s.Signing.settings() {
			if !slices.ContainsFunc(settings, func(other ConnectorValue) bool { return other.Name == v.Name }) {
				settings = append(settings, v)
			}
		}
	}
	return settings
}

// ValueEnv returns the environment variable that holds a connector's value.
// A setting never shares one with a secret, since settings are shown.
func (g *Graph) ValueEnv(v ConnectorValue) string {
	env := g.env(v.Name)
	if !v.Secret && (env == g.TokenEnv() || slices.ContainsFunc(g.Schemes, func(s Scheme) bool { return g.SchemeEnv(s) == env })) {
		return g.env("setting_" + v.Name)
	}
	return env
}
