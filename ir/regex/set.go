package regex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

type span struct{ lo, hi rune }

// A set holds code points as sorted spans that do not touch. It is never
// changed once made.
type set []span

func single(r rune) set { return set{{r, r}} }

// spans makes a set from pairs of first and last character, given in order.
func spans(pairs string) (s set) {
	for pair := range slices.Chunk([]rune(pairs), 2) {
		s = append(s, span{pair[0], pair[1]})
	}
	return s
}

// newSet sorts and merges spans in place.
func newSet(all []span) set {
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	s := all[:0]
	for _, next := range all {
		if last := len(s) - 1; last >= 0 && next.lo <= s[last].hi+1 {
			s[last].hi = max(s[last].hi, next.hi)
		} else {
			s = append(s, next)
		}
	}
	return s
}

func union(sets ...set) set { return newSet(slices.Concat(sets...)) }

func (s set) negate() set {
	out, next := make(set, 0, len(s)+1), rune(0)
	for _, sp := range s {
		if sp.lo > next {
			out = append(out, span{next, sp.lo - 1})
		}
		next = sp.hi + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, span{next, unicode.MaxRune})
	}
	return out
}

// cased lists, in order, the code points that have another case.
var cased = sync.OnceValue(func() (all []rune) {
	for _, sp := range tables(unicode.Ll, unicode.Lu, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase) {
		for r := sp.lo; r <= sp.hi; r++ {
			if unicode.SimpleFold(r) != r {
				all = append(all, r)
			}
		}
	}
	return all
})

// fold adds every other case of the set's members.
func (s set) fold() set {
	out, all := slices.Clone(s), cased()
	for _, sp := range s {
		i, _ := slices.BinarySearch(all, sp.lo)
		for ; i < len(all) && all[i] <= sp.hi; i++ {
			for r := unicode.SimpleFold(all[i]); r != all[i]; r = unicode.SimpleFold(r) {
				if r < sp.lo || r > sp.hi {
					out = append(out, span{r, r})
				}
			}
		}
	}
	return newSet(out)
}

const firstSurrogate, lastSurrogate = 0xD800, 0xDFFF

// writable moves the ends of spans off the surrogates, which UTF-8 cannot hold.
func (s set) writable() set {
	out := make(set, 0, len(s))
	for _, sp := range s {
		if !utf8.ValidRune(sp.lo) {
			sp.lo = lastSurrogate + 1
		}
		if !utf8.ValidRune(sp.hi) {
			sp.hi = firstSurrogate - 1
		}
		if sp.lo <= sp.hi {
			out = append(out, sp)
		}
	}
	return out
}

func (s set) appendTo(out []byte) []byte {
	if len(s) == 1 && s[0].lo == s[0].hi && utf8.ValidRune(s[0].lo) {
		return appendRune(out, s[0].lo, `\.+*?()|[]{}^`)
	}
	open, ifEmpty := "[", `[^\s\S]`
	if len(s) > 0 && s[len(s)-1].hi == unicode.MaxRune {
		s, open, ifEmpty = s.negate(), "[^", `[\s\S]`
	}
	s = s.writable()
	if len(s) == 0 {
		return append(out, ifEmpty...)
	}
	// No character is written twice, so Python sees no && or || to warn of.
	const special = `\[]^-`
	out = append(out, open...)
	for _, sp := range s {
		out = appendRune(out, sp.lo, special)
		if sp.hi > sp.lo+1 {
			out = append(out, '-')
		}
		if sp.hi > sp.lo {
			out = appendRune(out, sp.hi, special)
		}
	}
	return append(out, ']')
}

// appendRune writes a character above U+00FF as itself, since the three
// languages share no escape for it.
func appendRune(out []byte, r rune, special string) []byte {
	switch {
	case r >= '\t' && r <= '\r':
		return append(out, '\\', "tnvfr"[r-'\t'])
	case r == '$' || r <= 0xFF && !unicode.IsPrint(r):
		return fmt.Appendf(out, `\x%02x`, r)
	case r < utf8.RuneSelf && strings.IndexByte(special, byte(r)) >= 0:
		return append(out, '\\', byte(r))
	}
	return utf8.AppendRune(out, r)
}
