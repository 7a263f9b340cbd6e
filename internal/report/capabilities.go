package report

import "github.com/tangram-gen/tangram-gen/ir"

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
