package naming

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxTitleWords = 3

var (
	isTitleFiller = oneOf(`a an and client definition description doc docs documentation for http json
		of official public reference rest restful sdk swagger the version`)
	// What follows one of these is a subtitle.
	endsTitle = oneOf("api apis openapi spec specification")
)

// DocumentName returns a short, lower-case, hyphenated ASCII name for the
// document with the given title. It starts with a letter.
func DocumentName(title string) string {
	var name []string
	fields := titleWords(title)
	for i, word := range fields {
		if len(name) == maxTitleWords || len(name) > 0 && endsTitle(word) {
			break
		}
		kindOfAPI := (word == "web" || word == "open") && i+1 < len(fields) && fields[i+1] == "api"
		if !kindOfAPI && !endsTitle(word) && !isTitleFiller(word) && !isVersion(word) {
			name = append(name, word)
		}
	}
	joined := strings.Join(name, "-")
	if joined == "" || joined[0] < 'a' {
		return strings.TrimSuffix("api-"+joined, "-")
	}
	return joined
}

// titleWords splits at punctuation only, so that "GitHub" stays one word, and
// drops accents and possessives.
func titleWords(title string) []string {
	plain := strings.Map(func(c rune) rune {
		if unicode.Is(unicode.Mn, c) {
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFKD.String(title))
	plain = strings.NewReplacer("'s ", " ", "’s ", " ", "ß", "ss").Replace(plain)
	return strings.FieldsFunc(plain, func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
}
