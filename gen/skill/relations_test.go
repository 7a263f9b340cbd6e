package skill

import (
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
)

func TestRelationsKeepToTheGrant(t *testing.T) {
	t.Parallel()
	g := agenttest.NewVault(t).Graph
	for _, c := range agenttest.RelationCases() {
		f := write(t, g, Options{Policy: c.Policy})
		c.Check(t, f.run("", "search", c.Query).text, f.run("", "inspect", c.Action).text)
	}
}
