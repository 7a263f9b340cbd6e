package ir

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Graph files and call tables are large, so they have an encoder of their own. It reads the same struct
// tags as encoding/json and writes the same bytes, but in one pass and straight into its caller's buffer.

// AppendJSON appends what [Marshal] returns, but takes each [Value] to be the compact JSON that it should be.
// A struct's field may have one option, omitempty or omitzero. It may not be an embedded pointer, or rely on IsZero.
func AppendJSON(buf []byte, value any) []byte {
	e := encoder{buf: buf}
	e.dynamic(reflect.ValueOf(value))
	if e.err != nil {
		panic(e.err)
	}
	return e.buf
}

// An encoder collects JSON text, and the first error.
type encoder struct {
	buf []byte
	out io.Writer // takes buf in pieces, if it is set
	err error

	indented bool // by one space for each level
	depth    int
}

// An encodeFunc writes the values of one type.
type encodeFunc func(*encoder, reflect.Value)

var encodeFuncs sync.Map // by reflect.Type

func (e *encoder) dynamic(v reflect.Value) {
	if !v.IsValid() {
		e.buf = append(e.buf, "null"...)
		return
	}
	encodeFuncOf(v.Type())(e, v)
}

func encodeFuncOf(t reflect.Type) encodeFunc {
	known, ok := encodeFuncs.Load(t)
	if !ok {
		known, _ = encodeFuncs.LoadOrStore(t, newEncodeFunc(t))
	}
	return known.(encodeFunc)
}

func newEncodeFunc(t reflect.Type) encodeFunc {
	switch t {
	case reflect.TypeFor[Value]():
		return func(e *encoder, v reflect.Value) { e.text(v.String()) }
	case reflect.TypeFor[TableSchema]():
		return func(e *encoder, v reflect.Value) { e.text(v.Field(0).String()) }
	case reflect.TypeFor[json.Number]():
		return (*encoder).number
	}
	switch kind := t.Kind(); {
	case kind == reflect.Interface:
		return func(e *encoder, v reflect.Value) { e.dynamic(v.Elem()) }
	case kind == reflect.Pointer:
		return pointerFunc(t)
	case encodesItself(t):
	case kind == reflect.String:
		return func(e *encoder, v reflect.Value) { e.buf = appendString(e.buf, v.String(), true) }
	case kind == reflect.Bool:
		return func(e *encoder, v reflect.Value) { e.buf = strconv.AppendBool(e.buf, v.Bool()) }
	case reflect.Int <= kind && kind <= reflect.Int64:
		return func(e *encoder, v reflect.Value) { e.buf = strconv.AppendInt(e.buf, v.Int(), 10) }
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return orNull(sliceFunc(t))
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		return orNull(mapFunc(t))
	case kind == reflect.Struct:
		return structFunc(t)
	}
	return (*encoder).standard
}

