package python

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// Text from a source is only ever written inside a string, never in a comment,
// so it cannot be a coding line or a directive to a checker.

// quote returns a string literal with nothing invisible in it.
func quote(s string) string {
	if !needsEscapes(s) {
		return `"` + s + `"`
	}
	literal := []byte{'"'}
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			literal = append(literal, '\\', byte(r))
		case r == '\n':
			literal = append(literal, `\n`...)
		case unicode.IsPrint(r):
			literal = append(literal, string(r)...)
		case r > 0xffff:
			literal = fmt.Appendf(literal, `\U%08x`, r)
		default:
			literal = fmt.Appendf(literal, `\u%04x`, r)
		}
	}
	return string(append(literal, '"'))
}

func needsEscapes(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool {
		return r == '"' || r == '\\' || r == unicode.ReplacementChar || !unicode.IsPrint(r)
	})
}

// A doc is the lines of a docstring.
type doc []string

// say adds a paragraph whose lines are already clean.
func (d doc) say(lines ...string) doc {
	if len(lines) == 0 || lines[0] == "" {
		return d
	}
	if len(d) > 0 {
		d = append(d, "")
	}
	return append(d, lines...)
}

// quote adds a source's text.
func (d doc) quote(text model.Text) doc {
	if text == "" {
		return d
	}
	inList := false
	for _, block := range text.Blocks() {
		lines := block.Lines
		if block.Code {
			lines = slices.Concat([]string{"```"}, lines, []string{"```"})
		} else if block.Marker != "" {
			lines = hang(block.Marker+" ", strings.Repeat(" ", len(block.Marker)+1), lines)
		}
		if inList && block.Marker != "" {
			d = append(d, lines...)
		} else {
			d = d.say(lines...)
		}
		inList = block.Marker != ""
	}
	return d
}

// hang puts first before the first line, and rest before the others.
func hang(first, rest string, lines []string) []string {
	hung := make([]string, len(lines))
	for i, line := range lines {
		hung[i], first = first+line, rest
	}
	return hung
}

func (d doc) deprecated(is bool) doc {
	if is {
		return d.say("Deprecated.")
	}
	return d
}

// render returns the docstring with an indent and a last line end, or "" if there is nothing to say.
func (d doc) render(indent string) string {
	if len(d) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(indent + `"""`)
	for i, line := range d {
		if i > 0 {
			text.WriteByte('\n')
			if line != "" {
				text.WriteString(indent)
			}
		}
		line = strings.ReplaceAll(strings.ReplaceAll(line, `\`, `\\`), `"""`, `\"\"\"`)
		text.WriteString(line)
	}
	if len(d) > 1 || strings.HasSuffix(d[0], `"`) {
		text.WriteString("\n" + indent)
	}
	text.WriteString("\"\"\"\n")
	return text.String()
}
