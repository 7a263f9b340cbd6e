package tangram

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
)

// A fitness says how much of a JSON value a Go value could take.
type fitness uint8

const (
	fitsNot    fitness = iota // the Go value is still zero
	fitsPartly                // a slice or map would not be sent back as it came
	fitsWholly
)

func fitsIf(ok bool) fitness {
	if ok {
		return fitsWholly
	}
	return fitsNot
}

// A valueDecoder reads JSON straight into Go values.
type valueDecoder struct {
	scanner
	choices map[choiceKey]unionChoice
}

// admits reports whether a value that starts with c is of the right JSON kind.
func (p *typePlan) admits(c byte) bool {
	switch p.form {
	case asBool:
		return c == 't' || c == 'f'
	case asInt, asUint, asFloat, asNumber:
		return c == '-' || isDecimalDigit(c)
	case asString, asTime:
		return c == '"'
	case asSlice:
		return c == '['
	case asMap, asStruct:
		return c == '{'
	case asPointer, asNullable:
		return c == 'n' || p.elem.get().admits(c)
	case asClearable:
		return c == '"' || p.elem.get().admits(c)
	case asFile, asObject:
		return false
	default:
		return true
	}
}

// holdsNumber reports whether p is a number, perhaps an optional one.
func (p *typePlan) holdsNumber() bool {
	switch p.form {
	case asInt, asUint, asFloat, asNumber:
		return true
	case asPointer, asNullable:
		return p.elem.get().holdsNumber()
	default:
		return false
	}
}

// decode consumes one value, whether or not it fits v, which must be zero.
func (d *valueDecoder) decode(p *typePlan, v reflect.Value) fitness {
	if first := d.peek(); !p.admits(first) && (first != '"' || !p.holdsNumber()) {
		d.skip()
		return fitsNot
	}
	switch p.form {
	case asBool:
		v.SetBool(d.boolean())
	case asString:
		v.SetString(string(d.text()))
	case asInt, asUint, asFloat, asNumber:
		return fitsIf(d.numeric(p.form, v))
	case asTime:
		return fitsIf(setTime(v, d.text()))
	case asRaw:
		v.SetBytes(bytes.Clone(d.skip()))
	case asPointer:
		return d.pointer(p, v)
	case asNullable, asClearable:
		return d.wrapper(p, v)
	case asSlice:
		return d.items(p.elem.get(), v)
	case asMap:
		return d.entries(p, v)
	case asStruct:
		d.fields(p, v)
	case asUnion:
		return d.union(p, v)
	default:
		return d.foreign(v)
	}
	return fitsWholly
}

// numeric also reads a number in quotes, as protobuf's JSON has every 64-bit integer.
func (d *valueDecoder) numeric(form goForm, v reflect.Value) bool {
	if d.peek() != '"' {
		return setNumber(form, v, d.number())
	}
	text := d.text()
	return isNumber(string(text)) && setNumber(form, v, text)
}

func setNumber(form goForm, v reflect.Value, text []byte) bool {
	switch form {
	case asInt:
		n, err := strconv.ParseInt(integerSpelling(string(text)), 10, 64)
		if err != nil || v.OverflowInt(n) {
			return false
		}
		v.SetInt(n)
	case asUint:
		n, err := strconv.ParseUint(integerSpelling(string(text)), 10, 64)
		if err != nil || v.OverflowUint(n) {
			return false
		}
		v.SetUint(n)
	case asFloat:
		f, err := strconv.ParseFloat(string(text), v.Type().Bits())
		if err != nil {
			return false
		}
		v.SetFloat(f)
	default:
		v.SetString(string(text))
	}
	return true
}

func (d *valueDecoder) foreign(v reflect.Value) fitness {
	std := json.NewDecoder(bytes.NewReader(d.skip()))
	std.UseNumber()
	if std.Decode(v.Addr().Interface()) != nil {
		v.SetZero()
		return fitsNot
	}
	return fitsWholly
}

func (d *valueDecoder) pointer(p *typePlan, v reflect.Value) fitness {
	if d.peek() == 'n' {
		d.skip()
		return fitsWholly
	}
	pointer := reflect.New(p.elem.typ)
	outcome := d.decode(p.elem.get(), pointer.Elem())
	if outcome != fitsNot {
		v.Set(pointer)
	}
	return outcome
}

// emptiedBy reports whether data starts with the null or "" of a wrapper.
func (p *typePlan) emptiedBy(data []byte) bool {
	if p.form == asClearable {
		return bytes.HasPrefix(data, []byte(`""`))
	}
	return bytes.HasPrefix(data, []byte("null"))
}

