package mcp

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
)

func TestAliasesAreMappedBack(t *testing.T) {
	s := newShop(t, toolset.Tools, permitAll, Options{})
	filter := toolset.Aliases(describe.Input(graphOf(t, "testdata/shop.yaml", "shop").Actions[0].Bindings[0]))["$filter"]
	s.call("orders_list", `{"ids":[9007199254740993],"`+filter+`":"a","filter":"b"}`)
	s.call("orders_create", `{"parent":{"line_items":[{"kind":"book","unit_price":1},{"kind":"gift","unit_price":2}]}}`)
	s.wantSent("GET /shop/orders?ids%5B%5D=9007199254740993&%24filter=a&filter=b",
		`POST /shop/orders {"parent":{"line-items":[{"kind":"book","unit-price":1},{"kind":"gift","unit_price":2}]}}`)

	// The listed schema ends at parent, and the check does not.
	wantError(t, s.call("orders_create", `{"parent":{"parent":{"line_items":[{"kind":"book","unit_price":0}]}}}`),
		"invalid_input", "$.parent.parent.line_items[0].unit_price")
	wantError(t, s.call("orders_list", `{"ids":[1],"ids[]":[2]}`), "invalid_input", "give only")
	s.wantSent()
}

func TestMistakesSayWhatToChange(t *testing.T) {
	s := newShop(t, toolset.Catalog, permitAll, Options{})
	for _, c := range []struct{ tool, arguments, code, advice string }{
		{"call_read_action", `{}`, "invalid_arguments", `"action" is required`},
		{"call_read_action", `[]`, "invalid_arguments", "must be a JSON object"},
		{"call_read_action", `{"action":"Orders.List","filter":"a"}`, "invalid_arguments", `inside "input"`},
		{"call_read_action", `{"action":"Orders.List","result_fields":"id"}`, "invalid_arguments", "a list of field names"},
		{"call_read_action", `{"action":"Orders.List","input":[]}`, "invalid_arguments", "JSON object"},
		{"call_read_action", `{"action":"Orders.List","input":{"Host":"a","Authorization":"b"}}`, "invalid_input", "$.Authorization is not an input"},
		{"call_read_action", `{"action":"Orders.Lst"}`, "unknown_binding", `did you mean "Orders.List"`},
		{"call_read_action", `{"action":"Orders.Create"}`, "policy_denied", "Use call_write_action"},
		{"search_actions", `{"query":"a","limit":0}`, "invalid_arguments", "from 1 to 50"},
		{"search_actions", `{"query":"a","api":"b"}`, "invalid_arguments", "one of shop"},
		{"describe_action", `{"action":"Orders.Create","path":"parent.nose"}`, "invalid_arguments", `did you mean "note"`},
	} {
		wantError(t, s.call(c.tool, c.arguments), c.code, c.advice)
	}
	s.wantSent()

	s.answerWith(http.StatusUnprocessableEntity, `{"why":"no note"}`)
	wantParts(t, s.call("call_write_action", `{"action":"Orders.Create"}`).text(), "no note", `"status":422`)
	s.answerWith(http.StatusBadGateway, "")
	wantError(t, s.call("call_write_action", `{"action":"Orders.Create"}`), "upstream_failed", "may have happened")
}

func TestCatalogOfSeveralAPIs(t *testing.T) {
	s := newShop(t, toolset.Auto, ir.Policy{Allow: []string{"other:Orders.Delete"}}, Options{}, "other")
	found := s.call("search_actions", `{"query":"delete an order"}`).text()
	wantParts(t, found, `"results":[{"ref":"other:Orders.Delete"`, "The policy denies")
	if strings.Contains(found, "shop:Orders.Delete") {
		t.Errorf("a denied action is listed: %s", found)
	}
	wantParts(t, s.call("search_actions", `{"query":"zebra"}`).text(), `"results":[]`, "Orders")
	wantParts(t, s.call("describe_action", `{"action":"shop:Orders.Delete"}`).text(), `"decision":"deny"`)
	wantParts(t, s.call("describe_action", `{"action":"other:Orders.Delete"}`).text(), `"decision":"confirmation_required"`, `"effect":"Irreversible"`)
	wantError(t, s.call("call_read_action", `{"action":"Orders.List"}`), "ambiguous_action", "shop:Orders.List, other:Orders.List")
	s.call("call_read_action", `{"action":"other:GET /orders","input":"{\"filter\":\"a\"}"}`)
	s.wantSent("GET /other/orders?filter=a")
}

func TestDescribeLooksDeeper(t *testing.T) {
	s := newShop(t, toolset.Catalog, ir.Policy{}, Options{})
	wantParts(t, s.call("describe_action", `{"action":"Orders.Create"}`).text(), describe.More, `such as \"parent.parent\"`)
	wantParts(t, s.call("describe_action", `{"action":"Orders.Create","path":"parent.parent.line-items.unit-price"}`).text(), `"inputSchema":{"type":"integer","minimum":1}`)
	wantParts(t, s.call("describe_action", `{"action":"Orders.List"}`).text(), `"resultFields":"id, note, line-items, parent"`)
	wantParts(t, s.call("describe_action", `{"action":"Orders.List","part":"result"}`).text(), `"resultSchema":{"type":"array"`)
}

func TestResultsKeepEveryDigit(t *testing.T) {
	s := newShop(t, toolset.Tools, ir.Policy{}, Options{})
	s.answerWith(http.StatusOK, `[{"note": "a", "id": 123456789012345678901234567890}]`)
	const want = `{"result":[{"id":123456789012345678901234567890}]}`
	if r := s.call("orders_list", `{"result_fields":["id"]}`); r.text() != want || string(r.StructuredContent) != want {
		t.Errorf("got %s and %s", r.text(), r.StructuredContent)
	}
	s.wantSent("GET /shop/orders")
}

func TestBadLinesDoNotEndTheSession(t *testing.T) {
	s := newShop(t, toolset.Tools, ir.Policy{}, Options{})
	wantParts(t, s.exchange("{oops"), "-32700")
	wantParts(t, s.exchange(`{"hello":1}`), "-32600")
	wantParts(t, s.exchange(callMessage("{}", "orders_delete", order)), "-32602")
	s.call("orders_list", "{}")
	s.wantSent("GET /shop/orders")
}

func TestPipedRequestsAreAnswered(t *testing.T) {
	var out bytes.Buffer
	err := newShop(t, toolset.Tools, ir.Policy{}, Options{}).ServeStdio(t.Context(), strings.NewReader(callMessage("{}", "orders_list", "{}")), &out)
	wantParts(t, out.String(), `"structuredContent":{"result":{}}`)
	if err != nil {
		t.Error(err)
	}
}

func TestListingReadsNoGraph(t *testing.T) {
	reads := 0
	backend := agent.Local(agent.Connection{Open: func() (*ir.Graph, *ir.Grant, error) { reads++; return nil, nil, errors.New("torn") }})
	serve := func(line string) string {
		var out bytes.Buffer
		if err := New(toolset.Define(nil, toolset.Catalog), backend, Options{}).ServeStdio(t.Context(), strings.NewReader(line), &out); err != nil {
			t.Error(err)
		}
		return out.String()
	}
	search := callMessage("{}", "search_actions", `{"query":"a"}`)
	wantParts(t, serve(strings.Replace(search, "tools/call", "tools/list", 1)), "call_write_action")
	if reads != 0 {
		t.Error("the listing read the graph")
	}
	wantParts(t, serve(search), "graph_invalid", "torn")
}
