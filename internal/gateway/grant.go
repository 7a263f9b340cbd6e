package gateway

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A grant is a stored one, ready to decide.
type grant struct {
	store.Grant
	rules  map[string]store.Rule // by action
	routes []*regexp.Regexp      // the paths of Routes
	events *regexp.Regexp
}

func newGrant(stored store.Grant) *grant {
	g := &grant{Grant: stored, rules: make(map[string]store.Rule, len(stored.Rules)), events: wildcards(stored.Events...)}
	for _, rule := range stored.Rules {
		g.rules[rule.Action] = rule
	}
	for _, route := range stored.Routes {
		g.routes = append(g.routes, wildcards(route.Path))
	}
	return g
}

// wildcards matches what any of the patterns does, in which * is any text.
func wildcards(patterns ...string) *regexp.Regexp {
	quoted := make([]string, len(patterns))
	for i, pattern := range patterns {
		quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	}
	return regexp.MustCompile("^(?s:" + strings.Join(quoted, "|") + ")$")
}

func stronger(a, b ir.Effect) bool { return slices.Index(ir.Effects, a) > slices.Index(ir.Effects, b) }

// decide denies an action that has become another operation since it was granted.
func (g *grant) decide(t ir.Target) tangram.Decision {
	rule, ok := g.rules[t.Key()]
	if !ok || rule.Method != t.Binding.Method || rule.Path != t.Binding.Path || stronger(t.Action.Effect, rule.Effect) {
		return tangram.Denied
	}
	if t.Action.Mints() && !rule.Reveal {
		return tangram.Denied
	}
	return rule.Decision
}

// decideRaw keeps a raw request from being a way around what the graph knows: it may
// not reach an action that the grant denies, a read that it leaves out, or a mutation that looks like a read.
func (g *grant) decideRaw(reached []ir.Target, method, path string) tangram.Decision {
	if slices.ContainsFunc(reached, func(t ir.Target) bool { return g.barsRaw(method, t) }) {
		return tangram.Denied
	}
	decision := tangram.Denied
	for i, route := range g.Routes {
		switch {
		case route.Method != method || !g.routes[i].MatchString(path):
		case route.Confirmed || upstream.IsRead(method):
			return tangram.Allowed
		default:
			decision = tangram.ConfirmationRequired
		}
	}
	return decision
}

func (g *grant) barsRaw(method string, t ir.Target) bool {
	rule, listed := g.rules[t.Key()]
	if t.Action.Effect == ir.Stateless {
		return !listed || rule.Decision == tangram.Denied
	}
	return rule.Decision == tangram.Denied || upstream.IsRead(method)
}
