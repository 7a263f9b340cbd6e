package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

type mcpResult struct {
	Tools   []map[string]any
	Content []struct{ Text string }
}

// mcpSession lists the tools, then makes each call, written as "TOOL ARGUMENTS". It returns the results in that order.
func mcpSession(t *testing.T, args []string, calls ...string) []mcpResult {
	t.Helper()
	const request = `{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s"_meta":` +
		`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}` + "\n"
	input := fmt.Sprintf(request, 0, "tools/list", "")
	for i, call := range calls {
		tool, arguments, _ := strings.Cut(call, " ")
		input += fmt.Sprintf(request, i+1, "tools/call", fmt.Sprintf(`"name":%q,"arguments":%s,`, tool, arguments))
	}
	var stdout, stderr bytes.Buffer
	if status := run(t.Context(), append([]string{"mcp"}, args...), strings.NewReader(input), &stdout, &stderr); status != 0 {
		t.Fatalf("%v: exit %d: %s", args, status, &stderr)
	}
	results := make([]mcpResult, 1+len(calls))
	for line := range strings.Lines(stdout.String()) {
		var message struct {
			ID     int
			Result *mcpResult
		}
		if err := json.Unmarshal([]byte(line), &message); err != nil || message.Result == nil {
			t.Fatalf("%v printed %s", args, line)
		}
		results[message.ID] = *message.Result
	}
	return results
}

func mcpToolNames(t *testing.T, args ...string) string {
	t.Helper()
	var names []string
	for _, tool := range mcpSession(t, args)[0].Tools {
		names = append(names, tool["name"].(string))
	}
	return strings.Join(names, " ")
}

func wantMCPRefusal(t *testing.T, reason string, args ...string) {
	t.Helper()
	if o := execute(t, "", append([]string{"mcp"}, args...)...); o.status == 0 || o.stdout != "" || !strings.Contains(o.stderr, reason) {
		t.Errorf("%v: exit %d, want a refusal with %q on standard error alone\n%s%s", args, o.status, reason, o.stdout, o.stderr)
	}
}

func generateMCPFolder(t *testing.T, source string, flags ...string) string {
	dir := filepath.Join(t.TempDir(), "mcp")
	mustExecute(t, append([]string{"generate", source, "--mcp", dir}, flags...)...)
	return dir
}

func TestMCPFolderListsWhatItStores(t *testing.T) {
	dir := generateMCPFolder(t, libraryDocument(t), "--allow", "*")
	files := folderContents(t, dir)
	if !maps.Equal(files, folderContents(t, generateMCPFolder(t, libraryDocument(t), "--allow", "*"))) {
		t.Error("the output depends on its folder")
	}
	var stored mcpResult
	if err := json.Unmarshal([]byte(files["tools.json"]), &stored); err != nil {
		t.Fatal(err)
	}
	slices.Reverse(stored.Tools) // a server sorts by name
	for _, args := range [][]string{{dir}, {libraryDocument(t), "--allow", "*"}} {
		if listed := mcpSession(t, args)[0]; len(listed.Tools) != 2 || !reflect.DeepEqual(listed, stored) {
			t.Errorf("%v lists %v, want %v", args, listed, stored)
		}
	}
	if strings.Contains(files["policy.json"], "*") || !strings.Contains(files["policy.json"], `"path":"/books/{id}/borrow"`) {
		t.Error(files["policy.json"])
	}
}

