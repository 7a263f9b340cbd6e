package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func pinnedPython(t *testing.T) string {
	return filepath.Join(filepath.Dir(testenv.Tool(t, "mypy")), "python")
}

func viaPython(t *testing.T, graph, backend string, calls []vendorCall) []string {
	dir := t.TempDir()
	mustExecute(t, "generate", graph, "--python", dir, "--permit", "*")
	args := []string{"-c", `import json, sys, api
with api.Client(base_url=sys.argv[1], env_credentials=True) as client:
    for ref, given in zip(sys.argv[2::2], sys.argv[3::2]):
        print(json.dumps(client.call(ref, given)))`, backend}
	for _, c := range calls {
		args = append(args, c.ref, c.input)
	}
	return strings.Split(testenv.Run(t, dir, nil, pinnedPython(t), args...), "\n")
}

func viaSkill(t *testing.T, graph, backend string, calls []vendorCall) (results []string) {
	dir := filepath.Join(t.TempDir(), "api")
	mustExecute(t, "generate", graph, "--skill", dir, "--permit", "*")
	for _, c := range calls {
		var envelope struct {
			Data struct{ Result json.RawMessage }
		}
		printed := testenv.Run(t, dir, nil, pinnedPython(t), "-I", "-S", "scripts/tangram_agent.py", "call", c.ref, "--input-json", c.input, "--backend", backend)
		if err := json.Unmarshal([]byte(printed), &envelope); err != nil || c.ref == "Company.Get" && strings.Contains(printed, "icon") {
			t.Errorf("%s is not the agent view: %v", printed, err)
		}
		results = append(results, string(envelope.Data.Result))
	}
	return results
}

func TestAConnectorsVariablesAreListed(t *testing.T) {
	usePackages(t)
	dir := t.TempDir()
	mustExecute(t, "generate", connectorGraph(t, "books"), "--python", dir, "--skill", filepath.Join(dir, "api-skill"))
	for _, page := range []string{"README.md", "api-skill/SKILL.md"} {
		text, err := os.ReadFile(filepath.Join(dir, page))
		if !strings.Contains(string(text), "`TANGRAM_API_TOKEN`") || !strings.Contains(string(text), "`TANGRAM_API_TENANT`") {
			t.Errorf("%s: %v\n%s", page, err, text)
		}
	}
}
