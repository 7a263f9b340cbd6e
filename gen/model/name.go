package model

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A Name is what an identifier is made from, before any language's casing.
type Name struct {
	Prefix string   // a settled identifier that goes first, as it is
	Parts  []string // as the source writes them
	Kind   string   // a word that is added to settle a clash
	Rank   Rank
	ID     string // tells apart names that are otherwise the same
	// Instead is set where the last part is a suffix of ours. It has the words
	// to try in its place if the name ends in that word already: not "GetAllAll".
	Instead []string
}

// A Rank says which of two names keeps an identifier that both want: the lower.
type Rank uint8

// The ranks.
const (
	Declared  Rank = iota // the source's own name
	Derived               // one of ours, such as that of a method's parameters
	Anonymous             // a type named after its place
	Member                // an enum's value
)

// longestPart bounds the words taken from one part, which may be a whole sentence.
const longestPart = 16

// Words returns the name's lower-case words, of which there is at least one.
// Symbols that change its meaning are spelled out: "+1", "taken>=".
func (n Name) Words() []string { return n.appendWords(make([]string, 0, 8), false) }

func (n Name) appendWords(all []string, allSymbols bool) []string {
	for _, part := range n.Parts {
		start := len(all)
		if !allSymbols && isOrdinary(part) {
			all = words.Append(all, part)
		}
		if len(all) == start {
			all = append(all, wordsOf(part, allSymbols)...)
		}
		all = all[:min(len(all), start+longestPart)]
	}
	if len(n.Parts) == 0 {
		return append(all, "empty")
	}
	return all
}

// isOrdinary reports whether a part is ASCII, and has no symbol that [changesMeaning].
func isOrdinary(part string) bool {
	for i := range len(part) {
		if c := part[i]; c >= utf8.RuneSelf || c == '+' || c == '<' || c == '>' || c == '!' || c == '-' && i == 0 {
			return false
		}
	}
	return true
}

// wordsOf returns at least one word for any part.
func wordsOf(part string, allSymbols bool) []string {
	part = norm.NFKC.String(part) // as Python reads identifiers
	spelled := spell(part, allSymbols)
	if len(spelled) == 0 {
		spelled = spell(part, true)
	}
	if len(spelled) == 0 {
		return []string{"empty"}
	}
	return spelled
}

func (n Name) doublesSuffix() bool {
	if len(n.Instead) == 0 {
		return false
	}
	last := len(n.Parts) - 1
	before := n.Prefix
	if last > 0 {
		before = n.Parts[last-1]
	}
	stem := words.Append(make([]string, 0, 16), before)
	return len(stem) > 0 && stem[len(stem)-1] == n.Parts[last]
}

// spell splits text into words, with a word for each symbol that matters or for all.
func spell(text string, allSymbols bool) []string {
	var spelled []string
	for rest := text; rest != ""; {
		start := strings.IndexFunc(rest, isSymbol)
		if start < 0 {
			return append(spelled, words.Split(rest)...)
		}
		spelled = append(spelled, words.Split(rest[:start])...)
		rest = rest[start:]
		word, size := symbolWord(rest)
		leads, ends := len(rest) == len(text), size == len(rest)
		if word == "minus" && !leads {
			word = "dash"
		}
		if allSymbols || changesMeaning(rest[:size], leads, ends) {
			spelled = append(spelled, word)
		}
		rest = rest[size:]
	}
	return spelled
}

func isSymbol(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func changesMeaning(symbol string, leads, ends bool) bool {
	switch symbol {
	case "+":
		return leads || ends
	case "-":
		return leads
	case "<", ">", "<=", ">=", "!=":
		return leads || ends
	}
	return false
}

// symbolWord returns the word for the symbol that text starts with, and its length.
func symbolWord(text string) (word string, size int) {
	switch text[:min(2, len(text))] {
	case "<=":
		return "lte", 2
	case ">=":
		return "gte", 2
	case "!=":
		return "ne", 2
	case "[]":
		return "list", 2
	}
	r, size := utf8.DecodeRuneInString(text)
	if r < utf8.RuneSelf && symbolWords[r] != "" {
		return symbolWords[r], size
	}
	return "u" + strconv.FormatInt(int64(r), 16), size
}

var symbolWords = [utf8.RuneSelf]string{
	'\t': "tab", '\n': "newline", '\r': "return", ' ': "space",
	'!': "not", '"': "quote", '#': "hash", '$': "dollar", '%': "percent", '&': "and", '\'': "apostrophe",
	'(': "open", ')': "close", '*': "star", '+': "plus", ',': "comma", '-': "minus", '.': "dot", '/': "slash",
	':': "colon", ';': "semicolon", '<': "lt", '=': "eq", '>': "gt", '?': "question", '@': "at",
	'[': "open", '\\': "backslash", ']': "close", '^': "caret", '_': "underscore", '`': "backtick",
	'{': "open", '|': "pipe", '}': "close", '~': "tilde",
}

// spelling counts what sets a name apart from the plainest way to write its words.
func (n Name) spelling() (symbols, upper, lower int) {
	for _, part := range n.Parts {
		for _, r := range part {
			switch {
			case isSymbol(r):
				symbols++
			case unicode.IsUpper(r):
				upper++
			case unicode.IsLower(r):
				lower++
			}
		}
	}
	return symbols, upper, lower
}

// letterCase returns a word for how the last part, where names differ, is capitalized.
func (n Name) letterCase() string {
	last := Name{Parts: n.Parts[max(0, len(n.Parts)-1):]}
	_, upper, lower := last.spelling()
	switch {
	case upper == 0:
		return "lower"
	case lower == 0:
		return "upper"
	case strings.IndexFunc(last.Parts[0], unicode.IsUpper) == 0:
		return "title"
	}
	return "camel"
}
