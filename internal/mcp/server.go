// Package mcp serves actions to agents over MCP. It only speaks the protocol:
// package agent describes, decides and calls.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
)

// DefaultResultBytes is below the size at which common hosts cut a result themselves.
const DefaultResultBytes = 32000

// Options adjust a server. The zero value is ready to use.
type Options struct {
	Version     string
	ResultBytes int           // the most JSON in one result; [DefaultResultBytes] by default
	ConfirmFor  time.Duration // how long a user has to answer; five minutes by default
	Rate        float64       // calls a second, beyond which they wait; 0 for no limit
	Scripts     Scripts
}

// A Server offers one set of tools over any number of connections.
type Server struct {
	protocol  *sdk.Server
	defs      *toolset.Definitions
	backend   agent.Backend
	surface   agent.Surface
	questions *questions
	scripts   Scripts
	limiter   *rate.Limiter
	posts     openPosts
}

// A handler returns the structured content of a success, or a whole result such as a question.
type handler func(context.Context, *sdk.CallToolRequest) (any, error)

// New returns a server that lists defs. A backend whose policy differs between
// callers needs the catalog's, which name no action.
func New(defs *toolset.Definitions, backend agent.Backend, opts Options) *Server {
	const burstSeconds = 10
	s := &Server{
		defs: defs, backend: backend, scripts: opts.Scripts,
		surface: agent.Surface{
			Fields: toolset.ResultFields, MaxItems: toolset.MaxItems, SaveAs: toolset.SaveAs,
			MaxBytes: cmp.Or(opts.ResultBytes, DefaultResultBytes), Remedy: remedy,
		},
		questions: newQuestions(cmp.Or(opts.ConfirmFor, 5*time.Minute)),
		limiter:   rate.NewLimiter(cmp.Or(rate.Limit(opts.Rate), rate.Inf), 1+int(min(opts.Rate, 1e6)*burstSeconds)),
	}
	s.protocol = sdk.NewServer(&sdk.Implementation{Name: defs.Name, Version: cmp.Or(opts.Version, "(devel)")}, &sdk.ServerOptions{
		Instructions: defs.Instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		// A listing reveals the policy, so it is not for a shared cache.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	for _, tool := range defs.Tools {
		s.protocol.AddTool(listed(tool), s.answer(s.handlerOf(tool.Name)))
	}
	return s
}

func listed(tool toolset.Tool) *sdk.Tool {
	a := tool.Annotations
	return &sdk.Tool{
		Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: tool.InputSchema,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: a.ReadOnly, DestructiveHint: &a.Destructive, IdempotentHint: a.Idempotent, OpenWorldHint: &a.OpenWorld},
	}
}

func (s *Server) handlerOf(tool string) handler {
	if _, routed := s.defs.Routes[tool]; routed {
		return s.callTool
	}
	switch tool {
	case toolset.SearchActions:
		return s.search
	case toolset.DescribeAction:
		return s.describe
	case toolset.RunScript:
		return s.runScript
	}
	return withConsent(s.callAction)
}

// answer makes every outcome a result, from which a model can fix its call.
func (s *Server) answer(handle handler) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (result *sdk.CallToolResult, _ error) {
		defer func() {
			if cause := recover(); cause != nil {
				result = failed(fmt.Errorf("%v", cause))
			}
		}()
		if req.Extra != nil && req.Extra.TokenInfo != nil {
			ctx = context.WithValue(ctx, callerKey{}, req.Extra.TokenInfo)
			ctx = agent.WithSubject(ctx, req.Extra.TokenInfo.UserID)
		}
		content, err := handle(ctx, req)
		if err != nil {
			return failed(err), nil
		}
		if whole, ok := content.(*sdk.CallToolResult); ok {
			return whole, nil
		}
		text := ir.Marshal(content)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}, StructuredContent: text}, nil
	}
}

func failed(err error) *sdk.CallToolResult {
	return failure(map[string]*agent.Error{"error": shortened(err)})
}

func shortened(err error) *agent.Error {
	const maxBytes = 8000 // a message may quote an argument of any size
	e := agent.ErrorOf(err)
	if len(e.Message) > maxBytes {
		e.Message = strings.ToValidUTF8(e.Message[:maxBytes], "") + "…"
	}
	return e
}

func failure(content any) *sdk.CallToolResult {
	text := ir.Marshal(content)
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}
}

type callerKey struct{}

// Caller returns what [auth.RequireBearerToken] found out about the request
// that an [agent.Backend] is serving, or nil. It is fresh for each request of a session.
func Caller(ctx context.Context) *auth.TokenInfo {
	info, _ := ctx.Value(callerKey{}).(*auth.TokenInfo)
	return info
}
