package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/postgres"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/tools/postgrestest"
)

// A cluster is two processes on one PostgreSQL.
type cluster struct {
	*site
	replicas      [2]atomic.Pointer[replica]
	asks, trusted string // tokens
}

func (c *cluster) start(i int)          { c.replicas[i].Store(c.serve("--listen", "127.0.0.1:0")) }
func (c *cluster) address(n int) string { return c.replicas[n%2].Load().address }

func loan(book, more string) string {
	return fmt.Sprintf(`{"action":"Books.Borrow","input":{"id":%q,"days":1}%s}`, book, more)
}

func TestTwoReplicas(t *testing.T) {
	t.Run("postgres", func(t *testing.T) {
		database := postgrestest.Start(t)
		testTwoReplicas(t, database, database.URL("postgres"))
	})
	t.Run("pgbouncer", func(t *testing.T) {
		database := postgrestest.Start(t)
		testTwoReplicas(t, database, postgrestest.PgBouncer(t, database, "test")+"&user=test")
	})
}

func testTwoReplicas(t *testing.T, database *postgres.Server, location string) {
	c := &cluster{site: newSite(t, location)}
	c.ok("grant", "add", "asks", "--connection", "library", "--allow", "Books.Borrow")
	c.ok("grant", "add", "trusted", "--connection", "library", "--permit", "Books.Borrow")
	c.asks, c.trusted = c.ok("token", "asks").Data.Token, c.ok("token", "trusted").Data.Token
	c.start(0)
	c.start(1)

	c.useOnce()
	afterCrash := c.crashInMidCall()
	c.killUnderLoad()
	afterCrash()

	database.Stop()
	c.restock()
	for i, body := range []string{`{"action":"Books.List"}`, loan("b1", "")} {
		if o := invoke(c.address(i), c.trusted, body); o.status != 503 || o.Error.Code != "gateway_unavailable" || c.reached("GET /books")+c.reached("POST /books/b1/borrow") > 0 {
			t.Errorf("with the store down: %s", o.text)
		}
	}
	if health := must(http.Get(c.address(0) + "/healthz")); health.StatusCode != http.StatusServiceUnavailable || c.deliver(0, 0).status != 503 {
		t.Errorf("with the store down, health is %d or a webhook is taken", health.StatusCode)
	}
}

// useOnce sends one approval, and then one key, 200 times at once.
func (c *cluster) useOnce() {
	burst := func(token, body string) map[string]int {
		var mu sync.Mutex
		var calls sync.WaitGroup
		answers := map[string]int{}
		for n := range 200 {
			calls.Go(func() {
				o := invoke(c.address(n), token, body)
				mu.Lock()
				defer mu.Unlock()
				answers[fmt.Sprint(o.status, o.Error.Code, strings.Contains(o.text, "on_loan"))]++
			})
		}
		calls.Wait()
		return answers
	}
	id := invoke(c.address(0), c.asks, loan("b1", "")).Error.Approval
	c.ok("approval", "approve", id)
	approved, keyed := burst(c.asks, loan("b1", `,"approval":"`+id+`"`)), burst(c.trusted, loan("b2", `,"idempotencyKey":"k"`))
	got := fmt.Sprint(approved, c.reached("POST /books/b1/borrow"), keyed, c.reached("POST /books/b2/borrow"))
	if want := "map[200true:1 403confirmation_requiredfalse:199] 1 map[200true:200] 1"; got != want {
		c.Errorf("answers and requests: %s, want %s", got, want)
	}
}

// crashInMidCall returns the check, which can wait until the replica has been missed.
func (c *cluster) crashInMidCall() (check func()) {
	c.mu.Lock()
	c.library = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "fatal") {
			_ = c.replicas[0].Load().Process.Kill()
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}")
	})
	c.mu.Unlock()
	call := loan("fatal", `,"idempotencyKey":"fatal"`)
	invoke(c.address(0), c.trusted, call)
	c.start(0)
	return func() {
		if o := invoke(c.address(1), c.trusted, call); o.Error.Code != "outcome_unknown" || c.reached("POST /books/fatal/borrow") != 1 {
			c.Errorf("after a crash: %s, with %d requests", o.text, c.reached("POST /books/fatal/borrow"))
		}
		c.contains(c.ok("audit", "--limit", "0").text, `"outcome":"unknown"`)
	}
}

