package ir_test

import (
	"encoding/json"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// A gateway keeps its grants when a connection gets a new graph.
func TestAStoredRuleFollowsItsRenamedAction(t *testing.T) {
	g, _ := loadText(t, "paths: {/buckets: {delete: {}}, '/buckets/{id}': {delete: {}}, /collections: {get: {}}}",
		loader.Options{Effects: []loader.EffectRule{{Pattern: "Buckets.DeleteCollection", Effect: ir.Stateless}}})
	target, err := g.Lookup("Buckets.DeleteAll")
	if err != nil || target.Action.Effect != ir.Stateless {
		t.Fatalf("got %+v, %v", target.Action, err)
	}
	for _, want := range []ir.Decision{ir.Denied, ir.ConfirmationRequired} {
		var grant ir.Grant
		err := json.Unmarshal([]byte(`{"allReads":true,"actions":[{"action":"Buckets.DeleteCollection",
			"method":"DELETE","path":"/buckets","effect":"Irreversible","decision":"`+want+`"}]}`), &grant)
		if got := grant.Decide(target); got != want || err != nil {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
}
