package gateway_test

import (
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestTypeScriptReadsItsAccessAndEvents(t *testing.T) {
	const script = `import { createClient, gateway, gatewayAccess, gatewayEvents } from "./shop/dist/index.js";
const client = createClient({ transport: gateway() });
const { subject, connection, decisions, limits } = await gatewayAccess(client);
console.log(subject, connection, decisions["Orders.List"], decisions["Orders.Create"], limits.timeout);
for await (const event of gatewayEvents(client)) {
  console.log(event.type, event.webhook, event.payload.action);
  break;
}`
	tsc, node := testenv.Tool(t, "tsc"), testenv.Tool(t, "node")
	w := newWorld(t, filepath.Join(t.TempDir(), "store.db"))
	w.receivePayment()
	for _, file := range must(typescript.Generate(w.graph, typescript.Options{})) {
		w.file(filepath.Join("shop", file.Path), string(file.Data))
	}
	testenv.Run(t, w.dir, nil, tsc, "-p", "shop")
	env := []string{"TANGRAM_GATEWAY=" + w.url, "TANGRAM_GATEWAY_TOKEN=" + w.grant("agent", consent.Offer{Events: []string{"*"}})}
	w.equal("printed", testenv.Run(t, w.dir, env, node, w.file("main.mjs", script)), "agent shop allow undefined 60000\norder.paid orderPaid paid\n")
}
