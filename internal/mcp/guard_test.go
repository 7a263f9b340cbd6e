package mcp

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func serveVault(t *testing.T, vault *agenttest.Vault, reveal bool, files *agent.Folder) *shop {
	grant := vault.Graph.Grant(vault.Policy(reveal))
	backend := agent.Local(agent.Connection{
		Open: func() (*ir.Graph, *ir.Grant, error) { return vault.Graph, grant, nil }, Files: files,
		Options: []tangram.Option{tangram.WithBaseURL(vault.URL), tangram.WithToken(agenttest.Token)},
	})
	s := &shop{t: t, capabilities: "{}"}
	s.start(New(toolset.Define([]toolset.Source{{Graph: vault.Graph, Grant: grant, Files: files != nil}}, toolset.Catalog), backend, Options{}))
	return s
}

func TestAgentVectors(t *testing.T) { runVectors(t, agenttest.NewVault(t)) }

func TestHiddenFields(t *testing.T) { runVectors(t, agenttest.NewHidingVault(t)) }

func runVectors(t *testing.T, vault *agenttest.Vault) {
	files, err := agent.OpenFolder(vault.Folder)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	servers := map[bool]*shop{false: serveVault(t, vault, false, files), true: serveVault(t, vault, true, files)}
	vault.Run(t, nil, func(v agenttest.Vector) agenttest.Outcome {
		return agenttest.ReadOutcome(servers[v.Reveal].call(toolset.CallWriteAction, string(v.ToolArguments())).text())
	})
	for _, name := range []string{"../outside.json", "cover.png"} {
		wantError(t, servers[false].call(toolset.CallReadAction, `{"action":"Hosts.List","save_as":"`+name+`"}`), "invalid_arguments", "not sent")
	}
	wantError(t, servers[false].call(toolset.CallWriteAction, `{"action":"Covers.Create","input":{"image":{"file":"../cover.png"}}}`), "invalid_input")
}

func TestFilesNeedAFolder(t *testing.T) {
	s := serveVault(t, agenttest.NewVault(t), false, nil)
	wantError(t, s.call(toolset.CallWriteAction, `{"action":"Covers.Create","input":{"image":{"file":"cover.png"}}}`), "invalid_input", "--files DIR")
	wantError(t, s.call(toolset.CallReadAction, `{"action":"Hosts.List","save_as":"hosts.json"}`), "invalid_arguments", "--files DIR")
}

func TestOnlyWhatWasSentMayHaveHappened(t *testing.T) {
	s := newShop(t, toolset.Tools, permitAll, Options{})
	s.answerWith(http.StatusInternalServerError, "{}")
	if text := s.call("orders_create", order).text(); strings.Count(text, "may have happened") != 1 || !strings.Contains(text, `"mayHaveHappened":true`) {
		t.Errorf("after a 500: %s", text)
	}
	s = newShop(t, toolset.Tools, permitAll, Options{}) // with no connection to use again
	s.upstream.Close()
	if text := s.call("orders_create", order).text(); strings.Contains(text, "may have happened") || !strings.Contains(text, "upstream_failed") {
		t.Errorf("with nothing listening: %s", text)
	}
}
