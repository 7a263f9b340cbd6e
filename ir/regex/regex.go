// Package regex translates ECMA-262 patterns into a subset that Go's regexp,
// JavaScript with the u flag and Python with re.ASCII all read alike.
//
// A pattern is read by code points, as the u flag reads it, but with the
// leniency of Annex B and with those forms of other dialects whose meaning is
// plain. Where dialects disagree it is refused rather than guessed at, because
// a wrong guess would stop a valid call.
package regex

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
)

const (
	maxRepeat = 1000    // RE2's limit
	maxDepth  = 100     // Python's parser recurses
	maxLength = 1 << 18 // of a translation, in which \p{L} takes 4 KB
	unbounded = -1
)

var errTooLarge = errors.New("it is too large")

type op uint8

const (
	opSet op = iota
	opAssert
	opConcat
	opAlternate
	opRepeat
)

type node struct {
	op       op
	set      set    // opSet
	text     string // opAssert
	subs     []*node
	min, max int // opRepeat
}

// Translate returns a portable pattern that finds a match in the same texts as
// ecma. In it `$` is always the end of the text.
// Groups capture nothing and repeats are greedy.
//
// The text of an error completes "the pattern is left to the server because".
func Translate(ecma string) (string, error) {
	if !utf8.ValidString(ecma) {
		return "", errors.New("it is not valid UTF-8")
	}
	tree, err := parse(ecma)
	if err != nil {
		return "", err
	}
	out := tree.appendTo(make([]byte, 0, 2*len(ecma)))
	if len(out) > maxLength {
		return "", errTooLarge
	}
	portable := string(out)
	if strings.Contains(portable, "{") {
		if err := checkRepeats(portable); err != nil {
			return "", err
		}
	}
	return portable, nil
}

// checkRepeats asks Go, whose limits on counted repeats are the strictest.
func checkRepeats(portable string) error {
	_, err := syntax.Parse(portable, syntax.Perl)
	if bad, ok := errtype.As[*syntax.Error](err); ok && bad.Code == syntax.ErrInvalidRepeatSize {
		return fmt.Errorf("its nested repeats multiply to over %d, which RE2 cannot express", maxRepeat)
	}
	if err != nil {
		return errTooLarge
	}
	return nil
}

func (n *node) appendTo(out []byte) []byte {
	switch n.op {
	case opSet:
		return n.set.appendTo(out)
	case opAssert:
		return append(out, n.text...)
	case opRepeat:
		return n.appendCount(n.subs[0].appendGroup(out, n.subs[0].op != opSet))
	}
	for i, sub := range n.subs {
		if i > 0 && n.op == opAlternate {
			out = append(out, '|')
		}
		out = sub.appendGroup(out, n.op == opConcat && sub.op == opAlternate)
	}
	return out
}

func (n *node) appendGroup(out []byte, grouped bool) []byte {
	if !grouped {
		return n.appendTo(out)
	}
	return append(n.appendTo(append(out, "(?:"...)), ')')
}

func (n *node) appendCount(out []byte) []byte {
	switch [2]int{n.min, n.max} {
	case [2]int{0, unbounded}:
		return append(out, '*')
	case [2]int{1, unbounded}:
		return append(out, '+')
	case [2]int{0, 1}:
		return append(out, '?')
	}
	out = strconv.AppendInt(append(out, '{'), int64(n.min), 10)
	if n.max != n.min {
		out = append(out, ',')
	}
	if n.max > n.min {
		out = strconv.AppendInt(out, int64(n.max), 10)
	}
	return append(out, '}')
}
