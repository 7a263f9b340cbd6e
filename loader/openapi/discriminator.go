package openapi

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/regex"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A pendingUnion waits until its variants are complete: one may be the very type
// that was being lowered when the union was met.
type pendingUnion struct {
	plan
	union         *ir.Union
	owner         *ir.Schema
	discriminator discriminator
	constrains    bool // it is its owner's AnyOf or OneOf, not its Union
}

// resolveUnions decides how the new unions' variants are told apart.
func (l *lowerer) resolveUnions() {
	for _, p := range l.unions {
		inherited := false
		if !p.constrains {
			inherited = l.tag(p)
			l.unrequireReadOnly(p.owner, p.union)
		}
		if p.union.Exclusive && (p.union.Tag == "" || inherited) && l.overlaps(p.list, p.union) {
			p.union.Exclusive = false
			if !inherited {
				l.note(p.list, "schema.overlap", "every value of one of these alternatives can match another too, so oneOf is read as anyOf; "+
					"add a discriminator or required properties to tell them apart")
			}
		}
		if p.constrains && p.union.Exclusive {
			p.owner.OneOf, p.owner.AnyOf = p.owner.AnyOf, nil
		}
	}
	l.unions = l.unions[:0]
}

// tag goes by the union's own discriminator, else by its variants' enums, else
// by the discriminator of a parent that they all extend, and reports the last.
func (l *lowerer) tag(p pendingUnion) (inherited bool) {
	l.declared[p.union] = p.discriminator.property != ""
	if !l.tagAsDeclared(p) {
		l.inferTag(p.union)
	}
	if p.union.Tag != "" || l.declared[p.union] {
		return false
	}
	for _, parent := range p.infos[0].parts {
		if parent.node.Get("discriminator") != nil && !slices.ContainsFunc(p.infos, func(o optionInfo) bool { return !o.has(parent.node) }) {
			p.discriminator = l.discriminatorOf(parent.node)
			return l.tagAsDeclared(p)
		}
	}
	return false
}

// unrequireReadOnly stops requiring, beside a union, what its variants only have as readOnly.
func (l *lowerer) unrequireReadOnly(owner *ir.Schema, u *ir.Union) {
	owner.Required = slices.DeleteFunc(owner.Required, func(name string) bool {
		declared := false
		for _, v := range u.Variants {
			p := l.resolve(v.Schema).Property(name)
			if p != nil && !p.ReadOnly {
				return false
			}
			declared = declared || p != nil
		}
		return declared && owner.Property(name) == nil
	})
}

// tagAsDeclared gives each variant the values that the mapping gives it, or
// else those of its own enum, or else its name.
func (l *lowerer) tagAsDeclared(p pendingUnion) bool {
	d := p.discriminator
	if d.property == "" {
		return false
	}
	byTarget, taken := map[*tree.Node][]string{}, map[string]bool{}
	for _, m := range d.mapping {
		byTarget[m.target.node] = append(byTarget[m.target.node], m.tag)
		taken[m.tag] = true
	}
	enums := l.tagEnums(p.union, d.property)
	enumsDiffer := areDisjoint(enums)
	tags := make([][]string, len(enums))
	for i := range tags {
		node, name := p.holder.node, p.holder.at.id
		if i < len(p.options) {
			node, name = l.follow(p.options[i].node), p.infos[i].name
		}
		tags[i] = byTarget[node]
		if tags[i] != nil {
			continue
		}
		tags[i] = enums[i]
		if len(enums[i]) == 0 || !enumsDiffer && len(enums[i]) > 1 {
			tags[i] = impliedTag(node, name, enums[i])
		}
		tags[i] = slices.DeleteFunc(tags[i], func(tag string) bool { return taken[tag] })
		if len(tags[i]) == 0 && !p.inherited {
			return false
		}
	}
	return setTags(p.union, d.property, tags)
}

func impliedTag(node *tree.Node, name string, enum []string) []string {
	name = cmp.Or(node.Get("x-discriminator-value").Str(), node.Get("x-ms-discriminator-value").Str(), name)
	if len(enum) > 0 {
		return slices.DeleteFunc(slices.Clone(enum), func(value string) bool { return !strings.EqualFold(labelKey(value), labelKey(name)) })
	}
	if name == "" {
		return nil
	}
	return []string{name}
}

// inferTag looks for a property that every variant has, with values that no other has.
func (l *lowerer) inferTag(u *ir.Union) {
	first := l.resolve(u.Variants[0].Schema)
	var names []string // only an enum can be a tag
	property, requires := first.PropertyIndex(), first.RequiredIndex()
	for _, name := range first.Required {
		if p := property(name); p != nil && len(l.resolve(p).Enum) > 0 {
			names = append(names, name)
		}
	}
	for _, p := range first.Properties {
		if !requires(p.Name) && len(l.resolve(p.Schema).Enum) > 0 {
			names = append(names, p.Name)
		}
	}
	for _, name := range names {
		if slices.ContainsFunc(u.Variants, func(v ir.Variant) bool { return !l.alwaysHas(l.resolve(v.Schema), name) }) {
			continue
		}
		enums := l.tagEnums(u, name)
		if !slices.ContainsFunc(enums, func(values []string) bool { return len(values) == 0 }) && setTags(u, name, enums) {
			return
		}
	}
}

