package mcp

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode"
)

// markup matches what costs a model tokens and tells it nothing: the target of a link, and HTML's layout.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[([^\[\]]*)\]\([^()\s]*\)|(?i:</?(?:a|b|br|code|div|em|i|li|ol|p|span|strong|ul)(?:\s[^<>]*)?/?>)`)
})

// Shorten returns a source's text on one line of at most limit bytes, without
// markup or characters that a person reviewing it would not see.
func Shorten(text string, limit int) string {
	const ellipsis = "…"
	if limit <= len(ellipsis) {
		return ""
	}
	if strings.Contains(text, "](") || strings.Contains(text, "<") {
		text = markup().ReplaceAllString(strings.ReplaceAll(text, "><", "> <"), "$1")
	}
	text = strings.Join(strings.Fields(strings.Map(visible, text)), " ")
	if len(text) <= limit {
		return text
	}
	text = strings.ToValidUTF8(text[:limit-len(ellipsis)], "")
	if end := strings.LastIndex(text, ". "); end > limit/2 {
		return text[:end+1]
	}
	if end := strings.LastIndexByte(text, ' '); end > limit/2 {
		text = text[:end]
	}
	return text + ellipsis
}

func visible(r rune) rune {
	if !unicode.IsSpace(r) && unicode.In(r, unicode.Cc, unicode.Cf) && !unicode.Is(unicode.Join_Control, r) {
		return -1
	}
	return r
}

// dialect matches what regular expression engines disagree on: most escaped letters,
// special groups, a class as the end of a range, and a class that is empty.
var dialect = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\[^dswDSW[:punct:]]|\(\?[^:]|\\[dswDSW]-[^\]]|[^\[]-\\[dswDSW]|\[\^?\]`)
})

// isPlainPattern reports whether any host can compile a pattern. One that cannot refuses the whole tool.
func isPlainPattern(pattern string) bool {
	if pattern == "" {
		return true
	}
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && !dialect().MatchString(pattern)
}
