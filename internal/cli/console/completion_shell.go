package console

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

// A commandLine is the text before the cursor, as a shell would split it. Nothing in it is run.
type commandLine struct {
	words []string // the last is the one that is being typed, and may be empty
	quote rune     // that the last word has left open, or 0
}

// splitLine removes quotes and backslashes, and expands ~/ and variables in all but the last word.
func splitLine(text string) commandLine {
	var line commandLine
	var word strings.Builder
	var begun, escaped, literal bool
	for _, c := range strings.ReplaceAll(text, "\\\n", "") {
		switch {
		case escaped:
			if line.quote == '"' && !strings.ContainsRune("$`\"\\", c) {
				word.WriteByte('\\')
			}
			word.WriteRune(c)
			escaped, literal = false, literal || c == '$'
		case c == '\\' && line.quote != '\'':
			escaped = true
		case c == line.quote:
			line.quote = 0
		case line.quote == 0 && (c == '\'' || c == '"'):
			line.quote, literal = c, literal || c == '\''
		case line.quote == 0 && strings.ContainsRune(" \t\n", c):
			if begun {
				line.words = append(line.words, expand(word.String(), literal))
			}
			word.Reset()
			begun, literal = false, false
			continue
		default:
			word.WriteRune(c)
		}
		begun = true
	}
	line.words = append(line.words, word.String())
	return line
}

func expand(word string, literal bool) string {
	if literal {
		return word
	}
	if strings.HasPrefix(word, "~/") {
		word = "${HOME}" + word[1:]
	}
	return os.ExpandEnv(word)
}

// shellMark matches a character that a shell might not take for text.
var shellMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\pL\pN\pM_.,/=@:+%-]`) })

// forBash returns what bash is to insert for a candidate, since it quotes nothing itself.
// It replaces only the end of the word, after any "=" or ":", which is given as it was typed.
func (line commandLine) forBash(candidate, replaced string) (string, bool) {
	if line.quote == 0 {
		replaced = strings.Join(splitLine(replaced).words, " ")
	}
	kept, ok := strings.CutSuffix(line.words[len(line.words)-1], replaced)
	text := candidate[len(kept):]
	switch line.quote {
	case '\'':
		return text, ok && !strings.Contains(text, "'")
	case '"':
		return text, ok && !strings.ContainsAny(text, "$`\"\\!")
	}
	return shellMark().ReplaceAllString(text, `\$0`), ok
}
