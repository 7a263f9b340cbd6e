package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const rehearsedForge = `openapi: 3.1.0
info: {title: Forge, version: "1"}
servers: [{url: "SERVER"}]
security: [{key: []}]
components:
  securitySchemes: {key: {type: http, scheme: bearer}}
x-parts:
  - &repo {name: repo, in: path, required: true, schema: {type: string}}
  - &id {name: id, in: path, required: true, schema: {type: integer}}
  - &ok {"200": {description: OK}}
  - &named {content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
paths:
  /me:
    get:
      operationId: getMe
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, properties: {name: {type: string}, last: {type: integer}, url: {type: string}}}, example: {name: site, last: 1, url: "/x/from%20url"}}}}
  /search:
    get: {operationId: search, parameters: [{name: repo, in: query, schema: {type: string}}, {name: page, in: query, schema: {type: integer}}], responses: *ok}
  /notes:
    post: {operationId: note, requestBody: *named, responses: *ok}
  /repos/{repo}/labels/{id}:
    get: {operationId: getLabel, parameters: [*repo, *id], responses: *ok}
    delete: {operationId: deleteLabel, parameters: [*repo, *id], responses: *ok}
  /repos/{repo}/milestones/{id}:
    get: {operationId: getMilestone, parameters: [*repo, *id], responses: *ok}
  /teams/{name}:
    put: {operationId: putTeam, parameters: [{name: name, in: path, required: true, schema: {type: string}}], requestBody: *named, responses: *ok}
  /users/all:
    get: {operationId: allUsers, responses: *ok}
  /users/{user}:
    get: {operationId: getUser, parameters: [{name: user, in: path, required: true, schema: {type: string}}], responses: *ok}
  /uploads:
    get: {operationId: listUploads, servers: [{url: "SERVER/elsewhere"}], responses: *ok}
`

// inForge moves to a folder with forge.yaml, and counts the requests to the server that it names.
func inForge(t *testing.T) (requests func() int32) {
	scripttest.OnPath(t)
	url, count := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"name": "real", "last": 77, "url": "/x/other"}`))
	}))
	t.Chdir(filepath.Dir(tempFile(t, "forge.yaml", strings.ReplaceAll(rehearsedForge, "SERVER", url))))
	t.Setenv("TANGRAM_HOME", t.TempDir())
	return count.Load
}

// callShorthand goes on after a 404, since the mock starts empty.
const callShorthand = `const c = (ref, input) => api.call(ref, input ?? {}).catch(e => { if (e.status !== 404) throw e });`

// rehearse returns the policy as JSON, once the script has passed under it against the document's server.
func rehearse(t *testing.T, code, file string) string {
	t.Helper()
	for _, flag := range []string{"--rehearse", "--policy"} {
		if o := execute(t, callShorthand+code, "script", "forge.yaml", "-", flag, file); o.status != 0 {
			text, _ := os.ReadFile(file)
			t.Fatalf("%s\nwith %s: %s%s\n%s", code, flag, o.stdout, o.stderr, text)
		}
	}
	return policyIn(t, file)
}

func policyIn(t *testing.T, file string) string {
	t.Helper()
	data, _ := tree.ReadFile(file)
	parsed, findings := tree.Parse(file, data)
	if parsed == nil {
		t.Fatal(findings.Err())
	}
	return string(parsed.Root.JSON())
}

func TestARehearsalPinsWhatTheCallerChose(t *testing.T) {
	inForge(t)
	for _, test := range []struct{ name, code, has, lacks string }{
		{"nothing", ``, `"only":[]}`, "pin"},
		{"constants", `await c("getLabel", {repo: "007", id: 5}); await c("getMe")`, `"pin":{"id":"5","repo":"007"},"unpinned":[`, "allow"},
		{"varied", `for (const id of [5, 6]) await c("deleteLabel", {repo: "a", id})`, `"pin":{"repo":"a"}`, "rules"},
		{"supplied", `await c("getUser", {user: (await c("getMe")).name})`, "an answer supplied it", `"pin"`},
		{"cut from an address", `await c("getUser", {user: decodeURIComponent((await c("getMe")).url.slice(3))})`, "an answer supplied it", `"pin"`},
		{"echoed", `await c("note", {name: "site"}); await c("getMe"); await c("getUser", {user: "site"})`, `"pin":{"user":"site"}`, "x-open"},
		{"a page is no id", `await c("search", {repo: "a", page: 1}); await c("getLabel", {repo: "a", id: (await c("getMe")).last})`, `"pin":{"repo":"a"}`, "rules"},
		{"one name, two places", `await c("getLabel", {repo: "a", id: 5}); await c("getMilestone", {repo: "a", id: 6})`, `{"id":{"const":6}}`, `"id":"`},
		{"one place, two actions", `await c("getLabel", {repo: "a", id: 5}); await c("deleteLabel", {repo: "a", id: 6})`, "it varied", "rules"},
		{"a filter that a pin would fill", `await c("getLabel", {repo: "a", id: 5}); await c("search")`, `{"repo":{"const":"a"}}`, `"repo":"a"`},
		{"renamed", `await c("putTeam", {path_name: "a", body_name: "b"})`, "it varied", `"pin"`},
		{"another's path", `await c("getUser", {user: "all"})`, `"pin":{"user":"all"}`, "x-open"},
		{"text stays text", `await c("getUser", {user: "a: b #c \"é\" sha256-0000000000000000"})`, `"pin":{"user":"a: b #c`, "x-open"},
		{"unreadable", `await c("getUser", {user: "a\u202eb"})`, "not plain text", `"pin"`},
		{"invalid", `try { await c("getLabel", {}) } catch {}`, `"only":[]}`, "pin"},
	} {
		for _, file := range []string{"policy.yaml", "policy.json"} {
			if got := rehearse(t, test.code, file); !strings.Contains(got, test.has) || strings.Contains(got, test.lacks) {
				t.Errorf("%s: got %s, want %s without %s", test.name, got, test.has, test.lacks)
			}
		}
	}
}

