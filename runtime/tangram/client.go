// Package tangram is the runtime of the clients that tangram-gen generates.
//
// Every call takes one path: resolve the binding, validate the input, apply the
// policy, render, sign and send a request within limits, decode the response, and
// audit. A client is read-only until it is given a [Policy] that says otherwise.
//
// That path is the core, and compiles alone. Codecs, signers, pagers and transports
// plug into it as parts (see [Part]). Features, such as typed values and dry runs, call it.
package tangram

import (
	"context"
	"io"
	"net/http"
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
	derived := &Client{table: c.table, config: *c.config.with(opts)}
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

// CloseIdleConnections closes the connections that are kept for later calls,
// which clients without a TLS config of their own share.
func (c *Client) CloseIdleConnections() {
	if c.config.httpClient != nil {
		c.config.httpClient.CloseIdleConnections()
	}
	for _, pools := range []*sync.Map{&sharedPools, c.config.pools} {
		for _, pool := range pools.Range {
			pool.(*http.Transport).CloseIdleConnections()
		}
	}
}

// begin starts a call, which has no input yet, under the client's options and then opts.
func (c *Client) begin(e *entry, opts []Option) (*call, error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	op := operation{&c.config, c.table, e}
	if len(opts) > 0 {
		op.config = c.config.with(opts)
		if err := op.check(c.table, &c.config); err != nil {
			return nil, err
		}
	}
	return &call{operation: op, decision: NotEvaluated}, nil
}

// run takes a call through every stage, and hands a successful response to read.
func run(ctx context.Context, c *call, read func(*Response) error) error {
	defer closeAll(&c.opened)
	if c.dryRun != nil {
		return c.dryRun(ctx, c)
	}
	start := c.now()
	err := c.stage("validate", start, prepare(c))
	if err == nil && c.decision != Allowed { // which it is already for a later page
		asked := c.now()
		c.decision, err = authorize(ctx, c)
		err = c.stage("policy", asked, err)
	}
	if err == nil {
		err = send(ctx, c, read)
	}
	audit(ctx, c, start, err)
	return err
}

// prepare does all that comes before the policy: it gives the call its arguments and its idempotency key.
func prepare(c *call) (err error) {
	if reason := c.table.api.Blocked; reason != "" {
		return c.entry.fail(CodeUnsupportedRequirement, reason, "")
	}
	if c.openFiles != nil {
		if err := c.openFiles(c); err != nil {
			return err
		}
	}
	if c.entry.isRaw() {
		c.args, err = c.entry.checkRaw(c)
	} else {
		c.input = c.entry.withoutReturned(c.input)
		c.args, err = validate(c.operation, c.input)
	}
	if err != nil {
		return err
	}
	if c.rawResponse != nil && !c.single && c.dryRun == nil {
		return c.entry.fail(CodeInvalidArguments, "a raw response is that of one plain call", "leave out tangram.WithRawResponse, or use the plain method or Client.Do")
	}
	if c.addExtras != nil {
		err = c.addExtras(c)
	}
	if c.key == "" {
		c.key = chooseKey(c.operation, c.args)
	}
	return err
}

func closeAll(files *[]io.Closer) {
	for _, file := range *files {
		_ = file.Close() // it was only read
	}
}
