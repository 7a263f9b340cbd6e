package openapi

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi/structure"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// kinds returns the types other than null that every part admits, or nothing if any will do.
func (l *lowerer) kinds(c *conjunction) []ir.Kind {
	var kinds []ir.Kind
	for _, f := range c.parts {
		own := l.declaredKinds(f.node)
		if slices.Equal(own, []ir.Kind{ir.Never}) {
			return own
		}
		common := intersectKinds(kinds, own)
		if len(common) == 0 && len(own) > 0 {
			l.warn(f.node, "schema.conflict", "this schema is %s but is combined with one that is %s, so only this one counts; make them agree", own[0], kinds[0])
			common = own
		}
		kinds = common
	}
	if len(kinds) == 0 {
		return impliedKinds(c)
	}
	return kinds
}

func intersectKinds(a, b []ir.Kind) []ir.Kind {
	if len(a) == 0 || len(b) == 0 {
		return append(a, b...)
	}
	var common []ir.Kind
	for _, kind := range a {
		if slices.Contains(b, kind) {
			common = append(common, kind)
		} else if isNumeric(kind) && slices.ContainsFunc(b, isNumeric) {
			common = append(common, ir.Integer)
		}
	}
	return common
}

// sharedKind returns the one kind that holds all the items, or else Any.
func sharedKind[T any](items []T, kindOf func(T) ir.Kind) ir.Kind {
	common := ir.Any
	for i, item := range items {
		switch kind := kindOf(item); {
		case i == 0 || kind == common:
			common = kind
		case isNumeric(kind) && isNumeric(common):
			common = ir.Number
		default:
			return ir.Any
		}
	}
	return common
}

func isNumeric(kind ir.Kind) bool { return kind == ir.Integer || kind == ir.Number }

