package agent

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func shaped(kind tangram.Kind, body string, fields ...string) string {
	r := NewResult(&tangram.Result{Kind: kind, Body: []byte(body)})
	if len(fields) > 0 {
		r.selectFields(selection{paths: fields})
	}
	r.cut(Surface{MaxBytes: MinResultBytes})
	return string(ir.Marshal(r))
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in %s", part, text)
		}
	}
}

func TestFields(t *testing.T) {
	const page = `{"data":[{"id":1,"user":{"name":"a","age":2}},{"id":2,"user":null}],"@odata.next":"n"}`
	for fields, want := range map[string]string{
		"data.id":                  `{"result":{"data":[{"id":1},{"id":2}]}}`,
		"data[].user.name":         `{"result":{"data":[{"user":{"name":"a"}},{"user":null}]}}`,
		"@odata.next":              `{"result":{"@odata.next":"n"}}`,
		"data.user,data.user.name": `{"result":{"data":[{"user":{"name":"a","age":2}},{"user":null}]}}`,
		"id":                       `{"note":"The result has no id. Its fields include: @odata.next, data","result":` + page + `}`,
	} {
		if got := shaped(tangram.KindJSON, page, strings.Split(fields, ",")...); got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestCutsSayWhatIsMissing(t *testing.T) {
	page := `{"data":[` + strings.Repeat(`{"id":9007199254740993},`, 999) + `{}],"next":"cursor"}`
	wantParts(t, shaped(tangram.KindJSON, page), `"limitBytes":2000`, fmt.Sprintf(`"fullBytes":%d`, len(page)),
		"$.data: the first ", " of 1000 items", `{"id":9007199254740993}],"next":"cursor"}}`)
	wantParts(t, shaped(tangram.KindText, strings.Repeat("é", 3000)), " of 3000 characters", `é…"}`)
	wantParts(t, shaped(tangram.KindBinary, strings.Repeat("x", 3000)), "left out", `"result":null`)
	if got := shaped(tangram.KindBinary, "x"); got != `{"encoding":"base64","result":"eA=="}` {
		t.Error(got)
	}
}

func randomJSON(r *rand.Rand, depth int) json.RawMessage {
	text := func(most int) string {
		return strings.Repeat([]string{"a", "é", "\"", "\x01", "😀", "<", "\u2028"}[r.IntN(7)], r.IntN(most))
	}
	kind := r.IntN(4)
	switch {
	case depth > 0 && kind > 0:
		members := make([]ir.Member, r.IntN(12))
		for i := range members {
			members[i] = ir.Member{Key: fmt.Sprint(text(20), i), Value: randomJSON(r, depth-1)}
		}
		return ir.Join("[{{"[kind-1], members)
	case kind == 1:
		return json.RawMessage(strings.Repeat("7", 1+r.IntN(200)))
	}
	return ir.Marshal(text(1 << r.IntN(12)))
}

func TestAnyResultFitsAsValidJSON(t *testing.T) {
	r, cut := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		value := randomJSON(r, 3)
		got := shaped(tangram.KindJSON, string(value))
		whole := got == fmt.Sprintf(`{"result":%s}`, value)
		if !json.Valid([]byte(got)) || len(got) > MinResultBytes || whole == strings.HasPrefix(got, `{"truncated"`) {
			t.Fatalf("%d bytes: %s", len(got), got)
		}
		if !whole {
			cut++
		}
	}
	if cut < 100 {
		t.Errorf("only %d results were cut", cut)
	}
}
