// Package search finds a graph's actions by intent, with no model.
//
// [Build] does all the judging and leaves integer weights. A query is only cut
// into terms whose weights are added up, so a skill's runner ranks exactly as
// [Index.Search] does with a few lines of its own.
package search

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Hit is one binding that a query found.
type Hit struct {
	Key     string    `json:"-"`   // in the call table
	Ref     string    `json:"ref"` // a REF that names this binding alone
	Method  string    `json:"method"`
	Path    string    `json:"path"`
	Effect  ir.Effect `json:"effect"`
	Summary string    `json:"summary"`
	Score   int       `json:"score"` // comparable among the hits of one query
}

// An Index ranks the bindings of one graph. It is safe for concurrent use.
type Index struct {
	actions []Hit // Score is what each starts with
	terms   map[string][]posting
	related map[string][]link
}

// A posting is what a term adds to the score of one action.
type posting struct{ action, weight int32 }

// A link lets a term of a query stand for another, at a part of its weight.
type link struct {
	term    string
	percent int32
}

// Search returns the best hits for a query, best first: at most limit of
// them, or all if limit is not positive. Ties keep the graph's order.
func (x *Index) Search(query string, limit int) []Hit {
	sums, best := make([]int32, len(x.actions)), make([]int32, len(x.actions))
	for _, term := range queryTerms(query) {
		// A word counts once, by its best reading, however many synonyms an action uses.
		clear(best)
		for _, l := range append([]link{{term, 100}}, x.related[term]...) {
			for _, p := range x.terms[l.term] {
				best[p.action] = max(best[p.action], p.weight*l.percent)
			}
		}
		for i, weight := range best {
			sums[i] += weight / 100
		}
	}
	hits := []Hit{}
	for i, sum := range sums {
		if sum > 0 {
			hit := x.actions[i]
			hit.Score += int(sum)
			hits = append(hits, hit)
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	if limit > 0 && len(hits) > limit {
		hits = hits[:limit]
	}
	return hits
}
