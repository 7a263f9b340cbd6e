package tangram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// The codes that only a gateway gives.
const (
	CodeUnauthenticated     = "unauthenticated"
	CodeRateLimited         = "rate_limited"
	CodeIdempotencyConflict = "idempotency_conflict"
	CodeOutcomeUnknown      = "outcome_unknown"
	CodeGraphStale          = "capability_graph_stale"
	CodeGatewayUnavailable  = "gateway_unavailable"
)

// WithGateway sends calls through the gateway that TANGRAM_GATEWAY names, with the
// token in TANGRAM_GATEWAY_TOKEN. If either is unset every call fails: none is
// ever sent directly. Without [WithPolicy], the client defers to the gateway's policy.
func WithGateway() Option {
	address, token := getenv("TANGRAM_GATEWAY"), getenv("TANGRAM_GATEWAY_TOKEN")
	if address == "" || token == "" {
		return func(c *config) {
			c.reject("TANGRAM_GATEWAY and TANGRAM_GATEWAY_TOKEN must both be set; run the program with `tangram-gateway exec`")
		}
	}
	return WithGatewayAt(address, token)
}

// WithGatewayAt is like [WithGateway], for an address such as unix:PATH, HOST:PORT or https://HOST.
func WithGatewayAt(address, token string) Option {
	g, err := newGateway(strings.TrimSpace(address), strings.TrimSpace(token))
	return func(c *config) {
		if c.transport = g; err != nil {
			c.reject("%v", err)
		}
	}
}

// WithConnection names the gateway's connection, which is needed only if the token has several to this API.
func WithConnection(name string) Option {
	return func(c *config) { c.gateway.connection = name }
}

// WithApproval sends a call again under the [PolicyError.Approval] that the gateway refused it with.
func WithApproval(id string) Option {
	return func(c *config) { c.gateway.approval = id }
}

// WithApprovalWait makes a call that needs approval wait for it, for up to d, which the timeout
// does not count. If asked is not nil, it is first given the id that the operator must approve.
func WithApprovalWait(d time.Duration, asked func(id string)) Option {
	return func(c *config) { c.gateway.wait, c.gateway.asked = d, asked }
}

// GatewayFile returns the upload that a gateway reads from the folder it grants the caller.
func GatewayFile(path string) File { return File{Name: path, Body: heldByGateway{}} }

type heldByGateway struct{}

func (heldByGateway) Read([]byte) (int, error) {
	return 0, errors.New("only a gateway can read a GatewayFile")
}

// Seek lets a call with such a file be repeated.
func (heldByGateway) Seek(int64, int) (int64, error) { return 0, nil }

type gatewayOptions struct {
	connection, approval string
	wait                 time.Duration
	asked                func(id string)
}

// grant returns what the client's policy says of e. With none of its own, a gateway's
// client keeps only the denials that were given at generation.
func (c *config) grant(e *entry) grant {
	if _, deferred := c.transport.(*gateway); deferred && c.policy == nil {
		return grant{Allow: true, Confirmed: true, Deny: e.Policy.Deny}
	}
	g := c.policy.grant(e)
	g.Deny = g.Deny || e.raw && c.policy.deniesRoute(e)
	return g
}

// A gatewayCall says how a gateway is to make a call, whatever it calls.
type gatewayCall struct {
	Connection     string            `json:"connection,omitempty"`
	Headers        map[string]string `json:"headers,omitempty"`
	IdempotencyKey string            `json:"idempotencyKey,omitempty"`
	Approval       string            `json:"approval,omitempty"`
	Cursor         string            `json:"cursor,omitempty"`
	DryRun         bool              `json:"dryRun,omitempty"`
	Raw            bool              `json:"raw"`
}

// An invocation is the body of POST /v1/invoke.
type invocation struct {
	gatewayCall
	Action string          `json:"action"`
	Input  json.RawMessage `json:"input"`
	Client generatedFrom   `json:"client"`

	uploads []File
}

// generatedFrom lets a gateway tell whether it means the same by an action as the client does.
type generatedFrom struct {
	API    string   `json:"api"`
	Digest string   `json:"digest"`
	Method string   `json:"method"`
	Path   string   `json:"path"`
	Effect Effect   `json:"effect"`
	Inputs []string `json:"inputs"`
}

func (x *exchange) invocation() *invocation {
	e := x.entry
	in := &invocation{
		gatewayCall: gatewayCall{Connection: x.gateway.connection, Approval: x.gateway.approval, Cursor: x.link, Raw: true},
		Action:      e.Key,
		Client:      generatedFrom{x.table.api.Name, x.table.api.Digest, e.Method, e.Path, e.Effect, make([]string, len(e.Inputs))},
	}
	for i, input := range e.Inputs {
		in.Client.Inputs[i] = input.Name
	}
	for name, value := range x.header {
		if name != idempotencyKey && name != e.KeyHeader && !isSecretHeader(name) {
			in.Headers = withKey(in.Headers, name, value)
		}
	}
	if e.Effect != Stateless {
		in.IdempotencyKey = cmp.Or(x.key, x.header[idempotencyKey])
	}
	in.Input = appendJSON(nil, replaceFiles(x.input, in.addFile))
	return in
}

