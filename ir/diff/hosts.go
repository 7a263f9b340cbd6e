package diff

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// destinations compares where requests and secrets may go.
func (c *comparer) destinations() {
	was, is := c.old.Graph.ServerOrigins(), c.next.Graph.ServerOrigins()
	c.hosts("", "requests", was, is)
	c.hosts("", "OAuth secrets", oauthOrigins(c.old.Graph), oauthOrigins(c.next.Graph))
	declared := slices.Concat(was, is) // so that none is reported twice
	c.policies(func(whose string, old, next Policy) {
		c.hosts(whose, "requests", slices.Concat(declared, ir.Origins(old.Backends...)), slices.Concat(declared, ir.Origins(next.Backends...)))
		if next.Files != old.Files && next.Files != "" {
			c.add(Widening, "policy.widened", "", "%scalls may use the files in %s", whose, next.Files)
		}
		if next.Profile != old.Profile && next.Profile != "" {
			c.add(Widening, "policy.widened", "", "%scalls use the stored sign-in %s", whose, next.Profile)
		}
	})
	c.connector(connectorOf(c.old.Graph), connectorOf(c.next.Graph))
}

func (c *comparer) hosts(whose, what string, old, next []string) {
	removed, added := difference(old, next)
	for _, origin := range added {
		c.add(Widening, "host.added", "", "%s%s may go to %s", whose, what, origin)
	}
	for _, origin := range removed {
		c.add(Compatible, "host.removed", "", "%s%s no longer go to %s", whose, what, origin)
	}
}

func oauthOrigins(g *ir.Graph) []string {
	var urls []string
	for _, s := range g.Schemes {
		urls = append(urls, s.TokenURL, s.RefreshURL, s.DiscoveryURL)
		for _, flow := range s.Flows {
			urls = append(urls, flow.DeviceURL, flow.TokenURL, flow.RefreshURL)
		}
	}
	if flow := connectorOf(g).OAuth; flow != nil {
		urls = append(urls, flow.AuthorizationURL, flow.TokenURL)
		if flow.Tenant != nil {
			urls = append(urls, flow.Tenant.URL)
		}
	}
	return ir.Origins(urls...)
}

func connectorOf(g *ir.Graph) *ir.Connector {
	if g.Connector == nil {
		return &ir.Connector{}
	}
	return g.Connector
}

func (c *comparer) connector(old, next *ir.Connector) {
	anyHost := func(k *ir.Connector) bool { return k.Overridable && len(k.Hosts) == 0 }
	removed, added := difference(old.Hosts, next.Hosts)
	if len(added) > 0 && !anyHost(old) {
		c.add(Widening, "host.added", "", "the allowlist admits %s", strings.Join(added, ", "))
	}
	switch {
	case anyHost(next) && !anyHost(old):
		c.add(Widening, "endpoint.override", "", "an operator may replace the endpoint by any host")
	case next.Overridable && !old.Overridable:
		c.add(Widening, "endpoint.override", "", "an operator may replace the endpoint")
	case old.Overridable && !next.Overridable:
		c.add(Breaking, "endpoint.override", "", "an operator may no longer replace the endpoint")
	case anyHost(old) && !anyHost(next):
		c.add(Breaking, "endpoint.override", "", "an endpoint must now be on the allowlist")
	case next.Overridable && len(removed) > 0:
		c.add(Breaking, "host.removed", "", "the allowlist no longer admits %s", strings.Join(removed, ", "))
	}
	_, added = difference(flowScopes(old), flowScopes(next))
	for _, scope := range added {
		c.add(Widening, "scope.added", "", "connecting asks for the scope %s", scope)
	}
}

func flowScopes(k *ir.Connector) []string {
	if k.OAuth == nil {
		return nil
	}
	return k.OAuth.Scopes
}
