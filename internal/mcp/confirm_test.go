package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
)

const (
	order   = `{"id":9007199254740993}`
	deleted = "DELETE /shop/orders/9007199254740993"
)

func answer(ticket, action string) string {
	return fmt.Sprintf(`"requestState":%q,"inputResponses":{"confirm":{"action":%q,"content":{"allow":true}}},`, ticket, action)
}

func TestConfirmationShowsTheCallAndWorksOnce(t *testing.T) {
	s := newShop(t, toolset.Tools, allowAll, Options{})
	asked := s.call("orders_delete", order)
	want := "Allow Orders.Delete on shop (Irreversible)?\nDELETE /orders/{id}\n{\n  \"id\": 9007199254740993\n}"
	if got := asked.InputRequests[questionKey].Params.Message; got != want {
		t.Errorf("asked %q, want %q", got, want)
	}
	s.wantSent()
	if r := s.call("orders_delete", order, answer(asked.RequestState, "accept")); r.IsError {
		t.Error(r.text())
	}
	s.wantSent(deleted)
	wantError(t, s.call("orders_delete", order, answer(asked.RequestState, "accept")), "confirmation_required", "already used")
	s.wantSent()
}

func TestBadAnswersSendNothing(t *testing.T) {
	s := newShop(t, toolset.Tools, allowAll, Options{}, "other")
	ticket := func() string { return s.call("shop_orders_delete", order).RequestState }
	for name, c := range map[string]struct{ tool, input, answer, code, reason string }{
		"unasked":        {"shop_orders_delete", order, `"inputResponses":{"confirm":{"action":"accept"}},`, "confirmation_required", "never asked"},
		"forged":         {"shop_orders_delete", order, answer("AAAAAAAAAAAAAAAAAAAAAAAAAA", "accept"), "confirmation_required", "never asked"},
		"altered ticket": {"shop_orders_delete", order, answer(ticket()+"A", "accept"), "confirmation_required", "never asked"},
		"altered input":  {"shop_orders_delete", `{"id":9007199254740992}`, answer(ticket(), "accept"), "confirmation_required", "another call"},
		"another action": {"shop_orders_create", order, answer(ticket(), "accept"), "confirmation_required", "another call"},
		"another API":    {"other_orders_delete", order, answer(ticket(), "accept"), "confirmation_required", "another call"},
		"empty form":     {"shop_orders_delete", order, strings.Replace(answer(ticket(), "accept"), `"allow":true`, "", 1), "confirmation_required", "without an answer"},
		"answered no":    {"shop_orders_delete", order, strings.Replace(answer(ticket(), "accept"), "true", "false", 1), "policy_denied", "declined"},
		"no answer":      {"shop_orders_delete", order, fmt.Sprintf(`"requestState":%q,`, ticket()), "confirmation_required", "without answering"},
		"cancelled":      {"shop_orders_delete", order, answer(ticket(), "cancel"), "confirmation_required", "without answering"},
		"declined":       {"shop_orders_delete", order, answer(ticket(), "decline"), "policy_denied", "declined"},
	} {
		t.Log(name)
		wantError(t, s.call(c.tool, c.input, c.answer), c.code, c.reason)
		s.wantSent()
	}
	declined := ticket()
	s.call("shop_orders_delete", order, answer(declined, "decline"))
	wantError(t, s.call("shop_orders_delete", order, answer(declined, "accept")), "confirmation_required", "already used")
	s.wantSent()
}

func TestExpiredAnswerSendsNothing(t *testing.T) {
	s := newShop(t, toolset.Tools, allowAll, Options{ConfirmFor: time.Millisecond})
	ticket := s.call("orders_delete", order).RequestState
	time.Sleep(5 * time.Millisecond)
	wantError(t, s.call("orders_delete", order, answer(ticket, "accept")), "confirmation_required", "too late")
	s.wantSent()
}

func TestConcurrentAnswersCountOnce(t *testing.T) {
	q, subject := newQuestions(time.Minute), sha256.Sum256(nil)
	ticket, _ := q.ask(subject)
	var group sync.WaitGroup
	var redeemed atomic.Int32
	for range 50 {
		group.Go(func() {
			if q.redeem(ticket, subject) == "" {
				redeemed.Add(1)
			}
		})
	}
	group.Wait()
	if redeemed.Load() != 1 {
		t.Errorf("redeemed %d times", redeemed.Load())
	}
}

func TestOnlyValidAllowedCallsAreAskedAbout(t *testing.T) {
	s := newShop(t, toolset.Catalog, ir.Policy{Allow: []string{"Orders.Delete"}, Confirmed: []string{"Orders.Create"}}, Options{})
	wantError(t, s.call("call_write_action", `{"action":"Orders.Delete","input":{"id":"x"}}`), "invalid_input")
	wantError(t, s.call("call_write_action", `{"action":"Orders.Create"}`), "policy_denied", "operator")
	for _, s.capabilities = range []string{`{}`, `{"elicitation":{"url":{}}}`} {
		wantError(t, s.call("call_write_action", `{"action":"Orders.Delete","input":{"id":1}}`), "confirmation_required", "--confirmed")
	}
	s.wantSent()
}

func TestPromptShowsInvisibleCharacters(t *testing.T) {
	s := newShop(t, toolset.Tools, allowAll, Options{})
	asked := s.call("orders_create", `{"note":"é\u202e\n\udb40\udc41"}`)
	wantParts(t, asked.InputRequests[questionKey].Params.Message, `"é\u202e\n\udb40\udc41"`)
}
