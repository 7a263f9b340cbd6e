package tangram

import (
	"encoding/json"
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
