// Package search finds a graph's actions by intent, with no model.
//
// [Build] does all the judging and leaves integer weights. A query is only cut
// into terms whose weights are added up, so a skill's runner ranks exactly as
// [Index.Search] does with a few lines of its own.
package search

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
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
	// NeededBy is the Ref of a better hit, if this one is here because it yields an input of that.
	NeededBy string `json:"neededBy,omitempty"`

	index *Index
	place int // in the index
}

// An Index ranks the bindings of one graph. It is safe for concurrent use.
type Index struct {
	actions []Hit // Score is what each starts with
	terms   map[string][]posting
	related map[string][]link

	relations *relation.Set
	targets   []ir.Target         // of actions
	places    map[*ir.Binding]int // in actions, by the whole graph's bindings
}

// A posting is what a term adds to the score of one action.
type posting struct{ action, weight int32 }

// A link lets a term of a query stand for another, at a part of its weight.
type link struct {
	term    string
	percent int32
}

// Search returns the best hits for a query [WithPrerequisites]: at most limit of them, or all if limit is not positive.
func (x *Index) Search(query string, limit int) []Hit {
	hits := WithPrerequisites(x.Matches(query), nil)
	if limit > 0 && len(hits) > limit {
		hits = hits[:limit]
	}
	return hits
}

// Matches returns all the hits for a query's own words, best first. Ties keep the graph's order.
func (x *Index) Matches(query string) []Hit {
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
	return hits
}

// JSON returns all that another program needs to rank as x does, the stop
// words and the stemmer's rules included. docs/reference/search.md describes it.
func (x *Index) JSON() []byte {
	var steps [][][]any
	for _, step := range suffixSteps {
		var rules [][]any
		for _, r := range step {
			rules = append(rules, []any{r.suffix, r.replacement, r.keep})
		}
		steps = append(steps, rules)
	}
	actions, needs := make([]ir.Value, len(x.actions)), make([]string, len(x.actions))
	var buf []byte
	for i, a := range x.actions {
		buf = ir.AppendJSON(buf[:0], []string{a.Key, a.Ref, a.Method, a.Path, string(a.Effect), a.Summary})
		buf = append(strconv.AppendInt(append(buf[:len(buf)-1], ','), int64(a.Score), 10), ']')
		actions[i], needs[i] = ir.Value(buf), encodeNeeds(x.needs(i))
	}
	terms, size := make(map[string]string, len(x.terms)), 0
	for term, postings := range x.terms {
		buf = appendPostings(buf[:0], postings)
		terms[term], size = string(buf), size+len(term)+len(buf)
	}
	related := make(map[string]map[string]int32, len(x.related))
	for term, links := range x.related {
		related[term] = make(map[string]int32, len(links))
		for _, l := range links {
			related[term][l.term] = l.percent
		}
	}
	const usualAction, theRest = 320, 128 << 10
	return append(ir.AppendJSON(make([]byte, 0, size+usualAction*len(actions)+min(theRest, 64*len(terms))), map[string]any{
		"format": "1", "stop": slices.Sorted(maps.Keys(stopWords())), "suffixes": steps,
		"actions": actions, "terms": terms, "related": related, "needs": needs,
	}), '\n')
}

// appendPostings writes "gap weight gap weight ...". As a string it costs a
// reader nothing until a query needs it.
func appendPostings(text []byte, postings []posting) []byte {
	var last int32
	for _, p := range postings {
		text = append(strconv.AppendInt(text, int64(p.action-last), 10), ' ')
		text = append(strconv.AppendInt(text, int64(p.weight), 10), ' ')
		last = p.action
	}
	return text[:len(text)-1]
}