func TestMCPFolderMustMatchItsLock(t *testing.T) {
	dir := generateMCPFolder(t, libraryDocument(t))
	for name, text := range folderContents(t, dir) {
		path := filepath.Join(dir, name)
		write := func(text string) {
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		write(text + "x")
		wantMCPRefusal(t, name, dir)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		wantMCPRefusal(t, "capability_graph_stale", dir)
		write(strings.ReplaceAll(text, "\n", "\r\n")) // as git may check it out
	}
	if got := mcpToolNames(t, dir); got != "books_list" {
		t.Error(got)
	}
}

func TestFlagsNeverWidenAnMCPFolder(t *testing.T) {
	readOnly, asking := generateMCPFolder(t, libraryDocument(t)), generateMCPFolder(t, libraryDocument(t), "--allow", "*")
	wantMCPRefusal(t, "would widen", readOnly, "--allow", "*")
	wantMCPRefusal(t, "would widen", asking, "--confirmed", "Books.Borrow")
	wantMCPRefusal(t, "would widen", readOnly, "other="+libraryDocument(t), "--permit", "Books.Borrow")
	wantMCPRefusal(t, "cannot change", readOnly, "--effect", "*=Stateless")
	if got := mcpToolNames(t, asking, "--deny", "Books.List", "--allow", "Books.Borrow"); got != "books_borrow" {
		t.Error(got)
	}
	backend, requests := countingServer(t, server.New())
	for dir, code := range map[string]string{readOnly: "policy_denied", asking: "confirmation_required"} {
		results := mcpSession(t, []string{dir, "--mode", "catalog", "--backend", backend}, `call_write_action {"action":"Books.Borrow","input":{"id":"b1","days":1}}`)
		if got := results[1].Content[0].Text; !strings.Contains(got, code) || requests.Load() != 0 {
			t.Errorf("got %s, want %s", got, code)
		}
	}
}

func TestMCPRefusesBadArguments(t *testing.T) {
	doc := libraryDocument(t)
	for reason, args := range map[string][]string{
		"SOURCE is missing":       {},
		"carries the protocol":    {"-"},
		"tools, catalog or auto":  {doc, "--mode", "all", "--json"},
		"two sources are named":   {doc, doc},
		"one of a, b":             {"a=" + doc, "b=" + doc, "--backend", "http://127.0.0.1"},
		"every source":            {"a=" + doc, "b=" + doc, "--header", "A: b"},
		"which source":            {"a=" + doc, "b=" + doc, "--include", "Books.List"},
		"matches no action":       {"a=" + doc, "b=" + doc, "--deny", "c:*"},
		"the base URL":            {doc, "--backend", "nowhere"},
		"set " + mcpTokenEnv:      {doc, "--http", ":0"},
		"a scheme and a host":     {doc, "--http", "127.0.0.1:0", "--allow-origin", "*"},
		"--max-result-bytes is a": {doc, "--max-result-bytes", "10"},
	} {
		wantMCPRefusal(t, reason, args...)
	}
	t.Setenv(mcpTokenEnv, "")
	wantMCPRefusal(t, "is empty", doc, "--http", "127.0.0.1:0")
}

func TestMCPKeepsSourcesApart(t *testing.T) {
	doc := libraryDocument(t)
	backend, _ := countingServer(t, server.New())
	t.Setenv("TANGRAM_A_TOKEN", server.Card)
	args := []string{"a=" + doc, "b=" + generateMCPFolder(t, doc), "c=" + doc, "--mode", "tools", "--allow", "a:*", "--allow", "c:*",
		"--include", "c:Books.Borrow", "--backend", "a=" + backend, "--backend", "b=" + backend}
	if got := mcpToolNames(t, args...); got != "a_books_borrow a_books_list b_books_list c_books_borrow" {
		t.Error(got)
	}
	results := mcpSession(t, args, "a_books_list {}", "b_books_list {}")
	if a, b := results[1].Content[0].Text, results[2].Content[0].Text; !strings.Contains(a, "Moby") || !strings.Contains(b, `"status":401`) {
		t.Errorf("got %s and %s", a, b)
	}
}

func TestMCPServesGitHubAndStripe(t *testing.T) {
	backend, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), " ", strings.ReplaceAll(string(body), `"`, ""))
	}))
	t.Setenv("TANGRAM_API_TOKEN", "key")
	for _, c := range []struct{ document, query, ref, input, sent string }{
		{"github", "close a pull request", "Pulls.Update", `{"owner":"o","repo":"r","pull_number":7,"state":"closed"}`, "PATCH /repos/o/r/pulls/7 Bearer key {state:closed}"},
		{"stripe.com.json", "create a customer", "Customers.Create", `{"metadata":{"a":"b"}}`, "POST /v1/customers Bearer key metadata%5Ba%5D=b"},
	} {
		dir := generateMCPFolder(t, testenv.Document(t, c.document), "--name", "api", "--permit", c.ref)
		results := mcpSession(t, []string{dir, "--backend", backend}, fmt.Sprintf(`search_actions {"query":%q,"limit":5}`, c.query),
			fmt.Sprintf(`describe_action {"action":%q}`, c.ref), fmt.Sprintf(`call_write_action {"action":%q,"input":%s}`, c.ref, c.input))
		for i, want := range []string{`"` + c.ref + `"`, `"decision":"allow"`, c.sent} {
			if got := results[i+1].Content[0].Text; !strings.Contains(got, want) || len(results[0].Tools) != 4 {
				t.Errorf("%s: no %s in %s", c.document, want, got)
			}
		}
	}
}

func mcpManualBlocks(t *testing.T, language string) (blocks []string) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "guides", "mcp.md"))
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(page, -1) {
		blocks = append(blocks, string(match[1]))
	}
	if len(blocks) < 2 {
		t.Fatalf("%d %s examples: %v", len(blocks), language, err)
	}
	return blocks
}

func TestMCPManual(t *testing.T) {
	backend, _ := countingServer(t, server.New())
	t.Setenv("TANGRAM_LIBRARY_TOKEN", server.Card)
	t.Chdir(t.TempDir())
	local := strings.NewReplacer("openapi.yaml", libraryDocument(t), "http://127.0.0.1:8080", backend, "'", "")
	for line := range strings.Lines(strings.Join(mcpManualBlocks(t, "sh"), "")) {
		args := strings.Fields(line)[1:]
		for i, arg := range args {
			args[i] = local.Replace(arg)
		}
		switch address := slices.Index(args, "--http"); {
		case args[0] != "mcp":
			mustExecute(t, args...)
		case address >= 0:
			serveMCP(t, args[1:address]...)
		case mcpToolNames(t, args[1:]...) == "":
			t.Errorf("%s offers no tool", line)
		}
	}
	for _, exchange := range strings.Split("\n"+mcpManualBlocks(t, "text")[0], "\n> ")[1:] {
		call, want, _ := strings.Cut(strings.TrimSpace(exchange), "\n")
		if got := mcpSession(t, []string{libraryDocument(t), "--mode", "catalog", "--backend", backend}, call)[1].Content[0].Text; got != want {
			t.Errorf("%s gives\n%s", call, got)
		}
	}
}
