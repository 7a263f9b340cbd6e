package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An Operator is the person who decides.
type Operator struct {
	Name    string   // as the records show it
	Aliases []string // other names of the same person, under which they may be a grant's subject
}

func (o Operator) is(subject string) bool {
	same := func(name string) bool { return strings.EqualFold(name, subject) }
	return same(o.Name) || slices.ContainsFunc(o.Aliases, same)
}

// A Decision answers an approval.
type Decision struct {
	State  State // Approved or Denied
	By     Operator
	Reason string // which the subject is told
}

// MaxReason is how many characters a reason may have.
const MaxReason = 1000

// The reasons for which a decision is refused, besides [ErrNotFound] and a [TooLateError].
var (
	ErrOwnCall   = errors.New("its grant demands that someone other than its subject approves")
	ErrBadReason = fmt.Errorf("a reason is text of up to %d characters", MaxReason)
)

// A TooLateError is the state of an approval that a decision cannot change.
type TooLateError State

// Error implements error.
func (e TooLateError) Error() string { return "it is " + string(e) }

// Decide approves or denies a pending approval, or denies one that is approved and unused, and audits that.
// Repeating a decision changes nothing. It returns the approval as it then is.
func (s *Store) Decide(ctx context.Context, id string, d Decision) (Approval, error) {
	refusals, err := s.DecideAll(ctx, []string{id}, d)
	if err != nil {
		return Approval{}, err
	} else if refusals[id] != nil {
		return Approval{}, refusals[id]
	}
	return s.Approval(ctx, id)
}

// DecideAll is [Store.Decide] for several, in one transaction. It decides those that it can, and says why not for each other ID.
func (s *Store) DecideAll(ctx context.Context, ids []string, d Decision) (refusals map[string]error, err error) {
	refusals = map[string]error{}
	if err := d.check(); err != nil {
		return nil, err
	}
	err = s.write(ctx, func(t *tx) error {
		for _, id := range slices.Sorted(slices.Values(ids)) { // so that two operators lock them in the same order
			if _, refusal := t.decide(id, d); refusal != nil {
				refusals[id] = refusal
			}
		}
		return nil
	})
	return refusals, err
}

func (d Decision) check() error {
	if d.State != Approved && d.State != Denied {
		return fmt.Errorf("%q is not a decision", d.State)
	} else if !isText(d.Reason) || utf8.RuneCountInString(d.Reason) > MaxReason {
		return ErrBadReason
	}
	return nil
}

// isText reports whether PostgreSQL can hold it.
func isText(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

func (t *tx) decide(id string, d Decision) (a Approval, _ error) {
	if !isText(id) || t.exec("UPDATE approvals SET state = state WHERE id = $1", id) == 0 { // which locks the row
		return a, ErrNotFound
	}
	t.row(func(row scanner) error { return scanApproval(row, &a) }, selectApprovals+"WHERE id = $1", id)
	switch {
	case d.State == Approved && t.isOwnCall(a, d.By):
		return a, ErrOwnCall
	case a.State == d.State, a.State == Used && d.State == Approved:
		return a, nil
	case a.State != Pending && a.State != Approved:
		return a, TooLateError(a.State)
	}
	t.exec("UPDATE approvals SET state = $1, decided_by = $2, decided_at = $3, reason = $4 WHERE id = $5", string(d.State), d.By.Name, now(), strings.TrimSpace(d.Reason), id)
	t.audit(d.By, a.act("approval."+string(d.State), strings.TrimSpace(d.Reason)))
	return a, nil
}

// isOwnCall reports whether by is the approval's subject, under a grant that demands someone else.
func (t *tx) isOwnCall(a Approval, by Operator) bool {
	connections := []string{a.Connection}
	if a.Plan != nil {
		connections = a.Plan.Connections
	}
	return by.is(a.Subject) && slices.ContainsFunc(connections, func(name string) bool { return t.termsOf(a.Subject, name).SecondApprover })
}

// UntoldDenial returns the latest denial of the call with the given digest that the subject
// has not been told of. One that has no reason counts only with bareToo.
func (s *Store) UntoldDenial(ctx context.Context, subject, digest string, bareToo bool) (Approval, error) {
	return one(ctx, s, scanApproval, selectApprovals+"WHERE "+untoldDenial+" ORDER BY decided_at DESC LIMIT 1", subject, digest, now(), bareToo)
}

const untoldDenial = "subject = $1 AND digest = $2 AND state = 'denied' AND NOT told AND expires_at > $3 AND (reason <> '' OR $4)"

// MarkTold records that the subject knows that the call was denied, so that making it again asks again.
func (s *Store) MarkTold(ctx context.Context, a Approval) error {
	_, err := s.exec(ctx, "UPDATE approvals SET told = TRUE WHERE subject = $1 AND digest = $2 AND state = 'denied' AND NOT told", a.Subject, a.Digest)
	return err
}

// PendingIDs returns the IDs of the approvals that await a decision, the oldest first.
func (s *Store) PendingIDs(ctx context.Context) ([]string, error) {
	return all(ctx, s, scanValue[string], "SELECT id FROM approvals WHERE state IN ('pending', 'approved') AND state = 'pending' AND expires_at > $1 ORDER BY created_at", now())
}

// An act is what an operator did, as its line of the audit log has it.
type act struct {
	Event      string    `json:"event"`
	Subject    string    `json:"subject"`
	Connection string    `json:"connection"`
	Action     string    `json:"action_id"`
	Grant      string    `json:"grant_id,omitempty"`
	Approval   string    `json:"approval_id,omitempty"`
	Allowance  string    `json:"allowance_id,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Cursor     int64     `json:"cursor,string,omitempty"`
	Step       int       `json:"step,omitempty"`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
}

func (a Approval) act(event, reason string) act {
	return act{Event: event, Subject: a.Subject, Connection: a.Connection, Action: a.Action, Approval: a.ID, Reason: reason}
}

func (t *tx) audit(by Operator, a act) {
	line := ir.Marshal(struct {
		Timestamp time.Time `json:"timestamp"`
		Principal string    `json:"principal_id"`
		Kind      string    `json:"principal_kind"`
		Outcome   Outcome   `json:"outcome"`
		act
	}{time.Now().UTC().Truncate(time.Microsecond), by.Name, "gateway-operator", Decided, a})
	t.exec(insertLine, now(), a.Subject, a.Connection, string(line))
}
