package describe

import (
	"cmp"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An Object is a JSON object in the shape that Tangram's inspect command gives it.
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

// WithBindings describes an action with all its bindings.
func WithBindings(g *ir.Graph, a *ir.Action) Object {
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

type capability struct {
	State  string `json:"state"`
	Detail string `json:"detail,omitempty"`
}

// capabilityReport says which of the platform's guarantees hold outside it.
func capabilityReport(g *ir.Graph, fromSource bool) Object {
	validation := capability{"delegated", "compiled-artifact"}
	if fromSource {
		validation = capability{State: "enforced"}
	}
	status := "ready_with_limits"
	if g.Blocked() != "" {
		status = "blocked"
	}
	needs := g.Requirements
	return Object{
		"status": status, "authority": g.Provenance.Authority, "developmentOnly": g.Provenance.DevelopmentOnly, "ui": g.UI,
		"blockedActions": blockedActions(g),
		"capabilities": map[string]capability{
			"manifestValidation":   validation,
			"openApiValidation":    validation,
			"authorization":        {"emulated", "local-policy"},
			"perCallConfirmation":  {State: "unsupported"},
			"oauth":                {State: "unsupported"},
			"uiSandbox":            {State: "unsupported"},
			"audit":                {"delegated", "configure-on-bind"},
			"settings":             requirement(g, needs.Settings),
			"secrets":              requirement(g, needs.Secrets),
			"infrastructureClaims": requirement(g, needs.InfrastructureClaims),
		},
	}
}

func requirement(g *ir.Graph, needs []ir.Requirement) capability {
	switch {
	case len(needs) == 0:
		return capability{State: "not-required"}
	case g.Requirements.Backend == "service":
		return capability{"delegated", "app-backend"}
	case g.Connector != nil:
		return capability{"emulated", "environment"}
	}
	return capability{"unsupported", "unresolved"}
}

// blockedActions lists what the default policy refuses and then, if nothing can be called, the rest.
func blockedActions(g *ir.Graph) []Object {
	gated, rest := []Object{}, []Object{}
	for _, a := range g.Actions {
		switch {
		case a.Effect != ir.Stateless:
			gated = append(gated, Object{"action": a.ID, "reason": "mutations are disabled by local policy"})
		case a.RequiresConfirmation:
			gated = append(gated, Object{"action": a.ID, "reason": "per-call confirmation is unavailable"})
		case g.Blocked() != "":
			rest = append(rest, Object{"action": a.ID, "reason": g.Blocked()})
		}
	}
	return append(gated, rest...)
}
