package tangram

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func stdlibValue(t *testing.T, data []byte) any {
	t.Helper()
	var v any
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return v
}

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{
		``, ` null `, `nul`, `true`, `falsey`, `-0`, `-`, `01`, `1.`, `1.5e+3`, `1e`, `.5`, "\x00", "1\x00",
		`[]`, `[1,]`, `[,1]`, `[1 2]`, `[[],{}]`, `{"a":1,"a":2}`, `{"a"}`, `{"a":1,}`, `{a:1}`, `{"a":[}`,
		`"plain text of some length"`, `"é 世界 \u00e9\u00C9 \/\b\f\n\r\t\"\\"`, `"\ud83d\ude00"`, `"\ud83d"`,
		`"\ud83d\u0041"`, `"\ude00\ud83d\ude00"`, `"\ud83d\n"`, `"\ud83d\uzz"`, `"\x"`, `"\u12`, `"open`,
		"\"a\xffb\xef\xbf\xbd\"", "\"12345678\t12345678\"", "\"\x7f\\u0001\"",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := parseJSON(data, maxScanDepth)
		data = bytes.TrimPrefix(data, []byte("\uFEFF"))
		if json.Valid(data) != (err == nil) {
			t.Fatalf("%q: encoding/json disagrees with %v", data, err)
		}
		if err != nil {
			return
		}
		if out := appendJSON(nil, v); !reflect.DeepEqual(stdlibValue(t, out), stdlibValue(t, data)) {
			t.Fatalf("%q came back as %q", data, out)
		}
	})
}

func TestParseJSONKeepsOrderAndDigits(t *testing.T) {
	var many strings.Builder
	for i := range 100 {
		fmt.Fprintf(&many, `,"k%d":%d`, i, i)
	}
	for in, want := range map[string]string{
		"\uFEFF" + `{"b": 1, "a": "<&>", "b": 12345678901234567890.10}`: `{"b":12345678901234567890.10,"a":"<&>"}`,
		`{"b":1` + many.String() + `,"b":2}`:                            `{"b":2` + many.String() + `}`,
	} {
		v, err := parseJSON([]byte(in), 1)
		if got := string(appendJSON(nil, v)); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestParseJSONSaysWhere(t *testing.T) {
	for in, want := range map[string]string{
		``:        "invalid JSON at byte 0: expected a value, found the end",
		`<html>`:  "invalid JSON at byte 0: expected a value, found '<'",
		`[1 2]`:   "invalid JSON at byte 3: expected ',' or ']', found '2'",
		`{} {}`:   "invalid JSON at byte 3: expected the end, found '{'",
		`[[[1]]]`: "invalid JSON at byte 2: nested more than 2 levels deep",
	} {
		if _, err := parseJSON([]byte(in), 2); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", in, err, want)
		}
	}
}

func TestSplitObject(t *testing.T) {
	got, err := splitObject([]byte(` {"a": {"x": "}"} , "\u0062":[1, 2]}`))
	want := map[string][]byte{"a": []byte(`{"x": "}"}`), "b": []byte(`[1, 2]`)}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{``, `[]`, `{"a":[}`, `{} x`} {
		if _, err := splitObject([]byte(bad)); err == nil {
			t.Errorf("%q was split", bad)
		}
	}
}
