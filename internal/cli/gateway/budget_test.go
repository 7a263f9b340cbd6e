package gateway

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func (s *site) grantLoans(subject, how string, flags ...string) outcome {
	return s.run(append([]string{"grant", "add", subject, "--connection", "library", how, "Books.Borrow"}, flags...)...)
}

func TestSafeguardFlags(t *testing.T) {
	s := newSite(t, "")
	for flags, want := range map[string]string{
		"--max-sum dasy=5/day": `did you mean "days"`, "--max-sum title=5/day": "none has an input", "--max-sum days=-5/day": "amount=20000/day",
		"--max-sum 5/day": "amount=20000/day", "--max-mutations 1.5/day": "100/day", "--max-mutations 5": "100/day", "--max-bytes 1,5MB/day": "50MiB/day",
		"--max-mutations 1/day --max-mutations 2/day": "twice", "--expires soon": "such as 12h", "--expires 2001-01-01T00:00:00Z": "in the future",
	} {
		s.contains(s.grantLoans("agent", "--permit", strings.Fields(flags)...).Error.Message, want)
	}
	s.grantLoans("agent", "--permit", "--max-sum", "days=20/day", "--max-bytes", "1.5KiB/hour", "--expires", "30d", "--second-approver")
	s.contains(s.grantLoans("agent", "--permit", "--max-sum", "days=30/day").Data.Summary,
		"30 of days per day, counted in Books.Borrow", "1536 bytes per hour", "The grant ends at", "may not approve")
	s.contains(s.ok("grant", "list").text, `"spending":[`, `"spent":"0"`)
}

func TestDecidingOnTheCommandLine(t *testing.T) {
	s := newSite(t, "")
	address := s.serve("--listen", "127.0.0.1:0").address
	s.grantLoans(operator(), "--allow", "--second-approver")
	own := invoke(address, s.ok("token", operator()).Data.Token, loan("b1", "")).Error.Approval
	s.contains(s.run("approval", "approve", own).Error.Message, "someone other than its subject")
	s.contains(s.run("allowance", "add", own).Error.Message, "someone other than its subject")
	s.ok("approval", "deny", own, "--reason", "ask Ann")
	s.contains(s.run("audit", "--outcome", "decision", "--action", "Books.Borrow").text, `"reason":"ask Ann"`, `"event":"approval.denied"`)

	s.grantLoans("agent", "--allow")
	token := s.ok("token", "agent").Data.Token
	id := invoke(address, token, loan("b1", "")).Error.Approval
	s.contains(s.ok("allowance", "add", id, "--dry-run").text, `"path":{"id":"b1"}`)
	s.contains(s.ok("allowance", "list").text, `"allowances":[]`)
	s.ok("allowance", "add", id, "--for", "5m")
	s.contains(invoke(address, token, loan("b1", "")).text, "on_loan")
	_, rest, _ := strings.Cut(s.ok("allowance", "list").text, `"id":"alw_`)
	s.ok("allowance", "revoke", "alw_"+rest[:20])
	s.contains(invoke(address, token, loan("b1", "")).Error.Code, "confirmation_required")
}

func TestBudgetsAndDecisionsOutlastProcesses(t *testing.T) {
	testenv.NeedAll(t)
	storetest.Each(t, map[string]func(*testing.T, string){"two replicas": func(t *testing.T, location string) {
		c := &cluster{site: newSite(t, location)}
		c.grantLoans("trusted", "--permit", "--max-sum", "days=50/day")
		c.trusted = c.ok("token", "trusted").Data.Token
		c.start(0)
		c.start(1)
		c.crashAndSpend()
		c.killDeciders()
	}})
}

// crashAndSpend loses one call with its replica, and then makes 200 at once.
func (c *cluster) crashAndSpend() {
	c.mu.Lock()
	c.library = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "fatal") {
			_ = c.replicas[0].Load().Process.Kill()
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusNoContent)
	})
	c.mu.Unlock()
	invoke(c.address(0), c.trusted, loan("fatal", ""))
	c.start(0)
	var calls sync.WaitGroup
	for n := range 200 {
		calls.Go(func() { invoke(c.address(n), c.trusted, loan("b1", "")) })
	}
	calls.Wait()
	if sent := c.reached("POST /books/b1/borrow"); sent != 49 {
		c.Errorf("%d calls were sent after the one that was lost, of a budget of 50", sent)
	}
}

// killDeciders ends commands at any moment. A decision has its line of the audit log, and one that was acknowledged is kept.
func (c *cluster) killDeciders() {
	s := must(store.Open(c.Context(), c.store))
	defer s.Close()
	random, usual, acknowledged := rand.New(rand.NewPCG(5, 6)), time.Minute, map[string]bool{}
	for n := range 20 {
		id := invoke(c.address(n), c.trusted, loan(fmt.Sprint("n", n), "")).Error.Approval
		var printed strings.Builder
		command, began := c.command("approval", "deny", id, "--reason", "no"), time.Now()
		command.Stdout = &printed
		must(0, command.Start())
		kill := time.AfterFunc(usual/2+time.Duration(random.Int64N(int64(usual/2))), func() { _ = command.Process.Kill() })
		if command.Wait() == nil {
			usual = time.Since(began)
		}
		kill.Stop()
		acknowledged[id] = printed.Len() > 0
	}
	for i := range c.replicas {
		c.replicas[i].Load().kill()
	}
	lines := map[string]int{}
	for _, e := range must(s.AuditPage(c.Context(), store.AuditQuery{Outcome: store.Decided}, 100)) {
		lines[e.Approval]++
	}
	for id, told := range acknowledged {
		a := must(s.Approval(c.Context(), id))
		if denied := a.State == store.Denied && a.Reason == "no"; told && !denied || denied != (lines[id] == 1) {
			c.Errorf("acknowledged: %v; %s with %d lines", told, a.State, lines[id])
		}
	}
}
