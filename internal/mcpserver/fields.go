package mcpserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
)

// project keeps the given fields of a value. Its note names those that it did not find.
// If it finds none it keeps everything, since a write cannot be repeated for its result.
func project(value json.RawMessage, fields []string) (kept json.RawMessage, note string) {
	p := projector{found: map[string]bool{}, seen: map[string]bool{}}
	wanted := make([]field, len(fields))
	for i, path := range fields {
		wanted[i] = field{path, strings.Trim(strings.NewReplacer("[]", "", "[*]", "", "$.", "").Replace(path), ".")}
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

// A field is a path that was asked for, and what remains of it.
type field struct{ path, rest string }

type projector struct {
	found map[string]bool // by path
	seen  map[string]bool // the keys beside those that were asked for
}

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
