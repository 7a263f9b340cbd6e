package tangram

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

type rawMembers = map[string]json.RawMessage

type codecIssue struct {
	ID      int64                `json:"id"`
	Closed  *time.Time           `json:"closed_at"`
	Tags    []string             `json:"tags"`
	Refs    []string             `json:"refs" tangram:"nullable"`
	Title   *string              `json:"title,omitzero"`
	Score   *float64             `json:"score,omitzero"`
	Grid    [][]*int64           `json:"grid,omitzero"`
	Flags   map[string]bool      `json:"flags,omitzero"`
	Note    Nullable[string]     `json:"note,omitzero"`
	Parent  Nullable[codecIssue] `json:"parent,omitzero"`
	Card    Clearable[codecCard] `json:"card,omitzero"`
	Payment codecPayment         `json:"payment,omitzero"`
	Odd     *int64               `json:"-" tangram:"omitzero" name:"up,down"`
	Blank   *bool                `json:"-" tangram:"omitzero" name:""`
	Any     json.RawMessage      `json:"any,omitzero"`
	Extra   rawMembers           `json:"-" tangram:"extra"`
}

func (v codecIssue) MarshalJSON() ([]byte, error)  { return Marshal(v) }
func (v *codecIssue) UnmarshalJSON(b []byte) error { return Unmarshal(b, v) }

type codecCard struct {
	Type  string     `json:"type"`
	Last4 string     `json:"last4"`
	Extra rawMembers `json:"-" tangram:"extra"`
}

type codecInvoice struct {
	Type  *string    `json:"type,omitzero"`
	Days  int64      `json:"days"`
	Extra rawMembers `json:"-" tangram:"extra"`
}

type codecPayment struct {
	Card    *codecCard      `tangram:"variant" tags:"[\"card\"]"`
	Invoice *codecInvoice   `tangram:"variant" tags:"invoice,bill"`
	Names   []string        `tangram:"variant"`
	Unknown json.RawMessage `tangram:"unknown" tag:"type"`
}

type codecOutline []codecOutline

