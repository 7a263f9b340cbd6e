package search

import (
	"math"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Build indexes every binding of g.
func Build(g *ir.Graph) *Index {
	x := &Index{terms: map[string][]posting{}}
	stems := map[string]string{}
	for t := range g.Targets() {
		a, b := t.Action, t.Binding
		hit := Hit{Key: t.Key(), Ref: a.Ref(), Method: b.Method, Path: b.Path, Effect: a.Effect, Summary: b.Summary}
		if len(a.Bindings) > 1 {
			hit.Ref = b.ID
		}
		if hit.Summary == "" {
			hit.Summary = a.Summary
		}
		words := split(nil, strings.Join([]string{a.Ref(), hit.Summary, b.Path}, " "))
		seen := map[string]bool{}
		for _, word := range words {
			if stems[word] == "" {
				stems[word] = stem(word)
			}
			if root := stems[word]; !seen[root] {
				seen[root] = true
				x.terms[root] = append(x.terms[root], posting{int32(len(x.actions)), int32(1000 / (10 + len(words)))})
			}
		}
		x.actions = append(x.actions, hit)
	}
	for _, postings := range x.terms {
		rarity := math.Log(1 + float64(len(x.actions))/float64(len(postings)))
		for i := range postings {
			postings[i].weight = int32(float64(postings[i].weight) * rarity)
		}
	}
	return x
}
