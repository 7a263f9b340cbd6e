package openapi

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/regex"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// parsePattern returns nil for a pattern that is left to the server.
func parsePattern(pattern string) *syntax.Regexp {
	portable, err := regex.Translate(pattern)
	if err != nil {
		return nil
	}
	re, _ := syntax.Parse(portable, syntax.Perl) // nil if it fails
	return re
}

// isQuotedInteger recognises an integer that may be written in quotes: `type: [integer, string]` with a pattern of digits.
func isQuotedInteger(node *tree.Node) bool {
	if !node.Get("type").Is(tree.Array) {
		return false
	}
	var names []string
	for _, name := range slices.DeleteFunc(typeNames(node), isNullName) {
		names = append(names, name.Text)
	}
	slices.Sort(names)
	pattern := node.Get("pattern").Str()
	if !slices.Equal(names, []string{"integer", "string"}) || !strings.HasPrefix(pattern, "^") || !strings.HasSuffix(pattern, "$") {
		return false
	}
	re := parsePattern(pattern)
	return re != nil && matchesOnlyDigits(re)
}

// matchesOnlyDigits reports whether re matches nothing but digits and signs.
func matchesOnlyDigits(re *syntax.Regexp) bool {
	if re.Op == syntax.OpAnyChar || re.Op == syntax.OpAnyCharNotNL {
		return false
	}
	if re.Op == syntax.OpCharClass {
		for ends := range slices.Chunk(re.Rune, 2) {
			if ends[0] != ends[1] && ends[0] < '0' {
				return false
			}
		}
	}
	return strings.Trim(string(re.Rune), "+-0123456789") == "" &&
		!slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !matchesOnlyDigits(sub) })
}

// demands reports whether every match of re holds the character c.
func demands(re *syntax.Regexp, c rune) bool {
	has := func(sub *syntax.Regexp) bool { return demands(sub, c) }
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, c)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, has)
	case syntax.OpRepeat:
		return re.Min > 0 && has(re.Sub[0])
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !has(sub) })
	default:
		return false
	}
}
