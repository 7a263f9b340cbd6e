package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

func TestDeclarationsAndDirections(t *testing.T) {
	ref := func(id string) *ir.Schema { return &ir.Schema{Ref: id} }
	enum := &ir.Schema{Kind: ir.String, Enum: []ir.Value{`"a"`}}
	g := &ir.Graph{Types: map[string]*ir.Type{}}
	for id, s := range map[string]*ir.Schema{
		"account": {Kind: ir.Object, Properties: []ir.Property{
			{Name: "state", Schema: &ir.Schema{Ref: "state", ReadOnly: true}},
			{Name: "secret", Schema: &ir.Schema{Ref: "secret", WriteOnly: true}},
			{Name: "email", Schema: ref("email")},
			{Name: "names", Schema: ref("~names")},
			{Name: "tree", Schema: ref("~tree")},
			{Name: "on", Schema: ref("~on")},
		}},
		"state": enum, "secret": enum, "problem": enum, "unused": enum,
		"email":  {Kind: ir.String},
		"~names": {Kind: ir.Array, Items: ref("email")},
		"~tree":  {Kind: ir.Object, AdditionalProperties: &ir.Schema{Kind: ir.Array, Items: ref("~tree")}},
		"~on":    {Kind: ir.Boolean, Enum: []ir.Value{"true"}},
	} {
		g.Types[id] = &ir.Type{Path: []string{id}, Anonymous: id[0] == '~', Schema: s}
	}
	g.Actions = []*ir.Action{{Resource: "Accounts", Name: "Save", Bindings: []*ir.Binding{{
		Inputs:    []*ir.Input{{Name: "body", In: ir.InBody, Schema: ref("account")}},
		Result:    &ir.Result{Encoding: ir.JSON, Schema: ref("account")},
		Responses: []*ir.Response{{Status: "default", Schema: ref("problem")}},
	}}}}

	var got strings.Builder
	for _, d := range model.New(g).Decls {
		fmt.Fprintln(&got, d.ID, d.Form, d.In, d.Out)
	}
	want := "account object true true\nproblem enum false true\nsecret enum true false\n" +
		"state enum false true\n~tree alias true true\n"
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestEachBindingHasAMethod(t *testing.T) {
	g := &ir.Graph{Actions: []*ir.Action{{Resource: "Order", Name: "Get", Bindings: []*ir.Binding{
		{OperationID: "getOrder"}, {OperationID: "getOrdersByNumber"},
	}}}}
	var got []string
	for _, m := range model.New(g).Resources[0].Methods() {
		got = append(got, snake(m.Key+"=", m.Name.Words()))
	}
	if got, want := strings.Join(got, " "), "Order.Get@getOrder=get Order.Get@getOrdersByNumber=get_by_number"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
