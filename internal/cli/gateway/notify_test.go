package gateway

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/tools/postgrestest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const (
	signingSecret = "whsec_c2lnbmluZy1zZWNyZXQtb2YtdGhlLXRlc3Q="
	secretPath    = "/hooks/T0P-SECRET"
)

// A receiver takes webhooks that the runtime's verifier accepts.
type receiver struct {
	*testing.T
	url string

	mu       sync.Mutex
	secret   string
	answer   func(http.ResponseWriter, hook) // nil for 200
	attempts []hook
}

type hook struct {
	id, body string
	Type     string
	Text     string
	Data     struct {
		N        int
		ID, Link string
	}
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{T: t, secret: signingSecret}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // its sender was killed
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		h := hook{body: string(body)}
		h.id, err = tangram.Verifier{Scheme: tangram.StandardWebhooks, Secrets: []string{r.secret}}.Verify(req.Context(), req.Header, body)
		if err != nil || json.Unmarshal(body, &h) != nil || req.URL.Path != secretPath {
			t.Errorf("%s got %s: %v", req.URL, body, err)
		}
		if r.attempts = append(r.attempts, h); r.answer != nil {
			r.answer(w, h)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + secretPath
	return r
}

func (r *receiver) answerWith(answer func(http.ResponseWriter, hook)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *receiver) heard() []hook {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.attempts)
}

// await returns the attempts once one of them holds a text.
func (r *receiver) await(text string) []hook {
	r.Helper()
	eventually(r.T, "a webhook with "+text, func() bool {
		return slices.ContainsFunc(r.heard(), func(h hook) bool { return strings.Contains(h.body, text) })
	})
	return r.heard()
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for end := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func onBothStores(t *testing.T, test func(*testing.T, *cluster)) {
	for _, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			location := ""
			if name == "postgres" {
				testenv.NeedAll(t)
				location = postgrestest.Start(t).URL("postgres")
			}
			c := &cluster{site: newSite(t, location)}
			c.env = append(c.env, "SIGNING="+signingSecret)
			test(t, c)
		})
	}
}

func TestNotifications(t *testing.T) { onBothStores(t, testNotifications) }

