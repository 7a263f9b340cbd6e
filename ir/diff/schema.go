package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A direction is the way that a value travels.
type direction string

const (
	request  direction = "input"
	response direction = "result"
)

// A cursor is a place inside a request or a response.
type cursor struct {
	place     string
	direction direction
}

func (at cursor) into(step string) cursor { return cursor{at.place + step, at.direction} }

type typePair struct {
	old, next string
	direction direction
}

// resize records that a place admits more values or fewer. A caller breaks
// when it may send fewer, or may receive more.
func (c *comparer) resize(at cursor, wider bool, format string, args ...any) {
	class, code := Compatible, ".narrowed"
	if wider {
		code = ".widened"
	}
	if wider == (at.direction == response) {
		class = Breaking
	}
	c.add(class, string(at.direction)+code, at.place, format, args...)
}

func (c *comparer) requirement(at cursor, was, is bool) {
	if was && !is {
		c.resize(at, true, "it may now be absent")
	} else if is && !was {
		c.resize(at, false, "it is now required")
	}
}

func (c *comparer) admits(at cursor, what string, was, is bool) {
	if was != is {
		c.resize(at, is, "it %s %s", map[bool]string{true: "now admits", false: "no longer admits"}[is], what)
	}
}

func (c *comparer) schema(at cursor, old, next *ir.Schema) {
	old, next = cmp.Or(old, &ir.Schema{}), cmp.Or(next, &ir.Schema{})
	c.admits(at, "null", old.OrNull, next.OrNull)
	c.admits(at, `""`, old.OrBlank, next.OrBlank)
	if old.Ref != "" && next.Ref != "" {
		// A shared type's changes are reported once, under its own name.
		key := typePair{old.Ref, next.Ref, at.direction}
		if c.seen[key] {
			return
		}
		c.seen[key] = true
		if !c.next.Graph.Types[next.Ref].Anonymous {
			at.place = fmt.Sprintf("%s (in %ss)", next.Ref, at.direction)
		}
		c.typeSymbols(old.Ref, next.Ref)
	}
	old, next = c.old.Graph.Resolve(old), c.next.Graph.Resolve(next)
	if old.Union != nil || next.Union != nil {
		c.variants(at, old, next)
	} else if c.kinds(at, old, next) {
		c.enum(at, old.Enum, next.Enum)
		c.properties(at, old, next)
		c.additional(at, old, next)
		c.items(at, old, next)
		c.constraints(at, old, next)
	}
}

// kinds compares two schemas' types, and reports whether they are alike enough to look inside.
func (c *comparer) kinds(at cursor, old, next *ir.Schema) bool {
	was, is := cmp.Or(old.Kind, "any"), cmp.Or(next.Kind, "any")
	switch {
	case was == is:
		if old.Format != next.Format && (isTyped(old.Format) || isTyped(next.Format)) {
			c.add(Breaking, "type.changed", at.place, "its format was %q and is %q", old.Format, next.Format)
		}
		return true
	case holds(next.Kind, old.Kind) || holds(old.Kind, next.Kind):
		c.resize(at, holds(next.Kind, old.Kind), "it was %s and is %s", was, is)
		return old.Kind == ir.Integer || next.Kind == ir.Integer
	}
	c.add(Breaking, "type.changed", at.place, "it was %s and is %s", was, is)
	return false
}

// isTyped reports whether a format has a type of its own in generated code.
func isTyped(format string) bool { return format == "date-time" || format == "binary" }

func holds(wide, narrow ir.Kind) bool {
	return wide == ir.Any || narrow == ir.Never || wide == ir.Number && narrow == ir.Integer
}

func (c *comparer) enum(at cursor, old, next []ir.Value) {
	if len(old) == 0 || len(next) == 0 {
		c.admits(at, "values outside its enum", len(old) == 0, len(next) == 0)
		return
	}
	removed, added := difference(old, next)
	for _, v := range removed {
		c.admits(at, string(v), true, false)
	}
	for _, v := range added {
		c.admits(at, string(v), false, true)
	}
}

func (c *comparer) properties(at cursor, old, next *ir.Schema) {
	visible := func(s *ir.Schema) []ir.Property {
		return slices.DeleteFunc(slices.Clone(s.Properties), func(p ir.Property) bool {
			return at.direction == request && p.Schema.ReadOnly || at.direction == response && p.Schema.WriteOnly
		})
	}
	pairs, removed, added := pair(visible(old), visible(next), func(p ir.Property) string { return "." + p.Name })
	for _, p := range removed {
		c.add(Breaking, "property.removed", at.place, "the property %s is gone", p.Name)
	}
	for _, p := range added {
		if at.direction == request && next.Requires(p.Name) {
			c.add(Breaking, "property.added", at.place, "the property %s is new and required", p.Name)
		} else {
			c.add(Compatible, "property.added", at.place, "the property %s is new", p.Name)
		}
	}
	for _, p := range pairs {
		inner := at.into("." + p.old.Name)
		c.requirement(inner, old.Requires(p.old.Name), next.Requires(p.old.Name))
		c.schema(inner, p.old.Schema, p.next.Schema)
	}
}

func (c *comparer) additional(at cursor, old, next *ir.Schema) {
	was, is := old.AdditionalProperties, next.AdditionalProperties
	closed := func(s *ir.Schema) bool { return s != nil && s.Kind == ir.Never }
	switch {
	case closed(was) || closed(is):
		if at.direction == request { // a client tolerates new properties in a result either way
			c.admits(at, "undeclared properties", !closed(was), !closed(is))
		}
	case was != nil || is != nil:
		c.schema(at.into(".*"), was, is)
	}
}

