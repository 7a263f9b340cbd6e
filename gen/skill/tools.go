package skill

import (
	"cmp"
	"io"
	"slices"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// A tool is [describe.Tool] with what the runner adds.
type tool struct {
	ActionID             string                            `json:"actionId"`
	Deprecated           bool                              `json:"deprecated,omitempty"`
	Description          string                            `json:"description"`
	Effect               ir.Effect                         `json:"effect"`
	ID                   string                            `json:"id"`
	Idempotent           bool                              `json:"idempotent"`
	InputSchema          ir.Value                          `json:"inputSchema"`
	InputSources         map[string][]describe.InputSource `json:"inputSources,omitempty"`
	Method               string                            `json:"method"`
	Name                 string                            `json:"name"`
	OperationID          string                            `json:"operationId"`
	OutputSchema         ir.Value                          `json:"outputSchema,omitempty"`
	Path                 string                            `json:"path"`
	Policy               ir.Decision                       `json:"policy"`
	Ref                  string                            `json:"ref"`
	RequiredPrivileges   []string                          `json:"requiredPrivileges"`
	RequiresConfirmation bool                              `json:"requiresConfirmation"`
	ResourceType         string                            `json:"resourceType"`
	ResultFields         []string                          `json:"resultFields,omitzero"` // in place of a large OutputSchema
	TakesMaxItems        bool                              `json:"takesMaxItems,omitempty"`
}

// A toolWriter describes each binding on a line, in the order of the search index.
type toolWriter struct {
	g         *ir.Graph
	policy    *gen.AgentPolicy
	relations *relation.Set
	schemas   *ir.StandardSchemas
	clipper   clipper
	results   map[*ir.Schema][]string // see resultFields; by resolved schema
}

func newToolWriter(g *ir.Graph, p *gen.AgentPolicy, relations *relation.Set) *toolWriter {
	return &toolWriter{g, p, relations, g.StandardSchemas(), clipper{g: g, sizes: map[string]*size{}}, map[*ir.Schema][]string{}}
}

func (w *toolWriter) writeTo(out io.Writer) {
	var buf []byte
	for t := range w.g.Targets() {
		buf = append(ir.AppendJSON(buf[:0], w.tool(t)), '\n')
		_, _ = out.Write(buf) // a stage reports its own failures
	}
}

func (w *toolWriter) tool(t ir.Target) *tool {
	a, b := t.Action, t.Binding
	described := &tool{
		ActionID: a.ID, ResourceType: a.Resource, Name: a.Name, Description: cmp.Or(a.Description, a.Summary), Effect: a.Effect,
		Idempotent: a.Idempotent, RequiresConfirmation: a.RequiresConfirmation, RequiredPrivileges: append([]string{}, a.Privileges...),
		ID: b.ID, OperationID: b.OperationID, Method: b.Method, Path: b.Path, Deprecated: b.Deprecated,
		Ref: t.Ref(), Policy: w.policy.Decide(t), TakesMaxItems: b.Paging != nil || b.Stream != nil,
		InputSchema: w.schemas.Input(w.clipper.inputs(b.Inputs)), InputSources: describe.InputSources(w.relations, t, &w.policy.Grant),
	}
	if b.Result == nil || b.Result.Schema == nil || w.clipper.fits(wholeOutput, b.Result.Schema) {
		described.OutputSchema = w.schemas.Output(b.Result)
		return described
	}
	result := w.g.Resolve(b.Result.Schema)
	if w.results[result] == nil {
		w.results[result] = resultFields(w.g, b.Result.Schema)
	}
	described.ResultFields = w.results[result]
	return described
}

// resultFields names what the runner's --fields can pick: the result's own
// fields and, where it is a small wrapper around a list, those of the items.
func resultFields(g *ir.Graph, result *ir.Schema) []string {
	const wrapperSize, maxFields = 6, 120
	view := describe.View{Graph: g, Result: true}
	own, names := view.Fields(result), []string{}
	for _, name := range slices.Sorted(slices.Values(own)) {
		var inner []string
		if len(own) <= wrapperSize {
			inner = view.Fields(view.Property(result, name))
		}
		if len(inner) == 0 {
			names = append(names, name)
		}
		for _, field := range slices.Sorted(slices.Values(inner)) {
			names = append(names, name+"."+field)
		}
	}
	return names[:min(len(names), maxFields)]
}

func line(value any) []byte { return append(ir.AppendJSON(nil, value), '\n') }
