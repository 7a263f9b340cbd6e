package ir

import (
	"fmt"
	"slices"
	"strings"
)

// TableFormat is the format of the call tables that Table derives.
const TableFormat = "1"

// A Table is the call table, in parts, so that a back end can split it among
// modules. docs/reference/call-table.md describes the JSON.
type Table struct {
	API      Value
	Bindings []TableEntry // in the graph's order
	Schemas  []TableEntry // sorted by key
}

// A TableEntry is one binding or one schema.
type TableEntry struct {
	Key   string
	JSON  Value
	Index Value    // a binding's row of the index
	Uses  []string // the keys of the schemas that JSON refers to

	Overlaps []string // the keys of the bindings whose paths this one can spell
}

// Table derives the call table, with p as the default policy.
func (g *Graph) Table(p Policy) *Table {
	p.Reveal = nil // a client hides nothing
	w := newTableWriter(g, p)
	w.api()
	table := &Table{API: w.take()}
	var pending []string
	for t := range g.Targets() {
		w.binding(t)
		entry := w.entry(t.Key())
		entry.Index, entry.Overlaps = w.indexRow(t), w.overlaps[t.Binding].keys
		table.Bindings = append(table.Bindings, entry)
		pending = append(pending, entry.Uses...)
	}
	written := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		if id := pending[i]; !written[id] {
			written[id] = true
			w.schema(g.Types[id].Schema)
			entry := w.entry(id)
			table.Schemas = append(table.Schemas, entry)
			pending = append(pending, entry.Uses...)
		}
	}
	slices.SortFunc(table.Schemas, func(a, b TableEntry) int { return strings.Compare(a.Key, b.Key) })
	return table
}

// JSON returns the whole table, with one entry to a line.
func (t *Table) JSON() []byte {
	buf := fmt.Appendf(make([]byte, 0, t.size()), "{\"format\":%q,\n\"api\":%s", TableFormat, t.API)
	buf = appendSection(buf, "index", t.Bindings, func(e TableEntry) Value { return e.Index })
	buf = appendSection(buf, "bindings", t.Bindings, func(e TableEntry) Value { return e.JSON })
	buf = appendSection(buf, "schemas", t.Schemas, func(e TableEntry) Value { return e.JSON })
	return append(buf, "}\n"...)
}

// size is about the length of the table's JSON, which can be too large to grow by copying.
func (t *Table) size() int {
	const punctuation = 64
	size := len(t.API) + punctuation
	for _, entry := range slices.Concat(t.Bindings, t.Schemas) {
		size += 2*len(entry.Key) + len(entry.JSON) + len(entry.Index) + punctuation
	}
	return size
}

func appendSection(buf []byte, name string, entries []TableEntry, value func(TableEntry) Value) []byte {
	buf = append(AppendString(append(buf, ",\n"...), name), ":{"...)
	for i, entry := range entries {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = append(AppendString(append(buf, '\n'), entry.Key), ':')
		buf = append(buf, value(entry)...)
	}
	return append(buf, "\n}"...)
}

type tableWriter struct {
	schemaWriter
	policy    Policy
	rewritten map[string]bool // by type: a request may differ from its input, in or under it
	overlaps  map[*Binding]overlaps
}

func newTableWriter(g *Graph, p Policy) *tableWriter {
	var roots []*Schema
	for t := range g.Targets() {
		roots = append(roots, t.Binding.requestSchemas()...)
		for _, r := range t.Binding.checkedResponses() {
			roots = append(roots, r.Schema)
		}
	}
	uses := g.countUses(roots)
	inlines := func(id string) bool { return uses[id] == 1 && g.Types[id].Anonymous }
	return &tableWriter{schemaWriter{g: g, inlines: inlines}, p, g.rewrittenTypes(), g.findOverlaps()}
}

// entry returns what was written since the last one.
func (w *tableWriter) entry(key string) TableEntry {
	entry := TableEntry{Key: key, JSON: w.take(), Uses: w.referred}
	w.referred = nil
	clear(w.seen)
	return entry
}

func (w *tableWriter) indexRow(t Target) Value {
	w.open('[')
	for _, name := range t.names() {
		w.string(name)
	}
	w.close(']')
	return w.take()
}

func (w *tableWriter) api() {
	g := w.g
	w.open('{')
	w.text("name", g.Name)
	w.text("package", g.Package.ID)
	w.text("digest", g.Package.Digest)
	w.text("origin", string(g.Provenance.Origin))
	w.server(g.Servers)
	w.text("tokenEnv", g.TokenEnv())
	w.text("basicEnv", g.BasicEnv())
	writeList(&w.jsonWriter, "schemes", g.Schemes, func(s Scheme) {
		w.open('{')
		w.text("name", s.Name)
		w.text("kind", string(s.Kind))
		w.flag("token", s.Token)
		w.flag("modifier", s.Modifier)
		w.text("env", g.SchemeEnv(s))
		w.text("otherEnv", s.OtherEnv)
		w.text("tokenUrl", s.TokenURL)
		w.text("refreshUrl", s.RefreshURL)
		place := g.usualPlace(s)
		w.text("in", string(place.In))
		w.text("wire", place.Wire)
		w.text("prefix", place.Prefix)
		w.close('}')
	})
	if g.Success != nil {
		w.key("success").open('{')
		w.texts("path", g.Success.Path)
		w.literal("equals", string(g.Success.Equals))
		w.close('}')
	}
	writeList(&w.jsonWriter, "security", g.RawSecurity(), w.credentials)
	w.pageNames()
	w.connector()
	w.flag("denies", len(w.policy.Deny) > 0)
	w.text("blocked", g.Blocked())
	w.close('}')
}

// usualPlace returns where a scheme's secret could go in any request to the API's own host, if it has such a place.
func (g *Graph) usualPlace(s Scheme) Credential {
	for t := range g.Targets() {
		if host := hostOf(t.Binding.Servers); host != "" && host != hostOf(g.Servers) {
			continue
		}
		for _, together := range t.Binding.Security {
			for _, c := range together {
				if c.Scheme == s.Name && c.In != InPath && c.In != InField {
					return c
				}
			}
		}
	}
	return Credential{}
}

// Blocked says why none of g's actions can be called, or returns "".
func (g *Graph) Blocked() string {
	r := g.Requirements
	if r.Backend == "agent" {
		return "an Agent package runs only on the Tangram platform"
	}
	if g.Connector != nil {
		return g.Connector.Unsupported // each call checks the values that it needs
	}
	if r.Backend == "" || r.Backend == "service" {
		return "" // a service's own backend holds its settings
	}
	return "a connector's graph in format 1 lacks its endpoint, its paths at the vendor and its authentication; use the package itself, or a graph built with --format 2"
}

// rewrittenTypes finds the types that have a readOnly property or a default tag, then those that reach them.
func (g *Graph) rewrittenTypes() map[string]bool {
	found, users := map[string]bool{}, map[string][]string{}
	var pending []string
	for id, t := range g.Types {
		t.Schema.Walk(func(s *Schema) {
			if s.Ref != "" {
				users[s.Ref] = append(users[s.Ref], id)
			} else if g.rewrites(s) {
				pending = append(pending, id)
			}
		})
	}
	for i := 0; i < len(pending); i++ {
		if id := pending[i]; !found[id] {
			found[id] = true
			pending = append(pending, users[id]...)
		}
	}
	return found
}
