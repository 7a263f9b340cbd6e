package search

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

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
	actions := make([][]any, len(x.actions))
	for i, a := range x.actions {
		actions[i] = []any{a.Key, a.Ref, a.Method, a.Path, a.Effect, a.Summary, a.Score}
	}
	terms := make(map[string]string, len(x.terms))
	for term, postings := range x.terms {
		terms[term] = encodePostings(postings)
	}
	related := make(map[string]map[string]int32, len(x.related))
	for term, links := range x.related {
		related[term] = make(map[string]int32, len(links))
		for _, l := range links {
			related[term][l.term] = l.percent
		}
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]any{ // strings and integers always encode
		"format": "1", "stop": slices.Sorted(maps.Keys(stopWords())), "suffixes": steps,
		"actions": actions, "terms": terms, "related": related,
	})
	return []byte(out.String())
}

// encodePostings writes "gap weight gap weight ...". As a string it costs a
// reader nothing until a query needs it.
func encodePostings(postings []posting) string {
	var text []byte
	var last int32
	for _, p := range postings {
		text = append(strconv.AppendInt(text, int64(p.action-last), 10), ' ')
		text = append(strconv.AppendInt(text, int64(p.weight), 10), ' ')
		last = p.action
	}
	return string(text[:len(text)-1])
}
