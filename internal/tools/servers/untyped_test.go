package servers

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A workspace is a user's folder: the document, what is generated from it, and files to upload.
type workspace struct {
	dir    string
	server *server
}

func newWorkspace(t *testing.T, s *server) *workspace {
	w := &workspace{dir: t.TempDir(), server: s}
	writeFile(t, w.path("openapi"), s.document)
	writeFile(t, w.path("overlay.yaml"), []byte(s.overlay))
	must(t, os.Mkdir(w.path("files"), 0o755))
	return w
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

// command returns a command that runs in the workspace, and keeps its state there.
func (w *workspace) command(t *testing.T, env []string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir, command.Env = w.dir, slices.Concat(os.Environ(), []string{"TANGRAM_HOME=" + w.path("home")}, env)
	return command
}

// tangramGen returns the arguments that run one of its commands on the document.
func (w *workspace) tangramGen(command string, args ...string) []string {
	return slices.Concat([]string{generator, command}, w.source(), []string{"--name", apiName}, args)
}

func (w *workspace) source() []string {
	if w.server.overlay == "" {
		return []string{"openapi"}
	}
	return []string{"openapi", "--overlay", "overlay.yaml"}
}

func (w *workspace) run(t *testing.T, env []string, args ...string) []byte {
	t.Helper()
	return []byte(testenv.Run(t, w.dir, env, args[0], args[1:]...))
}

// A request is one call, in terms that call, MCP and a skill share.
type request struct {
	ref      string
	input    object
	maxItems int
	field    string   // the only one that an agent asks for
	whole    bool     // lifts the limit on the size of an agent's result
	download bool     // the result is the body's bytes
	flags    []string // for call alone
}

type reply struct {
	Result    any
	Encoding  string
	More      bool
	Truncated any
	StoppedBy *struct{ Message failure }
	Error     *struct{ Message failure }
}

// seen is the result, or a failure if that is not whole.
func (r reply) seen() any {
	switch {
	case r.Error != nil:
		return r.Error.Message
	case r.StoppedBy != nil:
		return r.StoppedBy.Message
	case r.Truncated != nil:
		return failure("the result was cut: " + brief(r.Truncated))
	}
	return r.Result
}

type sender func(*testing.T, request) reply

func (w *workspace) surface(t *testing.T, name string, credentials []string) sender {
	switch name {
	case "mcp":
		return w.mcp(t, credentials)
	case "skill":
		return w.skill(t, credentials)
	case "gateway":
		return w.gateway(t, credentials[0], []string{"--permit", "*"}).work
	}
	return w.call(credentials)
}

func (w *workspace) call(credentials []string) sender {
	return func(t *testing.T, r request) reply {
		args := w.tangramGen("call", r.ref, "--allow-mutation", "--confirm", "--files", "files")
		return w.sendByCommand(t, credentials, r, append(args, r.flags...))
	}
}

func (w *workspace) skill(t *testing.T, credentials []string) sender {
	w.run(t, nil, w.tangramGen("generate", "--skill", "skills/"+apiName, "--permit", "*", "--skill-files", "files", "--skill-backend", w.server.url)...)
	return func(t *testing.T, r request) reply {
		args := []string{python(t), "-S", "skills/" + apiName + "/scripts/tangram_agent.py", "call", r.ref}
		if r.field != "" {
			args = append(args, "--fields", r.field)
		}
		if r.whole {
			args = append(args, "--max-bytes", "0")
		}
		return w.sendByCommand(t, credentials, r, args)
	}
}

// sendByCommand adds the flags that call and a skill share, and reads their envelope.
func (w *workspace) sendByCommand(t *testing.T, credentials []string, r request, args []string) reply {
	t.Helper()
	args = append(args, "--backend", w.server.url, "--input-json", string(encode(t, with(r.input, nil))))
	if r.maxItems > 0 {
		args = append(args, "--max-items", strconv.Itoa(r.maxItems))
	}
	file := rand.Text()
	if r.download {
		args = append(args, "--output", file)
	}
	var stderr bytes.Buffer
	command := w.command(t, credentials, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if len(output) == 0 {
		t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	var envelope struct {
		Data  reply
		Error *struct{ Message failure }
	}
	decodeInto(t, output, &envelope)
	if (err != nil) != (envelope.Error != nil) {
		t.Errorf("the exit status (%v) contradicts the envelope: %.400s", err, output)
	}
	envelope.Data.Error = envelope.Error
	if r.download && err == nil {
		envelope.Data.Result = readFile(t, w.path("files/"+file))
	}
	return envelope.Data
}

func (w *workspace) mcp(t *testing.T, credentials []string) sender {
	connect := func(flags ...string) *mcp.ClientSession {
		args := w.tangramGen("mcp", "--backend", w.server.url, "--permit", "*", "--mode", "catalog", "--files", "files")
		transport := &mcp.CommandTransport{Command: w.command(t, credentials, append(args, flags...)...)}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil).Connect(t.Context(), transport, nil)
		must(t, err)
		t.Cleanup(func() { _ = session.Close() })
		return session
	}
	sessions := map[bool]*mcp.ClientSession{false: connect(), true: connect("--max-result-bytes", "10000000")}
	return func(t *testing.T, r request) reply { return sendByMCP(t, sessions[r.whole], r) }
}

func sendByMCP(t *testing.T, session *mcp.ClientSession, r request) (answer reply) {
	t.Helper()
	arguments := object{"action": r.ref, "input": with(r.input, nil)}
	if r.maxItems > 0 {
		arguments["max_items"] = r.maxItems
	}
	if r.field != "" {
		arguments["result_fields"] = []string{r.field}
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "call_write_action", Arguments: arguments})
	must(t, err)
	decodeInto(t, []byte(result.Content[0].(*mcp.TextContent).Text), &answer)
	if text, ok := answer.Result.(string); ok && r.download {
		answer.Result = []byte(text)
		if answer.Encoding == "base64" {
			answer.Result, err = base64.StdEncoding.DecodeString(text)
			must(t, err)
		}
	}
	return answer
}

// A user does jobs through call, MCP or a skill.
type user struct {
	t         *testing.T
	name      string // the surface
	send      sender
	workspace *workspace
}

// try returns the result of a call, or its failure.
func (u *user) try(ref string, input object) any {
	u.t.Helper()
	return u.send(u.t, request{ref: ref, input: input}).seen()
}

// do ends the test unless the request succeeds.
func (u *user) do(r request) reply {
	u.t.Helper()
	answer := u.send(u.t, r)
	if message, failed := answer.seen().(failure); failed {
		u.t.Fatalf("%s failed: %s", r.ref, message)
	}
	return answer
}

func (u *user) call(ref string, input object) any {
	u.t.Helper()
	return u.do(request{ref: ref, input: input}).Result
}

// walk returns one field of every item of a list or a stream, which must say that there are no more.
func (u *user) walk(ref string, input object, field string) any {
	u.t.Helper()
	answer := u.do(request{ref: ref, input: input, maxItems: 1000, field: field})
	if answer.More {
		u.t.Errorf("%s says that there is more after the last item", ref)
	}
	return pluck(answer.Result, field)
}

func (u *user) download(ref string, input object) any {
	u.t.Helper()
	return u.do(request{ref: ref, input: input, download: true}).Result
}

// saysMore is the job of getting the first page of a longer list.
func saysMore(ref string, input object) job {
	return job{
		name:  "first page of " + ref,
		only:  untyped,
		do:    func(u *user) any { return u.do(request{ref: ref, input: input, whole: true}).More },
		check: func(h *plain, saw any) { h.same(saw, true) },
	}
}

// withBasicAuth signs in to a server whose document declares no scheme.
func withBasicAuth(*user) []string {
	return []string{"TANGRAM_API_USERNAME=" + username, "TANGRAM_API_PASSWORD=" + password}
}

func withToken(token any) []string {
	text, _ := token.(string)
	return []string{"TANGRAM_API_TOKEN=" + text}
}
