package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A selection is the fields that a caller wants. A path names the same field of a list's
// items whether they come in their page or are collected, and with or without the way to them.
type selection struct {
	paths     []string
	items     ir.Path // where a page has its items
	collected bool
}

// apply keeps the selected fields of a value. Its note names those that it did not find.
// If it finds none it keeps everything, since a write cannot be repeated for its result.
func (s selection) apply(value json.RawMessage) (kept json.RawMessage, note string) {
	p, fields := newProjector(), s.paths
	var wanted []field
	for _, path := range fields {
		plain := strings.Trim(strings.NewReplacer("[]", "", "[*]", "", "$.", "").Replace(path), ".")
		if s.collected && len(s.items) > 0 && plain == s.items.String() {
			return value, ""
		}
		wanted = append(wanted, field{path, plain})
		if other := (field{path, s.otherSpelling(plain)}); other.rest != "" && has(value, other.rest) {
			wanted = append(wanted, other)
		}
	}
	kept = p.keep(value, wanted)
	missing := slices.DeleteFunc(slices.Clone(fields), func(path string) bool { return p.found[path] })
	if len(missing) > 0 && len(p.seen) > 0 {
		note = fmt.Sprintf("The result has no %s. Its fields include: %s",
			mcp.Shorten(strings.Join(missing, ", "), 150), mcp.Shorten(strings.Join(slices.Sorted(maps.Keys(p.seen)), ", "), 500))
	}
	if len(missing) == len(fields) {
		return value, note
	}
	return kept, note
}

// otherSpelling returns the path of the same field in the other form of a list, or "".
func (s selection) otherSpelling(path string) string {
	if len(s.items) == 0 {
		return ""
	}
	if !s.collected {
		return s.items.String() + "." + path
	}
	if rest, found := strings.CutPrefix(path, s.items.String()+"."); found {
		return rest
	}
	return ""
}

func has(value json.RawMessage, path string) bool {
	p := newProjector()
	p.keep(value, []field{{path, path}})
	return p.found[path]
}

// A field is a path that was asked for, and what remains of it.
type field struct{ path, rest string }

type projector struct {
	found map[string]bool // by path
	seen  map[string]bool // the keys beside those that were asked for
}

func newProjector() *projector { return &projector{map[string]bool{}, map[string]bool{}} }

func (p *projector) keep(value json.RawMessage, wanted []field) json.RawMessage {
	kind := kindOf(value)
	if kind != '{' && kind != '[' {
		return value
	}
	var kept []member
	for _, m := range split(value) {
		inner, whole := wanted, false
		if kind == '{' {
			inner, whole = p.enter(m.key, wanted)
		}
		if !whole && len(inner) > 0 {
			m.value = p.keep(m.value, inner)
		}
		if whole || len(inner) > 0 {
			kept = append(kept, m)
		}
	}
	return join(kind, kept)
}

// enter returns what is wanted inside a member, and whether all of it is. A key may itself hold dots.
func (p *projector) enter(key string, wanted []field) (inner []field, whole bool) {
	p.seen[key] = true
	for _, f := range wanted {
		if f.rest == key || f.path == key {
			p.found[f.path], whole = true, true
		} else if rest, ok := strings.CutPrefix(f.rest, key+"."); ok {
			inner = append(inner, field{f.path, rest})
		}
	}
	for _, f := range inner {
		p.found[f.path] = p.found[f.path] || whole
	}
	return inner, whole
}