func (in *invocation) addFile(f File) any {
	described := &object{members: []member{{"file", f.Name}}}
	if f.ContentType != "" {
		described.add("contentType", f.ContentType)
	}
	if f.Body != (heldByGateway{}) {
		described.add("upload", json.Number(strconv.Itoa(len(in.uploads))))
		in.uploads = append(in.uploads, f)
	}
	return described
}

// Send repeats a call only after a refusal, of which the upstream has seen nothing.
func (g *gateway) Send(ctx context.Context, call Call) (*Response, error) {
	x := call.x
	if x == nil {
		return nil, badArgument("a Call must come from a client")
	}
	in, rewind, waited, throttled := x.invocation(), x.markFiles(), false, 0
	for {
		resp, err := g.invoke(ctx, x, in)
		var refused *refusal
		if !errors.As(err, &refused) {
			return resp, err
		}
		switch wait := time.Duration(refused.RetryAfter) * time.Second; {
		case refused.Approval != "" && x.gateway.wait > 0 && !waited && rewind():
			in.Approval, waited = refused.Approval, true
			err = g.awaitDecision(ctx, x, refused.Approval)
		case refused.Code == CodeRateLimited && throttled < x.retries && wait <= maxRetryAfter && wait < x.deadline.left() && rewind():
			throttled++
			err = x.sleep(ctx, wait)
		}
		if err != nil {
			x.last.unsent = true
			return nil, x.gatewayError(err)
		}
	}
}

func (g *gateway) invoke(ctx context.Context, x *exchange, in *invocation) (*Response, error) {
	req, err := g.newInvocation(ctx, x, in)
	if err != nil {
		return nil, err
	}
	resp, err := g.roundTrip(x.config, req) //nolint:bodyclose // the Response or readEnvelope takes it
	if err != nil {
		x.last.noteFailure(err)
		return nil, err
	}
	if resp.Header.Get("Tangram-Upstream") == "" {
		return nil, readEnvelope(resp, nil)
	}
	answer := newResponse(resp)
	answer.Final = true // the gateway has made the retries
	return answer, nil
}

func (g *gateway) newInvocation(ctx context.Context, x *exchange, in *invocation) (*http.Request, error) {
	if x.entry.raw {
		return g.newRawInvocation(ctx, x, in.gatewayCall)
	}
	text, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	if len(in.uploads) == 0 {
		return g.newRequest(ctx, http.MethodPost, "/v1/invoke", "application/json", strings.NewReader(string(text)))
	}
	parts := &multipartBody{boundary: newKey()}
	parts.addText("request", "", "application/json", string(text))
	for _, f := range in.uploads {
		if fault := f.fault(); fault != "" {
			return nil, x.invalid(Failure{x.bodyPath(), "encoding", fault})
		}
		parts.addFile("upload", File{Body: f.Body}, octetStream)
	}
	parts.write("--", parts.boundary, "--\r\n")
	parts.flush()
	x.last.upload = &upload{body: io.MultiReader(parts.readers...), deadline: &x.deadline}
	return g.newRequest(ctx, http.MethodPost, "/v1/invoke", "multipart/form-data; boundary="+parts.boundary, x.last.upload)
}

// awaitDecision returns once the approval is no longer pending, or time is up. Sending again tells which.
func (g *gateway) awaitDecision(ctx context.Context, x *exchange, id string) error {
	x.deadline.pause()
	defer x.deadline.restart()
	if x.gateway.asked != nil {
		x.gateway.asked(id)
	}
	var approval struct{ State string }
	for end := time.Now().Add(x.gateway.wait); time.Now().Before(end); {
		wait := min(time.Until(end), longPoll)
		err := g.get(ctx, x.config, "/v1/approvals/"+url.PathEscape(id), url.Values{}, wait, &approval)
		if err != nil || approval.State != "pending" {
			return err
		}
	}
	return nil
}

// gatewayPreview is a dry run in which the gateway decides and renders.
func (x *exchange) gatewayPreview(ctx context.Context, g *gateway) (*Preview, error) {
	in := x.invocation()
	in.DryRun, in.uploads = true, nil
	req, err := g.newInvocation(ctx, x, in)
	if err != nil {
		return nil, err
	}
	p := new(Preview)
	if err := g.ask(x.config, req, 0, p); err != nil {
		return nil, x.gatewayError(err)
	}
	if own := x.grant(x.entry).decide(x.entry); own == Denied || p.Decision == Allowed {
		p.Decision = own
	}
	return p, nil
}

// gatewayError gives a refusal the type that the same fault has in a direct call.
func (x *exchange) gatewayError(err error) error {
	var r *refusal
	if !errors.As(err, &r) {
		return x.transportError(err)
	}
	e := base{Code: r.Code, Action: x.entry.Action, Message: r.Message, MayHaveHappened: r.MayHaveHappened}
	switch r.Code {
	case CodeInvalidInput:
		return &InputError{e, r.Failures}
	case CodePolicyDenied, CodeConfirmationRequired:
		if x.decision = Denied; r.Code == CodeConfirmationRequired {
			x.decision = ConfirmationRequired
		}
		if x.entry.raw && r.Code == CodePolicyDenied {
			e.Remedy = "a raw request needs a grant with --raw 'METHOD /path'"
		}
		if r.Approval != "" {
			e.Remedy = "send it again with tangram.WithApproval, or wait with tangram.WithApprovalWait"
		}
		return &PolicyError{base: e, Reason: r.Message, Approval: r.Approval}
	case CodeUpstreamFailed:
		return &TransportError{e}
	}
	return &e
}
