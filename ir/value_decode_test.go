package ir

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzValueDecode checks that JSON means what it means to encoding/json.
func FuzzValueDecode(f *testing.F) {
	for _, seed := range []string{
		`""`, `"a\\"`, `"\u00e9\"\n"`, `-1.50e+3`, `true`, `false`, `null`, `[]`, `{}`, `[[],{},"]",",",0]`,
		`{"a\"":{"b":[null,1]},"":":","a":1,"a":2}`, ` { "a" : [ 1 , 2 ] } `, `42`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Value(text).decode()
		if !json.Valid([]byte(text)) || !utf8.ValidString(text) {
			return
		}
		var want any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(got, want) || !Value(text).equals(want) {
			t.Errorf("%s is read as %#v, want %#v (%v)", text, got, want, err)
		}
	})
}
