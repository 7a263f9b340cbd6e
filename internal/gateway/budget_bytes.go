package gateway

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// meterBytes is how much of a response may pass before it is counted in the store.
const meterBytes = 256 << 10

// A byteMeter counts a response against the budgets of bytes as it is read. Its size is not known before,
// so it can pass a budget. A read that nobody has approved is then cut off; a mutation's answer never is.
type byteMeter struct {
	io.ReadCloser
	call      *call
	ctx       context.Context
	charges   []store.Charge
	uncounted atomic.Int64 // a timeout may close the body while it is being read
}

func (c *call) newByteMeter(ctx context.Context, charges []store.Charge) *byteMeter {
	m := &byteMeter{call: c, ctx: ctx}
	for _, charge := range charges {
		if charge.Measure == store.Bytes {
			m.charges = append(m.charges, charge)
		}
	}
	return m
}

func (m *byteMeter) around(body io.ReadCloser) io.ReadCloser {
	if m.charges == nil {
		return body
	}
	m.ReadCloser = body
	return m
}

// countRefusal counts the body of an API's error.
func (m *byteMeter) countRefusal(err error) {
	if refused, ok := errtype.As[*tangram.APIError](err); ok {
		m.uncounted.Store(int64(len(refused.Body)))
		_ = m.count() // there is nothing left to cut off
	}
}

func (m *byteMeter) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if m.uncounted.Add(int64(n)) >= meterBytes && err == nil {
		if over := m.count(); m.call.target.Action.Effect == ir.Stateless && m.call.ticket.Approval == "" {
			err = over
		}
	}
	return n, err
}

func (m *byteMeter) Close() error {
	_ = m.count() // there is nothing left to cut off
	return m.ReadCloser.Close()
}

// count returns an error if the bytes did not fit, or could not be counted.
func (m *byteMeter) count() error {
	c, bytes, charges := m.call, m.uncounted.Swap(0), slices.Clone(m.charges)
	if bytes == 0 || charges == nil {
		return nil
	}
	for i := range charges {
		charges[i].Amount = store.AmountOf(bytes)
	}
	over, err := c.g.store.SpendAfter(m.ctx, c.grant.Payer(), charges)
	if err != nil {
		c.g.log.Error("the bytes of a response were not counted", "subject", c.who.Subject, "action", c.target.Key(), "cause", err.Error())
		return unavailable(err)
	} else if over != nil {
		return fmt.Errorf("the response has passed the grant's budget of bytes per %s; make the call again to ask for approval", over.Meters[0].Per)
	}
	return nil
}
