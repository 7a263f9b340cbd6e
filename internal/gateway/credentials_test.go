package gateway_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/ir"
)

// connectorGraph is the shop as a connector whose template is Basic {{ (settings.account ~ ':' ~ secrets.key) | b64encode }}.
func connectorGraph() *ir.Graph {
	g := shopGraph("security: [{ key: [] }]", "servers: [{ url: 'https://shop.example' }]")
	g.Schemes = []ir.Scheme{{Name: "key", Kind: ir.APIKey, Token: true}}
	g.Connector = &ir.Connector{
		Values: []ir.ConnectorValue{{Name: "account", Required: true}, {Name: "key", Secret: true, Required: true}},
		Headers: []ir.Fill{{In: ir.InHeader, Wire: "Authorization", Parts: []ir.Part{
			{Text: "Basic "}, {Base64: []ir.Part{{Value: "settings.account"}, {Text: ":"}, {Value: "secrets.key"}}},
		}}},
	}
	return g
}

func testConnector(w *world) {
	w.shop.HandleFunc("GET /orders/{id}", func(out http.ResponseWriter, r *http.Request) {
		account, key, _ := r.BasicAuth()
		out.Header().Set("X-Request-Id", r.Header.Get("Authorization"))
		if r.PathValue("id") == "bad" {
			out.WriteHeader(http.StatusBadRequest)
		}
		_, _ = fmt.Fprintf(out, `[%q,%q,"%s is %t"]`, r.Header.Get("Authorization"), key, account, key == secret)
	})
	check := func() string {
		u := w.upstream("shop")
		return fmt.Sprint(u.Check(w.Context(), must(consent.Offer{}.Draft(u)).Targets))
	}
	secrets := map[string]string{"key": "file:" + w.file("key", secret)}
	w.connect(store.Connection{Secrets: secrets}, connectorGraph())
	token := w.grant("agent", consent.Offer{})
	w.contains(check(), "missing_setting", "--setting account=VALUE")
	w.contains(w.expect("unsupported_requirement", 0, token, list).text, "the setting account")

	settings := map[string]string{"account": "acme"}
	w.connect(store.Connection{Settings: settings, Secrets: map[string]string{}}, connectorGraph())
	w.contains(check(), "missing_secret", "--secret key=env:VAR")

	w.connect(store.Connection{Settings: settings, Secrets: secrets}, connectorGraph())
	w.contains(check(), "ready")
	var seen strings.Builder
	for _, options := range []string{``, `,"raw":true`, `,"dryRun":true`, `,"idempotencyKey":"ID"`} {
		for _, id := range []string{"good", "bad"} {
			a := w.ask(token, "/v1/invoke", strings.ReplaceAll(`{"action":"Orders.Get","input":{"id":"ID"}`+options+`}`, "ID", id))
			w.contains(a.text, "[redacted]")
			if !strings.Contains(options, "dryRun") {
				w.contains(a.text, "acme is true")
			}
			fmt.Fprint(&seen, a.header, a.text)
		}
	}
	w.stop()
	for where, text := range map[string]string{"an answer": seen.String(), "the log": w.log.text.String(), "the store": storetest.Dump(w, w.location)} {
		if strings.Contains(text, secret) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("acme:"+secret))) {
			w.Errorf("%s has the secret", where)
		}
	}
}

func testClientCredentials(w *world) {
	var issued, valid atomic.Int32
	w.shop.HandleFunc("POST /token", func(out http.ResponseWriter, r *http.Request) {
		if id, key, _ := r.BasicAuth(); id != "app" || key != "client-s3cret" {
			http.Error(out, `{"error":"invalid_client","error_description":"not `+key+`"}`, http.StatusUnauthorized)
			return
		}
		w.equal("the request for a token", []string{r.FormValue("grant_type"), r.FormValue("scope")}, []string{"client_credentials", "read"})
		valid.Store(issued.Add(1))
		_, _ = fmt.Fprintf(out, `{"access_token":"access-token-%d","expires_in":3600}`, valid.Load())
	})
	w.shop.HandleFunc("GET /orders", func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != fmt.Sprint("Bearer access-token-", valid.Load()) {
			out.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprintf(out, "[%q]", r.Header.Get("Authorization"))
	})
	g := shopGraph("key: [] }]", "key: [read] }]",
		"type: http, scheme: bearer", "type: oauth2, flows: {clientCredentials: {tokenUrl: '"+w.shopURL+"/token', scopes: {read: r}}}")
	w.connect(store.Connection{Secrets: map[string]string{
		"client-id": "file:" + w.file("id", "app"), "client-secret": "file:" + w.file("key", "wrong-s3cret"),
	}}, g)
	token := w.grant("agent", consent.Offer{})
	if a := w.ask(token, "/v1/invoke", list); a.Error.Code != "credential_failed" || strings.Contains(a.text, "s3cret") {
		w.Errorf("with a wrong secret: %s", a.text)
	}
	w.file("key", "client-s3cret")
	w.contains(w.expect("", 2, token, list).text, `["Bearer [redacted]"]`)
	w.expect("", 1, token, list)
	valid.Store(0)
	w.expect("", 3, token, list) // refused, a new token, and again
	w.equal("tokens", issued.Load(), 2)
}

