package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

// A surface makes the calls to a connector's graph, named "api", with everything
// permitted and credentials from the environment. It returns each result as JSON.
type surface func(t *testing.T, graph, backend string, calls []vendorCall) []string

var surfaces = map[string]surface{
	"go":   viaGo,
	"call": viaCall,
	"mcp":  viaMCP,

	"python":     viaPython,
	"skill":      viaSkill,
	"typescript": viaTypeScript,
}

// A vendorCall's result is what vendor saw of it.
type vendorCall struct{ ref, input, want string }

var vendors = []struct {
	name  string
	env   map[string]string
	calls []vendorCall
}{
	{"payments", map[string]string{"APIKEY": "sk_1234", "REPORTKEY": "rk_1234", "PROJECT": "p&1", "ACCOUNT": "acct"}, []vendorCall{
		{"Charge.List", `{}`, "GET /v1/charges?limit=10 Basic c2tfMTIzNDo= acct"},
		{"Charge.Create", `{"amount":5,"metadata":{"k":"é v"}}`, "POST /v1/charges Basic c2tfMTIzNDo= acct map[amount:[5] metadata[k]:[é v]]"},
		{"Report.Get", `{"id":"r1"}`, "GET /v2/rk_1234/reports/r1?project=p%261&as=acct&alt=media Basic c2tfMTIzNDo= acct"},
	}},
	{"books", map[string]string{"TOKEN": "at_1234", "TENANT": "42"}, []vendorCall{
		{"Company.Get", `{}`, "GET /v3/company/42/info/42 Bearer at_1234"},
		{"Receipt.Upload", `{"metadata":{"FileName":"r.txt"},"content":"paid in full"}`, `POST /v3/company/42/upload Bearer at_1234 map[metadata:[{"FileName":"r.txt"}]] file paid in full`},
	}},
}

func vendor(w http.ResponseWriter, r *http.Request) {
	seen := []string{r.Method, r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("Pay-Account")}
	file, _, err := r.FormFile("content")
	if len(r.PostForm) > 0 {
		seen = append(seen, fmt.Sprint(r.PostForm))
	}
	if err == nil {
		content, _ := io.ReadAll(file)
		seen = append(seen, "file", string(content))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{"seen": strings.Join(strings.Fields(strings.Join(seen, " ")), " "), "icon": "for people"})
}

// connectorGraph builds a test package under the name "api".
func connectorGraph(t *testing.T, name string) string {
	graph := filepath.Join(t.TempDir(), "graph.json")
	mustExecute(t, "build", manifesttest.Named(t, name).Write(t), "--name", "api", "--output", graph)
	return graph
}

// Tangram's SDK refuses both of these connectors.
func TestConnectorsOnEverySurface(t *testing.T) {
	usePackages(t)
	backend, _ := countingServer(t, http.HandlerFunc(vendor))
	for _, v := range vendors {
		graph := connectorGraph(t, v.name)
		for name, call := range surfaces {
			t.Run(v.name+"/"+name, func(t *testing.T) {
				for name, value := range v.env {
					t.Setenv("TANGRAM_API_"+name, value)
				}
				results := call(t, graph, backend, v.calls)
				for i, c := range v.calls {
					var got struct{ Seen string }
					if name == "mcp" || name == "skill" { // an agent does not see its credential echoed
						c.want = strings.ReplaceAll(c.want, "c2tfMTIzNDo=", "[redacted]")
					}
					if err := json.Unmarshal([]byte(results[i]), &got); err != nil || got.Seen != c.want {
						t.Errorf("%s gave %s, want %s", c.ref, results[i], c.want)
					}
				}
			})
		}
	}
}

func viaCall(t *testing.T, graph, backend string, calls []vendorCall) (results []string) {
	for _, c := range calls {
		result, _ := json.Marshal(mustExecute(t, "call", graph, c.ref, "--input-json", c.input, "--permit", "*", "--backend", backend).Data["result"])
		results = append(results, string(result))
	}
	return results
}

func viaMCP(t *testing.T, graph, backend string, calls []vendorCall) (results []string) {
	return mcpResults(t, []string{graph, "--backend", backend}, calls)
}

