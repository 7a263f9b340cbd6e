package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// charges returns what the validated call takes of each budget that counts it, apart from its response.
func (c *call) charges() (charges []store.Charge) {
	for _, b := range c.grant.Budgets {
		charge, counted := store.Charge{Budget: b, Waived: c.mayPass(b.Meter)}, c.target.Action.Effect != ir.Stateless
		switch {
		case b.Measure == store.Bytes:
			charge.Amount, counted = store.AmountOf(int64(len(c.sentInput()))+c.files.size()), true
		case b.Measure == store.Mutations:
			charge.Amount = store.AmountOf(1)
		case counted:
			charge.Amount, charge.Doubt, counted = c.sumOf(b.Input)
		}
		if counted {
			charges = append(charges, charge)
		}
	}
	return charges
}

// mayPass reports whether the call is part of something larger whose approval allows for passing a budget.
func (c *call) mayPass(m store.Meter) bool {
	if c.plan == nil {
		return c.coveredBy != "" // by the first of its pages
	}
	return !c.once || slices.Contains(c.plan.overrun, m) // what a plan reads is for its approver and its undo
}

// sumOf adds up what the call sends as an input, or says why it cannot. It reports whether the input concerns the call.
func (c *call) sumOf(input string) (sum store.Amount, doubt string, concerned bool) {
	places, opaque, err := c.relay.ValuesOf(input)
	switch {
	case err == nil && len(places) == 0 && !c.takes(input):
		return sum, "", false
	case err != nil || opaque:
		return sum, "its body cannot be searched for " + input, true
	case len(places) == 0:
		return sum, input + " is missing", true
	}
	for i, values := range places {
		amount, fault := add(values)
		if i > 0 && (amount.Over(sum) || sum.Over(amount)) {
			fault = " is given twice, with different values"
		}
		if amount.Over(sum) {
			sum = amount
		}
		if fault != "" {
			doubt = cmp.Or(doubt, input+fault)
		}
	}
	return sum, doubt, true
}

// takes reports whether an action that the call may be taken for declares an input. One that nobody has described may take any.
func (c *call) takes(input string) bool {
	targets := c.reached
	if !c.undeclared {
		keys, _ := c.relay.Overlapping() // validation has reported a failure
		targets = append(c.upstream.Targets(keys...), c.target.Target)
	}
	return len(targets) == 0 || slices.ContainsFunc(targets, func(t ir.Target) bool { return c.upstream.Graph.HasInput(t.Binding, input) })
}

// add takes numbers and strings of digits. It leaves out any other value, and says what is wrong with it.
func add(values []json.RawMessage) (sum store.Amount, fault string) {
	for _, value := range values {
		text := ir.PinText(ir.Value(value))
		switch amount, err := store.ParseAmount(text); {
		case err == nil:
			sum = sum.Plus(amount)
		case string(value) == "null":
			fault = " is missing"
		case strings.HasPrefix(text, "-"):
			fault = " is negative"
		default:
			fault = " is not a number that can be counted"
		}
	}
	return sum, fault
}

// previewBudgets makes the decision of a dry run what it would be for the call now.
func (c *call) previewBudgets(ctx context.Context) error {
	charges := c.charges()
	if c.decision != ir.Allowed || len(charges) == 0 {
		return nil
	}
	spending, err := c.g.store.Spending(ctx, c.who.Subject)
	if err != nil {
		return unavailable(err)
	}
	if spending.Overrun(nil, c.grant.Payer(), charges) != nil {
		c.decision = ir.ConfirmationRequired
	}
	return nil
}

// sendAndAccount is send, after which the budgets get back what did not happen, and count the response.
func (c *call) sendAndAccount(ctx context.Context, charges []store.Charge) (*tangram.Response, error) {
	resp, err := c.send(ctx)
	if len(charges) == 0 {
		return resp, err
	}
	meter := c.newByteMeter(ctx, charges)
	if err == nil {
		resp.Body = meter.around(resp.Body)
		return resp, nil
	}
	e := agent.ErrorOf(err)
	meter.countRefusal(err)
	if !c.succeeded && !e.Uncertain() {
		reached := e.Status != 0
		c.ticket.Refund = slices.DeleteFunc(slices.Clone(charges), func(charge store.Charge) bool { return reached && charge.Measure == store.Bytes })
	}
	return nil, err
}
