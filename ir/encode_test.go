package ir_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A filler gives random values to every exported field, so that a new one is tested too.
type filler struct{ *rand.Rand }

func (f filler) pick(choices ...string) string { return choices[f.IntN(len(choices))] }

func (f filler) text() string {
	var text strings.Builder
	for range f.IntN(5) {
		text.WriteString(f.pick("a", "plain text", "<&>", " ", "~", "!", "#", "[", "]", `"`, `\`, "\x00", "\x1f", "\n", "\r", "\t", "\b", "\f",
			"\x7f", "\x80", "\xff", "é", "\u0085", "\u2028", "\u2029", "\ufeff", "\ufffd", "😀"))
	}
	return text.String()
}

func (f filler) fill(v reflect.Value, depth int) {
	if !v.CanSet() || f.IntN(4) == 0 {
		return
	}
	switch t := v.Type(); {
	case t == reflect.TypeFor[ir.Value]():
		v.SetString(f.pick(`""`, `"a"`, `"\""`, `"é\\"`, "-1.5", "null", "[]", "{}", `{"a":[1,{},"[,"],"b":{"c":null}}`))
	case t == reflect.TypeFor[json.Number]():
		v.SetString(f.pick("0", "10", "-1", "1e400", "0.5"))
	case t.Kind() == reflect.String:
		v.SetString(f.text())
	case t.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(f.Int64N(100) - 50)
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			f.fill(v.Field(i), depth)
		}
	case depth > 0:
		f.fillContainer(v, depth-1)
	}
}

func (f filler) fillContainer(v reflect.Value, depth int) {
	item := func() reflect.Value {
		item := reflect.New(v.Type().Elem()).Elem()
		f.fill(item, depth)
		return item
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(item().Addr())
	case reflect.Array:
		v.Index(0).Set(item())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		for range f.IntN(3) {
			v.Set(reflect.Append(v, item()))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range f.IntN(3) {
			v.SetMapIndex(reflect.ValueOf(f.text()).Convert(v.Type().Key()), item())
		}
	default:
		panic("cannot fill a " + v.Type().String())
	}
}

func TestAppendJSONAgreesWithEncodingJSON(t *testing.T) {
	f := filler{rand.New(rand.NewPCG(1, 2))}
	for range 200 {
		for _, value := range []any{new(ir.TableAPI), new(ir.TableBinding), new(ir.Guards), new(ir.Grant), new(ir.Schema), new([]string)} {
			f.fill(reflect.ValueOf(value).Elem(), 3)
			for _, value := range []any{value, map[string]any{"a": value, "b": nil, "c": 1.5, "d": json.RawMessage("[ 1 ]")}} {
				if got, want := ir.AppendJSON([]byte("x"), value), ir.Marshal(value); string(got) != "x"+string(want) {
					t.Fatalf("got  %s\nwant x%s", got, want)
				}
			}
		}
	}
}

// A graph's digest is that of its file, so the bytes must stay those that encoding/json gives.
func TestAGraphFileIsWhatEncodingJSONWrites(t *testing.T) {
	f := filler{rand.New(rand.NewPCG(1, 2))}
	for i := range 100 {
		g := new(ir.Graph)
		f.fill(reflect.ValueOf(g).Elem(), 4+i%4)
		var want bytes.Buffer
		file := ir.Marshal(struct {
			FormatVersion string `json:"formatVersion"`
			*ir.Graph
		}{ir.Format, g})
		if err := json.Indent(&want, append(file, '\n'), "", " "); err != nil {
			t.Fatal(err)
		}
		if got, err := g.Encode(); err != nil || !bytes.Equal(got, want.Bytes()) {
			t.Fatalf("got %s, %v\nwant %s", got, err, &want)
		}
	}
}

func TestAGraphFileTakesOnlyJSON(t *testing.T) {
	for _, s := range []*ir.Schema{
		{Default: `"`}, {Default: `"a"b"`}, {Default: "{"}, {Default: "1 2"},
		{Constraints: &ir.Constraints{Minimum: "01"}}, {Constraints: &ir.Constraints{Minimum: "1x1"}},
	} {
		if file, err := (&ir.Graph{Types: map[string]*ir.Type{"t": {Schema: s}}}).Encode(); err == nil {
			t.Errorf("no error for %s", file)
		}
	}
}

func TestAppendStringKeepsItsText(t *testing.T) {
	f := filler{rand.New(rand.NewPCG(1, 2))}
	for range 5000 {
		var decoded string
		text := f.text() + f.text()
		quoted := ir.AppendString(nil, text)
		if err := json.Unmarshal(quoted, &decoded); err != nil || decoded != string([]rune(text)) || bytes.ContainsAny(quoted, "\x7f\u0085\u2028\u2029\ufeff") {
			t.Fatalf("%q is written as %q: %v", text, quoted, err)
		}
	}
}
