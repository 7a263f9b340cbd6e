package gateway_test

import (
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
)

func TestTypeScriptReadsItsAccessAndEvents(t *testing.T) {
	const script = `import { createClient, gateway, gatewayAccess, gatewayEvents } from "./shop/dist/index.js";
const client = createClient({ transport: gateway() });
const { subject, connection, decisions, limits } = await gatewayAccess(client);
console.log(subject, connection, decisions["Orders.List"], decisions["Orders.Create"], limits.timeout);
for await (const event of gatewayEvents(client)) {
  console.log(event.type, event.webhook, event.payload.action);
  break;
}
const denied = gateway({ approvalWait: 60000, onApproval: (id) => fetch(process.env.SHOP + "/deny/" + id) });
await createClient({ transport: denied }).orders.delete({ id: "1" }).catch((e) => console.log(e.code, e.message.includes("100%")));`
	tsc, node := testenv.Tool(t, "tsc"), testenv.Tool(t, "node")
	w := newWorld(t, filepath.Join(t.TempDir(), "store.db"))
	w.receivePayment()
	w.stockShop()
	for _, file := range must(typescript.Generate(w.graph, typescript.Options{})) {
		w.file(filepath.Join("shop", file.Path), string(file.Data))
	}
	testenv.Run(t, w.dir, nil, tsc, "-p", "shop")
	env := []string{"TANGRAM_GATEWAY=" + w.url, "TANGRAM_GATEWAY_TOKEN=" + w.grant("agent", consent.Offer{Policy: ir.Policy{Allow: []string{"Orders.Delete"}}, Events: []string{"*"}}), "SHOP=" + w.shopURL}
	w.equal("printed", testenv.Run(t, w.dir, env, node, w.file("main.mjs", script)), "agent shop allow undefined 60000\norder.paid orderPaid paid\npolicy_denied true\n")
}
