package model

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text is prose as the source has it, usually Markdown or HTML. It must reach
// generated code only through its methods, which leave no character that is
// invisible or that ends a line in some language. What closes a comment or
// starts a directive is for each back end to disarm.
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
			var code []string
			if code, lines = cutCode(lines); len(code) > 0 {
				blocks = append(blocks, Block{Code: true, Lines: code})
			}
			open = false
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
			if cut = strings.IndexByte(text, ' '); cut < 0 {
				break
			}
		}
		lines, text = append(lines, strings.TrimSpace(text[:cut])), strings.TrimSpace(text[cut:])
	}
	return append(lines, text)
}
