package ir_test

import (
	"encoding/json"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func TestGrantsDoNotFollowAName(t *testing.T) {
	b := &ir.Binding{ID: "put@op", Method: "PUT", Path: "/orders"}
	target := ir.Target{Action: &ir.Action{ID: "put", Resource: "Orders", Name: "Put", Effect: ir.Reversible, Bindings: []*ir.Binding{b}}, Binding: b}
	var grant ir.Grant
	if err := json.Unmarshal(ir.Marshal((&ir.Graph{Actions: []*ir.Action{target.Action}}).Grant(ir.Policy{Allow: []string{"*"}})), &grant); err != nil {
		t.Fatal(err)
	}
	before := grant.Decide(target)
	b.Path = "/everything"
	if before != ir.Allowed || grant.Decide(target) != ir.Denied {
		t.Error("the grant is not bound to the path")
	}
}
