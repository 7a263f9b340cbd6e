package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
)

// PerUser says that each subject of a connection calls with an [Account] of their own, and where they get it.
type PerUser struct {
	signin.Endpoints
	OfflineAccess bool `json:"offlineAccess,omitempty"` // the provider gives refresh tokens under that scope
	// Destinations is a hash of all the places where the accounts' tokens go.
	Destinations string `json:"destinations"`
}

// encodeConnection puts a per-user connection in a list. A replica that is older than those, and
// still running, cannot read that, so it does not serve all subjects with the client's own token.
func encodeConnection(c *Connection) []byte {
	if c.PerUser != nil {
		return ir.Marshal([]*Connection{c})
	}
	return ir.Marshal(c)
}

// connectionColumn reads what encodeConnection wrote.
type connectionColumn struct{ into *Connection }

func (c connectionColumn) Scan(value any) error {
	data, _ := value.([]byte)
	if ir.FirstByte(data) == '[' {
		return json.Unmarshal(data, &[1]*Connection{c.into})
	}
	return json.Unmarshal(data, c.into)
}

// An Account is one subject's tokens for a per-user connection.
type Account struct {
	Connection, Subject string
	Place               string // for which the tokens are sealed
	ConnectedAt         time.Time
	LockedUntil         time.Time
	Sealed              []byte // nil once the API has refused to refresh them
}

const selectAccounts = "SELECT connection, subject, place, connected_at, locked_until, sealed FROM accounts "

func scanAccount(row scanner, a *Account) error {
	return row.Scan(&a.Connection, &a.Subject, &a.Place, (*timestamp)(&a.ConnectedAt), (*timestamp)(&a.LockedUntil), &a.Sealed)
}

// Account returns a subject's account of a connection.
func (s *Store) Account(ctx context.Context, connection, subject string) (Account, error) {
	return one(ctx, s, scanAccount, selectAccounts+"WHERE connection = $1 AND subject = $2", connection, subject)
}

// Accounts returns those of a connection, by subject.
func (s *Store) Accounts(ctx context.Context, connection string) ([]Account, error) {
	return all(ctx, s, scanAccount, selectAccounts+"WHERE connection = $1 ORDER BY subject", connection)
}

// PutAccount stores an account in the place of the subject's earlier one. It fails with [ErrNotFound] if the connection is gone.
func (s *Store) PutAccount(ctx context.Context, a Account) error {
	return s.write(ctx, func(t *tx) error {
		// Updating the row makes a removal of the connection wait, so that it removes this account too.
		if t.exec("UPDATE connections SET last_event = last_event WHERE name = $1", a.Connection) == 0 {
			return ErrNotFound
		}
		t.exec(`INSERT INTO accounts (connection, subject, place, connected_at, locked_until, sealed) VALUES ($1, $2, $3, $4, 0, $5)
			ON CONFLICT (connection, subject) DO UPDATE SET place = $3, connected_at = $4, locked_until = 0, sealed = $5`,
			a.Connection, a.Subject, a.Place, now(), a.Sealed)
		return nil
	})
}

// RemoveAccount forgets a subject's account, and returns what it last was.
func (s *Store) RemoveAccount(ctx context.Context, connection, subject string) (a Account, err error) {
	a = Account{Connection: connection, Subject: subject}
	err = s.write(ctx, func(t *tx) error {
		t.get(&a.Place, "SELECT place FROM accounts WHERE connection = $1 AND subject = $2", connection, subject)
		if !t.get(&a.Sealed, "DELETE FROM accounts WHERE connection = $1 AND subject = $2 RETURNING sealed", connection, subject) {
			return ErrNotFound
		}
		return nil
	})
	return a, err
}

// LockAccount reports whether the caller may refresh an account's tokens, which no other may for the
// given time. It is false too if they are no longer those in a, so no refresh token is used twice.
func (s *Store) LockAccount(ctx context.Context, a Account, lease time.Duration) (bool, error) {
	n, err := s.exec(ctx, "UPDATE accounts SET locked_until = $1 WHERE connection = $2 AND subject = $3 AND sealed = $4 AND locked_until < $5",
		now()+lease.Microseconds(), a.Connection, a.Subject, a.Sealed, now())
	return n == 1, err
}

// UnlockAccount ends a refresh and stores a.Sealed, unless the subject has connected again meanwhile.
func (s *Store) UnlockAccount(ctx context.Context, a Account) error {
	var sealed any // a driver may take an empty slice for an empty value
	if a.Sealed != nil {
		sealed = a.Sealed
	}
	_, err := s.exec(ctx, "UPDATE accounts SET locked_until = 0, sealed = $1 WHERE connection = $2 AND subject = $3 AND connected_at = $4",
		sealed, a.Connection, a.Subject, a.ConnectedAt.UnixMicro())
	return err
}

// ErrSpent says that something which works once has been used.
var ErrSpent = errors.New("it has been used")

// Spend records the one use of a random value, which must be refused for its age from the given time on.
func (s *Store) Spend(ctx context.Context, id string, expires time.Time) error {
	n, err := s.exec(ctx, "INSERT INTO spent (id, expires_at) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING", id, expires.UnixMicro())
	if err == nil && n == 0 {
		return ErrSpent
	}
	return err
}