func mustMarshal(t *testing.T, v any) string {
	t.Helper()
	data, err := Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustUnmarshal[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestMarshal(t *testing.T) {
	const zero = `{"id":0,"closed_at":null,"tags":[],"refs":null`
	type base struct{ A int }
	type embedding struct {
		base
		B int `json:"b,string"`
	}
	type own struct {
		Plain  int
		Empty  []int `json:"empty,omitempty"`
		Hidden int   `json:"-"`
	}
	for _, c := range []struct {
		in   any
		want string
	}{
		{nil, `null`},
		{codecIssue{}, zero + `}`},
		{codecIssue{Title: Ptr(""), Grid: [][]*int64{}}, zero + `,"title":"","grid":[]}`},
		{codecIssue{Note: Null[string](), Card: Clear[codecCard]()}, zero + `,"note":null,"card":""}`},
		{codecIssue{Note: Value(""), Odd: Ptr[int64](1), Blank: Ptr(false)}, zero + `,"note":"","up,down":1,"":false}`},
		{codecIssue{Extra: rawMembers{"z": []byte(" 1"), "title": []byte("2")}}, zero + `,"title":2,"z":1}`},
		{codecIssue{Title: Ptr("new"), Extra: rawMembers{"title": []byte("2")}}, zero + `,"title":"new"}`},
		{codecPayment{Card: &codecCard{Last4: "1"}}, `{"type":"card","last4":"1"}`},
		{codecPayment{Invoice: &codecInvoice{}}, `{"type":"invoice","days":0}`},
		{codecPayment{Invoice: &codecInvoice{Type: Ptr("bill")}}, `{"type":"bill","days":0}`},
		{codecPayment{Names: []string{}}, `[]`},
		{struct{ P codecPayment }{}, `{}`},
		{codecOutline{nil, {nil}}, `[[],[[]]]`},
		{map[string]any{"b": json.Number("1.50"), "a": "<\u2028>"}, "{\"a\":\"<\u2028>\",\"b\":1.50}"},
		{[]float64{math.Copysign(0, -1), 1e21, 1e20, 1e-6, 1.5e-7, 1e-10}, `[0,1e+21,100000000000000000000,0.000001,1.5e-7,1e-10]`},
		{[]any{float32(0.1), uint64(math.MaxUint64), [1]int{2}, map[int]int{3: 4}}, `[0.1,18446744073709551615,[2],{"3":4}]`},
		{[]any{netip.MustParseAddr("::1"), *big.NewInt(7), (*big.Int)(nil)}, `["::1",7,null]`},
		{[]any{embedding{base{1}, 2}, own{Empty: []int{}}}, `[{"A":1,"b":"2"},{"Plain":0}]`},
		{time.Date(2024, 1, 2, 3, 4, 5, 6e6, time.FixedZone("", 3600)), `"2024-01-02T03:04:05.006+01:00"`},
		{time.Date(1890, 1, 2, 3, 4, 5, 0, time.FixedZone("", 65)), `"1890-01-02T03:03:00Z"`},
	} {
		if got := mustMarshal(t, c.in); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestToValueFaults(t *testing.T) {
	var loop any
	loop = &loop
	nested := codecOutline{nil}
	nested[0] = nested
	for _, c := range []struct {
		in     any
		path   []any
		reason string
	}{
		{codecIssue{Payment: codecPayment{Card: &codecCard{}, Names: []string{}}}, []any{"payment"}, "both Card and Names"},
		{struct{ P codecPayment }{}, []any{"P"}, "no variant"},
		{map[string][]float64{"a": {1, math.NaN()}}, []any{"a", 1}, "NaN is not"},
		{codecIssue{Extra: rawMembers{"x": []byte("{")}}, []any{"x"}, "invalid JSON"},
		{[]json.Number{"1 "}, []any{0}, "not a JSON number"},
		{time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), nil, "year 10000"},
		{[]any{func() {}}, []any{0}, "unsupported type"},
		{loop, nil, "contains itself"},
		{nested, []any{0, 0, 0, 0, 0, 0, 0, 0}, "contains itself"},
	} {
		_, err := toValue(c.in)
		var fault *encodeError
		if !errors.As(err, &fault) || !reflect.DeepEqual(fault.path, c.path) || !strings.Contains(fault.reason, c.reason) {
			t.Errorf("got %v, want %q at %v", err, c.reason, c.path)
		}
	}
}

func TestFilesAreInputsOnly(t *testing.T) {
	file := File{Name: "a.txt", Body: strings.NewReader("a")}
	files := []any{file, &file, (*File)(nil)}
	if got, err := toValue(files); err != nil || !reflect.DeepEqual(got, []any{file, file, nil}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Marshal(files); err == nil || err.Error() != "cannot encode /0: a file has no JSON form" {
		t.Errorf("got %v", err)
	}
}

func TestUnmarshalKeepsWhatDoesNotFit(t *testing.T) {
	const in = `{"id":9223372036854775808,"closed_at":"soon","tags":["a",1,"b"],"refs":null,"title":null,` +
		`"score":1e999,"grid":[[1,null],[true,2]],"flags":{"a":true,"b":0},"note":5,"card":"x","payment":null,"ID":1}`
	got := mustUnmarshal[codecIssue](t, in)
	if back := mustMarshal(t, got); back != in {
		t.Errorf("came back as %s", back)
	}
	typed := got
	typed.Extra = nil
	want := codecIssue{
		Tags:  []string{"a", "b"},
		Grid:  [][]*int64{{Ptr[int64](1), nil}, {Ptr[int64](2)}},
		Flags: map[string]bool{"a": true},
	}
	if !reflect.DeepEqual(typed, want) || len(got.Extra) != 11 {
		t.Errorf("got %+v", got)
	}
	got.ID, got.Tags[0], got.Grid = 7, "c", nil
	back := mustMarshal(t, got)
	if !strings.HasPrefix(back, `{"id":7,"closed_at":"soon","tags":["c","b"]`) || strings.Contains(back, "grid") {
		t.Errorf("edits were not sent: %s", back)
	}
}

func TestUnmarshalTakesTheLastDuplicate(t *testing.T) {
	got := mustUnmarshal[codecIssue](t, `{"id":"x","id":2,"tags":["a"],"tags":[],"title":"a","title":3}`)
	if want := (codecIssue{ID: 2, Tags: []string{}, Extra: rawMembers{"title": []byte("3")}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestUnmarshalTypedExtra(t *testing.T) {
	type counts struct {
		Name  string           `json:"name"`
		Extra map[string]int64 `json:"-" tangram:"extra"`
	}
	got := mustUnmarshal[counts](t, `{"bad":"x","name":"n","a":1}`)
	if back := mustMarshal(t, got); back != `{"name":"n","a":1}` {
		t.Errorf("got %s", back)
	}
}

func TestUnmarshalIntegers(t *testing.T) {
	got := mustUnmarshal[[]int64](t, `[1.0, 1e3, -12.50E+1, 1200e-2, -0.0, 0e99999999999, 9007199254740993.0, -9223372036854775808,
		1.5, 1e-1, 1e19, 1e2000000000, 1e99999999999, 9223372036854775808]`)
	if want := []int64{1, 1000, -125, 12, 0, 0, 9007199254740993, math.MinInt64}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if got := mustUnmarshal[[]uint16](t, `[-1, 65535, 65536]`); !reflect.DeepEqual(got, []uint16{65535}) {
		t.Errorf("got %v", got)
	}
}

func TestUnmarshalUsersTypes(t *testing.T) {
	type own struct {
		Addr netip.Addr
		Any  any
	}
	got := mustUnmarshal[own](t, `{"Addr":"::1","Any":{"n":[12345678901234567890]},"other":1}`)
	want := own{netip.MustParseAddr("::1"), map[string]any{"n": []any{json.Number("12345678901234567890")}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestUnmarshalErrorsLeaveTheTarget(t *testing.T) {
	for in, want := range map[string]string{
		`[]`:                    "cannot decode a JSON array into tangram.codecIssue",
		`{"id":2,"payment":[1,`: "invalid JSON at byte 21: expected a value, found the end",
		`{"id":2} x`:            "invalid JSON at byte 9: expected the end, found 'x'",
	} {
		v := codecIssue{ID: 1}
		if err := Unmarshal([]byte(in), &v); err == nil || err.Error() != want || v.ID != 1 {
			t.Errorf("%s: got %v and id %d", in, err, v.ID)
		}
	}
	if Unmarshal([]byte(`{}`), codecIssue{}) == nil {
		t.Error("decoded into what is not a pointer")
	}
}

func TestUnmarshalDoesNotAliasItsInput(t *testing.T) {
	const in = `{"id":1,"closed_at":null,"tags":["a"],"refs":null,"payment":7,"any":[1],"x":2}`
	data := []byte(in)
	var v codecIssue
	if err := Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	clear(data)
	if got := mustMarshal(t, v); got != in {
		t.Errorf("got %s", got)
	}
}

func TestUnmarshalNullElementsKeepTheirPlace(t *testing.T) {
	got := mustUnmarshal[[]map[string][]int](t, `[null,{"a":null}]`)
	if want := []map[string][]int{nil, {"a": nil}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestUnmarshalQuotedNumbers(t *testing.T) {
	type meter struct {
		Size  int64           `json:"size"`
		Limit *int64          `json:"limit,omitzero"`
		Rate  Nullable[int64] `json:"rate,omitzero"`
		Price json.Number     `json:"price"`
		Code  int64           `json:"code"`
		Extra rawMembers      `json:"-" tangram:"extra"`
	}
	got := mustUnmarshal[meter](t, `{"size":"9007199254740993","limit":"-1","rate":"2","price":"12345678901234567.890","code":"007"}`)
	if back := mustMarshal(t, got); back != `{"size":9007199254740993,"limit":-1,"rate":2,"price":12345678901234567.890,"code":"007"}` {
		t.Errorf("got %s", back)
	}
}

func TestNilIsNullWhereTheSchemaAdmitsIt(t *testing.T) {
	type labels = map[string]string
	type shelf struct {
		Rows  [][]labels          `json:"rows" null:"2"`
		Plain []labels            `json:"plain"`
		Lists map[string][]string `json:"lists" null:"1"`
		Own   Nullable[labels]    `json:"own,omitzero"`
		Extra map[string]labels   `json:"-" tangram:"extra" null:"1"`
	}
	got := mustMarshal(t, shelf{
		Rows: [][]labels{nil, {nil, {}}}, Plain: []labels{nil}, Lists: map[string][]string{"a": nil, "b": {}},
		Own: Value(labels(nil)), Extra: map[string]labels{"x": nil},
	})
	if want := `{"rows":[[],[null,{}]],"plain":[{}],"lists":{"a":null,"b":[]},"own":null,"x":null}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
