package gateway

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A call is one on its way: validate, decide, claim, send, record.
type call struct {
	manner
	g        *Gateway
	who      *caller
	grant    *grant
	upstream *openConnection

	target     ir.Target
	input      json.RawMessage
	decision   tangram.Decision
	undeclared bool // it is a raw request
	foreign    bool // the client was generated from another graph
	overMCP    bool // the caller is a model, with no way to send an approval's id
	files      files
	guard      agent.Guard
	denial     *failure // why the guard denies the call, if it does

	maxItems     int    // of the gateway's own walk through pages, if the call is one of those
	walkApproval string // what the walk's first page has used

	relay    *tangram.Relay
	unarmed  error  // why the secrets cannot be read
	link     string // what the cursor holds
	ticket   store.Ticket
	traced   bool   // a line of the audit log has been written ahead
	keep     []byte // the sealed answer for the idempotency key
	replayed bool
}

func (g *Gateway) newCall(ctx context.Context, who *caller, m manner, want choice) (*call, error) {
	a, err := who.choose(want)
	if err != nil {
		return nil, err
	}
	c := &call{manner: m, g: g, who: who, grant: a.grant, files: files{folder: a.grant.Folder, room: g.opts.UploadBytes, isOwn: g.isOwnFile}}
	c.upstream, err = g.open(ctx, a.connection)
	return c, err
}

func (c *call) serve(ctx context.Context, w *reply) error {
	w.connection, w.action = c.upstream.Name, c.target.Key()
	if c.DryRun {
		preview, err := c.rehearse()
		if err != nil {
			return err
		}
		return w.succeed(preview)
	}
	ctx, cancel := c.bound(ctx)
	defer cancel()
	defer c.files.close()
	resp, result, err := c.run(ctx)
	if c.replayed {
		w.Header().Set("Tangram-Replayed", "true")
	}
	if refused, ok := errors.AsType[*tangram.APIError](err); ok && c.Raw {
		w.code, resp, err = refused.Code, c.rawRefusal(refused), nil
	}
	if err != nil {
		return err
	} else if !c.Raw {
		return w.result(result)
	}
	c.guard.HideHeader(resp.Header)
	if w.code != "" { // run has hidden the secrets of an error
		w.relay(resp, c.upstream.api.Guard(c.target, true))
	} else {
		w.relay(resp, c.guard)
	}
	return nil
}

func (c *call) rawRefusal(refused *tangram.APIError) *tangram.Response {
	resp := &tangram.Response{Status: refused.Status, Header: refused.Header, Body: http.NoBody}
	delete(resp.Header, "Link") // only those of a success are sealed
	delete(resp.Header, cursorHeader)
	if c.upstream.ErrorBodies {
		resp.Body = io.NopCloser(bytes.NewReader(refused.Body))
	}
	return resp
}

func (c *call) rehearse() (*tangram.Preview, error) {
	defer c.files.close()
	if err := c.begin(); err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	preview, err := c.relay.Preview()
	if err == nil {
		preview.Decision = c.decision
	}
	return preview, err
}

// run returns the response of a raw call, or else the result, and nothing before its line of the audit log is durable.
func (c *call) run(ctx context.Context) (resp *tangram.Response, result *tangram.Result, err error) {
	if err := c.begin(); err != nil {
		return nil, nil, err
	}
	if err = c.validate(); err != nil {
		c.decision = tangram.NotEvaluated
	} else if resp, err = c.perform(ctx); err == nil && !c.Raw {
		result, err = c.relay.Read(resp.Status, resp.Header, resp.Body)
		c.guard.HideResult(result)
	}
	c.guard.HideError(err)
	switch lost := c.record(ctx, err); {
	case lost != nil && c.traced: // what has been done is better told than withheld
		c.g.log.Error("the outcome of a call was not recorded", "subject", c.who.Subject, "action", c.target.Key(), "cause", lost.Error())
	case lost != nil:
		if err == nil && c.Raw {
			_ = resp.Body.Close()
		}
		return nil, nil, unavailable(lost)
	}
	return resp, result, err
}

// callerHeaders are those that change which answer comes, and not what is done or by whom.
var callerHeaders = []string{"Accept", "If-Match", "If-None-Match", "If-Modified-Since", "If-Unmodified-Since", "Last-Event-Id"}

func (c *call) begin() (err error) {
	opts := []tangram.Option{tangram.WithPolicy(tangram.Policy{Decide: c.decideReached})}
	given := c.Headers
	c.Headers = nil
	for name, value := range given {
		name = http.CanonicalHeaderKey(name)
		if !slices.Contains(callerHeaders, name) && !slices.Contains(c.upstream.PassHeaders, name) {
			return refuse(tangram.CodeInvalidArguments, "not sent: a caller may not set the header %.100q; the gateway's operator can admit one with --pass-header", name)
		} else if _, twice := c.Headers[name]; twice {
			return refuse(tangram.CodeInvalidArguments, "not sent: the header %s is given twice", name)
		} else if c.Headers == nil {
			c.Headers = map[string]string{}
		}
		c.Headers[name], opts = value, append(opts, tangram.WithHeader(name, value))
	}
	if len(c.IdempotencyKey) > mostKeyBytes {
		return refuse(tangram.CodeInvalidArguments, "not sent: an idempotency key has at most %d bytes", mostKeyBytes)
	} else if c.IdempotencyKey != "" {
		opts = append(opts, tangram.WithIdempotencyKey(c.scopedKey(c.IdempotencyKey)))
	}
	if c.overMCP {
		opts = append(opts, tangram.WithAgentView())
	}
	if c.link, err = c.openCursor(); err != nil {
		return err
	}
	var client *tangram.Client
	client, c.unarmed = c.upstream.Client()
	c.relay, err = tangram.NewRelay(client, c.target.Key(), c.input, opts...)
	return err
}

