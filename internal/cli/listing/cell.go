package listing

import (
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
)

// oneLine returns text on one line, with nothing that could drive a terminal.
func oneLine(text string) string { return strings.Join(strings.Fields(console.Printable(text)), " ") }

// textWidth returns how many of a terminal's columns a cell takes.
func textWidth(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	const asEmoji = '\ufe0f' // widens the character before it
	switch kind := width.LookupRune(r).Kind(); {
	case r != asEmoji && unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// fit ends a cell with "…" if it is wider than columns.
func fit(text string, columns int) string {
	if textWidth(text) <= columns {
		return text
	}
	used := 0
	for i, r := range text {
		used += runeWidth(r)
		if used >= columns {
			return text[:i] + "…"
		}
	}
	return text
}

// gap is the space between two columns of a table.
const gap = 2

// printRow prints cells in columns of the given widths.
func printRow(w io.Writer, cells []string, widths []int) {
	var line strings.Builder
	for i, cell := range cells {
		cell = fit(cell, widths[i])
		line.WriteString(cell + strings.Repeat(" ", max(widths[i]-textWidth(cell), 0)+gap))
	}
	console.Printf(w, "%s\n", strings.TrimRight(line.String(), " "))
}
