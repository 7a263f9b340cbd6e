package gateway

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A snapshot is a copy of the store's connections and grants. Each request asks the
// store whether it is current, so a revocation holds from the next call on.
type snapshot struct {
	revision    int64
	connections map[string]*connection      // by name
	grants      map[string]*lazy[liveGrant] // those in force, by ID
	pushes      []store.PushState           // as they were then
	bySubject   sync.Map                    // the grants of each caller from the identity provider
}

type connection struct {
	store.Connection
	opened lazy[openConnection]
}

type liveGrant struct {
	store.Grant
	access atomic.Pointer[agent.Access] // to the connection as it last was
}

// accessTo compiles the grant's scopes once, and again only if the connection has been replaced.
func (g *liveGrant) accessTo(api *agent.API) agent.Access {
	if known := g.access.Load(); known != nil && known.API == api {
		return *known
	}
	access := agent.NewAccess(api, &g.Terms.Grant)
	g.access.Store(&access)
	return access
}

type openConnection struct {
	*upstream.Upstream
	previous lazy[previousGraphs]
}

// A lazy value is made at first use. Unlike sync.OnceValues, it tries again after a failure.
type lazy[T any] struct {
	mu    sync.Mutex
	value atomic.Pointer[T]
}

func (l *lazy[T]) get(create func() (*T, error)) (*T, error) {
	if value := l.value.Load(); value != nil {
		return value, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if value := l.value.Load(); value != nil {
		return value, nil
	}
	value, err := create()
	if err != nil {
		return nil, unavailable(err)
	}
	l.value.Store(value)
	return value, nil
}

func (g *Gateway) current(ctx context.Context) (*snapshot, error) {
	revision, err := g.store.Revision(ctx)
	if err != nil {
		return nil, unavailable(err)
	}
	if s := g.snapshot.Load(); s != nil && s.revision == revision {
		return s, nil
	}
	g.reloading.Lock()
	defer g.reloading.Unlock()
	s := g.snapshot.Load()
	if s == nil || s.revision != revision {
		s, err = g.reload(ctx, revision, s)
		if err != nil {
			return nil, unavailable(err)
		}
		g.snapshot.Store(s)
	}
	return s, nil
}

// reload keeps what is known of the records that remain, since a record never changes under its ID.
func (g *Gateway) reload(ctx context.Context, revision int64, old *snapshot) (*snapshot, error) {
	// Connections are read first, so that one made again never meets the grants of the one that was removed.
	connections, err := g.store.Connections(ctx)
	if err != nil {
		return nil, err
	}
	grants, err := g.store.LiveGrants(ctx)
	if err != nil {
		return nil, err
	}
	if old == nil {
		old = new(snapshot)
	}
	s := &snapshot{revision: revision, connections: map[string]*connection{}, grants: map[string]*lazy[liveGrant]{}}
	if s.pushes, err = g.store.Pushes(ctx); err != nil {
		return nil, err
	}
	for _, c := range connections {
		s.connections[c.Name] = &connection{Connection: c}
		if known := old.connections[c.Name]; known != nil && known.ID == c.ID {
			s.connections[c.Name] = known
		}
	}
	for _, id := range grants {
		s.grants[id] = cmp.Or(old.grants[id], new(lazy[liveGrant]))
	}
	return s, nil
}

func (g *Gateway) open(ctx context.Context, c *connection) (*openConnection, error) {
	return c.opened.get(func() (*openConnection, error) {
		u, err := upstream.Open(ctx, g.store, g.keys, c.Connection, g.opts.Limits)
		return &openConnection{Upstream: u}, err
	})
}

// revocationPeriod is how often a long call looks whether its grant is still in force.
const revocationPeriod = time.Second

// withDeadline returns the context of a call, which ends at [Options.StreamTime]. That of a read or a stream
// also ends with the grant. Another mutation is let finish, since cutting it off would only hide its outcome.
func (c *call) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, c.g.opts.StreamTime)
	if c.target.Action.Effect != ir.Stateless && c.target.Binding.Stream == nil {
		return ctx, cancel
	}
	watch := time.AfterFunc(revocationPeriod, func() { // so that a short call costs no goroutine
		c.g.awaitRevocation(ctx, c.grant)
		cancel()
	})
	return ctx, func() {
		watch.Stop()
		cancel()
	}
}

// awaitRevocation returns when the grant is revoked or has expired, or ctx is done. It outlasts a failure of the store.
func (g *Gateway) awaitRevocation(ctx context.Context, grant *store.Grant) {
	for {
		if s, err := g.current(ctx); grant.Expired() || err == nil && s.grants[grant.ID] == nil {
			return
		}
		select {
		case <-time.After(revocationPeriod):
		case <-ctx.Done():
			return
		}
	}
}
