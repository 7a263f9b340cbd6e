// Package agent is what MCP, the gateway and the call command share. They
// translate their protocol to and from it, and supply a way to confirm.
//
//	catalog.go  find and describe the actions that a grant covers
//	guard.go    decide a call, and refuse an input that must not be sent
//	scope.go    hand its pins and rules to the runtime, and show what they leave
//	call.go     send it through a [Backend], and shape the answer
//	hide.go     hide the secrets in what comes back
//	result.go   select fields, cut to size, and wrap in an envelope
//
// A skill's runner has the same stages in Python. Package agenttest holds the two together.
package agent

import (
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/ir/search"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An API is a graph with what is derived from it on first use. Keep it between
// calls. It is safe for concurrent use.
type API struct {
	Graph   *ir.Graph
	targets func() map[string]ir.Target
	index   func() *search.Index
	secrets func() *secrets
	checker func() *tangram.Client

	relations *relation.Set
}

// NewAPI returns the API that goes by g's name.
func NewAPI(g *ir.Graph) *API {
	relations := relation.Of(g)
	return &API{
		Graph: g, relations: relations,
		targets: sync.OnceValue(func() map[string]ir.Target {
			targets := map[string]ir.Target{}
			for t := range g.Targets() {
				targets[t.Key()] = t
			}
			return targets
		}),
		index:   sync.OnceValue(func() *search.Index { return search.BuildWith(g, relations) }),
		secrets: sync.OnceValue(func() *secrets { return &secrets{Guards: g.Guards(), known: map[string]nameKind{}} }),
		checker: sync.OnceValue(func() *tangram.Client { return NewClient(g, tangram.WithBaseURL("https://checker.invalid")) }),
	}
}

// Checker returns a client with no connection, for validating calls that are not to be sent yet.
func (api *API) Checker() *tangram.Client { return api.checker() }

// Relations returns those of the whole graph.
func (api *API) Relations() *relation.Set { return api.relations }

// ByKey returns the binding with a key of the call table.
func (api *API) ByKey(key string) (ir.Target, bool) {
	t, ok := api.targets()[key]
	return t, ok
}

// Lookup returns the binding that a key of the call table or a REF names.
func (api *API) Lookup(ref string) (ir.Target, error) {
	if t, ok := api.ByKey(ref); ok {
		return t, nil
	}
	return api.Graph.Lookup(ref)
}

// An Access is an API under one caller's grant. One that is to make calls comes from [NewAccess].
type Access struct {
	*API
	Grant *ir.Grant

	scopes tangram.Option
	view   func() *API // nil without scopes
}

// A Target is one binding of an [Access].
type Target struct {
	Access
	ir.Target
}

// Decide returns what the grant says of a call of t, whatever its input.
func (t Target) Decide() ir.Decision { return t.Grant.Decide(t.Target) }
