package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A planCover is what a plan's approval does for its calls. It lets them pass only the budgets that the approver was told of.
type planCover struct {
	approval string
	overrun  []store.Meter
	stopped  *store.Overrun // what a step has since been refused for
}

func (p *planCover) approve(a store.Approval) {
	if p.approval = a.ID; a.OverBudget != nil {
		p.overrun = a.OverBudget.Meters
	}
}

// refuseStep stops a plan at a step that does not fit. It is the plan that is asked about again, and not the step.
func (c *call) refuseStep() error {
	c.plan.stopped = c.overBudget
	return c.refuse(tangram.CodeConfirmationRequired, "it needs approval because %s, which was not shown", c.overBudget.Text)
}

// overrunOf returns the budgets that the steps that are not done would pass now, or nil.
func (r *planRun) overrunOf(ctx context.Context, done int) (over *store.Overrun, _ error) {
	if !slices.ContainsFunc(r.who.accesses, func(a access) bool { return len(a.grant.Budgets) > 0 }) {
		return nil, nil
	}
	catalog, err := r.g.catalog(ctx, r.who)
	if err != nil {
		return nil, err
	}
	totals := map[string][]store.Charge{}
	for i := done; i < len(r.steps); i++ {
		t, err := catalog.Lookup(r.steps[i].Action)
		if err != nil {
			return nil, err
		}
		c, err := r.g.resolve(ctx, r.who, &invocation{callOptions: callOptions{Connection: t.Graph.Name}, Action: t.Key(), Input: r.steps[i].Input})
		if err != nil {
			return nil, err
		}
		totals[t.Graph.Name] = addCharges(totals[t.Graph.Name], c.expectedCharges(r.steps[i]), i+1)
	}
	spending, err := r.g.store.Spending(ctx, r.who.Subject)
	if err != nil {
		return nil, unavailable(err)
	}
	for _, name := range r.connections {
		over = spending.Overrun(over, store.Payer{Subject: r.who.Subject, Connection: name}, totals[name])
	}
	return over.And(r.backend.stopped), nil
}

// expectedCharges returns those of the call that a step will be, as far as they can be known before the earlier steps are done.
func (c *call) expectedCharges(step plan.Step) (charges []store.Charge) {
	defer c.files.close()
	if c.overMCP = true; len(step.From) == 0 && c.begin() == nil && c.validate() == nil {
		return c.charges()
	}
	for _, b := range c.grant.Budgets {
		switch mutates := c.target.Action.Effect != ir.Stateless; {
		case b.Measure == store.Bytes:
			charges = append(charges, store.Charge{Budget: b, Amount: store.AmountOf(int64(len(step.Input)))})
		case mutates && b.Measure == store.Mutations:
			charges = append(charges, store.Charge{Budget: b, Amount: store.AmountOf(1)})
		case mutates && c.upstream.Graph.HasInput(c.target.Binding, b.Input):
			charges = append(charges, store.Charge{Budget: b, Doubt: b.Input + " cannot be counted until an earlier step is done"})
		}
	}
	return charges
}

// addCharges adds those of one step to the totals, which keep the first doubt.
func addCharges(totals, charges []store.Charge, step int) []store.Charge {
	for _, charge := range charges {
		i := slices.IndexFunc(totals, func(total store.Charge) bool { return total.Meter == charge.Meter })
		if i < 0 {
			i, totals = len(totals), append(totals, store.Charge{Budget: charge.Budget})
		}
		if totals[i].Amount = totals[i].Amount.Plus(charge.Amount); charge.Doubt != "" {
			totals[i].Doubt = cmp.Or(totals[i].Doubt, fmt.Sprintf("in step %d %s", step, charge.Doubt))
		}
	}
	return totals
}
