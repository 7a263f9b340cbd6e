package openapi

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func enumValues(node *tree.Node) []*tree.Node {
	if value := node.Get("const"); value != nil {
		return []*tree.Node{value}
	}
	return slices.Collect(node.Get("enum").Elements())
}

// enum sets the values that every facet admits, and the kind if they share one.
func (l *lowerer) enum(s *ir.Schema, c *conjunction) {
	for _, f := range c.facets {
		written := enumValues(f.node)
		if len(written) == 1 && written[0].Is(tree.Null) && s.Kind == ir.Any {
			s.Kind = ir.Null
		}
		own := l.valuesOfKind(written, s.Kind)
		if len(own) == 0 {
			continue
		}
		l.spend(f.node, len(own)/2)
		common := intersectValues(s.Enum, own)
		if len(common) == 0 && len(s.Enum) > 0 {
			l.warn(f.node, "schema.conflict", "this enum shares no value with the one it is combined with, so only this one counts; make them agree")
		}
		if s.Enum = common; len(common) == 0 {
			s.Enum = own
		}
	}
	if s.Kind == ir.Any {
		s.Kind = commonKind(s.Enum)
	}
	s.OpenEnum = len(s.Enum) > 0 && slices.ContainsFunc(c.each("x-ms-enum"), func(mark site) bool { return mark.node.Get("modelAsString").True() })
}

func intersectValues(a, b []ir.Value) []ir.Value {
	if len(a) == 0 {
		return nil
	}
	inB := make(map[ir.Value]bool, len(b))
	for _, v := range b {
		inB[v] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(v ir.Value) bool { return !inB[v] })
}

func distinct(values []ir.Value) []ir.Value {
	seen := make(map[ir.Value]bool, len(values))
	return slices.DeleteFunc(values, func(v ir.Value) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}

// valuesOfKind returns the values other than null. One that the declared type
// would refuse was meant in that type, as in `type: string, enum: [1, 2]`.
func (l *lowerer) valuesOfKind(written []*tree.Node, kind ir.Kind) []ir.Value {
	var values []ir.Value
	var misfit *tree.Node
	for _, node := range written {
		if node.Is(tree.Null) {
			continue
		}
		value := canonical(node.JSON())
		if !fits(value, kind) {
			if misfit == nil {
				misfit = node
			}
			value = convert(node, kind)
		}
		if fits(value, kind) {
			values = append(values, value)
		}
	}
	if misfit != nil {
		l.warn(misfit, "schema.enum", "%s is not of type %s; such values are converted where that is plain and ignored otherwise; correct the enum or the type", misfit.JSON(), kind)
	}
	return distinct(values)
}

func convert(node *tree.Node, kind ir.Kind) ir.Value {
	switch {
	case node.Is(tree.Array) || node.Is(tree.Object):
		return ""
	case kind == ir.String:
		return ir.ValueOf(node.Written())
	case json.Valid([]byte(node.Text)) && node.Text == strings.TrimSpace(node.Text):
		return canonical(ir.Value(node.Text))
	}
	return ""
}

// canonical writes a whole number without a fraction or exponent, so that equal values are equal text.
func canonical(v ir.Value) ir.Value {
	if kindOf(v) != ir.Number {
		return v
	}
	if f, err := strconv.ParseFloat(string(v), 64); err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return ir.Value(strconv.FormatInt(int64(f), 10))
	}
	return v
}

func kindOf(v ir.Value) ir.Kind {
	if v == "" {
		return ir.Never
	}
	switch v[0] {
	case '"':
		return ir.String
	case '[':
		return ir.Array
	case '{':
		return ir.Object
	case 't', 'f':
		return ir.Boolean
	case 'n':
		return ir.Null
	}
	if strings.ContainsAny(string(v), ".eE") {
		return ir.Number
	}
	return ir.Integer
}

func fits(v ir.Value, kind ir.Kind) bool {
	own := kindOf(v)
	return own != ir.Never && (kind == ir.Any || kind == own || kind == ir.Number && own == ir.Integer)
}

func commonKind(values []ir.Value) ir.Kind { return sharedKind(values, kindOf) }
