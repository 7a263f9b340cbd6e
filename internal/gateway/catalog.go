package gateway

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	mcpserver "github.com/tangram-gen/tangram-gen/internal/mcp"
)

// A catalog is a copy of the store's connections and grants. Each request asks the
// store whether it is current, so a revocation holds from the next call on.
type catalog struct {
	reloading sync.Mutex
	latest    atomic.Pointer[snapshot]
}

type snapshot struct {
	revision    int64
	connections map[string]*connection  // by name
	grants      map[string]*lazy[grant] // those in force, by ID
}

type connection struct {
	store.Connection
	opened lazy[openConnection]
}

type openConnection struct {
	*upstream.Upstream
	api    *mcpserver.API
	former lazy[formerGraphs]
}

// A lazy value is made at first use. Unlike sync.OnceValues, it tries again after a failure.
type lazy[T any] struct {
	making sync.Mutex
	value  atomic.Pointer[T]
}

func (l *lazy[T]) get(create func() (*T, error)) (*T, error) {
	if value := l.value.Load(); value != nil {
		return value, nil
	}
	l.making.Lock()
	defer l.making.Unlock()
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
	if s := g.catalog.latest.Load(); s != nil && s.revision == revision {
		return s, nil
	}
	g.catalog.reloading.Lock()
	defer g.catalog.reloading.Unlock()
	s := g.catalog.latest.Load()
	if s == nil || s.revision != revision {
		if s, err = g.reload(ctx, revision, s); err != nil {
			return nil, unavailable(err)
		}
		g.catalog.latest.Store(s)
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
	s := &snapshot{revision, map[string]*connection{}, map[string]*lazy[grant]{}}
	for _, c := range connections {
		if s.connections[c.Name] = old.connections[c.Name]; s.connections[c.Name] == nil || s.connections[c.Name].ID != c.ID {
			s.connections[c.Name] = &connection{Connection: c}
		}
	}
	for _, id := range grants {
		if s.grants[id] = old.grants[id]; s.grants[id] == nil {
			s.grants[id] = new(lazy[grant])
		}
	}
	return s, nil
}

func (g *Gateway) open(ctx context.Context, c *connection) (*openConnection, error) {
	return c.opened.get(func() (*openConnection, error) {
		u, err := upstream.Open(ctx, g.store, g.keys, c.Connection, g.opts.Limits)
		if err != nil {
			return nil, err
		}
		return &openConnection{Upstream: u, api: mcpserver.NewAPI(u.Graph)}, nil
	})
}
