package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// digest covers all that decides what the call sends, apart from the connection.
func (c *call) digest() string {
	var input any // its keys come out sorted, and its numbers keep every digit
	decoder := json.NewDecoder(bytes.NewReader(c.sentInput()))
	decoder.UseNumber()
	_ = decoder.Decode(&input) // the runtime wrote it
	parts := []any{c.target.Key(), c.target.Binding.Route(), input, c.Headers, c.link, c.files.described()}
	if c.maxItems > 0 { // the approval of one request is not that of all pages
		parts = append(parts, c.maxItems)
	}
	return hashOf(parts...)
}

// sentInput returns the validated input, with the pins filled in.
func (c *call) sentInput() json.RawMessage {
	if c.undeclared {
		return c.input
	}
	return c.relay.Input()
}

func hashOf(parts ...any) string {
	text, _ := json.Marshal(parts) // they are plain data
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// isID keeps from the store a text that it could not hold.
func isID(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}

// approvalOf returns [store.ErrNotFound] for another subject's.
func (g *Gateway) approvalOf(ctx context.Context, who *caller, id string) (store.Approval, error) {
	if !isID(id) {
		return store.Approval{}, store.ErrNotFound
	}
	a, err := g.store.Approval(ctx, id)
	if err == nil && a.Subject != who.Subject {
		return store.Approval{}, store.ErrNotFound
	}
	return a, err
}

// approvalError says why a call has no approval that it can use, and asks for one if it named none.
func (c *call) approvalError(ctx context.Context, binding string) error {
	find := c.ask
	if c.Approval != "" {
		find = func(ctx context.Context, _ string) (store.Approval, error) {
			return c.g.approvalOf(ctx, c.who, c.Approval)
		}
	}
	a, err := find(ctx, binding)
	const askAgain = "; send the call without it to ask again"
	switch {
	case errors.Is(err, store.ErrTooManyPending):
		return tooMany(time.Minute, strconv.Itoa(store.MaxPending)+" of the subject's approvals await a decision")
	case errors.Is(err, store.ErrNotFound), err == nil && a.Digest != binding:
		return c.refuse(tangram.CodeConfirmationRequired, "the approval is not one of this exact call"+askAgain)
	case err != nil && tangram.CodeOf(err) != tangram.CodeInternalError:
		return err
	case err != nil:
		return unavailable(err)
	case a.State == store.Denied:
		if err := c.g.store.MarkTold(ctx, a); err != nil {
			return unavailable(err)
		}
		c.decision = ir.Denied
		return c.refuse(tangram.CodePolicyDenied, "the operator denied it%s", reasonOf(a))
	case a.State == store.Used:
		return c.refuse(tangram.CodeConfirmationRequired, "the approval has been used"+askAgain)
	case a.State == store.Expired:
		return c.refuse(tangram.CodeConfirmationRequired, "the approval has expired"+askAgain)
	}
	f := c.refuse(tangram.CodeConfirmationRequired, "it needs approval, which the gateway's operator gives with `tangram-gateway approval approve %s`", a.ID)
	if a.State == store.Approved {
		f = c.refuse(tangram.CodeConfirmationRequired, "it has been approved, but must be sent with the approval %s", a.ID)
	}
	if c.brokenRules != "" {
		f.Message += " (" + c.brokenRules + ")"
	}
	if c.overBudget != nil {
		f.Message += " (" + c.overBudget.Text + ")"
	}
	f.Approval = a.ID
	if c.overMCP {
		f.Message += "; once that is done, make the very same call again"
	}
	return f
}

// reasonOf returns the end of a sentence about a decision.
func reasonOf(a store.Approval) string {
	if a.Reason == "" {
		return ""
	}
	return ", and said: " + a.Reason
}

// likeness returns nil unless the grant's rule for the call's own action is what makes it need approval.
func (c *call) likeness() *store.Likeness {
	if c.decision != ir.ConfirmationRequired || c.undeclared || c.spells || c.brokenRules != "" {
		return nil
	}
	like := &store.Likeness{Grant: c.grant.ID, Path: map[string]json.RawMessage{}}
	for _, m := range ir.Split(c.sentInput()) {
		if in := c.target.Binding.Input(m.Key); in != nil && in.In == ir.InPath {
			like.Path[m.Key] = m.Value
		}
	}
	like.Digest = hashOf(c.grant.ID, c.upstream.ID, c.target.Key(), like.Path)
	return like
}

// maxApprovalBytes bounds what is stored for an operator to read.
const maxApprovalBytes = 1 << 20

// ask renders the call first, so that nobody is asked about one that could not be sent.
// A caller that names no approval learns of a denial by making the call again, and only after that asks anew.
func (c *call) ask(ctx context.Context, binding string) (store.Approval, error) {
	if denied, err := c.g.store.UntoldDenial(ctx, c.who.Subject, binding, c.overMCP); err == nil || !errors.Is(err, store.ErrNotFound) {
		return denied, err
	}
	preview, err := c.relay.Preview()
	if err != nil {
		return store.Approval{}, err
	}
	r := store.Request{
		Connection: c.upstream.Name, Action: c.target.Key(), Summary: describe.Of(c.target.Target, 0).Summary, Effect: c.target.Action.Effect, Method: preview.Method, URL: preview.URL,
		Input: c.sentInput(), Headers: c.Headers, Files: c.files.described(), Cursor: c.Cursor, MaxItems: c.maxItems, BrokenRules: c.brokenRules,
		OverBudget: c.overBudget, Like: c.like,
	}
	if len(r.Input) > maxApprovalBytes {
		return store.Approval{}, c.refuse(tangram.CodeInvalidInput, "an input that a person must approve has at most %d bytes, files apart", maxApprovalBytes)
	}
	r.Change = c.change(ctx, binding)
	return c.g.store.AskApproval(ctx, c.who.Subject, binding, r, c.g.opts.ApprovalTTL)
}

func (g *Gateway) serveApproval(w *reply, r *http.Request, who *caller) error {
	wait, err := waitOf(r)
	if err != nil {
		return err
	}
	var a store.Approval
	err = g.poll(r.Context(), wait, func() (_ bool, err error) {
		a, err = g.approvalOf(r.Context(), who, r.PathValue("id"))
		return a.State != store.Pending, err
	})
	if errors.Is(err, store.ErrNotFound) {
		return notFound("the subject has no such approval")
	} else if err != nil {
		return unavailable(err)
	}
	answer := map[string]any{"id": a.ID, "state": a.State, "expiresAt": a.ExpiresAt}
	if a.Reason != "" {
		answer["reason"] = a.Reason
	}
	return w.succeed(answer)
}

func waitOf(r *http.Request) (time.Duration, error) {
	const maxSeconds = 30
	text := r.URL.Query().Get("wait")
	seconds, err := strconv.ParseFloat(text, 64)
	if text != "" && (err != nil || !(seconds >= 0)) {
		return 0, invalidArguments("wait is a number of seconds")
	}
	return time.Duration(min(seconds, maxSeconds) * float64(time.Second)), nil
}