func (c *cluster) deliver(replica, n int) outcome {
	body := fmt.Sprintf(`{"n":%d}`, n)
	mac := hmac.New(sha256.New, []byte("hook-secret"))
	mac.Write([]byte(body))
	return post(c.address(replica)+"/v1/hooks/library", body, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
}

// killUnderLoad notes a text that the store must hold for each thing that is acknowledged.
func (c *cluster) killUnderLoad() {
	const workers, kills, maxRounds = 6, 6, 5000
	s := must(store.Open(c.Context(), c.store))
	defer s.Close()
	var acknowledged sync.Map
	var rounds, cut atomic.Int32
	var stop atomic.Bool
	note := func(o outcome, status int, text string) {
		if o.status == status {
			acknowledged.Store(text, true)
			return
		}
		cut.Add(1)
		if o.status != 0 {
			c.Errorf("under load: %s", o.text)
		}
	}
	audited := func(input string) string { return fmt.Sprintf("%x success", sha256.Sum256([]byte(input))) }
	var load sync.WaitGroup
	for range workers {
		load.Go(func() {
			for n := int(rounds.Add(1)); n <= maxRounds && !stop.Load(); n = int(rounds.Add(1)) {
				title, book := fmt.Sprintf(`{"title":"%d"}`, n), fmt.Sprint("n", n)
				note(invoke(c.address(n), c.trusted, `{"action":"Books.List","input":`+title+`}`), 200, audited(title))
				note(c.deliver(n+1, n), 200, fmt.Sprintf(`{"n":%d}`, n))
				asked := invoke(c.address(n), c.asks, loan(book, ""))
				note(asked, 403, asked.Error.Approval)
				if asked.status == 0 {
					time.Sleep(10 * time.Millisecond)
					continue
				}
				must(s.Decide(c.Context(), asked.Error.Approval, store.Decision{State: store.Approved, By: store.Operator{Name: "operator"}}))
				for i := range 2 { // the second may succeed only if the first never began
					if o := invoke(c.address(n+i), c.asks, loan(book, `,"approval":"`+asked.Error.Approval+`"`)); o.status == 200 {
						note(o, 200, audited(fmt.Sprintf(`{"days":1,"id":%q}`, book)))
						note(o, 200, asked.Error.Approval+" used")
					}
				}
			}
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range kills {
		for until := min(rounds.Load()+2*workers+random.Int32N(20), maxRounds); rounds.Load() < until; {
			time.Sleep(time.Millisecond)
		}
		victim := random.IntN(2)
		c.replicas[victim].Load().kill()
		c.start(victim)
	}
	stop.Store(true)
	load.Wait()

	kept := map[any]bool{}
	for _, line := range c.ok("audit", "--limit", "0").Data.Events {
		kept[strings.TrimPrefix(fmt.Sprint(line["arguments_hash"], " ", line["outcome"]), "sha256:")] = true
	}
	for _, a := range must(s.Approvals(c.Context(), true)) {
		kept[a.ID], kept[a.ID+" "+string(a.State)] = true, true
	}
	for _, e := range must(s.Events(c.Context(), "library", 0, maxRounds)) {
		kept[string(e.Payload)] = true
	}
	total := 0
	for text := range acknowledged.Range {
		total++
		if !kept[text] {
			c.Errorf("%s was acknowledged, and is lost", text)
		}
	}
	for n := range rounds.Load() {
		if loans := c.reached(fmt.Sprintf("POST /books/n%d/borrow", n)); loans > 1 {
			c.Errorf("one approval made %d loans", loans)
		}
	}
	c.Logf("%d acknowledged, %d cut off", total, cut.Load())
	if total < 30 || cut.Load() == 0 {
		c.Error("the kills did not meet a load")
	}
}
