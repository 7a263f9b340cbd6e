package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/mcp"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// planApprover keeps plans in the store, and has the operator approve each. It is an [mcp.Approver].
type planApprover struct{ g *Gateway }

// A checkedPlan is a plan under its subject's grants.
type checkedPlan struct {
	*plan.Run
	backend     *scriptBackend
	connections []string // those of its steps, in the order of first use
	binding     string   // the digest that its approval must have
}

func (g *Gateway) check(ctx context.Context, p *plan.Plan) (*checkedPlan, error) {
	who, checked := mcpCaller(ctx), &checkedPlan{backend: &scriptBackend{g, new(planCover)}}
	catalog, err := g.catalog(ctx, who)
	if err != nil {
		return nil, err
	}
	var standings [][2]string
	var folders []string
	seen := map[string]bool{}
	for _, step := range p.Steps {
		if seen[step.Action] {
			continue
		}
		seen[step.Action] = true
		t, err := catalog.Lookup(step.Action)
		if err != nil || slices.Contains(checked.connections, t.Graph.Name) {
			continue // Check names the step
		}
		a, err := who.choose(choice{connection: t.Graph.Name})
		if err != nil {
			return nil, err
		}
		checked.connections, standings, folders = append(checked.connections, t.Graph.Name), append(standings, who.standing(t.Graph.Name)), append(folders, a.grant.Folder)
	}
	folder := grantedFolder{files{isOwn: g.isOwnFile}}
	if folders = slices.Compact(folders); len(folders) == 1 { // or a file's name would not say which file it is
		folder.folder = folders[0]
	}
	host := plan.Host{Backend: checked.backend, Subject: who.Subject, BaseURL: who.baseURL, Files: folder}
	if checked.Run, err = host.Check(ctx, p); err != nil {
		return nil, err
	}
	checked.binding = hashOf("plan", checked.Digest, standings)
	return checked, nil
}

// Submit returns the plan that has the same steps and is not finished, if there is one. So an agent
// that repeats its call, as it does for a single call's approval, goes on with that plan.
func (a planApprover) Submit(ctx context.Context, p *plan.Plan) (string, error) {
	if p.ID = ""; len(p.Encode()) > maxApprovalBytes {
		return "", agent.Errorf(tangram.CodeInvalidInput, "not sent: a plan that a person must approve has at most %d bytes; split it", maxApprovalBytes)
	}
	checked, err := a.g.check(ctx, p)
	if err != nil {
		return "", a.g.shown(ctx, err)
	}
	p.ID = "plan-" + strings.ToLower(rand.Text()[:20])
	id, err := a.g.store.AddPlan(ctx, mcpCaller(ctx).Subject, hashOf(checked.Key, checked.connections), p)
	return id, a.g.shown(ctx, ofStore(err))
}

// Apply also takes the ID of one of the plan's approvals.
func (a planApprover) Apply(ctx context.Context, id string) (*mcp.PlanStatus, error) {
	ctx, cancel := a.g.untilShutdown(ctx)
	defer cancel()
	held, letGo, err := a.g.hold(ctx, id)
	if err != nil {
		return nil, a.g.shown(ctx, err)
	}
	defer letGo()
	run := &planRun{g: a.g, who: mcpCaller(ctx), held: held, status: &mcp.PlanStatus{ID: held.ID}}
	if err = run.advance(ctx); err != nil && held.Approval == "" {
		if dropped, _ := held.DropUnasked(ctx); dropped { // if that fails, pruning does it
			run.status = nil
		}
	}
	return run.status, a.g.shown(ctx, err)
}

// hold waits for its turn at a plan, as long as a call may take.
func (g *Gateway) hold(ctx context.Context, id string) (held *store.HeldPlan, letGo func(), err error) {
	who := mcpCaller(ctx)
	if a, err := g.approvalOf(ctx, who, id); err == nil && a.Plan != nil {
		id = a.Plan.ID
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, nil, unavailable(err)
	}
	if !isID(strings.ReplaceAll(id, "-", "_")) {
		return nil, nil, mcp.NoSuchPlan(id)
	}
	_ = g.poll(ctx, g.opts.Limits.Timeout, func() (bool, error) {
		held, err = g.store.HoldPlan(ctx, who.Subject, id)
		return !errors.Is(err, store.ErrHeld), nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil, mcp.NoSuchPlan(id)
	} else if err != nil {
		return nil, nil, ofStore(err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() { g.every(ctx, store.Heartbeat, "holding a plan", func() error { return held.Renew(ctx) }) })
	return held, func() {
		cancel()
		renewing.Wait()
		_ = held.LetGo(ctx) // or it soon lapses
	}, nil
}

// ofStore puts an error of a held plan into a caller's words.
func ofStore(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrHeld):
		return tooMany(time.Second, "the plan is being applied by another request")
	case errors.Is(err, store.ErrNotApproved):
		return agent.Errorf(tangram.CodeConfirmationRequired, "not sent: the plan's approval has been withdrawn, or has expired")
	case errors.Is(err, store.ErrTooManyPending):
		return tooMany(time.Minute, strconv.Itoa(store.MaxPending)+" of the subject's approvals await a decision")
	}
	return unavailable(err)
}