func encodesItself(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// lazyFunc is for what a pointer, a slice or a map holds, which may be of a type that is still being worked out.
func lazyFunc(t reflect.Type) func() encodeFunc {
	return sync.OnceValue(func() encodeFunc { return encodeFuncOf(t) })
}

func orNull(encode encodeFunc) encodeFunc {
	return func(e *encoder, v reflect.Value) {
		if v.IsNil() {
			e.buf = append(e.buf, "null"...)
		} else {
			encode(e, v)
		}
	}
}

func pointerFunc(t reflect.Type) encodeFunc {
	elem := lazyFunc(t.Elem())
	return orNull(func(e *encoder, v reflect.Value) { elem()(e, v.Elem()) })
}

func sliceFunc(t reflect.Type) encodeFunc {
	elem := lazyFunc(t.Elem())
	return func(e *encoder, v reflect.Value) {
		encode, n := elem(), v.Len()
		e.open('[')
		for i := range n {
			e.next(i)
			encode(e, v.Index(i))
		}
		e.close(']', n)
	}
}

func mapFunc(t reflect.Type) encodeFunc {
	elem := lazyFunc(t.Elem())
	return func(e *encoder, v reflect.Value) {
		encode, keys := elem(), v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		e.open('{')
		for i, key := range keys {
			e.next(i)
			e.buf = appendString(e.buf, key.String(), true)
			e.colon()
			encode(e, v.MapIndex(key))
		}
		e.close('}', len(keys))
	}
}

// A field is one member that a struct may have in JSON.
type field struct {
	index  []int
	key    string // quoted
	omit   omission
	encode encodeFunc
}

// An omission says which values of a field are left out.
type omission int

const (
	omitNone omission = iota
	omitEmptyString
	omitFalse
	omitEmptyList // or map
	omitZero
)

func (o omission) omits(v reflect.Value) bool {
	switch o {
	case omitEmptyString:
		return v.String() == ""
	case omitFalse:
		return !v.Bool()
	case omitEmptyList:
		return v.Len() == 0
	}
	return o == omitZero && v.IsZero()
}

func omissionOf(kind reflect.Kind, option string) omission {
	switch {
	case option == "omitzero":
		return omitZero
	case option != "omitempty", kind == reflect.Struct:
		return omitNone
	case kind == reflect.String:
		return omitEmptyString
	case kind == reflect.Bool:
		return omitFalse
	case kind == reflect.Slice, kind == reflect.Map:
		return omitEmptyList
	}
	return omitZero
}

// fieldsOf lists the fields of a struct, with those of the structs that it embeds. One hides any deeper one of its name.
func fieldsOf(t reflect.Type, within []int) (fields []field) {
	for i := range t.NumField() {
		f, index := t.Field(i), append(slices.Clip(within), i)
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct {
			fields = append(fields, fieldsOf(f.Type, index)...)
		} else if f.IsExported() && name != "-" {
			fields = append(fields, field{index, strconv.Quote(cmp.Or(name, f.Name)), omissionOf(f.Type.Kind(), option), encodeFuncOf(f.Type)})
		}
	}
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return slices.ContainsFunc(fields, func(other field) bool { return other.key == f.key && len(other.index) < len(f.index) })
	})
}

func structFunc(t reflect.Type) encodeFunc {
	fields := fieldsOf(t, nil)
	return func(e *encoder, v reflect.Value) {
		n := 0
		e.open('{')
		for i := range fields {
			f := &fields[i]
			member := v.Field(f.index[0])
			for _, i := range f.index[1:] {
				member = member.Field(i)
			}
			if !f.omit.omits(member) {
				e.next(n)
				e.buf = append(e.buf, f.key...)
				e.colon()
				f.encode(e, member)
				n++
			}
		}
		e.close('}', n)
	}
}

func (e *encoder) open(bracket byte) { e.buf, e.depth = append(e.buf, bracket), e.depth+1 }

// next starts the ith member of an array or an object.
func (e *encoder) next(i int) {
	if i > 0 {
		e.buf = append(e.buf, ',')
	}
	if e.indented {
		e.newLine()
	}
}

func (e *encoder) colon() {
	e.buf = append(e.buf, ':')
	if e.indented {
		e.buf = append(e.buf, ' ')
	}
}

func (e *encoder) close(bracket byte, members int) {
	e.depth--
	if e.indented && members > 0 {
		e.newLine()
	}
	e.buf = append(e.buf, bracket)
}

func (e *encoder) newLine() {
	const pieceSize = 64 << 10
	if e.out != nil && len(e.buf) >= pieceSize {
		e.flush()
	}
	e.buf = append(append(e.buf, '\n'), e.margin()...)
}

func (e *encoder) flush() {
	if e.err == nil {
		_, e.err = e.out.Write(e.buf)
	}
	e.buf = e.buf[:0]
}

func (e *encoder) margin() string { return strings.Repeat(" ", e.depth) }

// text writes compact JSON. Indenting it also checks it.
func (e *encoder) text(text string) {
	isPlainString := func() bool {
		last := len(text) - 1
		return last > 0 && text[0] == '"' && text[last] == '"' && plainPrefix(text[1:]) == last-1
	}
	if text == "" || !e.indented || isPlainString() {
		e.buf = append(e.buf, cmp.Or(text, "null")...)
		return
	}
	out := bytes.NewBuffer(e.buf)
	e.err = cmp.Or(e.err, json.Indent(out, []byte(text), e.margin(), " "))
	e.buf = out.Bytes()
}

func (e *encoder) number(v reflect.Value) {
	if text := v.String(); text != "" && text[0] != '0' && strings.Trim(text, "0123456789") == "" {
		e.buf = append(e.buf, text...)
	} else {
		e.standard(v)
	}
}

// standard leaves a value to encoding/json.
func (e *encoder) standard(v reflect.Value) {
	if v.CanAddr() {
		v = v.Addr()
	}
	text, err := marshal(v.Interface())
	e.err = cmp.Or(e.err, err)
	e.text(string(text))
}