func testSignatures(w *world) {
	sum := func(key, text string) []byte {
		mac := hmac.New(sha256.New, []byte(key))
		_, _ = mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	encode := base64.StdEncoding.EncodeToString
	const key, oldKey, body = "the key of the shop's hooks", "the key before the rotation", `{"id":%q,"type":"order.paid"}`
	for scheme, s := range map[string]struct {
		secret func(key string) string
		sign   func(key, id string, at int64) []string
	}{
		"standard": {func(key string) string { return "whsec_" + encode([]byte(key)) }, func(key, id string, at int64) []string {
			signature := encode(sum(key, fmt.Sprintf("%s.%d."+body, id, at, id)))
			return []string{"Webhook-Id", id, "Webhook-Timestamp", fmt.Sprint(at), "Webhook-Signature", "v1," + signature}
		}},
		"stripe": {func(key string) string { return "whsec_" + key }, func(key, id string, at int64) []string {
			return []string{"Stripe-Signature", fmt.Sprintf("t=%d,v1=%x", at, sum("whsec_"+key, fmt.Sprintf("%d."+body, at, id)))}
		}},
	} {
		w.connect(store.Connection{Name: scheme, Webhook: scheme, Secrets: map[string]string{
			"webhook": "file:" + w.file(scheme, s.secret(key)), "old-webhook": "file:" + w.file(scheme+".old", s.secret(oldKey)),
		}}, w.graph)
		deliver := func(id string, header []string) string {
			a := w.ask("", "/v1/hooks/"+scheme, fmt.Sprintf(body, id), header...)
			return a.Error.Code + string(a.Data["duplicate"])
		}
		now := time.Now().Unix()
		w.equal(scheme+", unsigned", deliver("e0", nil), "invalid_signature")
		w.equal(scheme+", another key", deliver("e0", s.sign("wrong", "e0", now)), "invalid_signature")
		w.equal(scheme+", another body", deliver("e0", s.sign(key, "e1", now)), "invalid_signature")
		w.equal(scheme+", an hour old", deliver("e0", s.sign(key, "e0", now-3600)), "invalid_signature")
		w.equal(scheme+", the first is a duplicate", deliver("e1", s.sign(key, "e1", now-10)), false)
		w.equal(scheme+", a duplicate when signed anew", deliver("e1", s.sign(key, "e1", now)), true)
		w.equal(scheme+", one under the old key is a duplicate", deliver("e2", s.sign(oldKey, "e2", now)), false)
		events := w.ask(w.grantOf(scheme, scheme, consent.Offer{Events: []string{"order.paid"}}), "/v1/events", "").text
		w.equal(scheme+", the events", []int{strings.Count(events, `"e0"`), strings.Count(events, `"e1"`), strings.Count(events, `"e2"`)}, []int{0, 1, 1})
	}
}

// Requests share a reading of the secret, but never one from before they came.
func testReplacedSecrets(w *world) {
	w.shop.HandleFunc("GET /orders/{id}", func(out http.ResponseWriter, r *http.Request) {
		if sent, due := r.Header.Get("Authorization"), "Bearer secret-"+r.PathValue("id"); sent < due {
			w.Errorf("got %s after it was replaced by %s", sent, due)
		}
		_, _ = fmt.Fprint(out, "{}")
	})
	token := w.grant("agent", consent.Offer{})
	var requests sync.WaitGroup
	for n := 10; n < 30; n++ {
		w.ok(os.Rename(w.file("next", fmt.Sprint("secret-", n)), w.dir+"/secret"))
		read := func() {
			w.equal("status", w.ask(token, "/v1/invoke", fmt.Sprintf(`{"action":"Orders.Get","input":{"id":"%d"}}`, n)).status, http.StatusOK)
		}
		requests.Go(read)
		requests.Go(read)
		read()
	}
	requests.Wait()
}
