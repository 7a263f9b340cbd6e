package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// A Line is one entry of the audit log.
type Line struct {
	Subject, Connection string
	JSON                string
}

const insertLine = "INSERT INTO audit (written_at, subject, connection, line) VALUES ($1, $2, $3, $4)"

// Audit returns once the line is durable. Concurrent callers share a commit.
func (s *Store) Audit(ctx context.Context, line Line) error {
	_, err := s.lines.do(context.WithoutCancel(ctx), line)
	return err
}

func (s *Store) insertLines(lines []Line) (struct{}, error) {
	insert := s.insertLinesInTurn
	if s.postgres {
		insert = s.insertLinesAtOnce
	}
	return struct{}{}, s.noteWrite(insert(lines))
}

func (s *Store) insertLinesInTurn(lines []Line) error {
	return s.write(context.Background(), func(t *tx) error {
		insert, err := t.sql.PrepareContext(t.ctx, insertLine)
		if err != nil {
			return err
		}
		defer func() { _ = insert.Close() }()
		for i := 0; i < len(lines) && err == nil; i++ {
			_, err = insert.Exec(now(), lines[i].Subject, lines[i].Connection, lines[i].JSON) // a context would cost a goroutine a row
		}
		return err
	})
}

// insertLinesAtOnce makes one trip to the server, so the statement itself asks for a durable commit.
func (s *Store) insertLinesAtOnce(lines []Line) error {
	var subjects, connections, texts []string
	for _, l := range lines {
		subjects, connections, texts = append(subjects, l.Subject), append(connections, l.Connection), append(texts, l.JSON)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := s.writes.ExecContext(ctx, `INSERT INTO audit (written_at, subject, connection, line)
		SELECT $1::bigint, lines.* FROM set_config('synchronous_commit', 'on', true), unnest($2::text[], $3::text[], $4::text[]) AS lines`,
		now(), subjects, connections, texts)
	return err
}

// An AuditQuery picks lines. Its zero fields pick all.
type AuditQuery struct {
	Subject, Connection string
	Since               time.Time
}

// AuditLines returns the last lines that q picks, at most limit of them, the oldest first.
func (s *Store) AuditLines(ctx context.Context, q AuditQuery, limit int) ([]json.RawMessage, error) {
	scan := func(row scanner, line *json.RawMessage) error { return row.Scan((*[]byte)(line)) }
	lines, err := all(ctx, s, scan, `SELECT line FROM audit WHERE ($1 = '' OR subject = $1) AND ($2 = '' OR connection = $2) AND written_at >= $3
		ORDER BY number DESC LIMIT $4`, q.Subject, q.Connection, q.Since.UnixMicro(), limit)
	slices.Reverse(lines)
	return lines, err
}
