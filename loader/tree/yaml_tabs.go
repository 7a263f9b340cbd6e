package tree

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"
)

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
