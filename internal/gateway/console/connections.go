package console

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A connection has none of the settings that could hold a secret or say where one is.
type connection struct {
	Name      string       `json:"name"`
	API       string       `json:"api"`
	Owner     string       `json:"owner"`
	Host      string       `json:"host,omitempty"` // of its backend, if that is not the document's
	PerUser   bool         `json:"perUser,omitempty"`
	CreatedAt time.Time    `json:"createdAt"`
	State     string       `json:"state"`
	Health    store.Health `json:"health"`
}

// Badge returns its state.
func (c connection) Badge() badge {
	return map[string]badge{"working": {"Working", "good"}, "failing": {"Last call failed", "bad"}, "unused": {"Not called yet", ""}}[c.State]
}

// listConnections goes by the audit log, so that looking sends nothing and needs no secret.
func (c *Console) listConnections(r *request) (any, error) {
	stored, err := c.store.Connections(r.Context())
	if err != nil {
		return nil, err
	}
	health, err := c.store.ConnectionHealth(r.Context(), time.Now().Add(-day))
	connections := make([]connection, len(stored))
	for i, s := range stored {
		shown := connection{Name: s.Name, API: s.API, Owner: s.Owner, PerUser: s.PerUser != nil, CreatedAt: s.CreatedAt, State: "unused", Health: health[s.Name]}
		if backend, err := url.Parse(s.Backend); err == nil {
			shown.Host = backend.Host
		}
		if shown.Health.LastFailure.After(shown.Health.LastSuccess) {
			shown.State = "failing"
		} else if !shown.Health.LastSuccess.IsZero() {
			shown.State = "working"
		}
		connections[i] = shown
	}
	return map[string]any{"connections": connections}, err
}

func (c *Console) openUpstreams(ctx context.Context) ([]*upstream.Upstream, error) {
	stored, err := c.store.Connections(ctx)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(stored))
	for i, s := range stored {
		ids[i] = s.ID
	}
	return c.upstreams.all(ids, func(i int) (*upstream.Upstream, error) {
		return upstream.Open(ctx, c.store, c.keys, stored[i], tangram.Limits{Timeout: 15 * time.Second})
	})
}

func (c *Console) upstream(ctx context.Context, name string) (*upstream.Upstream, error) {
	upstreams, err := c.openUpstreams(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(upstreams, func(u *upstream.Upstream) bool { return u.Name == name }); i >= 0 {
		return upstreams[i], nil
	}
	return nil, notFound("connection")
}

// checkConnection is `connection check`, with the secrets that the console's own process can read.
func (c *Console) checkConnection(r *request) (any, error) {
	u, err := c.upstream(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return u.Check(r.Context(), slices.Collect(u.Graph.Targets())), nil
}

type searchResult struct {
	Query   string      `json:"-"`
	Results []agent.Hit `json:"results"`
}

func (c *Console) search(r *request) (any, error) {
	found := searchResult{Query: strings.TrimSpace(r.URL.Query().Get("q")), Results: []agent.Hit{}}
	limit, err := limitOf(r.URL.Query(), 25, 200)
	if err != nil || found.Query == "" {
		return found, err
	}
	hits, err := c.rank(r.Context(), found.Query)
	found.Results = append(found.Results, hits[:min(limit, len(hits))]...)
	return found, err
}

func (c *Console) rank(ctx context.Context, query string) ([]agent.Hit, error) {
	upstreams, err := c.openUpstreams(ctx)
	var catalog agent.Catalog
	for _, u := range upstreams {
		catalog = append(catalog, agent.Access{API: u.API})
	}
	return catalog.Rank(query), err
}
