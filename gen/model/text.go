package model

import (
	"html"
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
func (t Text) Line() string { return strings.Join(strings.Fields(t.clean()), " ") }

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
func (t Text) Blocks() []Block {
	var blocks []Block
	open := false // whether the next line may continue the last block
	for lines := strings.Split(t.clean(), "\n"); len(lines) > 0; {
		line := strings.TrimSpace(lines[0])
		lines = lines[1:]
		marker, rest := cutMarker(line)
		switch {
		case line == "":
			open = false
		case isFence(line):
			code, after := cutCode(lines)
			if len(code) > 0 {
				blocks = append(blocks, Block{Code: true, Lines: code})
			}
			lines, open = after, false
		case open && marker == "":
			last := &blocks[len(blocks)-1]
			last.Lines = wrap(last.Lines, line)
		default:
			blocks, open = append(blocks, Block{Marker: marker, Lines: wrap(nil, rest)}), true
		}
	}
	return blocks
}

func (t Text) clean() string {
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
// or blank lines around them, and the lines after it.
func cutCode(lines []string) (code, rest []string) {
	indent, end := width, 0
	for len(lines) > 0 && !isFence(lines[0]) {
		line := strings.TrimRight(lines[0], " ")
		lines = lines[1:]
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
	return code[:end], lines[min(1, len(lines)):]
}

// wrap appends the words of text to lines, starting a new one.
func wrap(lines []string, text string) []string {
	text = strings.TrimSpace(text)
	for len(text) > width {
		cut := strings.LastIndexByte(text[:width+1], ' ')
		if cut < 0 {
			cut = strings.IndexByte(text, ' ')
		}
		if cut < 0 {
			break
		}
		lines, text = append(lines, strings.TrimSpace(text[:cut])), strings.TrimSpace(text[cut:])
	}
	return append(lines, text)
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
	var out strings.Builder
	text := string(t)
	for {
		before, after, found := strings.Cut(text, "](http")
		if !found {
			return Text(out.String() + text)
		}
		if open := strings.LastIndexByte(before, '['); open >= 0 {
			out.WriteString(before[:open] + before[open+1:] + " (http")
		} else {
			out.WriteString(before + "](http")
		}
		text = after
	}
}
