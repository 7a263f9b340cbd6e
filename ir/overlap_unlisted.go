package ir

import (
	"net/url"
	"slices"
	"strings"
)

// withUnlistedOverlaps returns the bindings whose arguments can spell a path under another server, or
// another binding's fixed query. A runtime searches the whole table for those. Bare has no server's path.
func (g *Graph) withUnlistedOverlaps(bare routeForest) (found []*Binding) {
	hasQueries := slices.ContainsFunc(bare.routes, func(r *route) bool { return strings.Contains(r.Binding.sentPath(), "?") })
	for _, mount := range []func(*Binding) string{g.serverSuffix, g.serverPath} {
		forest := bare
		if slices.ContainsFunc(bare.routes, func(r *route) bool { return mount(r.Binding) != mount(bare.routes[0].Binding) }) {
			forest = g.routeForest(mount)
		} else if !hasQueries {
			continue
		}
		for _, r := range forest.routes {
			if len(r.Binding.Inputs) == 0 {
				continue
			}
			s := forest.search(r, func(other *route) bool {
				return other.mount != r.mount && r.takesPath() && !other.covers(r) || g.canSpellQuery(r.Binding, other.Binding)
			})
			if len(s.found) > 0 || s.gaveUp() {
				found = append(found, r.Binding)
			}
		}
	}
	return found
}

// serverSuffix returns where a binding's server lies below a base URL that replaces the API's.
func (g *Graph) serverSuffix(b *Binding) string {
	if len(b.Servers) == 0 {
		return ""
	}
	return suffixOf(b.Servers[0].URL, g.Servers)
}

// serverPath returns the path of a binding's server as it is declared.
func (g *Graph) serverPath(b *Binding) string {
	servers := b.Servers
	if len(servers) == 0 {
		servers = g.Servers
	}
	if len(servers) == 0 {
		return ""
	}
	_, path := splitServer(servers[0].URL)
	return path
}

// fixedQuery returns the fields of the query in a binding's path, as a lenient server reads them.
func (b *Binding) fixedQuery() map[string]string {
	_, query, _ := strings.Cut(b.sentPath(), "?")
	if query == "" {
		return nil
	}
	fields := map[string]string{}
	for field := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' || c == ';' }) {
		key, value, _ := strings.Cut(field, "=")
		fields[lenientKey(key)] = strings.ToLower(value)
	}
	return fields
}

// lenientKey returns a query's key decoded, in lower case, and with a[b] as a.
func lenientKey(key string) string {
	decoded, err := url.QueryUnescape(key)
	if err == nil {
		key = decoded
	}
	key, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(key)), "[")
	return key
}

// canSpellQuery reports whether own's arguments can add what its fixed query lacks of other's.
func (g *Graph) canSpellQuery(own, other *Binding) bool {
	wanted := other.fixedQuery()
	if len(wanted) == 0 {
		return false
	}
	fixed, lacks := own.fixedQuery(), false
	for key, value := range wanted {
		ours, has := fixed[key]
		if has && (value == "" || value == ours) {
			continue
		}
		if !strings.Contains(ours, "{") && !slices.ContainsFunc(own.Inputs, func(in *Input) bool { return g.canSendKey(in, key) }) {
			return false
		}
		lacks = true
	}
	return lacks
}

// canSendKey reports whether an input can put a field of this name in the query.
func (g *Graph) canSendKey(in *Input, key string) bool {
	if in.In != InQuery {
		return in.In == InQueryString
	}
	isPlain := slices.Contains([]Kind{String, Integer, Number, Boolean, Array}, g.Resolve(in.Schema).Kind)
	spreads := !isPlain && in.Explode && in.Style != "deepObject" && in.Style != "json"
	return spreads || in.AllowReserved || lenientKey(in.Wire) == key // a ";" may start a field
}
