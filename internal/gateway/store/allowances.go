package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Likeness says which calls are like one that waits: those of its action with the same path values.
type Likeness struct {
	Digest string                     `json:"digest"` // of those, the grant and the connection
	Grant  string                     `json:"grantId"`
	Path   map[string]json.RawMessage `json:"path"` // by the input's name
}

// An Allowance confirms, until it expires, the calls that are like one that was approved. It lifts nothing else.
type Allowance struct {
	ID         string    `json:"id,omitempty"` // with CreatedBy, set once it is stored
	Subject    string    `json:"subject"`
	Connection string    `json:"connection"`
	Action     string    `json:"action"`
	CreatedBy  string    `json:"createdBy,omitempty"`
	ExpiresAt  time.Time `json:"expiresAt"`
	Likeness
}

// A NoAllowanceError says why an approval cannot be widened to the calls that are like it.
type NoAllowanceError string

// Error implements error.
func (e NoAllowanceError) Error() string { return string(e) }

// Allowance returns what [Store.Allow] would add now for the given time, or a [NoAllowanceError].
func (a Approval) Allowance(span time.Duration) (Allowance, error) {
	switch {
	case a.Like != nil:
		expires := time.Now().Add(span).UTC().Truncate(time.Microsecond)
		return Allowance{Subject: a.Subject, Connection: a.Connection, Action: a.Action, ExpiresAt: expires, Likeness: *a.Like}, nil
	case a.Plan != nil:
		return Allowance{}, NoAllowanceError("each plan needs an approval of its own")
	case a.BrokenRules != "":
		return Allowance{}, NoAllowanceError("it waits because of a rule, which an allowance does not lift")
	case a.OverBudget != nil:
		return Allowance{}, NoAllowanceError("it waits because of a budget, which an allowance does not lift")
	}
	return Allowance{}, NoAllowanceError("it is not known as a call of one declared action")
}

// Allow approves a pending approval, adds its [Approval.Allowance] and audits both, or does nothing. It refuses as [Store.Decide] does.
func (s *Store) Allow(ctx context.Context, id string, by Operator, reason string, span time.Duration) (made Allowance, err error) {
	d := Decision{State: Approved, By: by, Reason: reason}
	if err := d.check(); err != nil {
		return made, err
	}
	err = s.write(ctx, func(t *tx) error {
		a, err := t.decide(id, d)
		if err != nil {
			return err
		} else if a.State != Pending { // or a repeated request would prolong it
			return TooLateError(a.State)
		}
		if made, err = a.Allowance(span); err != nil {
			return err
		}
		made.ID, made.CreatedBy = newID("alw"), by.Name
		if end := t.termsOf(a.Subject, a.Connection).ExpiresAt; !end.IsZero() && end.Before(made.ExpiresAt) {
			made.ExpiresAt = end
		}
		t.exec("INSERT INTO allowances VALUES ($1, $2, $3, $4, $5)", made.ID, made.Digest, made.Grant, made.ExpiresAt.UnixMicro(), []byte(ir.Marshal(made)))
		added := made.act("allowance.added")
		added.Approval, added.ExpiresAt = id, made.ExpiresAt
		t.audit(by, added)
		return nil
	})
	return made, err
}

func (a Allowance) act(event string) act {
	return act{Event: event, Subject: a.Subject, Connection: a.Connection, Action: a.Action, Grant: a.Grant, Allowance: a.ID}
}

const liveAllowance = "expires_at > $1 AND grant_id IN (SELECT id FROM grants WHERE revoked_at = 0)"

// Allowances returns those in force, the first to expire first.
func (s *Store) Allowances(ctx context.Context) ([]Allowance, error) {
	scan := func(row scanner, a *Allowance) error { return row.Scan(jsonColumn{a}) }
	return all(ctx, s, scan, "SELECT allowance FROM allowances WHERE "+liveAllowance+" ORDER BY expires_at", now())
}

// EndAllowance revokes one that is in force, from the next call on, and audits that.
func (s *Store) EndAllowance(ctx context.Context, id string, by Operator) error {
	return s.write(ctx, func(t *tx) error {
		var a Allowance
		if !isText(id) || !t.get(jsonColumn{&a}, "DELETE FROM allowances WHERE "+liveAllowance+" AND id = $2 RETURNING allowance", now(), id) {
			return ErrNotFound
		}
		t.audit(by, a.act("allowance.revoked"))
		return nil
	})
}

// allowanceFor returns the ID of an allowance that confirms the call, or [ErrNotApproved].
func (t *tx) allowanceFor(c Claim) (id string, _ error) {
	if c.Like == "" || !t.get(&id, "SELECT id FROM allowances WHERE "+liveAllowance+" AND digest = $2 LIMIT 1", now(), c.Like) {
		return "", ErrNotApproved
	}
	return id, nil
}
