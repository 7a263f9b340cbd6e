package golang

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A comment is the lines of a doc comment, each with its slashes.
type comment []string

// say adds a paragraph of our own. Any of the source's text in it has been through inert.
func (c comment) say(paragraph string) comment {
	if len(c) > 0 {
		c = append(c, "//")
	}
	return append(c, "// "+strings.ReplaceAll(paragraph, "\n", "\n// "))
}

// quote adds the source's prose, in the syntax of Go's doc comments.
func (c comment) quote(text model.Text) comment {
	if text == "" {
		return c
	}
	inList := false
	for _, block := range text.PlainLinks().Blocks() {
		if len(c) > 0 && (!inList || block.Marker == "") {
			c = append(c, "//")
		}
		inList = block.Marker != ""
		for i, line := range block.Lines {
			c = append(c, strings.TrimRight("//"+indent(block, i)+inertLine(line, block.Code), " \t"))
		}
	}
	return c
}

func indent(block model.Block, line int) string {
	switch {
	case block.Code:
		return "\t"
	case block.Marker == "":
		return " "
	case line > 0:
		return "     "
	case block.Marker == "-":
		return "   - "
	}
	return "  " + block.Marker + " "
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

func (c comment) deprecated(is bool) comment {
	if is {
		return c.say("Deprecated: The API marks this as deprecated.")
	}
	return c
}

// above starts a declaration with the comment.
func (c comment) above(group *jen.Group) *jen.Statement {
	if len(c) > 0 {
		group.Comment(strings.Join(c, "\n"))
	}
	return group.Null()
}
