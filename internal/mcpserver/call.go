package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const fieldsRule = "a list of field names"

// callAction serves the catalog's two calling tools.
func (s *Server) callAction(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	var (
		ref    string
		input  json.RawMessage
		fields []string
	)
	err := bind(req.Params.Arguments,
		parameter{"action", &ref, "an action's ref"}, parameter{"input", &input, ""}, parameter{mcp.ResultFields, &fields, fieldsRule})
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
	content, err := s.call(ctx, req, Call{Action: a, Input: input}, fields)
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
	var fields []string
	if i := slices.Index(keysOf(members), mcp.FieldsName(a.Binding)); i >= 0 {
		if err := (parameter{members[i].key, &fields, fieldsRule}).read(members[i].value); err != nil {
			return nil, err
		}
		members = slices.Delete(members, i, i+1)
	}
	r := renamer{g: a.API.Graph, aliases: map[string]string{}}
	input := r.restore(mcp.Input(a.Binding), join('{', members), 0)
	if r.err != nil {
		return nil, r.err
	}
	content, err := s.call(ctx, req, Call{Action: a, Input: input}, fields)
	if tangram.CodeOf(err) == tangram.CodeInvalidInput {
		return nil, refuse(tangram.CodeInvalidInput, "%s", r.inAliases(err.Error()))
	}
	return content, err
}

// call returns the content of a success, or the result that puts a question to the user.
func (s *Server) call(ctx context.Context, req *sdk.CallToolRequest, call Call, fields []string) (any, error) {
	if err := s.limiter.Wait(ctx); err != nil {
		return nil, refuse("rate_limited", "not sent: too many calls; try again shortly")
	}
	c := &confirmation{questions: s.questions, req: req, action: call.Action}
	call.Confirm = c.confirm
	result, err := s.backend.Call(ctx, call)
	switch {
	case err == nil:
		return s.shape(result, fields), nil
	case c.question != nil:
		return c.question, nil
	case c.refusal != nil:
		return nil, c.refusal
	}
	f := *failureOf(err)
	if remedy := advice(err, call.Action); remedy != "" {
		f.Message = fmt.Sprintf("%s; %s", f.Message, remedy)
	}
	return nil, &f
}