func (l *lowerer) declaredKinds(node *tree.Node) []ir.Kind {
	switch {
	case node.Is(tree.Bool) && !node.True():
		return []ir.Kind{ir.Never}
	case node.Is(tree.Bool) || node.Is(tree.Null):
		return nil
	case !node.Is(tree.Object):
		l.warn(node, "schema.malformed", "a schema must be an object, so this value is untyped; write it as `type: ...`")
		return nil
	case node.Get("format").Str() == "int-or-string" || node.Get("x-kubernetes-int-or-string").True():
		return []ir.Kind{ir.Integer, ir.String}
	case isQuotedInteger(node):
		return []ir.Kind{ir.Integer}
	}
	var kinds []ir.Kind
	for _, name := range typeNames(node) {
		kind := l.kindNamed(name)
		if kind == ir.Any {
			return nil
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) > 1 {
		kinds = slices.DeleteFunc(kinds, func(k ir.Kind) bool { return k == ir.Null })
	}
	if slices.Contains(kinds, ir.Number) {
		kinds = slices.DeleteFunc(kinds, func(k ir.Kind) bool { return k == ir.Integer })
	}
	return kinds
}

func typeNames(node *tree.Node) []*tree.Node {
	switch t := node.Get("type"); {
	case t.Is(tree.Array):
		return elementsOf(t)
	case t.Is(tree.String):
		return []*tree.Node{t}
	}
	return nil
}

func (l *lowerer) kindNamed(name *tree.Node) ir.Kind {
	if name.Is(tree.Null) {
		return ir.Null // YAML's unquoted null
	}
	lower := strings.ToLower(strings.TrimSpace(name.Text))
	switch kind := ir.Kind(lower); kind {
	case ir.Null, ir.Boolean, ir.Integer, ir.Number, ir.String, ir.Array, ir.Object:
		return kind
	case "file":
		return ir.String
	}
	kind := typeAliases[lower]
	for _, meant := range []ir.Kind{ir.Boolean, ir.Integer, ir.Number, ir.String, ir.Array, ir.Object} {
		if structure.Misspells(lower, string(meant)) {
			kind = meant
		}
	}
	if kind == ir.Any {
		l.warn(name, "schema.type", "%q is not a JSON type, so this value is untyped; use string, number, integer, boolean, array or object", name.Text)
	} else {
		l.warn(name, "schema.type", "%q is not a JSON type and is read as %s; write that instead", name.Text, kind)
	}
	return kind
}

var typeAliases = map[string]ir.Kind{
	"bool": ir.Boolean, "int": ir.Integer, "int32": ir.Integer, "int64": ir.Integer, "long": ir.Integer,
	"float": ir.Number, "double": ir.Number, "decimal": ir.Number,
	"str": ir.String, "text": ir.String, "date": ir.String, "datetime": ir.String, "date-time": ir.String, "uuid": ir.String,
	"list": ir.Array, "dict": ir.Object, "map": ir.Object,
}

// impliedKinds reads the type that authors leave out because it goes without saying.
func impliedKinds(c *conjunction) []ir.Kind {
	for _, f := range c.parts {
		for m := range f.node.Members() {
			switch m.Key {
			case "properties", "additionalProperties", "patternProperties":
				return []ir.Kind{ir.Object}
			case "items", "prefixItems":
				return []ir.Kind{ir.Array}
			}
		}
	}
	return nil
}

// partsAdmitNull reports whether some part names null and none rules it out.
func partsAdmitNull(c *conjunction) bool {
	named := false
	for _, f := range c.parts {
		if namesNull(f.node) || isNullable(f.node) {
			named = true
		} else if f.node.Get("type") != nil || f.node.Get("enum") != nil || f.node.Get("const") != nil {
			return false
		}
	}
	return named
}

func namesNull(node *tree.Node) bool {
	return slices.ContainsFunc(typeNames(node), isNullName) ||
		slices.ContainsFunc(enumValues(node), func(v *tree.Node) bool { return v.Is(tree.Null) })
}

func isNullName(name *tree.Node) bool {
	return name.Is(tree.Null) || strings.EqualFold(name.Text, "null")
}

// splitKinds makes s a union with a variant for each of its types.
func (l *lowerer) splitKinds(s *ir.Schema, at *typeName, c *conjunction, kinds []ir.Kind) {
	union := &ir.Union{}
	for _, kind := range kinds {
		variant := l.lowerAt(at.child(string(kind)), bare(c.parts), kind)
		union.Variants = append(union.Variants, ir.Variant{Name: string(kind), Schema: variant})
	}
	s.Union = union
}

// limitKinds keeps a list of types that stands beside alternatives which name none.
func limitKinds(s *ir.Schema, kinds []ir.Kind) {
	limit := &ir.Constraints{}
	for _, kind := range kinds {
		limit.AnyOf = append(limit.AnyOf, &ir.Schema{Kind: kind})
	}
	constraintsOf(s).AllOf = append(constraintsOf(s).AllOf, &ir.Schema{Constraints: limit})
}

func bare(parts []rawSchema) []rawSchema {
	schemas := slices.Clone(parts)
	for i := range schemas {
		schemas[i].bare = true
	}
	return schemas
}

func enumValues(node *tree.Node) []*tree.Node {
	if value := node.Get("const"); value != nil {
		return []*tree.Node{value}
	}
	return elementsOf(node.Get("enum"))
}

func elementsOf(list *tree.Node) []*tree.Node {
	if !list.Is(tree.Array) {
		return nil
	}
	elements := make([]*tree.Node, len(list.Items))
	for i := range elements {
		elements[i] = &list.Items[i]
	}
	return elements
}

// enum sets the values that every part admits, and the kind if they share one.
func (l *lowerer) enum(s *ir.Schema, c *conjunction) {
	for _, f := range c.parts {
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
		s.Enum = common
		if len(common) == 0 {
			s.Enum = own
		}
	}
	if s.Kind == ir.Any {
		s.Kind = commonKind(s.Enum)
	}
	s.OpenEnum = len(s.Enum) > 0 && slices.ContainsFunc(c.each("x-ms-enum"), func(mark rawSchema) bool { return mark.node.Get("modelAsString").True() })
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

// valuesOfKind returns the values other than null. One that the declared type
// would refuse was meant in that type, as in `type: string, enum: [1, 2]`.
func (l *lowerer) valuesOfKind(written []*tree.Node, kind ir.Kind) []ir.Value {
	values := slices.Grow([]ir.Value(nil), len(written))
	var mismatch *tree.Node
	for _, node := range written {
		if node.Is(tree.Null) {
			continue
		}
		value := canonical(node.JSON())
		if !fits(value, kind) {
			mismatch = cmp.Or(mismatch, node)
			value = convert(node, kind)
		}
		if fits(value, kind) {
			values = append(values, value)
		}
	}
	if mismatch != nil {
		l.warn(mismatch, "schema.enum", "%s is not of type %s; such values are converted where that is plain and ignored otherwise; correct the enum or the type", mismatch.JSON(), kind)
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
