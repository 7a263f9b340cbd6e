package tangram

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// PagerLink pages by the URL that each response gives, in its body or in a Link header.
var PagerLink = newPart("pager/link", linkPager{})

type linkPager struct{}

func (linkPager) next(*walk, *page) (any, bool) { return nil, false }

func nextLink(headers []string) string { return findLink(headers, "next") }

// findLink returns the first target in Link headers (RFC 8288) that has one of some relations, or "".
func findLink(headers []string, relations ...string) string {
	wanted := func(relation string) bool { return slices.Contains(relations, relation) }
	rest := strings.Join(headers, ",")
	for {
		_, after, found := strings.Cut(rest, "<")
		if !found {
			return ""
		}
		target, after, _ := strings.Cut(after, ">")
		var params string
		params, rest = cutUnquoted(after, ',')
		for params != "" {
			var param string
			param, params = cutUnquoted(params, ';')
			name, value, _ := strings.Cut(strings.ToLower(param), "=")
			if strings.TrimSpace(name) == "rel" && slices.ContainsFunc(strings.Fields(strings.Trim(value, "\" \t")), wanted) {
				return strings.TrimSpace(target)
			}
		}
	}
}

// cutUnquoted cuts text at the first separator outside double quotes.
func cutUnquoted(text string, separator byte) (before, after string) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == separator && !quoted:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// renderLink aims the request at a next-page link, which may not leave the origin.
func renderLink(c *call, r *request) error {
	base, err := chooseEndpoint(c.operation, r.hasSecrets)
	if err != nil {
		return err
	}
	from := c.url
	if from == nil { // another transport answered the last page
		from = base.url
	}
	to, err := from.Parse(underBase(c.operation, c.link, base))
	if err != nil || to.User != nil || len(to.String()) > c.limits.URLBytes {
		return transportError(c, errors.New("the link to the next page is not a usable URL"))
	}
	to = onBaseOrigin(c.operation, to, base)
	if to == nil {
		return transportError(c, errors.New("the link to the next page was not followed, because it leads to another origin"))
	}
	to.Fragment, to.RawQuery = "", redirectQuery(strings.ReplaceAll(to.RawQuery, " ", "%20"), r.secretQuery, false)
	r.url = to
	return checkLink(c, to)
}

// underBase puts the base URL's path before a link that is a path under it, unless the link has it already.
func underBase(op operation, link string, base *endpoint) string {
	path := "/" + strings.TrimPrefix(link, "/")
	isPath := !strings.Contains(strings.SplitN(link, "?", 2)[0], "//") && !strings.HasPrefix(link, "?")
	switch {
	case op.entry.Paging == nil || !op.entry.Paging.UnderBase || !isPath:
		return link
	case strings.HasPrefix(path, base.path+"/"):
		return path
	}
	return base.path + path
}

// onBaseOrigin returns a link at base's origin, or nil. A server behind a proxy
// links to its declared URL, or to its own host without https.
func onBaseOrigin(op operation, to *url.URL, base *endpoint) *url.URL {
	declared := op.entry.Server.endpoint
	switch {
	case sameOrigin(to, base.url):
	case to.Scheme == "http" && strings.EqualFold(to.Host, base.url.Host):
		to.Scheme = base.url.Scheme
	case declared != nil && sameOrigin(to, declared.url) && strings.HasPrefix(to.EscapedPath(), declared.path+"/"):
		to, _ = url.Parse(base.origin + base.path + strings.TrimPrefix(to.RequestURI(), declared.path))
	default:
		return nil
	}
	return to
}

// checkLink refuses a link to the next page that leads to an action which the policy does not allow.
func checkLink(c *call, to *url.URL) error {
	action, err := deniedActionAt(c, http.MethodGet, to)
	if action == "" {
		return cmp.Or(err, checkScopedLink(c, "the link to the next page", http.MethodGet, to))
	}
	return c.entry.refuse(CodePolicyDenied, "the link to the next page leads to "+string(action)+", which the policy does not allow", "", ErrOtherAction)
}