func (c *comparer) items(at cursor, old, next *ir.Schema) {
	nth := func(s *ir.Schema, i int) *ir.Schema {
		if i < len(s.PrefixItems) {
			return s.PrefixItems[i]
		}
		return s.Items
	}
	for i := range max(len(old.PrefixItems), len(next.PrefixItems)) {
		c.schema(at.into(fmt.Sprintf("[%d]", i)), nth(old, i), nth(next, i))
	}
	if old.Items != nil || next.Items != nil {
		c.schema(at.into("[]"), old.Items, next.Items)
	}
}

// An option is a variant, or a whole schema that is compared with a union.
type option struct {
	ir.Variant
	kind ir.Kind
}

func options(g *ir.Graph, s *ir.Schema) []option {
	if s.Union == nil {
		bare := *s
		bare.OrNull, bare.OrBlank = false, false // already compared
		return []option{{ir.Variant{Name: string(cmp.Or(s.Kind, "any")), Schema: &bare}, s.Kind}}
	}
	var all []option
	for _, v := range s.Union.Variants {
		all = append(all, option{v, g.Resolve(v.Schema).Kind})
	}
	return all
}

func (c *comparer) variants(at cursor, old, next *ir.Schema) {
	untagged := func(o option) string {
		if len(o.Tags) > 0 && old.Union != nil && next.Union != nil {
			return ""
		}
		return "kind " + string(o.kind)
	}
	pairs, removed, added := pair(options(c.old.Graph, old), options(c.next.Graph, next),
		func(o option) string { return strings.Join(o.Tags, ",") }, func(o option) string { return o.Name }, untagged)
	for _, o := range removed {
		c.admits(at, "the variant "+o.Name, true, false)
	}
	for _, o := range added {
		c.admits(at, "the variant "+o.Name, false, true)
	}
	for _, p := range pairs {
		if p.old.Name != p.next.Name && old.Union != nil && next.Union != nil {
			c.add(Breaking, "symbol.renamed", at.place, "the variant %s is now %s", p.old.Name, p.next.Name)
		}
		if key := (typePair{fmt.Sprintf("%p %s", old, p.old.Name), fmt.Sprintf("%p", next), at.direction}); !c.seen[key] {
			c.seen[key] = true // with a union on one side only, no pair of references ends the recursion
			c.schema(at.into("<"+p.next.Name+">"), p.old.Schema, p.next.Schema)
		}
	}
}

func (c *comparer) constraints(at cursor, oldSchema, nextSchema *ir.Schema) {
	if oldSchema.Constraints == nil && nextSchema.Constraints == nil {
		return
	}
	old, next := *cmp.Or(oldSchema.Constraints, &ir.Constraints{}), *cmp.Or(nextSchema.Constraints, &ir.Constraints{})
	for i, was := range old.Bounds() {
		is := next.Bounds()[i]
		c.bound(at, was.Keyword, *was.Value, *is.Value)
		*was.Value, *is.Value = "", ""
	}
	c.rule(at, "pattern", old.Pattern, next.Pattern)
	old.Pattern, next.Pattern = "", ""
	rest := func(k ir.Constraints) string {
		text, _ := json.Marshal(k) // it holds nothing that can fail
		return strings.Trim(string(text), "{}")
	}
	c.rule(at, "conditions", rest(old), rest(next))
}

// rule compares a constraint that has no order: a changed one may admit both more and fewer values.
func (c *comparer) rule(at cursor, name, was, is string) {
	switch {
	case was == is:
	case was == "" || is == "":
		c.resize(at, is == "", "it %s %s", map[bool]string{true: "lost its", false: "now has its own"}[is == ""], name)
	default:
		c.resize(at, at.direction == response, "its %s changed", name)
	}
}

func (c *comparer) bound(at cursor, keyword string, was, is json.Number) {
	if was == "" || is == "" || keyword == "multipleOf" {
		c.rule(at, keyword, string(was), string(is))
		return
	}
	value := func(n json.Number) *big.Float {
		f, _ := new(big.Float).SetPrec(256).SetString(string(n))
		return cmp.Or(f, new(big.Float))
	}
	if order := value(is).Cmp(value(was)); order != 0 {
		isUpper := strings.Contains(strings.ToLower(keyword), "max")
		c.resize(at, isUpper == (order > 0), "its %s was %s and is %s", keyword, was, is)
	}
}

// typeSymbols reports a type, or a member of it, that goes by another name.
func (c *comparer) typeSymbols(old, next string) {
	was, is := c.old.Types[old], c.next.Types[next]
	followsOwner := old != next && c.old.Graph.Types[old].Anonymous && c.next.Graph.Types[next].Anonymous
	if was != "" && is != "" && was != is && !followsOwner {
		c.add(Breaking, "symbol.renamed", next, "the generated type %s is now %s", was, is)
	}
	c.renames(next, c.old.Members[old], c.next.Members[next])
}

// renames reports the members that have lost their identifiers to new ones.
func (c *comparer) renames(place string, old, next Identifiers) {
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if is, kept := next[key]; kept && is != old[key] {
			c.add(Breaking, "symbol.renamed", place, "%s was generated as %s and is now %s", key, old[key], is)
		}
	}
}
