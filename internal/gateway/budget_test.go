package gateway_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func TestBudgets(t *testing.T) {
	engine, tests := scripttest.Engine(t), map[string]func(*testing.T, string){}
	for name, test := range map[string]func(*bank){
		"sums": testSums, "values": testCountedValues, "raw": testRawBudgets, "outcomes": testSpentOutcomes, "bytes": testByteBudgets,
		"at once": testBudgetsAtOnce, "new grants": testBudgetsOfNewGrants, "expiry": testExpiry, "plans": testPlanBudgets, "redirects": testRedirectsAreSpent,
		"reasons": testReasons, "second approver": testSecondApprover, "allowances": testAllowances, "limits of allowances": testLimitsOfAllowances,
	} {
		tests[name] = func(t *testing.T, location string) {
			b := &bank{world: newWorld(t, location)}
			b.connectBank()
			b.serve(gateway.Options{Engine: engine})
			test(b)
		}
	}
	storetest.EachSlow(t, tests)
}

// A bank is a world with a connection that takes payments, and a subject's token for it.
type bank struct {
	*world
	agent string
}

func (b *bank) connectBank() {
	g, findings := loader.Load(b.Context(), "testdata/bank.yaml", loader.Options{Name: "bank"})
	b.connect(store.Connection{Name: "bank", Secrets: map[string]string{}}, must(g, findings.Err()))
}

func capped(measure store.Measure, limit string, per store.Period) store.Budget {
	b := store.Budget{Meter: store.Meter{Measure: measure, Per: per}, Max: must(store.ParseAmount(limit))}
	if measure == store.Sum {
		b.Input = "amount"
	}
	return b
}

// open grants the bank as `grant add` does.
func (b *bank) open(offer consent.Offer, budgets ...store.Budget) {
	for _, held := range must(b.store.Grants(b.Context(), "agent", false)) {
		offer.HeldSafeguards = held.Safeguards
	}
	offer.Budgets = budgets
	b.agent = b.grantOf("bank", "agent", offer)
}

func (b *bank) spent(want string) {
	b.Helper()
	var amounts []string
	for _, balance := range must(b.store.Spending(b.Context(), "")).Balances(&must(b.store.Grants(b.Context(), "agent", false))[0]) {
		amounts = append(amounts, balance.Spent.String())
	}
	b.equal("spent", strings.Join(amounts, " "), want)
}

func payment(account, amount, more string) string {
	return `{"action":"Payments.Create","input":{"id":"` + account + `","amount":` + amount + `}` + more + `}`
}

func under(approval string) string { return `,"approval":"` + approval + `"` }

func (b *bank) passes(body string) answer {
	b.Helper()
	return b.expect("", 1, b.agent, "%s", body)
}

// waits returns the approval that the call is held for.
func (b *bank) waits(body string, why ...string) string {
	b.Helper()
	a := b.expect("confirmation_required", 0, b.agent, "%s", body)
	b.contains(a.Error.Message, why...)
	return a.Error.Approval
}

func (b *bank) script(arguments, code string, sent int32) agenttest.Answer {
	b.Helper()
	before := b.sent.Load()
	a := must(agenttest.RunScript(b.url, b.agent, arguments))
	if got := b.sent.Load() - before; a.Error.Code != code || got != sent {
		b.Fatalf("%s: sent %d and got %s, want %d and %q", arguments, got, a.Text, sent, code)
	}
	return a
}

func testSums(b *bank) {
	b.open(permitAll, capped(store.Sum, "0.3", "day"), capped(store.Mutations, "4", "hour"))
	b.passes(payment("a", "0.1", ""))
	b.passes(payment("a", `"0.2"`, "")) // as floats, these pass the cap
	b.passes(`{"action":"Accounts.Get","input":{"id":"a","amount":9}}`)
	b.contains(b.expect("", 0, b.agent, "%s", payment("a", "1e-9", `,"dryRun":true`)).text, `"decision":"confirmation_required"`)
	id := b.waits(payment("a", "1e-9", ""), "it takes 0.000000001 of amount, and 0 of the budget of 0.3 of amount per day is left")
	b.contains(consent.Question(must(b.store.Approval(b.Context(), id))), "It is over budget")
	b.spent("0.3 2")
	b.decide(id, store.Approved)
	b.passes(payment("a", "1e-9", under(id)))
	b.waits(payment("a", "1e-9", under(id)), "has been used")
	b.passes(`{"action":"Accounts.Delete","input":{"id":"a"}}`)
	b.waits(`{"action":"Accounts.Delete","input":{"id":"a"}}`, "4 mutations per hour")
	b.contains(b.ask(b.agent, "/v1/bootstrap", "").text, `{"measure":"sum","input":"amount","per":"day","max":"0.3","spent":"0.300000001"}`)
	b.waits(`{"action":"Batches.Create","input":{"body":[]}}`)
	grant := must(b.store.Grants(b.Context(), "agent", false))[0]
	b.equal("never used", must(b.store.GrantUses(b.Context()))[grant.ID].Unused(&grant), []string{"Batches.Create"})
}

