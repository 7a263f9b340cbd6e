// Package mcp derives what an MCP server offers from a graph and a policy:
// tools whose names and schemas every common host accepts, and the folder that
// holds them.
package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

// The files of a generated folder.
const (
	toolsFile  = "tools.json"
	indexFile  = "index.json"
	policyFile = "policy.json"
	graphFile  = "graph.json"
)

// format is the version of indexFile and policyFile.
const format = "1"

// Options adjust a generated folder.
type Options struct {
	Mode   Mode // Auto if empty
	Policy ir.Policy
	// Shared, if set, spares the back ends of one run from repeating work.
	Shared *gen.Shared
}

type storedTools struct {
	Tools []Tool `json:"tools"`
}

// storedIndex holds what a server needs, beside the tools, before it has read the graph.
type storedIndex struct {
	Format string `json:"format"`
	API    string `json:"api"`
	Definitions
}

type storedPolicy struct {
	Format  string `json:"format"`
	Actions []rule `json:"actions"`
}

// Generate returns the files of a folder that [Open] reads.
func Generate(g *ir.Graph, opts Options) ([]gen.File, error) {
	grants := GrantsOf(g, opts.Policy)
	defs := Define([]Source{{Graph: g, Grants: grants}}, opts.Mode)
	graph, err := cmp.Or(opts.Shared, new(gen.Shared)).Encode(g)
	if err != nil {
		return nil, err
	}
	files := []gen.File{{Path: graphFile, Data: graph}, {Path: "README.md", Data: readme(g, defs), Optional: true}}
	for _, part := range []struct {
		path  string
		value any
	}{
		{toolsFile, storedTools{defs.Tools}},
		{indexFile, storedIndex{format, g.Name, *defs}},
		{policyFile, storedPolicy{format, grants.rules(g)}},
	} {
		data, err := indented(part.value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", part.path, err)
		}
		files = append(files, gen.File{Path: part.path, Data: data})
	}
	return files, nil
}

func indented(value any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return buf.Bytes(), err
}
