package manifest

import (
	"slices"
	"strings"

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

func (l *loader) demandHTTPS(spec value, key, code string) {
	if scheme, host := splitURL(spec.text(key)); spec.has(key) && (scheme != "https" || host == "") {
		l.fail(spec.get(key), code, "%s must be an https URL with a host", key)
	}
}

func (l *loader) checkConnector() {
	l.demandHTTPS(l.api, "endpoint", "connector.endpoint")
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
	if host != "" && allowed != nil && !slices.ContainsFunc(allowed, func(entry string) bool { return admits(entry, host) }) {
		l.fail(l.api.get("endpoint"), "connector.endpoint_allowlist", "%s is not in endpointHostAllowlist; add it there", host)
	}
	if l.api.Get("endpointRequired").JSON() == "true" && !l.api.has("endpoint") && l.api.get("endpointOverridable").empty() {
		l.fail(l.api.about("endpointRequired"), "connector.endpoint_required",
			"an endpoint is required, but nobody can give one; set endpoint, or endpointOverridable")
	}
	if oauth := l.api.get("oauth"); oauth.Is(tree.Object) {
		l.checkOAuth(oauth)
	}
}

// admits is the validator's rule, by which a wildcard covers its bare domain too.
func admits(entry, host string) bool {
	domain, wild := strings.CutPrefix(strings.ToLower(entry), "*.")
	return host == domain || wild && strings.HasSuffix(host, "."+domain)
}

func (l *loader) checkOAuth(oauth value) {
	for _, key := range []string{"authorizationUrl", "tokenUrl", "revocationUrl"} {
		l.demandHTTPS(oauth, key, "connector.oauth_url")
	}
	if secret := oauth.about("clientSecretSecret"); secret.JSON() == oauth.about("clientIdSecret").JSON() {
		l.fail(secret, "connector.oauth_secrets", "clientIdSecret and clientSecretSecret must name two different secrets")
	}
	if want := "/api/core/v1/connector-oauth/callback/" + l.id(); oauth.text("callbackPath") != want {
		l.fail(oauth.get("callbackPath"), "connector.oauth_callback", "callbackPath must be %q", want)
	}
	if window := oauth.get("refreshWindowSeconds"); window.Node != nil && !isIntegerIn(window, 1, 3599) {
		l.fail(window, "connector.oauth_refresh", "refreshWindowSeconds must be an integer from 1 to 3599")
	}
}
