package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/plan"
	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/home"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A server without an [Approver] keeps each plan as a file beside its journal. So the plan outlasts
// the process, and `tangram-gen apply` can take it over. The file is checked again whenever it is read.

const (
	planPrefix = "mcp-"
	keepPlans  = 7 * 24 * time.Hour
)

func planPath(id string) (string, error) {
	if id == "" || len(id) > 64 || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return "", NoSuchPlan(id)
	}
	return home.Path("plans", id+".json")
}

func (c *scriptCall) host() plan.Host {
	host := c.scripts.Host
	host.Backend = paced{c.Server}
	return host
}

func (c *scriptCall) keepAtHome(ctx context.Context, p *plan.Plan) (string, error) {
	p.ID = planPrefix + strings.ToLower(rand.Text()[:20])
	if _, err := c.host().Check(ctx, p); err != nil {
		return "", err
	}
	path, err := planPath(p.ID)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		removeOldPlans(filepath.Dir(path))
		err = atomicfile.Write(path, p.Encode(), 0o600)
	}
	if err != nil {
		return "", agent.Errorf(agent.CodeOutputFailed, "not sent: the plan cannot be kept: %v; the server's operator can name another folder with TANGRAM_HOME", err)
	}
	return p.ID, nil
}

// removeOldPlans leaves what it cannot remove to the next time.
func removeOldPlans(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), planPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepPlans {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// A keptPlan is checked, and no other request has it until it is closed.
type keptPlan struct {
	*plan.Local
	run      *plan.Run
	id, path string
}

func (c *scriptCall) open(ctx context.Context, id string) (k keptPlan, err error) {
	k.id = id
	if k.path, err = planPath(id); err != nil {
		return k, err
	}
	text, err := os.ReadFile(k.path)
	if errors.Is(err, fs.ErrNotExist) {
		return k, NoSuchPlan(id)
	} else if err != nil {
		return k, agent.Errorf(tangram.CodeInvalidArguments, "not sent: the plan cannot be read: %v", err)
	}
	p, err := plan.Parse(text)
	if err != nil {
		return k, err
	}
	if k.run, err = c.host().Check(ctx, p); err != nil {
		return k, err
	}
	k.Local, err = plan.OpenLocal(ctx, k.run, nil)
	return k, err
}

// askUser shows the user the steps that are left, as things are now.
func (c *scriptCall) askUser(ctx context.Context, id string) error {
	k, err := c.open(ctx, id)
	if err != nil {
		return err
	}
	defer k.Close()
	c.answer.Plan = &PlanStatus{ID: id}
	done, err := k.run.Progress(ctx, k)
	if err != nil || done == k.run.Len() {
		return c.send(ctx, k, plan.Approval{}) // which sends nothing, and says how far it came
	}
	review, err := k.run.Review(ctx, k)
	if err != nil {
		return err
	}
	if !canAsk(c.req.ClientCapabilities()) {
		return c.withoutUser(ctx, k, review)
	}
	if err := k.SetShown(review); err != nil {
		return err
	}
	// The answer so far goes to the client and back, so that the script need not run again.
	carried := string(ir.Marshal(c.answer))
	ticket, ok := c.questions.ask(c.subject(ctx, carried, review))
	if !ok {
		return k.unconfirmed(tangram.CodeConfirmationRequired, "too many questions await an answer; try again in a few minutes")
	}
	form := &sdk.ElicitParams{Mode: "form", Message: "Apply this plan?\n" + review.Text(), RequestedSchema: formSchema("Apply this plan")}
	c.question = &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{questionKey: form}, RequestState: ticket + carried}
	return nil
}

// withoutUser serves a client that cannot ask. It sends only what the policy confirms, and only when told to apply it.
func (c *scriptCall) withoutUser(ctx context.Context, k keptPlan, review *plan.Review) error {
	shown, err := k.Shown()
	if err != nil {
		return err
	}
	var stale error
	if c.Apply != "" && !review.NeedsApproval {
		if stale = c.send(ctx, k, plan.Approval{Shown: cmp.Or(shown, review.Unseen())}); tangram.CodeOf(stale) != plan.CodeStale {
			return stale
		}
		if review, err = k.run.Review(ctx, k); err != nil {
			return stale
		}
	}
	if err := k.SetShown(review); err != nil {
		return err
	}
	summary := review.Summary()
	c.answer.Plan.Summary = &summary
	if stale != nil {
		return stale
	} else if !review.NeedsApproval {
		c.answer.Note = "Nothing is sent yet. The policy confirms every step, so " + ApplyHint(k.id) + " sends them."
		return nil
	}
	return k.unconfirmed(tangram.CodeConfirmationRequired, cannotAsk+k.otherWay())
}

// subject covers all that a yes to a plan is for.
func (c *scriptCall) subject(ctx context.Context, carried string, shown *plan.Review) [sha256.Size]byte {
	return subjectOf(ctx, c.req, c.Code, c.Plan, string(c.Steps), c.Apply, carried, shown.Baseline())
}

// takeAnswer serves the request that the client repeats with its user's answer.
func (c *scriptCall) takeAnswer(ctx context.Context) error {
	ticket, rest, _ := strings.Cut(c.req.Params.RequestState, "{")
	carried, before := "{"+rest, scriptAnswer{}
	unasked := agent.Errorf(tangram.CodeConfirmationRequired, "not sent: the confirmation was never asked for; call again without it")
	if c.scripts.Approver != nil || json.Unmarshal([]byte(carried), &before) != nil || before.Plan == nil {
		return unasked
	}
	k, err := c.open(ctx, before.Plan.ID)
	if err != nil {
		return err
	}
	defer k.Close()
	shown, err := k.Shown()
	if err != nil {
		return err
	} else if shown == nil {
		return unasked
	}
	if fault := c.questions.redeem(ticket, c.subject(ctx, carried, shown)); fault != "" {
		return k.unconfirmed(tangram.CodeConfirmationRequired, "the confirmation "+fault+"; "+ApplyHint(k.id)+" asks the user again")
	}
	c.answer = before
	if code, reason := refusalIn(c.req.Params, k.otherWay()); code != "" {
		return k.unconfirmed(code, reason)
	}
	return c.send(ctx, k, plan.Approval{Shown: shown, Approved: true})
}

func (k keptPlan) otherWay() string {
	return "the user can review and apply it in a terminal, with `tangram-gen apply SOURCE FILE`, this server's source and flags, and the file " + k.path
}

func (keptPlan) unconfirmed(code, reason string) error {
	return agent.Errorf(code, "the plan: not sent: %s", reason)
}

// send applies the plan, and keeps the one that undoes it.
func (c *scriptCall) send(ctx context.Context, k keptPlan, approval plan.Approval) error {
	outcome, err := k.run.Apply(ctx, k, approval)
	c.answer.Plan = &PlanStatus{ID: k.id, Outcome: outcome}
	if outcome.Undo != nil {
		if _, lost := k.KeepUndo(outcome.Undo); lost != nil {
			c.answer.Note = "The undo plan is missing, because " + lost.Error() + ". Applying this plan again gives it."
		} else {
			c.answer.Plan.UndoID = outcome.Undo.ID
		}
	}
	if err == nil {
		return nil
	}
	e := agent.ErrorOf(err)
	if e.MayHaveHappened {
		e.Message += "; the user can then settle it with `tangram-gen apply SOURCE FILE`, and the file " + k.path
	} else {
		e.Message += "; " + ApplyHint(k.id) + " goes on from there"
	}
	return e
}
