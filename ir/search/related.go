package search

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed thesaurus.txt
var thesaurusText string

// What a word is worth, in percent, when it stands for another.
var (
	asSame    int32 = 95 // "=": an abbreviation or another spelling
	asSynonym int32 = 65 // "~"
	asImplied int32 = 50 // ">": one way only
)

// thesaurus maps a query's term to the terms that it may stand for.
var thesaurus = sync.OnceValue(readThesaurus)

func readThesaurus() map[string]map[string]int32 {
	links := map[string]map[string]int32{}
	join := func(from, to []string, percent int32) {
		for _, f := range from {
			if links[f] == nil {
				links[f] = map[string]int32{}
			}
			for _, t := range to {
				links[f][t] = max(links[f][t], percent)
			}
		}
	}
	for line := range strings.Lines(thesaurusText) {
		left, right, _ := strings.Cut(line[1:], ":")
		from, to := entries(left), entries(right)
		switch line[0] {
		case '=':
			join(from, from, asSame)
		case '~':
			join(from, from, asSynonym)
		case '>':
			join(from, to, asImplied)
		case '^':
			for i, verb := range from {
				if !strings.Contains(verb, " ") {
					from[i] = leadMark + verb
				}
			}
			join(from, to[:1], 100)
			join(from, to[1:], asSynonym)
		}
	}
	return links
}

// entries returns the terms of a list such as "pr pull-request @get".
func entries(list string) []string {
	terms := strings.Fields(list)
	for i, entry := range terms {
		if first, second, pair := strings.Cut(entry, "-"); pair {
			terms[i] = stem(first) + " " + stem(second)
		} else if entry[0] != '@' {
			terms[i] = stem(entry)
		}
	}
	return terms
}

// relate returns the links that lead to terms of an index.
func relate(terms map[string][]posting) map[string][]link {
	related := map[string][]link{}
	add := func(from, to string, percent int32) {
		known := slices.ContainsFunc(related[from], func(l link) bool { return l.term == to })
		if from != to && terms[to] != nil && !known {
			related[from] = append(related[from], link{to, percent})
		}
	}
	for from, targets := range thesaurus() {
		for to, percent := range targets {
			add(from, to, percent)
			// A pair is only a bonus, so the words of a phrase are looked for too.
			if first, second, pair := strings.Cut(to, " "); pair && !stopWords()[second] && terms[to] != nil {
				add(from, first, percent)
			}
		}
	}
	for _, links := range related {
		slices.SortFunc(links, func(a, b link) int { return cmp.Compare(a.term, b.term) })
	}
	return related
}
