package tangram

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"
)

type codecDice struct{ *rand.Rand }

func oneOfThese[T any](d codecDice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d codecDice) text() string {
	runes := make([]rune, d.IntN(20))
	for i := range runes {
		runes[i] = oneOfThese(d, 'a', 'b', ' ', '"', '\\', '\n', 0, 0x7f, 'é', '世', '😀', '\uFFFD')
	}
	return string(runes)
}

func (d codecDice) issue(depth int) codecIssue {
	card := codecCard{Type: "card", Last4: d.text()}
	v := codecIssue{
		ID:     int64(d.Uint64()),
		Closed: oneOfThese(d, nil, Ptr(time.Unix(d.Int64N(1e10), d.Int64N(1e9)).UTC())),
		Tags:   oneOfThese(d, []string{}, []string{d.text(), d.text(), d.text()}),
		Refs:   oneOfThese(d, nil, []string{}, []string{d.text()}),
		Title:  oneOfThese(d, nil, Ptr(d.text())),
		Score:  oneOfThese(d, nil, Ptr(math.Ldexp(d.NormFloat64(), d.IntN(400)-200))),
		Grid:   oneOfThese(d, nil, [][]*int64{{}, {nil, Ptr(d.Int64())}}),
		Flags:  oneOfThese(d, nil, map[string]bool{}, map[string]bool{d.text(): true, "": false}),
		Note:   oneOfThese(d, Nullable[string]{}, Null[string](), Value(d.text())),
		Card:   oneOfThese(d, Clearable[codecCard]{}, Clear[codecCard](), Set(card)),
		Payment: oneOfThese(d, codecPayment{}, codecPayment{Card: &card}, codecPayment{Names: []string{}},
			codecPayment{Unknown: []byte(`{"type":"cash"}`)}),
		Odd:   oneOfThese(d, nil, Ptr[int64](0)),
		Any:   oneOfThese(d, nil, json.RawMessage("null"), appendJSON(nil, d.value(2))),
		Extra: oneOfThese(d, nil, rawMembers{"x" + d.text(): appendJSON(nil, d.value(2))}),
	}
	if depth > 0 {
		v.Parent = oneOfThese(d, Nullable[codecIssue]{}, Null[codecIssue](), Value(d.issue(depth-1)))
	}
	return v
}

func (d codecDice) value(depth int) any {
	if depth == 0 || d.IntN(2) == 0 {
		return oneOfThese[any](d, nil, true, "", d.text(), json.Number(strconv.Itoa(d.IntN(9))), json.Number("0.5"))
	}
	items, o := []any{}, &object{}
	for i := range d.IntN(4) {
		items = append(items, d.value(depth-1))
		o.add(strconv.Itoa(i), items[i])
	}
	return oneOfThese[any](d, items, o)
}

func TestTypedValuesSurviveEncodingJSON(t *testing.T) {
	d := codecDice{rand.New(rand.NewPCG(1, 2))}
	for range 1000 {
		want := d.issue(2)
		data, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		var got codecIssue
		if err := json.Unmarshal(data, &got); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\ngot  %+v\nwant %+v", data, got, want)
		}
	}
}

func TestIllTypedResultsAreSentBackWhole(t *testing.T) {
	d := codecDice{rand.New(rand.NewPCG(3, 4))}
	names := []string{"id", "closed_at", "tags", "refs", "title", "score", "grid", "flags", "note", "payment", "up,down", "", "any", "new"}
	for range 2000 {
		o := &object{}
		for _, i := range d.Perm(len(names)) {
			o.add(names[i], d.value(3))
		}
		in := appendJSON(nil, o)
		out := mustMarshal(t, mustUnmarshal[codecIssue](t, string(in)))
		if !reflect.DeepEqual(stdlibValue(t, in), stdlibValue(t, []byte(out))) {
			t.Fatalf("%s\ncame back as\n%s", in, out)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	d := codecDice{rand.New(rand.NewPCG(5, 6))}
	for range 8 {
		v, _ := toValue(map[string]any{"Issues": []codecIssue{d.issue(1)}, "Mixed": d.value(2), "Tree": d.value(3)})
		f.Add(appendJSON(nil, v))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var v struct {
			Issues []codecIssue
			Mixed  codecMixed
			Tree   codecTree
		}
		err := unmarshal(data, &v, maxEncodeDepth)
		parsed, malformed := parseJSON(data, maxEncodeDepth)
		_, isObject := parsed.(*object)
		if wantOK := malformed == nil && (isObject || parsed == nil); wantOK != (err == nil) {
			t.Fatalf("%q: got %v", data, err)
		}
		mustMarshal(t, v)
	})
}