// alwaysHas reports whether a property is required, or is a constant with a default, as Pydantic writes a tag.
func (l *lowerer) alwaysHas(s *ir.Schema, name string) bool {
	p := s.Property(name)
	return s.Requires(name) || p != nil && len(l.resolve(p).Enum) == 1 && cmp.Or(p.Default, l.resolve(p).Default) != ""
}

// tagEnums returns, for each variant, the strings that its property is limited to.
func (l *lowerer) tagEnums(u *ir.Union, property string) [][]string {
	enums := make([][]string, len(u.Variants))
	for i, v := range u.Variants {
		if p := l.resolve(v.Schema).Property(property); p != nil && l.resolve(p).Kind == ir.String {
			for _, value := range l.resolve(p).Enum {
				text, _ := value.Text()
				enums[i] = append(enums[i], text)
			}
		}
	}
	return enums
}

func setTags(u *ir.Union, property string, tags [][]string) bool {
	if !areDisjoint(tags) || property == "" {
		return false
	}
	u.Tag = property
	for i := range u.Variants {
		u.Variants[i].Tags = tags[i]
	}
	return true
}

func areDisjoint(sets [][]string) bool {
	all := slices.Concat(sets...)
	slices.Sort(all)
	return len(all) == len(slices.Compact(all))
}

// overlaps reports whether some variant subsumes another. Checked to the
// letter, such a oneOf refuses the very values that its author meant to allow.
func (l *lowerer) overlaps(at *tree.Node, u *ir.Union) bool {
	index := l.indexVariants(u)
	for i, wide := range index.variants {
		candidates := index.candidatesFor(wide)
		if !l.spend(at, len(candidates)/64) {
			break
		}
		if slices.ContainsFunc(candidates, func(j int) bool { return i != j && l.subsumes(wide, index.variants[j]) }) {
			return true
		}
	}
	return false
}

// A variantIndex finds the few variants that another could subsume, so that a wide union is not compared pair by pair.
// Its lists hold positions in variants.
type variantIndex struct {
	variants        []*ir.Schema
	all             []int
	formatted       []int
	requiring       map[string][]int
	byFirstProperty map[string][]int // by the name of their first property
	bare            []int            // without properties
}

func (l *lowerer) indexVariants(u *ir.Union) *variantIndex {
	x := &variantIndex{requiring: map[string][]int{}, byFirstProperty: map[string][]int{}}
	for i, v := range u.Variants {
		s := l.resolve(v.Schema)
		x.variants, x.all = append(x.variants, s), append(x.all, i)
		if s.Format != "" {
			x.formatted = append(x.formatted, i)
		}
		for _, name := range s.Required {
			x.requiring[name] = append(x.requiring[name], i)
		}
		if len(s.Properties) == 0 {
			x.bare = append(x.bare, i)
		} else {
			x.byFirstProperty[s.Properties[0].Name] = append(x.byFirstProperty[s.Properties[0].Name], i)
		}
	}
	return x
}

// candidatesFor returns all the variants that wide subsumes, and perhaps more.
func (x *variantIndex) candidatesFor(wide *ir.Schema) []int {
	if len(wide.Enum) > 0 || wide.Union != nil {
		return nil
	}
	candidates := x.all
	if wide.Kind == ir.Array {
		return candidates
	}
	for _, name := range wide.Required { // which a subsumed one requires too
		if len(x.requiring[name]) < len(candidates) {
			candidates = x.requiring[name]
		}
	}
	if isClosed(wide) && len(wide.Required) == 0 { // a subsumed one has none but its properties
		candidates = slices.Clone(x.bare)
		for _, p := range wide.Properties {
			candidates = append(candidates, x.byFirstProperty[p.Name]...)
		}
	}
	if wide.Format != "" {
		return slices.Concat(candidates, x.formatted)
	}
	return candidates
}

func (l *lowerer) subsumes(wide, narrow *ir.Schema) bool {
	if conflict(wide.Kind, narrow.Kind) || len(wide.Enum) > 0 || wide.Union != nil {
		return false
	}
	if wide.Kind == ir.Array { // both hold the empty one
		return !hasMinItems(wide) && !hasMinItems(narrow)
	}
	if wide.Format != "" && narrow.Format != "" && wide.Format != narrow.Format { // which is not asserted
		return true
	}
	if !containsAll(narrow.Required, wide.Required) || isConstrained(wide) && !reflect.DeepEqual(wide.Constraints, narrow.Constraints) {
		return false
	}
	propertyOfWide, narrowRequires := wide.PropertyIndex(), narrow.RequiredIndex()
	for _, p := range narrow.Properties {
		own := propertyOfWide(p.Name)
		if own == nil && isClosed(wide) || own != nil && narrowRequires(p.Name) && l.differ(own, p.Schema) {
			return false
		}
	}
	return true
}

// differ reports whether two schemas plainly share no value.
func (l *lowerer) differ(a, b *ir.Schema) bool {
	a, b = l.resolve(a), l.resolve(b)
	return conflict(a.Kind, b.Kind) || len(a.Enum) > 0 && len(b.Enum) > 0 && !a.OpenEnum && !b.OpenEnum && len(intersectValues(a.Enum, b.Enum)) == 0
}

func hasMinItems(s *ir.Schema) bool {
	return s.Constraints != nil && s.MinItems != "" && s.MinItems != "0"
}

func isConstrained(s *ir.Schema) bool {
	if s.Constraints == nil {
		return false
	}
	if s.Pattern != "" {
		_, err := regex.Translate(s.Pattern)
		return err == nil
	}
	return true
}
