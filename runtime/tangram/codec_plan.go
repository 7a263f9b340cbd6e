package tangram

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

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
