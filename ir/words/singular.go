package words

import (
	"slices"
	"strings"
)

// Singular returns the singular of a regular English noun, or else the word.
func Singular(word string) string {
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(e string) bool { return strings.HasSuffix(word, e) })
	}
	switch {
	case word == "people":
		return "person"
	case word == "children":
		return "child"
	case len(word) < 3 || word[len(word)-1] != 's' || IsSingleton(word):
		return word
	case endsIn("skus", "menus", "cpus", "apis", "uris", "kpis", "wikis", "emojis", "caches", "movies", "cookies"):
		return word[:len(word)-1]
	case endsIn("ss", "us", "is"):
		return word
	case endsIn("ies") && len(word) > 4:
		return word[:len(word)-3] + "y"
	case endsIn("sses", "xes", "ches", "shes", "statuses", "aliases", "buses"):
		return word[:len(word)-2]
	}
	return word[:len(word)-1]
}

// IsSingleton reports whether a word ends in "s" and still names one thing.
func IsSingleton(word string) bool {
	switch word {
	case "alias", "analytics", "atlas", "aws", "canvas", "cors", "credentials", "details", "dns", "gps", "https", "ios",
		"kubernetes", "news", "os", "preferences", "series", "settings", "sms", "statistics", "stats", "tls":
		return true
	}
	return false
}
