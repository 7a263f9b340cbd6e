package tangram

import (
	"errors"
	"fmt"
	"reflect"
)

// Marshal returns the JSON form of v. Generated types call it from their
// MarshalJSON methods.
//
// It follows [encoding/json], except that a nil slice or map is written as []
// or {} unless its schema admits null, a union as its one variant, and the members of Extra as members of
// their struct. Where Extra holds the name of a declared field, that value is
// written until the field is given another.
func Marshal(v any) ([]byte, error) {
	e := valueEncoder{}
	value, err := e.root(v)
	if err != nil {
		return nil, err
	}
	return appendJSON(nil, value), nil
}

// toValue turns the input of a call into a JSON value. Its errors are of type
// *encodeError.
func toValue(v any) (any, error) {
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
