package python

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/gen/code"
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
		return r == '"' || r == '\\' || r < ' ' || r > '~' && (r == unicode.ReplacementChar || !unicode.IsPrint(r))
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
	const usualLine, fence = 48, "```"
	d = slices.Grow(d, 2+len(text)/usualLine)
	inCode := false
	for line := range text.Lines() {
		if line.First && inCode {
			d = append(d, fence)
		}
		if line.Apart && len(d) > 0 {
			d = append(d, "")
		}
		switch inCode = line.Code; {
		case line.Code && line.First:
			d = append(d, fence)
		case line.Marker != "" && line.First:
			line.Text = line.Marker + " " + line.Text
		case line.Marker != "":
			line.Text = strings.Repeat(" ", len(line.Marker)+1) + line.Text
		}
		d = append(d, line.Text)
	}
	if inCode {
		d = append(d, fence)
	}
	return d
}

func (d doc) deprecated(is bool) doc {
	if is {
		return d.say("Deprecated.")
	}
	return d
}

// render returns what [doc.writeTo] writes.
func (d doc) render(indent string) string {
	text := code.New()
	defer text.Free()
	d.writeTo(text, indent)
	return text.String()
}

// writeTo writes the docstring with an indent and a last line end, unless there is nothing to say.
func (d doc) writeTo(out *code.Buffer, indent string) {
	if len(d) == 0 {
		return
	}
	out.Add(indent, `"""`)
	for i, line := range d {
		if i > 0 {
			out.WriteByte('\n')
			if line != "" {
				out.WriteString(indent)
			}
		}
		if strings.Contains(line, `\`) || strings.Contains(line, `"""`) {
			line = strings.ReplaceAll(strings.ReplaceAll(line, `\`, `\\`), `"""`, `\"\"\"`)
		}
		out.WriteString(line)
	}
	if len(d) > 1 || strings.HasSuffix(d[0], `"`) {
		out.Add("\n", indent)
	}
	out.WriteString("\"\"\"\n")
}
