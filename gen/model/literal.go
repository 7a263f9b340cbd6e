package model

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Literal is a value with the type of each of its parts, so a back end can print it as code.
type Literal struct {
	Type *Type
	// Kind is the value's JSON type, with [ir.Number] for every number. It is [ir.Never]
	// where no value could be found, as for a type that requires itself.
	Kind    ir.Kind
	Text    string     // a string, a number's digits, "true" or "false"; a file's name
	Items   []*Literal // of an array
	Members []Entry    // of an object

	// Variant is set for a union's value other than null. That is then Chosen, and no field above but Type is set.
	Variant *Variant
	Chosen  *Literal
}

// An Entry is a member of an object, or an argument of a call.
type Entry struct {
	Key   string
	Index int // among the type's fields or the method's parameters; -1 if it is not declared
	Value *Literal
}

// JSON returns the value as compact JSON, in which a file is its name.
func (l *Literal) JSON() string {
	var parts []string
	switch {
	case l.Chosen != nil:
		return l.Chosen.JSON()
	case l.Kind == ir.String:
		return string(ir.ValueOf(l.Text))
	case l.Kind == ir.Array:
		for _, item := range l.Items {
			parts = append(parts, item.JSON())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case l.Kind == ir.Object:
		for _, e := range l.Members {
			parts = append(parts, string(ir.ValueOf(e.Key))+":"+e.Value.JSON())
		}
		return "{" + strings.Join(parts, ",") + "}"
	case l.Text == "":
		return "null"
	}
	return l.Text
}

// size counts the values in l.
func (l *Literal) size() int {
	if l.Chosen != nil {
		return l.Chosen.size()
	}
	size := 1
	for _, item := range l.Items {
		size += item.size()
	}
	for _, e := range l.Members {
		size += e.Value.size()
	}
	return size
}

var anyType = &Type{Schema: &ir.Schema{}}

// decode returns a value as encoding/json reads it, with every digit kept.
func decode(v ir.Value) (value any) {
	if v == "" {
		return nil
	}
	if text, ok := v.Text(); ok {
		return text
	}
	decoder := json.NewDecoder(strings.NewReader(string(v)))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // a Value is JSON
	return value
}

// fit returns a decoded value as a literal of type t, or nil if some language's type
// could not hold it. Optional members that do not fit, and readOnly ones, are left out.
func (c *chooser) fit(t *Type, value any) *Literal {
	switch {
	case value == nil && t.Nullable:
		return &Literal{Type: t, Kind: ir.Null}
	case t.Kind == Named && !c.spend():
		return nil
	case t.Is(Union):
		return c.fitUnion(t, value)
	case t.Is(Struct):
		return c.fitStruct(t, value)
	case t.Is(Enum), t.Is(Alias):
		return retyped(t, listed(t.Schema, c.fit(t.Decl.Base, value)))
	case t.Kind == List, t.Kind == Map:
		return c.fitContainer(t, value)
	case t.Kind == Any, t.Kind == Own:
		return retyped(t, listed(t.Schema, c.fitUntyped(value)))
	}
	return listed(t.Schema, fitScalar(t, value))
}

func retyped(t *Type, l *Literal) *Literal {
	if l != nil {
		l.Type = t
	}
	return l
}

// listed returns l, unless s admits only other values.
func listed(s *ir.Schema, l *Literal) *Literal {
	switch {
	case l == nil, s.Kind == ir.Never, s.Kind == ir.Null && l.Kind != ir.Null:
		return nil
	case len(s.Enum) > 0 && !s.OpenEnum && !slices.Contains(s.Enum, ir.Value(l.JSON())):
		return nil
	}
	return l
}

func fitScalar(t *Type, value any) *Literal {
	switch value := value.(type) {
	case bool:
		if t.Kind == Boolean {
			return &Literal{Type: t, Kind: ir.Boolean, Text: strconv.FormatBool(value)}
		}
	case json.Number:
		if t.Kind == Number && parses(value.Float64()) || t.Kind == Integer && parses(value.Int64()) {
			return &Literal{Type: t, Kind: ir.Number, Text: string(value)}
		}
	case string:
		if t.Kind == String || t.Kind == DateTime && parses(time.Parse(time.RFC3339, value)) {
			return &Literal{Type: t, Kind: ir.String, Text: value}
		}
	}
	return nil
}

func parses[T any](_ T, err error) bool { return err == nil }

func (c *chooser) fitUntyped(value any) *Literal {
	switch value := value.(type) {
	case bool:
		return &Literal{Type: anyType, Kind: ir.Boolean, Text: strconv.FormatBool(value)}
	case json.Number:
		return &Literal{Type: anyType, Kind: ir.Number, Text: string(value)}
	case string:
		return &Literal{Type: anyType, Kind: ir.String, Text: value}
	case []any:
		return retyped(anyType, c.fitContainer(&Type{Kind: List, Elem: anyType}, value))
	case map[string]any:
		return retyped(anyType, c.fitContainer(&Type{Kind: Map, Elem: anyType}, value))
	}
	return &Literal{Type: anyType, Kind: ir.Null}
}

func (c *chooser) fitContainer(t *Type, value any) *Literal {
	if items, ok := value.([]any); ok && t.Kind == List {
		l := &Literal{Type: t, Kind: ir.Array}
		for _, item := range items {
			l.Items = append(l.Items, c.fit(t.Elem, item))
		}
		if !slices.Contains(l.Items, nil) {
			return l
		}
	}
	if members, ok := value.(map[string]any); ok && t.Kind == Map {
		return &Literal{Type: t, Kind: ir.Object, Members: c.fitEntries(t.Elem, members)}
	}
	return nil
}

// fitEntries returns those of an object's undeclared members that fit, sorted by key.
func (c *chooser) fitEntries(t *Type, members map[string]any) (entries []Entry) {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if l := c.fit(t, members[key]); l != nil {
			entries = append(entries, Entry{key, -1, l})
		}
	}
	return entries
}

