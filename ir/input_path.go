package ir

import (
	"fmt"
	"slices"
	"strings"
)

// HasInput reports whether b declares what a name leads to: an input, a dotted path into one as a rule has it,
// or such a path below a body that is one input.
func (g *Graph) HasInput(b *Binding, name string) bool {
	if _, has := g.findInputPath(b, name); has {
		return true
	}
	return slices.ContainsFunc(b.Inputs, func(in *Input) bool {
		if in.In != InBody && in.In != InQueryString {
			return in.Takes(name)
		}
		schemas := []*Schema{in.Schema}
		for step := range strings.SplitSeq(name, ".") {
			schemas = g.members(schemas)[step]
		}
		return schemas != nil
	})
}

// CheckInput returns an error that offers the nearest name, unless one of the targets has the input.
func (g *Graph) CheckInput(targets []Target, name string) error {
	var names []string
	for _, t := range targets {
		if g.HasInput(t.Binding, name) {
			return nil
		}
		others, _ := g.findInputPath(t.Binding, name)
		names = append(names, others...)
	}
	return fmt.Errorf("none has an input %q%s", name, didYouMean(name, names))
}
