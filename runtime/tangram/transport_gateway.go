package tangram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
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
		c.transport = g
		if err != nil {
			c.reject("%v", err)
		}
	}
}

// WithConnection names the gateway's connection, which is needed only if the token has several to this API.
func WithConnection(name string) Option {
	return withGatewayOption(func(o *gatewayOptions) { o.connection = name })
}

// WithApproval sends a call again under the [PolicyError.Approval] that the gateway refused it with.
func WithApproval(id string) Option {
	return withGatewayOption(func(o *gatewayOptions) { o.approval = id })
}

// WithApprovalWait makes a call that needs approval wait for it, for up to d, which the timeout
// does not count. If asked is not nil, it is first given the id that the operator must approve.
func WithApprovalWait(d time.Duration, asked func(id string)) Option {
	return withGatewayOption(func(o *gatewayOptions) { o.wait, o.asked = d, asked })
}

type gatewayOptions struct {
	connection, approval string
	wait                 time.Duration
	asked                func(id string)
}

func gatewayOptionsOf(c *config) gatewayOptions {
	o, _ := c.transportOptions.(gatewayOptions)
	return o
}

func withGatewayOption(set func(*gatewayOptions)) Option {
	return func(c *config) {
		o := gatewayOptionsOf(c)
		set(&o)
		c.transportOptions = o
	}
}

// checkOptions refuses a credential among the latest options. The gateway overrides earlier ones.
func (*gateway) checkOptions(c *config) {
	s := &c.secrets
	const fault = "a gateway calls with its own credentials, so %s would not be sent; leave it out"
	for _, given := range slices.AppendSeq([]secret{s.token, s.basic}, maps.Values(s.byScheme)) {
		if given.isSet() && given.level == s.level {
			c.reject(fault, given.origin)
		}
	}
	for name, level := range s.headerLevels {
		if level == s.level && isSecretHeader(name) {
			c.reject(fault, "the header "+name)
		}
	}
}

// GatewayFile returns the upload that a gateway reads from the folder it grants the caller.
func GatewayFile(path string) File { return File{Name: path, Body: heldByGateway{}} }

type heldByGateway struct{}

func (heldByGateway) Read([]byte) (int, error) {
	return 0, errors.New("only a gateway can read a GatewayFile")
}

// Seek lets a call with such a file be repeated.
func (heldByGateway) Seek(int64, int) (int64, error) { return 0, nil }

// A gatewayCall says how a gateway is to make a call, whatever it calls.
type gatewayCall struct {
	Connection     string            `json:"connection,omitempty"`
	Headers        map[string]string `json:"headers,omitempty"`
	IdempotencyKey string            `json:"idempotencyKey,omitempty"`
	Approval       string            `json:"approval,omitempty"`
	Cursor         string            `json:"cursor,omitempty"`
	Pins           []linkPins        `json:"pins,omitempty"`
	DryRun         bool              `json:"dryRun,omitempty"`
	Raw            bool              `json:"raw"`
}

// linkPins are the pins of one of a client's policies. A gateway holds redirects and links to them, since the client sees neither.
type linkPins struct {
	Pin      map[string]string `json:"pin"`
	Unpinned []Action          `json:"unpinned,omitempty"`
}

