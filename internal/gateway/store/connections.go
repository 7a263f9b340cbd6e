package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// A Connection is an API that the gateway can call. It never changes: one that replaces it has another ID.
type Connection struct {
	ID        string    `json:"id"`
	Origin    string    `json:"-"` // the ID that it had before it was ever replaced; set when it is read
	Name      string    `json:"name"`
	Owner     string    `json:"owner"`
	CreatedAt time.Time `json:"createdAt"`

	API         string `json:"api"`         // the name that its source gives itself
	Digest      string `json:"digest"`      // of its source
	GraphDigest string `json:"graphDigest"` // of what the source was read as

	Backend     string            `json:"backend,omitempty"`
	Servers     map[string]string `json:"servers,omitempty"`  // by host
	Settings    map[string]string `json:"settings,omitempty"` // a connector's
	Headers     map[string]string `json:"headers,omitempty"`
	PassHeaders []string          `json:"passHeaders,omitempty"` // that callers may set
	NoProxy     bool              `json:"noProxy,omitempty"`
	CACert      string            `json:"caCert,omitempty"`
	ClientCert  string            `json:"clientCert,omitempty"`
	ClientKey   string            `json:"clientKey,omitempty"`
	ErrorBodies bool              `json:"errorBodies"`

	Secrets  map[string]string `json:"secrets,omitempty"` // references, such as env:VAR
	TokenURL string            `json:"tokenUrl,omitempty"`
	Scopes   []string          `json:"scopes,omitempty"`
	Probe    string            `json:"probe,omitempty"`   // the action that checks it
	Webhook  string            `json:"webhook,omitempty"` // the scheme of its signatures

	TokenRequest
	SealedCommands []byte `json:"-"` // to be added with it; see [Store.SealedCommands]

	PerUser *PerUser `json:"perUser,omitempty"`
}

// A TokenRequest holds a connection's settings for its requests for OAuth tokens.
type TokenRequest struct {
	AuthMethod        string `json:"authMethod,omitempty"`
	Audience          string `json:"audience,omitempty"`
	Resource          string `json:"resource,omitempty"`
	KeyID             string `json:"keyId,omitempty"`
	ServiceAccount    string `json:"serviceAccount,omitempty"`
	AssertionSubject  string `json:"assertionSubject,omitempty"`
	AssertionAudience string `json:"assertionAudience,omitempty"`
}

// ErrExists says that a connection has the name already.
var ErrExists = errors.New("already exists")

func newID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:20]) }

// revise is a write that replicas must see before their next call. Such writes take turns.
func (s *Store) revise(ctx context.Context, change func(*tx) error) error {
	return s.write(ctx, func(t *tx) error {
		t.exec("UPDATE revision SET number = number + 1")
		return change(t)
	})
}

// Revision returns a number that grows with each change to connections or grants. It is read after the call begins.
func (s *Store) Revision(ctx context.Context) (int64, error) { return s.revisions.do(ctx, struct{}{}) }

const selectRevision = "SELECT number FROM revision"

func (s *Store) readRevision([]struct{}) (number int64, err error) {
	if s.postgres {
		return one(context.Background(), s, scanValue[int64], selectRevision)
	}
	err = s.revision.QueryRow().Scan(&number) // SQLite's readers never wait, and a deadline would cost it two goroutines
	return number, err
}

// AddConnection stores c with its graph file, and sets its ID. One that it replaces leaves it its grants, events and idempotency keys.
func (s *Store) AddConnection(ctx context.Context, c *Connection, graph []byte, replace bool) error {
	c.ID, c.CreatedAt = newID("con"), time.Now().UTC().Truncate(time.Second)
	settings := encodeConnection(c)
	return s.revise(ctx, func(t *tx) error {
		var old Connection
		if t.get(connectionColumn{&old}, "SELECT settings FROM connections WHERE name = $1", c.Name) && !replace {
			return ErrExists
		}
		if old.ID != "" && old.Digest != c.Digest {
			t.keepGraph(old)
		}
		t.exec("DELETE FROM graphs WHERE connection_id = $1", old.ID)
		t.exec("INSERT INTO graphs VALUES ($1, $2)", c.ID, graph)
		t.exec("DELETE FROM allowances WHERE grant_id IN (SELECT id FROM grants WHERE connection = $1)", c.Name) // they were for the old one
		t.setCommands(c.Name, c.SealedCommands)
		t.exec(`INSERT INTO connections (name, id, origin, settings) VALUES ($1, $2, $2, $3)
			ON CONFLICT (name) DO UPDATE SET id = excluded.id, settings = excluded.settings`, c.Name, c.ID, settings)
		return nil
	})
}

