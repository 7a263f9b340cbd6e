// Package targets lists the back ends. The flags of generate and init, the
// folders under --out and the keys of a configuration all derive from the list.
package targets

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/docs"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/gen/python"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
)

// Options are the settings that only one back end has. The zero value gives the defaults.
type Options struct {
	GoModule      string
	GoRuntime     string // the import path of a copy that clients share
	GoTypes       golang.OwnTypes
	With          []string // the optional modules of a TypeScript client
	MCPMode       string
	SkillBackends []string
	SkillFiles    string
}

// All returns every back end, each with its share of o. A run starts them from the last.
func All(o Options) []gen.Target {
	goClient := golang.Target{Module: o.GoModule, SharedRuntime: o.GoRuntime, OwnTypes: o.GoTypes}
	pythonClient, typescriptClient := python.Target{}, typescript.Target{With: o.With}
	return []gen.Target{
		goClient, pythonClient, typescriptClient,
		mcp.Target{Mode: toolset.Mode(o.MCPMode)},
		skill.Target{Backends: o.SkillBackends, Files: o.SkillFiles},
		docs.Target{Clients: []reference.Target{goClient, pythonClient, typescriptClient}},
	}
}

// Named returns the back end with the given name, or nil.
func Named(name string, o Options) gen.Target {
	all := All(o)
	if i := slices.IndexFunc(all, func(t gen.Target) bool { return t.Name() == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// Names lists the back ends for a message, each after prefix.
func Names(prefix string) string {
	var names []string
	for _, t := range All(Options{}) {
		names = append(names, prefix+t.Name())
	}
	return strings.Join(names, ", ")
}
