package ir

import (
	"encoding/json"
	"reflect"
	"strings"
)

// decode returns v as encoding/json does, with every digit of a number.
// Most values are plain scalars, for which a decoder is not worth setting up.
func (v Value) decode() any {
	if text, ok := v.plainText(); ok {
		return text
	}
	switch {
	case v == "true" || v == "false":
		return v == "true"
	case v != "" && strings.Trim(string(v), "0123456789") == "":
		return json.Number(v)
	}
	var decoded any
	decoder := json.NewDecoder(strings.NewReader(string(v)))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded) // a Value is JSON
	return decoded
}

// equals reports whether v decodes to value.
func (v Value) equals(value any) bool {
	if text, ok := v.plainText(); ok {
		return value == text
	}
	return reflect.DeepEqual(v.decode(), value)
}
