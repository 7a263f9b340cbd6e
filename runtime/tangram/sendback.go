package tangram

import (
	"encoding/json"
	"slices"
	"strings"
)

// What a read returned is rarely just what the schema of a write describes.
// This file holds the allowances that let it be edited and sent back.

// dropReturned removes the properties that only the read has, if the input holds most of them.
// One or two alone are an attempt to set what cannot be set, which must not pass in silence.
func (x *exchange) dropReturned() {
	names := x.entry.Returned
	if len(names) == 0 || len(names) == 1 && !x.hasMostFields() {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(x.input.members), func(m member) bool { return slices.Contains(names, m.key) })
	if dropped := len(x.input.members) - len(kept); 2*dropped > len(names) {
		x.input = &object{members: kept}
	}
}

// hasMostFields tells a read from an attempt to set a property, where only one is not the write's.
func (x *exchange) hasMostFields() bool {
	fields, given := 0, 0
	for _, in := range x.entry.Inputs {
		if in.In == inField {
			fields++
			if _, ok := x.input.get(in.Name); ok {
				given++
			}
		}
	}
	return 2*given > fields
}

// tolerateNulls says whether stray nulls pass, and forgets what was decided under the other rule.
func (v *validator) tolerateNulls(on bool) {
	v.strayNulls, v.verdicts, v.pruned = on, nil, nil
}

// isStrayNull reports whether m is a null that the server may have sent although s does not admit it.
func (s *schema) isStrayNull(m member) bool {
	return m.value == nil && s.strayNulls && !slices.Contains(s.required, m.key) && !slices.Contains(s.neverNull, m.key)
}

// unquoted returns the integer that a string spells, and any other value as it is.
func unquoted(value any) any {
	text := stringOf(value)
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || strings.Trim(digits, "0123456789") != "" || digits[0] == '0' && len(digits) > 1 {
		return value
	}
	return json.Number(text)
}

// withoutNullMembers returns what a merge patch sets, without what it removes.
// An array replaces its target whole, so the nulls in it are values.
func withoutNullMembers(patch any) any {
	o, ok := patch.(*object)
	if !ok {
		return patch
	}
	set := new(object)
	for _, m := range o.members {
		if m.value != nil {
			set.add(m.key, withoutNullMembers(m.value))
		}
	}
	return set
}
