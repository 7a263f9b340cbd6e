package gateway

import (
	"cmp"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

func (p *program) allowanceCommand() *cli.Command {
	return &cli.Command{Name: "allowance", Usage: "confirm, for a while, the calls that are like one that waits", Subcommands: []*cli.Command{
		onStore(&cli.Command{Name: "add", ArgsUsage: "APPROVAL", Usage: "approve a call, and those of the same action with the same path values", Flags: []cli.Flag{
			spanFlag("", "for", time.Hour, "let it last for `TIME`, a day at most"), reasonFlag(),
			&cli.BoolFlag{Name: "dry-run", Usage: "show it, and add nothing"},
		}}, p.addAllowance),
		onStore(&cli.Command{Name: "list", Usage: "list those in force"}, p.listAllowances),
		onStore(&cli.Command{Name: "revoke", ArgsUsage: "ID", Usage: "end one, from the next call on"}, p.revokeAllowance),
	}}
}

func (p *program) addAllowance(s *session) error {
	if s.span("for") <= 0 || s.span("for") > day {
		return console.InvalidArguments("--for must be above zero and a day at most; for longer, confirm the action in the grant")
	}
	a, err := s.store.Approval(s.ctx, s.args[0])
	if err != nil {
		return s.ifNoApproval(err)
	}
	made, err := a.Allowance(s.span("for"))
	if !s.Bool("dry-run") {
		made, err = s.store.Allow(s.ctx, a.ID, store.Operator{Name: operator()}, s.String("reason"), s.span("for"))
	}
	if _, unfit := errtype.As[store.NoAllowanceError](err); unfit || isRefusedDecision(err) {
		return console.InvalidArguments("calls like %s cannot be allowed, because %v", a.ID, err)
	} else if err != nil {
		return err
	}
	return p.Succeed(map[string]any{"allowance": made}, func(w io.Writer) { printAllowances(w, made) })
}

func printAllowances(w io.Writer, allowances ...store.Allowance) {
	table(w, "There are no allowances.", "ID SUBJECT CONNECTION ACTION PATH UNTIL", allowances, func(a store.Allowance) []string {
		return []string{cmp.Or(a.ID, "(dry run)"), a.Subject, a.Connection, a.Action, describe.EscapeInvisible(string(ir.Marshal(a.Path))), local(a.ExpiresAt)}
	})
}

func (p *program) listAllowances(s *session) error {
	allowances, err := s.store.Allowances(s.ctx)
	if err != nil {
		return err
	}
	return p.Succeed(map[string]any{"allowances": allowances}, func(w io.Writer) { printAllowances(w, allowances...) })
}

func (p *program) revokeAllowance(s *session) error {
	if err := s.store.EndAllowance(s.ctx, s.args[0], store.Operator{Name: operator()}); err != nil {
		return ifNotFound(err, console.InvalidArguments("%q names no allowance in force; `allowance list` shows them", s.args[0]))
	}
	return p.Succeed(map[string]any{"revoked": s.args[0]}, func(w io.Writer) { console.Printf(w, "Revoked %s.\n", s.args[0]) })
}
