package gateway

import (
	"context"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
)

// revocationPeriod is how often a long call looks whether its grant is still in force.
const revocationPeriod = time.Second

// bound returns the context of a call, which ends at [Options.StreamTime]. That of a read or a stream
// also ends with the grant. Another mutation is let finish, since cutting it off would only hide its outcome.
func (c *call) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, c.g.opts.StreamTime)
	if c.target.Action.Effect != ir.Stateless && c.target.Binding.Stream == nil {
		return ctx, cancel
	}
	watch := time.AfterFunc(revocationPeriod, func() { // so that a short call costs no goroutine
		c.g.awaitRevocation(ctx, c.grant.ID)
		cancel()
	})
	return ctx, func() {
		watch.Stop()
		cancel()
	}
}

// awaitRevocation returns when the grant is revoked or ctx is done. It outlasts a failure of the store.
func (g *Gateway) awaitRevocation(ctx context.Context, grantID string) {
	for {
		if s, err := g.current(ctx); err == nil && s.grants[grantID] == nil {
			return
		}
		select {
		case <-time.After(revocationPeriod):
		case <-ctx.Done():
			return
		}
	}
}
