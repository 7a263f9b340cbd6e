package ir

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// RuleWithin reports whether all that passes one rule's schema plainly passes another's. In doubt it says no.
func RuleWithin(tight, loose Value) bool {
	a, aErr := RuleSchema(tight)
	b, bErr := RuleSchema(loose)
	return aErr == nil && bErr == nil && ruleWithin(a, b)
}

func ruleWithin(tight, loose *Schema) bool {
	if tight.Kind == Never || sameRule(tight, loose) || sameRule(loose, &Schema{}) {
		return true
	}
	// A rule refuses the types that it does not speak of, so one more keyword may let in more.
	if !tight.isPlainRule() || !loose.isPlainRule() || len(tight.impliedKinds()) == 0 ||
		slices.ContainsFunc(tight.impliedKinds(), func(k Kind) bool { return !slices.Contains(loose.impliedKinds(), k) }) {
		return false
	}
	if len(tight.Enum) > 0 {
		var g Graph // a rule has no references
		return !slices.ContainsFunc(tight.Enum, func(v Value) bool { return v[0] == '[' || v[0] == '{' || !g.CanSend(loose, v) })
	}
	have := tight.Bounds()
	for i, bound := range loose.Bounds() {
		if *bound.Value != "" && !have[i].IsWithin(*bound.Value) {
			return false
		}
	}
	return len(loose.Enum) == 0 && slices.Equal(tight.impliedKinds(), loose.impliedKinds()) &&
		(loose.Kind == Any || loose.Kind == tight.Kind || loose.Kind == Number && tight.Kind == Integer) &&
		(loose.Pattern == "" || loose.Pattern == tight.Pattern) && (tight.UniqueItems || !loose.UniqueItems) &&
		(loose.Items == nil || tight.Items != nil && ruleWithin(tight.Items, loose.Items))
}

// sameRule ignores the order of keywords, and the outermost annotations.
func sameRule(a, b *Schema) bool {
	bare := func(s *Schema) Schema {
		bare := *s
		bare.Title, bare.Description = "", ""
		if s.Constraints == nil {
			bare.Constraints = &Constraints{}
		}
		return bare
	}
	return reflect.DeepEqual(bare(a), bare(b))
}

// isPlainRule reports whether s has no subschema but its items'.
func (s *Schema) isPlainRule() bool {
	for child := range s.Children() {
		if child != s.Items {
			return false
		}
	}
	return s.Constraints != nil && len(s.Required) == 0
}

// impliedKinds returns the sorted types that a plain rule speaks of. Integers count as numbers.
func (s *Schema) impliedKinds() []Kind {
	speaks := map[Kind]bool{s.Kind: true, Number: s.Kind == Number || s.Kind == Integer}
	speaks[String] = speaks[String] || s.Pattern != ""
	speaks[Array] = speaks[Array] || s.Items != nil || s.UniqueItems
	for _, v := range s.Enum {
		speaks[kindOfValue(v)] = true
	}
	for _, bound := range s.Bounds() {
		if *bound.Value != "" {
			speaks[bound.kind()] = true
		}
	}
	return slices.DeleteFunc([]Kind{Array, Boolean, Null, Number, Object, String}, func(k Kind) bool { return !speaks[k] })
}

// kind returns the type of the values that the keyword is about.
func (b Bound) kind() Kind {
	for suffix, kind := range map[string]Kind{"Length": String, "Items": Array, "Contains": Array, "Properties": Object} {
		if strings.HasSuffix(b.Keyword, suffix) {
			return kind
		}
	}
	return Number
}

func kindOfValue(v Value) Kind {
	switch v.decode().(type) {
	case bool:
		return Boolean
	case json.Number:
		return Number
	case string:
		return String
	case []any:
		return Array
	case map[string]any:
		return Object
	}
	return Null
}
