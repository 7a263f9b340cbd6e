package gateway_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
)

func testTokens(w *world) {
	w.connect(store.Connection{Name: "other"}, w.graph)
	good, theirs := w.grant("agent", permitAll), w.grantOf("other", "stranger", permitAll)
	w.expect("", 1, good, list)

	ring, encode := must(w.keys.Ring()), base64.RawURLEncoding.EncodeToString
	grants, parts, later := must(ring.Verify(good)).Grants, strings.Split(good, "."), time.Now().Add(time.Hour)
	header, claims := string(must(base64.RawURLEncoding.DecodeString(parts[0]))), string(must(base64.RawURLEncoding.DecodeString(parts[1])))
	foreign := must(w.newKeys("other keys").Ring())
	for name, token := range map[string]string{
		"none":                      "",
		"not a token":               "abc",
		"expired":                   must(ring.Sign("agent", grants, time.Now().Add(-time.Second))),
		"altered":                   parts[0] + "." + encode([]byte(strings.Replace(claims, `"exp":`, `"exp":1`, 1))) + "." + parts[2],
		"unsigned":                  encode([]byte(strings.Replace(header, "HS256", "none", 1))) + "." + parts[1] + ".",
		"without its signature":     parts[0] + "." + parts[1] + ".",
		"of other keys":             must(foreign.Sign("agent", grants, later)),
		"for another subject grant": must(ring.Sign("stranger", grants, later)),
	} {
		w.equal(name, w.expect("unauthenticated", 0, token, list).status, 401)
		for _, path := range []string{"/v1/bootstrap", "/v1/events", "/v1/search?q=order", "/v1/approvals/apr_1", "/mcp"} {
			w.equal(name+" at "+path, w.ask(token, path, "").status, 401)
		}
	}
	w.expect("policy_denied", 0, theirs, `{"connection":"shop","action":"Orders.List"}`)

	// A token that has been seen still runs out.
	expires := time.Now().Add(2 * time.Second).Truncate(time.Second)
	brief := must(ring.Sign("agent", grants, expires))
	must(ring.Verify(brief))
	time.Sleep(time.Until(expires))
	w.expect("unauthenticated", 0, brief, list)

	w.ok(w.store.RevokeGrants(w.Context(), store.Operator{Name: "operator"}, must(w.store.Grants(w.Context(), "agent", false))[0].ID))
	w.expect("unauthenticated", 0, good, list)
	w.expect("", 1, w.grant("agent", permitAll), list)
	w.expect("unauthenticated", 0, good, list) // a new grant does not revive it
	w.expect("", 1, theirs, list)
	must(w.store.RemoveConnection(w.Context(), ann, "other"))
	w.connect(store.Connection{Name: "other"}, w.graph)
	w.expect("unauthenticated", 0, theirs, list)
}

func (w *world) retire(keys *keyring.File, id string) error {
	return keys.Retire(w.Context(), id, func(r *keyring.Ring) error { return w.store.Reseal(w.Context(), r.Reseal) })
}

func testRotation(w *world) {
	old, first := w.grant("agent", permitAll), must(w.keys.Ring()).Keys()[0].ID
	w.expect("", 1, old, create, `,"idempotencyKey":"k"`)
	operator := must(keyring.Open(filepath.Join(w.dir, "keys")))
	if w.retire(operator, first) == nil {
		w.Error("the only key was retired")
	}
	must(operator.Rotate(w.Context()))
	fresh := w.token("agent")
	w.expect("", 1, old, list)
	w.ok(w.retire(operator, first))
	w.expect("unauthenticated", 0, old, list)
	w.expect("", 0, fresh, create, `,"idempotencyKey":"k"`)
}

