package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// resolve returns the action that a tool's name, a REF or "api:REF" names, and the caller's catalog.
func (s *Server) resolve(ctx context.Context, name string) (agent.Target, agent.Catalog, error) {
	catalog, err := s.backend.Catalog(ctx)
	if err != nil {
		return agent.Target{}, nil, err
	}
	if route, ok := s.defs.Routes[name]; ok {
		name = route.API + ":" + route.Binding
	}
	t, err := catalog.Lookup(name)
	if s.defs.Mode != toolset.Tools && tangram.CodeOf(err) == tangram.CodeUnknownBinding {
		err = agent.Errorf(tangram.CodeUnknownBinding, "%v Find refs with %s.", err, toolset.SearchActions)
	}
	return t, catalog, err
}

// A success is a tool's structured content. It is an object because older clients take nothing else.
type success struct {
	Result any `json:"result"`
}

type searchResult struct {
	Results []match `json:"results"`
	Note    string  `json:"note,omitempty"`
}

type match struct {
	Ref      string    `json:"ref"`
	Method   string    `json:"method"`
	Path     string    `json:"path"`
	Effect   ir.Effect `json:"effect"`
	Summary  string    `json:"summary,omitempty"`
	NeededBy string    `json:"neededBy,omitempty"`
}

func (s *Server) search(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	const maxLimit, limitRule = 50, "a whole number from 1 to 50"
	query, name, limit := "", "", 8
	err := bind(req.Params.Arguments,
		parameter{"query", &query, "a few words"}, parameter{"api", &name, "an API's name"}, parameter{"limit", &limit, limitRule})
	if err != nil {
		return nil, err
	}
	if limit < 1 || limit > maxLimit {
		return nil, invalidArguments(`"limit" must be %s`, limitRule)
	}
	catalog, err := s.backend.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	searched := catalog
	if name != "" {
		searched = catalog.Only(name)
	}
	if name != "" && len(searched) == 0 {
		var names []string
		for _, access := range catalog {
			names = append(names, access.Graph.Name)
		}
		return nil, invalidArguments(`there is no API %q; leave "api" out, or use one of %s`, name, strings.Join(names, ", "))
	}
	hits, denied := searched.Search(query, limit)
	found := searchResult{Results: make([]match, len(hits))}
	for i, hit := range hits {
		found.Results[i] = match{catalog.Qualify(hit.API, hit.Ref), hit.Method, hit.Path, hit.Effect, describe.Shorten(hit.Summary, 200), ""}
		if hit.NeededBy != "" {
			found.Results[i].NeededBy = catalog.Qualify(hit.API, hit.NeededBy)
		}
	}
	switch {
	case denied > 0:
		found.Note = fmt.Sprintf("The policy denies %d of the best matches, so they are left out. If none of these fits, tell the user: only the server's operator can allow more.", denied)
	case len(hits) == 0:
		found.Note = "Nothing matches. Try other words, such as these subjects: " + describe.Shorten(strings.Join(searched.Resources(), ", "), 1500)
	}
	return success{found}, nil
}

type description struct {
	Ref       string `json:"ref"`
	Signature string `json:"signature,omitempty"` // in code mode, these two take the place of schemas
	Type      string `json:"type,omitempty"`
	agent.Description
	Items string `json:"items,omitempty"`
	Next  string `json:"next,omitempty"`
}

func (s *Server) describe(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	var part agent.Part
	ref, schema := "", "input"
	err := bind(req.Params.Arguments, parameter{"action", &ref, "an action's ref"}, parameter{"part", &schema, "input or result"},
		parameter{"path", &part.Path, "property names joined by dots"}, parameter{"offset", &part.Offset, "a whole number"})
	if err != nil {
		return nil, err
	}
	if schema != "input" && schema != "result" || part.Offset < 0 {
		return nil, invalidArguments(`"part" is input or result, and "offset" is not negative`)
	}
	t, catalog, err := s.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	part.Result = schema == "result"
	if s.defs.Mode == toolset.Tools {
		part.Aliases = toolset.Aliases
	}
	d := description{Ref: catalog.Ref(t)}
	d.Description, err = t.Describe(part)
	for _, sources := range d.InputSources {
		for i, source := range sources {
			sources[i].Ref = catalog.Qualify(t.Graph.Name, source.Ref)
		}
	}
	if d.Action != nil {
		d.Next = s.nextStep(t)
		if t.Binding.Paging != nil || t.Binding.Stream != nil {
			d.Items = "They come in pages or as a stream: " + toolset.MaxItems + " collects them."
		}
	}
	if s.defs.Mode == toolset.Code && err == nil {
		d.inTypeScript(catalog, t, part)
	}
	return success{d}, err
}

// nextStep says how t can be called, or why it cannot.
func (s *Server) nextStep(t agent.Target) string {
	switch denied := t.Decide() == ir.Denied; {
	case t.Outside() != "":
		return "It cannot be called, because " + t.Outside() + "."
	case denied && t.Action.Mints():
		return "It makes a credential, so it cannot be called unless the server's operator allows it and reveals it."
	case denied && t.Action.LikelyRead:
		return "It looks like a read, but cannot be called unless the server's operator allows it, or accepts all such with --accept-likely-reads."
	case denied:
		return "It cannot be called unless the server's operator allows it."
	case s.defs.Mode == toolset.Tools:
		return ""
	case s.defs.Mode == toolset.Code && t.Action.Effect != ir.Stateless && t.Decide() != ir.Allowed:
		return "Use " + toolset.RunScript + ` with "plan": true.`
	case s.defs.Mode == toolset.Code:
		return "Use " + toolset.RunScript + "."
	case t.Action.Effect == ir.Stateless:
		return "Use " + toolset.CallReadAction + "."
	}
	return "Use " + toolset.CallWriteAction + "."
}

