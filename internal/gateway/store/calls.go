package store

import (
	"context"
	"errors"
	"time"
)

// A Claim is what a call needs before it may be sent. Each part is optional.
type Claim struct {
	Key     string // its idempotency key, made unique among subjects and connections
	Digest  string // of the call that the key is for
	Origin  string // of the connection that the key goes with
	Replica string
	EndsBy  time.Time

	NeedsApproval bool
	Subject       string
	Binding       string // the digest that the approval must have
	Approval      string // its ID
	AnyApproval   bool   // any of this call will do

	Grant string
	Rate  Rate

	// Line is written ahead, so that a crash in mid-call leaves a trace. It is given the approval that was used.
	Line func(approval string) Line
}

// A Ticket says that a call may be sent.
type Ticket struct {
	Approval string
	key      string
	line     int64
}

// The reasons for which [Store.Begin] refuses, besides a [RateError].
var (
	ErrKeyTaken    = errors.New("the idempotency key has been used")
	ErrRemoved     = errors.New("the connection has been removed")
	ErrNotApproved = errors.New("the call has no approval that can be used")
)

// A RateError says how long it is until a grant admits another call.
type RateError time.Duration

func (RateError) Error() string { return "the grant's rate is used up" }

// Begin takes the key, uses the approval, counts the call and writes the line: all of that, or nothing.
func (s *Store) Begin(ctx context.Context, c Claim) (Ticket, error) {
	ticket := Ticket{key: c.Key}
	if c.Key == "" && !c.NeedsApproval && c.Rate.Calls == 0 && c.Line == nil {
		return ticket, nil
	}
	err := s.write(ctx, func(t *tx) error {
		const take = "INSERT INTO keyed_calls (scoped_key, digest, replica, created_at, ends_by, origin) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING"
		if c.Key != "" && t.exec(take, c.Key, c.Digest, c.Replica, now(), c.EndsBy.UnixMicro(), c.Origin) == 0 {
			return ErrKeyTaken
		}
		// The key may be free only because it went with its connection, after its call was sent.
		if c.Key != "" && !t.get(new(string), "SELECT id FROM connections WHERE origin = $1", c.Origin) {
			return ErrRemoved
		}
		const use = `UPDATE approvals SET state = 'used' WHERE subject = $1 AND digest = $2 AND ($3 OR id = $4)
			AND state IN ('pending', 'approved') AND state = 'approved' AND expires_at > $5 RETURNING id`
		if c.NeedsApproval && !t.get(&ticket.Approval, use, c.Subject, c.Binding, c.AnyApproval, c.Approval, now()) {
			return ErrNotApproved
		}
		if err := t.count(c.Grant, c.Rate); err != nil || c.Line == nil {
			return err
		}
		l := c.Line(ticket.Approval)
		t.get(&ticket.line, insertLine+" RETURNING number", now(), l.Subject, l.Connection, l.JSON)
		return nil
	})
	if err != nil {
		return Ticket{}, err // with the key, Finish would free it under the call that has it
	}
	return ticket, nil
}

// count keeps, for each grant, the time at which it will have won back all its calls.
func (t *tx) count(grant string, rate Rate) error {
	if rate.Calls == 0 {
		return nil
	}
	at, cost := now(), rate.Per.Microseconds()/rate.Calls
	latest := at + cost*(rate.Calls-1)
	const spend = "UPDATE rates SET full_at = CASE WHEN full_at > $1 THEN full_at ELSE $1 END + $2 WHERE grant_id = $3 AND full_at <= $4"
	if t.exec(spend, at, cost, grant, latest) == 1 {
		return nil
	}
	var fullAt int64
	t.get(&fullAt, "SELECT full_at FROM rates WHERE grant_id = $1", grant)
	return RateError(time.Duration(max(fullAt-latest, 0)) * time.Microsecond)
}

