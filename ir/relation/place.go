package relation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A place is where an action's result has things that may be called by some noun.
type place struct {
	op    *operation
	path  ir.Path
	thing *thing
	// named means that the noun is the things' own, and not just a word of the action's path.
	named bool
	rank  int // the lower the better
}

// What counts against a place, beside the cost of its action.
const (
	ofAnother = 2 // a collection's own members come before any place
	notNamed  = 4
	notAList  = 6
	nested    = 20
	created   = 40
)

// indexPlaces lists, by noun, what reads and creates answer with, and the arrays of things directly in that.
func (s *Set) indexPlaces() {
	s.places = map[string][]place{}
	for _, op := range s.order {
		creates := !op.isRead() && (op.role == Create || op.collection == nil && among(op.verb(), creatingVerbs))
		if op.result.thing == nil || !op.isRead() && !creates {
			continue
		}
		p := place{op: op, path: op.result.path(), thing: op.result.thing, rank: cost(op)}
		if creates {
			p.rank += created
		}
		s.addOwnPlace(p)
		if op.isRead() && !op.result.list {
			s.addNestedPlaces(p)
		}
	}
	for noun, places := range s.places {
		slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.rank, b.rank) })
		s.places[noun] = places[:min(len(places), mostCandidates)]
	}
}

func (s *Set) addOwnPlace(p place) {
	op := p.op
	_, object := op.verbAndNoun()
	if !op.result.list {
		p.rank += notAList
	}
	if op.collection != nil && op.collection.isAddressed() {
		p.rank += ofAnother
	}
	nouns := []string{nounOf(op.node.literal())}
	if at := op.result.at; len(at) > 0 {
		nouns = append(nouns, nounOf(words.Split(at[len(at)-1])))
	}
	if t := s.graph.Types[op.result.schema.Ref]; t != nil && len(t.Path) == 1 {
		nouns = append(nouns, nounOf(words.Split(t.Path[0])))
	}
	if len(op.variables) == 0 {
		nouns = append(nouns, nounOf(object))
	}
	own := len(nouns)
	if op.node.parent != nil && isLiteral(op.node) && isLiteral(op.node.parent) {
		nouns = append(nouns, nounOf(op.node.parent.literal())) // /movies/popular
	}
	for i, noun := range nouns {
		if noun != "" && !slices.Contains(nouns[:i], noun) {
			if p.named = i < own; !p.named {
				p.rank += notNamed
			}
			s.places[noun] = append(s.places[noun], p)
		}
	}
}

func (s *Set) addNestedPlaces(outer place) {
	for _, field := range s.arraysOf(outer.thing) {
		if name := words.Split(field.Name); len(name) > 0 {
			noun := nounOf(name[len(name)-1:])
			s.places[noun] = append(s.places[noun], place{
				op: outer.op, path: slices.Concat(outer.path, ir.Path{field.Name, Each}), thing: s.thingOf(s.itemsOf(field.Schema)),
				named: len(name) == 1, rank: outer.rank + nested,
			})
		}
	}
}

// arraysOf returns the first few of a thing's fields that are arrays of things.
func (s *Set) arraysOf(t *thing) []ir.Property {
	const most = 16
	if t.arrays == nil {
		t.arrays = []ir.Property{}
		for _, field := range t.fields {
			if len(t.arrays) < most && s.thingOf(s.itemsOf(field.Schema)) != nil {
				t.arrays = append(t.arrays, field)
			}
		}
	}
	return t.arrays
}

// sourcesAt returns the sources among the places of a noun. If c is not nil, they must
// hold its items; and if field is not, that is the field to take.
func (s *Set) sourcesAt(noun string, w want, c *Collection, field ir.Path) (sources []Source) {
	if s.places == nil {
		s.indexPlaces()
	}
	for _, p := range s.places[noun] {
		if !p.suits(c) {
			continue
		}
		at := field
		if at == nil && isKeyWord(w.last()) || at == nil && isNamedFor(w, noun) {
			at = s.fieldFor(w, p.thing, noun)
		}
		if at != nil && p.thing.has(squash(at[0])) && !p.needs(w) {
			sources = distinct(append(sources, Source{Target: p.op.Target, Field: slices.Concat(p.path, at)}))
		}
		if len(sources) == mostSources {
			break
		}
	}
	return sources
}

// suits reports whether a place holds items of a collection, which may be nil, without needing one.
func (p place) suits(c *Collection) bool {
	if c == nil {
		return p.named
	}
	if c.node != nil && p.op.node.isUnder(c.node) || c.Parent != nil && !p.op.node.isUnder(c.Parent.node) {
		return false
	}
	if other := p.op.collection; other != nil && other != c && other.Name == c.Name && other.isAddressed() && other.Parent != c.Parent {
		return false // such as an organization's hooks, for a user's
	}
	if p.named {
		return c.item == nil || alike(p.thing, c.item)
	}
	const telling = 3 // most things have an id and a name
	return alike(p.thing, c.item) && (sameType(p.thing, c.item) || common(p.thing, c.item) >= telling)
}

// needs reports whether the place's action itself requires the value that is wanted.
func (p place) needs(w want) bool {
	name := strings.Join(w.words, "")
	return p.op.isRead() && slices.ContainsFunc(p.op.Binding.Inputs, func(in *ir.Input) bool {
		return in.Required && squash(wireName(in)) == name && (in.In != ir.InPath || len(w.words) > 1)
	})
}
