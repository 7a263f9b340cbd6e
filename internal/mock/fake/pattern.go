package fake

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir/regex"
)

// A pattern makes texts that match it, within bounds on their length. That is what the libraries' generators lack.
type pattern struct {
	*regexp.Regexp
	tree *syntax.Regexp
}

// pattern returns nil for no pattern, and for one that the validator leaves to the server too.
func (f *Faker) pattern(source string) *pattern {
	if source == "" {
		return nil
	}
	known, ok := f.patterns.Load(source)
	if !ok {
		known, _ = f.patterns.LoadOrStore(source, compilePattern(source))
	}
	return known.(*pattern)
}

func compilePattern(source string) *pattern {
	portable, err := regex.Translate(source)
	if err != nil {
		return nil
	}
	compiled, err := regexp.Compile(portable)
	if err != nil {
		return nil
	}
	tree, _ := syntax.Parse(portable, syntax.Perl) // as Compile has just done
	return &pattern{compiled, tree}
}

func (p *pattern) make(r *rand.Rand, least, most int) (text string) {
	const usualSpare, tries = 12, 60
	for n := range tries {
		w := speller{rand: r, spare: min(max(least, shortest(p.tree)+usualSpare), most) - shortest(p.tree), eager: least > usualSpare || n%2 == 1}
		w.spell(p.tree)
		if short := least - len(w.text); short > 0 && n > tries/2 { // the pattern may not be anchored
			w.text = append(w.text, slices.Repeat([]rune{'a'}, short)...)
		}
		text = string(w.text)
		if length := utf8.RuneCountInString(text); length >= least && length <= most && p.MatchString(text) && (length > 0 || n > tries/2) {
			break
		}
	}
	return text
}

// shortest returns the length of the shortest match.
func shortest(re *syntax.Regexp) (length int) {
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1
	case syntax.OpStar, syntax.OpQuest:
		return 0
	case syntax.OpRepeat:
		return re.Min * shortest(re.Sub[0])
	case syntax.OpAlternate:
		length = longestText
		for _, sub := range re.Sub {
			length = min(length, shortest(sub))
		}
		return length
	}
	for _, sub := range re.Sub {
		length += shortest(sub)
	}
	return length
}

// A speller writes one match.
type speller struct {
	rand  *rand.Rand
	text  []rune
	spare int  // how much longer than the shortest it may still be
	eager bool // the first repeats take all that is spare
}

func (w *speller) spell(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		w.text = append(w.text, re.Rune...)
	case syntax.OpCharClass:
		w.character(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.character([]rune{'a', 'z'})
	case syntax.OpStar:
		w.repeat(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		w.repeat(re.Sub[0], 1, -1)
	case syntax.OpQuest:
		w.repeat(re.Sub[0], 0, 1)
	case syntax.OpRepeat:
		w.repeat(re.Sub[0], re.Min, re.Max)
	case syntax.OpAlternate:
		choice := re.Sub[w.rand.IntN(len(re.Sub))]
		w.spare -= shortest(choice) - shortest(re)
		w.spell(choice)
	default:
		for _, sub := range re.Sub {
			w.spell(sub)
		}
	}
}

// repeat takes a negative most for no bound.
func (w *speller) repeat(re *syntax.Regexp, least, most int) {
	for range least {
		w.spell(re)
	}
	cost := max(1, shortest(re))
	for n := least; n != most && w.spare >= cost && (w.eager || w.rand.IntN(6) > 0); n++ {
		w.spare -= cost
		w.spell(re)
	}
}

// character takes one from a class's ranges, of the plainest kind that it has.
func (w *speller) character(ranges []rune) {
	for _, plain := range [][]rune{{'0', '9', 'a', 'z'}, {'A', 'Z'}, {'!', '~'}, {' ', 0xd7ff}, {0, unicode.MaxRune}} {
		var common [][2]rune
		for own := range slices.Chunk(ranges, 2) {
			for wanted := range slices.Chunk(plain, 2) {
				if low, high := max(own[0], wanted[0]), min(own[1], wanted[1]); low <= high {
					common = append(common, [2]rune{low, high})
				}
			}
		}
		if len(common) > 0 {
			chosen := common[w.rand.IntN(len(common))]
			w.text = append(w.text, chosen[0]+w.rand.Int32N(chosen[1]-chosen[0]+1))
			return
		}
	}
}