func testNotifications(t *testing.T, c *cluster) {
	const subject = "<!channel>@here*[x](https://a.test)"
	r := newReceiver(t)
	c.ok("grant", "add", subject, "--connection", "library", "--allow", "Books.Borrow")
	token := c.ok("token", subject).Data.Token
	flags := []string{"--listen", "127.0.0.1:0", "--notify", r.url, "--notify-secret", "env:SIGNING", "--console-url", "https://console.test/"}
	first, second := c.serve(flags...), c.serve(flags...)
	redirected := false
	r.answerWith(func(w http.ResponseWriter, _ hook) {
		if !redirected {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
		redirected = true
	})
	id := invoke(first.address, token, loan("an-argument", "")).Error.Approval
	eventually(t, "a second attempt", func() bool { return len(r.heard()) == 2 })
	later := invoke(second.address, token, loan("b2", "")).Error.Approval
	heard := r.await(later)
	link := "https://console.test/approvals/" + id
	want := "channel at here x https a.test asks to call Books.Borrow on library. This cannot be undone. Decide at " + link
	if h := heard[0]; len(heard) != 3 || h != heard[1] || h.id == heard[2].id || h.Text != want || h.Data.Link != link || strings.Contains(h.body, "an-argument") {
		t.Errorf("heard %+v", heard)
	}
	first.kill()
	second.kill()
	if log := first.log.String() + second.log.String(); strings.Contains(log, secretPath) || !strings.Contains(log, "no redirect is followed") {
		t.Errorf("the log has\n%s", log)
	}
}

func TestTheConsoleNotifiesWithTheGatewaysOwnSecret(t *testing.T) {
	s, r := newSite(t, ""), newReceiver(t)
	s.ok("grant", "add", "agent", "--connection", "library", "--allow", "Books.Borrow")
	var printed struct{ Data struct{ Secret string } }
	must(0, json.Unmarshal([]byte(s.ok("key", "notify").text), &printed))
	r.secret = printed.Data.Secret
	old := s.ok("key", "rotate").Data.Keys[1].ID
	s.ok("key", "retire", old)
	id := invoke(s.serve("--listen", "127.0.0.1:0").address, s.ok("token", "agent").Data.Token, loan("b1", "")).Error.Approval

	s.env = append(s.env, "CHAT="+r.url)
	console := s.command("console", "--listen", "127.0.0.1:0", "--notify", "env:CHAT")
	stdout := must(console.StdoutPipe())
	must(0, console.Start())
	t.Cleanup(func() { _ = console.Wait() }) // the test's context kills it
	var ready outcome
	must(0, json.Unmarshal(must(bufio.NewReader(stdout).ReadBytes('\n')), &ready))
	if h := r.await(id)[0]; h.Data.Link != ready.Data.Address+"/approvals/"+id {
		t.Errorf("the console at %s sent %s", ready.Data.Address, h.body)
	}
}

func TestBadEndpointsAreRefusedUnquoted(t *testing.T) {
	s, url := newSite(t, ""), newReceiver(t).url
	must(0, os.WriteFile(s.path("secret"), []byte("T0P-SECRET!"), 0o600))
	serve, grant := "serve --listen 127.0.0.1:0 ", "grant add agent --connection library "
	for args, want := range map[string]string{
		serve + "--notify ftp://localhost/T0P-SECRET":                           "must be https",
		serve + "--notify " + url + " --notify-secret T0P-SECRET":               "never the secret itself",
		serve + "--notify " + url + " --notify-secret file:" + s.path("secret"): "must be base64",
		serve + "--notify env:UNSET_URL":                                        "is not set",
		serve + "--notify-secret env:A":                                         "needs --notify",
		grant + "--events * --push " + url:                                      "needs --push-secret",
		grant + "--push " + url + " --push-secret env:A":                        "needs --events",
	} {
		if o := s.run(strings.Fields(args)...); o.status != 2 || !strings.Contains(o.text, want) || strings.Contains(o.text, "T0P") {
			t.Errorf("%s: exit %d: %s", args, o.status, o.text)
		}
	}
}

func (c *cluster) push(r *receiver, flags ...string) outcome {
	return c.ok(append([]string{"grant", "add", "agent", "--connection", "library", "--events", "unknown", "--push", r.url, "--push-secret", "env:SIGNING"}, flags...)...)
}

func TestPushedEvents(t *testing.T) { onBothStores(t, testPushedEvents) }

func testPushedEvents(t *testing.T, c *cluster) {
	r, witness := newReceiver(t), newReceiver(t)
	s := must(store.Open(c.Context(), c.store))
	defer s.Close()
	add := func(kind, payload string) {
		must(0, s.AddEvent(c.Context(), "library", store.Delivery{Key: payload, Type: kind, Payload: []byte(payload)}))
	}
	add("unknown", `{"n":-1}`)
	granted := c.push(r, "--hide", "title")
	add("other", `{"n":-2}`)
	add("unknown", `{"n":1,"title":"Private"}`)
	add("unknown", `{"n":2}`)
	must(0, s.Prune(c.Context(), store.Retention{Events: time.Microsecond}))
	if kept := must(s.Events(c.Context(), "library", 0, 10)); len(kept) != 3 {
		t.Fatalf("pruning left %d events", len(kept))
	}
	r.answerWith(func(w http.ResponseWriter, _ hook) { w.WriteHeader(http.StatusServiceUnavailable) })
	c.start(0)
	eventually(t, "a failure in the list", func() bool { return strings.Contains(c.ok("grant", "list").text, "answered 503") })
	c.push(r) // another grant goes on from there
	r.answerWith(nil)
	heard := r.await(`"n":2`)
	for _, h := range heard[:slices.IndexFunc(heard, func(h hook) bool { return h.Data.N == 2 })] {
		if h != heard[0] || h.Data.N != 1 || !strings.Contains(h.body, `"title":"[hidden]"`) {
			t.Errorf("before the second event came %+v", h)
		}
	}

	c.ok("grant", "add", "witness", "--connection", "library", "--events", "*", "--push", witness.url, "--push-secret", "env:SIGNING")
	c.ok("grant", "revoke", "agent")
	for _, payload := range []string{`{"n":3}`, `{"n":4}`} {
		add("unknown", payload)
		witness.await(payload)
	}
	c.replicas[0].Load().kill()
	if later := r.heard(); slices.ContainsFunc(later, func(h hook) bool { return h.Data.N > 2 }) {
		t.Errorf("after the revocation: %+v", later[len(heard):])
	}
	if shown := granted.text + c.ok("grant", "list", "--all").text + c.replicas[0].Load().log.String(); strings.Contains(shown, secretPath) {
		t.Errorf("the URL is in\n%s", shown)
	}
}

func TestARefusedEventCanBeSkipped(t *testing.T) { onBothStores(t, testSkipping) }

func testSkipping(t *testing.T, c *cluster) {
	r := newReceiver(t)
	r.answerWith(func(w http.ResponseWriter, h hook) {
		if h.Data.N == 2 {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	c.push(r)
	s := must(store.Open(c.Context(), c.store))
	defer s.Close()
	for i, kind := range []string{"other", "unknown", "unknown"} {
		payload := fmt.Sprintf(`{"n":%d}`, i+1)
		must(0, s.AddEvent(c.Context(), "library", store.Delivery{Key: payload, Type: kind, Payload: []byte(payload)}))
	}
	grant := must(s.LiveGrants(c.Context()))[0]
	c.contains(c.run("grant", "skip", grant).Error.Message, "whose push is failing")
	c.start(0)
	eventually(t, "a failure in the list", func() bool { return strings.Contains(c.ok("grant", "list").text, "answered 400") })
	c.contains(c.ok("grant", "skip", grant).text, `"skipped":"2"`)
	r.await(`{"n":3}`)
	c.contains(c.ok("audit").text, `"event":"push.skipped"`, `"cursor":"2"`)
}

func TestAPushesSecretsAreKeptFromAgents(t *testing.T) {
	t.Parallel()
	s, r, folder := newSite(t, ""), newReceiver(t), t.TempDir()
	secret := filepath.Join(folder, "secret")
	must(0, os.WriteFile(secret, []byte(signingSecret), 0o600))
	must(0, os.WriteFile(filepath.Join(folder, "photo"), []byte("a photo"), 0o600))
	s.ok("connection", "add", "shop", "../../gateway/testdata/shop.yaml", "--backend", s.backend, "--secret", "token=env:CARD")
	s.ok("grant", "add", "agent", "--connection", "shop", "--allow", "Photos.Add", "--files", folder)
	s.env = append(s.env, "TO="+r.url, "COPY="+signingSecret, "OTHER=kept")
	address, token := s.serve("--listen", "127.0.0.1:0").address, s.ok("token", "agent").Data.Token
	s.ok("grant", "add", "listener", "--connection", "library", "--events", "*", "--push", "env:TO", "--push-secret", "file:"+secret)
	for name, want := range map[string]string{"photo": "confirmation_required", "secret": "invalid_input"} {
		if o := invoke(address, token, `{"action":"Photos.Add","input":{"photo":{"file":"`+name+`"}}}`); o.Error.Code != want {
			t.Errorf("%s: %s", name, o.text)
		}
	}
	env := string(must(s.command("exec", "agent", "--", "env").Output()))
	if strings.Contains(env, secretPath) || strings.Contains(env, signingSecret) || !strings.Contains(env, "OTHER=kept") {
		t.Errorf("the child has\n%s", env)
	}
}

func TestAPlansNotificationHasNoArgument(t *testing.T) {
	t.Parallel()
	s, r := newSite(t, ""), newReceiver(t)
	s.ok("grant", "add", "agent", "--connection", "library", "--allow", "Books.Borrow", "--max-sum", "days=1/day")
	s.env = append(s.env, "SIGNING="+signingSecret)
	address := s.serve("--listen", "127.0.0.1:0", "--notify", r.url, "--notify-secret", "env:SIGNING").address
	step := loan("an-argument", "")
	asked := must(agenttest.RunScript(address, s.ok("token", "agent").Data.Token, `{"steps":[`+step+`,`+step+`]}`))
	if asked.Error.Approval == "" {
		t.Fatal(asked.Text)
	}
	h := r.await(asked.Error.Approval)[0]
	s.contains(h.body, `"steps":2`, "agent asks to apply a 2-step plan on library.")
	if strings.Contains(h.body, "an-argument") || strings.Contains(h.body, "days") {
		t.Errorf("heard %s", h.body)
	}
}

func TestKillsLoseNoPushedEvent(t *testing.T) {
	testenv.NeedAll(t)
	onBothStores(t, func(t *testing.T, c *cluster) {
		const events, killEvery = 90, 30
		r := newReceiver(t)
		c.push(r)
		c.start(0)
		c.start(1)
		// Both replicas die while an event is with the receiver, which is when one could be lost or overtaken.
		killed, seen := make(chan struct{}, events), map[int]bool{}
		r.answerWith(func(w http.ResponseWriter, h hook) {
			switch first := !seen[h.Data.N]; {
			case first && h.Data.N%killEvery == 0:
				_, _ = c.replicas[0].Load().Process.Kill(), c.replicas[1].Load().Process.Kill()
				killed <- struct{}{}
			case first && h.Data.N%killEvery == 7:
				w.WriteHeader(http.StatusInternalServerError)
			}
			seen[h.Data.N] = true
		})
		for n := 1; n <= events+1; n++ {
			o := c.deliver(n, n)
			if n%killEvery == 0 {
				<-killed
				c.start(0)
				c.start(1)
			} else if o.status != http.StatusOK {
				t.Fatalf("event %d: %s", n, o.text)
			}
		}
		heard, last := r.await(fmt.Sprintf(`{"n":%d}`, events+1)), hook{}
		for _, h := range heard {
			if h != last && (h.Data.N != last.Data.N+1 || h.id == last.id) {
				t.Fatalf("after %+v came %+v", last, h)
			}
			last = h
		}
		if least := events + 1 + 2*events/killEvery; len(heard) < least {
			t.Errorf("%d attempts, and the kills and failures need %d", len(heard), least)
		}
	})
}
