package tree

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
)

const noBreakSpace = "\u00a0"

// composeLenient is compose for text whose spacing an editor or a web page may
// have changed.
func (b *builder) composeLenient(text string) ([]*yaml.Node, error) {
	roots, err := compose(text)
	if strings.Contains(text, noBreakSpace) && (err != nil || slices.ContainsFunc(roots, hidesStructure)) {
		repaired, first := withPlainSpaces(text)
		if repairedRoots, repairedErr := compose(repaired); repaired != text && (repairedErr == nil || err != nil) {
			b.warn(first, codeSyntax, "no-break spaces, as copied from a web page, are read as plain spaces around keys; replace them in the file")
			text, roots, err = repaired, repairedRoots, repairedErr
		}
	}
	if err != nil && strings.Contains(text, "\t") {
		return composeTabbed(text, err)
	}
	return roots, err
}

// hidesStructure reports whether a no-break space made indentation, a dash
// or a key part of an unquoted scalar.
func hidesStructure(y *yaml.Node) bool {
	for i, child := range y.Content {
		startsLine := y.Kind != yaml.MappingNode || i%2 == 0 || child.Line > y.Content[i-1].Line
		if startsLine && child.Style == 0 && strings.Contains(child.Value[:structureLength(child.Value)], noBreakSpace) || hidesStructure(child) {
			return true
		}
	}
	return false
}

// withPlainSpaces replaces the no-break spaces that precede a line's value, and
// returns the position of the first.
func withPlainSpaces(text string) (repaired string, first position) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		n := structureLength(line)
		if i := strings.Index(line[:n], noBreakSpace); i >= 0 && first.line == 0 {
			first = fileStart.after(text[:out.Len()+i])
		}
		out.WriteString(strings.ReplaceAll(line[:n], noBreakSpace, " "))
		out.WriteString(line[n:])
	}
	return out.String(), first
}

// structureLength returns the length of a line's indentation, dashes and
// one-word key, with the spaces after them.
func structureLength(line string) int {
	const spaces = " \t" + noBreakSpace
	rest := strings.TrimLeft(line, "-"+spaces)
	if i := strings.IndexAny(rest, spaces); i > 0 && rest[i-1] == ':' {
		rest = strings.TrimLeft(rest[i:], spaces)
	}
	return len(line) - len(rest)
}

// composeTabbed reads text that failed with err and has tabs where YAML forbids
// them but their meaning is plain: on blank lines, or as the only indentation.
func composeTabbed(text string, err error) ([]*yaml.Node, error) {
	lines := strings.Split(text, "\n")
	changed, spaced := false, false
	for i, line := range lines {
		if indent := indentation(line); indent != line {
			spaced = spaced || strings.HasPrefix(indent, " ") && line[len(indent)] != '#'
		} else if strings.Contains(line, "\t") {
			lines[i], changed = "", true
		}
	}
	// A tab becomes two spaces, the width of "- ", which moves the line's columns.
	shifts := make(columnShifts, len(lines))
	for i, line := range lines {
		if rest := strings.TrimLeft(line, "\t"); !spaced && rest != line {
			shifts[i] = len(line) - len(rest)
			lines[i], changed = strings.Repeat("  ", shifts[i])+rest, true
		}
	}
	if !changed {
		return nil, err
	}
	roots, err := compose(strings.Join(lines, "\n"))
	if e, ok := errtype.As[*yaml.LoadError](err); ok {
		e.Mark.Column -= shifts.of(e.Mark.Line)
		e.ContextMark.Column -= shifts.of(e.ContextMark.Line)
	}
	shifts.undo(roots)
	return roots, err
}

// columnShifts holds how far each line has moved to the right.
type columnShifts []int

func (s columnShifts) of(line int) int {
	if line < 1 || line > len(s) {
		return 0
	}
	return s[line-1]
}

func (s columnShifts) undo(nodes []*yaml.Node) {
	for _, y := range nodes {
		y.Column -= s.of(y.Line)
		s.undo(y.Content)
	}
}

// A mask hides from the YAML library what real files hold and it refuses or
// misreads: control characters, the line separators of YAML 1.1, and JSON's
// escapes for a slash and for surrogate pairs. Each such character, or the
// backslash of such an escape, gives way to one private-use character, so that
// positions hold. A mask maps those back.
type mask map[rune]rune

const firstPlaceholder = 0xF0000

func applyMask(text string) (string, mask) {
	start := nextHidden(text)
	if start < 0 {
		return text, nil
	}
	m, placeholders, taken, next := mask{}, map[rune]rune{}, privateRunes(text), rune(firstPlaceholder)
	var out strings.Builder
	out.Grow(len(text))
	for ; start >= 0; start = nextHidden(text) {
		r, size := utf8.DecodeRuneInString(text[start:])
		if placeholders[r] == 0 {
			for taken[next] {
				next++
			}
			placeholders[r], m[next], taken[next] = next, r, true
		}
		out.WriteString(text[:start])
		out.WriteRune(placeholders[r])
		text = text[start+size:]
	}
	out.WriteString(text)
	return out.String(), m
}

// nextHidden returns the offset of the first character to hide, or -1.
func nextHidden(text string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			rest := text[i:]
			if unit, _ := codeUnit(rest); 0xD800 <= unit && unit <= 0xDFFF || hasAnyPrefix(rest, `\/`, `\'`) {
				return i
			}
			if strings.HasPrefix(rest, `\\`) {
				i++
			}
		case ' ' <= c && c <= '~' || c == '\n' || c == '\t':
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			if r < 0xA0 || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r) {
				return i
			}
			i += size - 1
		}
	}
	return -1
}

// privateRunes returns the possible placeholders that text uses itself.
func privateRunes(text string) map[rune]bool {
	const escapeLength = len(`\U00000000`)
	taken := map[rune]bool{}
	for i, r := range text {
		if r == '\\' && strings.HasPrefix(text[i:], `\U`) && i+escapeLength <= len(text) {
			code, _ := strconv.ParseInt(text[i+2:i+escapeLength], 16, 32)
			r = rune(code)
		}
		if r >= firstPlaceholder {
			taken[r] = true
		}
	}
	return taken
}

// restore returns a scalar's text as it was before masking. Escapes count only between double quotes.
func (m mask) restore(text string, doubleQuoted bool) string {
	if m == nil || !strings.ContainsFunc(text, func(r rune) bool { return r >= firstPlaceholder }) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if hidden, ok := m[r]; ok {
			r = hidden
			if r == '\\' && doubleQuoted {
				r, size = maskedEscape(text[:size], text[size:])
			}
		}
		out.WriteRune(r)
		text = text[size:]
	}
	return out.String()
}

// maskedEscape decodes the escape whose backslash is placeholder and which goes on in
// rest, and returns its size in the masked text.
func maskedEscape(placeholder, rest string) (rune, int) {
	const longestPair = 2*unitLength + utf8.UTFMax
	r, size := escape(`\` + strings.Replace(rest[:min(len(rest), longestPair)], placeholder, `\`, 1))
	backslashes := 1
	if size > unitLength {
		backslashes = 2
	}
	return r, max(size, 1) + backslashes*(len(placeholder)-1)
}
