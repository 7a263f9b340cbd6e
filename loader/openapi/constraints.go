package openapi

import (
	"encoding/json"
	"maps"
	"math"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/regex"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// constraints merges the keywords that only the validator reads. Of two bounds
// the tighter stays; what has no merged form goes under AllOf.
func (l *lowerer) constraints(s *ir.Schema, c *conjunction) {
	for _, f := range c.parts {
		for m := range f.node.Members() {
			if m.Is(tree.Null) {
				continue
			}
			if !l.bound(s, f.node, m) {
				l.constraint(s, c, f, m)
			}
		}
	}
	if s.Default != "" && s.Default != "null" && !fits(canonical(s.Default), s.Kind) {
		l.warn(c.annotated[len(c.annotated)-1], "schema.default", "the default is not of type %s and is ignored; correct it", s.Kind)
		s.Default = ""
	}
}

func constraintsOf(s *ir.Schema) *ir.Constraints {
	if s.Constraints == nil {
		s.Constraints = &ir.Constraints{}
	}
	return s.Constraints
}

// constraintsWithRoom returns the constraints of s if they are free to take a keyword, or else those of a new AllOf member.
func constraintsWithRoom(s *ir.Schema, free func(*ir.Constraints) bool) *ir.Constraints {
	own := constraintsOf(s)
	if free(own) {
		return own
	}
	extra := &ir.Schema{}
	own.AllOf = append(own.AllOf, extra)
	return constraintsOf(extra)
}

func (l *lowerer) constraint(s *ir.Schema, c *conjunction, f rawSchema, m *tree.Node) {
	sub := func(keyword string) *ir.Schema {
		if node := f.node.Get(keyword); node != nil {
			return l.lower(f.child(node, keyword))
		}
		return nil
	}
	switch m.Key {
	case "pattern":
		if m.Text != "" && (s.Kind == ir.String || s.Kind == ir.Any) {
			l.checkPattern(m, m.Text)
			constraintsWithRoom(s, func(k *ir.Constraints) bool { return k.Pattern == "" || k.Pattern == m.Text }).Pattern = m.Text
		}
	case "uniqueItems":
		if m.True() {
			constraintsOf(s).UniqueItems = true
		}
	case "contains":
		constraintsWithRoom(s, func(k *ir.Constraints) bool { return k.Contains == nil }).Contains = sub(m.Key)
	case "propertyNames":
		constraintsWithRoom(s, func(k *ir.Constraints) bool { return k.PropertyNames == nil }).PropertyNames = sub(m.Key)
	case "not":
		if l.isCheckable(m) {
			constraintsWithRoom(s, func(k *ir.Constraints) bool { return k.Not == nil }).Not = sub(m.Key)
		}
	case "if":
		if l.isCheckable(m) {
			k := constraintsWithRoom(s, func(k *ir.Constraints) bool { return k.If == nil })
			k.If, k.Then, k.Else = sub("if"), sub("then"), sub("else")
		}
	case "dependentRequired", "dependentSchemas", "dependencies":
		l.dependents(s, f, m)
	case "unevaluatedProperties", "unevaluatedItems":
		if !evaluatesInPlace(c) {
			l.warn(m, "schema.unsupported", "%s beside alternatives or conditions is left to the server; close each alternative instead", m.Key)
		}
	case "$recursiveRef":
		l.warn(m, "schema.unsupported", "%s is not followed, so this value is untyped; use $ref", m.Key)
	}
}

// isCheckable reports whether a condition can be decided here. Dropping part of
// one, as is done with a format or with a pattern left to the server, would
// refuse valid input.
func (l *lowerer) isCheckable(condition *tree.Node) bool {
	tested := append(slices.Collect(condition.Get("properties").Members()), condition)
	for _, node := range tested {
		if format := l.follow(node).Get("format"); dependsOnFormat(l.follow(node)) {
			l.warn(condition, "schema.unsupported", "this condition is left to the server because the format %s is not checked; use a pattern instead", format.JSON())
			return false
		}
	}
	return l.isUsable(condition)
}

func dependsOnFormat(node *tree.Node) bool {
	kind := node.Get("type").Str()
	return node.Get("format").Is(tree.String) && (kind == "" || kind == "string") && len(enumValues(node)) == 0 && node.Get("pattern") == nil
}

// isUsable reports whether all the references and patterns under node can be used.
func (l *lowerer) isUsable(node *tree.Node) bool {
	seen := map[*tree.Node]bool{}
	for pending := []*tree.Node{node}; len(pending) > 0; {
		node, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if pattern := node.Get("pattern"); pattern.Is(tree.String) && !l.checkPattern(pattern, pattern.Text) {
			return false
		}
		if ref := refOf(node); ref != nil {
			target := l.target(ref).node
			if target == nil {
				return false
			}
			if !seen[target] && !l.usable[target] {
				seen[target], pending = true, append(pending, target)
			}
		}
		for i := range node.Items {
			pending = append(pending, &node.Items[i])
		}
	}
	maps.Copy(l.usable, seen)
	return true
}

func (l *lowerer) checkPattern(at *tree.Node, pattern string) bool {
	err, known := l.patterns[pattern]
	if !known {
		_, err = regex.Translate(pattern)
		l.patterns[pattern] = err
	}
	if err != nil {
		l.warn(at, "schema.pattern", "the pattern is left to the server because %v; simplify it to have it checked before sending", err)
	}
	return err == nil
}

func (l *lowerer) dependents(s *ir.Schema, f rawSchema, keyword *tree.Node) {
	for m := range keyword.Members() {
		dependent := &ir.Schema{}
		for name := range m.Elements() {
			dependent.Required = append(dependent.Required, name.Text)
		}
		if !m.Is(tree.Array) {
			dependent = l.lower(f.child(m, "with "+m.Key))
		}
		k := constraintsWithRoom(s, func(k *ir.Constraints) bool {
			return !slices.ContainsFunc(k.DependentSchemas, func(p ir.Property) bool { return p.Name == m.Key })
		})
		k.DependentSchemas = append(k.DependentSchemas, ir.Property{Name: m.Key, Schema: dependent})
	}
}

// bound merges m if it is a numeric keyword, and reports whether it is one.
func (l *lowerer) bound(s *ir.Schema, holder, m *tree.Node) bool {
	keyword := m.Key
	switch keyword {
	case "minimum":
		keyword = exclusiveIf(holder, keyword, "exclusiveMinimum")
	case "maximum":
		keyword = exclusiveIf(holder, keyword, "exclusiveMaximum")
	case "exclusiveMinimum", "exclusiveMaximum":
		if m.Text == "true" || m.Text == "false" {
			return true
		}
	case "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
	default:
		return false
	}
	value, ok := boundValue(keyword, m.Text)
	if !ok {
		l.warn(m, "schema.malformed", "%s cannot be %s, so it is ignored; correct it", m.Key, m.JSON())
		return true
	}
	k := constraintsOf(s)
	if keyword == "multipleOf" {
		k = constraintsWithRoom(s, func(k *ir.Constraints) bool { return k.MultipleOf == "" || k.MultipleOf == value })
	}
	for _, b := range k.Bounds() {
		if b.Keyword == keyword && (*b.Value == "" || isTighter(keyword, value, *b.Value)) {
			*b.Value = value
		}
	}
	return true
}

// exclusiveIf applies OpenAPI 3.0's boolean form of an exclusive bound.
func exclusiveIf(holder *tree.Node, inclusive, exclusive string) string {
	if holder.Get(exclusive).True() {
		return exclusive
	}
	return inclusive
}

func boundValue(keyword, text string) (json.Number, bool) {
	value, _ := strconv.ParseFloat(text, 64) // out of range is infinite
	if !tree.IsJSONNumber(text) {
		return "", false
	}
	switch {
	case keyword == "multipleOf":
		return json.Number(text), value > 0
	case strings.HasSuffix(keyword, "imum"):
		return json.Number(text), true
	}
	count := int64(min(value, math.MaxInt32)) // more than any request can hold
	return json.Number(strconv.FormatInt(count, 10)), value >= 0 && value == math.Trunc(value)
}

func isTighter(keyword string, a, b json.Number) bool {
	x, _ := a.Float64()
	y, _ := b.Float64()
	if strings.HasPrefix(keyword, "min") || keyword == "exclusiveMinimum" {
		return x > y
	}
	return x < y
}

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

// alwaysContains reports whether every match of re holds the character c.
func alwaysContains(re *syntax.Regexp, c rune) bool {
	has := func(sub *syntax.Regexp) bool { return alwaysContains(sub, c) }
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
