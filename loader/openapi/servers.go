package openapi

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// serversOf returns the servers of a document, path or operation, the best first.
func (d *Document) serversOf(holder *tree.Node) []ir.Server {
	var servers []ir.Server
	for written := range holder.Get("servers").Elements() {
		if address := d.serverURL(written); address != "" {
			servers = append(servers, ir.Server{URL: address, Description: written.Get("description").Str(), Placeholder: isPlaceholder(address)})
		}
	}
	slices.SortStableFunc(servers, func(a, b ir.Server) int { return serverRank(a) - serverRank(b) })
	return servers
}

func serverRank(s ir.Server) int {
	switch {
	case s.Placeholder:
		return 3
	case strings.HasPrefix(s.URL, "https://"):
		return 0
	case strings.HasPrefix(s.URL, "http://"):
		return 1
	}
	return 2
}

func (d *Document) serverURL(server *tree.Node) string {
	var text strings.Builder
	for literal, name := range ir.SplitTemplate(strings.TrimSpace(cmp.Or(server.Get("url").Str(), server.Str()))) {
		text.WriteString(literal)
		if value := server.Get("variables").Get(name).Get("default"); value != nil && name != "" {
			text.WriteString(value.Text)
		} else if name != "" {
			text.WriteString("{" + name + "}")
		}
	}
	address := text.String()
	first, _, _ := strings.Cut(address, "/")
	switch {
	case strings.HasPrefix(address, "//"):
		address = "https:" + address
	case !strings.Contains(address, "://") && strings.Contains(strings.Trim(first, "."), "."):
		d.warn(server, "openapi.server", "%s has no scheme and is taken to be https; write it in full", address)
		address = "https://" + address
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" && !strings.Contains(address, "{") {
		if u.User != nil || u.RawQuery != "" {
			d.warn(server, "openapi.server", "a server's user, password and query are never sent; declare a security scheme or a parameter instead")
		}
		address = u.Scheme + "://" + u.Host + u.EscapedPath()
	}
	if trimmed := strings.TrimRight(address, "/"); trimmed != "" {
		return trimmed
	}
	return address
}

// isPlaceholder reports whether an address only shows where the user's own goes.
// Calling it could hand credentials to whoever owns that name.
func isPlaceholder(address string) bool {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsAny(address, "{}<>* ") {
		return true
	}
	if u.Scheme == "" {
		return false
	}
	labels := strings.Split(strings.ToLower(u.Hostname()), ".")
	last := labels[len(labels)-1]
	return u.Scheme != "http" && u.Scheme != "https" || slices.Contains(labels, "") || last == "invalid" ||
		slices.Contains(labels[max(0, len(labels)-2):], "example") || slices.ContainsFunc(labels, isPlaceholderLabel)
}

func isPlaceholderLabel(label string) bool {
	if strings.HasPrefix(label, "your-") || strings.HasPrefix(label, "your_") {
		return true
	}
	word := strings.NewReplacer("-", "", "_", "").Replace(label)
	noun, possessed := strings.CutPrefix(word, "your")
	if !possessed {
		noun, possessed = strings.CutPrefix(word, "my")
	}
	return slices.Contains([]string{"hostname", "subdomain", "changeme", "placeholder"}, word) || possessed && slices.Contains([]string{
		"domain", "subdomain", "host", "hostname", "server", "company", "instance", "site", "tenant", "org", "organization", "api", "url",
	}, noun)
}
