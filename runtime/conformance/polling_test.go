package conformance

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// What no vector can say: how a wait is cancelled, and that a gateway refuses one before it starts.
func TestWaitsThatEndEarly(t *testing.T) {
	table, err := os.ReadFile("tables/jobs.json")
	if err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Location", "/tasks/1")
		w.WriteHeader(http.StatusAccepted)
	}))
	defer server.Close()
	jobs := tangram.NewTable(string(table))

	_, err = tangram.NewClient(jobs, tangram.WithGatewayAt(server.URL, "token")).CallAndWait(t.Context(), "createImport", nil)
	if tangram.CodeOf(err) != tangram.CodeUnsupportedRequirement || requests.Load() != 0 {
		t.Errorf("through a gateway: %v, after %d requests", err, requests.Load())
	}

	ctx, cancel := context.WithCancel(t.Context())
	client := tangram.NewClient(jobs, tangram.WithBaseURL(server.URL), tangram.WithPolicy(tangram.AllowAll()), tangram.WithPollInterval(time.Hour))
	_, err = client.CallAndWait(ctx, "createImport", nil, tangram.WithAudit(func(tangram.AuditEvent) { cancel() }))
	if !errors.Is(err, context.Canceled) || !strings.HasSuffix(err.Error(), "look at "+server.URL+"/tasks/1") || requests.Load() != 1 {
		t.Errorf("cancelled: %v, after %d requests", err, requests.Load())
	}
}
