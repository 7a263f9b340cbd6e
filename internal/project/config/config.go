// Package config reads tangram-gen.yaml. The types in this file are the format:
// their tags drive both the decoder and the JSON Schema for editors.
package config

import (
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A File is a whole configuration.
type File struct {
	Version Text         `key:"version" enum:"1" doc:"The version of this format."`
	Runtime Runtime      `key:"runtime" doc:"How clients get their runtime."`
	Sources Map[*Source] `key:"sources,required" doc:"The APIs, each under the name that its packages, ids and credential variables get."`
}

// Runtime says where clients find their runtime.
type Runtime struct {
	Mode Text `key:"mode,short" enum:"copy,import" doc:"Copy the runtime into the output, or import the installed one."`
	Go   Path `key:"go" doc:"A folder for one copy that all Go clients share."`
}

// A Source is one API and what to make of it.
type Source struct {
	Source     Path   `key:"source,required" doc:"An OpenAPI or Swagger file, a Tangram package, a graph file, an https URL, or an http URL on this machine."`
	SHA256     Text   `key:"sha256" doc:"The SHA-256 of what the URL serves."`
	Overlays   []Path `key:"overlays" doc:"OpenAPI overlays to apply, in order."`
	RefRoot    Path   `key:"ref-root" doc:"Let file references reach anywhere under this folder."`
	RemoteRefs bool   `key:"remote-refs" doc:"Fetch references to URLs."`
	FetchPkl   bool   `key:"fetch-pkl" doc:"Let Pkl download the dependencies that a package pins."`
	Strict     bool   `key:"strict" doc:"Fail on warnings."`

	Names       Names           `key:"names" doc:"Replace derived names. Every pattern sees the new ones."`
	Include     []Text          `key:"include" doc:"Keep only the actions that match these patterns."`
	Exclude     []Text          `key:"exclude" doc:"Leave out the actions that match these patterns."`
	Webhooks    []Text          `key:"webhooks" doc:"Give types to the payloads of the webhooks that match these patterns, and to no others."`
	Effects     Map[Text]       `key:"effects" enum:"Stateless,Reversible,Irreversible" doc:"Effects by pattern. The last that matches wins."`
	LikelyReads bool            `key:"accept-likely-reads" doc:"Count as Stateless the POSTs that look like reads, which inspect lists. Effects overrule it."`
	Pagination  Map[Pagination] `key:"pagination" doc:"How to get every page, by pattern. The last that matches wins."`
	Success     *Success        `key:"success" doc:"How the API marks a success in the body of a 2xx answer."`
	Credentials Credentials     `key:"credentials" doc:"Where credentials go and come from."`
	Policy      *Policy         `key:"policy" doc:"The default policy of every target. Without one they are read-only."`

	Targets []*Target // each under the name of its back end
}

// Names replace derived names.
type Names struct {
	Resources Map[Text] `key:"resources" doc:"New names of resources."`
	Actions   Map[Text] `key:"actions" doc:"New names of actions, as Action or Resource.Action, by operation id, route or derived name."`
	Types     Map[Text] `key:"types" doc:"New names of schemas."`
}

// Pagination says how to get every page of an action.
type Pagination struct {
	verbatim
	Kind   Text   `key:"kind,short,required" enum:"cursor,lastId,offset,page,nextUrl,link,none" doc:"What leads to the next page."`
	Items  []Text `key:"items" doc:"The dotted path of the items in the body."`
	Input  []Text `key:"input" doc:"The input that takes the cursor, id, offset or page number."`
	Next   []Text `key:"next" doc:"The dotted path of the next cursor or URL in the body, or of the id in an item."`
	Header Text   `key:"header" doc:"The header that has the next cursor or URL, in place of next."`
	More   []Text `key:"more" doc:"The dotted path of a boolean that is false on the last page."`
	Last   []Text `key:"last" doc:"The dotted path of a boolean that is true on the last page."`
	Size   []Text `key:"size" doc:"The input that takes the size of a page."`
	Start  *int   `key:"start" doc:"The first offset or page number."`
	Total  []Text `key:"total" doc:"The dotted path of the number of items."`
	Pages  []Text `key:"pages" doc:"The dotted path of the number of pages."`
}

// Success is the test of a 2xx answer's body.
type Success struct {
	verbatim
	Path   []Text   `key:"path,short,required" doc:"The dotted path of a value in the body."`
	Equals ir.Value `key:"equals" doc:"What that value is in a success, by default true. Any other makes the call fail."`
}

// verbatim marks a mapping that the loader reads, since a document can hold the same.
type verbatim struct {
	node *tree.Node // nil if it has a fault
}

func (v *verbatim) keep(node *tree.Node) { v.node = node }

// Credentials adds to what a source says of them.
type Credentials struct {
	Params []Text    `key:"params" doc:"Parameters and fields that are credentials, not inputs."`
	Env    Map[Text] `key:"env" doc:"Another environment variable to read, by scheme or for \"token\"."`
}

// A Policy is patterns of actions.
type Policy struct {
	Allow     []Text `key:"allow" doc:"Allow these mutations."`
	Confirmed []Text `key:"confirmed" doc:"Confirm these in advance. This does not allow them."`
	Permit    []Text `key:"permit" doc:"Allow and confirm these."`
	Deny      []Text `key:"deny" doc:"Refuse these, reads too, whatever allows them."`
	Reveal    []Text `key:"reveal" doc:"Show agents the secrets in the results of these, and let those that are allowed create one."`
}

// A Target is one output. A key that has a "for" tag is only for the back ends named there.
type Target struct {
	Name   string  // the back end's
	Dir    Path    `key:"dir,short,required" doc:"The folder to write."`
	Policy *Policy `key:"policy" doc:"Replaces what the source's policy allows, confirms and reveals, and adds to what it denies."`

	Module   Text      `key:"module" for:"go" doc:"The client's import path, if not that of its folder in the enclosing module."`
	Types    Map[Text] `key:"types" for:"go" doc:"Your own Go types, as import/path.Name, by schema."`
	Formats  Map[Text] `key:"formats" for:"go" doc:"Your own Go types, as import/path.Name, by format."`
	Bare     bool      `key:"bare" for:"python,typescript" doc:"Write only the sources, for a folder in an existing project."`
	With     []Text    `key:"with" for:"typescript" enum:"zod,query" doc:"Optional modules: Zod schemas, and options for TanStack Query."`
	Mode     Text      `key:"mode" for:"mcp" enum:"tools,catalog,auto" doc:"Offer a tool for each action, or a catalog to search."`
	Backends []Text    `key:"backends" for:"skill" doc:"Base URLs that the skill may call. The first replaces the source's server."`
	Files    Text      `key:"files" for:"skill" doc:"The folder that the skill may upload files from, and save new ones to."`
}

// A Text is a string and where it was written. It is zero if it was not.
type Text struct {
	Value string
	At    ir.Position
}

// A Path is a Text that has been resolved against the configuration's folder.
type Path Text

// A Map is a mapping with keys of the user's choice, in the order written.
type Map[T any] []Entry[T]

// An Entry is one member of a Map.
type Entry[T any] struct {
	Key   Text
	Value T
}

func (Map[T]) isMap() {}

func valuesOf(texts []Text) (values []string) {
	for _, text := range texts {
		values = append(values, text.Value)
	}
	return values
}