func testCountedValues(b *bank) {
	b.open(permitAll, capped(store.Sum, "100", "day"))
	for input, why := range map[string]string{
		``: "amount is missing", `,"amount":null`: "amount is missing", `,"amount":-1`: "amount is negative", `,"amount":"1,000"`: "not a number",
		`,"amount":1e300`: "not a number", `,"body":{"amount":101}`: "it takes 101", `,"amount":1,"body":{"Amount":90}`: "given twice",
	} {
		b.waits(`{"action":"Payments.Create","input":{"id":"a"`+input+`}}`, why)
	}
	b.waits(`{"action":"Batches.Create","input":{"body":[{"amount":1},{}]}}`, "amount is missing")
	b.passes(`{"action":"Batches.Create","input":{"body":[{"amount":1},{"amount":2.5}]}}`)
	b.spent("3.5")

	pinned := permitAll
	pinned.Policy.Scopes = []ir.Scope{{Pin: map[string]ir.Value{"amount": "60"}}}
	b.open(pinned)
	b.passes(payment("a", "60", ""))
	b.waits(payment("a", "60", ""), "it takes 60")
}

func testRawBudgets(b *bank) {
	b.open(consent.Offer{PermittedRaw: []string{"POST /*", "DELETE /*"}}, capped(store.Sum, "10", "day"))
	raw := func(code string, sent int32, rest string) {
		b.Helper()
		b.expectAt("/v1/request", code, sent, b.agent, `{"method":`+rest+`}`)
	}
	const pay = `"POST","path":"/accounts/a/payments",`
	raw("", 1, pay+`"body":{"amount":1}`)
	raw("", 1, pay+`"body":"amount=2","contentType":"application/x-www-form-urlencoded"`)
	raw("", 1, `"POST","path":"/undeclared","query":{"amount":3}`)
	raw("", 1, `"DELETE","path":"/accounts/a"`)
	b.spent("6")
	for _, rest := range []string{
		pay + `"body":{"amount":5}`, pay + `"body":{"amount":1},"query":{"amount":2}`, pay + `"body":"{\"amount\":1}","contentType":"text/plain"`, `"POST","path":"/undeclared"`,
	} {
		raw("confirmation_required", 0, rest)
	}
}

func testSpentOutcomes(b *bank) {
	b.shop.HandleFunc("/accounts/lost/", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for account, status := range map[string]int{"broken": 500, "empty": 402} {
		b.shop.HandleFunc("/accounts/"+account+"/", func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(status) })
	}
	b.open(permitAll, capped(store.Sum, "1111", "day"))
	b.passes(payment("a", "1", `,"idempotencyKey":"k"`))
	for account, amount := range map[string]string{"lost": "10", "broken": "100", "empty": "1000"} {
		b.equal(account, b.ask(b.agent, "/v1/invoke", payment(account, amount, "")).Error.MayHaveHappened, account != "empty")
	}
	b.spent("111")
	b.passes(payment("a", "1000", ""))
	b.expect("", 0, b.agent, "%s", payment("a", "1", `,"idempotencyKey":"k"`))

	closed := httptest.NewServer(nil)
	closed.Close()
	b.shopURL = closed.URL
	b.connectBank()
	b.open(permitAll, capped(store.Sum, "2000", "day"))
	b.expect("upstream_failed", 0, b.agent, "%s", payment("a", "5", ""))
	b.spent("1111")
}

func testRedirectsAreSpent(b *bank) {
	b.shop.Handle("/accounts/a/", http.RedirectHandler("/receipt", http.StatusSeeOther))
	b.open(permitAll, capped(store.Sum, "10", "day"))
	b.expect("upstream_failed", 1, b.agent, "%s", payment("a", "6", ""))
	b.waits(payment("a", "6", ""), "4 of the budget")
}

func testByteBudgets(b *bank) {
	for account, size := range map[string]int{"small": 100, "large": 1 << 20} {
		b.shop.HandleFunc("/accounts/"+account, func(out http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(out, `"`+strings.Repeat("x", size-2)+`"`)
		})
	}
	read := func(account, more string) string {
		return `{"action":"Accounts.Get","input":{"id":"` + account + `"}` + more + `}`
	}
	b.open(permitAll, capped(store.Bytes, "1000", "day"))
	b.passes(read("small", ""))
	b.passes(read("small", `,"raw":true`))
	b.spent("228")
	b.waits(payment(strings.Repeat("a", 800), "1", ""), "772 of the budget of 1000 bytes per day is left")
	b.contains(b.expect("upstream_failed", 1, b.agent, "%s", read("large", "")).text, "budget of bytes")
	id := b.waits(read("large", ""))
	b.decide(id, store.Approved)
	b.passes(read("large", under(id)))
}

