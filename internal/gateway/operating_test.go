package gateway_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
)

func (w *world) awaitHealth(status int) {
	w.Helper()
	for end := time.Now().Add(30 * time.Second); w.ask("", "/healthz", "").status != status; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			w.Fatalf("/healthz never became %d", status)
		}
	}
}

func testHealth(w *world) {
	token := w.grant("agent", consent.Offer{})
	rename := func(from, to string) { storetest.Exec(w, w.location, "ALTER TABLE "+from+" RENAME TO "+to) }

	rename("replicas", "away") // the heartbeat notices, with no call to show it
	w.awaitHealth(http.StatusServiceUnavailable)
	rename("away", "replicas")
	w.awaitHealth(http.StatusOK)

	rename("audit", "away") // a call notices, and the heartbeat does not take that back
	w.expect("gateway_unavailable", 1, token, list)
	time.Sleep(store.Heartbeat * 3 / 2)
	w.equal("health without an audit log", w.ask("", "/healthz", "").status, http.StatusServiceUnavailable)
	rename("away", "audit")
	w.awaitHealth(http.StatusOK)
	w.equal("lines that the heartbeat left", len(w.audit()), 0)
}

func testRepeatedBodies(w *world) {
	w.connect(store.Connection{Webhook: "github", Secrets: map[string]string{"webhook": "file:" + w.file("hook", "hook")}}, w.graph)
	token := w.grant("agent", consent.Offer{Events: []string{"*"}})
	deliver := func(id, action string, duplicate bool) {
		w.Helper()
		body, mac := fmt.Sprintf(`{"action":%q}`, action), hmac.New(sha256.New, []byte("hook"))
		mac.Write([]byte(body))
		a := w.ask("", "/v1/hooks/shop", body, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Event", "door", "X-GitHub-Delivery", id)
		w.equal(id+" "+action+" is a duplicate", string(a.Data["duplicate"]), duplicate)
	}
	expect := func(want ...string) {
		w.Helper()
		deliver(want[0], "last "+want[0], false)
		var got []string
		for event, err := range w.client(token).GatewayEvents(w.Context(), "") {
			if strings.HasPrefix(must(event, err).Type, "door.last") {
				break
			}
			got = append(got, fmt.Sprint(event.Type, " ", event.Repeat))
		}
		w.equal("the events", got, want)
	}
	deliver("a", "opened", false)
	deliver("a", "opened", true)
	deliver("b", "closed", false)
	deliver("c", "opened", false)
	deliver("c", "opened", true)
	deliver("a", "locked", false) // an id that is not signed cannot suppress another body
	expect("door.opened false", "door.closed false", "door.opened true", "door.locked false")

	w.ok(w.store.Prune(w.Context(), store.Retention{Events: time.Microsecond}))
	deliver("b", "closed", false)
	expect("door.closed true")
}

func testKeysRetiredInMidCall(w *world) {
	token, first := w.grant("agent", permitAll), must(w.keys.Ring()).Keys()[0].ID
	arrived, release := w.hold("POST /orders")
	answered := make(chan answer)
	go func() { answered <- w.ask(token, "/v1/invoke", fmt.Sprintf(create, `,"idempotencyKey":"k"`)) }()
	<-arrived
	must(w.keys.Rotate(w.Context()))
	w.ok(w.retire(w.keys, first))
	release()
	w.contains((<-answered).text, "released")
	w.contains(w.expect("", 0, w.token("agent"), create, `,"idempotencyKey":"k"`).text, "released")
}

// The source says that every read needs the key, and the shop knows better.
func testProbes(w *world) {
	var statuses map[string]int // of the reads that are not public, for the right key
	w.shop.HandleFunc("GET /{kind}", func(out http.ResponseWriter, r *http.Request) {
		status, guarded := statuses[r.PathValue("kind")]
		if guarded && r.Header.Get("Authorization") != "Bearer "+secret {
			out.WriteHeader(http.StatusUnauthorized)
		} else if guarded {
			out.WriteHeader(status)
		}
		_, _ = io.WriteString(out, "{}")
	})
	read := func(name, more string) string {
		return fmt.Sprintf("  /%s: {get: {operationId: get_%[1]s, tags: [a], responses: {'200': {description: OK}}%s}}\n", name, more)
	}
	extended := shopGraph("paths:\n", "paths:\n"+read("alive", ", security: []")+read("about", ", security: [{}, {key: []}]")+read("whoami", ""))
	wrong := map[string]string{"token": "file:" + w.file("wrong", "wrong")}
	for name, test := range map[string]struct {
		c        store.Connection
		statuses map[string]int
		want     string
	}{
		"the caller's own account": {store.Connection{}, map[string]int{"whoami": 200, "orders": 200}, "ready /whoami true"},
		"past public reads":        {store.Connection{}, map[string]int{"orders": 200}, "ready /orders true"},
		"a wrong key":              {store.Connection{Secrets: wrong}, map[string]int{"orders": 200}, "probe_failed /orders false"},
		"past a forbidden read":    {store.Connection{}, map[string]int{"whoami": 403, "orders": 200}, "ready /orders true"},
		"only a forbidden read":    {store.Connection{}, map[string]int{"orders": 403}, "probe_failed /orders false"},
		"an optional key":          {store.Connection{Secrets: wrong}, map[string]int{"about": 200}, "probe_failed /about false"},
		"all are public":           {store.Connection{}, nil, "ready /whoami false"},
		"the operator's choice":    {store.Connection{Probe: "Orders.List"}, map[string]int{"whoami": 200}, "ready /orders false"},
	} {
		statuses = test.statuses
		w.connect(test.c, extended)
		u := w.upstream("shop")
		report := u.Check(w.Context(), nil)
		w.equal(name, fmt.Sprint(report.State, " ", must(u.Lookup(report.Probe)).Binding.Path, " ", report.CredentialTested), test.want)
	}
}

func testOwnFilesInTheFolder(w *world) {
	w.file("photo", "tea")
	w.ok(os.Symlink("keys", filepath.Join(w.dir, "alias")))
	offer := permitAll
	offer.Folder = filepath.Dir(w.dir) // which also holds an SQLite store
	token := w.grant("agent", offer)
	w.connect(store.Connection{Name: "other", Secrets: map[string]string{"token": "file:" + w.file("other", "other")}}, w.graph)
	const upload = `{"action":"Photos.Add","input":{"photo":{"file":%q}}}`
	name := func(path string) string { return must(filepath.Rel(offer.Folder, path)) }
	w.expect("", 1, token, upload, name(filepath.Join(w.dir, "photo")))
	own := []string{filepath.Join(w.dir, "keys"), filepath.Join(w.dir, "alias"), filepath.Join(w.dir, "secret"), filepath.Join(w.dir, "other")}
	if !store.IsURL(w.location) {
		own = append(own, w.location, w.location+"-wal")
	}
	for _, path := range own {
		w.contains(w.expect("invalid_input", 0, token, upload, name(path)).text, "the gateway's own")
	}
}

func testRawRequestsBesideNeeds(w *world) {
	token := w.grant("agent", consent.Offer{Raw: []string{"GET /*"}, Needs: &consent.Needs{Actions: []consent.ActionNeed{{Action: "Orders.List"}}}})
	w.expectAt("/v1/request", "", 1, token, `{"method":"GET","path":"/orders"}`)
	w.expectAt("/v1/request", "", 1, token, `{"method":"GET","path":"/status"}`)
	w.expectAt("/v1/request", "policy_denied", 0, token, `{"method":"GET","path":"/invoices"}`)
}
