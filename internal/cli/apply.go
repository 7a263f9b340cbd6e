package cli

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func applyCommand(con *program) *cli.Command {
	const category = "Plan:"
	return &cli.Command{
		Name:      "apply",
		Usage:     "send the steps of a plan, each at most once",
		ArgsUsage: "[NAME=]SOURCE... FILE",
		Description: `FILE ("-" for standard input) comes from "script --plan", or is written by hand:
{"steps": [{"action": REF, "input": {...}}]}. You are asked once, unless the
policy confirms every step. A plan that has stopped goes on when it is applied
again, and a finished one sends nothing.

  tangram-gen apply openapi.yaml plan.json --allow Orders.Update --show
  tangram-gen apply openapi.yaml plan.json --allow Orders.Update --undo undo.json`,
		Flags: agentFlags(
			&cli.BoolFlag{Category: category, Name: "show", Usage: "show every step, with what it would change now, and send nothing"},
			&cli.StringFlag{Category: category, Name: "undo", Usage: "write the plan that undoes this one to `FILE`", DefaultText: "a file under $TANGRAM_HOME"},
			&cli.IntFlag{Category: category, Name: "mark-done", Usage: "go on after step `N`, whose outcome was unknown and which has happened", DefaultText: "none"},
			&cli.IntFlag{Category: category, Name: "resend", Usage: "send step `N` again, whose outcome was unknown and which has not happened", DefaultText: "none"},
		),
		Action: con.apply,
	}
}

func (con *program) apply(c *cli.Context) error {
	sources, file, err := sourcesAndFile(c)
	if err != nil {
		return err
	}
	if c.IsSet("mark-done") && c.IsSet("resend") {
		return console.InvalidArguments("a step has happened or it has not; give --mark-done or --resend")
	}
	if err := checkPlanTarget(c, "undo", file); err != nil {
		return err
	}
	p, err := con.readPlan(file, sources)
	if err != nil {
		return err
	}
	layer, err := con.openAgent(c, sources...)
	if err != nil {
		return err
	}
	defer layer.close()
	opened, err := con.openPlan(c, layer, p)
	if err != nil {
		return err
	}
	defer opened.Close()
	if err := opened.resolve(); err != nil {
		return err
	}
	if c.Bool("show") {
		return opened.show()
	}
	return opened.apply()
}

// resolve takes a person's word on a step whose outcome is unknown.
func (p *openPlan) resolve() error {
	for flag, happened := range map[string]bool{"mark-done": true, "resend": false} {
		if p.c.IsSet(flag) {
			return plan.Resolve(p.c.Context, p.Local, p.c.Int(flag), happened)
		}
	}
	return nil
}

func (p *openPlan) show() error {
	if done, err := p.run.Progress(p.c.Context, p.Local); err != nil {
		return explainPlan(err, done+1)
	}
	review, err := p.review()
	if err != nil {
		return err
	}
	if err := p.SetShown(review); err != nil {
		return err
	}
	data := struct {
		*plan.Review
		Text string `json:"text"`
	}{review, review.Text()}
	return p.con.Succeed(data, func(w io.Writer) { console.Printf(w, "%s", data.Text) })
}

// An applied is the result of apply, and is printed beside its error too.
type applied struct {
	*plan.Outcome
	UndoFile string `json:"undo,omitempty"`
}

func (p *openPlan) apply() error {
	approval, err := p.approve()
	if err != nil {
		return err
	}
	done := p.con.Progress("applying the plan")
	outcome, err := p.run.Apply(p.c.Context, p.Local, approval)
	done()
	result := applied{Outcome: outcome}
	if outcome.Undo != nil {
		var lost error
		if result.UndoFile, lost = p.keepUndo(outcome.Undo); lost != nil && err == nil {
			err = agent.Errorf(agent.CodeOutputFailed, "the plan is finished, but its undo could not be written: %v; apply it again, which sends nothing, with another --undo", lost)
		}
	}
	if err == nil {
		return p.con.Succeed(result, result.print)
	}
	if p.con.Envelopes {
		return cmp.Or[error](p.con.Envelope(result, explainPlan(err, outcome.StoppedAt)), console.ExitStatus(3))
	}
	return cmp.Or[error](p.con.Succeed(result, result.print), explainPlan(err, outcome.StoppedAt))
}

// approve finds what was shown, and asks if the policy leaves a step to a person. A plan that was never
// shown is held to what is read now. Whatever else keeps the plan from going on is left for Apply to report.
func (p *openPlan) approve() (approval plan.Approval, err error) {
	done, stopped := p.run.Progress(p.c.Context, p.Local)
	if stopped != nil || done == p.run.Len() {
		return approval, nil
	}
	if approval.Shown, err = p.Shown(); err != nil {
		return approval, err
	}
	if shown := approval.Shown; shown != nil && (shown.Digest != p.run.Digest || !p.run.NeedsApproval(p.c.Context, p.Local)) {
		return approval, nil
	}
	review, err := p.review()
	if err != nil {
		return approval, err
	}
	if review.NeedsApproval {
		if err := p.ask(review); err != nil {
			return approval, err
		}
		approval.Approved = true
	}
	if approval.Shown != nil {
		approval.Shown.TakeReasons(review)
		return approval, nil
	}
	if approval.Shown = review; !approval.Approved {
		approval.Shown = review.Unseen()
		p.con.Say("this plan has not been shown here; --show shows a plan first")
	}
	return approval, p.SetShown(approval.Shown)
}

func (p *openPlan) ask(review *plan.Review) error {
	con := p.con
	if !console.IsTerminal(con.Stdin) || !console.IsTerminal(con.Stderr) {
		return agent.Errorf(tangram.CodeConfirmationRequired, "not sent: the plan needs approval, and there is no terminal to ask at; apply it at one, or confirm its actions in advance with --confirmed")
	}
	console.Printf(con.Stderr, "%s\nSend %s? [y/N] ", review.Text(), console.Count(len(review.Steps), "step"))
	if !con.Agrees(p.c.Context) {
		return agent.Errorf(tangram.CodePolicyDenied, "not sent: the plan was declined")
	}
	return nil
}

func (p *openPlan) keepUndo(undo *plan.Plan) (string, error) {
	if kept, err := p.KeepUndo(undo); err != nil || !p.c.IsSet("undo") {
		return kept, err
	}
	if err := writePlan(p.c.String("undo"), undo); err != nil {
		return "", err
	}
	return p.c.String("undo"), nil
}

func (a applied) print(w io.Writer) {
	console.Printf(w, "Done: %d of %s. Sent now: %d.\n", a.Done, console.Count(a.Steps, "step"), a.Sent)
	if a.UndoFile != "" {
		console.Printf(w, "To undo %s, apply %s\n", console.Count(a.UndoSteps, "step"), a.UndoFile)
	}
	for _, none := range a.NoUndo {
		console.Printf(w, "No undo for %s (%s): %s.\n", none.Steps, cmp.Or(none.Action, "several actions"), none.Reason)
	}
}
