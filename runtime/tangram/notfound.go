package tangram

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// askedFor names the request that a 404 answers. It leaves out the query, and any path that may hold a credential.
func (x *exchange) askedFor() string {
	base, err := x.chooseEndpoint(false)
	if x.url == nil || err != nil { // another transport has answered
		return ""
	}
	address := x.url.Scheme + "://" + x.url.Host
	switch {
	case !sameOrigin(x.url, base.url): // a redirect's path may be signed
	case x.entry.hasSecretPath():
		address += base.path + x.entry.Path
	default:
		address += x.url.EscapedPath()
	}
	return " for " + x.entry.Method + " " + excerpt(x.redact(address))
}

func (e *entry) hasSecretPath() bool {
	return len(e.Adaptation.Variables) > 0 ||
		slices.ContainsFunc(slices.Concat(e.Security...), func(c credential) bool { return c.In == inPath })
}

// baseURLHint says that the base URL lacks the path of the document's server, if it does.
func (x *exchange) baseURLHint() string {
	base, _ := x.chooseEndpoint(false) // without one there is no hint
	declared, err := url.Parse(x.table.api.Server.URL)
	if x.url == nil || base == nil || base != x.baseURL || err != nil {
		return ""
	}
	path := strings.TrimRight(declared.EscapedPath(), "/")
	if !strings.HasPrefix(path, "/") || strings.Contains(declared.Path, "{") || strings.Contains(base.path+"/", path+"/") {
		return ""
	}
	return fmt.Sprintf("; the base URL lacks %s, the path of the document's server", path)
}
