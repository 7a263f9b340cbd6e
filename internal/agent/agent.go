// Package agent holds what MCP and the gateway do alike around a call: they refuse
// what an agent must not send, and hide the secrets in what comes back.
//
// A skill's runner does the same in Python. The vectors in testdata hold the two together.
package agent

import (
	"fmt"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Guards are the rules for all of one API's actions. They are safe for concurrent use.
type Guards struct {
	table *ir.Guards
	names *nameCache
}

// NewGuards derives the rules from g. That walks the whole graph, so keep them.
func NewGuards(g *ir.Graph) *Guards {
	table := g.Guards()
	return &Guards{table, &nameCache{list: &table.Names, known: map[string]nameKind{}}}
}

// A Guard applies the rules to calls of one action.
type Guard struct {
	all    *Guards
	rules  ir.Guard
	target ir.Target
	reveal bool

	reached []int // the shapes of other actions that the call may reach
}

// For returns the guard of t. With reveal it hides nothing, and lets t mint a credential.
func (gs *Guards) For(t ir.Target, reveal bool) Guard {
	return Guard{all: gs, rules: gs.table.Bindings[t.Key()], target: t, reveal: reveal}
}

// Reaching returns a guard that hides what a call of t would, for a request that may be one.
func (g Guard) Reaching(t ir.Target) Guard {
	other := g.all.table.Bindings[t.Key()]
	g.rules.Holds, g.rules.Mints = g.rules.Holds || other.Holds, g.rules.Mints || other.Mints
	g.reached = append(g.reached[:len(g.reached):len(g.reached)], other.Result)
	return g
}

// ItemsPath returns where a page has its items, if that is known and they are not the page itself.
func (g Guard) ItemsPath() ir.Path { return g.rules.Items }

// A Refusal says why a call is not sent, and what to do instead.
type Refusal struct {
	Code, Message string
}

func (r *Refusal) Error() string { return r.Message }

// ErrorCode returns r.Code, for [tangram.CodeOf].
func (r *Refusal) ErrorCode() string { return r.Code }

func (g Guard) refuse(code, format string, args ...any) *Refusal {
	return &Refusal{code, g.target.Action.Ref() + ": not sent: " + fmt.Sprintf(format, args...)}
}
