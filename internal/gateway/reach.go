package gateway

import (
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// decideSpelled holds a call to the grant of each other action whose path its arguments spell.
func (c *call) decideSpelled() error {
	if c.undeclared { // it was held against every action at the start
		return nil
	}
	keys, err := c.relay.Spelled()
	for _, other := range c.upstream.Targets(keys...) {
		c.guard = c.guard.Reaching(other)
		decision := c.grant.decide(other)
		if !c.guard.MayReach(other, c.grant.reveals(other)) {
			decision = tangram.Denied
		}
		if decision != tangram.Allowed && c.decision != tangram.Denied {
			c.decision = decision
		}
	}
	return err
}

// decideReached tells the runtime whether a link or a redirect may lead the call to b.
func (c *call) decideReached(b tangram.Binding) tangram.Decision {
	for _, other := range c.upstream.Targets(b.Key) {
		switch {
		case !c.guard.MayReach(other, c.grant.reveals(other)), c.undeclared && c.grant.barsRaw(b.Method, other):
			return tangram.Denied
		case !c.undeclared:
			return c.grant.decide(other)
		}
	}
	return tangram.Allowed
}
