package golang

import (
	"bytes"
	doccomment "go/doc/comment"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen/code"
	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A comment is the text of a doc comment, without its slashes.
type comment struct {
	*code.Buffer
	irregular bool // it has more than paragraphs and plain lists, so gofmt may lay it out anew
	inList    bool
}

// paragraph leaves a blank line after what has been said.
func (c *comment) paragraph() {
	if c.Len() > 0 {
		c.irregular = c.irregular || c.mayEndInHeading()
		c.WriteByte('\n')
	}
}

// mayEndInHeading reports whether the last paragraph is a line that gofmt could take for a heading, if more follows.
func (c *comment) mayEndInHeading() bool {
	text := c.Bytes()[:c.Len()-1]
	if last, _ := utf8.DecodeLastRune(text); !unicode.IsLetter(last) && !unicode.IsDigit(last) {
		return false
	}
	start := bytes.LastIndexByte(text, '\n')
	return start > 0 && text[start-1] == '\n'
}

// say adds a paragraph of our own. Any of the source's text in it has been through inert.
func (c *comment) say(pieces ...string) *comment {
	c.paragraph()
	c.inList = false
	return c.also(pieces...)
}

// also adds a line to our last paragraph.
func (c *comment) also(pieces ...string) *comment {
	c.Add(pieces...)
	c.Truncate(len(bytes.TrimRight(c.Bytes(), " ")))
	c.WriteByte('\n')
	return c
}

// quote adds the source's prose, in the syntax of Go's doc comments.
func (c *comment) quote(text model.Text) *comment {
	if text == "" {
		return c
	}
	for line := range text.PlainLinks().Lines() {
		c.irregular = c.irregular || !c.isRegular(line)
		if line.Apart {
			c.paragraph()
		}
		if c.inList = line.Marker != ""; line.Text == "" {
			c.Line()
		} else {
			c.also(indent(line), inertLine(line.Text, line.Code))
		}
	}
	return c
}

// isRegular reports whether line is sure to be read as what it is: prose, or a part of an item in a list of bullets.
func (c *comment) isRegular(line model.Line) bool {
	switch {
	case line.Code:
		return false
	case line.Marker == "":
		return line.Text[0] != '#' && line.Text[0] != '}'
	case line.First:
		return line.Marker == "-" && c.Len() > 0 && (!line.Apart || !c.inList)
	}
	return 'A' <= line.Text[0] && line.Text[0] <= 'z' // and so is no marker
}

func indent(line model.Line) string {
	switch {
	case line.Code:
		return "\t"
	case line.Marker == "":
		return ""
	case !line.First:
		return "    "
	case line.Marker == "-":
		return "  - "
	}
	return " " + line.Marker + " "
}

// inertLine changes a line that a Go tool would otherwise act on.
func inertLine(line string, code bool) string {
	line = strings.ReplaceAll(line, "+build", "+ build") // gofmt would make it a build constraint
	if strings.Contains(line, "://") {
		line = strings.ReplaceAll(line, "]: ", "] ") // and move a link's definition to the end
	}
	if !code {
		// gofmt would make curly quotes of these.
		line = strings.ReplaceAll(line, "''", `""`)
		for strings.Contains(line, "``") {
			line = strings.ReplaceAll(line, "``", "`")
		}
	}
	text := strings.TrimLeft(line, "/ ")
	margin := line[:len(line)-len(text)]
	if rest, ok := strings.CutPrefix(text, "Deprecated:"); ok {
		return margin + "Deprecated -" + rest
	}
	if first, rest, _ := strings.Cut(text, " "); isDirective(first) {
		return margin + `"` + first + `" ` + rest
	}
	return line
}

func isDirective(word string) bool {
	return strings.HasPrefix(word, "go:") || strings.HasPrefix(word, "lint:") || strings.HasPrefix(word, "nolint")
}

// inert returns the source's text as it may stand inside a line of ours.
func inert(text string) string { return inertLine(model.Text(text).Line(), false) }

func (c *comment) deprecated(is bool) *comment {
	if is {
		return c.say("Deprecated: The API marks this as deprecated.")
	}
	return c
}

// formatted lays the comment out as gofmt does above a declaration.
func (c *comment) formatted() *comment {
	if c.irregular {
		text := new(doccomment.Printer).Comment(new(doccomment.Parser).Parse(c.String()))
		c.Reset()
		c.Write(text)
	}
	return c
}

// writeTo writes each line after start, which ends in the slashes.
func (c *comment) writeTo(out *code.Buffer, start string) {
	for line := range bytes.Lines(c.Bytes()) {
		out.WriteString(start)
		if line[0] != '\n' && line[0] != '\t' {
			out.WriteByte(' ')
		}
		out.Write(line)
	}
}
