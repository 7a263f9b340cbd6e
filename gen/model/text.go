package model

import (
	"html"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text is prose as the source has it, usually Markdown or HTML. It must reach
// generated code only through its methods, which leave no character that is
// invisible or that ends a line in some language. What closes a comment or
// starts a directive is for each back end to escape.
type Text string

// A Block is a paragraph, an item of a list or a piece of code.
type Block struct {
	Code   bool
	Marker string   // an item's: "-" or a number such as "2."
	Lines  []string // only code has blank or indented ones
}

// width is the number of characters at which prose is wrapped.
const width = 96

// Line returns the text on one line.
func (t Text) Line() string {
	text := strings.TrimSpace(t.clean())
	if !strings.Contains(text, "\n") && !strings.Contains(text, "  ") {
		return text
	}
	return strings.Join(strings.Fields(text), " ")
}

// startsWith reports whether [Text.Line] does, at less cost for a long text that does not.
func (t Text) startsWith(line string) bool {
	if head := t[:min(len(t), len(line))]; head.isPlain() && head.Line() == string(head) && !strings.Contains(string(head), "&") {
		return string(head) == line // no later character can change these
	}
	return strings.HasPrefix(t.Line(), line)
}

// Markdown returns the text on one line, escaped so that Markdown shows it as it is.
func (t Text) Markdown() string {
	var escaped strings.Builder
	for _, r := range t.Line() {
		if strings.ContainsRune("\\`*_[]<>&|~#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// Sentence returns the text on one line, with a full stop if it ends in a word.
func (t Text) Sentence() Text {
	line := t.Line()
	if last, _ := utf8.DecodeLastRuneInString(line); line != "" && !isSymbol(last) {
		line += "."
	}
	return Text(line)
}

// Blocks returns the text's structure, with long lines of prose wrapped.
func (t Text) Blocks() (blocks []Block) {
	for line := range t.Lines() {
		if line.First {
			blocks = append(blocks, Block{Code: line.Code, Marker: line.Marker})
		}
		last := &blocks[len(blocks)-1]
		last.Lines = append(last.Lines, line.Text)
	}
	return blocks
}

// A Line is a line of a [Block].
type Line struct {
	Text   string
	Marker string // its block's
	Code   bool
	First  bool // of its block
	Apart  bool // it starts a block, other than an item that follows an item
}

// Lines yields the lines of [Text.Blocks], without the cost of holding them.
func (t Text) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) { splitLines(t.clean(), yield) }
}

func splitLines(text string, yield func(Line) bool) {
	var line Line
	open := false // whether the next line may continue the last block
	for text != "" {
		var prose string
		prose, text = cutLine(text)
		prose = strings.TrimSpace(prose)
		var code []string
		if isFence(prose) {
			code, text = cutCode(text)
			prose = ""
		}
		for i, written := range code {
			line = Line{Text: written, Code: true, First: i == 0, Apart: i == 0}
			if !yield(line) {
				return
			}
		}
		if marker, rest := cutMarker(prose); marker != "" || prose != "" && !open {
			line, prose = Line{Marker: marker, First: true, Apart: marker == "" || line.Marker == ""}, rest
		}
		for open = prose != ""; prose != ""; line.First, line.Apart = false, false {
			line.Text, prose = wrap(prose)
			if !yield(line) {
				return
			}
		}
	}
}

func cutLine(text string) (line, rest string) {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return text[:end], text[end+1:]
	}
	return text, ""
}

// notPlain is true of the bytes that [Text.clean] may have to change: all but visible ASCII, spaces and line feeds, and a tag's start.
var notPlain = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' && c != '\n' || c > '~' || c == '<'
	}
	return table
}()

func (t Text) isPlain() bool {
	for i := range len(t) {
		if notPlain[t[i]] {
			return false
		}
	}
	return true
}

func (t Text) clean() string {
	if t.isPlain() {
		return string(t)
	}
	text := strings.ReplaceAll(withoutHTML(string(t)), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r <= '~':
			return r
		case r == '\n' || r == '\r' || r == '\v' || r == '\f' || r == 0x85 || r == 0x2028 || r == 0x2029:
			return '\n'
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Cf, r): // a byte order mark, a change of direction
			return -1
		}
		return r // Map has replaced any invalid byte
	}, text)
}

func cutMarker(line string) (marker, rest string) {
	if line == "" || 'A' <= line[0] && line[0] <= 'z' {
		return "", line
	}
	first, rest, ok := strings.Cut(line, " ")
	switch number := strings.TrimLeft(first, "0123456789"); {
	case !ok:
	case first == "-" || first == "*" || first == "+" || first == "•":
		return "-", rest
	case number != first && len(first) <= 3 && (number == "." || number == ")"):
		return first[:len(first)-1] + ".", rest
	}
	return "", line
}