// A toolCall is a call as a tool's arguments give it.
type toolCall struct {
	agent.Call
	maxItems *int // nil for one response
}

func (c *toolCall) options() []parameter {
	return []parameter{
		{toolset.ResultFields, &c.Fields, "a list of field names"},
		{toolset.MaxItems, &c.maxItems, "a whole number"},
		{toolset.SaveAs, &c.SaveAs, "a file's name"},
	}
}

// callAction serves the catalog's two calling tools.
func (s *Server) callAction(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	var ref string
	var call toolCall
	err := bind(req.Params.Arguments, append([]parameter{{"action", &ref, "an action's ref"}, {"input", &call.Input, ""}}, call.options()...)...)
	if err != nil {
		return nil, err
	}
	if text, quoted := ir.Value(call.Input).Text(); quoted {
		call.Input = json.RawMessage(text) // as models often send a free-form object
	}
	t, catalog, err := s.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	if req.Params.Name != toolset.CallWriteAction && t.Action.Effect != ir.Stateless {
		return nil, agent.Errorf(tangram.CodePolicyDenied, "%s: not sent: it is %s, and %s only reads. %s",
			catalog.Ref(t), t.Action.Effect, toolset.CallReadAction, s.nextStep(t))
	}
	call.Target = t
	content, err := s.call(ctx, req, call)
	if tangram.CodeOf(err) == tangram.CodeInvalidInput {
		return nil, agent.Errorf(tangram.CodeInvalidInput, "%v. %s shows the inputs.", err, toolset.DescribeAction)
	}
	return content, err
}

// callTool serves an action's own tool.
func (s *Server) callTool(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	t, _, err := s.resolve(ctx, req.Params.Name)
	if err != nil {
		return nil, err
	}
	members, err := argumentsOf(req.Params.Arguments)
	if err != nil {
		return nil, err
	}
	call, shown := toolCall{Call: agent.Call{Target: t}}, t.Shown()
	for _, p := range call.options() {
		p.name = toolset.OwnName(shown.Binding, p.name)
		if i := indexOf(members, p.name); i >= 0 {
			if err := p.read(members[i].Value); err != nil {
				return nil, err
			}
			members = slices.Delete(members, i, i+1)
		}
	}
	r := renamer{g: shown.Graph, aliases: map[string]string{}}
	call.Input = r.restore(describe.Input(shown.Binding), ir.Join('{', members), 0)
	if r.err != nil {
		return nil, r.err
	}
	content, err := s.call(ctx, req, call)
	if tangram.CodeOf(err) == tangram.CodeInvalidInput {
		return nil, agent.Errorf(tangram.CodeInvalidInput, "%s", r.inAliases(err.Error()))
	}
	return content, err
}

// call returns the content of a success, or the result that puts a question to the user.
func (s *Server) call(ctx context.Context, req *sdk.CallToolRequest, call toolCall) (any, error) {
	if err := s.limiter.Wait(ctx); err != nil {
		return nil, agent.Errorf(tangram.CodeRateLimited, "not sent: too many calls; try again shortly")
	}
	if call.maxItems != nil {
		call.MaxItems = *call.maxItems
		if call.MaxItems < 1 || call.MaxItems > toolset.MaxItemsLimit {
			return nil, invalidArguments("not sent: %s is from 1 to %d, not %d", toolset.MaxItems, toolset.MaxItemsLimit, call.MaxItems)
		}
		var cancel context.CancelFunc
		ctx, cancel = s.posts.untilHangUp(ctx, req)
		defer cancel()
	}
	c := &confirmation{questions: s.questions, req: req, call: call.Call}
	call.Confirm = c.confirm
	result, err := s.surface.Do(ctx, call.Call, s.backend.Send)
	switch {
	case c.question != nil:
		return c.question, nil
	case c.refusal != nil:
		return nil, c.refusal
	}
	return result, err
}

// remedy says what an agent can do about a failed call, or returns "".
func remedy(err error) string {
	upstream, answered := errtype.As[*tangram.APIError](err)
	breach, breached := errtype.As[*tangram.ScopeError](err)
	switch {
	case breached && breach.Kind == tangram.ScopePin:
		return "pinned inputs are filled in, so leave them out; only the server's operator can change them"
	case breached && breach.Kind == tangram.ScopeRule:
		return "keep to the rule, or tell the user: only the server's operator can change it"
	case errors.Is(err, tangram.ErrNoBaseURL):
		return "the server's operator must start it with --backend URL"
	case errors.Is(err, tangram.ErrOtherAction):
		return "if you mean that action, call it by its name"
	case tangram.CodeOf(err) == tangram.CodePolicyDenied:
		return "do not try again: only the server's operator can change the policy"
	case tangram.CodeOf(err) == tangram.CodeUnsupportedRequirement:
		return "do not try again: only the server's operator can supply this"
	case answered && upstream.Status == http.StatusUnauthorized:
		return "credentials are never inputs: the server's operator must set one that the API accepts"
	case answered && upstream.Header.Get("Retry-After") != "":
		return fmt.Sprintf("wait before trying again (Retry-After: %.40s)", upstream.Header.Get("Retry-After"))
	}
	return ""
}