func linkPinsOf(c *call) (all []linkPins) {
	for _, s := range c.allScopes() {
		if len(s.pins) == 0 {
			continue
		}
		texts := map[string]string{}
		for _, p := range s.pins {
			texts[p.name] = p.text
		}
		all = append(all, linkPins{texts, s.unpinned})
	}
	return all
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

func invocationOf(c *call) *invocation {
	e, options := c.entry, gatewayOptionsOf(c.config)
	in := &invocation{
		gatewayCall: gatewayCall{Connection: options.connection, Approval: options.approval, Cursor: c.link, Pins: linkPinsOf(c), Raw: true},
		Action:      e.Key,
		Client:      generatedFrom{c.table.api.Name, c.table.api.Digest, e.Method, e.Path, e.Effect, make([]string, len(e.Inputs))},
	}
	for i, input := range e.Inputs {
		in.Client.Inputs[i] = input.Name
	}
	for name, value := range c.header {
		if name != idempotencyKey && name != e.KeyHeader && !isSecretHeader(name) {
			in.Headers = withKey(in.Headers, name, value)
		}
	}
	if e.Effect != Stateless {
		in.IdempotencyKey = cmp.Or(c.key, c.header[idempotencyKey])
	}
	in.Input = appendJSON(nil, replaceFiles(c.input, in.addFile))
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
	c := call.state
	if c == nil {
		return nil, badArgument("a Call must come from a client")
	}
	in, rewind, waited, throttled := invocationOf(c), markFiles(c.args.body, &c.last), false, 0
	for {
		resp, err := g.invoke(ctx, c, in)
		var refused *refusal
		if !errors.As(err, &refused) {
			return resp, err
		}
		switch wait := time.Duration(refused.RetryAfter) * time.Second; {
		case refused.Approval != "" && gatewayOptionsOf(c.config).wait > 0 && !waited && rewind():
			in.Approval, waited = refused.Approval, true
			err = g.awaitDecision(ctx, c, refused.Approval)
		case refused.Code == CodeRateLimited && throttled < c.retries && wait <= maxRetryAfter && wait < c.deadline.left() && rewind():
			throttled++
			err = sleep(ctx, c, wait)
		}
		if err != nil {
			c.last.unsent = true
			return nil, gatewayError(c, err)
		}
	}
}

func (g *gateway) invoke(ctx context.Context, c *call, in *invocation) (*Response, error) {
	req, err := g.newInvocation(ctx, c, in)
	if err != nil {
		return nil, err
	}
	resp, err := g.roundTrip(c.config, c.labelled(req, PurposeCall)) //nolint:bodyclose // the Response or readEnvelope takes it
	if err != nil {
		c.last.noteFailure(err)
		return nil, err
	}
	if resp.Header.Get("Tangram-Upstream") == "" {
		return nil, readEnvelope(resp, nil)
	}
	answer := newResponse(resp)
	answer.Final = true // the gateway has made the retries
	return answer, nil
}

func (g *gateway) newInvocation(ctx context.Context, c *call, in *invocation) (*http.Request, error) {
	if c.entry.isRaw() {
		return g.newRawInvocation(ctx, c, in.gatewayCall)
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
			return nil, c.entry.unencodable(c.entry.bodyPath(c.input), fault)
		}
		parts.addFile("upload", File{Body: f.Body}, octetStream)
	}
	parts.write("--", parts.boundary, "--\r\n")
	parts.flush()
	c.last.upload = &upload{body: io.MultiReader(parts.readers...), deadline: &c.deadline}
	return g.newRequest(ctx, http.MethodPost, "/v1/invoke", "multipart/form-data; boundary="+parts.boundary, c.last.upload)
}

// awaitDecision returns once the approval is no longer pending, or time is up. Sending again tells which.
func (g *gateway) awaitDecision(ctx context.Context, c *call, id string) error {
	c.deadline.pause()
	defer c.deadline.restart()
	options := gatewayOptionsOf(c.config)
	if options.asked != nil {
		options.asked(id)
	}
	var approval struct{ State string }
	for end := time.Now().Add(options.wait); time.Now().Before(end); {
		wait := min(time.Until(end), longPoll)
		err := g.get(ctx, c.config, "/v1/approvals/"+url.PathEscape(id), url.Values{}, wait, &approval)
		if err != nil || approval.State != "pending" {
			return err
		}
	}
	return nil
}

// gatewayPreview is a dry run in which the gateway decides and renders.
func gatewayPreview(ctx context.Context, c *call, g *gateway) (*Preview, error) {
	in := invocationOf(c)
	in.DryRun, in.uploads = true, nil
	req, err := g.newInvocation(ctx, c, in)
	if err != nil {
		return nil, err
	}
	p := new(Preview)
	if err := g.ask(c.config, req, 0, p); err != nil {
		return nil, gatewayError(c, err)
	}
	if own := c.withBreach(c.grant(c.entry).decide(c.entry)); own == Denied || p.Decision == Allowed {
		p.Decision = own
	}
	showScopes(c, p)
	return p, nil
}

