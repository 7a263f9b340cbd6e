package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const maxKeyBytes = 255

// scopedKey is the key for the store and for the upstream, where all subjects share one
// credential and could otherwise be given each other's answers. It has a UUID's form.
func (c *call) scopedKey(key string) string {
	h := hashOf(c.who.Subject, c.upstream.Name, key)
	return h[:8] + "-" + h[8:12] + "-4" + h[13:16] + "-8" + h[17:20] + "-" + h[20:32]
}

// scopedInputKey is like scopedKey for a key in the input. Paging repeats its input
// for each page, and the upstream would answer the same key with the same page.
func (c *call) scopedInputKey(key string) string {
	if page := c.link + c.position(); page != "" {
		key = hashOf(key, page)
	}
	return c.scopedKey(key)
}

// position returns the JSON of the input that says which page is meant, or "".
func (c *call) position() string {
	b := c.target.Binding
	if b.Paging == nil || len(b.Paging.Input) == 0 {
		return ""
	}
	input, path := c.relay.Input(), b.Paging.Input
	inWholeBody := append([]string{"body", b.Input(path[0]).Wire}, path[1:]...)
	return cmp.Or(textAt(input, path), textAt(input, inWholeBody))
}

func textAt(value json.RawMessage, path []string) string {
	for _, name := range path {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(value, &members) // what is not an object has none
		value = members[name]
	}
	return string(value)
}

// A storedAnswer is how a call with a key ended: with a response, a failure, or a response that is one.
type storedAnswer struct {
	Status  int
	Header  http.Header
	Body    []byte
	Failure *agent.Error
}

func (k *storedAnswer) open() (*tangram.Response, error) {
	switch {
	case k.Failure == nil:
		return &tangram.Response{Status: k.Status, Header: k.Header, Body: io.NopCloser(bytes.NewReader(k.Body))}, nil
	case k.Status == 0:
		return nil, k.Failure
	}
	refused := &tangram.APIError{Status: k.Status, Header: k.Header, Body: k.Body}
	refused.Code, refused.Message, refused.MayHaveHappened = k.Failure.Code, k.Failure.Message, k.Failure.MayHaveHappened
	return nil, refused
}

// sendAndKeep goes on if the caller leaves, since it will come back with the key.
func (c *call) sendAndKeep(ctx context.Context, claim store.Claim) (*tangram.Response, error) {
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), claim.EndsBy)
	defer cancel()
	var kept storedAnswer
	resp, err := c.sendAndAccount(ctx, claim.Charges)
	if refused, ok := errtype.As[*tangram.APIError](err); ok {
		kept = storedAnswer{Status: refused.Status, Header: refused.Header, Body: refused.Body}
	} else if err == nil {
		kept, err = c.buffer(resp)
	}
	if err != nil {
		kept.Failure = failureOf(err)
	}
	if kept.worthKeeping() {
		maps.DeleteFunc(kept.Header, func(name string, _ []string) bool { return !isSafeHeader(name) && name != "Location" })
		c.keep = c.g.keys.Seal(c.who.ring, claim.Key, ir.Marshal(kept))
	}
	if err != nil {
		return nil, err
	}
	return kept.open()
}

// worthKeeping is false if nothing was done and a later try may fare better. The key is then free again.
func (k *storedAnswer) worthKeeping() bool {
	transient := k.Status == 0 || k.Status == http.StatusUnauthorized || k.Status == http.StatusRequestTimeout || k.Status == http.StatusTooManyRequests
	return k.Failure == nil || k.Failure.MayHaveHappened || !transient
}

func (c *call) buffer(resp *tangram.Response) (storedAnswer, error) {
	defer func() { _ = resp.Body.Close() }()
	limit := c.g.opts.Limits.ResponseBytes
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1))
	if err == nil && len(body) <= limit {
		return storedAnswer{Status: resp.Status, Header: resp.Header, Body: body}, nil
	}
	f := agent.Errorf(tangram.CodeUpstreamFailed, "%s: the call succeeded with status %d, but its response broke off or is over the limit of %d bytes", c.target.Action.Ref(), resp.Status, limit)
	f.MayHaveHappened = true
	return storedAnswer{}, f
}

var errKeyFreed = errors.New("the call that had the key sent nothing")

// replay gives the answer of the call that took the key, and waits for one that is under way.
func (c *call) replay(ctx context.Context, claim store.Claim) (*tangram.Response, error) {
	var first store.KeyedCall
	err := c.g.poll(ctx, c.g.opts.Limits.Timeout, func() (_ bool, err error) {
		first, err = c.g.store.KeyedCall(ctx, claim.Key)
		return !first.Running || first.Digest != claim.Digest, err
	})
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, errKeyFreed
	case err != nil:
		return nil, unavailable(err)
	case first.Digest != claim.Digest:
		return nil, c.refuse(tangram.CodeIdempotencyConflict, "the idempotency key was used for another action or other arguments; use a new key for a new call")
	case first.Running:
		return nil, tooMany(time.Second, "the first call with this idempotency key is still under way")
	}
	c.decision, c.replayed = ir.Allowed, true
	var kept storedAnswer
	ring, err := c.g.keys.Ring() // the answer may be under a key that was added during the wait
	if err != nil {
		return nil, unavailable(err)
	}
	text, _ := ring.Unseal(claim.Key, first.Sealed) // an answer under a lost key is as unknown as none
	if json.Unmarshal(text, &kept) != nil {
		f := agent.Errorf(tangram.CodeOutcomeUnknown, "%s: the gateway has no answer to the first call with this idempotency key, and will not send it again; check whether it happened", c.target.Action.Ref())
		f.MayHaveHappened = true
		return nil, f
	}
	return kept.open()
}
