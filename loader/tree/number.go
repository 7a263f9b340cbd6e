package tree

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"
	"sync"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsJSONNumber reports whether text is a number as JSON writes one, with no space around it.
func IsJSONNumber(text string) bool {
	digits := 0
	for digits < len(text) && isDigit(text[digits]) {
		digits++
	}
	if digits == len(text) { // as most are
		return digits == 1 || digits > 1 && text[0] != '0'
	}
	return (text[0] == '-' || digits > 0) && isDigit(text[len(text)-1]) && json.Valid([]byte(text))
}

// yamlDecimal captures a decimal's minus sign, whole part, fraction with its point, and exponent.
var yamlDecimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\+|(-))?(\d*)(\.\d*)?([eE][-+]?\d+)?$`)
})

// yamlNumber returns a finite number of YAML 1.2's core schema as JSON text.
func yamlNumber(text string) (string, bool) {
	switch {
	case text == "" || !strings.Contains("+-.0123456789", text[:1]):
		return "", false
	case IsJSONNumber(text):
		return text, true
	case strings.HasPrefix(text, "0x"):
		return decimal(text[2:], 16)
	case strings.HasPrefix(text, "0o"):
		return decimal(text[2:], 8)
	}
	match := yamlDecimal().FindStringSubmatch(text)
	if match == nil || match[2] == "" && len(match[3]) < 2 { // it has no digit
		return "", false
	}
	sign, whole, fraction, exponent := match[1], match[2], match[3], match[4]
	if fraction == "." {
		fraction = ".0"
	}
	return sign + cmp.Or(strings.TrimLeft(whole, "0"), "0") + fraction + exponent, true
}

func decimal(digits string, base int) (string, bool) {
	const longest = 1000 // conversion is not linear, and more than this is data
	if strings.ContainsAny(digits, "+-") || len(digits) > longest {
		return "", false
	}
	n, ok := new(big.Int).SetString(digits, base)
	return n.String(), ok
}
