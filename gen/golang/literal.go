package golang

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// held returns a value as a field holds it.
func (p printer) held(f *model.Field, l *model.Literal) string {
	switch how := p.layout.holding(f); {
	case l.Kind == ir.Null && how == inNullable:
		return "tangram.Null[" + p.typeName(f.Type) + "]()"
	case l.Kind == ir.Null && (how == inClearable || f.Type.Is(model.Union)):
		return p.fieldTypeName(f) + "{}"
	case l.Kind == ir.Null && f.Type.Nullable:
		return "nil"
	case how == inNullable:
		return p.wrapped("Value", l)
	case how == inClearable:
		return p.wrapped("Set", l)
	case how == byPointer:
		return p.pointer(l)
	}
	return p.value(l)
}

func (p printer) pointer(l *model.Literal) string {
	if t := l.Type; t.Is(model.Struct) || t.Is(model.Union) || t.Kind == model.File {
		return "&" + p.value(l)
	}
	return p.wrapped("Ptr", l)
}

// wrapped passes a value to a generic function of the runtime, with the type where a constant would get another.
func (p printer) wrapped(function string, l *model.Literal) string {
	value := p.value(l)
	if (l.Kind == ir.Number && l.Type.Kind != model.Any || l.Type.Is(model.Enum)) && !strings.HasPrefix(value, p.qualifier) {
		function += "[" + p.typeName(l.Type) + "]"
	}
	return "tangram." + function + "(" + value + ")"
}

func (p printer) value(l *model.Literal) string {
	switch t := l.Type; {
	case t.Kind == model.Any:
		return "json.RawMessage(" + quoteJSON(l.JSON()) + ")"
	case t.Kind == model.File:
		return "tangram.File{Name: " + strconv.Quote(l.Text) + `, Body: strings.NewReader("content")}`
	case t.Kind == model.DateTime:
		at, _ := time.Parse(time.RFC3339, l.Text) // the model has checked it
		at = at.UTC()
		return fmt.Sprintf("time.Date(%d, %d, %d, %d, %d, %d, 0, time.UTC)", at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second())
	case t.Is(model.Enum):
		return p.member(t.Decl, l)
	case t.Is(model.Struct):
		return p.typeName(t) + p.fields(l, t.Decl.Fields, p.names.structFields.Settle(t.Decl.Fields))
	case t.Is(model.Union):
		return p.typeName(t) + p.variant(l)
	case l.Kind == ir.Array, l.Kind == ir.Object:
		return p.typeName(t) + p.elements(elementOf(t), l.Items, l.Members)
	case l.Kind == ir.String, t.IsDecimal():
		return strconv.Quote(l.Text)
	}
	return l.Text
}

func quoteJSON(text string) string {
	if quoted := strconv.Quote(text); !strconv.CanBackquote(text) || strings.Contains(quoted, `\u`) {
		return quoted
	}
	return "`" + text + "`"
}

// member returns an enum's constant, or else the value itself.
func (p printer) member(d *model.Decl, l *model.Literal) string {
	value := ir.Value(l.JSON())
	if i := slices.IndexFunc(d.Values, func(v *model.Value) bool { return v.JSON == value }); i >= 0 {
		return p.qualifier + p.names.values[d.Values[i]]
	}
	return constant(d.Base, value)
}

// canWrite is false for a value that only the user can give.
func canWrite(l *model.Literal) bool {
	return l.Kind != ir.Never && l.Type.Innermost().Kind != model.Own
}

// fields returns the braces of a struct.
func (p printer) fields(l *model.Literal, fields []*model.Field, names []string) string {
	var pairs []pair
	var extra []model.Entry
	for _, e := range l.Members {
		switch {
		case e.Index < 0:
			extra = append(extra, e)
		case canWrite(e.Value):
			pairs = append(pairs, pair{names[e.Index], p.held(fields[e.Index], e.Value)})
		case fields[e.Index].Required:
			pairs = append(pairs, pair{key: names[e.Index]})
		}
	}
	if len(extra) > 0 && canWrite(extra[0].Value) {
		t := l.Type.Decl.Extra
		pairs = append(pairs, pair{"Extra", "map[string]" + p.elementName(t) + p.elements(t, nil, extra)})
	}
	return braces(pairs)
}

func (p printer) variant(l *model.Literal) string {
	choice := pair{key: variantNames(l.Type.Decl)[slices.Index(l.Type.Decl.Variants, l.Variant)]}
	switch {
	case !canWrite(l.Chosen):
	case canBeNil(l.Variant.Type):
		choice.value = p.value(l.Chosen)
	default:
		choice.value = p.pointer(l.Chosen)
	}
	return braces([]pair{choice})
}

// elements returns the braces of a list or a map whose values have type t.
func (p printer) elements(t *model.Type, items []*model.Literal, members []model.Entry) string {
	if t.Innermost().Kind == model.Own {
		return "{}"
	}
	f := asElement(t)
	implied := p.fieldTypeName(f) + "{"
	element := func(l *model.Literal) string {
		value := p.held(f, l)
		if strings.HasPrefix(value, implied) {
			return value[len(implied)-1:]
		}
		return value
	}
	var values []string
	for _, item := range items {
		values = append(values, element(item))
	}
	var pairs []pair
	for _, e := range members {
		pairs = append(pairs, pair{strconv.Quote(e.Key), element(e.Value)})
	}
	if pairs != nil {
		return braces(pairs)
	}
	return model.Bracketed("{", "", values, "}", "\t")
}

// A pair is an element of a composite literal. Without a value it is a comment that asks for one.
type pair struct{ key, value string }

func (e pair) isOneLine() bool { return e.value != "" && !strings.Contains(e.value, "\n") }

// braces lays out pairs as gofmt does, with the values of neighbouring one-line pairs aligned.
func braces(pairs []pair) string {
	if len(pairs) == 0 {
		return "{}"
	}
	if len(pairs) == 1 && pairs[0].value != "" {
		return model.Bracketed("{", "", []string{pairs[0].key + ": " + pairs[0].value}, "}", "\t")
	}
	text := "{\n"
	for len(pairs) > 0 {
		run := slices.IndexFunc(pairs, func(e pair) bool { return !e.isOneLine() })
		if run < 0 {
			run = len(pairs)
		}
		text, pairs = text+aligned(pairs[:max(run, 1)]), pairs[max(run, 1):]
	}
	return text + "}"
}

func aligned(pairs []pair) string {
	if pairs[0].value == "" {
		return "\t// " + pairs[0].key + " needs a value of yours.\n"
	}
	widest := 0
	for _, e := range pairs {
		widest = max(widest, utf8.RuneCountInString(e.key))
	}
	var text strings.Builder
	for _, e := range pairs {
		text.WriteString("\t" + e.key + ":" + gap(e.key, widest) + strings.ReplaceAll(e.value, "\n", "\n\t") + ",\n")
	}
	return text.String()
}
