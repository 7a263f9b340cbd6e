// Package tangram is the runtime of the clients that tangram-gen generates.
//
// Every call takes one path: resolve the binding, validate the input, apply the
// policy, send within limits, decode the response, and audit. A client is
// read-only until it is given a [Policy] that says otherwise.
package tangram

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/url"
	"sync"
)

// A Client calls the actions of one API. It is safe for concurrent use.
type Client struct {
	table  *Table
	config config
	err    func() error
}

// NewClient returns a client for the API that t describes. A bad option fails
// every call; [Client.Err] reports it beforehand.
func NewClient(t *Table, opts ...Option) *Client {
	return (&Client{table: t, config: defaultConfig()}).With(opts...)
}

// With returns a client that has c's options and then opts, and shares c's connections.
func (c *Client) With(opts ...Option) *Client {
	derived := &Client{table: c.table, config: c.config.with(opts)}
	derived.err = sync.OnceValue(func() error { return derived.config.check(derived.table, &config{}) })
	return derived
}

// Err reports a fault in the client's options or table, which fails every call.
func (c *Client) Err() error { return c.err() }

// Limits returns the limits in force.
func (c *Client) Limits() Limits { return c.config.limits }

// Describe returns the binding that ref names: a binding id, an action id, an
// operation id, Resource.Action, an action's name or "METHOD /path", tried in that order.
func (c *Client) Describe(ref string) (Binding, error) {
	e, err := c.table.resolve(ref)
	if err != nil {
		return Binding{}, err
	}
	return e.describe(), nil
}

// Decide returns what the policy says of ref. It sends nothing, and does not ask [Policy.Confirm].
func (c *Client) Decide(ref string) (Decision, error) {
	if err := c.Err(); err != nil {
		return NotEvaluated, err
	}
	e, err := c.table.resolve(ref)
	if err != nil {
		return NotEvaluated, err
	}
	return c.config.grant(e).decide(e), nil
}

// Call calls the action that ref names, with an input that is a JSON object or
// empty. If only a check of [WithResponseCheck] or [WithCheck] fails, it returns the
// result beside the error.
func (c *Client) Call(ctx context.Context, ref string, input json.RawMessage, opts ...Option) (*Result, error) {
	x, err := c.beginUntyped(ref, input, opts)
	if err != nil {
		return nil, err
	}
	return x.result(ctx)
}

// result makes an untyped call.
func (x *exchange) result(ctx context.Context) (*Result, error) {
	var result *Result
	err := x.run(ctx, x.orHandOver(func(resp *Response) (err error) {
		if result, err = x.readResult(resp); result != nil && result.Kind == KindJSON {
			result.Body = x.viewed(result.Body)
		}
		return err
	}))
	if err == nil && x.handsOver {
		result = x.newResult(*x.rawResponse, KindEmpty, nil)
	}
	return result, err
}

// Invoke is what a generated method calls. Params is nil or points to the
// binding's parameters. Result is nil to discard the response, a *string for
// text, an *io.ReadCloser for a download, or else points to a value for JSON or to a [Mixed].
func (c *Client) Invoke(ctx context.Context, key string, params, result any, opts []Option) error {
	x, err := c.beginTyped(key, params, opts)
	if err != nil {
		return err
	}
	return x.run(ctx, x.orHandOver(func(resp *Response) error {
		if stream, ok := result.(*io.ReadCloser); ok {
			*stream = x.download(resp)
			return nil
		}
		return x.readInto(resp, result)
	}))
}

// An exchange is the state of one call.
type exchange struct {
	*config
	table *Table
	entry *entry

	input    *object   // as the caller gave it
	args     arguments // what validation made of it
	decision Decision
	key      string // for the operation's idempotency header
	opened   []io.Closer
	opener   func(json.RawMessage) (File, error) // a [Relay]'s, in the place of files
	masked   bool                                // a dry run, which renders a stand-in for each credential

	link string   // the next-page link that replaces the URL
	url  *url.URL // where the last request went; a link is relative to it

	handsOver bool // its one response goes to [WithRawResponse]

	deadline deadline
	last     attempt
	fetched  []fetchedSecret
	stages   []Stage
}

func (c *Client) beginUntyped(ref string, input json.RawMessage, opts []Option) (*exchange, error) {
	e, err := c.table.resolve(ref)
	if err != nil {
		return nil, err
	}
	x, err := c.begin(e, opts)
	if err != nil {
		return nil, err
	}
	return x, x.parseInput(input)
}

func (c *Client) beginTyped(key string, params any, opts []Option) (*exchange, error) {
	e, err := c.table.entry(key)
	if err != nil {
		return nil, err
	}
	x, err := c.begin(e, opts)
	if err != nil {
		return nil, err
	}
	return x, x.convertInput(params)
}

func (c *Client) begin(e *entry, opts []Option) (*exchange, error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	x := &exchange{config: &c.config, table: c.table, entry: e, decision: NotEvaluated}
	if len(opts) > 0 {
		merged := c.config.with(opts)
		if err := merged.check(c.table, &c.config); err != nil {
			return nil, err
		}
		x.config = &merged
	}
	return x, nil
}

// run makes the call, hands a successful response to read, and audits the outcome.
func (x *exchange) run(ctx context.Context, read func(*Response) error) error {
	defer x.closeFiles()
	if x.rehearse != nil {
		return x.rehearse(ctx, x)
	}
	start := x.now()
	err := x.stage("validate", start, x.prepare())
	if err == nil && x.decision != Allowed { // which it is already for a later page
		asked := x.now()
		err = x.stage("policy", asked, x.authorize(ctx))
	}
	if err == nil {
		err = x.send(ctx, read)
	}
	x.audit(err)
	x.trace(ctx, start, err)
	return err
}

func (x *exchange) prepare() error {
	if reason := x.table.api.Blocked; reason != "" {
		return x.fail(CodeUnsupportedRequirement, reason, "")
	}
	if err := x.openFiles(); err != nil {
		return err
	}
	check := x.validate
	if x.entry.raw {
		check = x.checkRequest
	}
	if err := check(); err != nil {
		return err
	}
	if err := x.addExtras(); err != nil {
		return err
	}
	x.chooseKey()
	return nil
}

func (x *exchange) send(ctx context.Context, read func(*Response) error) error {
	ctx = x.deadline.begin(ctx, x.limits.Timeout)
	defer func() {
		if !x.deadline.held {
			x.deadline.stop()
		}
	}()
	return x.persist(ctx, read)
}

// try makes one attempt.
func (x *exchange) try(ctx context.Context, read func(*Response) error) error {
	if err := ctx.Err(); err != nil {
		x.last.unsent = true
		return x.transportError(err)
	}
	start := x.now()
	resp, err := x.transport.Send(ctx, x.call())
	if err != nil {
		x.last.broken = x.last.broken || errors.As(err, new(*net.OpError)) && mayPass(err)
		err = x.transportError(err)
		x.last.unsent = x.last.unsent || !errors.As(err, new(*TransportError)) // a transport's own error says what happened
		return x.stage("send", start, err)
	}
	if x.redactAnswers && resp != nil {
		x.redactAnswer(resp)
	}
	if err := x.stage("send", start, x.receive(resp)); err != nil {
		return err
	}
	start = x.now()
	return x.stage("read", start, read(resp))
}
