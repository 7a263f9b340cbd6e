package tangram

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// checkRare checks the keywords that most schemas lack.
func (v *validator) checkRare(s *schema, value any) bool {
	ok := true
	if n, isNumber := value.(json.Number); isNumber && s.multipleOf != nil && !parseDecimal(n).isMultipleOf(*s.multipleOf) {
		ok = v.fail("multipleOf", func() string { return "must be a multiple of " + s.multipleOf.String() })
	}
	if items, _ := value.([]any); s.uniqueItems && len(items) > 1 {
		ok = v.checkUnique(items)
	}
	return v.checkCombiners(s, value) && ok
}

func (d decimal) isMultipleOf(divisor decimal) bool {
	if d.sign == 0 || divisor.sign == 0 {
		return true
	}
	shift := d.exp - divisor.exp
	if shift < 0 {
		return false // the digits would have to end in a zero
	}
	// Further tens cannot help once they cover the divisor's twos and fives.
	digits := d.digits + strings.Repeat("0", int(min(shift, 4*int64(len(divisor.digits)))))
	var modulus, rest, scratch big.Int
	modulus.SetString(divisor.digits, 10)
	for digits != "" {
		chunk, scale := uint64(0), uint64(1)
		for ; digits != "" && scale < 1e18; digits = digits[1:] {
			chunk, scale = chunk*10+uint64(digits[0]-'0'), scale*10
		}
		rest.Mul(&rest, scratch.SetUint64(scale))
		rest.Add(&rest, scratch.SetUint64(chunk))
		rest.Mod(&rest, &modulus)
	}
	return rest.Sign() == 0
}

func (v *validator) checkUnique(items []any) bool {
	ok, first := true, make(map[string]int, len(items))
	var text []byte
	for i, item := range items {
		if _, isFile := item.(File); isFile {
			continue
		}
		text = appendCanonical(text[:0], item, exactNumber)
		if j, repeated := first[string(text)]; repeated {
			ok = v.failAt(i, "uniqueItems", func() string { return "repeats item " + strconv.Itoa(j) })
		} else {
			first[string(text)] = i
		}
	}
	return ok
}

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
			matched++
			if keyword == "anyOf" {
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
		inner := validator{table: v.table, stack: v.stack, response: v.response, locate: v.locate, verdicts: v.verdicts, strayNulls: v.strayNulls, terse: true, branches: 1}
		inner.validate(alternative, value, v.path...)
		if len(inner.failures) > 0 {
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

// tagged returns the alternative that the discriminator picks for v, if it picks one.
func (s *schema) tagged(alternatives []*schema, v any) *schema {
	if s.tags == nil {
		return nil
	}
	if tag, ok := memberOf(v, s.tag).(string); ok {
		if index, ok := s.tags.get(tag); ok && countOf(index) < len(alternatives) {
			return alternatives[countOf(index)]
		}
	}
	return nil
}

// lacksTag reports whether s has a discriminator, and v is an object without that property.
func (s *schema) lacksTag(v any) bool {
	o, isObject := v.(*object)
	if !isObject || s.tags == nil {
		return false
	}
	_, present := o.get(s.tag)
	return !present
}
