// Package toolset derives what an MCP server offers from a graph and a grant:
// tools whose names and schemas every common host accepts.
package toolset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// A Mode says how actions become tools.
type Mode string

// The modes.
const (
	Auto    Mode = "auto"
	Tools   Mode = "tools"   // a tool for each action
	Catalog Mode = "catalog" // four tools that search, describe and call
	Code    Mode = "code"    // three tools that search, describe and run scripts
)

// The strictest of the hosts' limits. Those in bytes leave room for a host that writes JSON less tightly.
const (
	maxTools        = 40
	toolSchemaBytes = 4400
	toolTextBytes   = 1000
)

// A Source is one API under its grant.
type Source struct {
	Graph *ir.Graph
	Grant *ir.Grant
	Files bool // the server has a folder for uploads and downloads
}

// Definitions are all that a server says before its first call.
type Definitions struct {
	Name         string           `json:"name"`
	Mode         Mode             `json:"mode"` // never Auto
	Instructions string           `json:"instructions"`
	Tools        []Tool           `json:"-"`
	Routes       map[string]Route `json:"routes,omitempty"` // by tool; the catalog's tools have none
}

// A Route says what a tool calls.
type Route struct {
	API     string `json:"api"`
	Binding string `json:"binding"`
}

// A Tool is one entry of a tools/list result.
type Tool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations Annotations     `json:"annotations"`
}

// Annotations tell a host what a tool may do.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// Define returns the definitions of a server over the sources, whose graphs have distinct names.
func Define(sources []Source, mode Mode) *Definitions {
	defs := &Definitions{Name: serverName(sources), Mode: mode}
	if mode != Tools && mode != Catalog && mode != Code {
		defs.Mode = Catalog
		if len(sources) == 1 && sources[0].callable() < maxTools { // describe_action may join them
			defs.Mode = Tools
		}
	}
	switch defs.Mode {
	case Code:
		defs.Tools = codeTools()
	case Catalog:
		defs.Tools = catalogTools(slices.ContainsFunc(sources, func(s Source) bool { return s.Files }))
	default:
		defs.addTools(sources)
	}
	defs.Instructions = instructions(sources, defs.Mode)
	return defs
}

func (s Source) callable() (n int) {
	for t := range s.Graph.Targets() {
		if s.Grant.Decide(t) != ir.Denied {
			n++
		}
	}
	return n
}

func (d *Definitions) addTools(sources []Source) {
	d.Tools, d.Routes = []Tool{}, map[string]Route{}
	names, anyCut := toolNames(sources), false
	for _, s := range sources {
		s.Graph = s.Graph.Narrowed(s.Grant.Scopes)
		for t := range s.Graph.Targets() {
			if s.Grant.Decide(t) == ir.Denied {
				continue
			}
			route := Route{s.Graph.Name, t.Binding.ID}
			tool, cut := s.tool(names[route], t)
			d.Tools, d.Routes[tool.Name] = append(d.Tools, tool), route
			anyCut = anyCut || cut
		}
	}
	if anyCut {
		d.Tools = append(d.Tools, describeTool())
	}
}

// tool also reports whether its schema leaves some structure out.
func (s Source) tool(name string, t ir.Target) (Tool, bool) {
	input := toolInput(t.Binding)
	if s.Files && t.Binding.Result != nil {
		name := &ir.Schema{Kind: ir.String, Description: saveHelp}
		input.Properties = append(input.Properties, ir.Property{Name: OwnName(t.Binding, SaveAs), Schema: name})
	}
	view := describe.View{Graph: s.Graph, Bytes: toolSchemaBytes, Aliases: Aliases}.Of(input, 0)
	cut := len(view.Cut) > 0 || view.Next > 0
	about := describe.Of(t, toolTextBytes)
	paragraphs := []string{about.Summary, about.Description, s.facts(t)}
	if cut {
		paragraphs = append(paragraphs, fmt.Sprintf("The schema is abridged; %s with action %q shows the rest.", DescribeAction, name))
	}
	stateless := t.Action.Effect == ir.Stateless
	return Tool{
		Name:        name,
		Title:       describe.Shorten(cmp.Or(about.Summary, t.Key()), 80),
		Description: strings.ReplaceAll(strings.TrimSpace(strings.Join(paragraphs, "\n")), "\n\n", "\n"),
		InputSchema: view.Schema,
		// To MCP anything but adding is destructive, and a Reversible call may overwrite.
		Annotations: Annotations{ReadOnly: stateless, Destructive: !stateless, Idempotent: stateless || t.Action.Idempotent, OpenWorld: true},
	}, cut
}

func (s Source) facts(t ir.Target) string {
	facts := fmt.Sprintf("%s. Effect: %s.", describe.Shorten(t.Binding.Route(), 200), t.Action.Effect)
	if t.Binding.Deprecated {
		facts += " Deprecated."
	}
	if s.Grant.Decide(t) == ir.ConfirmationRequired {
		facts += " The user is asked to confirm each call."
	} else if rules := s.Graph.ConfirmingRules(s.Grant.Scopes, t); len(rules) > 0 {
		facts += " To go without the user's confirmation, " + describe.Shorten(strings.Join(rules, "; "), 300) + "."
	}
	return facts
}

// toolInput returns the schema of the arguments of b's own tool: its input and,
// where they are of use, [ResultFields] and [MaxItems] under their [OwnName].
func toolInput(b *ir.Binding) *ir.Schema {
	object := describe.Input(b)
	hasItems := b.Paging != nil || b.Stream != nil
	if hasItems || b.Result != nil && b.Result.Encoding == ir.JSON {
		fields := &ir.Schema{Kind: ir.Array, Items: &ir.Schema{Kind: ir.String}, Description: fieldsHelp}
		object.Properties = append(object.Properties, ir.Property{Name: OwnName(b, ResultFields), Schema: fields})
	}
	if hasItems {
		limit := &ir.Schema{Kind: ir.Integer, Description: itemsHelp}
		object.Properties = append(object.Properties, ir.Property{Name: OwnName(b, MaxItems), Schema: limit})
	}
	return object
}

// OwnName returns what b's own tool calls an argument of the server's, so that it hides no input.
func OwnName(b *ir.Binding, name string) string {
	for b.Whole().Input(name) != nil {
		name += "_"
	}
	return name
}
