package gateway_test

import (
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func testLikelyReads(w *world) {
	g := shopGraph("\npaths:\n", "\npaths:\n  /parcels/filter: {post: {operationId: filterParcels}}\n")
	w.connect(store.Connection{Name: "parcels"}, g)
	token := w.grantOf("parcels", "reader", consent.Offer{})
	w.contains(w.expect(tangram.CodePolicyDenied, 0, token, `{"action":"filterParcels"}`).text, "--accept-likely-reads")
}
