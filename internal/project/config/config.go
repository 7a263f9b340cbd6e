// Package config reads tangram-gen.yaml. The types in this file are the format:
// their tags drive both the decoder and the JSON Schema for editors.
package config

import (
	"github.com/tangram-gen/tangram-gen/internal/project/config/keys"
	"github.com/tangram-gen/tangram-gen/internal/project/config/policy"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A File is a whole configuration.
type File struct {
	Version keys.Text         `key:"version" enum:"1" doc:"The version of this format."`
	Runtime Runtime           `key:"runtime" doc:"How clients get their runtime."`
	Sources keys.Map[*Source] `key:"sources,required" doc:"The APIs, each under the name that its packages, ids and credential variables get."`
}

// Runtime says where clients find their runtime.
type Runtime struct {
	Mode keys.Text `key:"mode,short" enum:"copy,import" doc:"Copy the runtime into the output, or import the installed one."`
	Go   keys.Path `key:"go" doc:"A folder for one copy that all Go clients share."`
}

// A Source is one API and what to make of it.
type Source struct {
	Source     keys.Path   `key:"source,required" doc:"An OpenAPI or Swagger file, a Tangram package, a graph file, an https URL, or an http URL on this machine."`
	SHA256     keys.Text   `key:"sha256" doc:"The SHA-256 of what the URL serves."`
	Overlays   []keys.Path `key:"overlays" doc:"OpenAPI overlays to apply, in order."`
	RefRoot    keys.Path   `key:"ref-root" doc:"Let file references reach anywhere under this folder."`
	RemoteRefs bool        `key:"remote-refs" doc:"Fetch references to URLs."`
	FetchPkl   bool        `key:"fetch-pkl" doc:"Let Pkl download the dependencies that a package pins."`
	Strict     bool        `key:"strict" doc:"Fail on warnings."`

	Names       Names                `key:"names" doc:"Replace derived names. Every pattern sees the new ones."`
	Include     []keys.Text          `key:"include" doc:"Keep only the actions that match these patterns."`
	Exclude     []keys.Text          `key:"exclude" doc:"Leave out the actions that match these patterns."`
	Webhooks    []keys.Text          `key:"webhooks" doc:"Give types to the payloads of the webhooks that match these patterns, and to no others."`
	Effects     keys.Map[keys.Text]  `key:"effects" enum:"Stateless,Reversible,Irreversible" doc:"Effects by pattern. The last that matches wins."`
	LikelyReads bool                 `key:"accept-likely-reads" doc:"Count as Stateless the POSTs that look like reads, which inspect lists. Effects overrule it."`
	Pagination  keys.Map[Pagination] `key:"pagination" doc:"How to get every page, by pattern. The last that matches wins."`
	Success     *Success             `key:"success" doc:"How the API marks a success in the body of a 2xx answer."`
	Credentials Credentials          `key:"credentials" doc:"Where credentials go and come from."`
	Connected   bool                 `key:"connected" doc:"Have call, mcp, script and apply use the sign-in that connect stored without a profile."`
	Profile     keys.Text            `key:"profile" doc:"Have them use the stored sign-in of this name. A target says so itself."`
	Policy      *policy.Policy       `key:"policy" doc:"The default policy of every target. Without one they are read-only."`

	Targets Targets // each under the name of its back end
}

// Names replace derived names.
type Names struct {
	Resources keys.Map[keys.Text] `key:"resources" doc:"New names of resources."`
	Actions   keys.Map[keys.Text] `key:"actions" doc:"New names of actions, as Action or Resource.Action, by operation id, route or derived name."`
	Types     keys.Map[keys.Text] `key:"types" doc:"New names of schemas."`
}

// Pagination says how to get every page of an action.
type Pagination struct {
	verbatim
	Kind   keys.Text   `key:"kind,short,required" enum:"cursor,lastId,offset,page,nextUrl,link,none" doc:"What leads to the next page."`
	Items  []keys.Text `key:"items" doc:"The dotted path of the items in the body."`
	Input  []keys.Text `key:"input" doc:"The input that takes the cursor, id, offset or page number."`
	Next   []keys.Text `key:"next" doc:"The dotted path of the next cursor or URL in the body, or of the id in an item."`
	Header keys.Text   `key:"header" doc:"The header that has the next cursor or URL, in place of next."`
	More   []keys.Text `key:"more" doc:"The dotted path of a boolean that is false on the last page."`
	Last   []keys.Text `key:"last" doc:"The dotted path of a boolean that is true on the last page."`
	Size   []keys.Text `key:"size" doc:"The input that takes the size of a page."`
	Start  *int        `key:"start" doc:"The first offset or page number."`
	Total  []keys.Text `key:"total" doc:"The dotted path of the number of items."`
	Pages  []keys.Text `key:"pages" doc:"The dotted path of the number of pages."`
}

// Success is the test of a 2xx answer's body.
type Success struct {
	verbatim
	Path   []keys.Text `key:"path,short,required" doc:"The dotted path of a value in the body."`
	Equals ir.Value    `key:"equals" doc:"What that value is in a success, by default true. Any other makes the call fail."`
}

// verbatim marks a mapping that the loader reads, since a document can hold the same.
type verbatim struct {
	node *tree.Node // nil if it has a fault
}

// Keep implements [keys.Keeper].
func (v *verbatim) Keep(node *tree.Node) { v.node = node }

// Credentials adds to what a source says of them.
type Credentials struct {
	Params []keys.Text         `key:"params" doc:"Parameters and fields that are credentials, not inputs."`
	Env    keys.Map[keys.Text] `key:"env" doc:"Another environment variable to read, by scheme or for \"token\"."`
}

// A Target is one output. A key that has a "for" tag is only for the back ends named there.
type Target struct {
	Name   string         // the back end's
	Dir    keys.Path      `key:"dir,short,required" doc:"The folder to write."`
	Policy *policy.Policy `key:"policy" doc:"Replaces what the source's policy allows, confirms and reveals, and adds to the rest."`

	Module    keys.Text           `key:"module" for:"go" doc:"The client's import path, if not that of its folder in the enclosing module."`
	Types     keys.Map[keys.Text] `key:"types" for:"go" doc:"Your own Go types, as import/path.Name, by schema."`
	Formats   keys.Map[keys.Text] `key:"formats" for:"go" doc:"Your own Go types, as import/path.Name, by format."`
	Bare      bool                `key:"bare" for:"python,typescript" doc:"Write only the sources, for a folder in an existing project."`
	With      []keys.Text         `key:"with" for:"typescript" enum:"zod,query" doc:"Optional modules: Zod schemas, and options for TanStack Query."`
	Mode      keys.Text           `key:"mode" for:"mcp" enum:"tools,catalog,code,auto" doc:"Offer a tool for each action, a catalog to search, or scripts."`
	Connected bool                `key:"connected" for:"mcp,skill" doc:"Use the sign-in that connect stored without a profile."`
	Profile   keys.Text           `key:"profile" for:"mcp,skill" doc:"Use the stored sign-in of this name."`
	Backends  []keys.Text         `key:"backends" for:"skill" doc:"Base URLs that the skill may call. The first replaces the source's server."`
	Files     keys.Text           `key:"files" for:"skill" doc:"The folder that the skill may upload files from, and save new ones to."`
}

// Targets are a source's outputs.
type Targets []*Target

// Keys implements [keys.Group].
func (*Targets) Keys() (names, docs []string) {
	for _, target := range targets.All(targets.Options{}) {
		names, docs = append(names, target.Name()), append(docs, target.Usage())
	}
	return names, docs
}

// Add implements [keys.Group].
func (ts *Targets) Add(key string) any {
	*ts = append(*ts, &Target{Name: key})
	return (*ts)[len(*ts)-1]
}

// Schema returns the JSON Schema of the format, for editors.
func Schema() []byte { return keys.Schema(Name, &File{}) }
