package store

import (
	"context"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
)

const deliveryTables = `
CREATE TABLE pushes (
	grant_id   TEXT PRIMARY KEY,
	connection TEXT NOT NULL,
	ends_at    BIGINT NOT NULL,
	refs       {bytes} NOT NULL,
	sealed     {bytes} NOT NULL,
	pushed     BIGINT NOT NULL,
	place      TEXT NOT NULL UNIQUE,
	holder     TEXT NOT NULL DEFAULT '',
	due_at     BIGINT NOT NULL DEFAULT 0,
	failures   BIGINT NOT NULL DEFAULT 0,
	problem    TEXT NOT NULL DEFAULT ''
);
CREATE TABLE notices (
	target      TEXT NOT NULL,
	approval_id TEXT NOT NULL,
	due_at      BIGINT NOT NULL,
	attempts    BIGINT NOT NULL,
	PRIMARY KEY (target, approval_id)
);
CREATE TABLE notice_secret (place TEXT PRIMARY KEY, sealed {bytes} NOT NULL);
CREATE TABLE console_url (only_row BIGINT PRIMARY KEY, url TEXT NOT NULL);
`

// A Push says that a grant's events are sent to the operator's URL.
type Push struct {
	To         string   `json:"to"` // the URL's origin, or the reference that holds it
	References []string `json:"-"`  // to its secrets
	Sealed     []byte   `json:"-"`  // its endpoint, for [PushPlace]; only [Store.AddGrant] reads these two
}

// PushPlace returns the place for which the endpoint of a subject's push is sealed.
func PushPlace(subject, connection string) string { return "push of " + connection + " to " + subject }

// livePush holds of a row whose grant is in force at the time $1.
const livePush = "(ends_at = 0 OR ends_at > $1) AND grant_id IN (SELECT id FROM grants WHERE revoked_at = 0)"

// startPush goes on where the push of the replaced grant had got to, or else starts with the next event.
func (t *tx) startPush(g *Grant, replaced string) {
	var pushed, ends int64
	place := PushPlace(g.Subject, g.Connection)
	if !t.get(&pushed, "DELETE FROM pushes WHERE grant_id = $1 AND (ends_at = 0 OR ends_at > $2) RETURNING pushed", replaced, now()) {
		t.get(&pushed, "SELECT last_event FROM connections WHERE name = $1", g.Connection)
	}
	t.exec("DELETE FROM pushes WHERE place = $1", place)
	if !g.ExpiresAt.IsZero() {
		ends = g.ExpiresAt.UnixMicro()
	}
	if g.Push != nil {
		t.exec("INSERT INTO pushes (grant_id, connection, ends_at, refs, sealed, pushed, place) VALUES ($1, $2, $3, $4, $5, $6, $7)",
			g.ID, g.Connection, ends, []byte(ir.Marshal(g.Push.References)), g.Push.Sealed, pushed, place)
	}
}

// A PushState says how far a push has come.
type PushState struct {
	Grant      string    `json:"-"`
	References []string  `json:"-"`
	Sealed     []byte    `json:"-"`
	Cursor     int64     `json:"cursor,string"` // of the last event that was taken or passed over
	Behind     int64     `json:"behind"`        // how many later events there are, of any type
	Failures   int       `json:"failures,omitempty"`
	Problem    string    `json:"problem,omitempty"`
	RetryAt    time.Time `json:"retryAt,omitzero"`
}

const pushColumns = "grant_id, refs, sealed, pushed, (SELECT last_event FROM connections WHERE name = pushes.connection) - pushed, failures, problem, due_at"

func scanPush(row scanner, p *PushState) error {
	return row.Scan(&p.Grant, jsonColumn{&p.References}, &p.Sealed, &p.Cursor, &p.Behind, &p.Failures, &p.Problem, (*timestamp)(&p.RetryAt))
}

// Pushes returns those of the grants in force.
func (s *Store) Pushes(ctx context.Context) ([]PushState, error) {
	return all(ctx, s, scanPush, "SELECT "+pushColumns+" FROM pushes WHERE "+livePush, now())
}

// duePush holds of a row that the replica $2 may work on now. Replicas that were seen after $3 are alive.
const duePush = livePush + ` AND due_at <= $1 AND pushed < (SELECT last_event FROM connections WHERE name = pushes.connection)
	AND holder NOT IN (SELECT id FROM replicas WHERE id <> $2 AND seen_at > $3)`

// DuePushes returns the grants that have events to push, and that no other live replica holds.
func (s *Store) DuePushes(ctx context.Context, replica string) ([]string, error) {
	return all(ctx, s, scanValue[string], "SELECT grant_id FROM pushes WHERE "+duePush, now(), replica, now()-deadAfter.Microseconds())
}

// HoldPush leases a push that is due to a replica, until its heartbeat stops or it fails. Otherwise it returns nil.
func (s *Store) HoldPush(ctx context.Context, grant, replica string) (held *PushState, err error) {
	err = s.write(ctx, func(t *tx) error {
		var p PushState
		// Locked first, since PostgreSQL would not read the replicas again after waiting for the row.
		t.exec("UPDATE pushes SET holder = holder WHERE grant_id = $1", grant)
		if t.exec("UPDATE pushes SET holder = $2 WHERE "+duePush+" AND grant_id = $4", now(), replica, now()-deadAfter.Microseconds(), grant) > 0 &&
			t.row(func(row scanner) error { return scanPush(row, &p) }, "SELECT "+pushColumns+" FROM pushes WHERE grant_id = $1", grant) {
			held = &p
		}
		return nil
	})
	return held, err
}

