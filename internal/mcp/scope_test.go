package mcp

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const teams = "../agent/agenttest/testdata/teams.yaml"

func TestScopedVectors(t *testing.T) {
	vault := agenttest.NewScopedVault(t)
	grant := vault.Graph.Grant(agenttest.ScopedPolicy())
	backend := agent.Local(agent.Connection{
		Open:    func() (*ir.Graph, *ir.Grant, error) { return vault.Graph, grant, nil },
		Options: []tangram.Option{tangram.WithBaseURL(vault.URL), tangram.WithToken(agenttest.Token)},
	})
	s := &shop{t: t, capabilities: "{}"}
	s.start(New(toolset.Define(nil, toolset.Catalog), backend, Options{}))
	vault.Run(t, nil, func(v agenttest.Vector) agenttest.Outcome {
		return agenttest.ReadOutcome(s.call(toolset.CallWriteAction, string(v.ToolArguments())).text())
	})
}

func TestTheCatalogShowsWhatAScopeLeaves(t *testing.T) {
	s := serveDocument(t, teams, toolset.Catalog, agenttest.ScopedPolicy(), Options{})
	if found := s.call(toolset.SearchActions, `{"query":"list the users"}`).text(); strings.Contains(found, "Users.List") {
		t.Errorf("an action that is outside is found: %s", found)
	}
	wantParts(t, s.call(toolset.DescribeAction, `{"action":"Users.List"}`).text(), `"decision":"deny"`, "outside the scope")
	refund := s.call(toolset.DescribeAction, `{"action":"Refunds.Create"}`).text()
	wantParts(t, refund, `"enum":["eur"]`, `"required":["currency"]`, "amount must be at most 50")
	if strings.Contains(refund, `"team"`) {
		t.Errorf("a pinned input is described: %s", refund)
	}
	wantError(t, s.call(toolset.CallReadAction, `{"action":"Notes.List","input":{"team":"blue"}}`), "policy_denied", "leave them out")
}

func TestABrokenRuleAsksWithWhatWillBeSent(t *testing.T) {
	s := serveDocument(t, teams, toolset.Tools, agenttest.ScopedPolicy(), Options{})
	const large = `{"amount":51,"currency":"eur"}`
	asked := s.call("refunds_create", large)
	wantParts(t, asked.InputRequests[questionKey].Params.Message, `"team": "red"`, `"amount": 51`, "because a rule says that amount must be at most 50")
	s.wantSent()
	s.call("refunds_create", large, answer(asked.RequestState, "accept"))
	s.wantSent(`POST /shop/refunds {"team":"red","amount":51,"currency":"eur"}`)
}
