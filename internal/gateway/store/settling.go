package store

import (
	"context"

	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/ir"
)

// CheckApprover returns [ErrOwnCall] if the operator is one who may not approve a.
func (s *Store) CheckApprover(ctx context.Context, a Approval, by Operator) error {
	if !by.is(a.Subject) { // which spares a write
		return nil
	}
	return s.write(ctx, func(t *tx) error {
		if t.isOwnCall(a, by) {
			return ErrOwnCall
		}
		return nil
	})
}

// SettledBy returns the journal for [plan.Resolve], which audits what the operator says of a step in the transaction that records it.
func (p *HeldPlan) SettledBy(by Operator, a Approval) plan.Journal { return settling{p, by, a} }

type settling struct {
	*HeldPlan
	by       Operator
	approval Approval
}

func (s settling) Finish(ctx context.Context, e plan.Entry) error {
	return s.settle(ctx, "step.marked_done", e.Step, "UPDATE plan_steps SET entry = $3 WHERE plan_id = $1 AND step = $2", s.ID, e.Step, []byte(ir.Marshal(e)))
}

func (s settling) Release(ctx context.Context, step int) error {
	return s.settle(ctx, "step.released", step, "DELETE FROM plan_steps WHERE plan_id = $1 AND step = $2", s.ID, step)
}

func (s settling) settle(ctx context.Context, event string, step int, statement string, args ...any) error {
	return s.change(ctx, func(t *tx) error {
		t.exec(statement, args...)
		settled := s.approval.act(event, "")
		settled.Step = step
		t.audit(s.by, settled)
		return nil
	})
}
