package skill

import (
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// inert returns text that is safe inside a line of SKILL.md, cut to about size
// characters. Hosts run, substitute or attach what follows "!", "$" and "@",
// whatever Markdown's escapes say, and end front matter at any "---", so only
// words and plain punctuation pass.
func inert(text string, size int) string {
	kept := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(".,;:'’()/+%?-、。", r) {
			return r
		}
		return ' '
	}, model.Text(text).Line())
	for strings.Contains(kept, "--") {
		kept = strings.ReplaceAll(kept, "--", "-")
	}
	return shorten(strings.Join(strings.Fields(kept), " "), size)
}

// shorten cuts text to at most size characters, after a sentence or a word if it can.
func shorten(text string, size int) string {
	runes := []rune(text)
	if len(runes) <= size {
		return text
	}
	text = string(runes[:size-len("...")])
	if end := strings.LastIndex(text, ". "); end > len(text)/3 {
		return text[:end+1]
	}
	if end := strings.LastIndexByte(text, ' '); end > len(text)/2 {
		text = text[:end]
	}
	return text + "..."
}

// isPlain reports whether a name can stand as it is in a shell command and in SKILL.md.
func isPlain(name string) bool {
	return name != "" && name[0] != '-' && !strings.Contains(name, "--") && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/:", r)
	})
}

// code returns a name as a code span that it cannot leave.
func code(name string) string {
	return "`" + strings.Map(func(r rune) rune {
		if r == '`' || !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, name) + "`"
}

// markdown returns prose for a line of a reference page.
func markdown(text string, size int) string {
	return model.Text(shorten(model.Text(text).Line(), size)).Markdown()
}
