package gateway

import (
	"cmp"
	"context"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// record writes the call's line of the audit log, with the answer that its key keeps.
func (c *call) record(ctx context.Context, err error) error {
	event := c.relay.Audit(c.decision, err)
	c.g.metrics.calls.WithLabelValues(string(event.Effect), string(event.Decision), event.Outcome).Inc()
	return c.g.store.Finish(ctx, c.ticket, c.line(event, c.ticket.Approval, tangram.CodeOf(err)), c.keep)
}

// lineAhead is what the log says of a mutation until it has ended, and for good if the gateway dies first.
func (c *call) lineAhead(approval string) store.Line {
	event := c.relay.Audit(tangram.Allowed, nil)
	event.Outcome = "unknown"
	return c.line(event, approval, "")
}

// line adds the gateway's keys to the runtime's.
func (c *call) line(event tangram.AuditEvent, approval, code string) store.Line {
	approval = cmp.Or(approval, c.walkApproval)
	event.PrincipalID, event.PrincipalKind = c.who.Subject, "gateway-subject"
	text, _ := event.MarshalJSON() // never fails
	text = text[:len(text)-1]
	for _, pair := range [][2]string{{"connection", c.upstream.Name}, {"grant_id", c.grant.ID}, {"approval_id", approval}, {"error_code", code}} {
		if pair[1] != "" {
			text = ir.AppendString(append(ir.AppendString(append(text, ','), pair[0]), ':'), pair[1])
		}
	}
	if c.replayed {
		text = append(text, `,"replayed":true`...)
	}
	return store.Line{Subject: c.who.Subject, Connection: c.upstream.Name, JSON: string(append(text, '}'))}
}
