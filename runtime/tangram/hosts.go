package tangram

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// A server is where the source says that requests go.
type server struct {
	URL         string `json:"url"`
	Placeholder bool   `json:"placeholder"`
	Host        string `json:"host"`   // if that is not the root server's
	Suffix      string `json:"suffix"` // what its path adds to the root server's

	endpoint *endpoint // nil: a call needs a base URL
}

func (s *server) parse() {
	s.Host = strings.ToLower(s.Host)
	if !s.Placeholder {
		s.endpoint, _ = parseEndpoint(s.URL) // a missing or relative URL gives none
	}
}

// An endpoint is a URL that paths are appended to.
type endpoint struct {
	url      *url.URL
	origin   string
	path     string // escaped, with no slash at its end
	loopback bool
}

// parseEndpoint's errors do not quote the URL, which may hold a secret.
func parseEndpoint(text string) (*endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("must be an http or https URL, such as https://api.example.com/v1")
	case u.User != nil:
		return nil, errors.New("must not hold a user or a password: give them as credentials")
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("must not have a query or a fragment")
	}
	return &endpoint{u, u.Scheme + "://" + u.Host, strings.TrimRight(u.EscapedPath(), "/"), isLoopback(u.Hostname())}, nil
}

// below returns e with an escaped path added to its own.
func (e *endpoint) below(path string) *endpoint {
	if path == "" {
		return e
	}
	deeper := *e
	deeper.url, deeper.path = e.url.JoinPath(path), e.path+path
	return &deeper
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.Unmap().IsLoopback()
}

// checkServerURLs refuses an override that replaces nothing, since its calls would go to the real host.
func checkServerURLs(t *Table, overrides map[string]*endpoint) error {
	declared := make(map[string]bool)
	for key, data := range t.bindings {
		if bytes.Contains(data, []byte(`"host"`)) { // spares parsing the rest
			e, err := t.entry(key)
			if err != nil {
				return err
			}
			declared[e.Server.Host] = true
		}
	}
	delete(declared, "")
	for _, host := range slices.Sorted(maps.Keys(overrides)) {
		if !declared[host] {
			hosts := cmp.Or(list(slices.Sorted(maps.Keys(declared))), "none")
			return badArgument("no operation of %s has a server of its own on %q; such hosts are: %s", t.api.Name, host, hosts)
		}
	}
	return nil
}

func (x *exchange) chooseEndpoint(hasSecrets bool) (*endpoint, error) {
	s := x.entry.Server
	if override := x.serverURLs[s.Host]; override != nil {
		return override, nil
	}
	if x.baseURL != nil && (s.Host == "" || x.baseURL.loopback) {
		return x.baseURL.below(s.Suffix), nil
	}
	if s.endpoint != nil && (!hasSecrets || s.endpoint.url.Scheme == "https" || s.endpoint.loopback) {
		return s.endpoint, nil
	}
	remedy := "set one with tangram.WithBaseURL"
	if s.Host != "" {
		remedy = fmt.Sprintf("set one with tangram.WithServerURL(%q, url)", s.Host)
	}
	reason := "the API names no server"
	switch {
	case s.endpoint != nil:
		reason = "credentials go to " + s.endpoint.origin + " unencrypted only if it is given as one"
	case s.URL != "":
		reason = fmt.Sprintf("its server %q is relative or a placeholder", s.URL)
	}
	err := x.fail(CodeInvalidArguments, "a base URL is needed, because "+reason, remedy)
	err.Err = ErrNoBaseURL
	return nil, err
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Scheme == "https" {
			return cmp.Or(u.Port(), "443")
		}
		return cmp.Or(u.Port(), "80")
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

type lookupFunc func(ctx context.Context, host string) ([]netip.Addr, error)

func lookupHost(ctx context.Context, host string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// isPublicHost reports whether every address of host is public.
func (x *exchange) isPublicHost(ctx context.Context, host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil || isLoopback(host) {
		return isPublic(addr)
	}
	addrs, err := x.lookup(ctx, host)
	return err == nil && len(addrs) > 0 && !slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !isPublic(a) })
}

func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	switch raw := addr.As16(); {
	case within("64:ff9b::/96"): // NAT64 and 6to4 lead to the IPv4 address in them
		return isPublic(netip.AddrFrom4([4]byte(raw[12:])))
	case within("2002::/16"):
		return isPublic(netip.AddrFrom4([4]byte(raw[2:6])))
	case addr.Is6():
		return within("2000::/3") && !within("2001::/32")
	}
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4"}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(reserved, within)
}
