package mcpserver

import (
	"context"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Connection is an API that this process calls itself.
type Connection struct {
	Graph   func() (*ir.Graph, error)
	Grants  mcp.Grants
	Options []tangram.Option
}

// Local returns the backend that calls the APIs directly, under one policy for
// every caller. It reads no graph before a tool is called.
func Local(connections ...Connection) Backend {
	l := &local{links: map[*API]link{}}
	l.apis = sync.OnceValues(func() ([]*API, error) { return l.open(connections) })
	return l
}

type local struct {
	apis  func() ([]*API, error)
	links map[*API]link // complete once apis has returned
}

type link struct {
	grants mcp.Grants
	client func() *tangram.Client
}

func (l *local) open(connections []Connection) ([]*API, error) {
	apis := make([]*API, len(connections))
	for i, c := range connections {
		g, err := c.Graph()
		if err != nil {
			return nil, refuse(tangram.CodeGraphInvalid, "the graph cannot be read: %v; the operator must generate it again", err)
		}
		apis[i] = NewAPI(g)
		l.links[apis[i]] = link{c.Grants, sync.OnceValue(func() *tangram.Client {
			return tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{}).JSON())), c.Options...)
		})}
	}
	return apis, nil
}

func (l *local) APIs(context.Context) ([]*API, error) { return l.apis() }

func (l *local) Decide(_ context.Context, a Action) tangram.Decision {
	switch grants := l.links[a.API].grants; {
	case grants.Refuses(a.Target):
		return tangram.Denied
	case grants.Asks(a.Target):
		return tangram.ConfirmationRequired
	}
	return tangram.Allowed
}

func (l *local) Call(ctx context.Context, call Call) (*tangram.Result, error) {
	return l.links[call.API].client().Call(ctx, call.Binding.ID, call.Input, l.options(call)...)
}

func (l *local) Collect(ctx context.Context, call Call, limit int) (*tangram.Result, error) {
	return l.links[call.API].client().Collect(ctx, call.Binding.ID, call.Input, limit, l.options(call)...)
}

func (l *local) options(call Call) []tangram.Option {
	grant := l.links[call.API].grants.Of(call.Target)
	this := func(listed bool) []tangram.Action {
		if listed {
			return []tangram.Action{"*"} // the policy lasts for one call
		}
		return nil
	}
	policy := tangram.Policy{Allow: this(grant.Allow), Confirmed: this(grant.Confirmed), Deny: this(grant.Deny), Confirm: call.Confirm}
	return []tangram.Option{tangram.WithPolicy(policy), tangram.WithAgentView()}
}
