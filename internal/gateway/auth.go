package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// ErrNoGrant says that a subject has nothing that a token could be for.
var ErrNoGrant = errors.New("the subject has no grant")

// Issue returns a token for the grants that a subject has now, and the graphs that their connections have now.
func Issue(ctx context.Context, s *store.Store, keys *keyring.File, subject string, expires time.Time) (string, error) {
	grants, grantErr := s.Grants(ctx, subject, false)
	connections, connectionErr := s.Connections(ctx)
	ring, keyErr := keys.Ring()
	if err := errors.Join(grantErr, connectionErr, keyErr); err != nil {
		return "", err
	}
	digests := map[string]string{}
	for _, g := range grants {
		if i := slices.IndexFunc(connections, func(c store.Connection) bool { return c.Name == g.Connection }); i >= 0 && g.Subject == subject && !g.Expired() {
			digests[g.ID] = connections[i].GraphDigest
		}
	}
	if len(digests) == 0 {
		return "", ErrNoGrant
	}
	return ring.Sign(subject, digests, expires)
}

// A caller is the holder of a genuine token, for one request.
type caller struct {
	*keyring.Claims
	ring     *keyring.Ring
	accesses []access // by the connection's name
}

// An access is a grant in force with its connection.
type access struct {
	grant      *liveGrant
	connection *connection
	stale      bool // the token was issued for another graph
}

func (g *Gateway) authenticate(r *http.Request) (*caller, error) {
	ring, err := g.keys.Ring()
	if err != nil {
		return nil, unavailable(err)
	}
	claims, err := g.claimsOf(r, ring)
	if err != nil {
		return nil, err
	}
	who := &caller{Claims: claims, ring: ring}
	who.accesses, err = g.accessesOf(r.Context(), claims)
	return who, err
}

func (g *Gateway) accessesOf(ctx context.Context, claims *keyring.Claims) (accesses []access, err error) {
	s, err := g.current(ctx)
	if err != nil {
		return nil, err
	}
	for id, digest := range claims.Grants {
		live := s.grants[id]
		if live == nil {
			continue
		}
		granted, err := live.get(func() (*liveGrant, error) {
			stored, err := g.store.Grant(ctx, id)
			return &liveGrant{Grant: stored}, err
		})
		if err != nil {
			return nil, err
		}
		if c := s.connections[granted.Connection]; c != nil && granted.Subject == claims.Subject && !granted.Expired() {
			accesses = append(accesses, access{granted, c, c.GraphDigest != digest})
		}
	}
	if len(accesses) == 0 {
		return nil, agent.Errorf(tangram.CodeUnauthenticated, "the token's grants have been revoked or replaced, or have expired; ask the gateway's operator for a new one")
	}
	slices.SortFunc(accesses, func(a, b access) int { return strings.Compare(a.connection.Name, b.connection.Name) })
	return accesses, nil
}

// catalog returns the APIs that a caller has grants of.
func (g *Gateway) catalog(ctx context.Context, who *caller) (catalog agent.Catalog, _ error) {
	for _, a := range who.accesses {
		u, err := g.open(ctx, a.connection)
		if err != nil {
			return nil, err
		}
		catalog = append(catalog, a.grant.accessTo(u.API))
	}
	return catalog, nil
}

// A choice is what a request says of the connection that it means.
type choice struct{ connection, api, digest string }

func choiceOf(query url.Values) choice {
	return choice{query.Get("connection"), query.Get("api"), query.Get("digest")}
}

func (who *caller) choose(want choice) (access, error) {
	tests := []func(*connection) bool{
		func(c *connection) bool { return c.Name == want.api || want == choice{} },
		func(c *connection) bool { return c.Digest == want.digest },
		func(c *connection) bool { return c.API == want.api },
	}
	if want.connection != "" {
		tests = append(tests[:0], func(c *connection) bool { return c.Name == want.connection })
	}
	for _, test := range tests {
		switch found := slices.DeleteFunc(slices.Clone(who.accesses), func(a access) bool { return !test(a.connection) }); {
		case len(found) > 1:
			return access{}, invalidArguments("name the connection: one of %s", namesOf(found))
		case len(found) == 1 && found[0].stale:
			return access{}, agent.Errorf(tangram.CodeGraphStale, "the graph of %s has changed since the token was issued; ask the gateway's operator for a new one", namesOf(found))
		case len(found) == 1:
			return found[0], nil
		}
	}
	return access{}, agent.Errorf(tangram.CodePolicyDenied, "not sent: the token has no grant of that connection, only of %s", namesOf(who.accesses))
}

func namesOf(accesses []access) string {
	names := make([]string, len(accesses))
	for i, a := range accesses {
		names[i] = a.connection.Name
	}
	return strings.Join(names, ", ")
}
