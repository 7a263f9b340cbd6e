package gateway_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

var ann = store.Operator{Name: "ann"}

const notToday = "not \"today\", 100%"

func (w *world) deny(id string) error {
	_, err := w.store.Decide(w.Context(), id, store.Decision{State: store.Denied, By: ann, Reason: notToday})
	return err
}

// decisions returns what the audit log has of them, the newest first.
func (w *world) decisions() string {
	var lines []string
	for _, e := range must(w.store.AuditPage(w.Context(), store.AuditQuery{Outcome: store.Decided}, 100)) {
		lines = append(lines, strings.TrimSpace(e.By+" "+e.Event+" "+e.Reason))
	}
	return strings.Join(lines, "; ")
}

func testReasons(b *bank) {
	b.open(allowAll)
	ids := []string{b.waits(payment("a", "1", "")), b.waits(payment("a", "2", "")), "apr_none"}
	refusals := must(b.store.DecideAll(b.Context(), ids, store.Decision{State: store.Denied, By: ann, Reason: notToday}))
	b.equal("refusals", refusals, map[string]error{"apr_none": store.ErrNotFound})
	b.ok(b.deny(ids[0]))
	b.equal("audited, each once", b.decisions(), "ann approval.denied "+notToday+"; ann approval.denied "+notToday)
	b.equal("the polled reason", string(b.ask(b.agent, "/v1/approvals/"+ids[0], "").Data["reason"]), string(ir.Marshal(notToday)))
	for _, body := range []string{payment("a", "1", under(ids[0])), payment("a", "2", "")} {
		b.contains(b.expect("policy_denied", 0, b.agent, "%s", body).Error.Message, notToday)
	}
	_, err := b.store.Decide(b.Context(), b.waits(payment("a", "2", "")), store.Decision{State: store.Denied, Reason: "a\x00"})
	b.equal("a bad reason", err, store.ErrBadReason)

	waiting := tangram.WithApprovalWait(time.Minute, func(id string) { b.ok(b.deny(id)) })
	_, err = clientOf(b.upstream("bank").Graph, ir.Policy{}, tangram.WithGatewayAt(b.url, b.agent)).Call(b.Context(), "Accounts.Delete", json.RawMessage(`{"id":"a"}`), waiting)
	b.contains(fmt.Sprint(err), notToday)

	transport := &sdk.StreamableClientTransport{Endpoint: b.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(b.agent)}}
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(b.Context(), transport, nil))
	defer session.Close()
	b.ok(b.deny(b.waits(payment("a", "3", ""))))
	for _, want := range []string{"100%", "confirmation_required"} {
		result := must(session.CallTool(b.Context(), &sdk.CallToolParams{Name: "call_write_action", Arguments: json.RawMessage(payment("a", "3", ""))}))
		b.contains(result.Content[0].(*sdk.TextContent).Text, want)
	}

	b.ok(b.deny(b.script(paying("1"), "confirmation_required", 0).Error.Approval))
	b.contains(b.script(paying("1"), "policy_denied", 0).Error.Message, notToday)
}

func testSecondApprover(b *bank) {
	offer := allowAll
	offer.SecondApprover = true
	b.open(offer)
	self := store.Operator{Name: "someone", Aliases: []string{"Agent"}}
	call, plan := b.waits(payment("a", "1", "")), b.script(paying("1"), "confirmation_required", 0).Error.Approval
	refusals := must(b.store.DecideAll(b.Context(), []string{call, plan}, store.Decision{State: store.Approved, By: self}))
	_, err := b.store.Allow(b.Context(), call, self, "", time.Hour)
	b.equal("its own", []error{refusals[call], refusals[plan], err}, []error{store.ErrOwnCall, store.ErrOwnCall, store.ErrOwnCall})
	must(b.store.Decide(b.Context(), plan, store.Decision{State: store.Denied, By: self}))
	b.decide(call, store.Approved)
	b.passes(payment("a", "1", under(call)))
	b.open(allowAll)
	must(b.store.RemoveConnection(b.Context(), ann, "bank"))
	b.equal("audited", b.decisions(), "ann grant.revoked; grant.replaced; operator approval.approved; someone approval.denied")
}

func (b *bank) allow(id string) store.Allowance {
	return must(b.store.Allow(b.Context(), id, ann, "", time.Hour))
}

func testAllowances(b *bank) {
	b.open(allowAll)
	first, second, denied := b.waits(payment("a", "1", "")), b.waits(payment("a", "2", "")), b.waits(payment("a", "3", ""))
	b.ok(b.deny(denied))
	made := b.allow(first)
	b.equal("the allowance", string(ir.Marshal(made.Path))+" "+made.Action, `{"id":"a"} Payments.Create`)
	b.passes(payment("a", "1", under(first)))
	b.waits(payment("a", "1", under(first)), "has been used")
	b.passes(payment("a", "2", ""))
	b.equal("a call that it has let through", must(b.store.Approval(b.Context(), second)).State, store.Used)
	b.contains(string(b.audit()[len(b.audit())-1]), made.ID)
	b.expect("policy_denied", 0, b.agent, "%s", payment("a", "3", under(denied)))
	b.waits(payment("b", "1", ""))
	b.waits(`{"action":"Accounts.Delete","input":{"id":"a"}}`)
	b.expect("confirmation_required", 0, b.grantOf("bank", "other", allowAll), "%s", payment("a", "1", ""))

	b.ok(b.store.EndAllowance(b.Context(), made.ID, ann))
	b.equal("audited", b.decisions(), "ann allowance.revoked; ann allowance.added; ann approval.approved; ann approval.denied "+notToday)
	must(b.store.Allow(b.Context(), b.waits(payment("a", "4", "")), ann, "", time.Microsecond))
	for _, end := range []func(){func() { b.open(allowAll) }, b.connectBank} {
		b.allow(b.waits(payment("a", "5", "")))
		end()
		b.equal("those in force", len(must(b.store.Allowances(b.Context()))), 0)
	}
	b.waits(payment("a", "6", ""))
}

func testLimitsOfAllowances(b *bank) {
	offer := allowAll
	offer.Raw = []string{"POST /*"}
	offer.Policy.Scopes = []ir.Scope{{Rules: []ir.InputRule{
		{Actions: []string{"Payments.Create"}, Inputs: map[string]ir.Value{"amount": `{"maximum":6}`}, Otherwise: ir.OtherwiseConfirm},
		{Actions: []string{"Payments.Create"}, Inputs: map[string]ir.Value{"amount": `{"maximum":8}`}},
	}}}
	b.open(offer, capped(store.Sum, "10", "day"))
	b.allow(b.waits(payment("a", "1", "")))
	b.expect("policy_denied", 0, b.agent, "%s", payment("a", "9", ""))
	ruled := b.waits(payment("a", "7", ""), "at most 6")
	b.passes(payment("a", "6", ""))
	b.waits(payment("a", "5", ""), "budget")
	raw := b.expectAt("/v1/request", "confirmation_required", 0, b.agent, `{"method":"POST","path":"/accounts/a/payments","body":{"amount":1}}`)
	for _, id := range []string{ruled, raw.Error.Approval, b.script(paying("1"), "confirmation_required", 0).Error.Approval} {
		_, err := b.store.Allow(b.Context(), id, ann, "", time.Hour)
		b.equal("no allowance, and no approval", []any{errors.As(err, new(store.NoAllowanceError)), must(b.store.Approval(b.Context(), id)).State}, []any{true, store.Pending})
	}
}
