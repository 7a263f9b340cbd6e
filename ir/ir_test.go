package ir_test

import (
	"bytes"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

const shop = `
openapi: 3.1.0
info: {title: Shop, version: '1'}
paths:
  /orders:
    get: {operationId: listOrders, tags: [orders]}
    post:
      operationId: createOrder
      tags: [orders]
      parameters: [{name: dry, in: query, description: Only check., schema: {type: boolean, default: false}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Order'}}}}
      responses: {201: {content: {application/json: {schema: {$ref: '#/components/schemas/Order'}}}}}
  /users:
    get: {operationId: listUsers, tags: [users]}
components:
  schemas:
    Order:
      required: [id, pin]
      properties:
        id: {type: string, readOnly: true}
        pin: {type: string, writeOnly: true, pattern: '^\d$'}
        state: {enum: [open, "<\u2028>", null], default: null}
        parent: {$ref: '#/components/schemas/Order'}
`

func load(t testing.TB) *ir.Graph {
	t.Helper()
	g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: strings.NewReader(shop)})
	if g == nil {
		t.Fatal(findings)
	}
	return g
}

func TestDigest(t *testing.T) {
	files := fstest.MapFS{"libs/a.txt": {}, "manifests/app.pkl": {Data: []byte("x\n")}, "other": {}}
	got, err := ir.Digest(files, "manifests", "libs", "absent")
	if want := "sha256:0b23fc1c810a713c0cfd508d09fc245ceb9cfd2cb4b8acfd7e728e28e373046e"; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	files["libs/link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("a.txt")}
	if _, err := ir.Digest(files, "libs"); err == nil || !strings.Contains(err.Error(), "libs/link") {
		t.Errorf("a link gave %v", err)
	}
}

func TestLookup(t *testing.T) {
	g := load(t)
	for ref, want := range map[string]string{
		"openapi/shop#Orders.Create@createOrder": "Orders.Create",
		"openapi/shop#Orders.Create":             "Orders.Create",
		"createOrder":                            "Orders.Create",
		"Create":                                 "Orders.Create",
		"GET /users":                             "Users.List",
		"List":                                   `"List" names 2 operations; use one of Orders.List, Users.List`,
		"orders.creat":                           `no action is named "orders.creat"; did you mean "Orders.Create"?`,
	} {
		target, err := g.Lookup(ref)
		if err == nil && target.Key() != want || err != nil && err.Error() != want {
			t.Errorf("%s: got %v, %v; want %s", ref, target, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	g := load(t)
	for pattern, want := range map[string]int{
		"*": 3, "Orders.*": 2, "*.List": 2, "GET *": 2, "shop:list*s": 2, "openapi/shop#Users.List": 1, "*r*r*e": 1,
		"orders.*": 0, "List": 0, "other:*": 0, "Orders.Lis?": 0, "Orders.List*t": 0, "": 0,
	} {
		if matched, err := g.Match(pattern); len(matched) != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v; want %d", pattern, len(matched), err, want)
		}
	}
}

func TestSelectDropsWhatNothingReaches(t *testing.T) {
	g := load(t)
	selected, err := g.Select([]string{"Orders.*"}, []string{"POST *"})
	if err != nil || len(selected.Actions) != 1 || len(selected.Types) != 0 || len(selected.Resources) != 1 {
		t.Fatalf("got %+v, %v", selected, err)
	}
	if !reflect.DeepEqual(g, load(t)) {
		t.Error("selecting changed the original")
	}
	if _, err := g.Select(nil, []string{"*"}); err == nil {
		t.Error("an empty selection passed")
	}
}

func TestStandardSchemasHideTheOtherDirection(t *testing.T) {
	g := load(t)
	b := g.Actions[1].Bindings[0]
	input, output := string(g.InputSchema(b)), string(g.OutputSchema(b))
	for _, want := range []string{`"dry":{"description":"Only check.","default":false,"type":"boolean"}`, `"pattern":"^\\d$"`, `"$ref":"#/$defs/Order"`, `"type":["string","null"]`} {
		if !strings.Contains(input, want) {
			t.Errorf("no %s in %s", want, input)
		}
	}
	if strings.Contains(input, `"id"`) || strings.Contains(output, `"pin"`) || !strings.Contains(output, `"required":["id"]`) {
		t.Errorf("input %s\noutput %s", input, output)
	}
}

func TestAGraphFileHoldsEverything(t *testing.T) {
	g := load(t)
	data, _ := g.Encode()
	decoded, err := ir.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := decoded.Encode()
	if !bytes.Equal(data, again) || !bytes.Equal(g.Table(ir.Policy{}).JSON(), decoded.Table(ir.Policy{}).JSON()) {
		t.Error("the graph changed on the way")
	}
}

func TestAnEditedGraphFileIsChecked(t *testing.T) {
	data, _ := load(t).Encode()
	for _, edit := range [][3]string{
		{`"formatVersion": "2"`, `"formatVersion": "3"`, "formatVersion"},
		{`"effect": "Irreversible"`, `"effect": "Harmless"`, "actions.1"},
		{`"name": "Create"`, `"name": "Read"`, "actions.1"},
		{`"path": "/users"`, `"path": "/%2e%2e/users"`, "actions.2.bindings.0"},
		{`"method": "POST"`, `"method": "POST /x HTTP/1.1"`, "actions.1.bindings.0"},
		{`"ref": "Order"`, `"ref": "Gone"`, "actions.1.bindings.0"},
		{`"authority": "development"`, `"authority": "root"`, "provenance"},
	} {
		_, err := ir.Decode(bytes.Replace(data, []byte(edit[0]), []byte(edit[1]), 1))
		if broken, ok := errtype.As[*ir.CheckError](err); !ok || strings.Join(broken.Path, ".") != edit[2] {
			t.Errorf("%s: got %v, want a fault at %s", edit[1], err, edit[2])
		}
	}
	g, err := ir.Decode(bytes.Replace(data, []byte(`"requiresConfirmation": true`), []byte(`"requiresConfirmation": false`), 1))
	if err != nil || !g.Actions[1].RequiresConfirmation {
		t.Errorf("an Irreversible action lost its confirmation: %v", err)
	}
}

func TestAPolicyIsStoredWithEachBinding(t *testing.T) {
	table := load(t).Table(ir.Policy{Allow: []string{"Orders.*"}, Confirmed: []string{"createOrder"}, Deny: []string{"GET /users"}})
	for i, want := range []string{`"policy":{"allow":true}`, `"policy":{"allow":true,"confirmed":true}`, `"policy":{"deny":true}`} {
		if entry := table.Bindings[i]; !strings.Contains(string(entry.JSON()), want) {
			t.Errorf("no %s in %s", want, entry.JSON())
		}
	}
}
