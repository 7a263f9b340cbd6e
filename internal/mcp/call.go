package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// resultOptions are what a caller asks of a result.
type resultOptions struct {
	fields []string
	items  *int // nil: one response
	saveAs string
}

func (w *resultOptions) parameters() []parameter {
	return []parameter{
		{mcp.ResultFields, &w.fields, "a list of field names"},
		{mcp.MaxItems, &w.items, "a whole number"},
		{mcp.SaveAs, &w.saveAs, "a file's name"},
	}
}

// callAction serves the catalog's two calling tools.
func (s *Server) callAction(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	var (
		ref   string
		input json.RawMessage
		want  resultOptions
	)
	err := bind(req.Params.Arguments, append([]parameter{{"action", &ref, "an action's ref"}, {"input", &input, ""}}, want.parameters()...)...)
	if err != nil {
		return nil, err
	}
	if text, quoted := ir.Value(input).Text(); quoted {
		input = json.RawMessage(text) // as models often send a free-form object
	}
	a, apis, err := s.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	if req.Params.Name != mcp.CallWriteAction && a.Action.Effect != ir.Stateless {
		return nil, refuse(tangram.CodePolicyDenied, "%s: not sent: it is %s, and %s only reads. %s",
			apis.ref(a), a.Action.Effect, mcp.CallReadAction, s.contractOf(ctx, a).Next)
	}
	content, err := s.call(ctx, req, Call{Action: a, Input: input}, want)
	if tangram.CodeOf(err) == tangram.CodeInvalidInput {
		return nil, refuse(tangram.CodeInvalidInput, "%v. %s shows the inputs.", err, mcp.DescribeAction)
	}
	return content, err
}

// callTool serves an action's own tool.
func (s *Server) callTool(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	a, _, err := s.resolve(ctx, req.Params.Name)
	if err != nil {
		return nil, err
	}
	members, err := argumentsOf(req.Params.Arguments)
	if err != nil {
		return nil, err
	}
	var want resultOptions
	for _, p := range want.parameters() {
		p.name = mcp.OwnName(a.Binding, p.name)
		if i := slices.Index(keysOf(members), p.name); i >= 0 {
			if err := p.read(members[i].value); err != nil {
				return nil, err
			}
			members = slices.Delete(members, i, i+1)
		}
	}
	r := renamer{g: a.API.Graph, aliases: map[string]string{}}
	input := r.restore(mcp.Input(a.Binding), join('{', members), 0)
	if r.err != nil {
		return nil, r.err
	}
	content, err := s.call(ctx, req, Call{Action: a, Input: input}, want)
	if tangram.CodeOf(err) == tangram.CodeInvalidInput {
		return nil, refuse(tangram.CodeInvalidInput, "%s", r.inAliases(err.Error()))
	}
	return content, err
}

// call returns the content of a success, or the result that puts a question to the user.
func (s *Server) call(ctx context.Context, req *sdk.CallToolRequest, call Call, want resultOptions) (any, error) {
	if err := s.limiter.Wait(ctx); err != nil {
		return nil, refuse("rate_limited", "not sent: too many calls; try again shortly")
	}
	c := &confirmation{questions: s.questions, req: req, action: call.Action, items: want.items}
	call.Confirm = c.confirm
	result, err := s.send(ctx, call, want)
	fields := selection{want.fields, call.API.Guard(call.Target, false).ItemsPath(), want.items != nil}
	switch {
	case err == nil:
		return s.shape(result, fields, nil), nil
	case result != nil && result.More:
		return s.shape(result, fields, advised(err)), nil
	case c.question != nil:
		return c.question, nil
	case c.refusal != nil:
		return nil, c.refusal
	}
	return nil, advised(err)
}

func (s *Server) send(ctx context.Context, call Call, want resultOptions) (*tangram.Result, error) {
	if want.saveAs != "" {
		return s.save(ctx, call, want)
	}
	items := want.items
	collector, collects := s.backend.(Collector)
	switch b := call.Binding; {
	case items == nil:
		return s.backend.Call(ctx, call)
	case *items < 1 || *items > mcp.MostItems:
		return nil, refuse(tangram.CodeInvalidArguments, "not sent: %s is from 1 to %d, not %d", mcp.MaxItems, mcp.MostItems, *items)
	case b.Paging == nil && b.Stream == nil && b.Method != http.MethodGet: // any GET may send a Link
		return nil, refuse(tangram.CodeInvalidArguments, "not sent: %s has neither pages nor a stream; leave out %s", call.Action.Action.Ref(), mcp.MaxItems)
	case !collects:
		return nil, refuse(tangram.CodeInvalidArguments, "not sent: this server gives one page at a time; leave out %s, and page with the action's inputs", mcp.MaxItems)
	}
	ctx, cancel := untilHangUp(ctx)
	defer cancel()
	return collector.Collect(ctx, call, *items)
}

func (s *Server) save(ctx context.Context, call Call, want resultOptions) (*tangram.Result, error) {
	saver, saves := s.backend.(Saver)
	switch {
	case !saves:
		return nil, refuse(tangram.CodeInvalidArguments, "not sent: this server saves no files; leave out %s", mcp.SaveAs)
	case want.items != nil || len(want.fields) > 0:
		return nil, refuse(tangram.CodeInvalidArguments, "not sent: %s saves one whole response; leave out %s and %s", mcp.SaveAs, mcp.MaxItems, mcp.ResultFields)
	}
	return saver.Save(ctx, call, want.saveAs)
}

func advised(err error) *failure {
	f := *failureOf(err)
	if remedy := advice(err); remedy != "" {
		f.Message = fmt.Sprintf("%s; %s", f.Message, remedy)
	}
	return &f
}