func testSecrets(w *world) {
	w.shop.HandleFunc("GET /orders/{status}", func(out http.ResponseWriter, r *http.Request) {
		var status int
		_, _ = fmt.Sscan(r.PathValue("status"), &status)
		given := r.Header.Get("Authorization")
		out.Header().Set("X-Request-Id", given)
		out.Header().Set("Set-Cookie", "session=1")
		out.Header().Set("Link", `</orders?key=`+given[7:]+`>; rel="next"`)
		out.WriteHeader(status)
		fmt.Fprintf(out, `[%q, "%s", %t]`, given, strings.ReplaceAll(given, "/", `\/`), given == "Bearer "+secret)
	})
	token := w.grant("agent", permitAll)
	var seen strings.Builder
	for i, options := range []string{``, `,"raw":true`, `,"dryRun":true`, `,"idempotencyKey":"k%d"`, `,"raw":true,"idempotencyKey":"k%d"`} {
		for _, status := range []int{200, 400} {
			a := w.ask(token, "/v1/invoke", fmt.Sprintf(`{"action":"Orders.Get","input":{"id":"%d"}%s}`, status, strings.ReplaceAll(options, "%d", fmt.Sprint(i, status))))
			w.contains(a.text, "[redacted]")
			w.equal("cookies", a.header["Set-Cookie"], []string{})
			fmt.Fprint(&seen, a.header, a.text)
		}
	}
	w.contains(seen.String(), ", true]")
	w.stop()
	for where, text := range map[string]string{"an answer": seen.String(), "the log": w.log.text.String(), "the store": storetest.Dump(w, w.location), "the token": token} {
		if text == "" || strings.Contains(text, "of+the-shop") {
			w.Errorf("%s is empty or has the secret: %s", where, text)
		}
	}

	w.serve(gateway.Options{})
	w.file("secret", "another-secret")
	w.contains(w.expect("", 1, token, `{"action":"Orders.Get","input":{"id":"200"}}`).text, ", false]")
	w.ok(os.Remove(filepath.Join(w.dir, "secret")))
	if a := w.expect("credential_failed", 0, token, list); strings.Contains(a.text, w.dir) {
		w.Errorf("the caller learns where the secret is: %s", a.text)
	}
}

// The server spends a refresh token at each use, as strict ones do.
func testOAuth(w *world) {
	var mu sync.Mutex
	generation, revoked := 0, false
	w.shop.HandleFunc("POST /token", func(out http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.FormValue("refresh_token") != fmt.Sprint("refresh-token-", generation) {
			http.Error(out, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		generation, revoked = generation+1, false
		fmt.Fprintf(out, `{"access_token":"access-token-%d","refresh_token":"refresh-token-%[1]d","expires_in":3600}`, generation)
	})
	w.shop.HandleFunc("GET /orders", func(out http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if revoked || r.Header.Get("Authorization") != fmt.Sprint("Bearer access-token-", generation) {
			out.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(out, "[%q]", r.Header.Get("Authorization"))
	})
	w.connect(store.Connection{TokenURL: w.shopURL + "/token", Secrets: map[string]string{
		"CLIENT_ID": "file:" + w.file("id", "app"), "refresh-token": "file:" + w.file("refresh", "refresh-token-0"),
	}}, w.graph)
	token := w.grant("agent", consent.Offer{})
	one := w.client(token)
	w.serve(gateway.Options{})
	two := w.client(token)
	for round := 1; round <= 2; round++ {
		var calls sync.WaitGroup
		for i := range 10 {
			calls.Go(func() {
				c := one
				if i%2 == 0 {
					c = two
				}
				if result, err := c.Call(w.Context(), "Orders.List", nil); err != nil || string(result.Body) != `["Bearer [redacted]"]` {
					w.Errorf("got %v, %v", result, err)
				}
			})
		}
		calls.Wait()
		mu.Lock()
		w.equal("refreshes", generation, round)
		revoked = true
		mu.Unlock()
	}
	w.serve(gateway.Options{}) // it has only the store to go by
	w.equal("a new replica's call", w.ask(token, "/v1/invoke", list).status, 200)
	if dump := storetest.Dump(w, w.location); strings.Contains(dump, "access-token-") || strings.Contains(dump, "refresh-token-") {
		w.Error("the store has a token in the clear")
	}
}

func testCheck(w *world) {
	status := 200
	w.shop.HandleFunc("GET /", func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		out.WriteHeader(status)
		_, _ = io.WriteString(out, "[]")
	})
	scoped := shopGraph("key: [] }]", "key: [read] }]", "type: http, scheme: bearer", "type: oauth2, flows: {implicit: {authorizationUrl: /a, scopes: {read: r}}}")
	for _, test := range []struct {
		c             store.Connection
		status        int
		state, remedy string
	}{
		{store.Connection{}, 200, "ready", ""},
		{store.Connection{}, 401, "probe_failed", "check the secret"},
		{store.Connection{Secrets: map[string]string{}}, 200, "missing_secret", "--secret key=env:VAR"},
		{store.Connection{Secrets: map[string]string{"key": "env:TANGRAM_TEST_UNSET"}}, 200, "missing_secret", "TANGRAM_TEST_UNSET is not set"},
		{store.Connection{Scopes: []string{"write"}}, 200, "missing_scope", "--scope read"},
	} {
		status = test.status
		w.connect(test.c, scoped)
		u := w.upstream("shop")
		report := u.Check(w.Context(), must(consent.Offer{}.Draft(u)).Targets)
		w.equal("the state", report.State, test.state)
		w.contains(fmt.Sprint(report.Problems), test.remedy)
	}
	w.equal("probes", w.sent.Load(), 3)
}
