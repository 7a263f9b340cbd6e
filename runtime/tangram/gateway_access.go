package tangram

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/url"
	"time"
)

// An Access is what a gateway lets a client do.
type Access struct {
	Subject     string
	Expires     time.Time // when the token does
	Limits      Limits    // the lower of the client's and the gateway's
	UploadBytes int64     // of the files of one call
	Connection  string
	Rate        string              // such as "60/minute"; empty without a limit
	Decisions   map[Action]Decision // of the actions that are not denied
}

// GatewayAccess asks the client's gateway what the token may do with this API, and under which limits.
func (c *Client) GatewayAccess(ctx context.Context) (*Access, error) {
	var answer struct {
		Subject   string
		ExpiresAt time.Time
		Limits    struct {
			Limits
			TimeoutMs, UploadBytes int64
		}
		Connections []struct {
			Name, Rate string
			Actions    map[Action]Decision
		}
	}
	if err := c.askGateway(ctx, "/v1/bootstrap", url.Values{}, 0, &answer); err != nil {
		return nil, err
	}
	if len(answer.Connections) != 1 {
		return nil, &TransportError{base{Code: CodeUpstreamFailed, Message: "the gateway did not describe one connection"}}
	}
	own, theirs, connection := c.Limits(), answer.Limits, answer.Connections[0]
	timeout := time.Duration(theirs.TimeoutMs) * time.Millisecond
	if own.Timeout > 0 {
		timeout = min(timeout, own.Timeout)
	}
	limits := Limits{
		URLBytes: min(own.URLBytes, theirs.URLBytes), HeaderBytes: min(own.HeaderBytes, theirs.HeaderBytes),
		RequestBytes: min(own.RequestBytes, theirs.RequestBytes), ResponseBytes: min(own.ResponseBytes, theirs.ResponseBytes),
		EventBytes: own.EventBytes, Depth: min(own.Depth, theirs.Depth), Timeout: timeout,
	}
	return &Access{answer.Subject, answer.ExpiresAt, limits, theirs.UploadBytes, connection.Name, connection.Rate, connection.Actions}, nil
}

// A GatewayEvent is a webhook delivery that a gateway has verified and stored.
type GatewayEvent struct {
	Cursor     string // reading from it gives the events after this one
	Type       string
	Webhook    string // its name in the API, which ParseWebhook takes; empty if the API declares none that fits
	ReceivedAt time.Time
	Payload    json.RawMessage
	Repeat     bool // an earlier delivery had the same body, and the sender signs no id, so it may be a replay
}

// Decode reads the payload into v, which points to one of the API's webhook types.
func (e GatewayEvent) Decode(v any) error { return Unmarshal(e.Payload, v) }

// GatewayEvents yields this API's events after cursor, or from the oldest if that is
// empty, and then waits for more. An error, such as the context's, is the last thing yielded.
func (c *Client) GatewayEvents(ctx context.Context, cursor string) iter.Seq2[GatewayEvent, error] {
	return func(yield func(GatewayEvent, error) bool) {
		var page struct {
			Events []GatewayEvent
			Cursor string
		}
		for page.Cursor = cursor; ; page.Events = nil {
			if err := c.askGateway(ctx, "/v1/events", url.Values{"cursor": {page.Cursor}}, longPoll, &page); err != nil {
				yield(GatewayEvent{}, err)
				return
			}
			for _, e := range page.Events {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

// askGateway reads a route that is about the client's connection.
func (c *Client) askGateway(ctx context.Context, path string, query url.Values, wait time.Duration, data any) error {
	if err := c.Err(); err != nil {
		return err
	}
	g, ok := c.config.transport.(*gateway)
	if !ok {
		return badArgument("the client has no gateway; give it tangram.WithGateway")
	}
	query.Set("connection", c.config.gateway.connection)
	query.Set("api", c.table.api.Name)
	query.Set("digest", c.table.api.Digest)
	err := g.get(ctx, &c.config, path, query, wait, data)
	var refused *refusal
	if errors.As(err, &refused) {
		return &Error{Code: refused.Code, Message: refused.Message}
	} else if err != nil {
		return &TransportError{base{Code: CodeUpstreamFailed, Message: err.Error(), Err: err}}
	}
	return nil
}
