package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// Scripts are what [toolset.Code] mode needs.
type Scripts struct {
	Engine *script.Engine
	Limits script.Limits // those of the result and the logs come from [Options.ResultBytes]
	// Approver keeps the plans. If it is nil, they are kept in the user's home, and the client's user approves them.
	Approver Approver
	Host     plan.Host // of those plans, less its backend, which is the server's
}

// An Approver keeps the plans of the caller that it finds in the context, and has someone else approve them.
type Approver interface {
	// Submit checks a plan that has steps, and returns the id under which it is kept.
	Submit(context.Context, *plan.Plan) (id string, err error)
	// Apply sends what is left of a kept plan if that is approved, and otherwise asks for approval.
	// The status may be nil beside an error.
	Apply(ctx context.Context, id string) (*PlanStatus, error)
}

// A PlanStatus is what an agent is told of a plan.
type PlanStatus struct {
	ID      string        `json:"id,omitempty"`
	Summary *plan.Summary `json:"summary,omitempty"` // of what awaits approval
	*plan.Outcome
	UndoID string `json:"undo,omitempty"`
}

// NoSuchPlan is the error of an id under which the caller has no plan.
func NoSuchPlan(id string) error {
	return invalidArguments(`there is no plan %.80q, or it is no longer kept; "apply" takes the "id" or the "undo" of a plan in an earlier answer`, id)
}

// ApplyHint spells the call that applies a kept plan.
func ApplyHint(id string) string { return toolset.RunScript + ` {"apply": "` + id + `"}` }

// scriptArguments are those of run_script. Exactly one of Code, Steps and Apply is set.
type scriptArguments struct {
	Code  string
	Plan  bool
	Steps json.RawMessage
	Apply string
}

func scriptArgumentsOf(arguments json.RawMessage) (a scriptArguments, err error) {
	err = bindOptional(arguments, parameter{"code", &a.Code, "JavaScript, in a string"}, parameter{"plan", &a.Plan, `true or false; a plan in JSON goes in "steps"`},
		parameter{"steps", &a.Steps, ""}, parameter{"apply", &a.Apply, "a plan's id"})
	if text, quoted := ir.Value(a.Steps).Text(); quoted {
		a.Steps = json.RawMessage(text) // as models often send a free-form value
	}
	// Some hosts send every argument, and leave those empty that are not meant.
	if ir.FirstByte(a.Steps) == 'n' || string(a.Steps) == "[]" && a.Code+a.Apply != "" {
		a.Steps = nil
	}
	given := slices.DeleteFunc([]string{a.Code, string(a.Steps), a.Apply}, func(text string) bool { return text == "" })
	if err == nil && len(given) != 1 {
		err = invalidArguments(`give one of "code" (a script), "steps" (a plan in JSON) and "apply" (a plan's id)`)
	}
	return a, err
}

// A scriptAnswer is the content of run_script's result. Beside an error, it has what came before that.
type scriptAnswer struct {
	Error     *agent.Error      `json:"error,omitempty"`
	Result    json.RawMessage   `json:"result,omitempty"`
	Logs      []string          `json:"logs,omitempty"`
	Mutations []script.Mutation `json:"mutations,omitzero"` // nil for a plan
	Calls     int               `json:"calls,omitempty"`
	Plan      *PlanStatus       `json:"plan,omitempty"`
	Note      string            `json:"note,omitempty"`
}

// A scriptCall is one request to run_script.
type scriptCall struct {
	*Server
	scriptArguments
	req *sdk.CallToolRequest

	answer   scriptAnswer
	question *sdk.CallToolResult // takes the answer's place
}

func (s *Server) runScript(ctx context.Context, req *sdk.CallToolRequest) (any, error) {
	arguments, err := scriptArgumentsOf(req.Params.Arguments)
	if err != nil {
		return nil, err
	}
	ctx, cancel := s.posts.untilHangUp(ctx, req)
	defer cancel()
	c := &scriptCall{Server: s, scriptArguments: arguments, req: req}
	if err := c.run(ctx); err != nil {
		c.answer.Error = shortened(err)
		return failure(c.answer), nil
	} else if c.question != nil {
		return c.question, nil
	}
	return c.answer, nil
}

