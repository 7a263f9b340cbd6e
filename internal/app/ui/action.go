package ui

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const (
	maxRequest          = 32 << 20
	confirmationTimeout = 10 * time.Minute
)

// A request is the body of POST /action. One that needs confirmation is answered
// with 409, and is then sent again with the user's answer.
type request struct {
	ResourceType, Action string
	OperationID          string // among an action's several bindings
	Args                 map[string]json.RawMessage
	Confirmed, Declined  bool
}

func (e *version) serveAction(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&req); err != nil {
		replyError(w, errors.New("the request must be JSON of at most 32 MiB, with resourceType, action and the object args"))
		return
	}
	target, input, err := req.resolve(e.graph)
	if err != nil {
		replyError(w, err)
		return
	}
	key := sha256.Sum256(append([]byte(target.Binding.ID+"\n"), input...))
	if req.Declined {
		reply(w, http.StatusOK, map[string]any{"declined": e.pending.answer(key)})
		return
	}
	asking := false
	policy := tangram.Policy{Allow: []tangram.Action{"*"}, Confirm: func(context.Context, tangram.Call) (bool, error) {
		asking = !req.Confirmed
		return req.Confirmed && e.pending.answer(key), nil
	}}
	result, err := e.client.Call(r.Context(), target.Binding.ID, input, tangram.WithPolicy(policy))
	switch {
	case asking:
		e.pending.ask(key)
		reply(w, http.StatusConflict, confirmationRequest(target.Action, input))
	case err != nil:
		replyError(w, err)
	default:
		reply(w, http.StatusOK, map[string]any{"envelope": map[string]any{"ok": true, "data": result}})
	}
}

func confirmationRequest(a *ir.Action, input json.RawMessage) map[string]any {
	why := "This needs your confirmation."
	if a.Effect == ir.Irreversible {
		why = "This cannot be undone."
	}
	return map[string]any{"code": "CONFIRMATION_REQUIRED", "action": a.Ref(), "error": strings.TrimSpace(a.Summary + " " + why), "input": string(input)}
}

func replyError(w http.ResponseWriter, err error) {
	body := map[string]any{"error": err.Error(), "code": tangram.CodeInvalidArguments}
	if callErr, ok := errtype.As[*tangram.Error](err); ok {
		body["error"], body["code"] = callErr.Message, callErr.Code
	}
	if upstream, ok := errtype.As[*tangram.APIError](err); ok {
		body["status"] = upstream.Status
	}
	reply(w, http.StatusBadRequest, body)
}

func (req *request) resolve(g *ir.Graph) (ir.Target, json.RawMessage, error) {
	ref := ir.ActionID(g.Package.ID, req.ResourceType, req.Action)
	if req.OperationID != "" {
		ref = ir.BindingID(ref, req.OperationID)
	}
	target, err := g.Lookup(ref)
	if err != nil {
		return target, nil, err
	}
	flat, err := flatten(req.Args, target.Binding)
	if err != nil {
		return target, nil, err
	}
	input, err := json.Marshal(flat)
	return target, input, err
}

// flatten also takes the platform's form of arguments, in which they are grouped under "parameters" and "requestBody".
func flatten(args map[string]json.RawMessage, b *ir.Binding) (map[string]json.RawMessage, error) {
	flat := map[string]json.RawMessage{}
	for group, value := range args {
		members := map[string]json.RawMessage{group: value}
		if b.Input(group) == nil && (group == "parameters" || group == "requestBody") {
			var err error
			members, err = ungroup(group, value, b)
			if err != nil {
				return nil, err
			}
		}
		for name, member := range members {
			if _, twice := flat[name]; twice {
				return nil, fmt.Errorf("the argument %q is given twice", name)
			}
			flat[name] = member
		}
	}
	return flat, nil
}

func ungroup(group string, value json.RawMessage, b *ir.Binding) (map[string]json.RawMessage, error) {
	isBody := group == "requestBody"
	if i := slices.IndexFunc(b.Inputs, func(in *ir.Input) bool { return in.In == ir.InBody }); isBody && i >= 0 {
		return map[string]json.RawMessage{b.Inputs[i].Name: value}, nil
	}
	var byWireName map[string]json.RawMessage
	if json.Unmarshal(value, &byWireName) != nil {
		return nil, fmt.Errorf("%s must be an object", group)
	}
	members := map[string]json.RawMessage{}
	for name, member := range byWireName {
		if i := slices.IndexFunc(b.Inputs, func(in *ir.Input) bool { return in.Wire == name && isBody == (in.In == ir.InField) }); i >= 0 {
			name = b.Inputs[i].Name
		}
		members[name] = member
	}
	return members, nil
}

// confirmations are the calls that the user has been asked about. A confirmation counts only
// as the answer to one, and uses it up. A call that is made twice is two questions.
type confirmations struct {
	mu      sync.Mutex
	pending []pendingCall
}

type pendingCall struct {
	key [sha256.Size]byte // the call's hash
	at  time.Time
}

func (a pendingCall) expired() bool { return time.Since(a.at) > confirmationTimeout }

func (q *confirmations) ask(key [sha256.Size]byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(slices.DeleteFunc(q.pending, pendingCall.expired), pendingCall{key, time.Now()})
}

func (q *confirmations) answer(key [sha256.Size]byte) (open bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.IndexFunc(q.pending, func(a pendingCall) bool { return a.key == key && !a.expired() })
	if i < 0 {
		return false
	}
	q.pending = slices.Delete(q.pending, i, i+1)
	return true
}