// keepGraph adds the graph of a connection that is being replaced to its last few.
func (t *tx) keepGraph(c Connection) {
	const maxPreviousGraphs = 5
	t.get(&c.Origin, "SELECT origin FROM connections WHERE name = $1", c.Name)
	t.exec(`INSERT INTO former_graphs VALUES ($1, $2, $3, (SELECT graph FROM graphs WHERE connection_id = $4))
		ON CONFLICT (origin, digest) DO UPDATE SET replaced_at = excluded.replaced_at, graph = excluded.graph`, c.Origin, c.Digest, now(), c.ID)
	t.exec(`DELETE FROM former_graphs WHERE origin = $1 AND digest NOT IN
		(SELECT digest FROM former_graphs WHERE origin = $1 ORDER BY replaced_at DESC LIMIT $2)`, c.Origin, maxPreviousGraphs)
}

// RemoveConnection forgets a connection with its tokens, events and idempotency keys, and returns how many grants that revoked.
func (s *Store) RemoveConnection(ctx context.Context, by Operator, name string) (revoked int64, err error) {
	err = s.revise(ctx, func(t *tx) error {
		var id, origin string
		t.get(&origin, "SELECT origin FROM connections WHERE name = $1", name)
		if !t.get(&id, "DELETE FROM connections WHERE name = $1 RETURNING id", name) {
			return ErrNotFound
		}
		t.exec("DELETE FROM graphs WHERE connection_id = $1", id)
		t.exec("DELETE FROM former_graphs WHERE origin = $1", origin)
		t.exec("DELETE FROM oauth_tokens WHERE connection = $1", name)
		t.setCommands(name, nil)
		t.exec("DELETE FROM accounts WHERE connection = $1", name)
		t.exec("DELETE FROM events WHERE connection = $1", name)
		t.exec("DELETE FROM event_bodies WHERE connection = $1", name)
		t.exec("DELETE FROM keyed_calls WHERE origin = $1", origin)
		for grant := ""; t.get(&grant, "SELECT id FROM grants WHERE connection = $1 AND revoked_at = 0 LIMIT 1", name); revoked++ {
			t.revoke(grant, "grant.revoked", by)
		}
		t.expireApprovals()
		return nil
	})
	return revoked, err
}

// Connections returns them all, by name.
func (s *Store) Connections(ctx context.Context) ([]Connection, error) {
	scan := func(row scanner, c *Connection) error { return row.Scan(connectionColumn{c}, &c.Origin) }
	return all(ctx, s, scan, "SELECT settings, origin FROM connections ORDER BY name")
}

// Graph returns the graph file of the connection with the given ID.
func (s *Store) Graph(ctx context.Context, id string) ([]byte, error) {
	return one(ctx, s, scanValue[[]byte], "SELECT graph FROM graphs WHERE connection_id = $1", id)
}

// PreviousDigests returns the digests of the last few sources that the connection with the given origin had before its present one.
func (s *Store) PreviousDigests(ctx context.Context, origin string) ([]string, error) {
	return all(ctx, s, scanValue[string], "SELECT digest FROM former_graphs WHERE origin = $1", origin)
}

// PreviousGraph returns the graph file for one of [Store.PreviousDigests].
func (s *Store) PreviousGraph(ctx context.Context, origin, digest string) ([]byte, error) {
	return one(ctx, s, scanValue[[]byte], "SELECT graph FROM former_graphs WHERE origin = $1 AND digest = $2", origin, digest)
}

// A jsonColumn scans a column of JSON.
type jsonColumn struct{ into any }

func (d jsonColumn) Scan(value any) error {
	data, _ := value.([]byte)
	return json.Unmarshal(data, d.into)
}

// OAuthToken returns a connection's sealed token, or nil.
func (s *Store) OAuthToken(ctx context.Context, connection string) ([]byte, error) {
	sealed, err := one(ctx, s, scanValue[[]byte], "SELECT sealed FROM oauth_tokens WHERE connection = $1", connection)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return sealed, err
}

// LockOAuthToken reports whether the caller may refresh a connection's token, which no other may
// for the given time: a server that sees a refresh token twice may revoke all that came from it.
func (s *Store) LockOAuthToken(ctx context.Context, connection string, lease time.Duration) (bool, error) {
	n, err := s.exec(ctx, `INSERT INTO oauth_tokens (connection, locked_until) VALUES ($1, $2)
		ON CONFLICT (connection) DO UPDATE SET locked_until = $2 WHERE oauth_tokens.locked_until < $3`,
		connection, now()+lease.Microseconds(), now())
	return n == 1, err
}

// UnlockOAuthToken ends a refresh, and stores the new token unless that is nil.
func (s *Store) UnlockOAuthToken(ctx context.Context, connection string, sealed []byte) error {
	return s.write(ctx, func(t *tx) error {
		if sealed != nil {
			t.exec("UPDATE oauth_tokens SET sealed = $1 WHERE connection = $2", sealed, connection)
		}
		t.exec("UPDATE oauth_tokens SET locked_until = 0 WHERE connection = $1", connection)
		return nil
	})
}
