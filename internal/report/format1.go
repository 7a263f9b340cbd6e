// Package report holds the parts of the inspect command that only it needs: Tangram's own schemas, and a picture.
package report

import (
	"encoding/json"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// Format1 holds, by id, the bindings of a graph in Tangram's format. Where a
// source has one, its schemas are reported as Tangram reports them.
type Format1 map[string]format1Binding

type format1Binding struct {
	ID            string                     `json:"id"`
	InputSchema   json.RawMessage            `json:"inputSchema"`
	OutputSchema  json.RawMessage            `json:"outputSchema"`
	InputBindings map[string]json.RawMessage `json:"inputBindings"`
}

// ReadFormat1 returns no bindings for what is not such a graph.
func ReadFormat1(data []byte) Format1 {
	var file struct {
		Actions []struct{ Bindings []format1Binding }
	}
	all := Format1{}
	if json.Unmarshal(data, &file) == nil {
		for _, a := range file.Actions {
			for _, b := range a.Bindings {
				all[b.ID] = b
			}
		}
	}
	return all
}

// Restate changes the descriptions of tools or bindings of g, where a call accepts what Tangram's schema describes.
func (f Format1) Restate(g *ir.Graph, described ...describe.Object) {
	for t := range g.Targets() {
		theirs, ok := f[t.Binding.ID]
		i := slices.IndexFunc(described, func(o describe.Object) bool { return o["id"] == t.Binding.ID })
		if !ok || i < 0 || !theirs.fits(t.Binding) {
			continue
		}
		o := described[i]
		if o["inputSchema"], o["outputSchema"] = theirs.InputSchema, theirs.OutputSchema; theirs.OutputSchema == nil {
			delete(o, "outputSchema")
		}
		if o["inputBindings"] != nil {
			o["inputBindings"] = theirs.InputBindings
		}
	}
}

func (theirs format1Binding) fits(b *ir.Binding) bool {
	for name := range theirs.InputBindings {
		if b.Input(name) == nil && (name != "body" || b.Body == nil || !b.Body.Flat) {
			return false
		}
	}
	return true
}
