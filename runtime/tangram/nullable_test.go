package tangram

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestWrappersWithEncodingJSON(t *testing.T) {
	type params struct {
		Note  Nullable[string] `json:"note,omitzero"`
		Limit Clearable[int64] `json:"limit,omitzero"`
	}
	for text, want := range map[string]params{
		`{}`:                       {},
		`{"note":null,"limit":""}`: {Null[string](), Clear[int64]()},
		`{"note":"","limit":0}`:    {Value(""), Set[int64](0)},
	} {
		if data, err := json.Marshal(want); err != nil || string(data) != text {
			t.Errorf("got %s, %v; want %s", data, err, text)
		}
		var got params
		if err := json.Unmarshal([]byte(text), &got); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestWrapperStates(t *testing.T) {
	type state struct {
		zero, emptied, filled bool
		value                 int
	}
	for want, c := range map[state]struct {
		n Nullable[int]
		c Clearable[int]
	}{
		{zero: true}:             {},
		{emptied: true}:          {Null[int](), Clear[int]()},
		{filled: true, value: 3}: {Value(3), Set(3)},
	} {
		if v, ok := c.n.Get(); (state{c.n.IsZero(), c.n.IsNull(), ok, v}) != want {
			t.Errorf("Nullable %v is not %+v", c.n, want)
		}
		if v, ok := c.c.Get(); (state{c.c.IsZero(), c.c.IsCleared(), ok, v}) != want {
			t.Errorf("Clearable %v is not %+v", c.c, want)
		}
	}
}

func TestWrappersPrintTheirValues(t *testing.T) {
	type note struct {
		Text, Tag Nullable[string]
		Limit     Clearable[float64]
	}
	for want, got := range map[string]string{
		"{Text:hi Tag:<null> Limit:<cleared>}": fmt.Sprintf("%+v", note{Value("hi"), Null[string](), Clear[float64]()}),
		"{<absent> <absent> 1.5}":              fmt.Sprint(note{Limit: Set(1.5)}),
		`"hi" 1.50`:                            fmt.Sprintf("%q %.2f", Value("hi"), Set(1.5)),
		"|<null>  |  <null>|":                  fmt.Sprintf("|%-8s|%8.2f|", Null[string](), Null[float64]()),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDeref(t *testing.T) {
	if Deref(Ptr(3)) != 3 || Deref[string](nil) != "" {
		t.Error("it does not undo Ptr")
	}
}
