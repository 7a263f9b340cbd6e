package tree

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const noBreakSpace = "\u00a0"

// composeMended is compose for text whose spacing an editor or a web page may
// have changed.
func (b *builder) composeMended(text string) ([]*yaml.Node, error) {
	roots, err := compose(text)
	if strings.Contains(text, noBreakSpace) && (err != nil || slices.ContainsFunc(roots, swallowsStructure)) {
		mended, first := withPlainSpaces(text)
		if mendedRoots, mendedErr := compose(mended); mended != text && (mendedErr == nil || err != nil) {
			b.warn(first, codeSyntax, "no-break spaces, as copied from a web page, are read as plain spaces around keys; replace them in the file")
			text, roots, err = mended, mendedRoots, mendedErr
		}
	}
	if err != nil && strings.Contains(text, "\t") {
		return composeTabbed(text, err)
	}
	return roots, err
}

// swallowsStructure reports whether a no-break space made indentation, a dash
// or a key part of an unquoted scalar.
func swallowsStructure(y *yaml.Node) bool {
	for i, child := range y.Content {
		startsLine := y.Kind != yaml.MappingNode || i%2 == 0 || child.Line > y.Content[i-1].Line
		if startsLine && child.Style == 0 && strings.Contains(child.Value[:structureLength(child.Value)], noBreakSpace) || swallowsStructure(child) {
			return true
		}
	}
	return false
}

// withPlainSpaces replaces the no-break spaces that precede a line's value, and
// returns the place of the first.
func withPlainSpaces(text string) (mended string, first place) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		n := structureLength(line)
		if i := strings.Index(line[:n], noBreakSpace); i >= 0 && first.line == 0 {
			first = top.after(text[:out.Len()+i])
		}
		out.WriteString(strings.ReplaceAll(line[:n], noBreakSpace, " "))
		out.WriteString(line[n:])
	}
	return out.String(), first
}

// structureLength returns the length of a line's indentation, dashes and
// one-word key, with the spaces after them.
func structureLength(line string) int {
	const spaces = " \t" + noBreakSpace
	rest := strings.TrimLeft(line, "-"+spaces)
	if i := strings.IndexAny(rest, spaces); i > 0 && rest[i-1] == ':' {
		rest = strings.TrimLeft(rest[i:], spaces)
	}
	return len(line) - len(rest)
}

// composeTabbed reads text that failed with err and has tabs where YAML forbids
// them but their meaning is plain: on blank lines, or as the only indentation.
func composeTabbed(text string, err error) ([]*yaml.Node, error) {
	lines := strings.Split(text, "\n")
	changed, spaced := false, false
	for i, line := range lines {
		if indent := indentation(line); indent != line {
			spaced = spaced || strings.HasPrefix(indent, " ") && line[len(indent)] != '#'
		} else if strings.Contains(line, "\t") {
			lines[i], changed = "", true
		}
	}
	// A tab becomes two spaces, the width of "- ", which moves the line's columns.
	shifts := make(columnShifts, len(lines))
	for i, line := range lines {
		if rest := strings.TrimLeft(line, "\t"); !spaced && rest != line {
			shifts[i] = len(line) - len(rest)
			lines[i], changed = strings.Repeat("  ", shifts[i])+rest, true
		}
	}
	if !changed {
		return nil, err
	}
	roots, err := compose(strings.Join(lines, "\n"))
	if e, ok := errors.AsType[*yaml.LoadError](err); ok {
		e.Mark.Column -= shifts.of(e.Mark.Line)
		e.ContextMark.Column -= shifts.of(e.ContextMark.Line)
	}
	shifts.undo(roots)
	return roots, err
}

// columnShifts holds how far each line has moved to the right.
type columnShifts []int

func (s columnShifts) of(line int) int {
	if line < 1 || line > len(s) {
		return 0
	}
	return s[line-1]
}

func (s columnShifts) undo(nodes []*yaml.Node) {
	for _, y := range nodes {
		y.Column -= s.of(y.Line)
		s.undo(y.Content)
	}
}
