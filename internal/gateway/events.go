package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// Anyone can send a webhook, so those have bounds of their own.
const (
	maxHooks     = 64
	maxHookBytes = 25 << 20 // the most that GitHub sends
)

// serveHook answers with a success only once the event is durable, so a sender repeats any other.
func (g *Gateway) serveHook(w *reply, r *http.Request) error {
	s, err := g.current(r.Context())
	if err != nil {
		return err
	}
	c := s.connections[r.PathValue("connection")]
	if c == nil || c.Webhook == "" {
		return notFound("no connection takes webhooks here")
	}
	w.connection = c.Name
	select {
	case g.hooks <- struct{}{}:
		defer func() { <-g.hooks }()
	case <-time.After(5 * time.Second):
		return tooMany(time.Second, "too many webhooks are arriving")
	}
	id, payload, err := g.verify(&c.Connection, r)
	if err != nil {
		return err
	}
	err = g.store.AddEvent(r.Context(), c.Name, deliveryOf(c.Webhook, id, r.Header, payload))
	if err != nil && !errors.Is(err, store.ErrDuplicate) {
		return unavailable(err)
	}
	return w.succeed(map[string]bool{"duplicate": err != nil})
}

func (g *Gateway) verify(c *store.Connection, r *http.Request) (delivery string, payload []byte, err error) {
	verifier, err := upstream.Verifier(r.Context(), g.store, g.keys, c)
	if err != nil {
		return "", nil, unavailable(err)
	}
	verifier.MaxBytes = maxHookBytes
	payload, err = io.ReadAll(io.LimitReader(r.Body, maxHookBytes+1))
	if err != nil {
		return "", nil, agent.Errorf(tangram.CodeInvalidInput, "the delivery broke off")
	}
	delivery, err = verifier.Verify(r.Context(), r.Header, payload)
	if tangram.CodeOf(err) == tangram.CodeInvalidArguments { // the fault is in the secret
		return "", nil, unavailable(err)
	} else if err == nil && (!json.Valid(payload) || !utf8.Valid(payload)) {
		err = agent.Errorf(tangram.CodeInvalidInput, "the delivery is genuine, but is not JSON; have it sent as application/json")
	}
	return delivery, payload, err
}

// deliveryOf takes the id that the verifier found, which for GitHub ends in a hash of the body. GitHub's own
// id tells deliveries of one body apart. It is not signed, so it never makes two bodies one event.
func deliveryOf(scheme, id string, header http.Header, payload []byte) store.Delivery {
	d := store.Delivery{Key: hashOf(id), Type: typeOf(scheme, header, payload), Payload: payload}
	if tangram.WebhookScheme(scheme) == tangram.GitHubWebhooks {
		id = id[strings.LastIndexByte(id, ':')+1:]
		d.Key, d.BodyDigest = hashOf(id), hashOf(id)
		if unsigned := header.Get("X-Github-Delivery"); unsigned != "" {
			d.Key = hashOf(id, unsigned)
		}
	}
	return d
}

// typeOf returns a name such as "invoice.paid" or, from GitHub, "issues.opened".
func typeOf(scheme string, header http.Header, payload []byte) string {
	var fields struct{ Type, Event, Action string }
	_ = json.Unmarshal(payload, &fields) // those that are absent or not text stay empty
	name := cmp.Or(fields.Type, fields.Event)
	if tangram.WebhookScheme(scheme) == tangram.GitHubWebhooks {
		name = strings.Trim(header.Get("X-Github-Event")+"."+fields.Action, ".")
	}
	if name == "" || len(name) > 200 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return "unknown"
	}
	return name
}

// A typedEvent names the graph's webhook, by which a client finds the payload's type.
type typedEvent struct {
	store.Event
	Webhook string `json:"webhook,omitempty"`
}

type eventPage struct {
	Events []typedEvent `json:"events"`
	Cursor int64        `json:"cursor,string"`
}

func (g *Gateway) serveEvents(w *reply, r *http.Request, _ *caller) error {
	query := r.URL.Query()
	wait, waitErr := waitOf(r)
	limit, limitErr := limitOf(r, 100)
	if err := cmp.Or(waitErr, limitErr); err != nil {
		return err
	}
	cursor, err := strconv.ParseInt(cmp.Or(query.Get("cursor"), "0"), 10, 64)
	if err != nil {
		return invalidArguments("the cursor is not one that this route gave")
	}
	page := eventPage{Cursor: cursor}
	err = g.poll(r.Context(), wait, func() (bool, error) {
		who, err := g.authenticate(r) // each time, or a wait would outlast a revocation
		if err == nil {
			err = g.readEvents(r.Context(), who, choiceOf(query), limit, &page)
		}
		return len(page.Events) > 0 || page.Cursor != cursor, err
	})
	if err != nil {
		return err
	}
	return w.succeed(page)
}

// readEvents moves the cursor past the events that the grant leaves out.
func (g *Gateway) readEvents(ctx context.Context, who *caller, want choice, limit int, page *eventPage) error {
	a, err := who.choose(want)
	if err != nil {
		return err
	}
	return g.readEventsOf(ctx, a.connection, &a.grant.Grant, limit, page)
}

// readEventsOf gives events as the grant's subject may see them.
func (g *Gateway) readEventsOf(ctx context.Context, c *connection, grant *store.Grant, limit int, page *eventPage) error {
	if c.PerUser != nil { // it may have some from before it was
		return agent.Errorf(tangram.CodePolicyDenied, "%s is per-user, so its events are nobody's", c.Name)
	} else if len(grant.Events) == 0 {
		return agent.Errorf(tangram.CodePolicyDenied, "the grant of %s to %s names no events; the gateway's operator can add them with --events", c.Name, grant.Subject)
	}
	u, err := g.open(ctx, c)
	if err != nil {
		return err
	}
	events, err := g.store.Events(ctx, c.Name, page.Cursor, limit)
	if err != nil {
		return unavailable(err)
	}
	page.Events = []typedEvent{}
	for _, e := range events {
		page.Cursor = e.Number
		if slices.ContainsFunc(grant.Events, func(pattern string) bool { return ir.Glob(pattern, e.Type) }) {
			e.Payload = tangram.HideFields(u.HidePayload(e.Payload), ir.HiddenFields(grant.Scopes))
			page.Events = append(page.Events, typedEvent{e, u.WebhookOf(e.Type)})
		}
	}
	return nil
}
