package gateway_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// connectVault returns a token for a grant that reveals nothing, and for one that reveals all.
func (w *world) connectVault(vault *agenttest.Vault) map[bool]string {
	secrets := map[string]string{"token": "file:" + w.file("vault", agenttest.Token)}
	w.connect(store.Connection{Name: "vault", ErrorBodies: true, Secrets: secrets}, vault.Graph)
	tokens := map[bool]string{}
	for _, reveal := range []bool{false, true} {
		offer := consent.Offer{Policy: vault.Policy(reveal), Folder: vault.Folder, PermittedRaw: []string{"GET /*", "POST /*"}}
		tokens[reveal] = w.grantOf("vault", fmt.Sprint("reveal-", reveal), offer)
	}
	return tokens
}

func testAgentVectors(w *world) { w.runVectors(agenttest.NewVault(w)) }

func testHiddenFields(w *world) {
	vault := agenttest.NewHidingVault(w)
	tokens := w.runVectors(vault)
	isRead := func(v agenttest.Vector) bool {
		return v.Action == "Hosts.Get" && v.SaveAs == "" && v.Fields == nil
	}
	vault.Run(w, isRead, func(v agenttest.Vector) agenttest.Outcome {
		return agenttest.ReadOutcome(w.ask(tokens[v.Reveal], "/v1/request", `{"method":"GET","path":"/hosts/h1"}`).text)
	})
	vault.Run(w, func(v agenttest.Vector) bool { return isRead(v) && v.Error != "" }, func(v agenttest.Vector) agenttest.Outcome {
		_, err := clientOf(vault.Graph, ir.Policy{}, tangram.WithGatewayAt(w.url, tokens[v.Reveal])).Call(w.Context(), v.Action, v.Input)
		return agenttest.Outcome{Text: fmt.Sprint(err), Code: tangram.CodeOf(err), Message: fmt.Sprint(err)}
	})
}

// runVectors returns the tokens of connectVault.
func (w *world) runVectors(vault *agenttest.Vault) map[bool]string {
	w.shopURL = vault.URL
	tokens, sessions := w.connectVault(vault), map[bool]*sdk.ClientSession{}
	for reveal, token := range tokens {
		transport := &sdk.StreamableClientTransport{Endpoint: w.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}
		sessions[reveal] = must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(w.Context(), transport, nil))
		defer func() { _ = sessions[reveal].Close() }()
	}
	vault.Run(w, func(v agenttest.Vector) bool { return v.SaveAs == "" && !v.NeedsFolder }, func(v agenttest.Vector) agenttest.Outcome {
		result := must(sessions[v.Reveal].CallTool(w.Context(), &sdk.CallToolParams{Name: "call_write_action", Arguments: v.ToolArguments()}))
		return agenttest.ReadOutcome(result.Content[0].(*sdk.TextContent).Text)
	})
	isPlain := func(v agenttest.Vector) bool {
		return v.SaveAs == "" && !v.NeedsFolder && v.MaxItems == 0 && v.Fields == nil && !v.AgentsOnly
	}
	vault.Run(w, isPlain, func(v agenttest.Vector) agenttest.Outcome {
		return agenttest.ReadOutcome(w.ask(tokens[v.Reveal], "/v1/invoke", fmt.Sprintf(`{"action":%q,"input":%s}`, v.Action, v.Input)).text)
	})
	// A client walks by itself, so what the gateway relays must keep the cursor.
	vault.Run(w, func(v agenttest.Vector) bool { return v.MaxItems > 0 && v.Fields == nil }, func(v agenttest.Vector) agenttest.Outcome {
		client := clientOf(vault.Graph, ir.Policy{}, tangram.WithGatewayAt(w.url, tokens[v.Reveal]))
		return agenttest.ReadOutcome(fmt.Sprintf(`{"result":%s}`, must(client.Collect(w.Context(), v.Action, v.Input, v.MaxItems)).Body))
	})
	return tokens
}

func testHiddenAnswers(w *world) {
	vault := agenttest.NewVault(w)
	tokens := w.connectVault(vault)
	w.shop.HandleFunc("GET /hosts/{id}", func(out http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(out, `{"name":"a","pin":"S3CRET","door":4711,"blob":"UzNDUkVU"}`)
	})
	var host struct {
		Name string `json:"name"`
		Pin  string `json:"pin"`
		Door *int64 `json:"door"`
		Blob []byte `json:"blob"`
	}
	client := clientOf(vault.Graph, ir.Policy{}, tangram.WithGatewayAt(w.url, tokens[false]))
	body := must(client.Call(w.Context(), "Hosts.Get", []byte(`{"id":"h1"}`))).Body
	w.ok(json.Unmarshal(body, &host))
	w.equal("what a typed client decodes", []any{host.Name, host.Pin, host.Door, string(host.Blob)}, []any{"a", "[hidden]", nil, "[hidden]"})
	w.expect("policy_denied", 0, tokens[false], `{"action":"Hosts.Get","input":{"id":"h1"},"headers":{"Accept":"application/yaml"}}`)

	for _, input := range []string{`"door":null`, `"parent":{"door":null}`, `"body":{"door":null}`} {
		write := `{"action":"Hosts.Update","input":{"id":"h1",` + input + `}}`
		w.contains(w.expect("invalid_input", 0, tokens[false], "%s", write).text, "door is null")
		w.expect("", 1, tokens[true], "%s", write)
	}
	w.expect("", 1, tokens[false], `{"action":"Hosts.Update","input":{"id":"h1","name":null}}`)

	w.shop.HandleFunc("GET /safe", func(out http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(out, `<safe><Name>n</Name><Code>S3CRET</Code></safe>`)
	})
	w.equal("what it reads of XML", string(must(client.Call(w.Context(), "Safes.Get", nil)).Body), `{"name":"n","pin":"[hidden]"}`)
	w.contains(w.expectAt("/v1/request", "", 1, tokens[false], `{"method":"GET","path":"/safe"}`).text, "[hidden]")

	const rawRead = `{"method":"GET","path":"/hosts/h1"}`
	if text := w.expectAt("/v1/request", "", 1, tokens[false], rawRead).text; strings.Contains(text, agenttest.Secret) {
		w.Errorf("a raw request shows a secret: %s", text)
	}
	w.contains(w.expectAt("/v1/request", "", 1, tokens[true], rawRead).text, agenttest.Secret)
	w.expectAt("/v1/request", "policy_denied", 0, tokens[false], `{"method":"GET","path":"/runners/registration-token"}`)
	for _, override := range []string{
		`"query":{"_method":"DELETE"}`, `"body":{"_method":"DELETE"}`, `"body":"a=1&%5Fmethod=DELETE","contentType":"application/x-www-form-urlencoded"`,
	} {
		w.expectAt("/v1/request", "invalid_input", 0, tokens[false], `{"method":"POST","path":"/other",`+override+`}`)
	}
}
