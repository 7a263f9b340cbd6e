package gateway

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

type grantedConnection struct {
	Name    string                 `json:"name"`
	API     string                 `json:"api"`
	Digest  string                 `json:"digest"`
	Rate    store.Rate             `json:"rate,omitzero"`
	Actions map[string]ir.Decision `json:"actions"`
	Raw     []store.Route          `json:"raw"`
	Events  []string               `json:"events"`
	Files   bool                   `json:"files"`
	Stale   bool                   `json:"stale,omitempty"`
	Scopes  []ir.Scope             `json:"scopes,omitempty"`
	PerUser bool                   `json:"perUser,omitempty"`

	ExpiresAt time.Time       `json:"expiresAt,omitzero"`
	Budgets   []store.Balance `json:"budgets,omitempty"`
}

func (g *Gateway) serveBootstrap(w *reply, r *http.Request, who *caller) error {
	accesses := who.accesses
	if want := choiceOf(r.URL.Query()); want != (choice{}) {
		chosen, err := who.choose(want)
		if err != nil {
			return err
		}
		accesses = []access{chosen}
	}
	spending, err := g.store.Spending(r.Context(), who.Subject)
	if err != nil {
		return unavailable(err)
	}
	var connections []grantedConnection
	for _, a := range accesses {
		u, err := g.open(r.Context(), a.connection)
		if err != nil {
			return err
		}
		c := grantedConnection{
			u.Name, u.Connection.API, u.Digest, a.grant.Rate, map[string]ir.Decision{},
			append([]store.Route{}, a.grant.Routes...), append([]string{}, a.grant.Events...), a.grant.Folder != "", a.stale, a.grant.Scopes, u.PerUser != nil,
			a.grant.ExpiresAt, spending.Balances(&a.grant.Grant),
		}
		for t := range u.Graph.Targets() {
			if decision := a.grant.Decide(t); decision != ir.Denied && !a.stale {
				c.Actions[t.Key()] = decision
			}
		}
		connections = append(connections, c)
	}
	l := g.opts.Limits
	return w.succeed(map[string]any{
		"subject": who.Subject, "expiresAt": who.ExpiresAt.UTC(), "connections": connections,
		"limits": map[string]any{
			"urlBytes": l.URLBytes, "headerBytes": l.HeaderBytes, "requestBytes": l.RequestBytes, "responseBytes": l.ResponseBytes,
			"depth": l.Depth, "timeoutMs": l.Timeout.Milliseconds(), "streamMs": g.opts.StreamTime.Milliseconds(),
			"uploadBytes": g.opts.UploadBytes, "concurrency": g.opts.Concurrency,
		},
	})
}

func (g *Gateway) serveSearch(w *reply, r *http.Request, who *caller) error {
	limit, err := limitOf(r, 10)
	if err != nil {
		return err
	}
	catalog, err := g.catalog(r.Context(), who)
	if err != nil {
		return err
	}
	hits, _ := catalog.Search(r.URL.Query().Get("q"), limit)
	return w.succeed(map[string]any{"results": hits})
}

func limitOf(r *http.Request, fallback int) (int, error) {
	const maxLimit = 1000
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(fallback)))
	if err != nil || limit < 1 || limit > maxLimit {
		return 0, invalidArguments("limit is a whole number from 1 to %d", maxLimit)
	}
	return limit, nil
}
