package manifest

import (
	"cmp"
	"strconv"
	"time"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A ConfigField is a setting or a secret that a package declares.
type ConfigField struct {
	Name        string
	Description string
	Required    bool
	Default     *string
	Example     string
}

// A Connector says where a package's requests go and how they are authenticated.
type Connector struct {
	Endpoint            string // may be empty
	EndpointOverridable bool
	EndpointRequired    bool
	HostAllowlist       []string
	Headers             []Header // in declared order
	OAuth               *OAuth
}

// A Header is sent with every request of a connector.
type Header struct {
	Name     string
	Template string // such as "Bearer {{secrets.apiKey}}"
}

// OAuth is a connector's authorization code flow, with the schema's defaults filled in.
type OAuth struct {
	AuthorizationURL   string
	TokenURL           string
	RevocationURL      string
	Scopes             []string
	ClientIDSecret     string // the name of a secret, not its value
	ClientSecretSecret string
	TokenAuthMethod    string
	AuthorizeParams    []AuthorizeParam
	Tenant             *TenantSource
	PKCE               bool
	RefreshWindow      time.Duration
}

// An AuthorizeParam is added to the query of the authorization URL.
type AuthorizeParam struct{ Name, Value string }

// A TenantSource says where a connection's tenant comes from.
type TenantSource struct {
	Kind        string // CallbackParam, TokenResponseField, UserInfo or RequiredAtInstall
	Name        string // CallbackParam
	JSONPath    string // TokenResponseField and UserInfo
	URL         string // UserInfo
	SettingName string // RequiredAtInstall
}

func decodeConfig(list value) []ConfigField {
	var all []ConfigField
	for v := range list.items() {
		f := ConfigField{Name: v.text("name"), Description: v.text("description"), Required: v.Get("required").True(), Example: v.text("example")}
		if v.has("default") {
			f.Default = new(v.text("default"))
		}
		all = append(all, f)
	}
	return all
}

func decodeConnector(spec value) *Connector {
	c := &Connector{
		Endpoint:            spec.text("endpoint"),
		EndpointOverridable: spec.Get("endpointOverridable").True(),
		EndpointRequired:    spec.Get("endpointRequired").True(),
		HostAllowlist:       spec.texts("endpointHostAllowlist"),
	}
	for header := range spec.Get("auth").Get("httpHeaders").Members() {
		c.Headers = append(c.Headers, Header{header.Key, header.Get("template").Str()})
	}
	if oauth := spec.get("oauth"); oauth.Is(tree.Object) {
		c.OAuth = decodeOAuth(oauth)
	}
	return c
}

func decodeOAuth(v value) *OAuth {
	window, _ := strconv.Atoi(v.Get("refreshWindowSeconds").Str())
	o := &OAuth{
		AuthorizationURL:   v.text("authorizationUrl"),
		TokenURL:           v.text("tokenUrl"),
		RevocationURL:      v.text("revocationUrl"),
		Scopes:             v.texts("scopes"),
		ClientIDSecret:     v.text("clientIdSecret"),
		ClientSecretSecret: v.text("clientSecretSecret"),
		TokenAuthMethod:    cmp.Or(v.text("tokenAuthMethod"), "ClientSecretBasic"),
		PKCE:               v.Get("pkce").Str() != "false",
		RefreshWindow:      time.Duration(cmp.Or(window, 600)) * time.Second,
	}
	for p := range v.get("additionalAuthorizeParams").items() {
		o.AuthorizeParams = append(o.AuthorizeParams, AuthorizeParam{p.text("name"), p.text("value")})
	}
	if t := v.get("tenant"); t.Node != nil {
		o.Tenant = &TenantSource{t.text("kind"), t.text("name"), t.text("jsonPath"), t.text("url"), t.text("settingName")}
	}
	return o
}
