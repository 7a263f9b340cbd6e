package tangram

import (
	"fmt"
	"slices"
	"strings"
)

func (v *validator) checkCombiners(s *schema, value any) bool {
	v.branches++
	ok := true
	for _, part := range s.allOf {
		ok = v.check(part, value) && ok
	}
	if s.anyOf != nil {
		ok = v.checkUnion(s, "anyOf", s.anyOf, value) && ok
	}
	if s.oneOf != nil {
		ok = v.checkUnion(s, "oneOf", s.oneOf, value) && ok
	}
	if s.not != nil && v.passes(s.not, value) {
		ok = v.fail("not", func() string { return "matches a schema that it must not match" })
	}
	ok = v.check(v.consequence(s, value), value) && ok
	v.branches--
	return ok
}

// consequence returns the "then" or the "else" that applies to value.
func (v *validator) consequence(s *schema, value any) *schema {
	switch {
	case s.when == nil:
		return nil
	case v.passes(s.when, value):
		return s.then
	}
	return s.orElse
}

func (v *validator) checkUnion(s *schema, keyword string, alternatives []*schema, value any) bool {
	if chosen := s.tagged(alternatives, value); chosen != nil {
		return v.check(chosen, value)
	}
	matched := 0
	for _, alternative := range alternatives {
		if v.passes(alternative, value) {
			if matched++; keyword == "anyOf" {
				break
			}
		}
	}
	if matched == 1 || !v.explaining {
		return matched == 1
	}
	if matched > 1 && s.lacksTag(value) {
		return v.failAt(s.tag, "required", func() string { return "is required, to choose among the alternatives" })
	}
	if matched > 1 {
		return v.fail(keyword, func() string { return fmt.Sprintf("must match exactly one alternative, not %d", matched) })
	}
	fitting := v.fitting(alternatives, value)
	if len(fitting) == 1 {
		return v.check(fitting[0], value)
	}
	return v.fail(keyword, func() string { return v.explainUnion(s, fitting, value) })
}

// maxExplained bounds the alternatives whose failures a message quotes.
const maxExplained = 5

func (v *validator) explainUnion(s *schema, fitting []*schema, value any) string {
	if len(fitting) == 0 {
		return fmt.Sprintf("must be %v, not %v", v.admits(s), typeOf(value))
	}
	message := fmt.Sprintf("matches none of %d alternatives", len(fitting))
	if s.tags != nil {
		var tags []string
		for _, m := range s.tags.members {
			tags = append(tags, fmt.Sprintf("%q", m.key))
		}
		return fmt.Sprintf("%s: its %s must be one of %s", message, s.tag, list(tags))
	}
	if v.terse {
		return message
	}
	var reasons []string
	for _, alternative := range fitting[:min(len(fitting), maxExplained)] {
		inner := validator{table: v.table, response: v.response, locate: v.locate, verdicts: v.verdicts, strayNulls: v.strayNulls, terse: true, branches: 1}
		if inner.validate(alternative, value, v.path...); len(inner.failures) > 0 {
			reasons = append(reasons, inner.failures[0].String())
		}
	}
	return message + " (" + strings.Join(slices.Compact(reasons), ", or ") + ")"
}

// fitting returns the alternatives that admit the JSON type of value.
func (v *validator) fitting(alternatives []*schema, value any) []*schema {
	return slices.DeleteFunc(slices.Clone(alternatives), func(s *schema) bool { return v.admits(s)&typeOf(value) == 0 })
}

// admits returns the types that a valid value may have, counting integers as numbers.
func (v *validator) admits(s *schema) typeSet {
	if s == nil {
		return anyType &^ typeInteger
	}
	const known = 1 << 8
	if cached := s.admitted.Load(); cached != 0 {
		return typeSet(cached &^ known)
	}
	types := v.admits(v.follow(s))
	switch {
	case s.never:
		types = 0
	case s.types&typeInteger != 0:
		types &= s.types | typeNumber
	case s.types != 0:
		types &= s.types
	}
	types &= unionOf(s.enum, typeOf) & unionOf(s.constant, typeOf) & unionOf(s.anyOf, v.admits) & unionOf(s.oneOf, v.admits)
	for _, part := range s.allOf {
		types &= v.admits(part)
	}
	s.admitted.Store(uint32(types) | known)
	return types
}

func unionOf[T any](choices []T, types func(T) typeSet) typeSet {
	if choices == nil {
		return anyType
	}
	var union typeSet
	for _, choice := range choices {
		union |= types(choice)
	}
	return union
}
