package skill

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/agenttest"
)

func TestAgentVectors(t *testing.T) { runVectors(t, agenttest.NewVault(t)) }

func TestHiddenFields(t *testing.T) { runVectors(t, agenttest.NewHidingVault(t)) }

func runVectors(t *testing.T, vault *agenttest.Vault) {
	skills := map[bool]folder{}
	for _, reveal := range []bool{false, true} {
		f := write(t, vault.Graph, Options{Policy: vault.Policy(reveal), Backends: []string{vault.URL}, Files: vault.Folder})
		f.env = []string{"TANGRAM_VAULT_TOKEN=" + agenttest.Token}
		skills[reveal] = f
	}
	vault.Run(t, nil, func(v agenttest.Vector) agenttest.Outcome { return skills[v.Reveal].runVector(v) })
}

func TestScopedVectors(t *testing.T) {
	vault := agenttest.NewScopedVault(t)
	f := write(t, vault.Graph, Options{Policy: agenttest.ScopedPolicy(), Backends: []string{vault.URL}, Files: vault.Folder})
	f.env = []string{"TANGRAM_VAULT_TOKEN=" + agenttest.Token}
	vault.Run(t, nil, f.runVector)
}

func (f folder) runVector(v agenttest.Vector) agenttest.Outcome {
	args := []string{"call", v.Action, "--fields", strings.Join(v.Fields, ",")}
	if v.MaxItems > 0 {
		args = append(args, "--max-items", strconv.Itoa(v.MaxItems))
	}
	if v.SaveAs != "" {
		args = append(args, "--output", v.SaveAs)
	}
	return agenttest.ReadOutcome(f.run(string(v.Input), args...).text)
}

func TestStageVectors(t *testing.T) {
	f := write(t, agenttest.NewVault(t).Graph, Options{})
	var got []json.RawMessage
	if err := json.Unmarshal(f.python(string(agenttest.Stages), "-I", "-B", "testdata/stages.py", f.dir).Data["got"], &got); err != nil {
		t.Fatal(err)
	}
	agenttest.CheckStages(t, got)
}

func TestNoFileHoldsASecretsDefault(t *testing.T) {
	output, err := Generate(agenttest.NewVault(t).Graph, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range output.Files {
		if strings.Contains(string(file.Data), agenttest.Secret) {
			t.Errorf("%s holds it", file.Path)
		}
	}
}

func TestTheProxyIsHonoured(t *testing.T) {
	proxy := serve(t, "application/json", `{"name":"a"}`)
	// A runner that ignored the proxy would look the API's name up, which this turns into a failure.
	const offline = `import runpy, socket, sys
lookup = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **named: lookup(host, *rest, **named) if host == "127.0.0.1" else sys.exit(host)
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")`
	f := write(t, agenttest.NewVault(t).Graph, Options{Backends: []string{"http://vault.invalid"}})
	f.env = []string{"HTTP_PROXY=" + proxy.url, "NO_PROXY=elsewhere.invalid"}
	for _, flags := range [][]string{nil, {"--proxy"}} {
		f.python(`{"id":"h1"}`, append([]string{"-I", "-S", "-c", offline, f.path(entry), "call", "Hosts.Get"}, flags...)...).expect(t, 0, "")
		if got := proxy.take(); got != "GET http://vault.invalid/hosts/h1" {
			t.Errorf("%v: the proxy got %q", flags, got)
		}
	}
}
