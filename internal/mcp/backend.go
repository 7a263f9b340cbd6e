package mcp

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/search"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Backend describes, decides and calls, for the caller that [Caller] finds in the context.
type Backend interface {
	// APIs returns those that the caller may know of, each with a name of its own.
	APIs(ctx context.Context) ([]*API, error)
	// Decide says what the policy would do with a call. It sends nothing.
	Decide(ctx context.Context, a Action) tangram.Decision
	// Call validates, applies the policy and the [API.Guard], and sends. Its errors have a code (see
	// [tangram.CodeOf]) and are shown to the agent.
	Call(ctx context.Context, call Call) (*tangram.Result, error)
}

// A Collector is a [Backend] that can follow pages and read streams.
type Collector interface {
	// Collect is like Call, and answers as [tangram.Client.Collect] does.
	Collect(ctx context.Context, call Call, limit int) (*tangram.Result, error)
}

// A Saver is a [Backend] with a folder for files.
type Saver interface {
	// Save is like Call, but writes the response to a new file, and returns a description of that.
	Save(ctx context.Context, call Call, name string) (*tangram.Result, error)
}

// An API is a graph that is being served. Keep it between requests, since it holds the search index.
type API struct {
	Graph  *ir.Graph
	index  func() *search.Index
	guards func() *agent.Guards
}

// NewAPI returns the API that goes by g's name.
func NewAPI(g *ir.Graph) *API {
	return &API{
		Graph:  g,
		index:  sync.OnceValue(func() *search.Index { return search.Build(g) }),
		guards: sync.OnceValue(func() *agent.Guards { return agent.NewGuards(g) }),
	}
}

// Guard returns what a backend must apply to each call of t.
func (api *API) Guard(t ir.Target, reveal bool) agent.Guard { return api.guards().For(t, reveal) }

// An Action is one thing that can be called.
type Action struct {
	API *API
	ir.Target
}

// A Call is an agent's request, not yet validated.
type Call struct {
	Action
	Input json.RawMessage
	// Confirm asks the client's user, as [tangram.Policy.Confirm]. It fails while
	// the question is on its way, and the same call then comes again. A backend
	// that must not take the client's word leaves it unused.
	Confirm func(context.Context, tangram.Call) (bool, error)
}
