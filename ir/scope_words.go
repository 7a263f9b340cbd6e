package ir

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ScopeSentences says in plain words what the scopes ask, a sentence for each thing.
// They hold names from the source, so they need escaping like any of its text.
func (g *Graph) ScopeSentences(scopes []Scope) (sentences []string) {
	for _, s := range scopes {
		if len(s.Pin) > 0 {
			sentences = append(sentences, g.pinSentences(s)...)
		}
		for _, rule := range s.Rules {
			outcome := "is denied"
			if !rule.denies() {
				outcome = "needs confirmation"
			}
			sentences = append(sentences, fmt.Sprintf("Rule for %s: %s. A call that breaks it %s.", someOf(g.shortPatterns(rule.Actions), "and"), rule.Words(), outcome))
		}
		if len(s.Hide) > 0 {
			sentences = append(sentences, fmt.Sprintf("Results show [hidden] for %s.", joinWords(s.Hide, "and")))
		}
	}
	return sentences
}

func (g *Graph) pinSentences(s Scope) []string {
	var pins []string
	for _, name := range slices.Sorted(maps.Keys(s.Pin)) {
		pins = append(pins, fmt.Sprintf("%s is always %s", name, s.Pin[name]))
	}
	them, except := "it", ""
	if len(pins) > 1 {
		them = "them all"
	}
	if len(s.Unpinned) > 0 {
		except = ", except " + someOf(g.shortPatterns(s.Unpinned), "and")
	}
	return []string{
		fmt.Sprintf("Pinned and filled in: %s.", joinWords(pins, "and")),
		fmt.Sprintf("An action that does not take %s is denied%s.", them, except),
	}
}

// shortPatterns undoes what [Graph.Settle] added: it names a route by its action, unless an earlier pattern covers that.
func (g *Graph) shortPatterns(patterns []string) (short []string) {
	routes := map[string]Target{}
	for t := range g.Targets() {
		routes[t.Binding.Route()] = t
	}
	var others []string
	for _, pattern := range patterns {
		t, isRoute := routes[pattern]
		switch {
		case !isRoute:
			short, others = append(short, pattern), append(others, pattern)
		case !g.matchesAny(others, t):
			short = append(short, t.Ref())
		}
	}
	return short
}

// ConfirmingRules returns the words of the rules that a call of t may break only with confirmation. A view does not show them.
func (g *Graph) ConfirmingRules(scopes []Scope, t Target) (words []string) {
	for _, rule := range g.RulesFor(scopes, t) {
		if !rule.denies() {
			words = append(words, rule.Words())
		}
	}
	return words
}

// Words says what the rule asks of a call, such as "amount must be at most 5000".
func (r InputRule) Words() string {
	var clauses []string
	for _, name := range slices.Sorted(maps.Keys(r.Inputs)) {
		clauses = append(clauses, name+" must "+demand(r.Inputs[name]))
	}
	return strings.Join(clauses, "; ")
}

// boundWords has the words for the numeric keywords that have plain ones.
var boundWords = map[string]string{
	"minimum": "be at least %s", "maximum": "be at most %s", "exclusiveMinimum": "be above %s", "exclusiveMaximum": "be below %s",
	"multipleOf": "be a multiple of %s", "minLength": "have at least %s characters", "maxLength": "have at most %s characters",
	"minItems": "have at least %s items", "maxItems": "have at most %s items",
	"minProperties": "have at least %s fields", "maxProperties": "have at most %s fields",
}

// demand completes "it must". What has no plain words is quoted as a schema.
func demand(schema Value) string {
	if schema == "false" {
		return "never be given"
	}
	var demands, ofItems []string
	var rest []Member
	s, _ := RuleSchema(schema)
	for _, m := range Split([]byte(schema)) {
		switch {
		case m.Key == "title" || m.Key == "description" || m.Key == "$comment" || m.Key == "patternSource":
		case boundWords[m.Key] != "":
			demands = append(demands, fmt.Sprintf(boundWords[m.Key], m.Value))
		case m.Key == "pattern" && s != nil:
			demands = append(demands, "match "+s.Pattern)
		case m.Key == "const":
			demands = append(demands, "be "+string(m.Value))
		case m.Key == "enum" || m.Key == "type" && FirstByte(m.Value) == '[':
			var values []string
			for _, item := range Split(m.Value) {
				values = append(values, string(item.Value))
			}
			demands = append(demands, map[string]string{"enum": "be ", "type": "be of the type "}[m.Key]+joinWords(values, "or"))
		case m.Key == "type":
			demands = append(demands, "be of the type "+PinText(Value(m.Value)))
		case m.Key == "items" && FirstByte(m.Value) == '{':
			ofItems = append(ofItems, "be a list whose items must "+demand(Value(m.Value)))
		default:
			rest = append(rest, m)
		}
	}
	if len(rest) > 0 {
		demands = append(demands, "fit the schema "+string(Join('{', rest)))
	}
	demands = append(demands, ofItems...) // last, since its own demands run on
	if len(demands) == 0 {
		return "be given"
	}
	return joinWords(demands, "and")
}

func joinWords(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// someOf is joinWords for a list that may be long.
func someOf(words []string, conjunction string) string {
	const most = 8
	if len(words) > most+1 {
		words = append(slices.Clip(words[:most]), fmt.Sprintf("%d more", len(words)-most))
	}
	return joinWords(words, conjunction)
}
