package gateway

import (
	"cmp"
	"context"
	"io/fs"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A scriptBackend is the gateway as the [agent.Backend] of a script or a plan. Those
// outlast the request's start, so it looks at the token and the grants for each call.
type scriptBackend struct {
	g          *Gateway
	*planCover // if it is a plan's
}

func (b scriptBackend) Catalog(ctx context.Context) (agent.Catalog, error) {
	return b.g.catalog(ctx, mcpCaller(ctx))
}

// Send waits out a short pause that the grant's rate asks for, since a script has no timer.
func (b scriptBackend) Send(ctx context.Context, asked agent.Call) (*tangram.Result, error) {
	const maxPauseSeconds, maxPauses = 2, 30
	for pauses := 0; ; pauses++ {
		result, err := b.send(ctx, asked)
		if tangram.CodeOf(err) != tangram.CodeRateLimited || result != nil || pauses == maxPauses {
			return result, err
		}
		e := agent.ErrorOf(err)
		if e.Status != 0 || e.RetryAfter == 0 || e.RetryAfter > maxPauseSeconds {
			return nil, err
		}
		select {
		case <-time.After(time.Duration(e.RetryAfter) * time.Second):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (b scriptBackend) send(ctx context.Context, asked agent.Call) (*tangram.Result, error) {
	began := mcpCaller(ctx)
	who, err := b.g.again(ctx, began)
	if err != nil {
		return nil, err
	}
	if who.standing(asked.Graph.Name) != began.standing(asked.Graph.Name) {
		return nil, agent.NotSent(asked.Target.Target, tangram.CodePolicyDenied, "the connection %s or its grant has been replaced or removed meanwhile", asked.Graph.Name)
	}
	return b.g.sendFor(ctx, who, asked, b.planCover)
}

// again returns a caller with the grants that it has now.
func (g *Gateway) again(ctx context.Context, who *caller) (_ *caller, err error) {
	if time.Now().After(who.ExpiresAt.Time) {
		return nil, agent.Errorf(tangram.CodeUnauthenticated, "the token has expired; go on with a new one")
	}
	fresh := *who
	fresh.accesses, err = g.accessesOf(ctx, who.Claims)
	return &fresh, err
}

// standing returns the IDs of the caller's connection with the given name, and of its grant. Replacing either changes its ID.
func (who *caller) standing(connection string) [2]string {
	a, err := who.choose(choice{connection: connection})
	if err != nil {
		return [2]string{}
	}
	return [2]string{a.connection.ID, a.grant.ID}
}

// baseURL says where a caller's calls of t go, as the connection or else the graph has it.
func (who *caller) baseURL(t agent.Target) string {
	a, err := who.choose(choice{connection: t.Graph.Name})
	if err != nil {
		return ""
	}
	declared := ""
	if len(t.Graph.Servers) > 0 {
		declared = t.Graph.Servers[0].URL
	}
	return cmp.Or(a.connection.Backend, declared)
}

// A grantedFolder shows a plan the files that its steps may upload, and no other.
type grantedFolder struct{ files }

func (folder grantedFolder) Open(name string) (fs.File, error) {
	f := new(file)
	f.Name = name
	if err := folder.openInFolder(f); err != nil {
		folder.close()
		return nil, err
	}
	return folder.opened[0], nil
}