func TestAnyRunPassesUnderItsPolicy(t *testing.T) {
	inForge(t)
	random := rand.New(rand.NewPCG(22, 3))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 15 {
		code := `const me = await c("getMe");`
		for range 1 + random.IntN(5) {
			code += strings.NewReplacer("TEXT", pick(`"a"`, `"a"`, `"all"`, `"b"`, "me.name"), "NUMBER", pick("5", "5", "6", "me.last")).Replace(pick(
				`await c("getLabel", {repo: TEXT, id: NUMBER});`, `await c("deleteLabel", {repo: TEXT, id: NUMBER});`, `await c("getMilestone", {repo: TEXT, id: NUMBER});`,
				`await c("search", {repo: TEXT});`, `await c("search");`, `await c("putTeam", {path_name: TEXT, body_name: "a"});`, `await c("note", {name: TEXT});`, `await c("getUser", {user: TEXT});`,
			))
		}
		rehearse(t, code, "policy.yaml")
	}
}

func TestARehearsalReachesNothingReal(t *testing.T) {
	requests := inForge(t)
	t.Setenv("TANGRAM_FORGE_TOKEN__FROM", "exec:touch ran")
	home := os.Getenv("TANGRAM_HOME")
	args := []string{"forge.yaml", "--rehearse", "policy.yaml", "--connected", "--deny", "*", "--mode", "code"}
	code := callShorthand + `await c("listUploads"); await c("deleteLabel", {repo: "a", id: 5})`
	for _, result := range mcpSession(t, args, fmt.Sprintf(`run_script {"code":%q,"plan":true}`, code), `run_script {"code":"await api.call('note', {})"}`)[1:] {
		if strings.Contains(result.Content[0].Text, "error") {
			t.Errorf("got %v", result)
		}
	}
	kept, _ := os.ReadDir(home)
	if _, err := os.Stat("ran"); err == nil || requests() != 0 || len(kept) > 0 {
		t.Errorf("%d requests, the home holds %v, and the secret's command gives %v", requests(), kept, err)
	}
	if got := policyIn(t, "policy.yaml"); !strings.Contains(got, `"permit":[`) {
		t.Errorf("the mutation is not in %s", got)
	}
	for want, flags := range map[string][]string{"mock's ids": {"--rehearse=policy.yaml", "--plan=plan.json"}, "needs --rehearse": {"--seed=1"}} {
		if o := execute(t, "return 1", append([]string{"script", "forge.yaml", "-"}, flags...)...); !strings.Contains(o.Error.Message, want) {
			t.Errorf("%v: got %s", flags, o.stdout)
		}
	}
}

