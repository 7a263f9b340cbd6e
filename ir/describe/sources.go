package describe

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// An InputSource is an action whose result has values for an input.
type InputSource struct {
	Ref   string `json:"ref"`
	Field string `json:"field"` // such as "data[].id"; empty for the whole result
}

// InputSources says, by input, where to get the values of t's id-like inputs. It names nothing
// that a grant denies or hides, unless that is nil. A target of a view has no pinned input.
func InputSources(relations *relation.Set, t ir.Target, grant *ir.Grant) map[string][]InputSource {
	const mostOptional, mostSources = 12, 3
	var hidden []string
	if grant != nil {
		hidden = ir.HiddenFields(grant.Scopes)
	}
	all, optional := map[string][]InputSource{}, 0
	for _, need := range relations.Needs(t) {
		sources := make([]InputSource, 0, mostSources)
		for _, s := range need.Sources {
			if len(sources) < mostSources && (grant == nil || grant.Decide(s.Target) != ir.Denied) && !isHidden(s.Field, hidden) {
				sources = append(sources, InputSource{s.Ref(), s.Where()})
			}
		}
		if len(sources) > 0 && !need.Input.Required {
			optional++
		}
		if len(sources) > 0 && (need.Input.Required || optional <= mostOptional) {
			all[need.Input.Name] = sources
		}
	}
	return all
}

// isHidden reports whether a path passes through one of a policy's hidden fields, which match at any depth.
func isHidden(path ir.Path, hidden []string) bool {
	return slices.ContainsFunc(hidden, func(field string) bool {
		names := slices.DeleteFunc(slices.Clone(path), func(name string) bool { return name == relation.Each })
		return strings.Contains(strings.ToLower("."+names.String()+"."), strings.ToLower("."+field+"."))
	})
}
