package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// journal is a held plan whose errors are for a caller.
type journal struct{ held *store.HeldPlan }

func (j journal) Entries(ctx context.Context) ([]plan.Entry, error) {
	entries, err := j.held.Entries(context.WithoutCancel(ctx))
	return entries, ofStore(err)
}

func (j journal) Claim(ctx context.Context, e plan.Entry) (bool, error) {
	claimed, err := j.held.Claim(ctx, e)
	return claimed, ofStore(err)
}

func (j journal) Finish(ctx context.Context, e plan.Entry) error {
	return ofStore(j.held.Finish(ctx, e))
}

func (j journal) Release(ctx context.Context, step int) error {
	return ofStore(j.held.Release(ctx, step))
}

// A planRun is one request's turn at a plan.
type planRun struct {
	g      *Gateway
	who    *caller
	held   *store.HeldPlan
	status *mcp.PlanStatus
	steps  []plan.Step
	*checkedPlan
}

// advance takes the plan as far as its approval lets it.
func (r *planRun) advance(ctx context.Context) error {
	p := new(plan.Plan)
	err := json.Unmarshal(r.held.Text, p) // the gateway wrote it, so an undo's Left can be trusted
	if err != nil {
		return unavailable(err)
	}
	r.steps = p.Steps
	if r.checkedPlan, err = r.g.check(ctx, p); err != nil {
		return err
	}
	a, err := r.g.approvalOf(ctx, r.who, r.held.Approval)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return unavailable(err)
	}
	done, stuck := r.Progress(ctx, journal{r.held})
	switch {
	case a.State == store.Denied && done < r.Len():
		_ = r.send(ctx, plan.Approval{}) // which sends nothing, and says how far it came
		if err := r.held.Close(ctx); err != nil {
			return ofStore(err)
		}
		return agent.Errorf(tangram.CodePolicyDenied, "the plan: not sent: the operator denied it, with %d of %d steps done%s", done, r.Len(), reasonOf(a))
	case stuck != nil, done == r.Len():
		return r.send(ctx, plan.Approval{})
	case a.Digest != r.binding, a.State != store.Pending && a.State != store.Approved:
		return r.ask(ctx)
	case a.State == store.Pending:
		return r.waiting(a)
	}
	r.backend.approve(a)
	err = r.send(ctx, plan.Approval{Shown: a.Plan.Review, Approved: true})
	if code := tangram.CodeOf(err); code == plan.CodeStale || code == tangram.CodeConfirmationRequired {
		return r.outdated(ctx, agent.ErrorOf(err))
	}
	return err
}

// send applies the plan, and keeps the one that undoes it.
func (r *planRun) send(ctx context.Context, approval plan.Approval) error {
	outcome, err := r.Apply(ctx, journal{r.held}, approval)
	r.status.Outcome = outcome
	var lost error
	if outcome.Undo != nil {
		r.status.UndoID, lost = r.g.store.AddPlan(ctx, r.who.Subject, "", outcome.Undo)
	}
	if err == nil && lost == nil {
		lost = r.held.Close(ctx)
	}
	if err == nil && lost != nil {
		e := agent.ErrorOf(unavailable(lost))
		e.Message = "every step is done, but the store cannot be written; " + mcp.ApplyHint(r.held.ID) + " sends nothing, and gives the undo plan"
		return e
	} else if err == nil {
		return nil
	}
	e := agent.ErrorOf(err)
	if e.MayHaveHappened {
		e.Message += "; the gateway's operator can then settle it with `tangram-gateway approval settle " + r.held.Approval + "`, after which " + mcp.ApplyHint(r.held.ID) + " goes on"
	} else {
		e.Message += "; " + mcp.ApplyHint(r.held.ID) + " goes on from there"
	}
	return e
}

// outdated handles a step that is no longer as it was approved. The approval stands for one more
// try, in case the change is put back. After that the operator is shown the rest as it is now.
func (r *planRun) outdated(ctx context.Context, e *agent.Error) error {
	if a, err := r.g.approvalOf(ctx, r.who, r.held.Approval); err != nil || a.State != store.Approved {
		return e // the next request finds out whether it was denied
	}
	if step := r.status.StoppedAt; r.held.StaleStep != step {
		if err := r.held.SetStale(ctx, step); err != nil {
			return ofStore(err)
		}
		e.Message += ", and asks for a new approval if this is still so"
		return e
	}
	asked := agent.ErrorOf(r.ask(ctx))
	if asked.Approval == "" {
		return asked
	}
	e.Approval = asked.Approval
	e.Message += ", once the operator has approved it as it is now, with `tangram-gateway approval approve " + asked.Approval + "`"
	return e
}

// maxReviewBytes bounds what is stored of a plan with the values that it replaces.
const maxReviewBytes = 8 * maxApprovalBytes

// ask always returns an error, which has the approval if that could be asked for.
func (r *planRun) ask(ctx context.Context) error {
	review, err := r.Review(ctx, journal{r.held})
	if err != nil {
		return err
	}
	if len(ir.Marshal(review)) > maxReviewBytes {
		return agent.Errorf(tangram.CodeInvalidInput, "not sent: with the values that it replaces, a plan that a person must approve has at most %d bytes; split it", maxReviewBytes)
	}
	request := store.Request{Connection: r.connections[0], Plan: &store.PlanRequest{ID: r.held.ID, Connections: r.connections, Review: review}}
	var refs []string
	for _, action := range review.Actions {
		refs = append(refs, action.Ref)
		if request.Effect == "" || action.Effect.StrongerThan(request.Effect) {
			request.Effect = action.Effect
		}
	}
	request.Action = strings.Join(refs, ", ")
	if request.OverBudget, err = r.overrunOf(ctx, review.Done); err != nil {
		return err
	}
	a, err := r.held.Ask(ctx, r.who.Subject, r.binding, request, r.g.opts.ApprovalTTL)
	if err != nil {
		return ofStore(err)
	}
	return r.waiting(a)
}

func (r *planRun) waiting(a store.Approval) error {
	if r.status.Outcome == nil { // both would be too long
		summary := a.Plan.Review.Summary()
		r.status.Summary = &summary
	}
	e := agent.Errorf(tangram.CodeConfirmationRequired, "the plan: not sent: it needs approval, which the gateway's operator gives with `tangram-gateway approval approve %s`; once that is done, call %s",
		a.ID, mcp.ApplyHint(r.held.ID))
	e.Approval = a.ID
	return e
}
