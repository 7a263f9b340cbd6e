package agenttest

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A RelationCase is a policy for the vault, with a query that finds an action whose input Hosts.List yields.
type RelationCase struct {
	Policy        ir.Policy
	Query, Action string
	offered       bool
}

// RelationCases returns the policies under which each surface must offer that source, or must not.
func RelationCases() []RelationCase {
	pinned := ir.Scope{Pin: map[string]ir.Value{"id": `"h1"`}, Unpinned: []string{"Hosts.List"}}
	return []RelationCase{
		{ir.Policy{}, "watch", "Hosts.Watch", true},
		{ir.Policy{Deny: []string{"Hosts.List"}}, "watch", "Hosts.Watch", false},
		{ir.Policy{Scopes: []ir.Scope{pinned}}, "watch", "Hosts.Watch", false},
	}
}

// Check takes a surface's JSON answers to the search and to a description of the action.
func (c RelationCase) Check(t testing.TB, found, described string) {
	t.Helper()
	for _, answer := range []string{found, described} {
		if !strings.Contains(answer, "/hosts/{id}/events") || strings.Contains(answer, `"ref":"Hosts.List"`) != c.offered {
			t.Errorf("under %+v, want Hosts.List offered: %t; got %s", c.Policy, c.offered, answer)
		}
	}
}
