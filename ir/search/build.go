package search

import (
	"math"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// What a term is worth, before its rarity counts, by where an action has it.
var (
	inTitle       = 1.0  // the name, the summary or the end of the path
	inContext     = 0.65 // the resource, or the rest of the path
	inOpening     = 0.5  // the description's first sentence
	inSettable    = 0.45 // the name or an allowed value of something that a mutation sets
	inDescription = 0.3
	inFilter      = 0.25 // another input
	inInputText   = 0.15 // an input's description
	asPair        = 0.25
	asWritten     = 0.15
)

// Points that do not depend on rarity.
var (
	forCoverage = 6.0 // shared among a title's words, so that a title with nothing left over wins
	forKind     = 2.5 // the query's verb asks for this kind of action
	forLead     = 1.0 // the query opens with the title's verb
	perSegment  = 0.3 // lost for each step of the path: the plain action is wanted more often
	deprecated  = 1.5
)

// scale turns points into integer weights.
const scale = 10

// Build indexes every binding of g.
func Build(g *ir.Graph) *Index {
	b := &builder{g: g, words: map[string]word{}, ids: map[string]int32{}}
	x := &Index{terms: map[string][]posting{}}
	var documents []document
	for t := range g.Targets() {
		x.actions = append(x.actions, hit(t))
		documents = append(documents, b.read(t))
	}
	rarity := b.rarities(len(documents))
	postings := make([][]posting, len(b.terms))
	for action, d := range documents {
		d.cover(rarity)
		for _, u := range d.uses {
			if weight := math.Round(scale * (u.strength*rarity[u.term] + u.points)); weight > 0 {
				postings[u.term] = append(postings[u.term], posting{int32(action), int32(weight)})
			}
		}
	}
	for id, list := range postings {
		if list != nil {
			x.terms[b.terms[id].text] = list
		}
	}
	x.related = relate(x.terms)
	return x
}

// rarities returns each term's inverse document frequency. A passing mention
// counts as part of a use, so that boilerplate does not cheapen a title's word.
func (b *builder) rarities(documents int) []float64 {
	rarity := make([]float64, len(b.terms))
	for id, t := range b.terms {
		rarity[id] = math.Log(1 + (float64(documents)+floor)/(t.spread+damp))
	}
	return rarity
}

var floor, damp = 20.0, 3.0

// cover shares forCoverage among the words of each title, by rarity.
func (d document) cover(rarity []float64) {
	shares := map[int]float64{}
	for _, title := range d.titles {
		total := 0.0
		for _, i := range title {
			total += rarity[d.uses[i].term]
		}
		for _, i := range title {
			shares[i] += rarity[d.uses[i].term] / total / float64(len(d.titles))
		}
	}
	for i, share := range shares {
		d.uses[i].points += forCoverage * share
	}
}

func hit(t ir.Target) Hit {
	a, b := t.Action, t.Binding
	h := Hit{Key: t.Key(), Ref: a.Ref(), Method: b.Method, Path: b.Path, Effect: a.Effect, Summary: Summary(t)}
	if len(a.Bindings) > 1 {
		h.Ref = b.ID
	}
	penalty := perSegment * float64(min(strings.Count(b.Path, "/"), 10))
	if b.Deprecated {
		penalty += deprecated
	}
	h.Score = int(math.Round(scale * (10*perSegment + deprecated - penalty)))
	return h
}
