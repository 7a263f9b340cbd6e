package search

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Besides stems, the terms are pairs of neighbours ("pull request") and these.
const (
	leadMark  = "^" // before the stem that opens a query or a title: mostly its verb
	exactMark = "=" // before a word as written, which tells a plural from a singular
)

// maxQueryWords bounds the work and the sums of one query.
const maxQueryWords = 64

// queryTerms returns the distinct terms of a query. A skill's runner has the
// twin of this function, of split and of stem.
func queryTerms(query string) []string {
	words := split(nil, query)
	var terms []string
	previous := ""
	for _, word := range words[:min(len(words), maxQueryWords)] {
		root := stem(word)
		if previous != "" {
			terms = append(terms, previous+" "+root) // also before a stop word: "log in"
		}
		if stopWords()[word] {
			continue
		}
		if previous == "" {
			terms = append(terms, leadMark+root)
		}
		terms = append(terms, root, exactMark+word)
		previous = root
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// split appends the lower-case words of text. A word ends at anything but a
// letter or digit, and between a small letter and a capital. Scripts that are
// written without spaces give a word for each character.
func split(words []string, text string) []string {
	start, previous := 0, ' '
	cut := func(end int) {
		if start < end {
			words = append(words, strings.ToLower(text[start:end]))
		}
		start = end
	}
	for i, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			cut(i)
			_, size := utf8.DecodeRuneInString(text[i:])
			start += size
		case unspaced(r) || unspaced(previous) || unicode.IsUpper(r) && unicode.IsLower(previous):
			cut(i)
		}
		previous = r
	}
	cut(len(text))
	return words
}

// unspaced covers kana and the common Han characters.
func unspaced(r rune) bool { return '\u3040' <= r && r <= '\u9fff' }

// A suffixRule rewrites the end of a word, if keep characters stand before it.
type suffixRule struct {
	suffix, replacement string
	keep                int
}

// suffixSteps is a light stemmer. In each step the first rule that fits
// applies, so a rule that changes nothing shields a word from those after it.
var suffixSteps = [][]suffixRule{
	{{"ies", "y", 2}, {"ss", "ss", 0}, {"us", "us", 2}, {"sis", "sis", 0}, {"alias", "alias", 0}, {"news", "news", 0}, {"s", "", 2}},
	{{"setting", "settings", 0}, {"ied", "y", 2}, {"eed", "eed", 0}, {"ed", "", 3}, {"ing", "", 3}},
	{
		{"ification", "ify", 2}, {"isation", "iz", 3}, {"ization", "iz", 3}, {"scription", "scrib", 2}, {"tion", "t", 4},
		{"statement", "statement", 0}, {"ment", "", 4}, {"ise", "iz", 5}, {"e", "", 3},
	},
	{{"at", "", 5}},
	{{"bb", "b", 2}, {"dd", "d", 2}, {"gg", "g", 2}, {"ll", "l", 3}, {"mm", "m", 2}, {"nn", "n", 2}, {"pp", "p", 2}, {"rr", "r", 2}, {"tt", "t", 2}},
}

func stem(word string) string {
	for _, step := range suffixSteps {
		for i := range step {
			r := &step[i]
			if word == "" || word[len(word)-1] != r.suffix[len(r.suffix)-1] { // as with most, and quicker to see
				continue
			}
			if root, ok := strings.CutSuffix(word, r.suffix); ok && utf8.RuneCountInString(root) >= r.keep {
				word = root + r.replacement
				break
			}
		}
	}
	return word
}

var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a about an and any are as at be been being but by can could d did do does
		for from had has have he her his i if in into is it its just let like ll m may of on onto or our please
		s she should so some t than that the their them then there these they this those to us ve via
		want was we were will with would you your`) {
		set[word] = true
	}
	return set
})
