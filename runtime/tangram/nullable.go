package tangram

import "reflect"

// Ptr returns a pointer to v, for an optional field.
func Ptr[T any](v T) *T { return &v }

// A Nullable is a field that is absent, null or a value. The zero Nullable is
// absent; [Null] and [Value] make the others.
type Nullable[T any] struct {
	_ [0]*T
	slot
}

// Null returns a Nullable that is sent as null.
func Null[T any]() Nullable[T] { return Nullable[T]{slot: slot{state: slotEmptied}} }

// Value returns a Nullable that holds v.
func Value[T any](v T) Nullable[T] { return Nullable[T]{slot: slot{v, slotFilled}} }

// IsNull reports whether n is null, as opposed to absent or a value.
func (n Nullable[T]) IsNull() bool { return n.state == slotEmptied }

// Get returns the value, and whether there is one.
func (n Nullable[T]) Get() (T, bool) {
	v, _ := n.value.(T)
	return v, n.state == slotFilled
}

// MarshalJSON implements [encoding/json.Marshaler].
func (n Nullable[T]) MarshalJSON() ([]byte, error) { return Marshal(n) }

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (n *Nullable[T]) UnmarshalJSON(data []byte) error { return Unmarshal(data, n) }

// A Clearable is a field that is absent, a value, or cleared, which its API
// spells as the empty string. The zero Clearable is absent; [Set] and [Clear]
// make the others.
type Clearable[T any] struct {
	_ [0]*T `tangram:"clearable"`
	slot
}

// Clear returns a Clearable that is sent as "".
func Clear[T any]() Clearable[T] { return Clearable[T]{slot: slot{state: slotEmptied}} }

// Set returns a Clearable that holds v.
func Set[T any](v T) Clearable[T] { return Clearable[T]{slot: slot{v, slotFilled}} }

// IsCleared reports whether c is cleared, as opposed to absent or a value.
func (c Clearable[T]) IsCleared() bool { return c.state == slotEmptied }

// Get returns the value, and whether there is one.
func (c Clearable[T]) Get() (T, bool) {
	v, _ := c.value.(T)
	return v, c.state == slotFilled
}

// MarshalJSON implements [encoding/json.Marshaler].
func (c Clearable[T]) MarshalJSON() ([]byte, error) { return Marshal(c) }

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

// IsZero reports whether the field is absent.
func (s slot) IsZero() bool { return s.state == slotAbsent }

func (s slot) load() slot       { return s }
func (s *slot) store(from slot) { *s = from }

// wrapperForm recognizes a Nullable or Clearable by its first field, which is
// there to tell reflection what T is. For any other struct elem is nil.
func wrapperForm(t reflect.Type) (form goForm, elem reflect.Type) {
	if t.NumField() != 2 || t.Field(1).Type != reflect.TypeFor[slot]() {
		return asStruct, nil
	}
	marker := t.Field(0)
	if form = asNullable; marker.Tag.Get("tangram") == "clearable" {
		form = asClearable
	}
	return form, marker.Type.Elem().Elem()
}
