package app

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/state"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An actionHost lets a backend, which alone has the token, call its app's own
// actions. Nobody is there to confirm one.
type actionHost struct {
	port   int
	token  string
	client atomic.Pointer[tangram.Client]
	ready  atomic.Bool // the backend serves
}

// A hostError is an error as Tangram's backends know it.
type hostError struct {
	status    int
	Code      string `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
}

func newActionHost(port int) *actionHost { return &actionHost{port: port, token: rand.Text()} }

func (h *actionHost) environment() []string {
	return []string{fmt.Sprintf("TANGRAM_LOCAL_ACTIONS_URL=http://127.0.0.1:%d", h.port), "TANGRAM_LOCAL_ACTIONS_TOKEN=" + h.token}
}

func (h *actionHost) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	result, failure := h.invoke(r)
	body := map[string]any{"result": result}
	if failure != nil {
		body = map[string]any{"error": failure}
		w.WriteHeader(failure.status)
	}
	_ = json.NewEncoder(w).Encode(body) // the backend may have ended
}

// invoke serves /actions/invoke, and /actions/check, which only says whether that would be allowed.
func (h *actionHost) invoke(r *http.Request) (*tangram.Result, *hostError) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+h.token)) != 1 {
		return nil, &hostError{http.StatusUnauthorized, "unauthenticated", "only the app's backend may call this", false}
	}
	if r.URL.Path != "/actions/invoke" && r.URL.Path != "/actions/check" {
		return nil, &hostError{http.StatusNotFound, "not_found", "there is nothing at this address", false}
	}
	var call struct {
		Resource string `json:"resource_type"`
		Action   string
		Args     json.RawMessage
	}
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
		return nil, &hostError{http.StatusBadRequest, "invalid_request", err.Error(), false}
	}
	ref := call.Resource + "." + call.Action
	client := h.client.Load().With(tangram.WithPolicy(tangram.Policy{Allow: []tangram.Action{"*"}}))
	decision, err := client.Decide(ref)
	switch {
	case err != nil:
		return nil, &hostError{http.StatusBadRequest, "invalid_request", err.Error(), false}
	case decision != tangram.Allowed:
		return nil, &hostError{http.StatusForbidden, "confirmation_required_unattended", ref + " needs the user's confirmation, so a backend cannot call it", false}
	case r.URL.Path == "/actions/check":
		return nil, nil
	case !h.awaitReady(r.Context()):
		return nil, &hostError{http.StatusServiceUnavailable, "host_starting", "the backend does not serve yet; call it after its start", true}
	}
	result, err := client.Call(r.Context(), ref, call.Args)
	if err != nil {
		return nil, &hostError{http.StatusBadRequest, "action_failed", err.Error(), false}
	}
	return result, nil
}

func (h *actionHost) awaitReady(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for !h.ready.Load() {
		if state.Pause(ctx) != nil {
			return false
		}
	}
	return true
}