func testBudgetsAtOnce(b *bank) {
	b.open(permitAll, capped(store.Sum, "10", "day"), capped(store.Mutations, "1000", "day"))
	replicas := []*world{{url: b.url}}
	b.serve(gateway.Options{})
	replicas = append(replicas, b.world)
	var calls sync.WaitGroup
	for n := range 200 {
		calls.Go(func() {
			pay := func() answer { return replicas[n%2].ask(b.agent, "/v1/invoke", payment("a", "0.3", "")) }
			a := pay()
			// On a loaded machine, the wait for SQLite's one writer can time out. That must neither send nor spend.
			for tries := 0; a.Error.Code == "gateway_unavailable" && tries < 20; tries++ {
				a = pay()
			}
			if a.status != 200 && a.Error.Approval == "" {
				b.Error(a.text)
			}
		})
	}
	calls.Wait()
	b.equal("payments", b.sent.Load(), 33)
	b.spent("9.9 33")
}

func testBudgetsOfNewGrants(b *bank) {
	b.open(permitAll, capped(store.Sum, "10", "day"))
	b.passes(payment("a", "8", ""))
	b.open(permitAll)
	b.waits(payment("a", "3", ""))
	_, err := b.store.AddGrant(b.Context(), &store.Grant{Subject: "agent", Connection: "bank"})
	b.equal("dropping a budget", err, store.ErrScopeDropped)
	b.open(permitAll, capped(store.Sum, "11", "day"))
	b.passes(payment("a", "3", ""))

	b.revokeAll("agent")
	b.open(permitAll, capped(store.Sum, "12", "week"))
	b.spent("11")
	typo := consent.Offer{Safeguards: store.Safeguards{Budgets: []store.Budget{{Meter: store.Meter{Measure: store.Sum, Input: "amuont", Per: "day"}}}}}
	_, err = typo.Draft(b.upstream("bank"))
	b.contains(fmt.Sprint(err), `did you mean "amount"?`)
}

func (b *bank) revokeAll(subject string) {
	for _, g := range must(b.store.Grants(b.Context(), subject, false)) {
		b.ok(b.store.RevokeGrants(b.Context(), store.Operator{Name: "operator"}, g.ID))
	}
}

func testExpiry(b *bank) {
	// A grant that ends too soon for a loaded machine is tried again with more time.
	for life := 200 * time.Millisecond; ; life *= 2 {
		terms := must(allowAll.Draft(b.upstream("bank"))).Terms
		terms.ExpiresAt = time.Now().Add(life)
		must(b.store.AddGrant(b.Context(), &store.Grant{Subject: "agent", Connection: "bank", Terms: terms}))
		token, _ := gateway.Issue(b.Context(), b.store, b.keys, "agent", time.Now().Add(time.Hour))
		id := b.ask(token, "/v1/invoke", payment("a", "1", "")).Error.Approval
		if _, err := b.store.Allow(b.Context(), id, store.Operator{Name: "operator"}, "", time.Hour); err == nil {
			time.Sleep(time.Until(terms.ExpiresAt))
			b.contains(b.expect("unauthenticated", 0, token, "%s", payment("a", "1", under(id))).text, "expired")
			b.equal("its approval", must(b.store.Approval(b.Context(), id)).State, store.Expired)
			break
		} else if life > time.Minute {
			b.Fatal(err)
		}
	}
	b.equal("its allowances", len(must(b.store.Allowances(b.Context()))), 0)
	_, err := gateway.Issue(b.Context(), b.store, b.keys, "agent", time.Now().Add(time.Hour))
	b.equal("no new token", errors.Is(err, gateway.ErrNoGrant), true)
}

func paying(amounts ...string) string {
	var steps []string
	for _, amount := range amounts {
		steps = append(steps, payment("a", amount, ""))
	}
	return `{"steps":[` + strings.Join(steps, ",") + `]}`
}

func testPlanBudgets(b *bank) {
	question := func(id string) string { return consent.Question(must(b.store.Approval(b.Context(), id))) }
	b.open(permitAll, capped(store.Sum, "10", "day"))
	fits := b.script(paying("4", "5"), "confirmation_required", 0)
	b.equal("a plan that fits is said not to", strings.Contains(question(fits.Error.Approval), "budget"), false)
	b.decide(fits.Error.Approval, store.Approved)
	b.passes(payment("a", "2", ""))
	b.contains(b.script(applying(fits.Plan.ID), "confirmation_required", 1).Text, "which was not shown")
	again := b.script(applying(fits.Plan.ID), "confirmation_required", 0).Error.Approval
	b.contains(question(again), "it takes 5 of amount, and 4 of the budget")
	b.decide(again, store.Approved)
	b.script(applying(fits.Plan.ID), "", 1)
	b.spent("11")
	b.contains(b.script(`{"code":"await api.payments.create({id: 'a', amount: 1})"}`, "script_failed", 0).Text, "confirmation_required", "budget")

	over := b.script(paying("1", "-1", "2"), "confirmation_required", 0)
	b.contains(question(over.Error.Approval), "in step 2 amount is negative")
	b.decide(over.Error.Approval, store.Approved)
	b.script(applying(over.Plan.ID), "", 3)
	b.spent("14")
}
