package ir

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir/regex"
)

// CanSend reports whether a value is certainly a valid input of s, with no readOnly property.
//
// It judges examples, and is not the runtimes' validator: in doubt it says no, which only loses an example.
func (g *Graph) CanSend(s *Schema, v Value) bool { return (&fitter{g: g, sent: true}).judge(s, v) }

// CanReceive is [Graph.CanSend] for a result, which has no writeOnly property.
func (g *Graph) CanReceive(s *Schema, v Value) bool { return (&fitter{g: g}).judge(s, v) }

// A fitter holds one value against a schema.
type fitter struct {
	g      *Graph
	sent   bool
	unsure bool // kept apart from the verdict, which "not" and "oneOf" may turn around
	steps  int
}

func (f *fitter) judge(s *Schema, v Value) bool { return v != "" && f.fits(s, v.decode()) && !f.unsure }

// certain returns ok, and notes a doubt unless it holds.
func (f *fitter) certain(ok bool) bool {
	f.unsure = f.unsure || !ok
	return ok
}

func (f *fitter) fits(s *Schema, value any) bool {
	const mostSteps = 20_000 // unions in unions multiply
	f.steps++
	switch {
	case s == nil, value == nil && s.OrNull, value == "" && s.OrBlank:
		return true
	case !f.certain(f.steps < mostSteps):
		return false
	case s.Ref != "":
		return f.fits(f.g.Resolve(s), value)
	case len(s.Enum) > 0 && !s.OpenEnum && !slices.ContainsFunc(s.Enum, func(v Value) bool { return v.equals(value) }):
		return false
	}
	return f.fitsKind(s, value) && f.fitsUnion(s.Union, value) && (s.Constraints == nil || f.fitsConditions(s.Constraints, value))
}

func (f *fitter) fitsKind(s *Schema, value any) bool {
	is := func(kind Kind) bool { return s.Kind == Any || s.Kind == kind }
	c := s.Constraints
	if c == nil {
		c = &unconstrained
	}
	switch value := value.(type) {
	case bool:
		return is(Boolean)
	case json.Number:
		return (is(Number) || is(Integer) && f.certain(!strings.ContainsAny(string(value), ".eE"))) && f.fitsNumber(c, value)
	case string:
		return is(String) && f.certain(hasFormat(value, s.Format)) &&
			isBetween(utf8.RuneCountInString(value), c.MinLength, c.MaxLength) && (c.Pattern == "" || f.matches(c.Pattern, value))
	case []any:
		return is(Array) && isBetween(len(value), c.MinItems, c.MaxItems) && f.fitsItems(s, c, value)
	case map[string]any:
		return is(Object) && isBetween(len(value), c.MinProperties, c.MaxProperties) && f.hasRequired(s, value) && f.fitsMembers(s, c, value)
	}
	return is(Null)
}

var unconstrained Constraints

// hasFormat checks the formats that typed clients parse. A file has no example.
func hasFormat(text, format string) bool {
	var err error
	switch format {
	case "date-time":
		_, err = time.Parse(time.RFC3339, text)
	case "date":
		_, err = time.Parse(time.DateOnly, text)
	}
	return err == nil && format != "binary"
}

func floatOf(n json.Number) float64 {
	value, _ := n.Float64() // infinite if it is out of range
	return value
}

func isBetween(n int, least, most json.Number) bool {
	return (least == "" || float64(n) >= floatOf(least)) && (most == "" || float64(n) <= floatOf(most))
}

func (f *fitter) fitsNumber(c *Constraints, n json.Number) bool {
	const exact = 1 << 53
	x := floatOf(n)
	return (c == &unconstrained || f.certain(math.Abs(x) < exact)) &&
		(c.Minimum == "" || x >= floatOf(c.Minimum)) && (c.ExclusiveMinimum == "" || x > floatOf(c.ExclusiveMinimum)) &&
		(c.Maximum == "" || x <= floatOf(c.Maximum)) && (c.ExclusiveMaximum == "" || x < floatOf(c.ExclusiveMaximum)) &&
		(c.MultipleOf == "" || f.certain(math.Mod(x, floatOf(c.MultipleOf)) == 0))
}

