package cli

import (
	"net/http"
	"strings"
	"testing"
)

const postedReads = `openapi: 3.1.0
info: {title: Runs, version: "1"}
paths:
  /runs/filter: {post: {operationId: filterRuns, responses: {"200": {description: Runs.}}}}
  /runs/count: {post: {operationId: countRuns, responses: {"200": {description: A number.}}}}
  /runs/search: {post: {operationId: searchRuns, responses: {"201": {description: A saved search.}}}}
  /runs/token: {post: {operationId: getRunToken, responses: {"200": {description: A new token.}}}}
`

func TestLikelyReadsAreRefusedUntilTheyAreAccepted(t *testing.T) {
	const flag = "--accept-likely-reads"
	t.Chdir(t.TempDir())
	putFile(t, "api.yaml", postedReads)
	putFile(t, "tangram-gen.yaml", "sources:\n  runs: {source: api.yaml, accept-likely-reads: true}\n")
	mustExecute(t, "build", "api.yaml", "--output", "graph.json")
	url, requests := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))

	_, listed, _ := strings.Cut(mustExecute(t, "inspect", "graph.json", "--format", "table").stdout, "LIKELY READ")
	if strings.Count(listed, "POST ") != 2 || !strings.Contains(listed, "/runs/filter") || !strings.Contains(listed, "/runs/count") {
		t.Errorf("inspect lists %s", listed)
	}
	for surface, said := range map[string]string{
		"validate":         mustExecute(t, "validate", "api.yaml").stderr,
		"call":             execute(t, "", "call", "api.yaml", "Runs.Filter", "--backend", url).Error.Message,
		"mcp":              mcpSession(t, []string{"api.yaml", "--backend", url, "--mode", "catalog", "--allow", "Runs.Search"}, `call_write_action {"action":"Runs.Filter"}`)[1].Content[0].Text,
		"mcp at its start": execute(t, "", "mcp", "api.yaml").stderr,
	} {
		if !strings.Contains(said, flag) {
			t.Errorf("%s does not name the flag: %s", surface, said)
		}
	}

	for _, args := range [][]string{{"api.yaml", flag}, {"graph.json", flag}, {"runs", "--config", "tangram-gen.yaml"}} {
		mustExecute(t, append(append([]string{"call"}, args...), "Runs.Filter", "--backend", url)...)
	}
	for _, args := range [][]string{{"Runs.Search"}, {"getRunToken"}, {"Runs.Count", "--effect", "Runs.Count=Irreversible"}} {
		if o := execute(t, "", append([]string{"call", "api.yaml", flag, "--backend", url}, args...)...); o.Error.Code != "policy_denied" {
			t.Errorf("%v: %s", args, o.stdout)
		}
	}
	if requests.Load() != 3 {
		t.Errorf("%d requests were sent", requests.Load())
	}
}
