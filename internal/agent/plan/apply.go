package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An Approval is the word on which a plan is applied.
type Approval struct {
	Shown    *Review // what the approver saw, or its [Review.Baseline]; nil only for a plan that is finished
	Approved bool    // a person has approved it; otherwise only what the policy confirms is sent
}

// Apply sends the steps that the journal does not have, in order, and stops at the first that is stale, refused
// or fails. The outcome is never nil, and an error is an [*agent.Error]. Callers that share a journal may
// run at once: each step is sent by one of them, and a caller that finds a step taken stops with [CodeUnknown].
func (r *Run) Apply(ctx context.Context, j Journal, approval Approval) (*Outcome, error) {
	a := &applying{Run: r, journal: j, shown: approval.Shown, approved: approval.Approved}
	err := a.run(ctx)
	done := r.stillUndoable(a.entries)
	out := &Outcome{Steps: len(r.steps), Done: len(done), Sent: a.sent, NoUndo: r.withoutUndo(done), Undo: r.undoPlan(done)}
	if out.Undo != nil {
		out.UndoSteps = len(out.Undo.Steps)
	}
	if err == nil {
		return out, nil
	}
	e := small(err)
	if out.Done < out.Steps {
		out.StoppedAt = out.Done + 1
	}
	if out.Done == 1 {
		e.Message += " (step 1 is done)"
	} else if out.Done > 1 {
		e.Message += fmt.Sprintf(" (steps 1-%d are done)", out.Done)
	}
	return out, e
}

type applying struct {
	*Run
	journal  Journal
	shown    *Review
	approved bool

	entries []Entry // of the steps that are done
	sent    int
	results results // with any secrets that the grant reveals, which the entries lack
	later   []draft // the steps that were not done at the start
}

func (a *applying) run(ctx context.Context) (err error) {
	if a.entries, err = a.Run.entries(ctx, a.journal); err != nil || len(a.entries) == len(a.steps) {
		return err
	}
	if a.shown == nil || a.shown.Digest != a.Digest || a.shown.Done > len(a.entries) || a.shown.Done+len(a.shown.Steps) != len(a.steps) {
		return agent.Errorf(CodeStale, "not sent: the steps, their files, the graph, the pins, the sign-in or the base URL are not those that were shown; show the plan again, and approve it if it is right")
	}
	a.results = resultsOf(a.entries)
	a.later = a.drafts(len(a.entries), a.results)
	for _, d := range a.later {
		if d.latest.confirm && !a.approved {
			return atStep(d.number, agent.NotSent(d.Target.Target, tangram.CodeConfirmationRequired, "it needs approval, so no step is sent"))
		}
	}
	for _, s := range a.steps[len(a.entries):] {
		if err := a.stepWithRetries(ctx, s); errors.Is(err, errTaken) {
			return agent.Errorf(CodeUnknown, "step %d: not sent: the plan is being applied by another caller; ask again when that has ended", s.number)
		} else if err != nil {
			return atStep(s.number, err)
		}
	}
	return nil
}

var errTaken = errors.New("another caller has claimed the step")

func resultsOf(entries []Entry) results {
	known := results{}
	for _, e := range entries {
		known[e.Step] = e.Results
	}
	return known
}

func (a *applying) shownStep(number int) StepReview { return a.shown.Steps[number-1-a.shown.Done] }

func (a *applying) step(ctx context.Context, s *step) error {
	d, err := a.draft(s, a.results)
	if err != nil {
		return err
	}
	if err := a.decide(d); err != nil {
		return err
	}
	entry := Entry{Step: s.number, Hash: s.hash, NoUndo: d.neverUndone()}
	now, err := a.readBefore(ctx, d)
	if err != nil {
		if entries, _ := a.journal.Entries(ctx); len(entries) >= s.number { // the change is this very step's
			return errTaken
		}
		return err
	}
	if now != nil {
		entry.Undo, entry.NoUndo = a.undo(d, *now)
	} else if entry.NoUndo == "" {
		entry.NoUndo = "what it changes could not be read"
	}
	watches := a.watches(ctx, d, now)
	entry.Changes = intended(d, watches) // these stand if the process ends before it can look
	entry.Left = a.meansToLeave(d, entry, now)
	result, err := a.send(ctx, d, &entry)
	if err != nil {
		return err
	}
	if left, err := a.hasLeft(ctx, d, entry, now, result); err == nil {
		entry.Left = left
	}
	if changes, err := a.observed(ctx, watches); err == nil {
		entry.Changes = changes
	}
	if err := a.journal.Finish(context.WithoutCancel(ctx), entry); err != nil {
		e := agent.Errorf(CodeUnknown, "it was sent and succeeded, but that could not be recorded: %v", agent.ErrorOf(err))
		e.MayHaveHappened = true
		return e
	}
	a.entries, a.sent = append(a.entries, entry), a.sent+1
	return nil
}

