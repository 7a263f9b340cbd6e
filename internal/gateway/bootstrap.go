package gateway

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

type grantedConnection struct {
	Name    string                      `json:"name"`
	API     string                      `json:"api"`
	Digest  string                      `json:"digest"`
	Rate    store.Rate                  `json:"rate,omitzero"`
	Actions map[string]tangram.Decision `json:"actions"`
	Raw     []store.Route               `json:"raw"`
	Events  []string                    `json:"events"`
	Files   bool                        `json:"files"`
	Stale   bool                        `json:"stale,omitempty"`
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
	var connections []grantedConnection
	for _, a := range accesses {
		u, err := g.open(r.Context(), a.connection)
		if err != nil {
			return err
		}
		c := grantedConnection{
			u.Name, u.API, u.Digest, a.grant.Rate, map[string]tangram.Decision{},
			append([]store.Route{}, a.grant.Routes...), append([]string{}, a.grant.Events...), a.grant.Folder != "", a.stale,
		}
		for t := range u.Graph.Targets() {
			if decision := a.grant.decide(t); decision != tangram.Denied && !a.stale {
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
	var upstreams []*upstream.Upstream
	for _, a := range who.accesses {
		u, err := g.open(r.Context(), a.connection)
		if err != nil {
			return err
		}
		upstreams = append(upstreams, u.Upstream)
	}
	callable := func(u *upstream.Upstream, t ir.Target) bool { return who.decide(u.Name, t) != tangram.Denied }
	return w.succeed(map[string]any{"results": upstream.Search(upstreams, r.URL.Query().Get("q"), limit, callable)})
}

func (who *caller) decide(connection string, t ir.Target) tangram.Decision {
	for _, a := range who.accesses {
		if a.connection.Name == connection {
			return a.grant.decide(t)
		}
	}
	return tangram.Denied
}

func limitOf(r *http.Request, usual int) (int, error) {
	const most = 1000
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(usual)))
	if err != nil || limit < 1 || limit > most {
		return 0, refuse(tangram.CodeInvalidArguments, "limit is a whole number from 1 to %d", most)
	}
	return limit, nil
}