func TestARehearsalStartsWithData(t *testing.T) {
	library, _ := filepath.Abs("../../examples/library/openapi.yaml")
	inForge(t)
	putFile(t, "data.yaml", "/books: [{id: b7, title: Emma}]")
	const code = `const books = await api.books.list({}); return books.length + " " + books[0].title`
	for flag, want := range map[string]string{"--data=data.yaml": `"1 Emma"`, "--items=3": `"3 `, "--data=forge.yaml": "mock.data"} {
		if o := execute(t, code, "script", library, "-", "--rehearse", "policy.yaml", flag); !strings.Contains(o.stdout, want) {
			t.Errorf("%s: got %s, want %s", flag, o.stdout, want)
		}
	}
}

func TestARehearsalOfSeveralSources(t *testing.T) {
	inForge(t)
	mustExecute(t, "generate", "forge.yaml", "--mcp", "folder", "--only", "getMe")
	const code = `await api.call("a:getLabel", {repo: "x", id: 1}); await api.call("b:deleteLabel", {repo: "y", id: 1})`
	for _, args := range []string{"b=folder - --rehearse", "b=forge.yaml - --policy"} {
		if o := execute(t, code, strings.Fields("script a=forge.yaml "+args+" policy.yaml")...); o.status != 0 {
			t.Fatalf("%s: %s%s", args, o.stdout, o.stderr)
		}
	}
	for _, other := range []string{`"b:getLabel", {repo: "x"}`, `"a:getLabel", {repo: "y"}`} {
		if o := execute(t, "await api.call("+other+")", strings.Fields("script a=forge.yaml b=forge.yaml - --policy policy.yaml")...); !strings.Contains(o.stdout, "policy_denied") {
			t.Errorf("%s: %s", other, o.stdout)
		}
	}
}

func TestARehearsalReplacesOnlyItsOwnFile(t *testing.T) {
	inForge(t)
	rehearse(t, `await c("getMe")`, "policy.yaml")
	own, _ := os.ReadFile("policy.yaml")
	o := execute(t, "return (", "script", "forge.yaml", "-", "--rehearse", "policy.yaml")
	if now, _ := os.ReadFile("policy.yaml"); o.status == 0 || string(now) != string(own) {
		t.Errorf("a script that cannot run: %s, and the file holds %q", o.stdout, now)
	}
	for text, replaced := range map[string]bool{
		"": true, "\ufeff" + strings.ReplaceAll(string(own), "\n", "\r\n"): true,
		string(own) + "permit: ['*']\n": false, "only: []\n": false, "\n": false, "\x00\xff": false,
	} {
		putFile(t, "policy.yaml", text)
		o := execute(t, "return 1", "script", "forge.yaml", "-", "--rehearse", "policy.yaml")
		if now, _ := os.ReadFile("policy.yaml"); (o.status == 0) != replaced || (string(now) != text) != replaced {
			t.Errorf("%q: %s, and it holds %q", text, o.stdout, now)
		}
	}
	for _, path := range []string{"", "-", ".", "forge.yaml", "forge.yaml/below"} {
		if o := execute(t, "return 1", "script", "forge.yaml", "-", "--rehearse", path); o.status != 2 {
			t.Errorf("%q: %s", path, o.stdout)
		}
	}
}

func TestAKilledMockHasWrittenEveryCall(t *testing.T) {
	program := testenv.Program(t)
	inForge(t)
	cmd := exec.CommandContext(t.Context(), program, "mock", "forge.yaml", "--listen", "127.0.0.1:0", "--rehearse", "policy.yaml")
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var ready struct{ Data struct{ Address string } }
	if line, err := bufio.NewReader(stdout).ReadBytes('\n'); err != nil || json.Unmarshal(line, &ready) != nil {
		t.Fatalf("it printed %s: %v", line, err)
	}
	call := func(words ...string) {
		execute(t, "", append([]string{"call", "forge.yaml", "--backend", ready.Data.Address}, words...)...)
	}
	call("getUser", "user=ann")
	putFile(t, "policy.yaml", "mine")
	call("getMe")
	if text, _ := os.ReadFile("policy.yaml"); string(text) != "mine" || os.Remove("policy.yaml") != nil {
		t.Errorf("an edit was replaced by %s", text)
	}
	call("search")
	_, _ = cmd.Process.Kill(), cmd.Wait()
	for words, code := range map[string]string{"getUser": "", "getMe": "", "search": "", "getUser user=bob": "policy_denied", "allUsers": "policy_denied"} {
		if o := execute(t, "", strings.Fields("call forge.yaml --policy policy.yaml "+words)...); o.Error.Code != code {
			t.Errorf("%s: got %s", words, o.stdout)
		}
	}
}
