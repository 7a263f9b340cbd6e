package agreement

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// A scopedCall is a call under a scope, and the same call under none.
type scopedCall struct {
	call
	unscoped call
	demands  []demand
}

// TestNothingGetsAroundAScope holds each request that is sent against a reader which shares no code with the runtimes.
func TestNothingGetsAroundAScope(t *testing.T) {
	drawn := drawScoped(t)
	var calls []call
	var want []answer
	sent, caught := 0, map[string]int{}
	for _, c := range drawn {
		got := answerOfGo(t, c.call)
		calls, want = append(calls, c.call), append(want, got)
		if got.Method != "" {
			sent++
			if place := breach(t, got, c.demands); place != "" {
				t.Errorf("input %s breaks the scope in its %s: %+v\n for %s", c.Input, place, got, c.Table)
			}
		} else if free := answerOfGo(t, c.unscoped); free.Method != "" {
			caught[breach(t, free, c.demands)]++
		}
	}
	if sent < len(calls)/5 || sent > 4*len(calls)/5 {
		t.Errorf("the draw is lopsided: %d of %d calls were sent", sent, len(calls))
	}
	for _, place := range []string{"path", "query", "header", "cookie", "JSON", "form", "parts", absent} {
		if caught[place] == 0 {
			t.Errorf("the test could not fail: without scopes, the reader finds no breach of the kind %q", place)
		}
	}
	t.Logf("%d of %d calls were sent; without scopes the others break them so: %v", sent, len(calls), caught)
	compareWithOthers(t, calls, want) // which send the same requests, and so break nothing either
}

func drawScoped(t *testing.T) (calls []scopedCall) {
	d := drawer{rand.New(rand.NewPCG(*seed, 1))}
	for range *documents / 2 {
		op := d.scopedOperation()
		text, _ := json.Marshal(op.document())
		g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: bytes.NewReader(text)})
		if g == nil {
			t.Fatalf("%s: %v", text, findings)
		}
		scope, demands := d.scope(op)
		scoped, unscoped := g.Table(ir.Policy{Scopes: []ir.Scope{scope}}).JSON(), g.Table(ir.Policy{}).JSON()
		for range 10 {
			input := d.awkwardInput()
			calls = append(calls, scopedCall{call{scoped, "op", input}, call{unscoped, "op", input}, demands})
		}
	}
	return calls
}

// A scopedOperation has the inputs owner, amount and state in some places, and others that can spell them.
type scopedOperation struct {
	places    map[string]string
	mediaType string
	filter    object // how the query's free object is written
	reserved  bool   // the query's values are not escaped
}

func (d drawer) scopedOperation() scopedOperation {
	return scopedOperation{
		places: map[string]string{
			"owner":  pick(d, "path", "path", "query", "header", "cookie", "body"),
			"amount": pick(d, "query", "header", "body", "body"),
			"state":  pick(d, "query", "header", "cookie", "body"),
		},
		mediaType: pick(d, "application/json", "application/json", "application/x-www-form-urlencoded", "multipart/form-data"),
		filter:    pick(d, object{"explode": true}, object{"explode": false}, object{"style": "deepObject", "explode": true}),
		reserved:  d.IntN(3) == 0,
	}
}

func (op scopedOperation) document() object {
	path, text := "/z/{zone}/f/{file}", object{"type": "string"}
	filter := object{"name": "filter", "in": "query", "schema": object{"type": "object"}}
	maps.Copy(filter, op.filter)
	parameters := []any{
		object{"name": "zone", "in": "path", "required": true, "schema": text},
		object{"name": "file", "in": "path", "required": true, "schema": text},
		object{"name": "q", "in": "query", "allowReserved": op.reserved, "schema": text},
		filter,
	}
	fields := object{"note": text, "items": object{}}
	for _, name := range []string{"owner", "amount", "state"} {
		if in := op.places[name]; in == "body" {
			fields[name] = object{}
		} else {
			parameters = append(parameters, object{"name": name, "in": in, "required": in == "path", "allowReserved": op.reserved && in == "query", "schema": object{}})
		}
	}
	if op.places["owner"] == "path" {
		path = "/z/{zone}/o/{owner}/f/{file}"
	}
	body := object{"content": object{op.mediaType: object{"schema": object{"type": "object", "properties": fields}}}}
	post := object{"operationId": "op", "parameters": parameters, "requestBody": body, "responses": object{"204": object{"description": "ok"}}}
	return object{"openapi": "3.1.0", "info": object{"title": "t", "version": "1"}, "paths": object{path: object{"post": post}}}
}

