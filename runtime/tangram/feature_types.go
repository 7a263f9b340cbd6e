package tangram

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Ptr returns a pointer to v, for an optional field.
func Ptr[T any](v T) *T { return &v }

// A Nullable is a field that is absent, null or a value. The zero Nullable is
// absent; [Null] and [Value] make the others.
type Nullable[T any] struct {
	_ [0]*T
	nullSlot
}

// Null returns a Nullable that is sent as null.
func Null[T any]() Nullable[T] { return Nullable[T]{nullSlot: nullSlot{state: slotEmptied}} }

// Value returns a Nullable that holds v.
func Value[T any](v T) Nullable[T] { return Nullable[T]{nullSlot: nullSlot{v, slotFilled}} }

// IsNull reports whether n is null, as opposed to absent or a value.
func (n Nullable[T]) IsNull() bool { return n.state == slotEmptied }

// Get returns the value, and whether there is one.
func (n Nullable[T]) Get() (T, bool) {
	v, _ := n.value.(T)
	return v, n.state == slotFilled
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (n *Nullable[T]) UnmarshalJSON(data []byte) error { return Unmarshal(data, n) }

// A Clearable is a field that is absent, a value, or cleared, which its API
// spells as the empty string. The zero Clearable is absent; [Set] and [Clear]
// make the others.
type Clearable[T any] struct {
	_ [0]*T
	clearSlot
}

// Clear returns a Clearable that is sent as "".
func Clear[T any]() Clearable[T] { return Clearable[T]{clearSlot: clearSlot{state: slotEmptied}} }

// Set returns a Clearable that holds v.
func Set[T any](v T) Clearable[T] { return Clearable[T]{clearSlot: clearSlot{v, slotFilled}} }

// IsCleared reports whether c is cleared, as opposed to absent or a value.
func (c Clearable[T]) IsCleared() bool { return c.state == slotEmptied }

// Get returns the value, and whether there is one.
func (c Clearable[T]) Get() (T, bool) {
	v, _ := c.value.(T)
	return v, c.state == slotFilled
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (c *Clearable[T]) UnmarshalJSON(data []byte) error { return Unmarshal(data, c) }

// A slot is the content of a Nullable or Clearable. It is not generic, because
// a client has hundreds of those, and it holds its value indirectly, so that a
// struct can have a Nullable of itself.
type slot struct {
	value any
	state slotState
}

type slotState uint8

const (
	slotAbsent  slotState = iota
	slotEmptied           // null or ""
	slotFilled
)

// These have the methods that need no T. The linker keeps them for every Nullable that a
// program's types reach, so each should be no more than a call of one that is not inlined.
type (
	nullSlot  slot
	clearSlot slot
)

// IsZero reports whether the field is absent.
func (s nullSlot) IsZero() bool { return s.state == slotAbsent }

// IsZero reports whether the field is absent.
func (s clearSlot) IsZero() bool { return s.state == slotAbsent }

// MarshalJSON implements [encoding/json.Marshaler].
//
//go:noinline
func (s nullSlot) MarshalJSON() ([]byte, error) { return Marshal(Nullable[any]{nullSlot: s}) }

// MarshalJSON implements [encoding/json.Marshaler].
//
//go:noinline
func (s clearSlot) MarshalJSON() ([]byte, error) { return Marshal(Clearable[any]{clearSlot: s}) }

// slotOf returns the slot of a value that wrapperForm has recognized, or of a copy if that has no address.
// Methods for this would be compiled and linked again for each T.
func slotOf(wrapper reflect.Value) *slot {
	if !wrapper.CanAddr() {
		addressable := reflect.New(wrapper.Type()).Elem()
		addressable.Set(wrapper)
		wrapper = addressable
	}
	return (*slot)(wrapper.Field(1).Addr().UnsafePointer())
}

// wrapperForm recognizes a Nullable or Clearable by its first field, which is
// there to tell reflection what T is. For any other struct elem is nil.
func wrapperForm(t reflect.Type) (form goForm, elem reflect.Type) {
	if t.NumField() != 2 || t.Field(1).Type != reflect.TypeFor[nullSlot]() && t.Field(1).Type != reflect.TypeFor[clearSlot]() {
		return asStruct, nil
	}
	form = asNullable
	if t.Field(1).Type == reflect.TypeFor[clearSlot]() {
		form = asClearable
	}
	return form, t.Field(0).Type.Elem().Elem()
}

// Marshal returns the JSON form of v. Generated types call it from their
// MarshalJSON methods.
//
// It follows [encoding/json], except that a nil slice or map is written as []
// or {} unless its schema admits null, a union as its one variant, and the members of Extra as members of
// their struct. Where Extra holds the name of a declared field, that value is
// written until the field is given another.
func Marshal(v any) ([]byte, error) {
	value, err := new(valueEncoder).root(v)
	if err != nil {
		return nil, err
	}
	return appendJSON(nil, value), nil
}

// toValue turns the input of a call into a JSON value.
func toValue(v any) (any, *encodeError) {
	e := valueEncoder{input: true}
	return e.root(v)
}

// Unmarshal replaces the value that v points to with what data holds.
// Generated types call it from their UnmarshalJSON methods.
//
// It fails only on malformed JSON and on a top-level value of the wrong kind,
// and then leaves v alone. Names match exactly. A member that is undeclared, or
// does not fit its field, goes to the Extra map of its struct. A slice or map
// holds the elements that fit, and Extra the whole original if some did not.
// A number may be in quotes. One in an interface value is a [encoding/json.Number].
//
//go:noinline
func Unmarshal(data []byte, v any) error {
	return unmarshal(data, v, maxScanDepth)
}

// unmarshal is Unmarshal with a limit on nesting.
func unmarshal(data []byte, v any, maxDepth int) error {
	target := reflect.ValueOf(v)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("cannot decode into %T: pass a pointer that is not nil", v)
	}
	d := valueDecoder{scanner: newScanner(data, maxDepth)}
	first := d.peek()
	result := reflect.New(target.Type().Elem()).Elem()
	outcome := d.decode(planOf(result.Type()), result)
	if err := d.finish(); err != nil {
		return err
	}
	if outcome == fitsNot && first != 'n' {
		return errors.New("cannot decode " + describeFirstByte(first) + " into " + result.Type().String())
	}
	target.Elem().Set(result)
	return nil
}

func describeFirstByte(c byte) string {
	switch c {
	case '{':
		return "a JSON object"
	case '[':
		return "a JSON array"
	case '"':
		return "this JSON string"
	case 't', 'f':
		return "a JSON boolean"
	default:
		return "this JSON number"
	}
}

// Decode reads the JSON or XML body into v, which points to one of the API's error types.
func (e *APIError) Decode(v any) error {
	if e.asJSON != nil {
		return Unmarshal(e.asJSON, v)
	}
	text, _ := decodeText(e.Body, e.Header.Get("Content-Type"), KindJSON)
	return Unmarshal(text, v)
}

// A goForm is the way in which a Go type maps to JSON.
type goForm uint8

const (
	asForeign goForm = iota // left to encoding/json
	asBool
	asInt
	asUint
	asFloat
	asString
	asNumber
	asTime
	asRaw
	asFile
	asObject // a value that is already an *object
	asAny
	asPointer
	asNullable
	asClearable
	asSlice
	asMap
	asStruct
	asUnion
)

// A typePlan is what the codec knows of a Go type.
type typePlan struct {
	form goForm
	elem planRef // of a pointer, wrapper, slice or map

	fields   []*fieldPlan // of a struct, or the variants of a union
	byName   map[string]int
	required int
	rest     *fieldPlan // a struct's Extra or a union's Unknown
	tag      string     // the property that tells a union's variants apart
}

// A fieldPlan is a field of a struct or a variant of a union.
type fieldPlan struct {
	planRef
	index int
	name  string // on the wire; for a variant, in Go

	optional  bool // left out when zero
	omitEmpty bool // and also when it has no elements
	nullable  bool // zero stands for null

	nulls nullDepths

	tags, enum []string // of a variant
}

// nullDepths says where in a field's nested slices and maps nil stands for null:
// the lowest bit is for the field's elements, the next for theirs, and so on.
type nullDepths uint64

// readNullDepths reads a tag such as null:"1,3", which counts the field's elements as 1.
func readNullDepths(tag reflect.StructTag) (depths nullDepths) {
	for _, text := range tagList(tag, "null") {
		if depth, err := strconv.Atoi(text); err == nil && depth > 0 {
			depths |= 1 << (depth - 1)
		}
	}
	return depths
}

// A planRef finds a plan on first use. So recursive types need no care, and a
// call pays only for the types that its values have, not all that they reach.
type planRef struct {
	typ  reflect.Type
	plan atomic.Pointer[typePlan]
}

func (r *planRef) get() *typePlan {
	p := r.plan.Load()
	if p == nil {
		p = planOf(r.typ)
		r.plan.Store(p)
	}
	return p
}

var typePlans sync.Map // reflect.Type to *typePlan

func planOf(t reflect.Type) *typePlan {
	p, ok := typePlans.Load(t)
	if !ok {
		p, _ = typePlans.LoadOrStore(t, newPlan(t))
	}
	return p.(*typePlan)
}

func newPlan(t reflect.Type) *typePlan {
	switch t {
	case reflect.TypeFor[json.Number]():
		return &typePlan{form: asNumber}
	case reflect.TypeFor[json.RawMessage]():
		return &typePlan{form: asRaw}
	case reflect.TypeFor[time.Time]():
		return &typePlan{form: asTime}
	case reflect.TypeFor[File]():
		return &typePlan{form: asFile}
	case reflect.TypeFor[*object]():
		return &typePlan{form: asObject}
	}
	if t.Kind() == reflect.Struct {
		return newStructPlan(t)
	}
	if marshalsItself(t) {
		return &typePlan{form: asForeign}
	}
	p := &typePlan{form: formOfKind(t)}
	if p.form == asPointer || p.form == asSlice || p.form == asMap {
		p.elem.typ = t.Elem()
	}
	return p
}

func formOfKind(t reflect.Type) goForm {
	switch k := t.Kind(); {
	case k == reflect.Bool:
		return asBool
	case reflect.Int <= k && k <= reflect.Int64:
		return asInt
	case reflect.Uint <= k && k <= reflect.Uintptr:
		return asUint
	case k == reflect.Float32 || k == reflect.Float64:
		return asFloat
	case k == reflect.String:
		return asString
	case k == reflect.Interface:
		return asAny
	case k == reflect.Pointer:
		return asPointer
	case k == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return asSlice
	case k == reflect.Map && t.Key().Kind() == reflect.String && !marshalsItself(t.Key()):
		return asMap
	default:
		return asForeign
	}
}

func marshalsItself(t reflect.Type) bool {
	switch reflect.Zero(reflect.PointerTo(t)).Interface().(type) {
	case json.Marshaler, json.Unmarshaler, encoding.TextMarshaler, encoding.TextUnmarshaler:
		return true
	default:
		return false
	}
}

func newStructPlan(t reflect.Type) *typePlan {
	if form, elem := wrapperForm(t); elem != nil {
		return &typePlan{form: form, elem: planRef{typ: elem}}
	}
	p := &typePlan{form: asStruct, byName: make(map[string]int, t.NumField())}
	foreign := marshalsItself(t)
	for i := range t.NumField() {
		f := t.Field(i)
		// Embedding and quoted numbers occur only in users' own types.
		foreign = foreign || f.Anonymous || strings.Contains(f.Tag.Get("json"), ",string")
		if f.IsExported() {
			p.addField(f)
		}
	}
	if foreign && p.rest == nil {
		return &typePlan{form: asForeign}
	}
	return p
}

func (p *typePlan) addField(f reflect.StructField) {
	field := &fieldPlan{planRef: planRef{typ: f.Type}, index: f.Index[0], name: f.Name, nulls: readNullDepths(f.Tag)}
	switch role := f.Tag.Get("tangram"); {
	case role == "extra" && formOfKind(f.Type) == asMap:
		p.rest = field
	case role == "unknown" && f.Type == reflect.TypeFor[json.RawMessage]():
		p.form, p.rest, p.tag = asUnion, field, f.Tag.Get("tag")
	case role == "variant":
		field.tags, field.enum = tagList(f.Tag, "tags"), tagList(f.Tag, "enum")
		p.fields = append(p.fields, field)
	case field.readTags(f.Tag):
		if _, taken := p.byName[field.name]; taken {
			return
		}
		p.byName[field.name] = len(p.fields)
		p.fields = append(p.fields, field)
		if !field.optional {
			p.required++
		}
	}
}

// readTags reports whether the field appears in JSON at all.
func (f *fieldPlan) readTags(tag reflect.StructTag) bool {
	name, options, _ := strings.Cut(tag.Get("json"), ",")
	if exact, ok := tag.Lookup("name"); ok && tag.Get("json") == "-" {
		f.name = exact
	} else if tag.Get("json") == "-" {
		return false
	} else if name != "" {
		f.name = name
	}
	flags := strings.Split(options+","+tag.Get("tangram"), ",")
	f.omitEmpty = slices.Contains(flags, "omitempty")
	f.optional = f.omitEmpty || slices.Contains(flags, "omitzero")
	f.nullable = slices.Contains(flags, "nullable") || !f.optional && f.typ.Kind() == reflect.Pointer
	return true
}

// tagList reads values that are separated by commas or, if they start with a
// bracket, are a JSON array.
func tagList(tag reflect.StructTag, key string) []string {
	text, ok := tag.Lookup(key)
	if !ok {
		return nil
	}
	var items []json.RawMessage
	if !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &items) != nil {
		return strings.Split(text, ",")
	}
	list := make([]string, len(items))
	for i, item := range items {
		s := newScanner(item, maxScanDepth)
		list[i] = s.spelling()
	}
	return list
}

