package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A renamer gives back their own names to the properties that a tool lists under aliases.
type renamer struct {
	g       *ir.Graph
	aliases map[string]string // of the objects that it has seen, by property
	err     error
}

func (r *renamer) restore(s *ir.Schema, value json.RawMessage, depth int) json.RawMessage {
	const deepest = 256 // the runtime refuses anything deeper
	kind := kindOf(value)
	if s == nil || depth > deepest || kind != '{' && kind != '[' {
		return value
	}
	members := split(value)
	s, _ = r.variant(s, kind, members)
	if kind == '[' {
		for i := range members {
			members[i].value = r.restore(s.Items, members[i].value, depth+1)
		}
		return join(kind, members)
	}
	aliases, keys := mcp.Aliases(s), keysOf(members)
	maps.Copy(r.aliases, aliases)
	for name, alias := range aliases {
		if i := slices.Index(keys, alias); i >= 0 {
			if members[i].key = name; slices.Contains(keys, name) {
				r.err = refuse(tangram.CodeInvalidInput, "%q and %q are one input; give only %q", alias, name, alias)
			}
		}
	}
	for i, m := range members {
		inner := s.Property(m.key)
		if inner == nil {
			inner = s.AdditionalProperties
		}
		members[i].value = r.restore(inner, m.value, depth+1)
	}
	return join(kind, members)
}

// variant returns s or, of a union, the variant that best explains an object or an array, and how well.
func (r *renamer) variant(s *ir.Schema, kind byte, members []member) (*ir.Schema, int) {
	s = r.g.Resolve(s)
	if s.Union == nil {
		return s, r.fit(s, kind, members)
	}
	best, bestFit := s, -1
	for _, v := range s.Union.Variants {
		candidate, fit := r.variant(v.Schema, kind, members)
		if fit > bestFit {
			best, bestFit = candidate, fit
		}
	}
	return best, bestFit
}

// fit counts the members that s declares. One whose value s enumerates, as a tag's is, outweighs all others.
func (r *renamer) fit(s *ir.Schema, kind byte, members []member) (fit int) {
	switch {
	case kind == '[' && s.Items != nil && len(members) > 0:
		_, fit = r.variant(s.Items, kindOf(members[0].value), split(members[0].value))
		return fit + 1
	case kind != '{' || s.Kind != ir.Object && len(s.Properties) == 0:
		return 0
	}
	aliases := mcp.Aliases(s)
	for _, p := range s.Properties {
		for _, m := range members {
			if m.key == p.Name || m.key != "" && m.key == aliases[p.Name] {
				if fit++; slices.Contains(r.g.Resolve(p.Schema).Enum, ir.Value(m.value)) {
					fit += len(members)
				}
			}
		}
	}
	return fit + 1
}

// inAliases rewrites the paths in a message as the tool's schema spells them.
func (r *renamer) inAliases(message string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(r.aliases)) {
		pairs = append(pairs, "["+strconv.Quote(name)+"]", "."+r.aliases[name])
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