// Finish records how a call ended. The key keeps the sealed answer or, if that is nil, is free again.
func (s *Store) Finish(ctx context.Context, ticket Ticket, line Line, sealed []byte) error {
	if ticket.key == "" && ticket.line == 0 {
		return s.Audit(ctx, line)
	}
	return s.write(ctx, func(t *tx) error {
		switch {
		case ticket.key != "" && sealed != nil:
			t.exec("UPDATE keyed_calls SET sealed = $1 WHERE scoped_key = $2", sealed, ticket.key)
		case ticket.key != "":
			t.exec("DELETE FROM keyed_calls WHERE scoped_key = $1", ticket.key)
		}
		if t.exec("UPDATE audit SET line = $1 WHERE number = $2", line.JSON, ticket.line) == 0 {
			t.exec(insertLine, now(), line.Subject, line.Connection, line.JSON)
		}
		return nil
	})
}

// A KeyedCall is the call that took an idempotency key.
type KeyedCall struct {
	Digest  string
	Sealed  []byte // its answer, once it has one
	Running bool   // it has none, and may yet get one
}

// KeyedCall returns the call that took a key.
func (s *Store) KeyedCall(ctx context.Context, key string) (KeyedCall, error) {
	scan := func(row scanner, c *KeyedCall) error { return row.Scan(&c.Digest, &c.Sealed, &c.Running) }
	return one(ctx, s, scan, `SELECT digest, sealed, sealed IS NULL AND ends_by > $1 AND replica IN (SELECT id FROM replicas WHERE seen_at > $2)
		FROM keyed_calls WHERE scoped_key = $3`, now(), now()-silence.Microseconds(), key)
}

// Heartbeat is how often a replica calls [Store.Beat]. After a few that are missed it counts as dead.
const (
	Heartbeat = time.Second
	silence   = 4 * Heartbeat
)

// A Replica is a running gateway.
type Replica struct {
	ID, Host  string
	Address   string // empty if others are not meant to use it
	NewestKey string // the ID of the key that it seals with
}

// Beat says that a replica is alive. After a [Store.WriteFailure] it also tries
// the audit log, since a full disk may have room for an update and none for a line.
func (s *Store) Beat(ctx context.Context, r Replica) error {
	return s.noteWrite(s.write(ctx, func(t *tx) error {
		t.exec("INSERT INTO replicas VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE SET seen_at = $4, newest_key = $5",
			r.ID, r.Host, r.Address, now(), r.NewestKey)
		if s.WriteFailure() != nil {
			var trial int64
			t.get(&trial, insertLine+" RETURNING number", now(), "", "", "{}")
			t.exec("DELETE FROM audit WHERE number = $1", trial)
		}
		return nil
	}))
}

// WriteFailure returns the error of the latest heartbeat or audit line, or nil if that was written.
func (s *Store) WriteFailure() error {
	if err := s.writeFailure.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *Store) noteWrite(err error) error {
	s.writeFailure.Store(&err)
	return err
}

// Leave says that a replica has stopped.
func (s *Store) Leave(ctx context.Context, id string) error {
	_, err := s.exec(ctx, "DELETE FROM replicas WHERE id = $1", id)
	return err
}

// HostsWithoutKey returns those of the live replicas that seal with another key than the given
// one. It first gives them the time to report a new key file, or to be taken for dead.
func (s *Store) HostsWithoutKey(ctx context.Context, id string) ([]string, error) {
	const query = "SELECT DISTINCT host FROM replicas WHERE newest_key <> $1 AND seen_at > $2 ORDER BY host"
	for end := time.Now().Add(silence); ; time.Sleep(Heartbeat / 10) {
		last := time.Now().After(end)
		hosts, err := all(ctx, s, scanValue[string], query, id, now()-silence.Microseconds())
		if len(hosts) == 0 || last {
			return hosts, err
		}
	}
}

// Replicas returns the live ones that serve on a host.
func (s *Store) Replicas(ctx context.Context, host string) ([]Replica, error) {
	scan := func(row scanner, r *Replica) error { return row.Scan(&r.ID, &r.Host, &r.Address) }
	return all(ctx, s, scan, "SELECT id, host, address FROM replicas WHERE host = $1 AND address <> '' AND seen_at > $2 ORDER BY address", host, now()-silence.Microseconds())
}
