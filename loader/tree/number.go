package tree

import (
	"cmp"
	"math/big"
	"strings"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cutDigits splits text after its leading digits.
func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func cutSign(text string) (sign, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[:1], text[1:]
	}
	return "", text
}

// isExponent reports whether text is a number's exponent, or nothing.
func isExponent(text string) bool {
	if text == "" {
		return true
	}
	_, unsigned := cutSign(text[1:])
	digits, rest := cutDigits(unsigned)
	return text[0]|0x20 == 'e' && digits != "" && rest == ""
}

func isJSONNumber(text string) bool {
	whole, rest := cutDigits(strings.TrimPrefix(text, "-"))
	if whole == "" || whole[0] == '0' && len(whole) > 1 {
		return false
	}
	if after, ok := strings.CutPrefix(rest, "."); ok {
		rest = strings.TrimLeft(after, "0123456789")
		if rest == after {
			return false
		}
	}
	return isExponent(rest)
}

// yamlNumber returns a finite number of YAML 1.2's core schema as JSON text.
func yamlNumber(text string) (string, bool) {
	if isJSONNumber(text) {
		return text, true
	}
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		return decimal(digits, 16)
	}
	if digits, ok := strings.CutPrefix(text, "0o"); ok {
		return decimal(digits, 8)
	}
	sign, rest := cutSign(text)
	whole, rest := cutDigits(rest)
	fraction := ""
	after, point := strings.CutPrefix(rest, ".")
	if point {
		fraction, rest = cutDigits(after)
	}
	if whole == "" && fraction == "" || !isExponent(rest) {
		return "", false
	}
	number := strings.TrimPrefix(sign, "+") + cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if point {
		number += "." + cmp.Or(fraction, "0")
	}
	return number + rest, true
}

func decimal(digits string, base int) (string, bool) {
	const longest = 1000 // conversion is not linear, and more than this is data
	if sign, _ := cutSign(digits); sign != "" || len(digits) > longest {
		return "", false
	}
	n, ok := new(big.Int).SetString(digits, base)
	return n.String(), ok
}
