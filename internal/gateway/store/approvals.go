package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A State is how far an approval has come.
type State string

// The states. Only an approval that is Pending or Approved can change.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Denied   State = "denied"
	Expired  State = "expired"
	Used     State = "used"
)

// An Approval is a question to the operator about one exact call, or one plan.
type Approval struct {
	ID        string    `json:"id"`
	Digest    string    `json:"-"` // of all that it is bound to
	Subject   string    `json:"subject"`
	State     State     `json:"state"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	DecidedAt time.Time `json:"decidedAt,omitzero"`
	DecidedBy string    `json:"decidedBy,omitempty"`
	Reason    string    `json:"reason,omitempty"` // that was given with the decision
	Request
}

// A Request is the call that an approval is about. That of a plan has only
// its first connection, its actions joined by commas, their strongest effect and Plan.
type Request struct {
	Connection  string            `json:"connection"`
	Action      string            `json:"action"`
	Summary     string            `json:"summary,omitempty"`
	Effect      ir.Effect         `json:"effect"`
	Method      string            `json:"method,omitempty"`
	URL         string            `json:"url,omitempty"`
	Input       json.RawMessage   `json:"input,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	Files       []File            `json:"files,omitempty"`
	Cursor      string            `json:"cursor,omitempty"`
	MaxItems    int               `json:"maxItems,omitempty"`    // if the later pages are asked for too
	BrokenRules string            `json:"brokenRules,omitempty"` // in words, if a rule is why it is asked
	OverBudget  *Overrun          `json:"overBudget,omitempty"`  // if a budget is why it is asked
	Like        *Likeness         `json:"like,omitempty"`        // if an allowance could confirm it
	Change      *plan.StepReview  `json:"change,omitempty"`      // a call's before and after, if that was read
	Plan        *PlanRequest      `json:"plan,omitempty"`
}

// A File is an upload of a [Request].
type File struct {
	Name        string `json:"name"`
	ContentType string `json:"contentType,omitempty"`
	Bytes       int64  `json:"bytes"`
	Digest      string `json:"digest"`
}

// MaxPending is how many of one subject's approvals may await a decision.
const MaxPending = 100

// ErrTooManyPending says that a subject has [MaxPending] approvals already.
var ErrTooManyPending = errors.New("too many approvals are pending")

// AskApproval returns the open approval of the call with the given digest, which it makes if there is none.
func (s *Store) AskApproval(ctx context.Context, subject, digest string, r Request, ttl time.Duration) (Approval, error) {
	var id string
	err := s.write(ctx, func(t *tx) (err error) {
		id, err = t.askApproval(subject, digest, r, ttl)
		return err
	})
	if err != nil {
		return Approval{}, err
	}
	return s.Approval(ctx, id)
}

func (t *tx) askApproval(subject, digest string, r Request, ttl time.Duration) (id string, _ error) {
	const open = "subject = $1 AND state IN ('pending', 'approved')"
	t.exec("UPDATE approvals SET state = 'expired' WHERE "+open+" AND digest = $2 AND expires_at <= $3", subject, digest, now())
	fresh, expires := newID("apr"), now()+ttl.Microseconds()
	if end := t.termsOf(subject, r.Connection).ExpiresAt; !end.IsZero() {
		expires = min(expires, end.UnixMicro())
	}
	t.get(&id, `INSERT INTO approvals (id, digest, subject, state, created_at, expires_at, request, connection) VALUES ($1, $2, $3, 'pending', $4, $5, $6, $7)
			ON CONFLICT (subject, digest) WHERE state IN ('pending', 'approved') DO UPDATE SET state = approvals.state RETURNING id`,
		fresh, digest, subject, now(), expires, []byte(ir.Marshal(r)), r.Connection)
	var pending int
	t.get(&pending, "SELECT COUNT(*) FROM approvals WHERE "+open+" AND state = 'pending' AND expires_at > $2", subject, now())
	if id == fresh && pending > MaxPending {
		return "", ErrTooManyPending
	}
	return id, nil
}

// expireApprovals expires the open approvals whose grant has been revoked.
func (t *tx) expireApprovals() {
	t.exec(`UPDATE approvals SET state = 'expired' WHERE state IN ('pending', 'approved') AND NOT EXISTS
		(SELECT 1 FROM grants WHERE grants.subject = approvals.subject AND grants.connection = approvals.connection AND revoked_at = 0)`)
}

const selectApprovals = "SELECT id, digest, subject, state, created_at, expires_at, decided_at, decided_by, reason, request FROM approvals "

func scanApproval(row scanner, a *Approval) error {
	err := row.Scan(&a.ID, &a.Digest, &a.Subject, &a.State, (*timestamp)(&a.CreatedAt), (*timestamp)(&a.ExpiresAt), (*timestamp)(&a.DecidedAt), &a.DecidedBy, &a.Reason, jsonColumn{&a.Request})
	if (a.State == Pending || a.State == Approved) && !a.ExpiresAt.After(time.Now()) {
		a.State = Expired
	}
	return err
}

// Approval returns the one with the given ID.
func (s *Store) Approval(ctx context.Context, id string) (Approval, error) {
	return one(ctx, s, scanApproval, selectApprovals+"WHERE id = $1", id)
}

// Approvals returns those that await a decision, or all that are kept, the oldest first.
func (s *Store) Approvals(ctx context.Context, decidedToo bool) ([]Approval, error) {
	return all(ctx, s, scanApproval, selectApprovals+"WHERE $1 OR state = 'pending' AND expires_at > $2 ORDER BY created_at", decidedToo, now())
}