func (c *scriptCall) run(ctx context.Context) error {
	switch params := c.req.Params; {
	case params.RequestState != "" || len(params.InputResponses) > 0: // the script has run already
		return c.takeAnswer(ctx)
	case c.Apply != "":
		return c.apply(ctx, c.Apply)
	case c.Steps != nil:
		p, err := plan.Parse(slices.Concat([]byte(`{"steps":`), c.Steps, []byte("}")))
		if err != nil {
			return err
		}
		return c.submit(ctx, p)
	case !c.Plan:
		return c.execute(ctx, script.Script{})
	}
	catalog, err := c.backend.Catalog(ctx)
	if err != nil {
		return err
	}
	recorder := plan.NewRecorder(catalog)
	if err := c.execute(ctx, script.Script{Record: recorder.Record}); err != nil {
		return err
	}
	return c.submit(ctx, recorder.Plan())
}

// execute runs the code. The result, the logs and the list of mutations share the room of one answer.
func (c *scriptCall) execute(ctx context.Context, s script.Script) error {
	eighth := c.surface.MaxBytes / 8
	s.Code, s.Backend, s.Limits, s.Remedy = c.Code, paced{c.Server}, c.scripts.Limits, c.remedy
	s.Limits.ResultBytes, s.Limits.LogBytes = 6*eighth, eighth
	outcome, err := c.scripts.Engine.Run(ctx, s)
	outcome.Shorten(min(eighth, 2000))
	c.answer = scriptAnswer{Result: outcome.Result, Logs: outcome.Logs, Calls: outcome.Calls, Note: outcome.Note}
	if !c.Plan {
		c.answer.Mutations = outcome.Mutations
	}
	if err != nil {
		return err
	}
	return nil
}

func (c *scriptCall) submit(ctx context.Context, p *plan.Plan) error {
	if len(p.Steps) == 0 {
		c.answer.Plan = &PlanStatus{Outcome: &plan.Outcome{}}
		c.answer.Note = cmp.Or(c.answer.Note, "The plan has no steps, so there is nothing to approve.")
		return nil
	}
	keep := c.keepAtHome
	if c.scripts.Approver != nil {
		keep = c.scripts.Approver.Submit
	}
	id, err := keep(ctx, p)
	if err != nil {
		return err
	}
	return c.apply(ctx, id)
}

func (c *scriptCall) apply(ctx context.Context, id string) (err error) {
	if c.scripts.Approver == nil {
		return c.askUser(ctx, id)
	}
	c.answer.Plan, err = c.scripts.Approver.Apply(ctx, id)
	return err
}

// paced is the server's backend under its rate.
type paced struct{ *Server }

func (p paced) Catalog(ctx context.Context) (agent.Catalog, error) { return p.backend.Catalog(ctx) }

func (p paced) Send(ctx context.Context, call agent.Call) (*tangram.Result, error) {
	if err := p.limiter.Wait(ctx); err != nil {
		return nil, agent.Errorf(tangram.CodeRateLimited, "not sent: too many calls; try again shortly")
	}
	if call.Once { // cutting a step off would only hide its outcome
		ctx = context.WithoutCancel(ctx)
	}
	return p.backend.Send(ctx, call)
}

// remedy is that of a call in a script, which cannot stop to ask and be run again.
func (c *scriptCall) remedy(err error) string {
	switch {
	case tangram.CodeOf(err) != tangram.CodeConfirmationRequired:
		return remedy(err)
	case !c.Plan:
		return `a script cannot wait for that: run it with "plan": true to have all its changes approved at once, and leave out those that it has sent`
	case c.scripts.Approver == nil: // it is a read, since changes are only recorded
		return "a plan holds only changes, so the server's operator must confirm this read in advance with --confirmed"
	}
	return ""
}