// AdvancePush moves the cursor, and reports whether the replica still holds the push of a grant in force.
func (s *Store) AdvancePush(ctx context.Context, grant, replica string, cursor int64) (held bool, err error) {
	n, err := s.exec(ctx, "UPDATE pushes SET pushed = $4, failures = 0, problem = '', due_at = 0 WHERE "+livePush+" AND grant_id = $2 AND holder = $3 AND pushed <= $4",
		now(), grant, replica, cursor)
	return n > 0, err
}

// FailPush ends the lease, so that any replica may try again after a while.
func (s *Store) FailPush(ctx context.Context, grant, replica, problem string, wait time.Duration) error {
	_, err := s.exec(ctx, "UPDATE pushes SET holder = '', failures = failures + 1, problem = $3, due_at = $4 WHERE grant_id = $1 AND holder = $2",
		grant, replica, problem, now()+wait.Microseconds())
	return err
}

// SkipPush passes over the event that a grant's push is failing at, audits that, and returns its number.
// It fails with [ErrNotFound] unless the last attempt failed, so repeating it loses no event that has not been tried.
func (s *Store) SkipPush(ctx context.Context, g *Grant, by Operator) (cursor int64, err error) {
	err = s.write(ctx, func(t *tx) error {
		const skip = "UPDATE pushes SET pushed = pushed + 1, holder = '', failures = 0, problem = '', due_at = 0 WHERE "
		if !t.get(&cursor, skip+livePush+" AND grant_id = $2 AND failures > 0 RETURNING pushed", now(), g.ID) {
			return ErrNotFound
		}
		t.audit(by, act{Event: "push.skipped", Subject: g.Subject, Connection: g.Connection, Grant: g.ID, Cursor: cursor})
		return nil
	})
	return cursor, err
}

// A notice is due when no attempt is under way or waited for. One that was taken is never due again.
const never = int64(1) << 62

// DueNotices returns the IDs of the waiting approvals of which a target is still to be told, the oldest first.
func (s *Store) DueNotices(ctx context.Context, target string) ([]string, error) {
	return all(ctx, s, scanValue[string], `SELECT id FROM approvals WHERE state IN ('pending', 'approved') AND state = 'pending' AND expires_at > $2
		AND NOT EXISTS (SELECT 1 FROM notices WHERE target = $1 AND approval_id = approvals.id AND due_at > $2) ORDER BY created_at`, target, now())
}

// HoldNotice leases a notice that is due, and returns the number of this attempt, or 0 if another process has it.
func (s *Store) HoldNotice(ctx context.Context, target, approval string, lease time.Duration) (attempt int, err error) {
	err = s.write(ctx, func(t *tx) error {
		t.get(&attempt, `INSERT INTO notices VALUES ($1, $2, $4, 1) ON CONFLICT (target, approval_id)
			DO UPDATE SET due_at = $4, attempts = notices.attempts + 1 WHERE notices.due_at <= $3 RETURNING attempts`, target, approval, now(), now()+lease.Microseconds())
		return nil
	})
	return attempt, err
}

// EndNotice records that the target has taken a notice.
func (s *Store) EndNotice(ctx context.Context, target, approval string) error {
	return s.setNoticeDue(ctx, target, approval, never)
}

// PutOffNotice makes a notice due after a while.
func (s *Store) PutOffNotice(ctx context.Context, target, approval string, wait time.Duration) error {
	return s.setNoticeDue(ctx, target, approval, now()+wait.Microseconds())
}

func (s *Store) setNoticeDue(ctx context.Context, target, approval string, due int64) error {
	_, err := s.exec(ctx, "UPDATE notices SET due_at = $3 WHERE target = $1 AND approval_id = $2 AND due_at < $4", target, approval, due, never)
	return err
}

// NoticeSecretPlace is the place for which the gateway's own secret for notifications is sealed.
const NoticeSecretPlace = "secret of notifications"

// NoticeSecret returns that secret, sealed. It keeps fresh if there is none, or with renew in any case.
func (s *Store) NoticeSecret(ctx context.Context, fresh []byte, renew bool) (sealed []byte, err error) {
	err = s.write(ctx, func(t *tx) error {
		t.exec("INSERT INTO notice_secret VALUES ($1, $2) ON CONFLICT (place) DO UPDATE SET sealed = $2 WHERE $3", NoticeSecretPlace, fresh, renew)
		t.get(&sealed, "SELECT sealed FROM notice_secret")
		return nil
	})
	return sealed, err
}

// SetConsoleURL records where the console that started last is reached.
func (s *Store) SetConsoleURL(ctx context.Context, url string) error {
	_, err := s.exec(ctx, "INSERT INTO console_url VALUES (1, $1) ON CONFLICT (only_row) DO UPDATE SET url = $1", url)
	return err
}

// ConsoleURL returns "" if no console has ever started.
func (s *Store) ConsoleURL(ctx context.Context) (string, error) {
	return one(ctx, s, scanValue[string], "SELECT COALESCE(MAX(url), '') FROM console_url")
}
