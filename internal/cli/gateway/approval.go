package gateway

import (
	"cmp"
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

func (p *program) approvalCommand() *cli.Command {
	return &cli.Command{Name: "approval", Usage: "see and decide the calls and plans that wait for you", Subcommands: []*cli.Command{
		onStore(&cli.Command{Name: "list", Usage: "show the pending calls and plans with their exact arguments", Flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Usage: "show decided and expired ones too"},
		}}, p.listApprovals),
		onStore(&cli.Command{Name: "show", ArgsUsage: "ID", Usage: "show one, and how far its plan has come"}, p.showApproval),
		onStore(&cli.Command{Name: "approve", ArgsUsage: "ID", Usage: "let that exact call, or each step of that plan, be sent once", Flags: []cli.Flag{reasonFlag()}}, p.decide(store.Approved)),
		onStore(&cli.Command{Name: "deny", ArgsUsage: "ID", Usage: "refuse what is not yet sent, also if it is approved", Flags: []cli.Flag{reasonFlag()}}, p.decide(store.Denied)),
		onStore(&cli.Command{Name: "settle", ArgsUsage: "ID", Usage: "say what became of a plan's step whose outcome is unknown", Flags: []cli.Flag{
			&cli.IntFlag{Name: "mark-done", Usage: "step `N` has happened, so the plan may go on after it", DefaultText: "none"},
			&cli.IntFlag{Name: "resend", Usage: "step `N` has not happened, so it may be sent again", DefaultText: "none"},
		}}, p.settle),
	}}
}

// A question is an approval with its plain words.
type question struct {
	store.Approval
	Text     string              `json:"text"`
	Progress *store.PlanProgress `json:"progress,omitempty"`
}

func (s *session) questionOf(a store.Approval) (question, error) {
	q := question{Approval: a, Text: consent.Question(a)}
	if a.Plan == nil {
		return q, nil
	}
	progress, err := s.store.PlanProgress(s.ctx, a.Plan.ID)
	q.Progress = &progress
	return q, err
}

func (q question) print(w io.Writer) {
	console.Printf(w, "%s is %s", q.ID, q.State)
	if q.State == store.Pending || q.State == store.Approved {
		console.Printf(w, " until %s", local(q.ExpiresAt))
	}
	console.Printf(w, "\n%s", q.Text)
	if q.Reason != "" {
		console.Printf(w, "%s said: %q\n", q.DecidedBy, q.Reason)
	}
	if q.Progress != nil && q.Progress.Done > 0 {
		console.Printf(w, "Steps done by now: %d.\n", q.Progress.Done)
	}
	if q.Progress != nil && q.Progress.Unknown > 0 {
		console.Printf(w, "Step %d is under way, or its outcome is unknown; see `approval settle`.\n", q.Progress.Unknown)
	}
}

func (p *program) printApproval(s *session, a store.Approval) error {
	q, err := s.questionOf(a)
	if err != nil {
		return err
	}
	return p.Succeed(map[string]any{"approval": q}, q.print)
}

func (s *session) ifNoApproval(err error) error {
	return ifNotFound(err, console.InvalidArguments("there is no approval %q; `approval list` shows them", s.args[0]))
}

func (p *program) showApproval(s *session) error {
	a, err := s.store.Approval(s.ctx, s.args[0])
	if err != nil {
		return s.ifNoApproval(err)
	}
	return p.printApproval(s, a)
}

func (p *program) listApprovals(s *session) error {
	approvals, err := s.store.Approvals(s.ctx, s.Bool("all"))
	if err != nil {
		return err
	}
	questions := make([]question, len(approvals))
	for i, a := range approvals {
		if questions[i], err = s.questionOf(a); err != nil {
			return err
		}
	}
	return p.Succeed(map[string]any{"approvals": questions}, func(w io.Writer) {
		if len(questions) == 0 {
			console.Printf(w, "No call waits for approval.\n")
		}
		for _, q := range questions {
			q.print(w)
			console.Printf(w, "\n")
		}
	})
}

func reasonFlag() cli.Flag {
	return &cli.StringFlag{Name: "reason", Usage: "tell the subject `TEXT`, which the audit log keeps too"}
}

func isRefusedDecision(err error) bool {
	_, late := errtype.As[store.TooLateError](err)
	return late || errors.Is(err, store.ErrOwnCall) || errors.Is(err, store.ErrBadReason)
}

func (p *program) decide(state store.State) func(*session) error {
	return func(s *session) error {
		a, err := s.store.Decide(s.ctx, s.args[0], store.Decision{State: state, By: store.Operator{Name: operator()}, Reason: s.String("reason")})
		if isRefusedDecision(err) {
			return console.InvalidArguments("%s cannot be %s, because %v", s.args[0], state, err)
		} else if err != nil {
			return s.ifNoApproval(err)
		}
		return p.printApproval(s, a)
	}
}

func (p *program) settle(s *session) error {
	if s.IsSet("mark-done") == s.IsSet("resend") {
		return console.InvalidArguments("look whether the step has happened, and give --mark-done N or --resend N; `approval show` names it")
	}
	a, err := s.store.Approval(s.ctx, s.args[0])
	if err != nil {
		return s.ifNoApproval(err)
	} else if a.Plan == nil {
		return console.InvalidArguments("%s is not the approval of a plan", a.ID)
	}
	by := store.Operator{Name: operator()}
	if err := s.store.CheckApprover(s.ctx, a, by); errors.Is(err, store.ErrOwnCall) {
		return console.InvalidArguments("%s cannot be settled, because %v", a.ID, err)
	} else if err != nil {
		return err
	}
	held, err := s.store.HoldPlan(s.ctx, a.Subject, a.Plan.ID)
	if errors.Is(err, store.ErrHeld) {
		return console.InvalidArguments("the plan is being applied, or was until a moment ago; try again in a few seconds")
	} else if err != nil {
		return ifNotFound(err, console.InvalidArguments("the plan of %s is no longer kept", a.ID))
	}
	err = plan.Resolve(s.ctx, held.SettledBy(by, a), s.Int("mark-done")+s.Int("resend"), s.IsSet("mark-done"))
	if err := cmp.Or(err, held.LetGo(s.ctx)); err != nil {
		return err
	}
	return p.printApproval(s, a)
}
