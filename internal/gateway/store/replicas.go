package store

import (
	"context"
	"time"
)

// Heartbeat is how often a replica calls [Store.Beat]. After a few that are missed it counts as dead.
const (
	Heartbeat = time.Second
	deadAfter = 4 * Heartbeat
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
	for end := time.Now().Add(deadAfter); ; time.Sleep(Heartbeat / 10) {
		last := time.Now().After(end)
		hosts, err := all(ctx, s, scanValue[string], query, id, now()-deadAfter.Microseconds())
		if len(hosts) == 0 || last {
			return hosts, err
		}
	}
}

// Replicas returns the live ones that serve on a host.
func (s *Store) Replicas(ctx context.Context, host string) ([]Replica, error) {
	scan := func(row scanner, r *Replica) error { return row.Scan(&r.ID, &r.Host, &r.Address) }
	return all(ctx, s, scan, "SELECT id, host, address FROM replicas WHERE host = $1 AND address <> '' AND seen_at > $2 ORDER BY address", host, now()-deadAfter.Microseconds())
}
