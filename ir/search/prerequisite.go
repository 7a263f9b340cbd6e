package search

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A skill's runner has these numbers too.
const (
	closePercent      = 80 // a hit with this much of the best score may well be the one that is meant
	leastAhead        = 5  // hits that no prerequisite displaces
	mostAhead         = 9  // so that a list of ten has room for one
	bestHits          = 3  // close hits whose prerequisites are added
	mostPrerequisites = 3
)

// A need is a required input, with the places in the index of the actions that yield it, best first.
type need struct {
	input   string
	sources []int
}

// needs returns those of one action, the last first: a path's last variable is the one that is hardest to know.
func (x *Index) needs(action int) (needs []need) {
	for _, n := range slices.Backward(x.relations.RequiredNeeds(x.targets[action])) {
		sources := make([]int, 0, len(n.Sources))
		for _, source := range n.Sources {
			if place, indexed := x.places[source.Binding]; indexed {
				sources = append(sources, place)
			}
		}
		if len(sources) > 0 {
			needs = append(needs, need{n.Input.Name, sources})
		}
	}
	return needs
}

// A Filter reports whether a source may be offered for one input of a hit.
type Filter func(hit Hit, input string, source ir.Target) bool

// WithPrerequisites returns a ranking, which may be merged from several indexes, with the actions that
// yield the required inputs of its best hits. They follow the first five and the close ones, and take the score
// before them. A nil filter admits all.
func WithPrerequisites(ranked []Hit, admits Filter) []Hit {
	near := 0
	for near < len(ranked) && 100*ranked[near].Score >= closePercent*ranked[0].Score {
		near++
	}
	ahead := min(max(near, leastAhead), mostAhead, len(ranked))
	hits := append(make([]Hit, 0, len(ranked)+mostPrerequisites), ranked[:ahead]...)
	for _, hit := range ranked[:min(bestHits, near)] {
		x := hit.index
		for _, n := range x.needs(hit.place) {
			i := slices.IndexFunc(n.sources, func(place int) bool { return admits == nil || admits(hit, n.input, x.targets[place]) })
			if i < 0 || len(hits) == ahead+mostPrerequisites {
				continue
			}
			if source := x.actions[n.sources[i]]; !slices.ContainsFunc(hits, source.is) {
				source.Score, source.NeededBy = hits[ahead-1].Score, hit.Ref
				hits = append(hits, source)
			}
		}
	}
	added := hits[ahead:]
	for _, hit := range ranked[ahead:] {
		if !slices.ContainsFunc(added, hit.is) {
			hits = append(hits, hit)
		}
	}
	return hits
}

func (h Hit) is(other Hit) bool { return h.index == other.index && h.place == other.place }

// From reports whether the hit is one of x's.
func (h Hit) From(x *Index) bool { return h.index == x }

// encodeNeeds writes an action's needs as "source source,source".
func encodeNeeds(needs []need) string {
	text := make([]byte, 0, 256)
	for _, n := range needs {
		for _, place := range n.sources {
			text = append(strconv.AppendInt(text, int64(place), 10), ' ')
		}
		text[len(text)-1] = ','
	}
	return strings.TrimSuffix(string(text), ",")
}
