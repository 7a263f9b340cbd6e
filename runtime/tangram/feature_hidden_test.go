package tangram

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// hideValue is what the search must come to, for a text that is JSON and has none in its strings.
func hideValue(v any, parent string) any {
	switch v := v.(type) {
	case []any:
		return mapItems(v, func(item any) any { return hideValue(item, parent) })
	case *object:
		hidden := new(object)
		for _, m := range v.members {
			if strings.EqualFold(m.key, "email") || strings.EqualFold(parent, "billing") && strings.EqualFold(m.key, "address") {
				m.value = hiddenMarker
			}
			hidden.add(m.key, hideValue(m.value, m.key))
		}
		return hidden
	}
	return v
}

// However JSON is cut into pieces, the same comes of it as of a walk through its value.
func FuzzHiddenFields(f *testing.F) {
	for _, text := range []string{
		`{"email":1,"a":"email","\u0045mail" : {"b":["}"]},"billing":[{"address":null,"x":{"address":2,"email":[]}}]}`,
		`[{"billing":{"billing":{"address":"a\\"},"address":true}},{"address":"email"},"billing"]`,
		`{"old":"{\"email\":\"a\",\"older\":\"{\\\"email\\\":1}\"}","email":-1.5e3}`,
	} {
		for size := range 5 {
			f.Add([]byte(text), uint8(size))
		}
	}
	h := newHider([]string{"email", "billing.address"})
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		whole := h.inJSON(text)
		value, err := parseJSON(text, maxScanDepth)
		if err != nil {
			return
		}
		var pieces, held []byte
		for piece := range slices.Chunk(text, int(size)+1) {
			var ready []byte
			ready, held = h.inJSONPiece(slices.Concat(held, piece), false)
			pieces = append(pieces, ready...)
		}
		got, err := parseJSON(whole, maxScanDepth)
		isPlain := !bytes.Contains(text, []byte(`\"`))
		if pieces = append(pieces, h.inJSON(held)...); err != nil || !bytes.Equal(pieces, whole) || isPlain && !sameValue(got, hideValue(value, "")) {
			t.Errorf("%s gives %s whole and %s in pieces (%v)", text, whole, pieces, err)
		}
	})
}

const personResult = `,"result":"json","responses":{"200":{"properties":{"email":{},"age":{},"tags":{}}}}`

func TestATypedFieldThatCannotHoldTheMarkerIsZero(t *testing.T) {
	answer := answerWith(`{"email":"a@b.test","age":7,"tags":["a"]}`, func(*http.Request) {})
	client := NewClient(NewTable(tableOf("", personResult)), answer, WithPolicy(Policy{Hide: []string{"email", "age", "tags"}}))
	var person struct {
		Email string   `json:"email"`
		Age   int64    `json:"age"`
		Tags  []string `json:"tags"`
	}
	err := client.Invoke(t.Context(), "Notes.Get", nil, &person, nil)
	if got := fmt.Sprint(person); err != nil || got != "{[hidden] 0 []}" {
		t.Errorf("got %s, %v", got, err)
	}
	err = client.With(WithPolicy(Policy{Hide: []string{"emial"}})).Err()
	if CodeOf(err) != CodeInvalidArguments || !strings.Contains(err.Error(), "email") {
		t.Errorf("a misspelt field gives %v", err)
	}
}

func BenchmarkHiddenField(b *testing.B) {
	const item = `{"id":12345,"name":"a person","email":"a@people.test","url":"https://people.test/12345","tags":["a","b"],"owner":{"login":"me","admin":false}},`
	answer := answerWith("["+strings.Repeat(item, 30)+"{}]", func(*http.Request) {})
	for _, hide := range [][]string{nil, {"age"}, {"email"}} {
		client := NewClient(NewTable(tableOf("", personResult)), answer, WithPolicy(Policy{Hide: hide}))
		b.Run(fmt.Sprint(hide), func(b *testing.B) {
			for b.Loop() {
				var people []map[string]json.RawMessage
				if err := client.Invoke(b.Context(), "Notes.Get", nil, &people, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
