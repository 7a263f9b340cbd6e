package openapi

import (
	"reflect"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/regex"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// overlaps reports whether some variant swallows another. Checked to the
// letter, such a oneOf refuses the very values that its author meant to allow.
func (l *lowerer) overlaps(at *tree.Node, u *ir.Union) bool {
	index := l.indexVariants(u)
	for i, wide := range index.variants {
		rivals := index.rivalsOf(wide)
		if !l.spend(at, len(rivals)/64) {
			break
		}
		if slices.ContainsFunc(rivals, func(j int) bool { return i != j && l.swallows(wide, index.variants[j]) }) {
			return true
		}
	}
	return false
}

// A variantIndex finds the few variants that another could swallow, so that a wide union is not compared pair by pair.
// Its lists hold positions in variants.
type variantIndex struct {
	variants  []*ir.Schema
	all       []int
	formatted []int
	requiring map[string][]int
	opening   map[string][]int // by the name of their first property
	bare      []int            // without properties
}

func (l *lowerer) indexVariants(u *ir.Union) *variantIndex {
	x := &variantIndex{requiring: map[string][]int{}, opening: map[string][]int{}}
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
			x.opening[s.Properties[0].Name] = append(x.opening[s.Properties[0].Name], i)
		}
	}
	return x
}

// rivalsOf returns all the variants that wide swallows, and perhaps more.
func (x *variantIndex) rivalsOf(wide *ir.Schema) []int {
	if len(wide.Enum) > 0 || wide.Union != nil {
		return nil
	}
	rivals := x.all
	if wide.Kind == ir.Array {
		return rivals
	}
	for _, name := range wide.Required { // which a swallowed one requires too
		if len(x.requiring[name]) < len(rivals) {
			rivals = x.requiring[name]
		}
	}
	if isClosed(wide) && len(wide.Required) == 0 { // a swallowed one has none but its properties
		rivals = slices.Clone(x.bare)
		for _, p := range wide.Properties {
			rivals = append(rivals, x.opening[p.Name]...)
		}
	}
	if wide.Format != "" {
		return slices.Concat(rivals, x.formatted)
	}
	return rivals
}

func (l *lowerer) swallows(wide, narrow *ir.Schema) bool {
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
