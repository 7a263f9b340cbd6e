package store

import (
	"context"
	"errors"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/ir"
)

// planTables is the migration that adds plans.
const planTables = `
CREATE TABLE plans (
	id          TEXT PRIMARY KEY,
	subject     TEXT NOT NULL,
	open_key    TEXT NOT NULL,
	approval_id TEXT NOT NULL DEFAULT '',
	stale_step  BIGINT NOT NULL DEFAULT 0,
	holder      TEXT NOT NULL DEFAULT '',
	held_until  BIGINT NOT NULL DEFAULT 0,
	used_at     BIGINT NOT NULL,
	plan        {bytes} NOT NULL
);
CREATE UNIQUE INDEX open_plans ON plans (subject, open_key) WHERE open_key <> '';
CREATE TABLE plan_steps (
	plan_id    TEXT NOT NULL,
	step       BIGINT NOT NULL,
	entry      {bytes} NOT NULL,
	written_at BIGINT NOT NULL,
	PRIMARY KEY (plan_id, step)
);
`

// A PlanRequest is the plan that an approval is about, as the gateway worked it out.
type PlanRequest struct {
	ID          string       `json:"id"`
	Connections []string     `json:"connections"`
	Review      *plan.Review `json:"review"`
}

// AddPlan keeps a subject's plan under its ID, unless it is kept already. If key is not empty
// and the subject has a plan with that key which has not been closed, it returns the ID of that one instead.
func (s *Store) AddPlan(ctx context.Context, subject, key string, p *plan.Plan) (id string, err error) {
	conflict := "(subject, open_key) WHERE open_key <> ''"
	if key == "" {
		conflict = "(id)"
	}
	err = s.write(ctx, func(t *tx) error {
		t.get(&id, "INSERT INTO plans (id, subject, open_key, used_at, plan) VALUES ($1, $2, $3, $4, $5) ON CONFLICT "+conflict+
			" DO UPDATE SET used_at = $4 RETURNING id", p.ID, subject, key, now(), []byte(ir.Marshal(p)))
		return nil
	})
	return id, err
}

// A HeldPlan is a plan that no one else has, until it is let go or its hold is not renewed. It is the
// plan's [plan.Journal]. That a step is sent once does not rest on the hold: the step's row sees to that.
type HeldPlan struct {
	ID        string
	Text      []byte // the JSON of a [plan.Plan]
	Approval  string // the ID of its latest approval, or ""
	StaleStep int    // the step before which it last stopped as stale, under that approval

	store  *Store
	holder string
}

// ErrHeld says that someone else has the plan.
var ErrHeld = errors.New("the plan is being applied")

// HoldPlan takes the subject's plan with the given ID. The holder calls [HeldPlan.Renew] every [Heartbeat].
func (s *Store) HoldPlan(ctx context.Context, subject, id string) (*HeldPlan, error) {
	p := &HeldPlan{ID: id, store: s, holder: newID("hold")}
	// Those who wait look first, and so leave the one writer of SQLite to the holder.
	until, err := one(ctx, s, scanValue[int64], "SELECT held_until FROM plans WHERE id = $1 AND subject = $2", id, subject)
	if err != nil {
		return nil, err
	} else if until > now() {
		return nil, ErrHeld
	}
	return p, s.write(ctx, func(t *tx) error {
		const take = "UPDATE plans SET holder = $1, held_until = $2, used_at = $3 WHERE id = $4 AND held_until <= $3 RETURNING plan"
		if !t.get(&p.Text, take, p.holder, now()+deadAfter.Microseconds(), now(), id) {
			return ErrHeld
		}
		t.get(&p.Approval, "SELECT approval_id FROM plans WHERE id = $1", id)
		t.get(&p.StaleStep, "SELECT stale_step FROM plans WHERE id = $1", id)
		return nil
	})
}

// Renew extends the hold.
func (p *HeldPlan) Renew(ctx context.Context) error {
	return p.holdUntil(ctx, now()+deadAfter.Microseconds())
}

// LetGo ends the hold. If it fails, the hold soon ends by itself.
func (p *HeldPlan) LetGo(ctx context.Context) error { return p.holdUntil(ctx, 0) }

func (p *HeldPlan) holdUntil(ctx context.Context, until int64) error {
	_, err := p.store.exec(ctx, "UPDATE plans SET held_until = $1 WHERE id = $2 AND holder = $3", until, p.ID, p.holder)
	return err
}

// change is a write that only the holder can make.
func (p *HeldPlan) change(ctx context.Context, change func(*tx) error) error {
	return p.store.write(ctx, func(t *tx) error {
		if t.exec("UPDATE plans SET used_at = $1 WHERE id = $2 AND holder = $3", now(), p.ID, p.holder) == 0 {
			return ErrHeld
		}
		return change(t)
	})
}

