package agent

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/search"
)

// A Hit is an action that a search found.
type Hit struct {
	API string `json:"connection"`
	search.Hit
}

// Rank returns all the actions that match a query, best first, and the prerequisites
// of the best. Only for those does it look at the grants, which may be nil.
func (c Catalog) Rank(query string) []Hit { return c.withPrerequisites(c.matches(query)) }

// Search returns the best limit hits that may be called, and how many of the best limit of all are denied.
func (c Catalog) Search(query string, limit int) (hits []Hit, denied int) {
	var allowed []search.Hit
	for rank, hit := range c.matches(query) {
		if len(allowed) == limit {
			break
		}
		if c.targetOf(hit).Decide() != ir.Denied {
			allowed = append(allowed, hit)
		} else if rank < limit {
			denied++
		}
	}
	hits = c.withPrerequisites(allowed)
	return hits[:min(limit, len(hits))], denied
}

func (c Catalog) matches(query string) (hits []search.Hit) {
	for _, access := range c {
		hits = append(hits, access.index().Matches(query)...)
	}
	slices.SortStableFunc(hits, func(a, b search.Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits
}

// withPrerequisites offers no action that is denied, and none for an input that is pinned.
func (c Catalog) withPrerequisites(ranked []search.Hit) []Hit {
	hits := []Hit{}
	for _, hit := range search.WithPrerequisites(ranked, func(hit search.Hit, input string, source ir.Target) bool {
		t := c.targetOf(hit)
		return t.Grant == nil || t.Grant.Decide(source) != ir.Denied && t.Shown().Binding.Input(input) != nil
	}) {
		hits = append(hits, Hit{c.targetOf(hit).Graph.Name, hit})
	}
	return hits
}

func (c Catalog) targetOf(hit search.Hit) Target {
	access := c[slices.IndexFunc(c, func(a Access) bool { return hit.From(a.index()) })]
	return Target{access, access.targets()[hit.Key]}
}
