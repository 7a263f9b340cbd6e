package wire

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A route is a binding with what tells its requests from others'.
type route struct {
	ir.Target
	path  []piece
	query [][2]string // fixed by the template: a name, and a value that may hold variables
	// rank has a byte for each segment, which is lower the more it spells out.
	rank   string
	server string // the path of its own server
}

// A piece is literal text, and then a variable unless it is the last.
type piece struct {
	literal, variable string
	greedy            bool
	lead              string // what its style puts first
}

func newRoute(t ir.Target, servers []ir.Server) *route {
	path, query, _ := strings.Cut(cmp.Or(t.Binding.Template, t.Binding.Path), "?")
	r := &route{Target: t}
	if len(servers) > 0 {
		r.server = serverPath(servers[0])
	}
	var rank []byte
	for literal, name := range ir.SplitTemplate("/" + strings.TrimPrefix(path, "/")) {
		p := piece{literal: unescape(literal), variable: name}
		if in := pathInput(t.Binding, name); in != nil {
			p.greedy, p.lead = in.Slash == ir.KeepSlash, map[string]string{"label": ".", "matrix": ";"}[in.Style]
		}
		r.path, rank = append(r.path, p), rankPiece(rank, p)
	}
	r.rank = string(rank) + "9" // so that a greedy variable yields to the same one with a suffix
	for pair := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		r.query = append(r.query, [2]string{unescape(name), unescape(value)})
	}
	return r
}

// The ranks of a segment.
const (
	literalSegment = '1' + iota
	mixedSegment
	variableSegment
	mixedGreedySegment
	greedySegment
)

func rankPiece(rank []byte, p piece) []byte {
	if last := len(rank) - 1; p.literal != "" && p.literal[0] != '/' && (rank[last] == variableSegment || rank[last] == greedySegment) {
		rank[last]--
	}
	rank = append(rank, slices.Repeat([]byte{literalSegment}, strings.Count(p.literal, "/"))...)
	switch last := len(rank) - 1; {
	case p.variable == "":
	case p.greedy:
		rank[last] = greedySegment
	case strings.HasSuffix(p.literal, "/") && p.lead == "":
		rank[last] = variableSegment
	default:
		rank[last] = max(mixedSegment, rank[last])
	}
	return rank
}

func pathInput(b *ir.Binding, variable string) *ir.Input {
	for _, in := range b.Inputs {
		if in.In == ir.InPath && in.Wire == variable {
			return in
		}
	}
	return nil
}

