// Package report describes a graph in the shapes of Tangram's inspect command.
package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An Object is a JSON object.
type Object = map[string]any

// Overview returns what every inspection starts with. fromSource says that the
// source itself was checked, not a graph built from it.
func Overview(g *ir.Graph, fromSource bool) Object {
	return Object{
		"package":          Object{"id": g.Package.ID, "version": g.Package.Version, "digest": g.Package.Digest},
		"capabilityReport": capabilityReport(g, fromSource),
		"ui":               g.UI,
		"servers":          append([]ir.Server{}, g.Servers...),
		"credentials":      Credentials(g),
		"settings":         Settings(g),
	}
}

// A LikelyRead is a POST that looks like a read, for the user to review.
type LikelyRead struct {
	Action  string `json:"action"`
	Route   string `json:"route"`
	Summary string `json:"summary"`
}

// LikelyReads lists those that have not been accepted or given an effect.
func LikelyReads(g *ir.Graph) (reads []LikelyRead) {
	for t := range g.Targets() {
		if t.Action.LikelyRead {
			summary, _, _ := strings.Cut(cmp.Or(t.Action.Summary, t.Action.Description), ". ")
			reads = append(reads, LikelyRead{t.Action.Ref(), t.Binding.Route(), summary})
		}
	}
	return reads
}

// A Credential is a scheme with the environment variables that fill it.
type Credential struct {
	Scheme string        `json:"scheme"`
	Kind   ir.SchemeKind `json:"kind"`
	Env    []string      `json:"env"`
}

// Credentials lists the graph's schemes.
func Credentials(g *ir.Graph) []Credential {
	credentials := []Credential{}
	for _, s := range g.Schemes {
		env := []string{g.SchemeEnv(s)}
		if s.Kind == ir.Basic {
			env = append(env, env[0]+"_USERNAME", env[0]+"_PASSWORD")
		}
		if s.Token && !slices.Contains(env, g.TokenEnv()) {
			env = append(env, g.TokenEnv())
		}
		if s.OtherEnv != "" {
			env = append(env, s.OtherEnv)
		}
		credentials = append(credentials, Credential{s.Name, s.Kind, env})
	}
	if stem := g.BasicEnv(); stem != "" {
		credentials = append(credentials, Credential{"undeclared", ir.Basic, []string{stem + "_USERNAME", stem + "_PASSWORD"}})
	}
	return credentials
}

// A Setting is a connector's, with the environment variable that fills it.
type Setting struct {
	ir.ConnectorValue
	Env string `json:"env"`
}

// Settings lists the settings that the graph's connector uses.
func Settings(g *ir.Graph) []Setting {
	settings := []Setting{}
	for _, v := range g.Settings() {
		settings = append(settings, Setting{v, g.ValueEnv(v)})
	}
	return settings
}

func common(a *ir.Action) Object {
	return Object{
		"resourceType": a.Resource, "name": a.Name, "description": cmp.Or(a.Description, a.Summary),
		"effect": a.Effect, "idempotent": a.Idempotent, "requiresConfirmation": a.RequiresConfirmation,
		"requiredPrivileges": append([]string{}, a.Privileges...),
	}
}

func withSchemas(o Object, g *ir.Graph, b *ir.Binding) Object {
	o["id"], o["inputSchema"] = b.ID, g.InputSchema(b)
	if output := g.OutputSchema(b); output != "" {
		o["outputSchema"] = output
	}
	return o
}

// Tool describes one binding as an agent's tool.
func Tool(g *ir.Graph, t ir.Target) Object {
	tool := withSchemas(common(t.Action), g, t.Binding)
	tool["actionId"] = t.Action.ID
	return tool
}

// Tools describes every binding.
func Tools(g *ir.Graph) []Object {
	tools := []Object{}
	for t := range g.Targets() {
		tools = append(tools, Tool(g, t))
	}
	return tools
}

// Action describes an action with its bindings.
func Action(g *ir.Graph, a *ir.Action) Object {
	var bindings []Object
	for _, b := range a.Bindings {
		binding := withSchemas(Object{"operationId": b.OperationID, "method": b.Method, "path": b.Path}, g, b)
		if b.Body != nil && b.Body.Required {
			binding["bodyRequired"] = true
		}
		if len(b.Inputs) > 0 {
			binding["inputBindings"] = inputBindings(b)
		}
		bindings = append(bindings, binding)
	}
	action := common(a)
	action["id"], action["bindings"] = a.ID, bindings
	if a.EffectInferred {
		action["effectInferred"] = true
	}
	return action
}

func inputBindings(b *ir.Binding) Object {
	all := Object{}
	for _, in := range b.Inputs {
		switch in.In {
		case ir.InBody:
			all[in.Name] = Object{"location": "body"}
		case ir.InField:
			all[in.Name] = Object{"location": "body", "name": in.Wire}
		case ir.InContentType:
			all[in.Name] = Object{"location": "header", "name": "Content-Type"}
		default:
			all[in.Name] = Object{"location": in.In, "name": in.Wire, "style": in.Style, "explode": in.Explode}
		}
	}
	return all
}
