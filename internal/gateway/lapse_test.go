package gateway_test

import (
	"errors"
	"fmt"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

func (w *world) revoke(subject string) {
	w.ok(w.store.RevokeGrants(w.Context(), store.Operator{Name: "operator"}, must(w.store.Grants(w.Context(), subject, false))[0].ID))
}

func testLapsedApprovals(w *world) {
	approved := func(token string) string {
		id := w.expect("confirmation_required", 0, token, create, "").Error.Approval
		w.decide(id, store.Approved)
		return id
	}
	for how, end := range map[string]func(){
		"revoked":  func() { w.revoke("agent") },
		"replaced": func() { w.grant("agent", allowAll) },
		"removed": func() {
			must(w.store.RemoveConnection(w.Context(), ann, "shop"))
			w.connect(store.Connection{}, w.graph)
		},
	} {
		id := approved(w.grant("agent", allowAll))
		end()
		w.equal(how, must(w.store.Approval(w.Context(), id)).State, store.Expired)
		w.expect("confirmation_required", 0, w.grant("agent", allowAll), create, `,"approval":"`+id+`"`)
	}
	stranger := w.grant("stranger", allowAll)
	id := approved(stranger)
	w.revoke("agent")
	w.expect("", 1, stranger, create, `,"approval":"`+id+`"`)
}

func testRemovedKeys(w *world) {
	const key = `,"idempotencyKey":"k"`
	w.connect(store.Connection{Name: "eu"}, w.graph)
	remote := w.grantOf("eu", "remote", permitAll)
	w.expect("", 1, remote, create, key)
	w.expect("", 1, w.grant("agent", permitAll), create, key)
	w.revoke("agent")
	w.connect(store.Connection{}, w.graph)
	w.expect("", 0, w.grant("agent", permitAll), create, key)

	late := store.Claim{Key: "late", Origin: w.upstream("shop").Origin}
	must(w.store.Begin(w.Context(), late))
	must(w.store.RemoveConnection(w.Context(), ann, "shop"))
	w.connect(store.Connection{}, w.graph)
	_, err := w.store.KeyedCall(w.Context(), late.Key)
	w.equal(fmt.Sprint("the key is gone: ", err), errors.Is(err, store.ErrNotFound), true)
	_, err = w.store.Begin(w.Context(), late)
	w.equal("a repeat that was already under way", err, store.ErrRemoved)

	token := w.grant("agent", permitAll)
	w.expect("", 1, token, create, key)
	w.expect("", 0, token, create, key)
	w.expect("", 0, remote, create, key)
}
