package tree

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"
)

// yamlFault turns the library's error into a place, a cause and a remedy.
func yamlFault(text string, err error) *fault {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return syntax(top, "this is not valid YAML (%v); check that it is the right file", err)
	}
	at := place{int32(max(e.Mark.Line, 1)), int32(max(e.Mark.Column, 1))}
	opened := place{int32(e.ContextMark.Line), int32(e.ContextMark.Column)}
	atEnd := isEnd(text, at)
	switch {
	case strings.Contains(e.Message, "max depth"):
		return tooDeep(at)
	case strings.Contains(e.ContextMsg, "quoted scalar") && strings.Contains(e.Message, "end of stream"):
		return cutOff(text, "string", opened)
	case strings.Contains(e.ContextMsg, "flow") && atEnd:
		return cutOff(text, "bracket", opened)
	case strings.Contains(e.ContextMsg, "simple key") && atEnd && !strings.HasSuffix(text, "\n"):
		return syntax(opened, `the text looks cut off: it ends in a key that has no ":"; get a complete copy, or finish the line`)
	case strings.Contains(e.ContextMsg, "simple key"):
		return syntax(opened, `this line has no ": " after its key; add it, or indent the line further if it continues a text`)
	case strings.Contains(indentation(lineAt(text, at.line)), "\t") && strings.Contains(text, "\n "):
		return syntax(at, "this line is indented with a tab and others with spaces, so its level is unclear; indent it with spaces")
	}
	return syntax(at, "%s", yamlAdvice(e, opened))
}

func yamlAdvice(e *yaml.LoadError, opened place) string {
	switch {
	case strings.Contains(e.Message, "mapping values are not allowed"):
		return `": " cannot stand here; put a text that holds it in quotes, or line this key up with its neighbors`
	case strings.Contains(e.Message, "unknown anchor"):
		return `this alias names no anchor above it; define the anchor with "&", or put a text that starts with "*" in quotes`
	case strings.Contains(e.Message, "cannot start any token"):
		return "a value cannot start with this character; put it in quotes"
	case strings.Contains(e.Message, "escape") || strings.Contains(e.Message, "hexadecimal"):
		return `this backslash starts no YAML escape; write \\ for a backslash itself, or use single quotes`
	case strings.Contains(e.ContextMsg, "flow"):
		return "something is missing or stray here, inside the bracket that opens at " + opened.String() + "; add a comma or the closing bracket, or put the text in quotes"
	case strings.Contains(e.ContextMsg, "block mapping") || strings.Contains(e.ContextMsg, "block collection"):
		return "this does not fit into the block that starts at " + opened.String() + "; check its indentation, and the quotes before it"
	}
	return "this is not valid YAML (" + e.Message + "); check the indentation, and put text with special characters in quotes"
}

// isEnd reports whether only space follows at.
func isEnd(text string, at place) bool {
	end := top.after(strings.TrimRight(text, " \t\n"))
	return at.line > end.line || at.line == end.line && at.column >= end.column
}

func lineAt(text string, number int32) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}

func indentation(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