func (c *chooser) fitStruct(t *Type, value any) *Literal {
	members, ok := value.(map[string]any)
	if !ok {
		return nil
	}
	l, others := &Literal{Type: t, Kind: ir.Object}, maps.Clone(members)
	for i, f := range t.Decl.Fields {
		var fitted *Literal
		if member, given := members[f.Wire]; given {
			fitted = c.fit(f.Type, member)
			delete(others, f.Wire)
		}
		switch {
		case f.ReadOnly:
		case fitted != nil:
			l.Members = append(l.Members, Entry{f.Wire, i, fitted})
		case f.Required:
			return nil
		}
	}
	if t.Decl.IsOpen() {
		l.Members = append(l.Members, c.fitEntries(t.Decl.Extra, others)...)
	}
	return l
}

// fitUnion chooses the variant that keeps most of the value.
func (c *chooser) fitUnion(t *Type, value any) (best *Literal) {
	members, _ := value.(map[string]any)
	tag, _ := members[t.Decl.Tag].(string)
	for _, v := range t.Decl.Variants {
		if value == nil || len(v.Tags) > 0 && !slices.Contains(v.Tags, tag) {
			continue
		}
		if l := c.fit(v.Type, value); l != nil && (best == nil || l.size() > best.size()) {
			best = &Literal{Type: t, Variant: v, Chosen: l}
		}
	}
	return best
}

// Bracketed lays out the items of a literal: on one line with pad inside the brackets
// if they are short, or else each on lines of its own, after indent and with a comma.
func Bracketed(open, pad string, items []string, end, indent string) string {
	const longest = 40
	length, spansLines := -len(", "), false
	for _, item := range items {
		length, spansLines = length+len(", ")+len(item), spansLines || strings.Contains(item, "\n")
	}
	switch {
	case len(items) == 0:
		return open + end
	case length <= longest && !spansLines:
		return open + pad + strings.Join(items, ", ") + pad + end
	}
	text := append(make([]byte, 0, 512), open...)
	for _, item := range items {
		for line := range strings.SplitSeq(item, "\n") {
			text = append(append(append(text, '\n'), indent...), line...)
		}
		text = append(text, ',')
	}
	return string(append(append(text, '\n'), end...))
}
