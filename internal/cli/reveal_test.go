package cli

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const appsDocument = `openapi: 3.1.0
info: {title: apps, version: "1"}
paths:
  /apps: {get: {operationId: listApps, responses: {"200": {description: d, content: {application/json: {schema: {}}}}}}}
  /bots: {get: {operationId: listBots, responses: {"200": {description: d, content: {application/json: {schema: {}}}}}}}
`

func serveSecret(t *testing.T) string {
	url, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"client_secret":"plain"}`)
	}))
	return url
}

func TestRevealNamesActions(t *testing.T) {
	source, url := tempFile(t, "apps.yaml", appsDocument), serveSecret(t)
	configuration := filepath.Join(filepath.Dir(source), "tangram-gen.yaml")
	if err := os.WriteFile(configuration, []byte("sources:\n  apps:\n    source: apps.yaml\n    policy: {reveal: [Apps.List]}\n    mcp: out\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	mustExecute(t, "generate", "--config", configuration)
	for _, args := range [][]string{
		{source, "--reveal", "Apps.List"},
		{generateMCPFolder(t, source, "--reveal", "Apps.List")},
		{filepath.Join(filepath.Dir(source), "out")},
		{"--config", configuration, "apps"},
	} {
		results := mcpSession(t, append(args, "--backend", url), "apps_list {}", "bots_list {}")
		if apps, bots := results[1].Content[0].Text, results[2].Content[0].Text; !strings.Contains(apps, "plain") || !strings.Contains(bots, "[hidden]") {
			t.Errorf("%v: got %s and %s", args, apps, bots)
		}
	}
	wantMCPRefusal(t, "would widen", generateMCPFolder(t, source), "--reveal", "Apps.List")
	wantMCPRefusal(t, "matches no action", source, "--reveal", "Aps.List")
}

func TestMCPSavesToItsFolder(t *testing.T) {
	dir := t.TempDir()
	args := []string{generateMCPFolder(t, tempFile(t, "apps.yaml", appsDocument)), "--backend", serveSecret(t), "--files", dir}
	results := mcpSession(t, args, `apps_list {"save_as":"apps.json"}`)
	properties := results[0].Tools[0]["inputSchema"].(map[string]any)["properties"].(map[string]any)
	if saved := folderContents(t, dir)["apps.json"]; saved != `{"client_secret":"[hidden]"}` || properties["save_as"] == nil {
		t.Errorf("saved %q with the arguments %v", saved, properties)
	}
}