func (c *call) validate() error {
	err := c.relay.Validate(c.files.open)
	// The client has found this input valid, so the schemas differ.
	if invalid, ok := errors.AsType[*tangram.InputError](err); ok && c.foreign && invalid.Failures[0].Code != "encoding" {
		return staleClient(c.target.Key(), "refuses this input in the gateway's ("+invalid.Failures[0].String()+")")
	} else if err != nil {
		return err
	}
	if c.IdempotencyKey == "" { // the input may hold one
		c.relay.ScopeKey(c.scopedInputKey)
	}
	if err := c.decideSpelled(); err != nil {
		return err
	}
	if c.walkApproval != "" && c.decision == tangram.ConfirmationRequired {
		c.decision = tangram.Allowed
	}
	return c.checkGuard()
}

func (c *call) refuse(code, format string, args ...any) *failure {
	f := refuse(code, format, args...)
	f.Message = c.target.Action.Ref() + ": " + f.Message
	return f
}

func (c *call) perform(ctx context.Context) (*tangram.Response, error) {
	if c.denial != nil {
		return nil, c.denial
	}
	if c.decision == tangram.Denied {
		return nil, c.notGranted()
	}
	if c.unarmed != nil {
		return nil, c.refuse(tangram.CodeCredentialFailed, "not sent: the gateway cannot read a secret of %s; its operator can see why with `connection check`", c.upstream.Name).because(c.unarmed)
	}
	claim, err := c.claim()
	if err != nil {
		return nil, err
	}
	for {
		c.ticket, err = c.g.store.Begin(ctx, claim)
		if !errors.Is(err, store.ErrKeyTaken) {
			break
		}
		if resp, err := c.replay(ctx, claim); !errors.Is(err, errKeyFreed) {
			return resp, err
		}
	}
	wait, throttled := errors.AsType[store.RateError](err)
	switch {
	case errors.Is(err, store.ErrNotApproved):
		return nil, c.unapproved(ctx, claim.Binding)
	case errors.Is(err, store.ErrRemoved):
		c.decision = tangram.Denied
		return nil, c.refuse(tangram.CodePolicyDenied, "not sent: the connection %s has been removed", c.upstream.Name)
	case throttled:
		return nil, tooMany(time.Duration(wait), "the grant allows "+c.grant.Rate.String())
	case err != nil:
		return nil, unavailable(err)
	}
	if c.decision, c.traced = tangram.Allowed, claim.Line != nil; claim.Key != "" {
		return c.sendAndKeep(ctx, claim)
	}
	return c.relay.Send(ctx, c.link, c.sealCursor)
}

func (c *call) notGranted() error {
	f := c.refuse(tangram.CodePolicyDenied, "not sent: the grant of %s to %s does not allow it, and only the gateway's operator can widen that", c.upstream.Name, c.who.Subject)
	if c.target.Action != nil && c.target.Action.LikelyRead {
		f.Message += " (it looks like a read: see the connection's --accept-likely-reads)"
	}
	return f
}

// claim says what the store must grant before the call is sent. It reads the call's files.
func (c *call) claim() (store.Claim, error) {
	claim := store.Claim{
		Subject: c.who.Subject, Grant: c.grant.ID, Rate: c.grant.Rate,
		NeedsApproval: c.decision == tangram.ConfirmationRequired, AnyApproval: c.overMCP,
	}
	if isID(c.Approval) {
		claim.Approval = c.Approval
	}
	if c.IdempotencyKey != "" {
		claim.Key, claim.Origin = hashOf(c.scopedKey(c.IdempotencyKey), c.upstream.Origin), c.upstream.Origin
		claim.Replica, claim.EndsBy = c.g.id, time.Now().Add(c.g.opts.StreamTime)
	}
	if c.target.Action.Effect != ir.Stateless {
		claim.Line = c.lineAhead
	}
	exact := claim.NeedsApproval || claim.Key != ""
	if err := c.files.gather(exact); err != nil {
		return claim, c.refuse(tangram.CodeInvalidInput, "not sent: %v", err).because(c.files.fault)
	}
	if exact {
		// An approval lapses when the connection or the grant is replaced, and a key does not.
		claim.Digest = c.digest()
		claim.Binding = hashOf(claim.Digest, c.upstream.ID, c.grant.ID)
	}
	return claim, nil
}

const (
	cursorPrefix = "tangram-cursor:"
	cursorHeader = "Tangram-Cursor"
)

// cursorPlace ties a cursor to who may follow it, and through which action.
func (c *call) cursorPlace() string {
	return strings.Join([]string{cursorPrefix, c.who.Subject, c.upstream.ID, c.target.Key()}, "\x00")
}

// sealCursor encrypts as well as signs, since a link may repeat a key from the query.
func (c *call) sealCursor(link string) string {
	return cursorPrefix + base64.RawURLEncoding.EncodeToString(c.who.ring.Seal(c.cursorPlace(), []byte(link)))
}

func (c *call) openCursor() (string, error) {
	if c.Cursor == "" {
		return "", nil
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(c.Cursor, cursorPrefix)) // what is not base64 does not open
	link, err := c.who.ring.Unseal(c.cursorPlace(), sealed)
	if err != nil {
		return "", c.refuse(tangram.CodeInvalidArguments, "not sent: the cursor is not one that this action gave this subject; start at the first page")
	}
	return string(link), nil
}