func mcpResults(t *testing.T, args []string, calls []vendorCall) (results []string) {
	var requests []string
	for _, c := range calls {
		requests = append(requests, fmt.Sprintf(`call_write_action {"action":%q,"input":%s}`, c.ref, c.input))
	}
	for _, answer := range mcpSession(t, append(args, "--mode", "catalog", "--permit", "*"), requests...)[1:] {
		content := struct{ Result json.RawMessage }{json.RawMessage(answer.Content[0].Text)}
		_ = json.Unmarshal([]byte(answer.Content[0].Text), &content) // a failure is shown as it is
		results = append(results, string(content.Result))
	}
	return results
}

func viaGo(t *testing.T, graph, backend string, calls []vendorCall) []string {
	testenv.NotQuick(t, "it compiles a client")
	dir := t.TempDir()
	mustExecute(t, "generate", graph, "--go", dir, "--go-module", "api", "--runtime", "import", "--permit", "*")
	main := `package main
import ("api"; "context"; "fmt"; "os"; "github.com/tangram-gen/tangram-gen/runtime/tangram")
func main() {
	client := api.NewClient(tangram.WithBaseURL(os.Args[1]), tangram.WithEnvCredentials())
	for args := os.Args[2:]; len(args) > 0; args = args[2:] {
		result, err := client.Call(context.Background(), args[0], []byte(args[1]))
		if err != nil { panic(err) }
		fmt.Printf("%s", result.Body)
	}
}`
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "try"), 0o750), os.WriteFile(filepath.Join(dir, "try", "main.go"), []byte(main), 0o600)); err != nil {
		t.Fatal(err)
	}
	env := []string{"GOFLAGS=", "GOWORK=" + filepath.Join(dir, "go.work")}
	testenv.Run(t, dir, env, "go", "work", "init", ".", testenv.Root(t))
	args := []string{"run", "./try", backend}
	for _, c := range calls {
		args = append(args, c.ref, c.input)
	}
	return strings.Split(testenv.Run(t, dir, env, "go", args...), "\n")
}

// viaTypeScript calls the resources' own functions, each of which must bring the connector's code along.
func viaTypeScript(t *testing.T, graph, backend string, calls []vendorCall) []string {
	testenv.NotQuick(t, "it compiles a client")
	dir := t.TempDir()
	mustExecute(t, "generate", graph, "--typescript", dir, "--permit", "*")
	testenv.Run(t, dir, nil, testenv.Tool(t, "tsc"), "-p", ".")
	const main = `import { createCore } from "./dist/core.js";
const [baseUrl, ...args] = process.argv.slice(1);
const core = createCore({ baseUrl, env: process.env });
while (args.length > 0) {
  const [resource, method] = args.shift().toLowerCase().split(".");
  const functions = await import("./dist/" + resource + ".js");
  const result = await functions[method](core, JSON.parse(args.shift()));
  console.log(typeof result === "string" ? result.trim() : JSON.stringify(result));
}`
	args := []string{"--input-type=module", "--eval", main, backend}
	for _, c := range calls {
		args = append(args, c.ref, c.input)
	}
	return strings.Split(testenv.Run(t, dir, nil, testenv.Tool(t, "node"), args...), "\n")
}

func TestAConnectorSaysWhatToSetAndShowsNoSecret(t *testing.T) {
	usePackages(t)
	backend, requests := countingServer(t, http.HandlerFunc(vendor))
	call := []string{"call", connectorGraph(t, "payments"), "Report.Get", "--input-json", `{"id":"r"}`, "--endpoint", backend}
	missing, listed := execute(t, "", call...), mustExecute(t, "inspect", call[1]).stdout
	for _, name := range []string{"APIKEY", "REPORTKEY", "PROJECT"} {
		name = "TANGRAM_API_" + name
		if missing.Error.Code != "unsupported_requirement" || !strings.Contains(missing.stdout, name) || !strings.Contains(listed, name) || requests.Load() > 0 {
			t.Errorf("%s is not named in %s and in %s", name, missing.stdout, listed)
		}
		t.Setenv(name, "value-of-"+name)
	}
	echo, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		vendor(w, r)
	}))
	for _, flags := range [][]string{{"--dry-run"}, {"--endpoint", echo, "--error-bodies", "show", "--trace"}} {
		o := execute(t, "", append(call, flags...)...)
		if shown := o.stdout + o.stderr; !strings.Contains(shown, "/v2/[redacted]/reports") || !strings.Contains(shown, "Basic [redacted]") || strings.Contains(shown, "KEY") {
			t.Errorf("%v shows %s", flags, shown)
		}
	}
}
