package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// argumentsOf returns the members of a call's arguments.
func argumentsOf(arguments json.RawMessage) ([]ir.Member, error) {
	if kind := ir.FirstByte(arguments); kind != '{' && kind != 'n' {
		return nil, invalidArguments("the arguments must be a JSON object")
	}
	return ir.Split(arguments), nil
}

// A parameter is an argument that a catalog tool takes.
type parameter struct {
	name string
	into any
	want string // what it must be, in words
}

// bind reads the arguments into the parameters, of which the first is required.
func bind(arguments json.RawMessage, parameters ...parameter) error {
	if err := bindOptional(arguments, parameters...); err != nil {
		return err
	}
	if first := parameters[0]; indexOf(ir.Split(arguments), first.name) < 0 {
		return invalidArguments("%q is required, and must be %s", first.name, first.want)
	}
	return nil
}

func bindOptional(arguments json.RawMessage, parameters ...parameter) error {
	members, err := argumentsOf(arguments)
	if err != nil {
		return err
	}
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.name
	}
	for _, m := range members {
		i := slices.Index(names, m.Key)
		if i < 0 {
			return unknownArgument(m.Key, names)
		}
		if err := parameters[i].read(m.Value); err != nil {
			return err
		}
	}
	return nil
}

func (p parameter) read(value json.RawMessage) error {
	err := json.Unmarshal(value, p.into)
	if _, mistyped := errtype.As[*json.UnmarshalTypeError](err); mistyped {
		return invalidArguments("%q must be %s", p.name, p.want)
	}
	return err
}

func unknownArgument(name string, names []string) error {
	hint := ""
	if slices.Contains(names, "input") {
		hint = `; the action's own inputs go inside "input"`
	}
	return invalidArguments("%q is not an argument of this tool, which takes %s%s", name, strings.Join(names, ", "), hint)
}

// A renamer gives back their own names to the properties that a tool lists under aliases.
type renamer struct {
	g       *ir.Graph
	aliases map[string]string // of the objects that it has seen, by property
	err     error
}

func (r *renamer) restore(s *ir.Schema, value json.RawMessage, depth int) json.RawMessage {
	const maxDepth = 256 // the runtime refuses anything deeper
	kind := ir.FirstByte(value)
	if s == nil || depth > maxDepth || kind != '{' && kind != '[' {
		return value
	}
	members := ir.Split(value)
	s, _ = r.variant(s, kind, members)
	if kind == '[' {
		for i := range members {
			members[i].Value = r.restore(s.Items, members[i].Value, depth+1)
		}
		return ir.Join(kind, members)
	}
	aliases := toolset.Aliases(s)
	maps.Copy(r.aliases, aliases)
	for name, alias := range aliases {
		if i := indexOf(members, alias); i >= 0 {
			if indexOf(members, name) >= 0 {
				r.err = agent.Errorf(tangram.CodeInvalidInput, "%q and %q are one input; give only %q", alias, name, alias)
			}
			members[i].Key = name
		}
	}
	for i, m := range members {
		inner := s.Property(m.Key)
		if inner == nil {
			inner = s.AdditionalProperties
		}
		members[i].Value = r.restore(inner, m.Value, depth+1)
	}
	return ir.Join(kind, members)
}

// variant returns s or, of a union, the variant that best explains an object or an array, and how well.
func (r *renamer) variant(s *ir.Schema, kind byte, members []ir.Member) (*ir.Schema, int) {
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
func (r *renamer) fit(s *ir.Schema, kind byte, members []ir.Member) (fit int) {
	switch {
	case kind == '[' && s.Items != nil && len(members) > 0:
		_, fit = r.variant(s.Items, ir.FirstByte(members[0].Value), ir.Split(members[0].Value))
		return fit + 1
	case kind != '{' || s.Kind != ir.Object && len(s.Properties) == 0:
		return 0
	}
	aliases := toolset.Aliases(s)
	for _, p := range s.Properties {
		for _, m := range members {
			if m.Key == p.Name || m.Key != "" && m.Key == aliases[p.Name] {
				fit++
				if slices.Contains(r.g.Resolve(p.Schema).Enum, ir.Value(m.Value)) {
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

func indexOf(members []ir.Member, key string) int {
	return slices.IndexFunc(members, func(m ir.Member) bool { return m.Key == key })
}

func invalidArguments(format string, args ...any) error {
	return agent.Errorf(tangram.CodeInvalidArguments, format, args...)
}
