package agent

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/ir"
)

type stage struct {
	Stage, Action, Reaches, Query, Items string
	Grant                                *ir.Grant
	Value                                json.RawMessage
	Fields                               []string
	Collected                            bool
	Room                                 int
	Error                                *Error
}

func TestStages(t *testing.T) {
	var stages []stage
	if err := json.Unmarshal(agenttest.Stages, &stages); err != nil {
		t.Fatal(err)
	}
	api := NewAPI(agenttest.NewVault(t).Graph)
	var got []json.RawMessage
	for _, s := range stages {
		got = append(got, ir.Marshal(s.run(Catalog{NewAccess(api, cmp.Or(s.Grant, &ir.Grant{AllReads: true}))})))
	}
	agenttest.CheckStages(t, got)
}

func (s stage) run(catalog Catalog) any {
	target, _ := catalog.Lookup(s.Action)
	switch s.Stage {
	case "decide":
		if other, reaches := target.ByKey(s.Reaches); reaches {
			return target.Guard().DecideReached(other)
		}
		return target.Decide()
	case "search":
		for _, hit := range catalog.Rank(s.Query) {
			return hit.Ref
		}
		return nil
	case "prerequisites":
		neededBy := map[string]string{}
		for _, hit := range catalog.Rank(s.Query) {
			if hit.NeededBy != "" {
				neededBy[hit.Ref] = hit.NeededBy
			}
		}
		return neededBy
	case "sources":
		d, _ := target.Describe(Part{})
		return d.InputSources
	case "describe":
		d, _ := target.Describe(Part{})
		var schema struct{ Required []string }
		_ = json.Unmarshal(d.InputSchema, &schema)
		return map[string]any{"method": d.Method, "path": d.Path, "effect": d.Effect, "decision": d.Decision, "required": schema.Required}
	case "select":
		kept, missing, _ := selection{s.Fields, strings.Fields(s.Items), s.Collected}.apply(s.Value)
		return map[string]any{"result": kept, "missing": append([]string(nil), missing...)}
	case "cut":
		var c cutter
		result := c.fit(s.Value, "$", s.Room)
		var cuts []any
		for _, cut := range c.cuts {
			cuts = append(cuts, map[string]any{"path": cut.Path, "kept": cut.Kept, "of": cut.Of, "unit": cut.Unit})
		}
		return map[string]any{"result": result, "cuts": cuts}
	}
	if s.Value == nil {
		return NewEnvelope(nil, s.Error)
	}
	return NewEnvelope(s.Value, s.Error)
}
