package agent

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// NewAccess returns api under grant. Keep it between calls, since it holds what it derives from the grant's scopes.
func NewAccess(api *API, grant *ir.Grant) Access {
	a := Access{API: api, Grant: grant}
	if len(grant.Scopes) > 0 {
		a.scopes = tangram.WithScopes(ir.Marshal(grant.Scopes))
		a.view = sync.OnceValue(func() *API { return NewAPI(api.Graph.Narrowed(grant.Scopes)) })
	}
	return a
}

// Scopes returns the option by which the runtime enforces the grant's pins, rules and hidden fields. It is nil for none.
func (a Access) Scopes() tangram.Option { return a.scopes }

// Shown returns t as its caller sees it: without the inputs that are pinned, and with rules in the schemas of the others.
// It is for describing t, and not for calling it.
func (t Target) Shown() Target {
	if t.view == nil {
		return t
	}
	t.API = t.view()
	t.Target, _ = t.ByKey(t.Key()) // a view has every key
	return t
}

// Outside says why t is outside a scope of the grant, or returns "".
func (t Target) Outside() string {
	for _, scope := range t.Grant.Scopes {
		if alone := (ir.Grant{Scopes: []ir.Scope{scope}}); !alone.Inside(t.Target) {
			return fmt.Sprintf("it is outside the scope: it does not take the pinned input %s", strings.Join(scope.Untaken(t.Target), " or "))
		}
	}
	return ""
}

// Limits says in plain words what the scopes ask, less the rules that are not for t.
func Limits(g *ir.Graph, scopes []ir.Scope, t ir.Target) []string {
	scopes = slices.Clone(scopes)
	for i, scope := range scopes {
		scopes[i].Rules = slices.DeleteFunc(slices.Clone(scope.Rules), func(rule ir.InputRule) bool {
			return !g.MatchPolicy(ir.Policy{Allow: rule.Actions}, t).Allow
		})
	}
	return g.ScopeSentences(scopes)
}