func (f *fitter) matches(pattern, text string) bool {
	portable, err := regex.Translate(pattern)
	if !f.certain(err == nil) {
		return false
	}
	matched, err := regexp.MatchString(portable, text)
	return f.certain(err == nil) && matched
}

func (f *fitter) fitsItems(s *Schema, c *Constraints, items []any) bool {
	contained := 0
	for i, item := range items {
		repeats := c.UniqueItems && slices.ContainsFunc(items[:i], func(other any) bool { return reflect.DeepEqual(other, item) })
		if repeats || !f.fits(s.item(i), item) {
			return false
		}
		if c.Contains != nil && f.fits(c.Contains, item) {
			contained++
		}
	}
	return c.Contains == nil || (contained > 0 || c.MinContains != "") && isBetween(contained, c.MinContains, c.MaxContains)
}

// item returns the schema of an array's item, or nil.
func (s *Schema) item(i int) *Schema {
	if i < len(s.PrefixItems) {
		return s.PrefixItems[i]
	}
	return s.Items
}

// goesOtherWay reports whether a property travels only in the direction that is not being judged.
func (f *fitter) goesOtherWay(p *Schema) bool {
	return p != nil && (f.sent && p.ReadOnly || !f.sent && p.WriteOnly)
}

func (f *fitter) hasRequired(s *Schema, members map[string]any) bool {
	return !slices.ContainsFunc(s.Required, func(name string) bool {
		_, present := members[name]
		return !present && !f.goesOtherWay(s.Property(name))
	})
}

// fitsMembers looks at every member, so that a doubt does not depend on the map's order.
func (f *fitter) fitsMembers(s *Schema, c *Constraints, members map[string]any) bool {
	ok := true
	for name, member := range members {
		ok = f.fits(c.PropertyNames, name) && f.fitsMember(s, name, member) && ok
	}
	for _, dependent := range c.DependentSchemas {
		_, present := members[dependent.Name]
		ok = ok && (!present || f.fits(dependent.Schema, members))
	}
	return ok
}

func (f *fitter) fitsMember(s *Schema, name string, member any) bool {
	p := s.Property(name)
	if !f.certain(!f.goesOtherWay(p)) || !f.fits(p, member) {
		return false
	}
	declared := p != nil
	for _, pattern := range s.PatternProperties {
		if f.matches(pattern.Name, name) {
			declared = true
			if !f.fits(pattern.Schema, member) {
				return false
			}
		}
	}
	return declared || f.fits(s.AdditionalProperties, member)
}

func (f *fitter) fitsUnion(u *Union, value any) bool {
	if u == nil {
		return true
	}
	members, isObject := value.(map[string]any)
	tag, _ := members[u.Tag].(string)
	var variants []*Schema
	for _, v := range u.Variants {
		if slices.Contains(v.Tags, tag) {
			return f.fits(v.Schema, value)
		}
		variants = append(variants, v.Schema)
	}
	n := f.count(variants, value)
	return (n == 1 || n > 1 && !u.Exclusive) && f.certain(u.Tag == "" || !isObject)
}

func (f *fitter) count(schemas []*Schema, value any) (fitting int) {
	for _, s := range schemas {
		if f.fits(s, value) {
			fitting++
		}
	}
	return fitting
}

func (f *fitter) fitsConditions(c *Constraints, value any) bool {
	var branch *Schema
	if c.If != nil {
		branch = c.Else
		if f.fits(c.If, value) {
			branch = c.Then
		}
	}
	return f.fits(branch, value) && (c.Not == nil || !f.fits(c.Not, value)) && f.count(c.AllOf, value) == len(c.AllOf) &&
		(len(c.AnyOf) == 0 || f.count(c.AnyOf, value) > 0) && (len(c.OneOf) == 0 || f.count(c.OneOf, value) == 1)
}
