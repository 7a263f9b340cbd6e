package gateway

import (
	"bytes"
	"cmp"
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
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A call takes these steps: begin, validate and decide, claim, send, record.
type call struct {
	callOptions
	g        *Gateway
	who      *caller
	grant    *store.Grant
	upstream *openConnection
	account  *upstream.Account // the caller's own, if the connection is per-user

	arrival     time.Time // of its request, if that is for this call alone
	target      agent.Target
	input       json.RawMessage
	decision    ir.Decision
	undeclared  bool        // it is a raw request
	reached     []ir.Target // the actions that a raw request may be a call of
	otherGraph  bool        // the client was generated from another graph
	overMCP     bool        // the caller is a model, with no way to send an approval's id
	files       files
	guard       agent.Guard
	denial      error  // why the guard or a scope denies the call, if one does
	brokenRules string // in words, if that is why it needs approval
	spells      bool   // its arguments spell the path of another action, which needs approval
	like        *store.Likeness
	overBudget  *store.Overrun

	maxItems  int        // if the call is one of the pages that the gateway collects itself
	coveredBy string     // the approval that the first of those pages used, or that of the plan of which it is a step
	once      bool       // it gets no retry
	plan      *planCover // if it is a step of a plan, or one of its reads

	relay        *tangram.HostCall
	secretErr    error  // why the secrets cannot be read
	link         string // what the cursor holds
	ticket       store.Ticket
	auditedAhead bool   // a line of the audit log has been written ahead
	keep         []byte // the sealed answer for the idempotency key
	succeeded    bool   // the API has said so, whatever has become of its answer
	replayed     bool
}

const notEvaluated = ir.Decision(tangram.NotEvaluated)

func (g *Gateway) newCall(ctx context.Context, who *caller, opts callOptions, want choice) (*call, error) {
	a, err := who.choose(want)
	if err != nil {
		return nil, err
	}
	c := &call{callOptions: opts, g: g, who: who, grant: &a.grant.Grant, files: files{folder: a.grant.Folder, room: g.opts.UploadBytes, isOwn: g.isOwnFile}}
	c.upstream, err = g.open(ctx, a.connection)
	if err != nil {
		return nil, err
	}
	c.target.Access, c.account = a.grant.accessTo(c.upstream.API), c.upstream.Account(who.Subject)
	return c, nil
}

func (c *call) serve(ctx context.Context, w *reply) error {
	w.connection, w.action, c.arrival = c.upstream.Name, c.target.Key(), w.start
	if c.DryRun {
		preview, err := c.dryRun(ctx)
		if err != nil {
			return err
		}
		return w.succeed(preview)
	}
	ctx, cancel := c.withDeadline(ctx)
	defer cancel()
	defer c.files.close()
	resp, result, err := c.run(ctx)
	if c.replayed {
		w.Header().Set("Tangram-Replayed", "true")
	}
	if refused, ok := errtype.As[*tangram.APIError](err); ok && c.Raw {
		w.code, resp, err = refused.Code, c.rawError(refused), nil
	}
	if err == nil && c.Raw && w.code == "" {
		err = c.relay.HideResponse(resp)
	}
	if err != nil {
		return err
	} else if !c.Raw {
		return w.result(result)
	}
	c.guard.HideHeader(resp.Header)
	if w.code != "" { // run has hidden the secrets of an error
		w.relay(resp, agent.NoGuard)
	} else {
		w.relay(resp, c.guard)
	}
	return nil
}

func (c *call) rawError(refused *tangram.APIError) *tangram.Response {
	resp := &tangram.Response{Status: refused.Status, Header: refused.Header, Body: http.NoBody}
	delete(resp.Header, "Link") // only those of a success are sealed
	delete(resp.Header, cursorHeader)
	if c.upstream.ErrorBodies {
		resp.Body = io.NopCloser(bytes.NewReader(refused.Body))
	}
	return resp
}

func (c *call) dryRun(ctx context.Context) (*tangram.Preview, error) {
	defer c.files.close()
	if err := c.begin(); err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	if err := c.previewBudgets(ctx); err != nil {
		return nil, err
	}
	preview, err := c.relay.Preview()
	if err == nil {
		preview.Decision = tangram.Decision(c.decision)
	}
	return preview, err
}

// run returns the response of a raw call, or else the result, and nothing before its line of the audit log is durable.
func (c *call) run(ctx context.Context) (resp *tangram.Response, result *tangram.Result, err error) {
	if err := c.begin(); err != nil {
		return nil, nil, err
	}
	if err = c.validate(); err != nil {
		c.decision = notEvaluated
	} else {
		resp, err = c.perform(ctx)
	}
	if err == nil && !c.Raw {
		result, err = c.relay.Read(resp.Status, resp.Header, resp.Body)
		c.guard.HideResult(result)
	}
	c.guard.HideError(err)
	switch lost := c.record(ctx, err); {
	case lost != nil && c.auditedAhead: // what has been done is better told than withheld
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
	opts := []tangram.Option{tangram.WithPolicy(tangram.Policy{Decide: c.decideReached}), c.target.Scopes()}
	given := c.Headers
	c.Headers = nil
	for name, value := range given {
		name = http.CanonicalHeaderKey(name)
		if !slices.Contains(callerHeaders, name) && !slices.Contains(c.upstream.PassHeaders, name) {
			return invalidArguments("not sent: a caller may not set the header %.100q; the gateway's operator can allow one with --pass-header", name)
		} else if _, twice := c.Headers[name]; twice {
			return invalidArguments("not sent: the header %s is given twice", name)
		} else if c.Headers == nil {
			c.Headers = map[string]string{}
		}
		c.Headers[name], opts = value, append(opts, tangram.WithHeader(name, value))
	}
	if len(c.IdempotencyKey) > maxKeyBytes {
		return invalidArguments("not sent: an idempotency key has at most %d bytes", maxKeyBytes)
	} else if c.IdempotencyKey != "" {
		opts = append(opts, tangram.WithIdempotencyKey(c.scopedKey(c.IdempotencyKey)))
	}
	if c.overMCP {
		opts = append(opts, tangram.WithAgentView())
	}
	if c.account != nil {
		opts = append(opts, c.account.Option())
	}
	if c.undeclared && len(c.grant.Budgets) > 0 {
		opts = append(opts, tangram.ReadableBody())
	}
	if c.once {
		opts = append(opts, tangram.WithRetries(0))
	}
	c.link, err = c.openCursor()
	if err != nil {
		return err
	}
	var client *tangram.Client
	client, c.secretErr = c.upstream.ClientSince(cmp.Or(c.arrival, time.Now()))
	if c.undeclared {
		c.relay, err = tangram.NewHostRequest(client, c.target.Binding.Method, c.input, opts...)
	} else {
		c.relay, err = tangram.NewHostCall(client, c.target.Key(), c.input, opts...)
	}
	if err != nil || c.Pins == nil {
		return err
	}
	return c.relay.PinLinks(c.Pins)
}

func (c *call) validate() error {
	err := c.relay.Validate(c.files.open)
	// The client has found this input valid, so the schemas differ.
	if invalid, ok := errtype.As[*tangram.InputError](err); ok && c.otherGraph && invalid.Failures[0].Code != "encoding" {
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
	c.decideByScopes()
	if c.coveredBy != "" && c.decision == ir.ConfirmationRequired {
		c.decision = ir.Allowed
	}
	switch refusal := c.guard.Check(agent.Request{Input: c.input, Accept: c.Headers["Accept"], Model: c.overMCP}); {
	case refusal == nil:
	case refusal.Code == tangram.CodePolicyDenied: // a dry run shows it as the decision
		c.decision, c.denial = ir.Denied, refusal
	default:
		return refusal
	}
	return nil
}

// decideByScopes holds the validated call to the grant's pins and rules, which never allow one.
func (c *call) decideByScopes() {
	err := c.relay.CheckScopes()
	breach, breached := errtype.As[*tangram.ScopeError](err)
	switch {
	case err == nil:
	case !breached || tangram.CodeOf(err) != tangram.CodeConfirmationRequired:
		c.decision, c.denial = ir.Denied, err
	case c.decision != ir.Denied:
		c.decision, c.brokenRules = ir.ConfirmationRequired, breach.Reason
	}
}

// decideSpelled holds a call to the grant of each other action whose path its arguments spell.
func (c *call) decideSpelled() error {
	if c.undeclared { // it was held against every action at the start
		return nil
	}
	keys, err := c.relay.Overlapping()
	for _, other := range c.upstream.Targets(keys...) {
		c.guard = c.guard.Reaching(other)
		if decision := c.guard.DecideReached(other); decision != ir.Allowed && c.decision != ir.Denied {
			c.decision, c.spells = decision, true
		}
	}
	return err
}

// decideReached tells the runtime whether a link or a redirect may lead the call to b.
func (c *call) decideReached(b tangram.Binding) tangram.Decision {
	switch other, declared := c.upstream.ByKey(b.Key); {
	case declared && !c.undeclared:
		return tangram.Decision(c.guard.DecideReached(other))
	case declared && (!c.guard.MayReach(other) || blocksRaw(c.grant, b.Method, other)):
		return tangram.Denied
	}
	return tangram.Allowed
}

func (c *call) refuse(code, format string, args ...any) *agent.Error {
	return agent.NotSent(c.target.Target, code, format, args...)
}

func (c *call) perform(ctx context.Context) (*tangram.Response, error) {
	if c.denial != nil {
		return nil, c.denial
	}
	if c.decision == ir.Denied {
		return nil, c.notGranted()
	}
	if c.secretErr != nil {
		e := c.refuse(tangram.CodeCredentialFailed, "the gateway cannot read a secret of %s; its operator can see why with `connection check`", c.upstream.Name)
		e.Cause = c.secretErr
		return nil, e
	}
	if err := c.checkAccount(ctx); err != nil {
		return nil, err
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
	wait, throttled := errtype.As[store.RateError](err)
	if c.overBudget, _ = errtype.As[*store.Overrun](err); c.overBudget != nil {
		c.decision = ir.ConfirmationRequired
	}
	switch {
	case c.overBudget != nil && c.plan != nil:
		return nil, c.refuseStep()
	case errors.Is(err, store.ErrNotApproved):
		return nil, c.approvalError(ctx, claim.Binding)
	case errors.Is(err, store.ErrRemoved):
		c.decision = ir.Denied
		return nil, c.refuse(tangram.CodePolicyDenied, "the connection %s has been removed", c.upstream.Name)
	case throttled:
		return nil, tooMany(time.Duration(wait), "the grant allows "+c.grant.Rate.String())
	case err != nil:
		return nil, unavailable(err)
	}
	c.decision, c.auditedAhead = ir.Allowed, claim.Line != nil
	if claim.Key != "" {
		return c.sendAndKeep(ctx, claim)
	}
	return c.sendAndAccount(ctx, claim.Charges)
}

// send makes the call, or fetches the page that its cursor names. The response holds
// no credential, and has a cursor in the place of its link to the next page.
func (c *call) send(ctx context.Context) (*tangram.Response, error) {
	resp, err := c.relay.Send(ctx, c.link, func(resp *tangram.Response) error {
		c.succeeded = true
		// Only in JSON are secrets hidden by their place, and a link replaced.
		if paging := c.target.Binding.Paging; c.guard.ExpectsSecrets() || paging != nil && (paging.Kind == ir.ByNextURL || c.relay.HidesFields()) {
			if err := c.relay.TranslateXML(resp); err != nil {
				return err
			}
		}
		sealed, cursor, err := c.relay.ReplaceNextLink(resp, c.sealCursor)
		resp.Header.Del(cursorHeader)
		if cursor != "" { // the API's own header may not be one that the gateway passes on
			resp.Header.Set("X-Next-Cursor", cursor)
		}
		if sealed != "" {
			resp.Header.Set(cursorHeader, sealed)
			resp.Header.Set("Link", "<"+sealed+`>; rel="next"`)
		}
		return err
	})
	return resp, c.orConnectionRequired(err)
}

func (c *call) notGranted() error {
	f := c.refuse(tangram.CodePolicyDenied, "the grant of %s to %s does not allow it, and only the gateway's operator can widen that", c.upstream.Name, c.who.Subject)
	if c.target.Action.LikelyRead {
		f.Message += " (it looks like a read: see the connection's --accept-likely-reads)"
	}
	return f
}

// claim says what the store must grant before the call is sent. It reads the call's files.
func (c *call) claim() (store.Claim, error) {
	claim := store.Claim{
		Subject: c.who.Subject, Connection: c.upstream.Name, Grant: c.grant.ID, Rate: c.grant.Rate,
		NeedsApproval: c.decision == ir.ConfirmationRequired, AnyApproval: c.overMCP && c.plan == nil,
	}
	if c.like = c.likeness(); c.like != nil {
		claim.Like = c.like.Digest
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
	exact := claim.NeedsApproval || claim.Key != "" || len(c.grant.Budgets) > 0
	if err := c.files.gather(exact); err != nil {
		e := c.refuse(tangram.CodeInvalidInput, "%v", err)
		e.Cause = c.files.fault
		return claim, e
	}
	if claim.Charges = c.charges(); exact {
		// An approval expires when the connection or the grant is replaced, and a key does not.
		claim.Digest = c.digest()
		claim.Binding = hashOf(claim.Digest, c.upstream.ID, c.grant.ID)
	}
	return claim, nil
}

const (
	cursorPrefix = "tangram-cursor:"
	cursorHeader = "Tangram-Cursor"
)

// cursorScope ties a cursor to who may follow it, and through which action.
func (c *call) cursorScope() string {
	return strings.Join([]string{cursorPrefix, c.who.Subject, c.upstream.ID, c.target.Key()}, "\x00")
}

// sealCursor encrypts as well as signs, since a link may repeat a key from the query.
func (c *call) sealCursor(link string) string {
	return cursorPrefix + base64.RawURLEncoding.EncodeToString(c.who.ring.Seal(c.cursorScope(), []byte(link)))
}

func (c *call) openCursor() (string, error) {
	if c.Cursor == "" {
		return "", nil
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(c.Cursor, cursorPrefix)) // what is not base64 does not open
	link, err := c.who.ring.Unseal(c.cursorScope(), sealed)
	if err != nil {
		return "", c.refuse(tangram.CodeInvalidArguments, "the cursor is not one that this action gave this subject; start at the first page")
	}
	return string(link), nil
}

// record writes the call's line of the audit log, with the answer that its key keeps.
func (c *call) record(ctx context.Context, err error) error {
	event := c.event(c.decision, err)
	c.g.metrics.calls.WithLabelValues(string(event.Effect), string(event.Decision), event.Outcome).Inc()
	return c.g.store.Finish(ctx, c.ticket, c.line(event, c.ticket, tangram.CodeOf(err)), c.keep)
}

// lineAhead is what the log says of a mutation until it has ended, and for good if the gateway dies first.
func (c *call) lineAhead(ticket store.Ticket) store.Line {
	event := c.event(ir.Allowed, nil)
	event.Outcome = "unknown"
	return c.line(event, ticket, "")
}

// event is the runtime's, but for a raw request, which is not logged as the action that it may reach.
func (c *call) event(decision ir.Decision, err error) tangram.AuditEvent {
	event := c.relay.Audit(tangram.Decision(decision), err)
	event.ActionID, event.BindingID, event.Effect = c.target.Action.ID, c.target.Binding.ID, tangram.Effect(c.target.Action.Effect)
	return event
}

// line adds the gateway's keys to the runtime's.
func (c *call) line(event tangram.AuditEvent, ticket store.Ticket, code string) store.Line {
	approval := cmp.Or(ticket.Approval, c.coveredBy)
	event.PrincipalID, event.PrincipalKind = c.who.Subject, "gateway-subject"
	text, _ := event.MarshalJSON() // never fails
	text = text[:len(text)-1]
	for _, pair := range [][2]string{{"connection", c.upstream.Name}, {"target", c.touched()}, {"grant_id", c.grant.ID}, {"approval_id", approval}, {"allowance_id", ticket.Allowance}, {"error_code", code}} {
		if pair[1] != "" {
			text = ir.AppendString(append(ir.AppendString(append(text, ','), pair[0]), ':'), pair[1])
		}
	}
	if c.replayed {
		text = append(text, `,"replayed":true`...)
	}
	return store.Line{Subject: c.who.Subject, Connection: c.upstream.Name, JSON: string(append(text, '}'))}
}
