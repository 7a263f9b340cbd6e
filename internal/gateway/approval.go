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

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// digest covers all that decides what the call sends, apart from the connection.
func (c *call) digest() string {
	var input any // its keys come out sorted, and its numbers keep every digit
	decoder := json.NewDecoder(bytes.NewReader(c.relay.Input()))
	decoder.UseNumber()
	_ = decoder.Decode(&input) // the runtime wrote it
	parts := []any{c.target.Key(), c.target.Binding.Route(), input, c.Headers, c.link, c.files.described()}
	if c.maxItems > 0 { // the approval of one request is not that of a walk
		parts = append(parts, c.maxItems)
	}
	return hashOf(parts...)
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

// unapproved says why a call has no approval that it can use, and asks for one if it named none.
func (c *call) unapproved(ctx context.Context, binding string) error {
	find := c.ask
	if c.Approval != "" {
		find = func(ctx context.Context, _ string) (store.Approval, error) {
			return c.g.approvalOf(ctx, c.who, c.Approval)
		}
	}
	a, err := find(ctx, binding)
	const anew = "; send the call without it to ask anew"
	switch {
	case errors.Is(err, store.ErrTooManyPending):
		return tooMany(time.Minute, strconv.Itoa(store.MostPending)+" of the subject's approvals await a decision")
	case errors.Is(err, store.ErrNotFound), err == nil && a.Digest != binding:
		return c.refuse(tangram.CodeConfirmationRequired, "not sent: the approval is not one of this exact call"+anew)
	case err != nil && tangram.CodeOf(err) != tangram.CodeInternalError:
		return err
	case err != nil:
		return unavailable(err)
	case a.State == store.Denied:
		c.decision = tangram.Denied
		return c.refuse(tangram.CodePolicyDenied, "not sent: the operator denied it")
	case a.State == store.Used:
		return c.refuse(tangram.CodeConfirmationRequired, "not sent: the approval has been used"+anew)
	case a.State == store.Expired:
		return c.refuse(tangram.CodeConfirmationRequired, "not sent: the approval has expired"+anew)
	}
	f := c.refuse(tangram.CodeConfirmationRequired, "not sent: it needs approval, which the gateway's operator gives with `tangram-gateway approval approve %s`", a.ID)
	if a.State == store.Approved {
		f = c.refuse(tangram.CodeConfirmationRequired, "not sent: it has been approved, but must be sent with the approval %s", a.ID)
	}
	if f.Approval = a.ID; c.overMCP {
		f.Message += "; once that is done, make the very same call again"
	}
	return f
}

// mostApprovalBytes bounds what is stored for an operator to read.
const mostApprovalBytes = 1 << 20

// ask renders the call first, so that nobody is asked about one that could not be sent.
func (c *call) ask(ctx context.Context, binding string) (store.Approval, error) {
	preview, err := c.relay.Preview()
	if err != nil {
		return store.Approval{}, err
	}
	summary, _ := mcp.Texts(c.target)
	r := store.Request{
		Connection: c.upstream.Name, Action: c.target.Key(), Summary: summary, Effect: c.target.Action.Effect, Method: preview.Method, URL: preview.URL,
		Input: c.relay.Input(), Headers: c.Headers, Files: c.files.described(), Cursor: c.Cursor, MaxItems: c.maxItems,
	}
	if len(r.Input) > mostApprovalBytes {
		return store.Approval{}, c.refuse(tangram.CodeInvalidInput, "not sent: an input that a person must approve has at most %d bytes, files apart", mostApprovalBytes)
	}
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
	return w.succeed(map[string]any{"id": a.ID, "state": a.State, "expiresAt": a.ExpiresAt})
}

func waitOf(r *http.Request) (time.Duration, error) {
	const longest = 30
	text := r.URL.Query().Get("wait")
	seconds, err := strconv.ParseFloat(text, 64)
	if text != "" && (err != nil || !(seconds >= 0)) {
		return 0, refuse(tangram.CodeInvalidArguments, "wait is a number of seconds")
	}
	return time.Duration(min(seconds, longest) * float64(time.Second)), nil
}
