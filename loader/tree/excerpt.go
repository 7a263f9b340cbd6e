package tree

import (
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Lines holds a file's text, decoded as [Parse] decodes it, to quote from.
type Lines []string

// SplitLines returns the lines of a file, and none if it is not text.
func SplitLines(data []byte) Lines {
	text, _ := Decode("", data)
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// Excerpt returns the line of a position, safe to print on a terminal, and the
// number of characters in it that precede the position. A long line is cut
// around the position. The text is empty if there is no such line.
func (l Lines) Excerpt(at ir.Position) (text string, before int) {
	const width, ellipsis = 120, "..."
	if at.Line < 1 || at.Line > len(l) {
		return "", 0
	}
	before = max(at.Column-1, 0)
	var out []rune
	skip := 0
	if before > width*3/4 {
		skip = before - width/2
		out, before = []rune(ellipsis), len(ellipsis)+width/2
	}
	for _, r := range l[at.Line-1] {
		if skip--; skip >= 0 {
			continue
		}
		if len(out) == width {
			return string(out) + ellipsis, before
		}
		out = append(out, printable(r))
	}
	return string(out), min(before, len(out))
}

func printable(r rune) rune {
	switch {
	case r == '\t':
		return ' '
	case unicode.IsGraphic(r):
		return r
	}
	return unicode.ReplacementChar
}
