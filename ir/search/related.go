package search

import (
	_ "embed"
	"math"
	"slices"
	"strings"
)

//go:embed thesaurus.txt
var thesaurusText string

// What a word is worth, in percent, when it stands for another.
const (
	asSame    = 95 // "=": an abbreviation or another spelling
	asDerived = 75 // a verb for the person who does it
	asSynonym = 65 // "~"
	asImplied = 50 // ">": one way only
)

// readThesaurus maps a query's term to the indexed terms that it may stand for.
func readThesaurus(rarity map[string]float64) map[string]map[string]int32 {
	links := map[string]map[string]int32{}
	join := func(from, to []string, percent int32) {
		for _, t := range to {
			if _, indexed := rarity[t]; !indexed {
				continue
			}
			for _, f := range from {
				if links[f] == nil {
					links[f] = map[string]int32{}
				}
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

// relate returns the links that lead to the terms of an index, given their rarities.
func relate(rarity map[string]float64) map[string][]link {
	related := map[string][]link{}
	add := func(from, to string, percent int32) {
		if _, indexed := rarity[to]; !indexed || from == to {
			return
		}
		if i := slices.IndexFunc(related[from], func(l link) bool { return l.term == to }); i >= 0 {
			related[from][i].percent = max(related[from][i].percent, percent)
		} else {
			related[from] = append(related[from], link{to, percent})
		}
	}
	for from, targets := range readThesaurus(rarity) {
		commonest := commonestOf(rarity, from, targets)
		for to, percent := range targets {
			// An API's rare word for a common idea is no stronger evidence than its usual word.
			if percent < asSame && to[0] != '@' && rarity[to] > commonest {
				percent = round(float64(percent) * math.Cbrt(commonest/rarity[to]))
			}
			add(from, to, percent)
			// A pair is only a bonus, so a phrase's first word is looked for too.
			if first, second, pair := strings.Cut(to, " "); pair && !stopWords()[second] && rarity[to] > 0 {
				add(from, first, percent)
			}
		}
	}
	for term := range rarity {
		if verb := verbOf(term); verb != "" {
			add(verb, term, asDerived)
		}
	}
	return related
}

// verbOf returns the stem within those of assignee, reviewer and contributor.
func verbOf(term string) string {
	const shortest = 5
	for _, suffix := range []string{"e", "er", "or"} {
		if verb, ok := strings.CutSuffix(term, suffix); ok && len(verb) >= shortest && !strings.ContainsAny(term, " @"+leadMark+exactMark) {
			return verb
		}
	}
	return ""
}

// commonestOf returns the least rarity among a word and those it may stand for.
func commonestOf(rarity map[string]float64, word string, targets map[string]int32) float64 {
	least := math.Inf(1)
	for term := range targets {
		if r, ok := rarity[term]; ok && term[0] != '@' {
			least = min(least, r)
		}
	}
	if r, ok := rarity[word]; ok {
		least = min(least, r)
	}
	return least
}
