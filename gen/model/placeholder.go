package model

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/regex"
)

// longestPlaceholder bounds a made-up text or list, whatever its schema asks for.
const longestPlaceholder = 256

// plainValue makes up a decoded value from a schema alone, for a scalar or a place that has no type.
func (c *chooser) plainValue(s *ir.Schema, word string, nth int) any {
	s = c.graph.Resolve(s)
	limits := cmp.Or(s.Constraints, &ir.Constraints{})
	switch {
	case len(s.Enum) > 0:
		return decode(s.Enum[nth%len(s.Enum)])
	case s.Kind == ir.Boolean:
		return nth == 0
	case s.Kind == ir.Integer, s.Kind == ir.Number:
		return number(limits, s.Kind == ir.Integer, float64(nth))
	case s.Kind == ir.String, s.Kind == ir.Any && s.Union == nil && s.Properties == nil:
		return text(limits, cmp.Or(formatted[s.Format], word), nth)
	case s.Kind == ir.Null, c.depth >= 4, !c.spend():
		return nil
	}
	c.depth++
	defer func() { c.depth-- }()
	return c.plainContainer(s, word)
}

func (c *chooser) plainContainer(s *ir.Schema, word string) any {
	if s.Union != nil {
		return c.plainValue(s.Union.Variants[0].Schema, word, 0)
	}
	if s.Kind == ir.Array {
		items := []any{}
		for i, item := range itemSchemas(s) {
			items = append(items, c.plainValue(item, word, i))
		}
		return items
	}
	members, property := map[string]any{}, s.PropertyIndex()
	for _, name := range neededNames(s) {
		members[name] = c.plainValue(cmp.Or(property(name), anyType.Schema), name, 0)
	}
	return members
}

// itemSchemas returns a schema for each item of a short array: a whole tuple, or one item, or as many as it must have.
func itemSchemas(s *ir.Schema) []*ir.Schema {
	limits := cmp.Or(s.Constraints, &ir.Constraints{})
	size := min(max(count(limits.MinItems, 1), 1, len(s.PrefixItems)), count(limits.MaxItems, longestPlaceholder))
	rest := slices.Repeat([]*ir.Schema{cmp.Or(s.Items, anyType.Schema)}, size)
	return slices.Concat(s.PrefixItems, rest)[:size]
}

// count reads a limit on a size.
func count(limit json.Number, unset int) int {
	n, err := limit.Float64()
	if err != nil {
		return unset
	}
	return int(max(0, min(n, longestPlaceholder)))
}

// formatted has a text for each common format. Hosts and addresses are those reserved for examples.
var formatted = map[string]string{
	"date": "2030-01-15", "date-time": "2030-01-15T09:30:00Z", "time": "09:30:00Z", "duration": "PT1H",
	"email": "user@example.com", "hostname": "example.com", "uri": "https://example.com", "url": "https://example.com",
	"ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "uuid": "123e4567-e89b-42d3-a456-426614174000",
	"byte": "ZXhhbXBsZQ==", "decimal": "1.00", "int32": "1", "int64": "1", "uint64": "1",
}

// number returns a small one within the limits.
func number(limits *ir.Constraints, whole bool, nth float64) json.Number {
	read := func(limit json.Number, unset float64) float64 {
		if x, err := limit.Float64(); err == nil {
			return x
		}
		return unset
	}
	least, above := read(limits.Minimum, math.Inf(-1)), read(limits.ExclusiveMinimum, math.Inf(-1))
	most, below := read(limits.Maximum, math.Inf(1)), read(limits.ExclusiveMaximum, math.Inf(1))
	low, high, step := max(least, above), min(most, below), read(limits.MultipleOf, 1)
	if whole && step != math.Trunc(step) {
		step = 1
	}
	first, last := math.Ceil(low/step), math.Floor(high/step)
	for _, steps := range []float64{math.Ceil(1/step) + nth, first + nth, first + 1, last, last - 1, (low + high) / 2 / step} {
		x := steps * step
		if least <= x && x <= most && above < x && x < below && math.Abs(x) < 1e15 && (!whole || x == math.Trunc(x)) {
			return json.Number(strconv.FormatFloat(x+0, 'g', 15, 64)) // without the noise of the product, or a negative zero
		}
	}
	return "1"
}

// text returns word, or what comes closest to it within the limits.
func text(limits *ir.Constraints, word string, nth int) string {
	if nth > 0 && limits.Pattern == "" && !strings.ContainsAny(word, "-:.=") {
		word += strconv.Itoa(nth + 1)
	}
	shortest, longest := count(limits.MinLength, 0), count(limits.MaxLength, longestPlaceholder)
	runes := []rune(word + strings.Repeat("x", max(0, shortest-utf8.RuneCountInString(word))))
	word = string(runes[:min(len(runes), longest)])
	if limits.Pattern == "" {
		return word
	}
	portable, err := regex.Translate(limits.Pattern)
	if err != nil {
		return word // the pattern is left to the server
	}
	pattern, err := regexp.Compile(portable)
	if err != nil || pattern.MatchString(word) {
		return word
	}
	tree, _ := syntax.Parse(portable, syntax.Perl) // it has just compiled
	for _, repeats := range []int{3, 1, 0, shortest, shortest - 1, shortest - 2, shortest / 2} {
		made := appendMatch(nil, tree, repeats)
		if shortest <= len(made) && len(made) <= longest && pattern.MatchString(string(made)) {
			return string(made)
		}
	}
	return word
}

// appendMatch adds a text that a pattern may match, in which what can repeat does so about as often as asked.
func appendMatch(made []rune, re *syntax.Regexp, repeats int) []rune {
	subs := re.Sub
	switch re.Op {
	case syntax.OpLiteral:
		return append(made, re.Rune...)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return append(made, 'a')
	case syntax.OpCharClass:
		return append(made, plainestOf(re.Rune))
	case syntax.OpAlternate:
		subs = subs[:1]
	case syntax.OpQuest:
		subs = nil
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return appendRepeats(made, re, repeats)
	default:
	}
	for _, sub := range subs {
		made = appendMatch(made, sub, repeats)
	}
	return made
}

func appendRepeats(made []rune, re *syntax.Regexp, repeats int) []rune {
	times := max(repeats, re.Min)
	if re.Op == syntax.OpPlus {
		times = max(times, 1)
	} else if re.Op == syntax.OpRepeat && re.Max >= 0 {
		times = min(times, re.Max)
	}
	once := appendMatch(nil, re.Sub[0], repeats)
	for ; times > 0 && len(made) <= longestPlaceholder; times-- {
		made = append(made, once...)
	}
	return made
}

// plainestOf returns a character from pairs of first and last ones.
func plainestOf(ranges []rune) rune {
	for _, r := range "aA10-_." {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] {
				return r
			}
		}
	}
	if len(ranges) == 0 {
		return 'a'
	}
	return ranges[0]
}
