package typescript

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen/code"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A source is TypeScript in the making. A document's text reaches it only
// through quote, template or a comment.
type source code.Buffer

func (s *source) line(pieces ...string) { (*code.Buffer)(s).Line(pieces...) }

func (s *source) add(pieces ...string) { (*code.Buffer)(s).Add(pieces...) }

// take writes the text of a source from [code.New], which is then free.
func (s *source) take(part *source) { (*code.Buffer)(s).Take((*code.Buffer)(part)) }

// spill keeps a large module from being whole in memory. It belongs between lines.
func (s *source) spill() { (*code.Buffer)(s).Spill() }

// quote returns a string literal. JSON allows two characters that end a line in JavaScript.
func quote(text string) string {
	return escapeLineEnds(string(ir.ValueOf(text)))
}

const lineEndStart = "\xe2\x80" // of both

func escapeLineEnds(text string) string {
	if !strings.Contains(text, lineEndStart) {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\u2028", `\u2028`), "\u2029", `\u2029`)
}

// template returns a literal for JSON text, whose quotes and lines it leaves readable.
func template[Text ~string](json Text) string { return "`" + escapeTemplate(string(json)) + "`" }

// inTemplate writes JSON text between the backticks of a template.
func (s *source) inTemplate(json []byte) {
	for _, special := range [...]string{`\`, "`", "${", lineEndStart} {
		if bytes.Contains(json, []byte(special)) {
			s.WriteString(escapeTemplate(string(json)))
			return
		}
	}
	s.Write(json)
}

func escapeTemplate(text string) string {
	text = strings.ReplaceAll(text, `\`, `\\`)
	return escapeLineEnds(strings.ReplaceAll(strings.ReplaceAll(text, "`", "\\`"), "${", `\${`))
}

// array returns a literal with the expression that write makes of each item.
func array(items []string, write func(string) string) string {
	return "[" + joinEach(items, write, ", ") + "]"
}

func joinEach(items []string, write func(string) string, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = write(item)
	}
	return strings.Join(texts, separator)
}

// A comment is the lines of a doc comment.
type comment []string

// say adds a paragraph of our own. Any of the document's text in it has been through commentText.
func (c comment) say(lines ...string) comment {
	if len(c) > 0 {
		c = append(c, "")
	}
	return append(c, lines...)
}

// quote adds the document's prose, as Markdown.
func (c comment) quote(text model.Text) comment {
	if text == "" {
		return c
	}
	const usualLine = 48
	c = slices.Grow(c, 2+len(text)/usualLine)
	for line := range text.Lines() {
		if line.Apart {
			c = c.say()
		}
		c = append(c, escapeComment(indented(line)))
	}
	return c
}

func indented(line model.Line) string {
	switch {
	case line.Code && line.Text != "":
		return "    " + line.Text
	case line.Marker != "" && line.First:
		return line.Marker + " " + line.Text
	case line.Marker != "":
		return "  " + line.Text
	}
	return line.Text
}

func (c comment) deprecated(is bool) comment {
	if is {
		return c.say("@deprecated")
	}
	return c
}

// Bundlers act on these wherever they stand in a comment.
var annotations = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("__PURE__", `_\_PURE__`, "__NO_SIDE_EFFECTS__", `_\_NO_SIDE_EFFECTS__`)
})

// escapeComment escapes, in Markdown's way, what would end a comment or be read as a tag or a directive.
func escapeComment(line string) string {
	if strings.Contains(line, "*") {
		line = strings.ReplaceAll(line, "*/", `*\/`)
	}
	if strings.Contains(line, "__") {
		line = annotations().Replace(line)
	}
	if !strings.Contains(line, "@") {
		return line
	}
	var out strings.Builder
	for i := range len(line) {
		// A tag cannot start inside a word, as in an address, or right after a backtick.
		if line[i] == '@' && (i == 0 || !isWordByte(line[i-1]) && line[i-1] != '`') {
			out.WriteByte('\\')
		}
		out.WriteByte(line[i])
	}
	return out.String()
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
}

// commentText returns the document's text as it may stand inside a line of a comment.
func commentText(text string) string { return escapeComment(model.Text(text).Line()) }

func (s *source) comment(indent string, c comment) {
	switch len(c) {
	case 0:
	case 1:
		s.line(indent, "/** ", c[0], " */")
	default:
		s.line(indent, "/**")
		for _, line := range c {
			if line == "" {
				s.line(indent, " *")
			} else {
				s.line(indent, " * ", line)
			}
		}
		s.line(indent, " */")
	}
}
