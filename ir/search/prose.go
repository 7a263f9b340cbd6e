package search

import (
	"cmp"
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
)

const maxSummary = 160

// Summary returns one short line that says what t does: its summary, or else
// the first sentence of its description.
func Summary(t ir.Target) string {
	text := cmp.Or(t.Binding.Summary, t.Action.Summary)
	if text == "" {
		text, _ = firstSentence(prose(description(t), 2*maxSummary))
	} else {
		text = prose(text, 2*maxSummary)
	}
	if utf8.RuneCountInString(text) > maxSummary {
		return strings.TrimSpace(string([]rune(text)[:maxSummary-3])) + "..."
	}
	return text
}

func description(t ir.Target) string { return cmp.Or(t.Binding.Description, t.Action.Description) }

// prose returns the first size bytes or so of Markdown or HTML as one line,
// without tags, the addresses of links, and quoted notices.
func prose(text string, size int) string {
	var out strings.Builder
	out.Grow(min(len(text), size+size/8))
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, ">") {
			continue
		}
		for word := range strings.FieldsFuncSeq(withoutMarkup(line), isBlank) {
			if out.Len() >= size {
				return out.String()
			} else if out.Len() > 0 {
				out.WriteByte(' ')
			}
			out.WriteString(word)
		}
	}
	return out.String()
}

func isBlank(r rune) bool { return r <= ' ' || r > '~' && !unicode.IsPrint(r) }

func withoutMarkup(line string) string {
	var out strings.Builder
	for {
		i := strings.IndexAny(line, "<[]")
		if i < 0 {
			break
		}
		out.WriteString(line[:i])
		rest, length := line[i:], 0
		switch {
		case strings.HasPrefix(rest, "]("):
			length = strings.IndexByte(rest, ')') + 1
		case rest[0] == '[' && strings.Contains(rest[:min(len(rest), 200)], "]("):
			length = 1
		case rest[0] == '<' && len(rest) > 1 && (rest[1] == '/' || unicode.IsLetter(rune(rest[1]))):
			length = strings.IndexByte(rest, '>') + 1
		}
		if length == 0 {
			out.WriteByte(rest[0])
		}
		line = rest[max(length, 1):]
	}
	if out.Len() > 0 {
		line = out.String() + line
	}
	return html.UnescapeString(line)
}

func firstSentence(text string) (first, rest string) {
	if i := strings.Index(text, ". "); i >= 0 {
		return text[:i+1], text[i+2:]
	}
	return text, ""
}
