package gateway

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

func (p *program) approvalCommand() *cli.Command {
	return &cli.Command{Name: "approval", Usage: "see and decide the calls that wait for you", Subcommands: []*cli.Command{
		onStore(&cli.Command{Name: "list", Usage: "show the pending calls with their exact arguments", Flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Usage: "show decided and expired ones too"},
		}}, p.listApprovals),
		onStore(&cli.Command{Name: "approve", ArgsUsage: "ID", Usage: "let that exact call be sent, once"}, p.decide(store.Approved)),
		onStore(&cli.Command{Name: "deny", ArgsUsage: "ID", Usage: "refuse the call, also if it is approved and not yet sent"}, p.decide(store.Denied)),
	}}
}

// A question is an approval with its plain words.
type question struct {
	store.Approval
	Text string `json:"text"`
}

func questionOf(a store.Approval) question { return question{a, consent.Question(a)} }

func (q question) print(w io.Writer) {
	console.Printf(w, "%s is %s", q.ID, q.State)
	if q.State == store.Pending || q.State == store.Approved {
		console.Printf(w, " until %s", local(q.ExpiresAt))
	}
	console.Printf(w, "\n%s", q.Text)
}

func (p *program) listApprovals(s *session) error {
	approvals, err := s.store.Approvals(s.ctx, s.Bool("all"))
	if err != nil {
		return err
	}
	questions := make([]question, len(approvals))
	for i, a := range approvals {
		questions[i] = questionOf(a)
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

func (p *program) decide(state store.State) func(*session) error {
	return func(s *session) error {
		a, err := s.store.Decide(s.ctx, s.args[0], state, operator())
		if err != nil {
			return ifNotFound(err, console.InvalidArguments("there is no approval %q; `approval list` shows them", s.args[0]))
		}
		// A caller that was waiting may have used it at once.
		if a.State != state && (state != store.Approved || a.State != store.Used) {
			return console.InvalidArguments("%s cannot be %s, because it is %s", a.ID, state, a.State)
		}
		q := questionOf(a)
		return p.Succeed(map[string]any{"approval": q}, q.print)
	}
}
