package gateway

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestAPlanOutlivesItsReplica(t *testing.T) {
	testenv.NeedAll(t)
	t.Parallel() // it mostly waits for the dead replica's hold to lapse
	s, tracker := newSite(t, ""), agenttest.NewTracker(t, 3)
	s.ok("connection", "add", "tracker", tracker.Document, "--backend", tracker.URL)
	s.ok("grant", "add", "agent", "--connection", "tracker", "--allow", "Issues.Update")
	token, first, second := s.ok("token", "agent").Data.Token, s.serve("--listen", "127.0.0.1:0"), s.serve("--listen", "127.0.0.1:0")
	asked := must(agenttest.RunScript(first.address, token, `{"steps":[{"action":"Issues.Update","input":{"id":1,"state":"closed"}},
		{"action":"Issues.Update","input":{"id":2,"state":"closed"}},{"action":"Issues.Update","input":{"id":3,"title":"\u202etwo\nlines"}}]}`))
	id, apply := asked.Error.Approval, `{"apply":"`+asked.Plan.ID+`"}`
	s.contains(s.ok("approval", "list").text, id, "A plan of 3 steps", `\\u202etwo\\nlines`, `"review"`)
	s.ok("approval", "approve", id)

	var killed atomic.Bool
	tracker.Before(func(request string) int {
		if request != "PUT /issues/2" || killed.Swap(true) {
			return 0
		}
		first.kill()
		return http.StatusServiceUnavailable
	})
	if a, err := agenttest.RunScript(first.address, token, apply); err == nil {
		t.Fatalf("the dead replica answered %s", a.Text)
	}
	want := func(code, mutations string) {
		t.Helper()
		a := must(agenttest.RunScript(second.address, token, apply))
		if sent, _ := tracker.Take(); a.Error.Code != code || sent != mutations {
			t.Fatalf("sent %q and got %s, want %q and the code %q", sent, a.Text, mutations, code)
		}
	}
	want("outcome_unknown", "PUT /issues/1, PUT /issues/2")
	s.contains(s.ok("approval", "show", id).text, `"progress":{"done":1,"unknown":2}`)
	s.contains(s.run("approval", "settle", id).Error.Message, "--mark-done")
	s.contains(s.run("approval", "settle", id, "--resend", "1").Error.Message, "step 1 is not one")
	s.ok("approval", "settle", id, "--resend", "2")
	want("", "PUT /issues/2, PUT /issues/3")
	want("", "")
}
