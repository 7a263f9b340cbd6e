package openapi

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// tokenURLs returns the endpoints of an OAuth 2 scheme. The flow that needs no user has the first say.
func tokenURLs(flows *tree.Node) (token, refresh string) {
	for _, name := range []string{"clientCredentials", "authorizationCode", "password", "deviceAuthorization"} {
		flow := flows.Get(name)
		if token == "" {
			token = endpoint(flow.Get("tokenUrl"))
		}
		if refresh == "" {
			refresh = endpoint(flow.Get("refreshUrl"))
		}
	}
	return token, refresh
}

// endpoint returns "" for a placeholder, whose owner would be sent the client's secret.
func endpoint(written *tree.Node) string {
	address := strings.TrimSpace(written.Str())
	if strings.HasPrefix(address, "//") {
		address = "https:" + address
	}
	if isPlaceholder(address) {
		return ""
	}
	return address
}