// formatTime writes RFC 3339, with as many fractional digits as t needs.
func formatTime(t time.Time) (string, error) {
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC() // the format has no place for the seconds of an offset
	}
	if year := t.Year(); year < 0 || year > 9999 {
		return "", fmt.Errorf("the year %d is outside 0 to 9999, the range of RFC 3339", year)
	}
	return t.Format(time.RFC3339Nano), nil
}

// parseTime reads RFC 3339 and what servers send in its place: an offset with
// no colon, no zone (taken as UTC), a space for the T, no seconds, no time.
func parseTime(text []byte) (time.Time, bool) {
	var t time.Time
	if t.UnmarshalText(text) == nil {
		return t, true
	}
	s := strings.TrimSuffix(strings.ToUpper(string(text)), " UTC")
	if n := len(time.DateOnly); len(s) > n && (s[n] == ' ' || s[n] == 'T') {
		s = s[:n] + "T" + strings.Replace(s[n+1:], " ", "", 1)
	}
	for _, clock := range [...]string{"T15:04:05", "", "T15:04"} {
		for _, zone := range [...]string{"", "Z0700", "Z07:00", "Z07"} {
			if t, err := time.Parse(time.DateOnly+clock+zone, s); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

func setTime(v reflect.Value, text []byte) (ok bool) {
	*v.Addr().Interface().(*time.Time), ok = parseTime(text)
	return ok
}

// integerSpelling rewrites a whole number such as 1.0 or 1e3 in plain digits,
// exactly. Any other, and one too long for 64 bits, is returned as it is.
func integerSpelling(number string) string {
	const maxDigits = 20
	if !strings.ContainsAny(number, ".eE") {
		return number
	}
	if d := parseDecimal(json.Number(number)); d.isInteger() && d.magnitude() <= maxDigits {
		return d.String()
	}
	return number
}

// checkNumber admits JSON's syntax only. The zero json.Number is 0.
func checkNumber(text string) (json.Number, error) {
	text = cmp.Or(text, "0")
	s := scanner{data: []byte(text)}
	if len(s.number()) != len(text) || s.err != nil {
		return "", fmt.Errorf("%q is not a JSON number", text)
	}
	return json.Number(text), nil
}

func isNumber(text string) bool {
	_, err := checkNumber(text)
	return text != "" && err == nil
}
