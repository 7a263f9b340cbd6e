// Package runtime holds the sources of the runtimes, which back ends copy beside
// the clients that they generate.
package runtime

import (
	"embed"
	"reflect"
)

// A pattern cannot say "not a test", so these spell it out: a name whose last
// letters part from "_test" at some place. Each must match a file to compile,
// and a test checks that together they match all.

// Go holds the Go runtime, without its tests, under "tangram".
//
//go:embed tangram/*[^t].go tangram/*[^s]t.go tangram/*[^e]st.go tangram/*[^t]est.go tangram/tangramtest/*[^t].go
var Go embed.FS

// Python holds the Python runtime's sources, under "python/tangram_runtime".
//
//go:embed python/tangram_runtime/*.py python/tangram_runtime/*/*.py
var Python embed.FS

// TypeScript holds the TypeScript runtime's sources, under "typescript/src".
//
//go:embed typescript/src
var TypeScript embed.FS

// Read returns the text of one of the sources.
//
// [embed.FS.ReadFile] copies a string that the program holds already, and for a small document those
// copies are over 5% of a run. So Read takes the string from the open file, if it is where Go has kept it so far.
func Read(sources embed.FS, name string) (string, error) {
	file, err := sources.Open(name)
	if err != nil {
		return "", err
	}
	if text := field(field(reflect.ValueOf(file), "f"), "data"); text.Kind() == reflect.String && text.Len() > 0 {
		return text.String(), nil
	}
	data, err := sources.ReadFile(name)
	return string(data), err
}

// field returns a field of the struct that v points to, or the zero Value.
func field(v reflect.Value, name string) reflect.Value {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v.FieldByName(name)
}
