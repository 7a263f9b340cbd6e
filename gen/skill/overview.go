package skill

import (
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// overview returns what the runner's inspect says of the API as a whole.
func (m manual) overview() []byte {
	overview := describe.Overview(m.g, false)
	resources, blocked := map[string]int{}, []describe.Object{}
	for _, a := range m.g.Actions {
		resources[a.Resource]++
		for _, b := range a.Bindings {
			if reason := m.refusal(ir.Target{Action: a, Binding: b}); reason != "" {
				blocked = append(blocked, describe.Object{"action": a.ID, "reason": reason})
				break
			}
		}
	}
	if capabilities, ok := overview["capabilityReport"].(describe.Object); ok {
		capabilities["blockedActions"] = blocked
	}
	overview["resources"], overview["backends"] = resources, m.policy.Backends
	if limits := m.limits(); len(limits) > 0 {
		overview["limits"] = limits
	}
	return line(overview)
}

func (m manual) refusal(t ir.Target) string {
	switch m.policy.Decide(t) {
	case ir.Denied:
		return "the skill's policy does not allow it"
	case ir.ConfirmationRequired:
		return "it needs confirmation"
	default:
		return m.g.Blocked()
	}
}
