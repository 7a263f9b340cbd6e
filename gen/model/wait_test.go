package model_test

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

func TestAWaiterYieldsItsName(t *testing.T) {
	g := &ir.Graph{Actions: []*ir.Action{
		{Resource: "Jobs", Name: "Run", Bindings: []*ir.Binding{{Polling: &ir.Polling{}}}},
		{Resource: "Jobs", Name: "Stop", Bindings: []*ir.Binding{{Polling: &ir.Polling{}}}},
	}}
	methods := model.New(g).Methods()
	scope := model.NewScope(func(_ string, words []string) string { return strings.Join(words, "_") }, "run_and_wait")
	if names := model.SettleWaiters(scope, methods); names[methods[0]] != "run_and_wait_result" || names[methods[1]] != "stop_and_wait" {
		t.Errorf("got %q and %q", names[methods[0]], names[methods[1]])
	}
}