// scope returns a scope, and the same in the reader's terms.
func (d drawer) scope(op scopedOperation) (scope ir.Scope, demands []demand) {
	limit := func(input, schema string, d demand) {
		scope.Rules = append(scope.Rules, ir.InputRule{Actions: []string{"op"}, Inputs: map[string]ir.Value{input: ir.Value(schema)}})
		demands = append(demands, d)
	}
	choice := 1 + d.IntN(15)
	if choice&1 != 0 {
		scope.Pin = map[string]ir.Value{"owner": ir.Value(`"acme"`)}
		demands = append(demands, demand{[]string{"owner"}, op.places["owner"] == "path", func(text string) bool { return text == "acme" }})
	}
	if choice&2 != 0 {
		limit("amount", pick(d, `{"maximum":50}`, `{"not":{"exclusiveMinimum":50}}`), demand{path: []string{"amount"}, accepts: atMost50})
	}
	if choice&4 != 0 {
		schema := pick(d, `{"not":{"const":"secret"}}`, `{"enum":["open"]}`, `{"pattern":"^open"}`)
		limit("state", schema, demand{path: []string{"state"}, accepts: func(text string) bool { return text != "secret" }})
	}
	if choice&8 != 0 {
		limit("items.price", `{"maximum":50}`, demand{path: []string{"items", "price"}, accepts: atMost50})
	}
	return scope, demands
}

// awkwardInput returns an input that keeps to any scope, but for a few changes that may not.
func (d drawer) awkwardInput() json.RawMessage {
	good := object{"owner": "acme", "amount": 5, "state": "open"}
	bad := object{"owner": "rival", "amount": 99, "state": "secret"}
	input := object{"zone": "z", "file": "f", "items": []any{object{"price": 5}}}
	maps.Copy(input, good)
	var repeated []byte
	for range d.IntN(3) {
		name := pick(d, "owner", "amount", "state")
		value := d.disguise(pick(d, good[name], bad[name], bad[name]))
		switch d.IntN(9) {
		case 0, 1:
			input[name] = value
		case 2:
			delete(input, name)
		case 3:
			input["body"] = object{d.twin(name): value}
		case 4:
			input["filter"] = object{d.twin(name): value}
		case 5:
			input[pick(d, "q", "note", name)] = pick(d, "open", "5", "") + pick(d, "&", ";", "%26", "; ", `","`) + d.twin(name) + "=" + fmt.Sprint(bad[name])
		case 6:
			input[pick(d, "zone", "file")] = pick(d, "z/o/rival/f", `z\o\rival\f`, "z%2Fo%2Frival%2Ff", "a/b", "a..b", "%2e%2e%2f%2e%2e%2frival%2ff%2fx", "%2E%2E/%2E%2E/rival/f/x")
		case 7:
			input["items"] = []any{object{"price": 5}, object{"price": 5, pick(d, "price", "Price", "cost"): d.disguise(pick(d, 5, 99))}}
		case 8:
			repeated, _ = json.Marshal(object{name: value})
		}
	}
	text, _ := json.Marshal(input)
	if repeated == nil {
		return text
	}
	both := [][]byte{text, repeated}
	d.Shuffle(2, func(i, j int) { both[i], both[j] = both[j], both[i] })
	return bytes.Join([][]byte{bytes.TrimSuffix(both[0], []byte("}")), both[1][1:]}, []byte(","))
}

func (d drawer) twin(name string) string {
	return pick(d, name, strings.ToUpper(name), name+"[]", name+"[x]", " "+name, name+"s", strings.ReplaceAll(name, "s", "\u017f"))
}

// disguise returns a value in a form from which a server may still read it.
func (d drawer) disguise(value any) any {
	text := fmt.Sprint(value)
	escaped := fmt.Sprintf("%%%x%s", text[0], text[1:])
	return pick[any](d, value, value, value, text, []any{value}, []any{5, value}, object{"x": value}, nil, " "+text, text+"e-3", "+"+text, escaped)
}
