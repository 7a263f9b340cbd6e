package gateway

import (
	"cmp"
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/agent"
	mcpserver "github.com/tangram-gen/tangram-gen/internal/mcp"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

type callerKey struct{}

// mcpRoute serves the catalog's four tools, which are the same for every subject.
func (g *Gateway) mcpRoute() tokenRoute {
	defs := mcp.Define(nil, mcp.Catalog)
	defs.Name = "tangram-gateway"
	// The SDK hands this to each request of a session, and ties the session to its UserID.
	identify := func(ctx context.Context, _ string, _ *http.Request) (*auth.TokenInfo, error) {
		who := ctx.Value(callerKey{}).(*caller)
		return &auth.TokenInfo{UserID: who.Subject, Expiration: who.ExpiresAt.Time, Extra: map[string]any{"caller": who}}, nil
	}
	handler := auth.RequireBearerToken(identify, nil)(mcpserver.New(defs, mcpBackend{g}, mcpserver.Options{Version: g.opts.Version}).Handler())
	return func(w *reply, r *http.Request, who *caller) error {
		ctx, cancel := context.WithCancel(context.WithValue(r.Context(), callerKey{}, who))
		defer cancel()
		if r.Method == http.MethodGet { // an event stream, which would hold up a shutdown
			go func() {
				select {
				case <-g.stopping:
					cancel()
				case <-ctx.Done():
				}
			}()
		}
		handler.ServeHTTP(w.ResponseWriter, r.WithContext(ctx))
		return nil
	}
}

type mcpBackend struct{ g *Gateway }

func mcpCaller(ctx context.Context) *caller { return mcpserver.Caller(ctx).Extra["caller"].(*caller) }

func (b mcpBackend) APIs(ctx context.Context) (apis []*mcpserver.API, err error) {
	for _, a := range mcpCaller(ctx).accesses {
		u, err := b.g.open(ctx, a.connection)
		if err != nil {
			return nil, err
		}
		apis = append(apis, u.api)
	}
	return apis, nil
}

func (mcpBackend) Decide(ctx context.Context, a mcpserver.Action) tangram.Decision {
	return mcpCaller(ctx).decide(a.API.Graph.Name, a.Target)
}

// Call never asks the MCP client to confirm: the client is the very one who is asking.
func (b mcpBackend) Call(ctx context.Context, asked mcpserver.Call) (*tangram.Result, error) {
	in := &invocation{manner: manner{Connection: asked.API.Graph.Name}, Action: asked.Key(), Input: asked.Input}
	c, err := b.g.resolve(ctx, mcpCaller(ctx), in)
	if err != nil {
		return nil, err
	}
	ctx, cancel := c.bound(ctx)
	defer cancel()
	defer c.files.close()
	c.overMCP = true
	_, result, err := c.run(ctx)
	return result, b.shown(c.who, err)
}

// shown logs the cause of a failure, and returns what the caller may read of it.
func (b mcpBackend) shown(who *caller, err error) error {
	if err == nil || failureOf(err).cause == nil {
		return err
	}
	f := failureOf(err)
	b.g.log.Error("request", "route", "/mcp", "code", f.Code, "subject", who.Subject, "cause", f.cause.Error())
	return f
}

// Collect has the runtime walk the pages, each of which is a call of its own to the gateway.
func (b mcpBackend) Collect(ctx context.Context, asked mcpserver.Call, limit int) (*tangram.Result, error) {
	who := mcpCaller(ctx)
	c, err := b.g.resolve(ctx, who, &invocation{manner: manner{Connection: asked.API.Graph.Name}, Action: asked.Key(), Input: asked.Input})
	if err != nil {
		return nil, err
	}
	ctx, cancel := c.bound(ctx)
	defer cancel()
	pages := &pageTransport{g: b.g, who: *who, connection: c.upstream.Name, action: asked.Key(), maxItems: limit, guard: c.guard}
	client, _ := c.upstream.Client() // a page reports a secret that cannot be read
	result, err := client.Collect(ctx, asked.Binding.ID, asked.Input, limit,
		tangram.WithTransport(pages), tangram.WithPolicy(tangram.AllowAll()), tangram.WithRetries(0), tangram.WithAgentView())
	pages.guard.HideItems(result)
	pages.guard.HideError(err)
	if err != nil && !pages.reached && c.begin() == nil { // an invalid input has its line too
		c.decision = tangram.NotEvaluated
		if lost := c.record(ctx, err); lost != nil {
			err = unavailable(lost)
		}
	}
	return result, b.shown(who, err)
}

// A pageTransport takes each request of a walk through the grant, the rate and the audit log.
// The first page's approval covers the others, since the gateway and not the caller makes them from it.
type pageTransport struct {
	g                  *Gateway
	who                caller
	connection, action string
	maxItems           int
	reached            bool
	approval           string
	guard              agent.Guard // of the last page; the items are hidden once the walk has read them
}

func (p *pageTransport) Send(ctx context.Context, page tangram.Call) (_ *tangram.Response, err error) {
	p.reached = true
	// Each time, or a walk would outlast a revocation.
	if p.who.accesses, err = p.g.accessesOf(ctx, p.who.Claims); err != nil {
		return nil, err
	} else if len(p.who.accesses) == 0 {
		return nil, refuse(tangram.CodeUnauthenticated, "not sent: the token's grants have been revoked or replaced")
	}
	in := &invocation{manner: manner{Connection: p.connection, Cursor: page.Link(), Raw: true}, Action: p.action, Input: page.Input()}
	if id := page.Header().Get("Last-Event-Id"); id != "" {
		in.Headers = map[string]string{"Last-Event-Id": id}
	}
	c, err := p.g.resolve(ctx, &p.who, in)
	if err != nil {
		return nil, err
	}
	defer c.files.close()
	c.overMCP, c.maxItems, c.walkApproval = true, p.maxItems, p.approval
	resp, _, err := c.run(ctx)
	p.approval, p.guard = cmp.Or(p.approval, c.ticket.Approval), c.guard
	return resp, err
}
