package agent

import (
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/ir"
)

func TestRelationsKeepToTheGrant(t *testing.T) {
	g := agenttest.NewVault(t).Graph
	for _, c := range agenttest.RelationCases() {
		catalog := Catalog{NewAccess(NewAPI(g), g.Grant(c.Policy))}
		hits, _ := catalog.Search(c.Query, 10)
		target, _ := catalog.Lookup(c.Action)
		d, _ := target.Describe(Part{})
		c.Check(t, string(ir.Marshal(hits)), string(ir.Marshal(d)))
	}
}
