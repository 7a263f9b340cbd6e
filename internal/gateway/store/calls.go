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
	Like          string // the digest that an allowance must have, if one will do

	Grant      string
	Rate       Rate
	Connection string
	Charges    []Charge // it needs approval unless they fit

	// Line is written ahead, so that a crash in mid-call leaves a trace. It is given what has let the call be sent.
	Line func(Ticket) Line
}

// A Ticket says that a call may be sent.
type Ticket struct {
	Approval  string
	Allowance string
	Refund    []Charge // those of its charges that [Store.Finish] is to take back

	key     string
	line    int64
	payer   Payer
	spentAt int64
}

// The reasons for which [Store.Begin] refuses, besides a [RateError]. An [*Overrun] is one kind of the last.
var (
	ErrKeyTaken    = errors.New("the idempotency key has been used")
	ErrRemoved     = errors.New("the connection has been removed")
	ErrNotApproved = errors.New("the call has no approval that can be used")
)

// A RateError says how long it is until a grant allows another call.
type RateError time.Duration

// Error implements error.
func (RateError) Error() string { return "the grant's rate is used up" }

// Begin takes the key, spends the charges, uses the approval, counts the call and writes the line: all of that, or nothing.
func (s *Store) Begin(ctx context.Context, c Claim) (Ticket, error) {
	ticket := Ticket{key: c.Key, payer: Payer{c.Subject, c.Connection}, spentAt: now()}
	if c.Key == "" && !c.NeedsApproval && c.Rate.Calls == 0 && c.Line == nil && len(c.Charges) == 0 {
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
		if err := t.admit(c, &ticket); err != nil {
			return err
		}
		if err := t.count(c.Grant, c.Rate); err != nil || c.Line == nil {
			return err
		}
		l := c.Line(ticket)
		t.get(&ticket.line, insertLine+" RETURNING number", now(), l.Subject, l.Connection, l.JSON)
		return nil
	})
	if err != nil {
		return Ticket{}, err // with the key, Finish would free it under the call that has it
	}
	return ticket, nil
}

// admit spends the call's charges, and finds what confirms it if it needs that.
func (t *tx) admit(c Claim, ticket *Ticket) (err error) {
	const use = `UPDATE approvals SET state = 'used' WHERE subject = $1 AND digest = $2 AND ($3 OR id = $4)
		AND state IN ('pending', 'approved') AND state = 'approved' AND expires_at > $5 RETURNING id`
	over := t.spend(ticket.payer, c.Charges, ticket.spentAt)
	switch {
	case !c.NeedsApproval && len(c.Charges) == 0:
		return nil
	case t.get(&ticket.Approval, use, c.Subject, c.Binding, c.AnyApproval, c.Approval, now()): // also if it fits by now, or the approval would serve twice
		return nil
	case over != nil:
		return over
	case c.NeedsApproval:
		if ticket.Allowance, err = t.allowanceFor(c); err != nil {
			return err
		}
	}
	return t.withdrawQuestion(c)
}

// withdrawQuestion ends the pending approval of a call that no longer needs it. It fails
// with [ErrNotApproved] if the call names one that was denied or used, or has a denial to be told of.
func (t *tx) withdrawQuestion(c Claim) error {
	const answered = "SELECT id FROM approvals WHERE id = $1 AND subject = $2 AND digest = $3 AND state IN ('denied', 'used')"
	if c.Approval != "" && t.get(new(string), answered, c.Approval, c.Subject, c.Binding) ||
		c.Approval == "" && t.get(new(string), "SELECT id FROM approvals WHERE "+untoldDenial+" LIMIT 1", c.Subject, c.Binding, now(), c.AnyApproval) {
		return ErrNotApproved
	}
	t.exec("UPDATE approvals SET state = 'used' WHERE subject = $1 AND digest = $2 AND state IN ('pending', 'approved')", c.Subject, c.Binding)
	return nil
}

// count keeps, for each grant, the time at which it will have regained all its calls.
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
	if ticket.key == "" && ticket.line == 0 && len(ticket.Refund) == 0 {
		return s.Audit(ctx, line)
	}
	return s.write(ctx, func(t *tx) error {
		switch {
		case ticket.key != "" && sealed != nil:
			t.exec("UPDATE keyed_calls SET sealed = $1 WHERE scoped_key = $2", sealed, ticket.key)
		case ticket.key != "":
			t.exec("DELETE FROM keyed_calls WHERE scoped_key = $1", ticket.key)
		}
		t.refund(ticket.payer, ticket.Refund, ticket.spentAt)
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
		FROM keyed_calls WHERE scoped_key = $3`, now(), now()-deadAfter.Microseconds(), key)
}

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
	ctx, cancel := context.WithTimeout(context.Background(), operationTimeout)
	defer cancel()
	_, err := s.writes.ExecContext(ctx, `INSERT INTO audit (written_at, subject, connection, line)
		SELECT $1::bigint, lines.* FROM set_config('synchronous_commit', 'on', true), unnest($2::text[], $3::text[], $4::text[]) AS lines`,
		now(), subjects, connections, texts)
	return err
}
