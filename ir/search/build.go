package search

import (
	"math"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// What a term is worth, before its rarity counts, by where an action has it.
const (
	inTitle       = 1.0  // the name, the summary or the end of the path
	inContext     = 0.75 // the resource, or the rest of the path
	inOpening     = 0.5  // the description's first sentence
	inSettable    = 0.5  // the name or an allowed value of something that a mutation sets
	inDescription = 0.3
	inFilter      = 0.25 // another input
	inInputText   = 0.15 // an input's description
	asPair        = 0.2
	asWritten     = 0.1
)

// Points that do not depend on rarity.
const (
	forCoverage  = 6.0 // shared among a title's words, so that a title with nothing left over wins
	forKind      = 3.0 // the query's verb asks for this kind of action
	forLead      = 1.0 // the query opens with the title's verb
	forShortPath = 0.3 // for each segment under longPath: the plain action is wanted more often
	forRead      = 0.3 // a query with no verb mostly wants to look
	forCurrent   = 1.5 // not deprecated
)

const (
	longPath   = 10
	weakRarity = 1.5 // the most that one of weakWords has
)

// Build indexes every binding of g.
func Build(g *ir.Graph) *Index { return BuildWith(g, relation.Of(g)) }

// BuildWith is [Build] for a caller that has g's relations.
func BuildWith(g *ir.Graph, relations *relation.Set) *Index {
	b, targets := newBuilder(g), slices.Collect(g.Targets())
	x := &Index{actions: make([]Hit, 0, len(targets)), relations: relations, targets: targets, places: make(map[*ir.Binding]int, len(targets))}
	documents := make([]document, len(targets))
	for i, t := range targets {
		x.places[t.Binding.Whole()], x.actions = i, append(x.actions, x.nextHit(t))
		documents[i] = b.read(t, x.actions[i].Summary)
	}
	rarity := b.rarities(len(documents))
	postings := make([][]posting, len(b.terms))
	for action, d := range documents {
		d.cover(rarity)
		for _, u := range d.uses {
			if weight := weigh(u.strength*rarity[u.term] + u.points); weight > 0 {
				list := slices.Grow(postings[u.term], b.terms[u.term].documents-len(postings[u.term]))
				postings[u.term] = append(list, posting{int32(action), weight})
			}
		}
	}
	x.terms = make(map[string][]posting, len(postings))
	indexed := make(map[string]float64, len(postings))
	for id, list := range postings {
		if text := b.terms[id].text; list != nil {
			x.terms[text], indexed[text] = list, rarity[id]
		}
	}
	x.related = relate(indexed)
	return x
}

// rarities returns each term's inverse document frequency. A passing mention
// counts as part of a use, so that boilerplate does not cheapen a title's word.
func (b *builder) rarities(documents int) []float64 {
	const moreDocuments, moreUses = 20, 3 // smoothing, so that a small API's words have weight too
	rarity := make([]float64, len(b.terms))
	for id, t := range b.terms {
		rarity[id] = math.Log(1 + float64(documents+moreDocuments)/(t.spread+moreUses))
	}
	for word := range strings.FieldsSeq(weakWords) {
		for _, text := range []string{stem(word), exactMark + word} {
			if id, ok := b.ids[text]; ok {
				rarity[id] = min(rarity[id], weakRarity)
			}
		}
	}
	return rarity
}

// cover shares forCoverage among the words of each title, by rarity.
func (d document) cover(rarity []float64) {
	shares := make([]float64, len(d.uses))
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

func (x *Index) nextHit(t ir.Target) Hit {
	a, b := t.Action, t.Binding
	points := forShortPath * float64(max(0, longPath-strings.Count(b.Path, "/")))
	if a.Effect == ir.Stateless {
		points += forRead
	}
	if !b.Deprecated {
		points += forCurrent
	}
	return Hit{
		Key: t.Key(), Ref: t.Ref(), Method: b.Method, Path: b.Path, Effect: a.Effect, Summary: Summary(t), Score: int(weigh(points)),
		index: x, place: len(x.actions),
	}
}

// weigh turns points into an integer weight.
func weigh(points float64) int32 { return round(10 * points) }

// round leans a little upwards. Processors differ in a sum's last bit, and
// that must not tip an exact half, or generated files would differ too.
func round(x float64) int32 { return int32(x + 0.500001) }

// weakWords say little in a query, however few actions have them.
const weakWords = `all already also another am back different each every everything existing give how
	inside look make many me more much my new now one only other out over own put right same see show
	single someone something specific take tell up use using what when where which who`
