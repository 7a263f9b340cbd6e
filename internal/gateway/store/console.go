package store

import (
	"context"
	"time"
)

// consoleNote is kept among the spent IDs, which is where things are known until a time.
const consoleNote = "console"

// NoteConsole records, for a week, that a console is in use.
func (s *Store) NoteConsole(ctx context.Context) error {
	const week = 7 * 24 * time.Hour
	_, err := s.exec(ctx, "INSERT INTO spent (id, expires_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET expires_at = $2", consoleNote, now()+week.Microseconds())
	return err
}

// WantsBefore reports whether it is worth reading what a call would change: a console is in use, and the call is not yet asked about.
func (s *Store) WantsBefore(ctx context.Context, subject, digest string) (bool, error) {
	return one(ctx, s, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM spent WHERE id = $1 AND expires_at > $2) AND NOT EXISTS
		(SELECT 1 FROM approvals WHERE subject = $3 AND digest = $4 AND state IN ('pending', 'approved') AND expires_at > $2)`, consoleNote, now(), subject, digest)
}

// IsSpent reports whether [Store.Spend] has been given an ID.
func (s *Store) IsSpent(ctx context.Context, id string) (bool, error) {
	return one(ctx, s, scanValue[bool], "SELECT EXISTS (SELECT 1 FROM spent WHERE id = $1)", id)
}
