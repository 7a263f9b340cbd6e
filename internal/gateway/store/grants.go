package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Grant is all that one subject may do with one connection. It can be revoked, but not changed.
type Grant struct {
	ID         string    `json:"id,omitempty"` // with CreatedAt, set once it is stored
	Subject    string    `json:"subject"`
	Connection string    `json:"connection"`
	CreatedAt  time.Time `json:"createdAt,omitzero"`
	RevokedAt  time.Time `json:"revokedAt,omitzero"`
	Terms
}

// Terms are what a grant says.
type Terms struct {
	GrantedBy string   `json:"grantedBy"`
	ir.Grant           // it has a rule for each read too
	Routes    []Route  `json:"raw,omitempty"`
	Events    []string `json:"events,omitempty"` // patterns of types
	Push      *Push    `json:"push,omitempty"`
	Folder    string   `json:"folder,omitempty"`
	Rate      Rate     `json:"rate,omitzero"`
	Safeguards
}

// Safeguards are the terms that bound a grant as a whole.
type Safeguards struct {
	ExpiresAt      time.Time `json:"expiresAt,omitzero"`
	Budgets        []Budget  `json:"budgets,omitempty"`
	SecondApprover bool      `json:"secondApprover,omitempty"` // its subject may not approve
}

// Expired reports whether the grant's time is up. It then allows nothing, as if it were revoked.
func (s *Safeguards) Expired() bool { return !s.ExpiresAt.IsZero() && !s.ExpiresAt.After(time.Now()) }

// HasSafeguards reports whether one of them is set.
func (s *Safeguards) HasSafeguards() bool {
	return !s.ExpiresAt.IsZero() || len(s.Budgets) > 0 || s.SecondApprover
}

// Payer returns whose spending its budgets cap.
func (g *Grant) Payer() Payer { return Payer{g.Subject, g.Connection} }

// termsOf returns those of the subject's grant of a connection, or none.
func (t *tx) termsOf(subject, connection string) (held Terms) {
	t.get(termsColumn{&held}, "SELECT terms FROM grants WHERE subject = $1 AND connection = $2 AND revoked_at = 0", subject, connection)
	return held
}

// A Route allows raw requests.
type Route struct {
	Method    string `json:"method"`
	Path      string `json:"path"` // a pattern
	Confirmed bool   `json:"confirmed,omitempty"`
}

// A Rate is a number of calls that may come at once, and is refilled evenly over a unit of time.
type Rate struct {
	Calls int64
	Per   time.Duration
}

var rateUnits = []struct {
	names []string
	span  time.Duration
}{
	{[]string{"second", "sec", "s"}, time.Second},
	{[]string{"minute", "min", "m"}, time.Minute},
	{[]string{"hour", "hr", "h"}, time.Hour},
	{[]string{"day", "d"}, 24 * time.Hour},
}

// UnmarshalText reads N/UNIT.
func (r *Rate) UnmarshalText(text []byte) error {
	const maxCalls = 1_000_000
	number, name, _ := strings.Cut(string(text), "/")
	calls, _ := strconv.ParseInt(number, 10, 64)
	for _, unit := range rateUnits {
		if slices.Contains(unit.names, name) && calls >= 1 && calls <= maxCalls {
			*r = Rate{calls, unit.span}
			return nil
		}
	}
	return fmt.Errorf("%q is not N/second, N/minute, N/hour or N/day, with N from 1 to %d", text, maxCalls)
}

// MarshalText writes N/UNIT.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// String returns N/UNIT, or "" for no limit.
func (r Rate) String() string {
	for _, unit := range rateUnits {
		if unit.span == r.Per {
			return fmt.Sprintf("%d/%s", r.Calls, unit.names[0])
		}
	}
	return ""
}

// AddGrant stores g and sets its ID. It revokes the subject's earlier grant of that connection, and returns its ID or "".
// It fails with [ErrScopeDropped] unless g has all the scopes of that one, a cap on each of its meters, and any second approver.
func (s *Store) AddGrant(ctx context.Context, g *Grant) (replaced string, err error) {
	g.ID, g.CreatedAt = newID("grant"), time.UnixMicro(now()).UTC()
	terms := encodeTerms(g.Terms)
	err = s.revise(ctx, func(t *tx) error {
		if !t.get(new(string), "SELECT id FROM connections WHERE name = $1", g.Connection) {
			return ErrNotFound
		}
		held := t.termsOf(g.Subject, g.Connection)
		if slices.ContainsFunc(held.Scopes, func(scope ir.Scope) bool { return !g.HasScope(scope) }) || held.SecondApprover && !g.SecondApprover ||
			slices.ContainsFunc(held.Budgets, func(b Budget) bool { return !hasMeter(g.Budgets, b.Meter) }) {
			return ErrScopeDropped
		}
		if t.get(&replaced, "SELECT id FROM grants WHERE subject = $1 AND connection = $2 AND revoked_at = 0", g.Subject, g.Connection) {
			t.revoke(replaced, "grant.replaced", Operator{Name: g.GrantedBy})
		}
		t.expireApprovals()
		t.exec("INSERT INTO grants (id, subject, connection, created_at, terms) VALUES ($1, $2, $3, $4, $5)", g.ID, g.Subject, g.Connection, g.CreatedAt.UnixMicro(), terms)
		t.exec("DELETE FROM rates WHERE grant_id = $1", replaced)
		t.carrySpending(g, held.Budgets)
		t.startPush(g, replaced)
		t.exec("INSERT INTO rates VALUES ($1, 0)", g.ID)
		return nil
	})
	return replaced, err
}

// RevokeGrants revokes the grants with the given IDs and audits that, or revokes none if one of them is not in force.
func (s *Store) RevokeGrants(ctx context.Context, by Operator, ids ...string) error {
	return s.revise(ctx, func(t *tx) error {
		for _, id := range ids {
			if !isText(id) || !t.revoke(id, "grant.revoked", by) {
				return ErrNotFound
			}
		}
		t.expireApprovals()
		return nil
	})
}

// revoke reports whether the grant was in force.
func (t *tx) revoke(id, event string, by Operator) bool {
	revoked := act{Event: event, Grant: id}
	scan := func(row scanner) error { return row.Scan(&revoked.Subject, &revoked.Connection) }
	if !t.row(scan, "UPDATE grants SET revoked_at = $1 WHERE id = $2 AND revoked_at = 0 RETURNING subject, connection", now(), id) {
		return false
	}
	t.audit(by, revoked)
	return true
}

const selectGrants = "SELECT id, subject, connection, created_at, revoked_at, terms FROM grants "

func scanGrant(row scanner, g *Grant) error {
	return row.Scan(&g.ID, &g.Subject, &g.Connection, (*timestamp)(&g.CreatedAt), (*timestamp)(&g.RevokedAt), termsColumn{&g.Terms})
}

// Grants returns those of a subject, or of all for "".
func (s *Store) Grants(ctx context.Context, subject string, revokedToo bool) ([]Grant, error) {
	return all(ctx, s, scanGrant, selectGrants+"WHERE ($1 = '' OR subject = $1) AND ($2 OR revoked_at = 0) ORDER BY subject, connection, created_at", subject, revokedToo)
}

// Grant returns the one with the given ID, revoked or not.
func (s *Store) Grant(ctx context.Context, id string) (Grant, error) {
	return one(ctx, s, scanGrant, selectGrants+"WHERE id = $1", id)
}

// LiveGrants returns the IDs of the grants that are in force.
func (s *Store) LiveGrants(ctx context.Context) ([]string, error) {
	return all(ctx, s, scanValue[string], "SELECT id FROM grants WHERE revoked_at = 0")
}
