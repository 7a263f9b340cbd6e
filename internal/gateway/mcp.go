package gateway

import (
	"cmp"
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

type callerKey struct{}

// mcpRoute serves catalog mode, or the one that the query names. Their tools are the same for every subject.
func (g *Gateway) mcpRoute() tokenRoute {
	catalog := g.mcpHandler(toolset.Catalog, mcpBackend{g})
	handlers := map[toolset.Mode]http.Handler{"": catalog, toolset.Catalog: catalog, toolset.Code: g.mcpHandler(toolset.Code, scriptBackend{g: g})}
	return func(w *reply, r *http.Request, who *caller) error {
		handler := handlers[toolset.Mode(r.URL.Query().Get("mode"))]
		if handler == nil {
			return invalidArguments("mode is catalog or code")
		}
		ctx := context.WithValue(r.Context(), callerKey{}, who)
		if r.Method == http.MethodGet { // an event stream, which would hold up a shutdown
			var cancel context.CancelFunc
			ctx, cancel = g.untilShutdown(ctx)
			defer cancel()
		}
		handler.ServeHTTP(w.ResponseWriter, r.WithContext(ctx))
		return nil
	}
}

func (g *Gateway) mcpHandler(mode toolset.Mode, backend agent.Backend) http.Handler {
	defs := toolset.Define(nil, mode)
	defs.Name = "tangram-gateway"
	// The SDK hands this to each request of a session, and ties the session to its UserID.
	identify := func(ctx context.Context, _ string, _ *http.Request) (*auth.TokenInfo, error) {
		who := ctx.Value(callerKey{}).(*caller)
		return &auth.TokenInfo{UserID: who.Subject, Expiration: who.ExpiresAt.Time, Extra: map[string]any{"caller": who}}, nil
	}
	scripts := mcp.Scripts{Engine: g.opts.Engine, Limits: g.opts.ScriptLimits, Approver: planApprover{g}}
	return auth.RequireBearerToken(identify, nil)(mcp.New(defs, backend, mcp.Options{Version: g.opts.Version, Scripts: scripts}).HandlerFor(g.opts.Callers))
}

// untilShutdown returns a context that also ends when the gateway begins to stop.
func (g *Gateway) untilShutdown(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-g.stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// mcpBackend is the gateway as an [agent.Backend].
type mcpBackend struct{ g *Gateway }

func mcpCaller(ctx context.Context) *caller { return mcp.Caller(ctx).Extra["caller"].(*caller) }

func (b mcpBackend) Catalog(ctx context.Context) (agent.Catalog, error) {
	return b.g.catalog(ctx, mcpCaller(ctx))
}

func (b mcpBackend) Send(ctx context.Context, asked agent.Call) (*tangram.Result, error) {
	return b.g.sendFor(ctx, mcpCaller(ctx), asked, nil)
}

// sendFor makes a call that came over MCP, for a plan if cover is not nil.
// It never asks the MCP client to confirm: the client is the very one who is asking.
func (g *Gateway) sendFor(ctx context.Context, who *caller, asked agent.Call, cover *planCover) (result *tangram.Result, err error) {
	if asked.SaveAs != "" {
		return nil, invalidArguments("not sent: this server saves no files; leave out %s", toolset.SaveAs)
	}
	c, err := g.resolve(ctx, who, &invocation{callOptions: callOptions{Connection: asked.Graph.Name}, Action: asked.Key(), Input: asked.Input})
	if err != nil {
		return nil, err
	}
	ctx, cancel := c.withDeadline(ctx)
	defer cancel()
	defer c.files.close()
	c.overMCP, c.maxItems, c.once, c.plan = true, asked.MaxItems, asked.Once, cover
	if cover != nil && asked.Once { // a step, and not one of the plan's reads
		c.coveredBy = cover.approval
	}
	c.files.sums = asked.Uploads
	if c.maxItems > 0 {
		result, err = c.collect(ctx)
	} else {
		_, result, err = c.run(ctx)
	}
	return result, g.shown(ctx, err)
}

// shown returns an error as an MCP caller may see it, and logs any cause that it withholds.
func (g *Gateway) shown(ctx context.Context, err error) error {
	if err == nil || failureOf(err).Cause == nil {
		return err
	}
	e := failureOf(err)
	g.log.Error("request", "route", "/mcp", "code", e.Code, "subject", mcpCaller(ctx).Subject, "cause", e.Cause.Error())
	e.Cause = nil
	return e
}

// collect has the runtime follow the pages, each of which is a call of its own to the gateway.
func (c *call) collect(ctx context.Context) (*tangram.Result, error) {
	pages := &pageTransport{first: c, who: *c.who, guard: c.guard}
	client, _ := c.upstream.Client() // a page reports a secret that cannot be read
	policy := tangram.AllowAll()
	policy.Confirm = func(context.Context, tangram.Call) (bool, error) { return true, nil } // a page asks the operator
	result, err := client.Collect(ctx, c.target.Binding.ID, c.input, c.maxItems,
		tangram.WithTransport(pages), tangram.WithPolicy(policy), c.target.Scopes(), tangram.WithRetries(0), tangram.WithAgentView())
	pages.guard.HideItems(result)
	pages.guard.HideError(err)
	if err != nil && !pages.reached && c.begin() == nil { // an invalid input has its line too
		if c.validate() != nil || c.decision != ir.Denied {
			c.decision = notEvaluated
		}
		if lost := c.record(ctx, err); lost != nil {
			err = unavailable(lost)
		}
	}
	return result, err
}

// A pageTransport takes the request for each page through the grant, the rate and the audit log.
// The first page's approval covers the others, since the gateway and not the caller makes them from it.
type pageTransport struct {
	first    *call
	who      caller
	reached  bool
	approval string
	guard    agent.Guard // of the last page; the items are hidden once all are collected
}

func (p *pageTransport) Send(ctx context.Context, page tangram.Call) (_ *tangram.Response, err error) {
	p.reached = true
	// Each time, or paging would outlast a revocation.
	p.who.accesses, err = p.first.g.accessesOf(ctx, p.who.Claims)
	if err != nil {
		return nil, err
	}
	in := &invocation{callOptions: callOptions{Connection: p.first.upstream.Name, Cursor: page.Link(), Raw: true}, Action: p.first.target.Key(), Input: page.Input()}
	if id := page.Header().Get("Last-Event-Id"); id != "" {
		in.Headers = map[string]string{"Last-Event-Id": id}
	}
	c, err := p.first.g.resolve(ctx, &p.who, in)
	if err != nil {
		return nil, err
	}
	defer c.files.close()
	c.overMCP, c.maxItems, c.coveredBy = true, p.first.maxItems, p.approval
	resp, _, err := c.run(ctx)
	p.approval, p.guard = cmp.Or(p.approval, c.ticket.Approval), c.guard
	return resp, err
}
