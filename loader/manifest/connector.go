package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

var (
	hostPattern = pattern(`^(?:\*\.)?[a-z0-9][a-z0-9.\-]*$`)
	// urlPattern is as lenient as Tangram, whose URLs may hold placeholders.
	urlPattern = pattern(`^\s*([a-z][a-z0-9+.-]*):(?://(?:[^/?#]*@)?(\[[^\]/?#]*\]|[^:/?#]*))?`)
)

// splitURL returns a URL's scheme and host, in lower case.
func splitURL(url string) (scheme, host string) {
	if match := urlPattern().FindStringSubmatch(strings.ToLower(url)); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

func (l *loader) requireHTTPS(spec value, key, code string) {
	if scheme, host := splitURL(spec.text(key)); spec.has(key) && (scheme != "https" || host == "") {
		l.fail(spec.get(key), code, "%s must be an https URL with a host", key)
	}
}

func (l *loader) checkConnector() {
	l.requireHTTPS(l.api, "endpoint", "connector.endpoint")
	allowlist := l.api.get("endpointHostAllowlist")
	if !allowlist.empty() && !allowlist.Is(tree.Array) {
		l.fail(allowlist, "connector.allowlist_pattern", "endpointHostAllowlist must be a list of hosts")
	}
	for entry := range allowlist.items() {
		if !entry.Is(tree.String) || !hostPattern().MatchString(strings.ToLower(entry.Text)) {
			l.fail(entry, "connector.allowlist_pattern", `%q must be a host such as "api.example.com" or "*.example.com"`, entry.Str())
		}
	}
	_, host := splitURL(l.api.text("endpoint"))
	allowed := l.api.texts("endpointHostAllowlist")
	if host != "" && allowed != nil && !slices.ContainsFunc(allowed, func(entry string) bool { return allowsHost(entry, host) }) {
		l.fail(l.api.get("endpoint"), "connector.endpoint_allowlist", "%s is not in endpointHostAllowlist; add it there", host)
	}
	if l.api.Get("endpointRequired").JSON() == "true" && !l.api.has("endpoint") && l.api.get("endpointOverridable").empty() {
		l.fail(l.api.child("endpointRequired"), "connector.endpoint_required",
			"an endpoint is required, but nobody can give one; set endpoint, or endpointOverridable")
	}
	if oauth := l.api.get("oauth"); oauth.Is(tree.Object) {
		l.checkOAuth(oauth)
	}
}

// allowsHost is the validator's rule, by which a wildcard covers its bare domain too.
func allowsHost(entry, host string) bool {
	domain, wild := strings.CutPrefix(strings.ToLower(entry), "*.")
	return host == domain || wild && strings.HasSuffix(host, "."+domain)
}

func (l *loader) checkOAuth(oauth value) {
	for _, key := range []string{"authorizationUrl", "tokenUrl", "revocationUrl"} {
		l.requireHTTPS(oauth, key, "connector.oauth_url")
	}
	if secret := oauth.child("clientSecretSecret"); secret.JSON() == oauth.child("clientIdSecret").JSON() {
		l.fail(secret, "connector.oauth_secrets", "clientIdSecret and clientSecretSecret must name two different secrets")
	}
	if want := "/api/core/v1/connector-oauth/callback/" + l.id(); oauth.text("callbackPath") != want {
		l.fail(oauth.get("callbackPath"), "connector.oauth_callback", "callbackPath must be %q", want)
	}
	if window := oauth.get("refreshWindowSeconds"); window.Node != nil && !isIntegerIn(window, 1, 3599) {
		l.fail(window, "connector.oauth_refresh", "refreshWindowSeconds must be an integer from 1 to 3599")
	}
}

// A ConfigField is a setting or a secret that a package declares.
type ConfigField struct {
	Name     string
	Required bool
	Default  *string // nil if there is none
}

func decodeConfig(list value) []ConfigField {
	var all []ConfigField
	for v := range list.items() {
		f := ConfigField{Name: v.text("name"), Required: v.Get("required").True()}
		if v.has("default") {
			text := v.text("default")
			f.Default = &text
		}
		all = append(all, f)
	}
	return all
}

// A connector collects the values that a package's templates use.
type connector struct {
	ir.Connector
	declared map[string]ir.ConnectorValue // by the name that templates use
}

const (
	accessToken = "oauth.accessToken"
	tenantID    = "oauth.tenantId"
)

// readConnector warns of the headers that cannot be filled.
func (l *loader) readConnector() {
	if l.appType() != "Connector" || l.api.Node == nil {
		return
	}
	c := &connector{declared: map[string]ir.ConnectorValue{}}
	c.Overridable = l.api.Get("endpointOverridable").True()
	for _, host := range l.api.texts("endpointHostAllowlist") {
		c.Hosts = append(c.Hosts, strings.ToLower(host))
	}
	oauth := l.api.get("oauth")
	if oauth.Is(tree.Object) {
		c.OAuth = decodeOAuth(oauth)
	}
	c.declare(l.settings, false)
	c.declare(l.secrets, true)
	for secret := range l.secrets.items() {
		if secret.text("default") != "" {
			l.warn(secret.child("default"), "connector.secret_default", "a secret's default is not used, since it would be in every generated file; give the value as a credential")
		}
	}
	c.declareOAuth(cmp.Or(oauth.Get("tenant").Get("settingName").Str(), "tenant"))
	l.readTenantSettings(c, oauth.get("tenant"))
	headers := l.api.get("auth").get("httpHeaders")
	for member := range headers.Members() {
		header := headers.get(member.Key)
		if err := c.addHeader(member.Key, header.Node); err != nil {
			problem := fmt.Sprintf("the header %q %v", member.Key, err)
			l.warn(header.child("template"), "connector.header_template", "%s", problem)
			c.Unsupported = cmp.Or(c.Unsupported, problem)
		}
	}
	l.connector = c
}

// readTenantSettings keeps the settings of the tenant's JSON path apart from Values, since no call needs them.
func (l *loader) readTenantSettings(c *connector, tenant value) {
	for _, name := range ir.SplitSettings(tenant.text("jsonPath")) {
		switch setting, declared := c.declared["settings."+name]; {
		case name == "" || slices.Contains(c.OAuth.TenantSettings, setting):
		case declared:
			c.OAuth.TenantSettings = append(c.OAuth.TenantSettings, setting)
		default:
			l.warn(tenant.child("jsonPath"), "connector.tenant", "the tenant's jsonPath uses settings.%s, which is not declared; add it to settings.pkl, or correct it", name)
		}
	}
}

func (c *connector) declare(list value, secret bool) {
	for f := range list.items() {
		v := ir.ConnectorValue{
			Name: f.text("name"), Secret: secret, Description: f.text("description"),
			Required: f.Get("required").True(),
		}
		if !secret {
			v.Default = f.text("default")
		}
		c.declared[v.ID()] = v
	}
}

// declareOAuth does not need a flow, since a token can also be given by hand.
func (c *connector) declareOAuth(tenantSetting string) {
	token := ir.ConnectorValue{Name: "token", Secret: true, Description: "The OAuth access token.", Required: true}
	if _, taken := c.declared[token.ID()]; taken {
		token.Name = accessToken
	}
	tenant := ir.ConnectorValue{Name: tenantSetting, Description: "The connection's tenant.", Required: true}
	c.declared[accessToken], c.declared[tenantID] = token, cmp.Or(c.declared[tenant.ID()], tenant)
	c.Tenant = tenantSetting
}

// use returns the id of the value that a template names.
func (c *connector) use(name string) (string, error) {
	v, ok := c.declared[name]
	if !ok {
		return "", fmt.Errorf("uses %s, which is not settings.NAME or secrets.NAME for a declared NAME, %s or %s; declare or correct it", name, accessToken, tenantID)
	}
	if !slices.Contains(c.Values, v) {
		c.Values = append(c.Values, v)
	}
	return v.ID(), nil
}

func (c *connector) addHeader(name string, header *tree.Node) error {
	template := cmp.Or(header.Get("template"), header)
	switch {
	case !ir.IsToken(name):
		return errors.New("has a name that HTTP does not allow; correct it")
	case !ir.IsConnectorHeader(name):
		return errors.New("would change where or how the request is sent; remove it")
	case !template.Is(tree.String):
		return errors.New("has no template; make it a connector.HeaderTemplate")
	case strings.ContainsFunc(template.Text, unicode.IsControl):
		return errors.New("has a line break or another control character; remove it")
	case strings.Contains(template.Text, "{%"):
		return errors.New("has a {% statement %}; write only {{expressions}}")
	}
	fill := ir.Fill{In: ir.InHeader, Wire: name}
	for text, expression := range splitExpressions(template.Text) {
		if text != "" {
			fill.Parts = append(fill.Parts, ir.Part{Text: text})
		}
		if expression != "" {
			parts, err := parseExpression(expression, c.use)
			if err != nil {
				return err
			}
			fill.Parts = append(fill.Parts, parts...)
		}
	}
	c.Headers = append(c.Headers, fill)
	return nil
}

func decodeOAuth(v value) *ir.OAuth {
	window, _ := strconv.Atoi(v.Get("refreshWindowSeconds").Str())
	o := &ir.OAuth{
		AuthorizationURL: v.text("authorizationUrl"),
		TokenURL:         v.text("tokenUrl"),
		Scopes:           v.texts("scopes"),
		TokenAuthMethod:  cmp.Or(v.text("tokenAuthMethod"), "ClientSecretBasic"),
		PKCE:             v.Get("pkce").Str() != "false",
		RefreshSeconds:   cmp.Or(window, 600),
	}
	for p := range v.get("additionalAuthorizeParams").items() {
		o.AuthorizeParams = append(o.AuthorizeParams, [2]string{p.text("name"), p.text("value")})
	}
	if t := v.get("tenant"); t.Node != nil {
		o.Tenant = &ir.TenantSource{Kind: t.text("kind"), Name: t.text("name"), JSONPath: t.text("jsonPath"), URL: t.text("url")}
	}
	return o
}

// attach replaces the document's servers, which were not held to the
// allowlist, and its security schemes, if the templates have secrets of their own.
func (c *connector) attach(g *ir.Graph, endpoint string) {
	g.Connector, g.Servers = &c.Connector, nil
	if endpoint != "" { // nothing is ever filled into it, so that no setting chooses a host
		g.Servers = []ir.Server{{URL: strings.TrimRight(endpoint, "/"), Placeholder: strings.Contains(endpoint, "{")}}
	}
	schemes := c.schemes()
	if schemes != nil {
		g.Schemes = schemes
	}
	for t := range g.Targets() {
		t.Binding.Servers = nil
		if schemes != nil {
			t.Binding.Security = nil
		}
	}
	if !slices.Contains(c.Values, c.declared[tenantID]) {
		c.Tenant = ""
	}
}

// schemes gives the client's one token to the access token, or else to the only secret, or the only required one.
func (c *connector) schemes() (schemes []ir.Scheme) {
	secrets := slices.DeleteFunc(slices.Clone(c.Values), func(v ir.ConnectorValue) bool { return !v.Secret })
	required := slices.DeleteFunc(slices.Clone(secrets), func(v ir.ConnectorValue) bool { return !v.Required })
	for _, v := range secrets {
		scheme := ir.Scheme{Name: v.Name, Kind: ir.APIKey, Description: v.Description, Token: len(secrets) == 1 || v.Required && len(required) == 1}
		if v == c.declared[accessToken] {
			scheme.Kind, scheme.Token = ir.Bearer, true
		}
		schemes = append(schemes, scheme)
	}
	return schemes
}