func (d *valueDecoder) wrapper(p *typePlan, v reflect.Value) fitness {
	target := v.Addr().Interface().(interface{ store(slot) })
	if p.emptiedBy(d.data[d.pos:]) {
		d.skip()
		target.store(slot{state: slotEmptied})
		return fitsWholly
	}
	value := reflect.New(p.elem.typ).Elem()
	outcome := d.decode(p.elem.get(), value)
	if outcome != fitsNot {
		target.store(slot{value.Interface(), slotFilled})
	}
	return outcome
}

// element decodes an element of a slice or map. A null keeps its place where
// nil can stand for it.
func (d *valueDecoder) element(p *typePlan, v reflect.Value) fitness {
	if d.peek() == 'n' && (p.form == asSlice || p.form == asMap) {
		d.skip()
		return fitsPartly
	}
	return d.decode(p, v)
}

func (d *valueDecoder) items(p *typePlan, v reflect.Value) fitness {
	outcome, n := fitsWholly, 0
	for more := d.enter(']'); more; more = d.next(']') {
		if n == v.Cap() {
			v.Grow(max(n, 2))
		}
		v.SetLen(n + 1)
		item := d.element(p, v.Index(n))
		if item != fitsWholly {
			outcome = fitsPartly
		}
		if item != fitsNot {
			n++
		}
	}
	if v.IsNil() {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	v.SetLen(n)
	return outcome
}

func (d *valueDecoder) entries(p *typePlan, v reflect.Value) fitness {
	outcome := fitsWholly
	v.Set(reflect.MakeMap(v.Type()))
	for more := d.enter('}'); more; more = d.next('}') {
		if d.entry(p, v, string(d.key())) != fitsWholly {
			outcome = fitsPartly
		}
	}
	return outcome
}

// entry decodes a value into the map v, which it makes if need be.
func (d *valueDecoder) entry(p *typePlan, v reflect.Value, name string) fitness {
	if extra, ok := v.Addr().Interface().(*map[string]json.RawMessage); ok {
		if *extra == nil {
			*extra = map[string]json.RawMessage{}
		}
		(*extra)[name] = bytes.Clone(d.skip())
		return fitsWholly
	}
	value := reflect.New(p.elem.typ).Elem()
	outcome := d.element(p.elem.get(), value)
	if outcome == fitsNot {
		value = reflect.Value{} // deletes an earlier member of that name
	} else if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	v.SetMapIndex(mapKey(v, name), value)
	return outcome
}

func mapKey(m reflect.Value, name string) reflect.Value {
	return reflect.ValueOf(name).Convert(m.Type().Key())
}

func (d *valueDecoder) fields(p *typePlan, v reflect.Value) {
	next, reached := 0, 0
	for more := d.enter('}'); more; more = d.next('}') {
		name := d.key()
		// Servers mostly send members in the order that they declare them.
		i, declared := next, next < len(p.fields) && p.fields[next].name == string(name)
		if !declared {
			i, declared = p.byName[string(name)]
		}
		if !declared {
			d.keep(p, v, name)
			continue
		}
		if i < reached { // this may be its second time
			p.forget(p.fields[i], v)
		}
		next, reached = i+1, max(reached, i+1)
		if start := d.pos; d.field(p.fields[i], v) != fitsWholly && d.err == nil && p.keepsMisfits() {
			d.pos = start
			d.keep(p, v, name)
		}
	}
}

func (d *valueDecoder) field(f *fieldPlan, owner reflect.Value) fitness {
	p := f.get()
	// Where a nil pointer or zero union means absent, a null is astray.
	if d.peek() == 'n' && (f.nullable || p.form == asPointer || p.form == asUnion) {
		d.skip()
		return fitsIf(f.nullable)
	}
	return d.decode(p, owner.Field(f.index))
}

// keepsMisfits reports whether a struct has an Extra that takes any value. A
// typed one is for undeclared members only.
func (p *typePlan) keepsMisfits() bool {
	return p.rest != nil && p.rest.get().elem.get().form == asRaw
}

// keep consumes a value into the Extra of a struct, if it has one.
func (d *valueDecoder) keep(p *typePlan, v reflect.Value, name []byte) {
	if p.rest == nil {
		d.skip()
		return
	}
	d.entry(p.rest.get(), v.Field(p.rest.index), string(name))
}

// forget undoes the decoding of a field of the struct v.
func (p *typePlan) forget(f *fieldPlan, v reflect.Value) {
	v.Field(f.index).SetZero()
	if p.rest == nil {
		return
	}
	if extra := v.Field(p.rest.index); extra.Len() > 0 {
		extra.SetMapIndex(mapKey(extra, f.name), reflect.Value{})
	}
}
