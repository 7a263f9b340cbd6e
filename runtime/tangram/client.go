// Package tangram is the runtime of the clients that tangram-gen generates.
//
// Every call takes one path: resolve the binding, validate the input, apply the
// policy, render, sign and send a request within limits, decode the response, and
// audit. A client is read-only until it is given a [Policy] that says otherwise.
//
// That path is the core, which makes a plain JSON call alone. Codecs, signers, pagers, transports
// and schema keywords plug into it as parts: every client has some (see [NewClient]), and
// its call table names the rest (see [Part]). Features, such as typed values and dry runs, call it.
package tangram

import (
	"context"
	"io"
)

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
func prepare(c *call) error {
	if c.scoped() {
		return c.inScope(c, prepareArguments)
	}
	return prepareArguments(c)
}

func prepareArguments(c *call) (err error) {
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
		if c.dropReturned != nil {
			c.input = c.dropReturned(c.entry, c.input)
		}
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
	if c.key == "" && c.chooseKey != nil {
		c.key = c.chooseKey(c.operation, c.args)
	}
	return err
}

func closeAll(files *[]io.Closer) {
	for _, file := range *files {
		_ = file.Close() // it was only read
	}
}