func isFence(line string) bool {
	info, ok := strings.CutPrefix(strings.TrimSpace(line), "```")
	return ok && !strings.Contains(strings.TrimLeft(info, "`"), "`")
}

// cutCode returns the lines before a closing fence, without their common indent
// or blank lines around them, and the text after it.
func cutCode(text string) (code []string, rest string) {
	indent, end := width, 0
	for text != "" {
		var line string
		if line, text = cutLine(text); isFence(line) {
			break
		}
		line = strings.TrimRight(line, " ")
		if line != "" {
			indent, end = min(indent, len(line)-len(strings.TrimLeft(line, " "))), len(code)+1
		}
		if end > 0 {
			code = append(code, line)
		}
	}
	for i, line := range code {
		code[i] = line[min(indent, len(line)):]
	}
	return code[:end], text
}

// wrap returns the words of text that fit on a line, and the others.
func wrap(text string) (line, rest string) {
	text = strings.TrimSpace(text)
	if len(text) <= width {
		return text, ""
	}
	cut := strings.LastIndexByte(text[:width+1], ' ')
	if cut < 0 {
		cut = strings.IndexByte(text, ' ')
	}
	if cut < 0 {
		return text, ""
	}
	return strings.TrimSpace(text[:cut]), text[cut:]
}

// withoutHTML rewrites the common tags of a description as Markdown. Anything
// else in angle brackets stays, since it is usually a placeholder: "Bearer <token>".
func withoutHTML(text string) string {
	if !strings.Contains(text, "</") && !strings.Contains(text, "<br") && !strings.Contains(text, "<p>") {
		return text
	}
	var out strings.Builder
	var link string
	for {
		start := strings.IndexAny(text, "<`")
		if start < 0 {
			return out.String() + html.UnescapeString(text)
		}
		out.WriteString(html.UnescapeString(text[:start]))
		text = text[start:]
		size := 1
		if text[0] == '`' { // a tag inside code is an example
			ticks := text[:len(text)-len(strings.TrimLeft(text, "`"))]
			size = len(ticks)
			if end := strings.Index(text[size:], ticks); end >= 0 {
				size += end + len(ticks)
			}
		} else if end := strings.IndexAny(text[1:], "<>") + 1; end > 0 && text[end] == '>' {
			if markdown, known := rewriteTag(text[1:end], &link); known {
				text = text[end+1:]
				if markdown == "\n- " { // an item's paragraph must not separate it from its marker
					text = strings.TrimPrefix(strings.TrimSpace(text), "<p>")
				}
				out.WriteString(markdown)
				continue
			}
		}
		out.WriteString(text[:size])
		text = text[size:]
	}
}

// rewriteTag keeps the target of an open link in link until the link is closed.
func rewriteTag(tag string, link *string) (markdown string, known bool) {
	name, attributes, _ := strings.Cut(tag, " ")
	name = strings.TrimSuffix(strings.ToLower(name), "/")
	switch name {
	case "li":
		return "\n- ", true
	case "a":
		_, target, _ := strings.Cut(attributes, `href="`)
		*link, _, _ = strings.Cut(target, `"`)
		if !strings.HasPrefix(*link, "http") {
			*link = ""
		}
		return "", true
	case "/a":
		if *link != "" {
			markdown, *link = " ("+html.UnescapeString(*link)+")", ""
		}
		return markdown, true
	}
	switch strings.TrimPrefix(name, "/") {
	case "p", "div", "ul", "ol", "dl", "note", "important", "h1", "h2", "h3", "h4":
		return "\n\n", true
	case "br", "dt", "dd":
		return "\n", true
	case "pre":
		return "\n```\n", true
	case "code", "tt":
		return "`", true
	case "b", "i", "em", "strong", "span", "li":
		return "", true
	}
	return "", false
}

// PlainLinks rewrites Markdown's "[text](url)" as "text (url)", for a language
// whose comments are not Markdown.
func (t Text) PlainLinks() Text {
	if !strings.Contains(string(t), "](http") {
		return t
	}
	var out strings.Builder
	out.Grow(len(t))
	text := string(t)
	for {
		before, after, found := strings.Cut(text, "](http")
		if !found {
			out.WriteString(text)
			return Text(out.String())
		}
		if open := strings.LastIndexByte(before, '['); open >= 0 {
			out.WriteString(before[:open])
			out.WriteString(before[open+1:])
			out.WriteString(" (http")
		} else {
			out.WriteString(before + "](http")
		}
		text = after
	}
}
