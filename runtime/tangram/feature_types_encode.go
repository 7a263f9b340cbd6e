package tangram

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

// An encodeError is a Go value that has no JSON form.
type encodeError struct {
	path   []any // of string and int
	reason string
}

func (e *encodeError) Error() string {
	var place strings.Builder
	for _, step := range e.path {
		fmt.Fprintf(&place, "/%v", step)
	}
	if place.Len() == 0 {
		return "cannot encode the value: " + e.reason
	}
	return "cannot encode " + place.String() + ": " + e.reason
}

// A valueEncoder turns Go values into JSON values. Its first error sticks.
type valueEncoder struct {
	input bool       // of a call: files may occur, and required unions must be set
	depth int        // of arrays and objects
	hops  int        // of all calls, since pointers alone can form a cycle
	nulls nullDepths // of the elements of the value at hand
	err   *encodeError
}

func (e *valueEncoder) root(v any) (any, *encodeError) {
	value := e.dynamic(reflect.ValueOf(v))
	if e.err != nil {
		slices.Reverse(e.err.path) // it grew as the calls returned
		if len(e.err.path) == maxEncodeDepth {
			e.err.path = e.err.path[:8] // enough to find a cycle by
		}
		return nil, e.err
	}
	return value, nil
}

func (e *valueEncoder) fail(reason string) any {
	e.err = &encodeError{reason: reason}
	return nil
}

func (e *valueEncoder) failTooDeep() any {
	return e.fail(fmt.Sprintf("it contains itself or is nested more than %d levels deep", maxEncodeDepth))
}

func (e *valueEncoder) dynamic(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	return e.encode(planOf(v.Type()), v)
}

func (e *valueEncoder) encode(p *typePlan, v reflect.Value) any {
	switch p.form {
	case asBool:
		return v.Bool()
	case asInt:
		return json.Number(strconv.FormatInt(v.Int(), 10))
	case asUint:
		return json.Number(strconv.FormatUint(v.Uint(), 10))
	case asFloat:
		return e.checked(floatNumber(v.Float(), v.Type().Bits()))
	case asString:
		return v.String()
	case asNumber:
		return e.checked(checkNumber(v.String()))
	case asTime:
		return e.checked(formatTime(v.Interface().(time.Time)))
	case asRaw:
		return e.raw(v.Bytes())
	case asFile:
		if !e.input {
			return e.fail("a file has no JSON form")
		}
		return v.Interface()
	case asObject:
		if v.IsNil() {
			return nil
		}
		return v.Interface()
	case asSlice, asMap, asStruct:
		return e.container(p, v)
	case asForeign:
		return e.foreign(v)
	default:
		return e.indirect(p, v)
	}
}

func (e *valueEncoder) checked(value any, err error) any {
	if err != nil {
		return e.fail(err.Error())
	}
	return value
}

func (e *valueEncoder) raw(data []byte) any {
	if len(data) == 0 {
		return nil
	}
	return e.checked(parseJSON(data, maxEncodeDepth-e.depth))
}

func (e *valueEncoder) foreign(v reflect.Value) any {
	pointer := reflect.New(v.Type()) // so that methods of the pointer count too
	pointer.Elem().Set(v)
	data, err := json.Marshal(pointer.Interface())
	if err == nil {
		return e.raw(data)
	}
	var own *json.MarshalerError
	if errors.As(err, &own) {
		err = own.Err
	}
	return e.fail(err.Error())
}

// indirect encodes the value that v stands for.
func (e *valueEncoder) indirect(p *typePlan, v reflect.Value) (value any) {
	if e.hops > 16*maxEncodeDepth {
		return e.failTooDeep()
	}
	e.hops++
	switch {
	case p.form == asUnion:
		value = e.union(p, v)
	case p.form == asAny:
		value = e.dynamic(v.Elem())
	case p.form == asPointer && !v.IsNil():
		value = e.encode(p.elem.get(), v.Elem())
	case p.form == asNullable || p.form == asClearable:
		value = e.held(p, *slotOf(v))
	}
	e.hops--
	return value
}

// held encodes the content of a Nullable or a Clearable.
func (e *valueEncoder) held(p *typePlan, held slot) any {
	v := reflect.ValueOf(held.value)
	switch {
	case p.form == asClearable && held.state == slotEmptied:
		return ""
	case p.form == asNullable && v.Kind() == reflect.Map && v.IsNil():
		return nil
	}
	return e.dynamic(v)
}

func (e *valueEncoder) container(p *typePlan, v reflect.Value) (value any) {
	if e.depth == maxEncodeDepth {
		return e.failTooDeep()
	}
	e.depth++
	switch p.form {
	case asSlice:
		value = e.items(p.elem.get(), v)
	case asMap:
		o := &object{members: make([]member, 0, v.Len())}
		e.addEntries(o, p, v, nil)
		value = o
	default:
		value = e.fields(p, v)
	}
	e.depth--
	return value
}

func (e *valueEncoder) items(p *typePlan, v reflect.Value) []any {
	items := make([]any, v.Len())
	for i := range items {
		items[i] = e.element(p, v.Index(i))
		if e.err != nil {
			e.err.path = append(e.err.path, i)
			break
		}
	}
	return items
}

