package servers

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A pinnedAgent has two ways to one surface, both under the same policy.
type pinnedAgent struct {
	work sender                                        // as an agent calls it
	try  func(t *testing.T, r request) (answer []byte) // quickly, with all that comes back
}

// pinnedSurfaces start a surface with the administrator's token, under the flags of a policy.
var pinnedSurfaces = map[string]func(w *workspace, t *testing.T, token string, policy []string) pinnedAgent{
	"skill": (*workspace).pinnedSkill, "mcp": (*workspace).pinnedMCP, "gateway": (*workspace).pinnedGateway,
}

func (w *workspace) pinnedSkill(t *testing.T, token string, policy []string) pinnedAgent {
	const folder = "skills/" + apiName
	w.run(t, nil, append(w.tangramGen("generate", "--skill", folder, "--skill-files", "files"), policy...)...)
	runner := w.command(t, withToken(token), python(t), "-S", testdata(t, "shared/skill_calls.py"), folder)
	stdin, err := runner.StdinPipe()
	must(t, err)
	stdout, err := runner.StdoutPipe()
	must(t, err)
	runner.Stderr = os.Stderr
	must(t, runner.Start())
	t.Cleanup(func() { _ = runner.Wait() }) // the test's context has ended it
	answers := bufio.NewReader(stdout)
	return pinnedAgent{
		work: func(t *testing.T, r request) reply {
			return w.sendByCommand(t, withToken(token), r, []string{python(t), "-S", folder + "/scripts/tangram_agent.py", "call", r.ref, "--max-bytes", "0"})
		},
		try: func(t *testing.T, r request) []byte {
			args := []string{"call", r.ref, "--backend", w.server.url, "--max-bytes", "0", "--input-json", string(encode(t, r.input))}
			_, err := fmt.Fprintf(stdin, "%s\n", encode(t, args))
			must(t, err)
			answer, err := answers.ReadBytes('\n')
			must(t, err)
			return answer
		},
	}
}

func (w *workspace) pinnedMCP(t *testing.T, token string, policy []string) pinnedAgent {
	args := w.tangramGen("mcp", "--backend", w.server.url, "--mode", "catalog", "--files", "files", "--max-rate", "0", "--max-result-bytes", "10000000")
	session := connectMCP(t, &mcp.CommandTransport{Command: w.command(t, withToken(token), append(args, policy...)...)})
	return pinnedAgent{
		work: func(t *testing.T, r request) reply { return sendByMCP(t, session, r) },
		try: func(t *testing.T, r request) []byte {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "call_write_action", Arguments: object{"action": r.ref, "input": r.input}})
			must(t, err)
			return []byte(result.Content[0].(*mcp.TextContent).Text)
		},
	}
}

// pinnedGateway works through /mcp, and tries through /v1/invoke.
func (w *workspace) pinnedGateway(t *testing.T, token string, policy []string) pinnedAgent {
	return w.gateway(t, "token="+token, policy)
}

// gateway starts one whose connection has the credential, which is SCHEME=VALUE.
func (w *workspace) gateway(t *testing.T, credential string, policy []string) pinnedAgent {
	scheme, secret, _ := strings.Cut(credential, "=")
	gateway := program{path: w.path("tangram-gateway"), dir: w.dir, env: []string{"TANGRAM_HOME=" + w.path("home"), "SECRET=" + secret}}
	testenv.Run(t, testenv.Root(t), nil, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", gateway.path, "./cmd/tangram-gateway")
	gateway.run(t, slices.Concat([]string{"connection", "add", apiName}, w.source(), []string{"--backend", w.server.url, "--secret", scheme + "=env:SECRET"})...)
	gateway.run(t, slices.Concat([]string{"grant", "add", "agent", "--connection", apiName, "--files", "files"}, policy)...)
	issued := decode(t, w.run(t, gateway.env, gateway.path, "token", "agent", "--ttl", "1h"))
	address, _ := freeAddress(t)
	gateway.serve(t, "http://"+address+"/healthz", "serve", "--listen", address)

	front := &server{url: "http://" + address, auth: fmt.Sprint("Bearer ", at(issued, "data", "token"))}
	session := connectMCP(t, &mcp.StreamableClientTransport{Endpoint: front.url + "/mcp", HTTPClient: &http.Client{Transport: authorized(front.auth)}})
	return pinnedAgent{
		work: func(t *testing.T, r request) reply { return sendByMCP(t, session, r) },
		try: func(t *testing.T, r request) []byte {
			return front.plain(t, "").try(http.MethodPost, "/v1/invoke", object{"action": r.ref, "input": r.input}).body
		},
	}
}

func connectMCP(t *testing.T, transport mcp.Transport) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// authorized is a transport that sends an Authorization header.
type authorized string

func (a authorized) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", string(a))
	return http.DefaultTransport.RoundTrip(r)
}