func (t *tx) endApproval(id string, state State) {
	t.exec("UPDATE approvals SET state = $1 WHERE id = $2 AND state IN ('pending', 'approved')", string(state), id)
}

// Ask is [Store.AskApproval] for the plan. Any earlier approval of it expires.
func (p *HeldPlan) Ask(ctx context.Context, subject, digest string, r Request, ttl time.Duration) (Approval, error) {
	var id string
	err := p.change(ctx, func(t *tx) (err error) {
		t.endApproval(p.Approval, Expired)
		id, err = t.askApproval(subject, digest, r, ttl)
		t.exec("UPDATE plans SET approval_id = $1, stale_step = 0 WHERE id = $2", id, p.ID)
		return err
	})
	if err != nil {
		return Approval{}, err
	}
	p.Approval, p.StaleStep = id, 0
	return p.store.Approval(ctx, id)
}

// SetStale records the step before which the plan has stopped as stale.
func (p *HeldPlan) SetStale(ctx context.Context, step int) error {
	return p.change(ctx, func(t *tx) error {
		t.exec("UPDATE plans SET stale_step = $1 WHERE id = $2", step, p.ID)
		return nil
	})
}

// Close spends the approval of a plan that is finished or denied. From then on the same steps make a new plan.
func (p *HeldPlan) Close(ctx context.Context) error {
	return p.change(ctx, func(t *tx) error {
		t.endApproval(p.Approval, Used)
		t.exec("UPDATE plans SET open_key = '' WHERE id = $1", p.ID)
		return nil
	})
}

// DropUnasked deletes a plan that was added with a key, if nobody was ever asked about it. It reports whether it did.
func (p *HeldPlan) DropUnasked(ctx context.Context) (bool, error) {
	n, err := p.store.exec(ctx, "DELETE FROM plans WHERE id = $1 AND holder = $2 AND approval_id = '' AND open_key <> ''", p.ID, p.holder)
	return n > 0, err
}

// Entries implements [plan.Journal].
func (p *HeldPlan) Entries(ctx context.Context) ([]plan.Entry, error) {
	scan := func(row scanner, e *plan.Entry) error { return row.Scan(jsonColumn{e}) }
	return all(ctx, p.store, scan, "SELECT entry FROM plan_steps WHERE plan_id = $1 ORDER BY step", p.ID)
}

// Claim implements [plan.Journal]. It fails with [ErrNotApproved] unless the plan's approval is in force at that moment.
func (p *HeldPlan) Claim(ctx context.Context, e plan.Entry) (claimed bool, err error) {
	err = p.change(ctx, func(t *tx) error {
		// Writing the row makes a denial at the same moment take its turn.
		if t.exec("UPDATE approvals SET state = state WHERE id = $1 AND state = 'approved' AND expires_at > $2", p.Approval, now()) == 0 {
			return ErrNotApproved
		}
		claimed = t.exec("INSERT INTO plan_steps VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", p.ID, e.Step, []byte(ir.Marshal(e)), now()) == 1
		return nil
	})
	return claimed && err == nil, err
}

// Finish implements [plan.Journal]. It needs no hold: what has happened is worth recording by one who has lost that.
func (p *HeldPlan) Finish(ctx context.Context, e plan.Entry) error {
	_, err := p.store.exec(ctx, "INSERT INTO plan_steps VALUES ($1, $2, $3, $4) ON CONFLICT (plan_id, step) DO UPDATE SET entry = $3", p.ID, e.Step, []byte(ir.Marshal(e)), now())
	return err
}

// Release implements [plan.Journal].
func (p *HeldPlan) Release(ctx context.Context, step int) error {
	return p.change(ctx, func(t *tx) error {
		t.exec("DELETE FROM plan_steps WHERE plan_id = $1 AND step = $2", p.ID, step)
		return nil
	})
}

// A PlanProgress says how far a plan has come.
type PlanProgress struct {
	Done    int `json:"done"`              // steps 1 to Done
	Unknown int `json:"unknown,omitempty"` // the step that is under way, or whose outcome is not known
}

// PlanProgress returns that of the plan with the given ID.
func (s *Store) PlanProgress(ctx context.Context, id string) (PlanProgress, error) {
	scan := func(row scanner, e *plan.Entry) error { return row.Scan(jsonColumn{e}) }
	switch last, err := one(ctx, s, scan, "SELECT entry FROM plan_steps WHERE plan_id = $1 ORDER BY step DESC LIMIT 1", id); {
	case errors.Is(err, ErrNotFound):
		return PlanProgress{}, nil
	case err != nil || last.Done:
		return PlanProgress{Done: last.Step}, err
	default:
		return PlanProgress{last.Step - 1, last.Step}, nil
	}
}
