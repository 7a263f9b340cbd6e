package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/notify"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

// pushEvents sends grants' events to their URLs until ctx is done. Each has a goroutine, so a slow receiver holds up no other.
func (g *Gateway) pushEvents(ctx context.Context) {
	var pushes sync.WaitGroup
	var busy sync.Map
	g.every(ctx, notify.Period, "pushing", func() error {
		due, err := g.store.DuePushes(ctx, g.id)
		for _, grant := range due {
			if _, running := busy.LoadOrStore(grant, true); !running {
				pushes.Go(func() {
					defer busy.Delete(grant)
					g.push(ctx, grant)
				})
			}
		}
		return err
	})
	pushes.Wait()
}

func (g *Gateway) push(ctx context.Context, grant string) {
	held, err := g.store.HoldPush(ctx, grant, g.id)
	if held == nil || err != nil {
		return // the heartbeat reports a store that cannot be written
	}
	if err = g.catchUp(ctx, held); err == nil || ctx.Err() != nil {
		return
	}
	wait := notify.Backoff(held.Failures+1, err)
	g.log.Warn("a push failed", "grant", grant, "attempt", held.Failures+1, "cause", err.Error(), "retry_in", wait.Round(time.Millisecond).String())
	_ = g.store.FailPush(ctx, grant, g.id, err.Error(), wait) // or it is still due
}

// catchUp pushes one event at a time, and stores the cursor after each. That also checks the lease and the grant.
func (g *Gateway) catchUp(ctx context.Context, p *store.PushState) error {
	grant, err := g.store.Grant(ctx, p.Grant)
	if err != nil {
		return err
	}
	for {
		page := eventPage{Cursor: p.Cursor}
		if err := g.readPushed(ctx, &grant, &page); err != nil {
			return err
		}
		if page.Cursor == p.Cursor {
			return nil
		}
		for _, e := range page.Events {
			if e.Number-1 > p.Cursor { // past those of other types, so that one which fails is always the next
				if held, err := g.advance(ctx, p, e.Number-1); !held {
					return err
				}
			}
			if err := g.post(ctx, &grant, p.Sealed, e); err != nil {
				return err
			}
			if held, err := g.advance(ctx, p, e.Number); !held {
				return err
			}
		}
		if page.Cursor > p.Cursor {
			if held, err := g.advance(ctx, p, page.Cursor); !held {
				return err
			}
		}
	}
}

func (g *Gateway) advance(ctx context.Context, p *store.PushState, cursor int64) (held bool, err error) {
	if held, err = g.store.AdvancePush(ctx, p.Grant, g.id, cursor); held {
		p.Cursor, p.Failures = cursor, 0
	}
	return held, err
}

// readPushed leaves the page empty if the grant has been revoked.
func (g *Gateway) readPushed(ctx context.Context, grant *store.Grant, page *eventPage) error {
	s, err := g.current(ctx)
	if err != nil || s.grants[grant.ID] == nil || s.connections[grant.Connection] == nil {
		return err
	}
	return g.readEventsOf(ctx, s.connections[grant.Connection], grant, 100, page)
}

func (g *Gateway) post(ctx context.Context, grant *store.Grant, sealed []byte, e typedEvent) error {
	ring, err := g.keys.Ring()
	if err != nil {
		return err
	}
	var endpoint notify.Endpoint
	if text, err := ring.Unseal(store.PushPlace(grant.Subject, grant.Connection), sealed); err != nil || json.Unmarshal(text, &endpoint) != nil {
		return errors.New("its URL was not sealed with this gateway's keys; add the grant again with the gateway's --keys")
	}
	target, err := endpoint.Open(ctx)
	if err != nil {
		return err
	}
	// It outlasts the grant, since one that replaces it may repeat an event.
	id := hashOf(grant.Subject, grant.Connection, strconv.FormatInt(e.Number, 10), strconv.FormatInt(e.ReceivedAt.UnixMicro(), 10))
	return target.Post(ctx, "evt_"+id[len(id)-32:], ir.Marshal(pushedEvent{e.Type, e.ReceivedAt, grant.Connection, e.Number, e.Webhook, e.Repeat, e.Payload}))
}

// A pushedEvent is a [typedEvent] in the shape that Standard Webhooks recommends.
type pushedEvent struct {
	Type       string          `json:"type"`
	Timestamp  time.Time       `json:"timestamp"`
	Connection string          `json:"connection"`
	Cursor     int64           `json:"cursor,string"`
	Webhook    string          `json:"webhook,omitempty"`
	Repeat     bool            `json:"repeat,omitempty"`
	Data       json.RawMessage `json:"data"`
}