// decide judges a step on its final values. An approval covers only the reasons for it that were shown.
func (a *applying) decide(d draft) error {
	v, err := a.host.judge(d.Target, d.filled, nil)
	switch shown := a.shownStep(d.number); {
	case err != nil:
		return err
	case !slices.Equal(v.uploads, d.verdict.uploads):
		return agent.NotSent(d.Target.Target, CodeStale, "a file that it uploads has changed since the plan was shown; show the plan again")
	case v.brokenRules != "" && v.brokenRules != shown.BrokenRules:
		return agent.NotSent(d.Target.Target, tangram.CodeConfirmationRequired, "it needs approval because %s, which was not shown; show the plan again", v.brokenRules)
	case v.confirm && !a.approved:
		return agent.NotSent(d.Target.Target, tangram.CodeConfirmationRequired, "it needs approval; show the plan again")
	}
	return nil
}

// readBefore returns what a step is about to change, or nil if that is not known. It fails if the step is stale.
func (a *applying) readBefore(ctx context.Context, d draft) (*state, error) {
	shown := a.shownStep(d.number)
	mustCheck := len(shown.places()) > 0
	if d.read == nil && mustCheck {
		return nil, agent.NotSent(d.Target.Target, CodeStale, "what was shown cannot be checked, because %s; show the plan again", d.noRead)
	} else if d.read == nil || !mustCheck && d.neverUndone() != "" {
		return nil, nil
	}
	now, err := a.host.fetch(ctx, d.read)
	switch {
	case err != nil && mustCheck:
		e := agent.ErrorOf(err)
		e.Message = "not sent: what it changes could not be read again: " + e.Message
		return nil, e
	case err != nil:
		return nil, nil
	case mustCheck:
		return &now, a.checkFresh(d, now)
	}
	return &now, nil
}

// send claims a step, sends it and returns any result. Unless the server is known not to have acted, the claim stays.
func (a *applying) send(ctx context.Context, d draft, entry *Entry) (shown json.RawMessage, _ error) {
	if ctx.Err() != nil {
		return nil, agent.NotSent(d.Target.Target, tangram.CodeUpstreamFailed, "the plan was interrupted; apply it again to go on")
	}
	if claimed, err := a.journal.Claim(ctx, *entry); err != nil {
		return nil, err
	} else if !claimed {
		return nil, errTaken
	}
	call := agent.Call{Target: d.Target, Input: d.filled, Once: true, Uploads: map[string]string{}}
	call.Confirm = func(context.Context, tangram.Call) (bool, error) { return a.approved, nil }
	for _, upload := range d.verdict.uploads {
		call.Uploads[upload.Name] = upload.SHA256
	}
	result, err := a.host.Backend.Send(ctx, call)
	if _, unreadable := errtype.As[*tangram.DecodeError](err); err != nil && !unreadable { // a success is one, whatever its body
		return nil, a.failed(ctx, d, err)
	}
	if entry.Done = true; err == nil {
		shown = withoutSecrets(d.Target, result)
		a.results[d.number], entry.Results = pick(agent.NewResult(result).Value, d.wanted), pick(shown, d.wanted)
	}
	return shown, nil
}

// failed gives up the claim of a step on which the server is known not to have acted.
func (a *applying) failed(ctx context.Context, d draft, err error) error {
	e := agent.ErrorOf(err)
	if e.Uncertain() {
		e.MayHaveHappened = true
		return e
	}
	if a.journal.Release(context.WithoutCancel(ctx), d.number) != nil {
		e.Message += "; that it did not happen could not be recorded"
		return e
	}
	if e.Code == tangram.CodeInvalidInput { // it was valid a moment ago, so a file may have changed
		return cmp.Or(a.decide(d), err)
	}
	return orThrottled(err, d.Binding.Retry)
}

func pick(result json.RawMessage, pointers []string) map[string]json.RawMessage {
	parts := map[string]json.RawMessage{}
	for _, pointer := range pointers {
		if value := valueAt(result, pathOf(pointer)); value != nil {
			parts[pointer] = value
		}
	}
	return parts
}
