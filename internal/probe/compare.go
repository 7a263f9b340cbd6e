package probe

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func kindOf(v *tree.Node) ir.Kind {
	if v.Kind == tree.Number && strings.ContainsAny(v.Text, ".eE") {
		return ir.Number
	}
	return [...]ir.Kind{tree.Null: ir.Null, tree.Bool: ir.Boolean, tree.Number: ir.Integer, tree.String: ir.String, tree.Array: ir.Array, tree.Object: ir.Object}[v.Kind]
}

var digits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?\d+$`) })

// admitsKind reports whether s admits some value of v's type.
func (c *checker) admitsKind(use *ir.Schema, v *tree.Node) bool {
	s := c.g.Resolve(use)
	switch {
	case v.Kind == tree.Null && (use.OrNull || s.OrNull), v.Kind == tree.String && v.Text == "" && use.OrBlank:
		return true
	case s.Union != nil:
		return slices.ContainsFunc(s.Union.Variants, func(variant ir.Variant) bool { return c.admitsKind(variant.Schema, v) })
	case s.Kind == ir.Integer && v.Kind == tree.Number:
		n, _ := strconv.ParseFloat(v.Text, 64) // one that is too large is whole
		return n == math.Trunc(n)
	case s.Kind == ir.Integer && v.Kind == tree.String:
		return s.Quoted && digits().MatchString(v.Text)
	}
	return s.Kind == ir.Any || s.Kind == kindOf(v) || s.Kind == ir.Number && v.Kind == tree.Number
}

// compare notes each way in which a value differs from its schema. What is its place, with no data in it.
func (c *checker) compare(use *ir.Schema, v *tree.Node, what string) {
	if use == nil || v.Kind == tree.String && isHidden(`"`+v.Text+`"`) {
		return
	}
	uses := c.origins.Uses[use]
	chosen, others := c.choose(use, v)
	switch {
	case chosen == nil && v.Kind == tree.Null:
		c.note(codeNull, use, uses, "", what, nil)
	case chosen == nil:
		c.note(codeType, use, uses, "", what, v)
		c.compareMisplaced(use, v, what)
	case v.Kind != tree.Null:
		c.fitted[subjectOf(use, uses)] = true
		c.compareContent(chosen, others, v, what)
	}
}

// compareMisplaced goes on where only a list around the value is too many or too few.
func (c *checker) compareMisplaced(use *ir.Schema, v *tree.Node, what string) {
	if c.isItem(use, v) {
		c.compare(c.g.Resolve(use).Items, v, what)
	} else if c.isListOf(use, v) {
		for item := range v.Elements() {
			chosen, others := c.choose(use, item)
			c.compareContent(chosen, others, item, what+"[]")
		}
	}
}

func (c *checker) isItem(list *ir.Schema, v *tree.Node) bool {
	items := c.g.Resolve(list).Items
	return items != nil && v.Kind == tree.Object && c.resembles(items, v)
}

func (c *checker) isListOf(item *ir.Schema, v *tree.Node) bool {
	return v.Kind == tree.Array && !slices.ContainsFunc(v.Items, func(each tree.Node) bool { return each.Kind != tree.Object || !c.resembles(item, &each) })
}

// resembles reports whether s is plainly meant for v, faults aside: it declares at least half of v's members.
func (c *checker) resembles(use *ir.Schema, v *tree.Node) bool {
	s, _ := c.choose(use, v)
	switch {
	case s == nil:
		return false
	case v.Kind == tree.Array:
		return v.Len() == 0 || s.Items == nil || c.resembles(s.Items, &v.Items[0])
	case len(s.Properties) == 0:
		return true
	}
	declared, property := 0, s.PropertyIndex()
	for m := range v.Members() {
		if property(m.Key) != nil {
			declared++
		}
	}
	return 2*declared >= v.Len()
}

// choose returns the resolved schema, or the variant of it, that is meant for v, or nil.
// Others are the variants that may describe v as well.
func (c *checker) choose(use *ir.Schema, v *tree.Node) (chosen *ir.Schema, others []*ir.Schema) {
	s := c.g.Resolve(use)
	if !c.admitsKind(use, v) {
		return nil, nil
	}
	if s.Union == nil || v.Kind == tree.Null || v.Kind == tree.String && v.Text == "" && use.OrBlank {
		return s, nil
	}
	least := math.MaxInt
	for _, variant := range candidates(s.Union, v) {
		inner, more := c.choose(variant.Schema, v)
		if inner == nil || c.hasOtherConstant(inner, v) {
			continue
		}
		if !s.Union.Exclusive {
			others = append(append(others, inner), more...)
		}
		if cost := c.cost(inner, v, 2); cost < least {
			chosen, least = inner, cost
		}
	}
	return chosen, others
}

// candidates returns the variants that v's tag picks, or else those that no tag does.
func candidates(u *ir.Union, v *tree.Node) []ir.Variant {
	tag := v.Get(u.Tag)
	if u.Tag == "" || tag == nil {
		return u.Variants
	}
	if i := slices.IndexFunc(u.Variants, func(variant ir.Variant) bool { return slices.Contains(variant.Tags, tag.Text) }); i >= 0 {
		return u.Variants[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(u.Variants), func(variant ir.Variant) bool { return len(variant.Tags) > 0 })
}

// hasOtherConstant reports whether a property with one possible value, which is as good as a tag, rules a variant out.
func (c *checker) hasOtherConstant(variant *ir.Schema, v *tree.Node) bool {
	return slices.ContainsFunc(variant.Properties, func(p ir.Property) bool {
		s, m := c.g.Resolve(p.Schema), v.Get(p.Name)
		return len(s.Enum) == 1 && m.Is(tree.String) && !inEnum(s, m)
	})
}

// cost says how badly v fits a schema, looking only some levels down.
func (c *checker) cost(use *ir.Schema, v *tree.Node, depth int) (cost int) {
	const undeclared, wrong = 1, 10
	s := c.g.Resolve(use)
	switch {
	case !c.admitsKind(use, v), v.Kind != tree.Null && !inEnum(s, v):
		return wrong
	case depth == 0 || s.Union != nil:
		return 0
	case v.Len() > 0 && v.Kind == tree.Array && s.Items != nil:
		return c.cost(s.Items, &v.Items[0], depth-1)
	}
	for m := range v.Members() {
		if inner := cmp.Or(s.Property(m.Key), s.AdditionalProperties); inner != nil {
			cost += c.cost(inner, m, depth-1)
		} else {
			cost += undeclared
		}
	}
	return cost + wrong*len(c.missing(s, v))
}

func inEnum(s *ir.Schema, v *tree.Node) bool {
	number, _ := strconv.ParseFloat(v.Text, 64)
	return len(s.Enum) == 0 || s.OpenEnum || v.Len() > 0 || slices.ContainsFunc(s.Enum, func(value ir.Value) bool {
		other, err := strconv.ParseFloat(string(value), 64)
		return value == v.JSON() || v.Kind == tree.Number && err == nil && other == number
	})
}

func (c *checker) missing(s *ir.Schema, v *tree.Node) (names []string) {
	for _, name := range s.Required {
		if p := s.Property(name); v.Kind == tree.Object && v.Get(name) == nil && (p == nil || !p.WriteOnly) {
			names = append(names, name)
		}
	}
	return names
}

func (c *checker) compareContent(s *ir.Schema, others []*ir.Schema, v *tree.Node, what string) {
	if !inEnum(s, v) && v.Text != "" {
		c.note(codeEnum, s, c.partsWith(s, func(part *tree.Node) bool { return part.Get("enum") != nil || part.Get("const") != nil }), "", what, nil)
	}
	for i := range v.Items {
		switch inner := &v.Items[i]; {
		case v.Kind == tree.Object:
			c.compareMember(s, others, inner, what)
		case i < len(s.PrefixItems):
			c.compare(s.PrefixItems[i], inner, what+"["+strconv.Itoa(i)+"]")
		default:
			c.compare(s.Items, inner, what+"[]")
		}
	}
	for _, name := range c.missing(s, v) {
		c.note(codeRequired, s, c.requirements(s, name), name, what+"."+name, nil)
	}
}

func (c *checker) compareMember(s *ir.Schema, others []*ir.Schema, m *tree.Node, what string) {
	if declared := s.Property(m.Key); declared != nil {
		c.compare(declared, m, what+"."+m.Key)
		return
	}
	for _, p := range s.PatternProperties {
		if matches, err := regexp.MatchString(p.Name, m.Key); err != nil {
			return // it may match
		} else if matches {
			c.compare(p.Schema, m, what+".*")
			return
		}
	}
	switch {
	case s.AdditionalProperties != nil && !isClosed(s):
		c.compare(s.AdditionalProperties, m, what+".*")
	case len(s.Properties) == 0 && !isClosed(s): // it says nothing of its members
	case slices.ContainsFunc(others, func(other *ir.Schema) bool { return other.Property(m.Key) != nil }):
	default:
		c.note(codeField, s, c.holder(s), "."+m.Key, what, m)
	}
}

func isClosed(s *ir.Schema) bool {
	return s.AdditionalProperties != nil && s.AdditionalProperties.Kind == ir.Never
}

func (c *checker) partsWith(s *ir.Schema, has func(*tree.Node) bool) []*tree.Node {
	return slices.DeleteFunc(slices.Clone(c.origins.Parts[s]), func(part *tree.Node) bool { return !has(part) })
}

// holder returns the most specific of the written schemas that list s's properties.
func (c *checker) holder(s *ir.Schema) []*tree.Node {
	parts := c.partsWith(s, func(part *tree.Node) bool { return part.Get("properties") != nil })
	if len(parts) == 0 {
		parts = c.origins.Parts[s]
	}
	return parts[max(0, len(parts)-1):]
}

// requirements returns each entry of a "required" list, and each flag on a property, that demands a name.
func (c *checker) requirements(s *ir.Schema, name string) (nodes []*tree.Node) {
	for _, part := range c.origins.Parts[s] {
		for entry := range part.Get("required").Elements() {
			if entry.Text == name {
				nodes = append(nodes, entry)
			}
		}
		if flag := part.Get("properties").Get(name).Get("required"); flag.True() {
			nodes = append(nodes, flag)
		}
	}
	return nodes
}

// foldDataKeys settles the undeclared members of each object, which are noted under a dot and their
// key. Each becomes a field, or else part of one nameless mismatch.
func (c *checker) foldDataKeys() {
	members := map[any][]*tree.Node{}
	isMember := func(m *mismatch) bool { return m.code == codeField && strings.HasPrefix(m.name, ".") }
	for _, m := range c.mismatches {
		if isMember(m) {
			members[m.subject] = append(members[m.subject], m.values[0])
		}
	}
	maps := map[any]*mismatch{}
	c.mismatches = slices.DeleteFunc(c.mismatches, func(m *mismatch) bool {
		switch first := maps[m.subject]; {
		case !isMember(m):
		case c.names.isField(m.values[0], members[m.subject]):
			m.what, m.name = m.what+m.name, m.name[1:]
		case first == nil:
			m.name, maps[m.subject] = "", m
		default:
			first.values = append(first.values, m.values...)
			return true
		}
		return false
	})
}
