package gateway

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/mcpserver"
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
	ctx, cancel := context.WithTimeout(ctx, b.g.opts.StreamTime)
	defer cancel()
	defer c.files.close()
	c.overMCP = true
	_, result, err := c.run(ctx)
	if err != nil && failureOf(err).cause != nil {
		f := failureOf(err)
		b.g.log.Error("request", "route", "/mcp", "code", f.Code, "subject", c.who.Subject, "cause", f.cause.Error())
		return nil, f
	}
	return result, err
}
