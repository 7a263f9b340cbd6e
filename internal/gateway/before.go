package gateway

import (
	"context"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// change reviews a held call as a plan of one step, for the console to show. The read costs the subject a call, so it
// is made only where a console is in use. It returns nil if there is nothing to show, which never stops the asking.
func (c *call) change(ctx context.Context, binding string) *plan.StepReview {
	const patience = 3 * time.Second
	if c.undeclared || c.target.Action.Effect == ir.Stateless {
		return nil
	}
	if wanted, _ := c.g.store.WantsBefore(ctx, c.who.Subject, binding); !wanted { // the asking reports a failure
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	host := plan.Host{Backend: readsFor{c}, BaseURL: c.who.baseURL}
	run, err := host.Check(ctx, &plan.Plan{Steps: []plan.Step{{Action: c.target.Key(), Input: c.sentInput()}}})
	if err != nil {
		return nil
	}
	review, err := run.Review(ctx, nil)
	if err != nil || !review.Steps[0].Read || len(ir.Marshal(review)) > 2*maxApprovalBytes {
		return nil
	}
	return &review.Steps[0]
}

// readsFor is the [agent.Backend] of a held call's review. Its reads are the subject's own: decided, counted and audited.
type readsFor struct{ held *call }

func (b readsFor) Catalog(context.Context) (agent.Catalog, error) {
	return agent.Catalog{b.held.target.Access}, nil
}

func (b readsFor) Send(ctx context.Context, asked agent.Call) (*tangram.Result, error) {
	options := callOptions{Connection: b.held.upstream.Name, Approval: "none"} // a call that names an approval asks for no other
	c, err := b.held.g.resolve(ctx, b.held.who, &invocation{callOptions: options, Action: asked.Key(), Input: asked.Input})
	if err != nil {
		return nil, err
	}
	defer c.files.close()
	c.once = true
	_, result, err := c.run(ctx)
	return result, err
}
