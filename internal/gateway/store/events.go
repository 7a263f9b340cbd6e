package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// An Event is a verified webhook delivery.
type Event struct {
	Number     int64           `json:"cursor,string"`
	Type       string          `json:"type"`
	ReceivedAt time.Time       `json:"receivedAt"`
	Payload    json.RawMessage `json:"payload"`
	Repeat     bool            `json:"repeat,omitempty"` // an earlier delivery had the same body, so this may be a replay
}

// A Delivery is what becomes an [Event].
type Delivery struct {
	Key     string // a connection has one event for each
	Type    string
	Payload []byte
	// BodyDigest is given if nothing but the body is signed. It outlasts the event, so that a replay is marked however late it comes.
	BodyDigest string
}

// ErrDuplicate says that a delivery is stored already.
var ErrDuplicate = errors.New("the delivery has come before")

// AddEvent stores a delivery. Its number comes from a row that stays locked until the commit, and not from
// a sequence, so that no reader can see a later number first and pass this one by.
func (s *Store) AddEvent(ctx context.Context, connection string, d Delivery) error {
	return s.write(ctx, func(t *tx) error {
		var number int64
		if !t.get(&number, "UPDATE connections SET last_event = last_event + 1 WHERE name = $1 RETURNING last_event", connection) {
			return ErrNotFound
		}
		const remember = "INSERT INTO event_bodies VALUES ($1, $2) ON CONFLICT DO NOTHING"
		repeat := d.BodyDigest != "" && t.exec(remember, connection, d.BodyDigest) == 0
		const insert = "INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (connection, delivery) DO NOTHING"
		if t.exec(insert, connection, number, d.Key, d.Type, now(), d.Payload, repeat) == 0 {
			return ErrDuplicate
		}
		return nil
	})
}

// Events returns up to limit of a connection's events after a number, and fewer if they are large.
func (s *Store) Events(ctx context.Context, connection string, after int64, limit int) ([]Event, error) {
	const pageBytes = 8 << 20
	scan := func(row scanner, e *Event) error {
		return row.Scan(&e.Number, &e.Type, (*timestamp)(&e.ReceivedAt), (*[]byte)(&e.Payload), &e.Repeat)
	}
	return all(ctx, s, scan, `SELECT number, type, received_at, payload, is_repeat FROM events WHERE connection = $1 AND number IN (
		SELECT number FROM (
			SELECT number, SUM(size) OVER (ORDER BY number) - size AS earlier
			FROM (SELECT number, length(payload) AS size FROM events WHERE connection = $1 AND number > $2 ORDER BY number LIMIT $3) AS page
		) AS sized WHERE earlier < $4
	) ORDER BY number`, connection, after, limit, pageBytes)
}