// gatewayError gives a refusal the type that the same fault has in a direct call.
func gatewayError(c *call, err error) error {
	var r *refusal
	if !errors.As(err, &r) {
		return transportError(c, err)
	}
	e := base{Code: r.Code, Action: c.entry.Action, Message: r.Message, MayHaveHappened: r.MayHaveHappened}
	switch r.Code {
	case CodeInvalidInput:
		return &InputError{e, r.Failures}
	case CodePolicyDenied, CodeConfirmationRequired:
		c.decision = Denied
		if r.Code == CodeConfirmationRequired {
			c.decision = ConfirmationRequired
		}
		if c.entry.isRaw() && r.Code == CodePolicyDenied {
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

// A rawInvocation is the body of POST /v1/request.
type rawInvocation struct {
	gatewayCall
	Method      string          `json:"method"`
	Path        string          `json:"path"`
	Query       url.Values      `json:"query,omitempty"`
	Body        json.RawMessage `json:"body,omitempty"`
	ContentType string          `json:"contentType,omitempty"`
}

// newRawInvocation asks the gateway for a request of [Client.Do], which the grant's routes decide.
func (g *gateway) newRawInvocation(ctx context.Context, c *call, how gatewayCall) (*http.Request, error) {
	_, query, _ := strings.Cut(c.entry.Template, "?")
	r := &request{url: &url.URL{RawQuery: strings.ReplaceAll(query, ";", "%3B")}}
	if c.addExtraQuery != nil {
		if err := c.addExtraQuery(c, r); err != nil {
			return nil, err
		}
	}
	if strings.Contains(strings.ToUpper(c.entry.Path), "%2F") {
		return nil, c.entry.unencodable("$.path", "cannot hold an escaped slash, to pass through a gateway")
	}
	in := rawInvocation{gatewayCall: how, Method: c.entry.Method, Path: decodePath(c.entry.Path), Query: r.url.Query()}
	if c.args.hasBody {
		if c.entry.Body.Encoding == "multipart" || holdsFile(c.args.body) {
			return nil, c.entry.unencodable(formatPath(wholeBody), "cannot be a file or in parts, to pass through a gateway")
		}
		r.body, r.hasBody, r.header = c.args.body, true, http.Header{}
		if err := renderBody(c, r); err != nil {
			return nil, err
		}
		if !utf8.Valid(r.data) {
			return nil, c.entry.unencodable(formatPath(wholeBody), "must be text, to pass through a gateway")
		}
		in.Body, in.ContentType = appendJSONString(nil, string(r.data)), r.header.Get("Content-Type")
	}
	text, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	return g.newRequest(ctx, http.MethodPost, "/v1/request", "application/json", strings.NewReader(string(text)))
}

// longPoll is the longest that one request asks a gateway to wait for something.
const longPoll = 25 * time.Second

// A gateway is the transport to one.
type gateway struct {
	url    string
	socket string // the path, if it is not reached over TCP
	token  string
}

func newGateway(address, token string) (*gateway, error) {
	g := &gateway{token: token}
	if token == "" || hasControl(token) {
		return g, errors.New("the gateway's token is empty or not on one line")
	}
	if path, ok := strings.CutPrefix(address, "unix:"); ok && path != "" {
		g.url, g.socket = "http://localhost", path
		return g, nil
	}
	if host, _, err := net.SplitHostPort(address); err == nil && !strings.Contains(address, "://") {
		scheme := "https://"
		if isLoopback(host) {
			scheme = "http://"
		}
		address = scheme + address
	}
	e, err := parseEndpoint(address)
	if err != nil || e.url.Host == "unix:" {
		return g, errors.New("the gateway's address must be unix:PATH, HOST:PORT or an http or https URL")
	}
	g.url = e.origin + e.path
	return g, nil
}

func (g *gateway) newRequest(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, g.url+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+g.token)
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	return req, nil
}

// roundTrip follows no redirect and uses no proxy of the environment's, either of which would see the token.
func (g *gateway) roundTrip(c *config, req *http.Request) (resp *http.Response, err error) {
	if g.socket != "" {
		resp, err = g.socketPool().RoundTrip(req)
	} else {
		direct := config{httpClient: c.httpClient, network: network{direct: true, tls: c.network.tls}, pools: c.pools}
		resp, err = direct.transmit(req, false)
	}
	if err != nil {
		return nil, fmt.Errorf("no answer from the gateway: %w", err)
	}
	return resp, nil
}

func (g *gateway) socketPool() *http.Transport {
	pool, ok := sharedPools.Load(g.socket)
	if !ok {
		fresh := network{direct: true}.newPool()
		fresh.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", g.socket)
		}
		pool, _ = sharedPools.LoadOrStore(g.socket, fresh)
	}
	return pool.(*http.Transport)
}

// get reads an envelope's data, which the gateway may hold back for wait.
func (g *gateway) get(ctx context.Context, c *config, path string, query url.Values, wait time.Duration, data any) error {
	if wait > 0 {
		query.Set("wait", strconv.FormatFloat(wait.Seconds(), 'f', 3, 64))
	}
	req, err := g.newRequest(ctx, http.MethodGet, path+"?"+query.Encode(), "", nil)
	if err != nil {
		return err
	}
	return g.ask(c, req, wait, data)
}

func (g *gateway) ask(c *config, req *http.Request, wait time.Duration, data any) error {
	if c.limits.Timeout > 0 {
		ctx, cancel := context.WithTimeout(req.Context(), wait+c.limits.Timeout)
		defer cancel()
		req = req.WithContext(ctx)
	}
	resp, err := g.roundTrip(c, req) //nolint:bodyclose // readEnvelope does
	if err != nil {
		return err
	}
	return readEnvelope(resp, data)
}

// A refusal is the error in a gateway's envelope.
type refusal struct {
	Code, Message, Approval string
	Failures                []Failure
	RetryAfter              int
	MayHaveHappened         bool
}

func (r *refusal) Error() string { return r.Message }

// readEnvelope closes the body. With nil for data, only a refusal is expected.
func readEnvelope(resp *http.Response, data any) error {
	defer func() { _ = resp.Body.Close() }()
	var envelope struct {
		OK    bool
		Data  json.RawMessage
		Error *refusal
	}
	err := json.NewDecoder(io.LimitReader(resp.Body, int64(defaultLimits().ResponseBytes))).Decode(&envelope)
	switch {
	case err == nil && envelope.Error != nil && envelope.Error.Code != "":
		return envelope.Error
	case err == nil && envelope.OK && data != nil:
		return json.Unmarshal(envelope.Data, data)
	case contextError(err) != nil:
		return err
	}
	return fmt.Errorf("HTTP %d from the gateway's address is not a gateway's answer", resp.StatusCode)
}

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
	query.Set("connection", gatewayOptionsOf(&c.config).connection)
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
