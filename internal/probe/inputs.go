package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// A sample is the input of one call.
type sample struct {
	input   map[string]json.RawMessage
	guessed bool // some value is the document's suggestion, which the server may rightly refuse
	found   bool // some value is from the server's data
}

// A row is one item of an answer, which may give several inputs values that belong together.
type row struct {
	answer *answer
	source relation.Source
	item   json.RawMessage
}

// A filler finds values for the required inputs of one read.
type filler struct {
	*crawler
	path     string
	required []*ir.Input // the innermost of the path first
	sources  map[string][]relation.Source
	missing  string
}

// samplesFor returns distinct inputs for r, or else the name of an input that has no value.
// Pinned inputs are left to the runtime.
func (c *crawler) samplesFor(ctx context.Context, r *read) (samples []sample, missing string) {
	shown := r.Shown()
	f := &filler{crawler: c, path: r.Binding.Path, sources: map[string][]relation.Source{}}
	for _, need := range r.Relations().RequiredNeeds(shown.Target) {
		f.sources[need.Input.Name] = need.Sources
	}
	f.required = slices.DeleteFunc(slices.Clone(shown.Binding.Inputs), func(in *ir.Input) bool { return !in.Required })
	depth := func(in *ir.Input) int { return strings.Index(f.path, "{"+in.Wire) }
	slices.SortStableFunc(f.required, func(a, b *ir.Input) int { return cmp.Compare(depth(b), depth(a)) })
	for nth := range c.opts.Samples {
		s, ok := f.fill(ctx, shown.Graph, nth)
		if !ok {
			break
		}
		if !slices.ContainsFunc(samples, func(other sample) bool { return maps.EqualFunc(s.input, other.input, sameJSON) }) {
			samples = append(samples, s)
		}
	}
	return samples, f.missing
}

func sameJSON(a, b json.RawMessage) bool { return bytes.Equal(a, b) }

func (f *filler) fill(ctx context.Context, g *ir.Graph, nth int) (sample, bool) {
	s := sample{input: map[string]json.RawMessage{}}
	for _, in := range f.required {
		if s.input[in.Name] != nil {
			continue
		}
		if rows := f.rows(ctx, in, s); len(rows) > 0 {
			// From the first to the last, since neighbours are often alike.
			f.take(&s, in, rows[nth*(len(rows)-1)/max(1, f.opts.Samples-1)])
			continue
		}
		value := suggestion(g, in)
		if value == "" {
			f.missing = in.Name
			return s, false
		}
		s.input[in.Name], s.guessed = json.RawMessage(value), true
	}
	return s, true
}

// rows returns those of the best source that has any which agree with s. It makes that read if need be.
func (f *filler) rows(ctx context.Context, in *ir.Input, s sample) (rows []row) {
	for _, source := range f.sources[in.Name] {
		r := f.reads[source.Key()]
		if r == nil {
			continue
		}
		f.visit(ctx, r)
		for _, a := range r.successes {
			rows = append(rows, rowsOf(a, source, s)...)
		}
		if len(rows) > 0 {
			return rows
		}
	}
	if r := f.listAbove(in); r != nil {
		f.visit(ctx, r)
		for _, a := range r.successes {
			rows = append(rows, rowsOf(a, relation.Source{Target: r.Target.Target, Field: keyField(a, in)}, s)...)
		}
	}
	return rows
}

func rowsOf(a *answer, source relation.Source, s sample) (rows []row) {
	if source.Field == nil || !agree(a.input, s.input) {
		return nil
	}
	items, _ := cutAtItem(source.Field)
	for _, item := range relation.Values(a.shown, items) {
		if candidate := (row{a, source, item}); candidate.value(source) != nil {
			rows = append(rows, candidate)
		}
	}
	return rows
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^}]*\}`) })

// listAbove returns the GET of the path before a variable, or nil. Relations go by
// schemas, so they miss a list that the document describes wrongly or not at all.
func (f *filler) listAbove(in *ir.Input) *read {
	plain := func(path string) string { return strings.TrimSuffix(variable().ReplaceAllString(path, "{}"), "/") }
	above, _, found := strings.Cut(f.path, "/{"+in.Wire+"}")
	i := slices.IndexFunc(f.ordered, func(r *read) bool { return r.Binding.Method == http.MethodGet && plain(r.Binding.Path) == plain(above) })
	if !found || in.In != ir.InPath || i < 0 {
		return nil
	}
	return f.ordered[i]
}

// keyField returns where the items of an answer seem to have an input's values, or nil.
func keyField(a *answer, in *ir.Input) ir.Path {
	p := pageOf(a.value())
	if p == nil || p.items.Len() == 0 {
		return nil
	}
	for _, name := range []string{fold(in.Wire), "id", "uuid", "slug", "name", "key"} {
		for m := range p.items.Items[0].Members() {
			if fold(m.Key) == name {
				return append(p.at, relation.Each, m.Key)
			}
		}
	}
	return nil
}

func agree(a, b map[string]json.RawMessage) bool {
	for name, value := range a {
		if other := b[name]; other != nil && !sameJSON(value, other) {
			return false
		}
	}
	return true
}

// cutAtItem splits a field into the way to the items, and the way on from one.
func cutAtItem(field ir.Path) (items, rest ir.Path) {
	end := slices.Index(field, relation.Each) + 1
	return field[:end], field[end:]
}

// value returns what the row's item has for a source, or nil if that is about other items or is no id.
func (r row) value(source relation.Source) json.RawMessage {
	own, _ := cutAtItem(r.source.Field)
	items, rest := cutAtItem(source.Field)
	if source.Key() != r.source.Key() || !slices.Equal(own, items) {
		return nil
	}
	for _, value := range relation.Values(r.item, rest) {
		if first := ir.FirstByte(value); first != '{' && first != '[' && string(value) != `""` && !isHidden(string(value)) {
			return value
		}
	}
	return nil
}

func isHidden(text string) bool { return text == `"`+agent.Marker+`"` || text == `"[redacted]"` }

// take gives an input its value, and the others those of the same item or of the call that found it.
func (f *filler) take(s *sample, in *ir.Input, r row) {
	s.input[in.Name], s.found = relation.Fit(in, r.value(r.source)), true
	for _, other := range f.required {
		if parent := r.answer.input[other.Name]; parent != nil && s.input[other.Name] == nil {
			s.input[other.Name] = relation.Fit(other, parent)
		}
		for _, source := range f.sources[other.Name] {
			if value := r.value(source); value != nil && s.input[other.Name] == nil {
				s.input[other.Name] = relation.Fit(other, value)
			}
		}
	}
}

// suggestion returns a value that the document gives an input, or a plain one that names nothing, or "".
func suggestion(g *ir.Graph, in *ir.Input) ir.Value {
	s := g.Resolve(in.Schema)
	candidates := append([]ir.Value{in.Example, in.Schema.Default, s.Default}, s.Enum...)
	if in.In != ir.InPath {
		candidates = append(candidates, map[ir.Kind]ir.Value{ir.Boolean: "false", ir.Object: "{}", ir.Integer: "1"}[s.Kind])
	}
	for _, value := range candidates {
		if value != "null" && g.CanSend(in.Schema, value) {
			return value
		}
	}
	return ""
}
