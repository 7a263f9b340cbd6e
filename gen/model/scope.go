package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// A Casing makes a valid identifier of some language from a prefix, which may be
// empty, and one or more lower-case words. Where the result would be a keyword,
// it may escape it ("from_") or leave that to the scope's reserved words.
// It must not keep words.
type Casing func(prefix string, words []string) string

// A Scope hands out identifiers that are distinct from one another.
type Scope struct {
	casing  Casing
	taken   map[string]bool
	repeats map[string]int // by plain identifier: the numbers tried
}

// NewScope returns a scope that never hands out a reserved identifier.
func NewScope(casing Casing, reserved ...string) *Scope {
	s := &Scope{casing: casing, taken: make(map[string]bool, len(reserved)), repeats: map[string]int{}}
	for _, identifier := range reserved {
		s.taken[identifier] = true
	}
	return s
}

// Settle returns an identifier for each name. The order of the names does not
// matter, and a name that clashes with none gets its plain form. Of those that
// clash, the one with the lowest rank and then the plainest spelling keeps that
// form. Each other one says what sets it apart (its kind, its symbols or its
// letter case) or, failing that, is numbered.
//
// Identifiers from earlier calls count as reserved.
func (s *Scope) Settle(names []Name) []string {
	identifiers := make([]string, len(names))
	holders := make(map[string]int, len(names))
	var losers []int
	words := make([]string, 0, 16)
	for i, name := range names {
		words = name.appendWords(words[:0], false)
		plain := s.casing(name.Prefix, words)
		identifiers[i] = plain
		switch holder, held := holders[plain]; {
		case s.taken[plain], held && compare(names[holder], name) <= 0:
			losers = append(losers, i)
		case held:
			holders[plain], losers = i, append(losers, holder)
		default:
			holders[plain] = i
		}
	}
	s.makeRoom(len(holders))
	for identifier := range holders {
		s.taken[identifier] = true
	}
	slices.SortFunc(losers, func(i, j int) int { return cmp.Or(compare(names[i], names[j]), i-j) })
	for _, i := range losers {
		var winner Name
		if holder, held := holders[identifiers[i]]; held {
			winner = names[holder]
		}
		identifiers[i] = s.firstFree(names[i], winner)
	}
	s.undouble(names, identifiers)
	return identifiers
}

// undouble replaces each suffix that repeats the word before it. It goes
// last and takes only what is free, so that it changes no other name.
func (s *Scope) undouble(names []Name, identifiers []string) {
	var doubled []int
	for i, name := range names {
		if name.doublesSuffix() {
			doubled = append(doubled, i)
		}
	}
	slices.SortFunc(doubled, func(i, j int) int { return compare(names[i], names[j]) })
	for _, i := range doubled {
		stem := names[i].Words()
		for _, word := range names[i].Instead {
			stem[len(stem)-1] = word
			if identifier, ok := s.take(names[i].Prefix, stem); ok {
				identifiers[i] = identifier
				break
			}
		}
	}
}

// SettleEach is [Scope.Settle] for the names of some things.
func SettleEach[T any](s *Scope, things []T, name func(T) Name) []string {
	names := make([]Name, len(things))
	for i, thing := range things {
		names[i] = name(thing)
	}
	return s.Settle(names)
}

// SettleMap is [SettleEach] with the identifiers by thing.
func SettleMap[T comparable](s *Scope, things []T, name func(T) Name) map[T]string {
	identifiers := make(map[T]string, len(things))
	for i, identifier := range SettleEach(s, things, name) {
		identifiers[things[i]] = identifier
	}
	return identifiers
}

// compare puts first the name with the better claim to an identifier.
func compare(x, y Name) int {
	xSymbols, xUpper, _ := x.spelling()
	ySymbols, yUpper, _ := y.spelling()
	return cmp.Or(
		cmp.Compare(x.Rank, y.Rank), xSymbols-ySymbols, xUpper-yUpper,
		-slices.Compare(x.Parts, y.Parts), // so "a_b" comes before "a.b" and "a-b"
		cmp.Compare(x.Prefix, y.Prefix), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.ID, y.ID),
	)
}

// firstFree names the loser of a clash. The winner is zero if it is a reserved word.
func (s *Scope) firstFree(loser, winner Name) string {
	plain := slices.Clip(loser.Words())
	var choices [][]string
	withKind := append(plain, loser.Kind)
	if loser.Kind != winner.Kind {
		choices = append(choices, withKind)
	}
	if loser.Rank == winner.Rank && len(loser.Parts) == len(winner.Parts) && !slices.Equal(loser.Parts, winner.Parts) {
		choices = append(choices, loser.appendWords(nil, true))
		if loser.letterCase() != winner.letterCase() {
			choices = append(choices, append(plain, loser.letterCase()))
		}
	}
	choices = append(choices, withKind)
	for _, choice := range choices {
		if identifier, ok := s.take(loser.Prefix, choice); ok {
			return identifier
		}
	}
	for wanted := s.casing(loser.Prefix, plain); ; {
		s.repeats[wanted]++
		if identifier, ok := s.take(loser.Prefix, append(plain, strconv.Itoa(s.repeats[wanted]+1))); ok {
			return identifier
		}
	}
}

func (s *Scope) take(prefix string, words []string) (identifier string, ok bool) {
	identifier = s.casing(prefix, words)
	ok = !s.taken[identifier]
	s.taken[identifier] = true
	return identifier, ok
}

// makeRoom prepares for n more identifiers, since growing a large map costs more than filling it.
func (s *Scope) makeRoom(n int) {
	if n > max(len(s.taken), 8) {
		taken := make(map[string]bool, len(s.taken)+n)
		maps.Copy(taken, s.taken)
		s.taken = taken
	}
}