// element encodes an element of a slice or map.
func (e *valueEncoder) element(p *typePlan, v reflect.Value) any {
	if e.nulls&1 != 0 && (p.form == asSlice || p.form == asMap) && v.IsNil() {
		return nil
	}
	return e.encodeWith(e.nulls>>1, p, v)
}

func (e *valueEncoder) encodeWith(nulls nullDepths, p *typePlan, v reflect.Value) any {
	outer := e.nulls
	e.nulls = nulls
	value := e.encode(p, v)
	e.nulls = outer
	return value
}

// addMember adds a value that has just been encoded, and names it in the error if that failed.
func (e *valueEncoder) addMember(o *object, name string, value any) {
	o.add(name, value)
	if e.err != nil {
		e.err.path = append(e.err.path, name)
	}
}

// addEntries adds the entries of a map that are not declared, sorted by name.
func (e *valueEncoder) addEntries(o *object, p *typePlan, v reflect.Value, declared map[string]int) {
	keys := v.MapKeys()
	sort.Slice(keys, func(i, j int) bool { return keys[i].String() < keys[j].String() })
	for _, key := range keys {
		if _, skip := declared[key.String()]; !skip && e.err == nil {
			e.addMember(o, key.String(), e.element(p.elem.get(), v.MapIndex(key)))
		}
	}
}

func (e *valueEncoder) fields(p *typePlan, v reflect.Value) *object {
	o := &object{members: make([]member, 0, min(len(p.fields), p.required+4))}
	var extra reflect.Value
	if p.rest != nil && v.Field(p.rest.index).Len() > 0 {
		extra = v.Field(p.rest.index)
	}
	for _, f := range p.fields {
		field := v.Field(f.index)
		if kept := f.keptIn(extra, field); kept.IsValid() {
			e.addMember(o, f.name, e.encodeWith(0, p.rest.get().elem.get(), kept))
		} else {
			e.addField(o, f, field)
		}
		if e.err != nil {
			return nil
		}
	}
	if extra.IsValid() {
		e.nulls = p.rest.nulls // encodeWith, which every struct but the root is under, restores it
		e.addEntries(o, p.rest.get(), extra, p.byName)
	}
	return o
}

func (e *valueEncoder) addField(o *object, f *fieldPlan, v reflect.Value) {
	switch {
	case f.optional && f.omits(v):
	case f.nullable && v.IsZero():
		o.add(f.name, nil)
	case !e.input && f.get().form == asUnion && v.IsZero():
		// A result that lacked the member must still be fit to store or log.
	default:
		e.addMember(o, f.name, e.encodeWith(f.nulls, f.get(), v))
	}
}

func (f *fieldPlan) omits(v reflect.Value) bool {
	if v.IsZero() {
		return true
	}
	switch form := f.get().form; {
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Map:
		return v.Len() == 0 && (f.omitEmpty || form == asRaw)
	case form == asTime || form == asForeign:
		z, ok := v.Interface().(interface{ IsZero() bool })
		return ok && z.IsZero()
	default:
		return false
	}
}

// keptIn returns the entry of an Extra map that stands in for the field, if
// there is one and the field is as decoding left it.
func (f *fieldPlan) keptIn(extra, field reflect.Value) reflect.Value {
	if !extra.IsValid() {
		return reflect.Value{}
	}
	kept := extra.MapIndex(mapKey(extra, f.name))
	if !kept.IsValid() {
		return kept
	}
	untouched := field.IsZero()
	if raw, ok := kept.Interface().(json.RawMessage); ok {
		d := valueDecoder{scanner: newScanner(raw, maxEncodeDepth)}
		if decoded := reflect.New(f.typ).Elem(); d.decode(f.get(), decoded) == fitsPartly {
			untouched = reflect.DeepEqual(decoded.Interface(), field.Interface())
		}
	}
	if !untouched {
		return reflect.Value{}
	}
	return kept
}

func (e *valueEncoder) union(p *typePlan, v reflect.Value) any {
	var chosen *fieldPlan
	if v.Field(p.rest.index).Len() > 0 {
		chosen = p.rest
	}
	for _, f := range p.fields {
		if v.Field(f.index).IsZero() {
			continue
		}
		if chosen != nil {
			return e.fail(fmt.Sprintf("both %s and %s of %s are set; set only one", chosen.name, f.name, v.Type()))
		}
		chosen = f
	}
	if chosen == nil {
		return e.fail(fmt.Sprintf("no variant of %s is set; set one", v.Type()))
	}
	value := e.encodeWith(chosen.nulls, chosen.get(), v.Field(chosen.index))
	if o, ok := value.(*object); ok && e.err == nil && p.tag != "" && len(chosen.tags) > 0 {
		fillUnionTag(o, p.tag, chosen.tags[0])
	}
	return value
}

func fillUnionTag(o *object, name, tag string) {
	i := slices.IndexFunc(o.members, func(m member) bool { return m.key == name })
	if i < 0 {
		o.members = slices.Insert(o.members, 0, member{name, tag})
	} else if given := o.members[i].value; given == nil || given == "" {
		o.members[i].value = tag
	}
}