// serverPath also reads a placeholder, which is no valid URL.
func serverPath(s ir.Server) string {
	address, _, _ := strings.Cut(s.URL, "?")
	if _, rest, absolute := strings.Cut(address, "//"); absolute {
		_, address, _ = strings.Cut(rest, "/")
	}
	return strings.TrimRight("/"+strings.TrimLeft(unescape(address), "./"), "/")
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// cutLiteral removes literal from the start of an escaped path, however it is escaped. An escaped slash is not one.
func cutLiteral(path, literal string) (rest string, found bool) {
	for i := range len(literal) {
		switch {
		case len(path) >= 3 && path[0] == '%' && literal[i] != '/' && unescape(path[:3]) == literal[i:i+1]:
			path = path[3:]
		case path != "" && path[0] == literal[i]:
			path = path[1:]
		default:
			return "", false
		}
	}
	return path, true
}

// matchPieces returns the escaped values of the variables, each as long as it can be. Steps bounds the search.
func matchPieces(pieces []piece, path string, steps *int) (values []string, ok bool) {
	p := pieces[0]
	path, ok = cutLiteral(path, p.literal)
	if !ok || p.variable == "" || !strings.HasPrefix(path, p.lead) {
		return nil, ok && p.variable == "" && path == ""
	}
	end := strings.IndexByte(path, '/')
	if end < 0 || p.greedy {
		end = len(path)
	}
	for ; end > 0 && *steps > 0; end-- {
		*steps--
		if values, ok := matchPieces(pieces[1:], path[end:], steps); ok {
			return slices.Insert(values, 0, path[:end]), true
		} else if !p.greedy && (strings.HasPrefix(pieces[1].literal, "/") || pieces[1] == piece{}) {
			break // it must be the whole segment
		}
	}
	return nil, false
}

// A match is a route that a request may be meant for.
type match struct {
	*route
	prefix string
	values []string

	contradicted int // inputs that have one legal value, such as a header that names the operation, and lack it
	missing      int // required parameters
	given        int // parameters, pairs of the template's query, and hints
}

// weigh holds the rest of a request against the route, and reports whether it has the template's query.
func (m *match) weigh(g *ir.Graph, r *http.Request, query url.Values) bool {
	for _, pair := range m.query {
		values, has := query[pair[0]]
		if !has || pair[1] != "" && !strings.Contains(pair[1], "{") && !slices.Contains(values, pair[1]) {
			return false
		}
		m.given += 2
	}
	for _, in := range m.Binding.Inputs {
		values := query[in.Wire]
		if in.In == ir.InHeader {
			values = r.Header.Values(in.Wire)
		} else if in.In != ir.InQuery {
			continue
		}
		s := g.Resolve(in.Schema)
		if len(s.Enum) == 1 && in.Required && !s.OpenEnum {
			if only, isText := s.Enum[0].Text(); len(values) == 0 || isText && values[0] != only {
				m.contradicted++
			}
		}
		switch {
		case len(values) > 0 && in.Required:
			m.given += 2
		case len(values) > 0:
			m.given++
		case in.Required && s.Kind != ir.Object:
			m.missing++
		}
	}
	m.given += m.bodyHint(r.Header.Get("Content-Type")) + m.nameHints()
	return true
}

// bodyHint tells apart the routes that differ only in what they take as a body.
func (m *match) bodyHint(contentType string) int {
	switch body := m.Binding.Body; {
	case contentType == "" || body == nil:
		return 0
	case MediaType(contentType) == MediaType(body.ContentType):
		return 2
	}
	return 1
}

// nameHints counts the values, such as "shelves/1/books/2", whose last collection the route or its resource is named for.
func (m *match) nameHints() (count int) {
	for i, value := range m.values {
		if segments := strings.Split(value, "/"); len(segments) > 1 {
			collection := strings.ToLower(segments[len(segments)-2])
			if strings.HasSuffix(strings.ToLower(m.Action.Resource), collection) || strings.EqualFold(m.path[i].variable, words.Singular(collection)) {
				count++
			}
		}
	}
	return count
}

// compare puts the likelier match first.
func (m *match) compare(other *match) int {
	foreign := func(m *match) int { return len(strings.TrimSuffix(m.server, m.prefix)) }
	rank := func(m *match) string {
		return strings.Repeat(string(literalSegment), strings.Count(m.prefix, "/")) + m.rank
	}
	return cmp.Or(m.contradicted-other.contradicted, strings.Compare(rank(m), rank(other)),
		m.missing-other.missing, other.given-m.given, foreign(m)-foreign(other))
}

// A router finds the routes of a request.
type router struct {
	g        *ir.Graph
	byMethod map[string][]*route
	prefixes []string // the root, and the paths of the servers
}

func newRouter(g *ir.Graph) *router {
	rt := &router{g: g, byMethod: map[string][]*route{}, prefixes: []string{""}}
	for _, s := range g.Servers {
		rt.prefixes = append(rt.prefixes, serverPath(s))
	}
	roots := slices.Clone(rt.prefixes)
	for t := range g.Targets() {
		servers := slices.Concat(t.Binding.Servers, g.Servers)
		rt.byMethod[t.Binding.Method] = append(rt.byMethod[t.Binding.Method], newRoute(t, servers))
		for _, s := range t.Binding.Servers {
			for _, root := range roots { // a client adds what lies under a root to its base URL
				if below, ok := strings.CutPrefix(serverPath(s), root); ok && strings.HasPrefix(below, "/") {
					rt.prefixes = append(rt.prefixes, below)
				}
			}
		}
	}
	slices.Sort(rt.prefixes)
	rt.prefixes = slices.Compact(rt.prefixes)
	return rt
}

// find returns the matches of a request with the given method and escaped path, the likeliest first.
func (rt *router) find(r *http.Request, method, path string, query url.Values) (matches []*match) {
	steps := 200_000
	for _, prefix := range rt.prefixes {
		rest, under := cutLiteral(path, prefix)
		for _, route := range rt.byMethod[method] {
			if !under {
				break
			}
			if values, ok := matchPieces(route.path, cmp.Or(rest, "/"), &steps); ok {
				if m := (&match{route: route, prefix: prefix, values: values}); m.weigh(rt.g, r, query) {
					matches = append(matches, m)
				}
			}
		}
	}
	slices.SortStableFunc(matches, (*match).compare)
	return matches
}
