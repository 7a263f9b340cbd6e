// Package tangramtest has a transport for testing code that uses a generated client.
package tangramtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Fake answers calls with canned replies, and records them. It replaces only
// the transport, so validation and the policy still run. It is safe for concurrent use.
type Fake struct {
	mu       sync.Mutex
	handlers []handler
	calls    []tangram.Call
	strict   bool
}

type handler struct {
	action tangram.Action
	answer func(context.Context, tangram.Call) (*tangram.Response, error)
}

// NewFake returns a fake for tangram.WithTransport. A call that has no reply fails.
func NewFake() *Fake { return new(Fake) }

// Reply answers every call to action, which may be a pattern, with status and
// body. The body is sent as JSON if it is that, and else as text. Of the replies
// that match a call, the last one set wins. It is not retried.
//
// A success may leave fields out and use new enum values, but the call fails if it has a
// value of the wrong type. To test how such a response is taken, use [Fake.Handle].
func (f *Fake) Reply(action tangram.Action, status int, body string) {
	contentType := "text/plain; charset=utf-8"
	if json.Valid([]byte(body)) {
		contentType = "application/json"
	}
	f.Handle(action, func(_ context.Context, call tangram.Call) (*tangram.Response, error) {
		if contentType == "application/json" && status/100 == 2 {
			if err := f.check(call, status, body); err != nil {
				return nil, err
			}
		}
		header := http.Header{"Content-Type": {contentType}}
		return &tangram.Response{Status: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), Final: true}, nil
	})
}

// Strict makes the fake hold the successes given to Reply against all of their schemas, and returns it.
func (f *Fake) Strict() *Fake {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.strict = true
	return f
}

func (f *Fake) check(call tangram.Call, status int, body string) error {
	var mismatch *tangram.DecodeError
	if !errors.As(call.CheckResponse(status, []byte(body)), &mismatch) {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var faults []string
	for _, failure := range mismatch.Failures {
		if f.strict || failure.Code == "type" {
			faults = append(faults, failure.String())
		}
	}
	if faults == nil {
		return nil
	}
	return misuse(call, "the fake's reply does not match the schema: "+strings.Join(faults, "; "))
}

// misuse is an error in a test, which a caller should not take for a failure of the network.
func misuse(call tangram.Call, message string) error {
	return &tangram.Error{Code: tangram.CodeInvalidArguments, Message: string(call.Action) + ": " + message}
}

// Handle is like Reply, for an answer that has headers, depends on the call or fails.
func (f *Fake) Handle(action tangram.Action, answer func(context.Context, tangram.Call) (*tangram.Response, error)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handlers = append(f.handlers, handler{action, answer})
}

// Calls returns the calls that reached the fake, in order.
func (f *Fake) Calls() []tangram.Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

// Send implements tangram.Transport.
func (f *Fake) Send(ctx context.Context, call tangram.Call) (*tangram.Response, error) {
	f.mu.Lock()
	f.calls = append(f.calls, call)
	handlers := f.handlers
	f.mu.Unlock()
	for _, h := range slices.Backward(handlers) {
		if h.action.Matches(call.Binding) {
			return h.answer(ctx, call)
		}
	}
	return nil, fmt.Errorf("the fake has no reply; set one with Reply(%q, status, body)", call.Action)
}
