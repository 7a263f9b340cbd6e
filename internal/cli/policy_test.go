package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const forgePolicy = `permit: ["effect:Irreversible"]
pin: {owner: acme, repo: 007}
unpinned: Users.*
rules:
  - actions: Issues.Create
    inputs: {bounty.amount: {maximum: 50}, kind: {enum: [bug, task]}}
hide: [email]
`

func forgeDocument(t testing.TB) string {
	return filepath.Join(testenv.Root(t), "internal", "cli", "testdata", "forge.yaml")
}

func TestAFaultyPolicyNamesThePlaceAndTheRemedy(t *testing.T) {
	rule := func(inputs string) string { return "rules:\n  - actions: Issues.Create\n    inputs: " + inputs }
	for text, want := range map[string]string{
		"pins: {owner: a}":                       `:1:1: there is no key "pins"; did you mean "pin"?`,
		"policy: {pin: {owner: a}}":              `:1:1: a policy file holds what a configuration has under "policy"`,
		"hide: email\nhide: name":                ":2:1:",
		"deny: Issue.*":                          `:1:1: the pattern "Issue.*" matches no action; did you mean "Issues.*"?`,
		"pin: {ownr: a}":                         `:1:7: no action takes an input named "ownr", so it cannot be pinned; did you mean "owner"?`,
		"pin: {owner: [a, b]}":                   ":1:7: the pin owner needs one value",
		"pin: {owner: }":                         ":1:7: the pin owner needs one value",
		"pin: {page: first}":                     `:1:7: no action accepts "first" as its page`,
		"unpinned: Users.*":                      `:1:1: "Users.*" is unpinned, but this policy has no pin`,
		"hide: [emial]":                          `:1:8: no result has a field "emial", so it cannot be hidden; did you mean "email"?`,
		"hide: [author.mail]":                    `did you mean "author.email"?`,
		"hide: [new_owner]":                      `no result has a field "new_owner"`,
		rule("{}"):                               ":2:5: a rule needs some actions and some inputs",
		rule("{titel: {}}"):                      `:3:14: Issues.Create has no input "titel"; did you mean "title"?`,
		rule("{tips.amont: {}}"):                 `did you mean "tips.amount"?`,
		rule("{title.length: {}}"):               `has no input "title.length"`,
		rule("{title: 5}"):                       "5 is not a JSON Schema",
		rule("{title: {maxlength: 5}}"):          `there is no keyword "maxlength"; did you mean "maxLength"?`,
		rule("{labels: {items: {enmu: [a]}}}"):   `did you mean "enum"?`,
		rule("{title: {$ref: x}}"):               "cannot use $ref",
		rule("{title: {format: email}}"):         "a format is never checked",
		rule("{title: {pattern: '(a'}}"):         "cannot be checked",
		rule("{title: {enum: a}}"):               "enum is a list of values",
		rule("{bounty.amount: {maximum: '50'}}"): "maximum is a number",
	} {
		o := execute(t, "", "inspect", forgeDocument(t), "--policy", tempFile(t, "policy.yaml", text))
		if o.Error.Code != tangram.CodeInvalidArguments || !strings.Contains(o.Error.Message, want) {
			t.Errorf("%s\ngot %s: %s\nwant %s", text, o.Error.Code, o.Error.Message, want)
		}
	}
	file := tempFile(t, "policy.yaml", forgePolicy)
	for want, args := range map[string][]string{
		"NAME=VALUE":                     {"--pin", "owner="},
		"--hide is empty":                {"--hide", ""},
		"--policy is empty":              {"--policy", ""},
		"join the files":                 {"--policy", file, "--policy", file},
		"owner is pinned to two values":  {"--pin", "owner=a", "--pin", "owner=b"},
		":2:20: repo is pinned to two v": {"--policy", file, "--pin", "repo=7"},
	} {
		if o := execute(t, "", append([]string{"inspect", forgeDocument(t)}, args...)...); !strings.Contains(o.Error.Message, want) {
			t.Errorf("%v: got %q, want %s", args, o.Error.Message, want)
		}
	}
}

func TestARuleThatSomeActionsCannotPassIsAWarning(t *testing.T) {
	o := mustExecute(t, "inspect", forgeDocument(t), "--policy", tempFile(t, "p.yaml", "rules: {actions: Issues.*, inputs: {state: {const: open}}}"))
	if !strings.Contains(o.stderr, "no call of Issues.Create can pass it") {
		t.Errorf("got %q", o.stderr)
	}
}

func reachOf(t *testing.T, args ...string) (reach describe.Reach, secondPlaces []string) {
	t.Helper()
	data, _ := json.Marshal(mustExecute(t, append([]string{"inspect"}, args...)...).Data["policy"])
	if err := json.Unmarshal(data, &reach); err != nil {
		t.Fatal(err)
	}
	for _, place := range reach.SecondPlaces {
		secondPlaces = append(secondPlaces, place.Action)
	}
	return reach, secondPlaces
}

func TestInitKeepsAPolicyAndTheConfigurationsScopeAddsToTheFlags(t *testing.T) {
	document, file := forgeDocument(t), tempFile(t, "policy.yaml", forgePolicy)
	t.Chdir(t.TempDir())
	mustExecute(t, "init", document, "--policy", file, "--mcp", "mcp")
	want, places := reachOf(t, document, "--policy", file)
	got, _ := reachOf(t, "forge", "--config", "tangram-gen.yaml")
	if fmt.Sprint(got) != fmt.Sprint(want) || got.Inside != 5 || !strings.Contains(got.Scope[0], `"007"`) || fmt.Sprint(places) != "[Repos.Transfer]" {
		t.Errorf("got %v\nwant %v", got, want)
	}
	if got, _ := reachOf(t, "forge", "--config", "tangram-gen.yaml", "--pin", "owner=acme"); got.Inside != 4 {
		t.Errorf("the configuration's unpinned lifted the flag's pin: %v", got)
	}
	for _, flag := range [][]string{{"--pin", "owner=other"}, {"--unpinned", "*"}} {
		if o := execute(t, "", append([]string{"inspect", "forge", "--config", "tangram-gen.yaml"}, flag...)...); o.status == 0 {
			t.Errorf("%v was accepted", flag)
		}
	}
}

func TestAConfigurationsScopeMayNameWhatItExcludes(t *testing.T) {
	const policy = "{hide: bounty, rules: {actions: Issues.Create, inputs: {title: {}}}}"
	path := tempFile(t, "tangram-gen.yaml", "sources:\n  forge:\n    source: "+forgeDocument(t)+"\n    exclude: Issues.*\n    policy: "+policy)
	if reach, _ := reachOf(t, "forge", "--config", path); reach.Actions != 3 {
		t.Errorf("got %v", reach)
	}
}

func TestDiffSeesALooserScope(t *testing.T) {
	configure := func(policy string) string {
		text := "sources:\n  forge:\n    source: " + forgeDocument(t) + "\n    mcp: mcp\n    policy:\n      " + strings.ReplaceAll(policy, "\n", "\n      ")
		path := tempFile(t, "tangram-gen.yaml", text)
		mustExecute(t, "generate", "--config", path)
		return path
	}
	old := configure(forgePolicy)
	for _, c := range []struct{ from, to, widening string }{
		{"owner: acme", "owner: other", "pin.removed"},
		{", repo: 007", "", "pin.removed"},
		{"maximum: 50", "maximum: 51", "rule.loosened"},
		{"[bug, task]", "[bug, epic]", "rule.loosened"},
		{"    inputs:", "    otherwise: confirm\n    inputs:", "rule.loosened"},
		{"hide: [email]", "hide: [author.email]", "hide.removed"},
		{"unpinned: Users.*", "", ""},
		{"maximum: 50", "maximum: 49, minimum: 1", ""},
		{"hide: [email]", "hide: [name, email]", ""},
	} {
		next := configure(strings.Replace(forgePolicy, c.from, c.to, 1))
		for _, sides := range [][2]string{{old, next}, {filepath.Dir(old) + "/mcp", filepath.Dir(next) + "/mcp"}} {
			o := execute(t, "", "diff", sides[0], sides[1], "--fail-on", "widening")
			if (o.status == 1) != (c.widening != "") || !strings.Contains(o.stdout, c.widening) {
				t.Errorf("%s to %q: exit %d\n%s%s", c.from, c.to, o.status, o.stdout, o.stderr)
			}
			if c.widening == "" && execute(t, "", "diff", sides[1], sides[0], "--fail-on", "widening").status != 1 {
				t.Errorf("%q back to %s does not widen", c.to, c.from)
			}
		}
	}
}

func TestAFolderWithScopesHasAFormatOfItsOwn(t *testing.T) {
	for format, flags := range map[string][]string{"2": {"--permit", "*"}, "3": {"--hide", "email"}} {
		dir := t.TempDir()
		mustExecute(t, append([]string{"generate", forgeDocument(t), "--mcp", dir + "/mcp", "--skill", dir + "/skill"}, flags...)...)
		files := folderContents(t, dir)
		for _, name := range []string{"mcp/policy.json", "skill/assets/policy.json"} {
			if !strings.HasPrefix(files[name], `{"format":"`+format+`"`) {
				t.Errorf("%v: %s is %s", flags, name, files[name])
			}
		}
	}
}

const forgeInGo = `package main

import (
	"context"
	"fmt"
	"os"

	forge "example.com/forge"
	"example.com/forge/tangram"
)

func main() {
	c := forge.NewClient(tangram.WithBaseURL(os.Args[1]))
	for _, amount := range []int64{50, 51} {
		params := forge.IssuesCreateParams{Title: "a", Kind: forge.IssuesCreateKindBug, Bounty: forge.IssuesCreateBounty{Amount: amount}}
		_, err := c.Issues.Create(context.Background(), params)
		fmt.Println(err)
	}
	fmt.Println(c.Watches.Create(context.Background(), forge.WatchesCreateParams{}))
}
`

const forgeInPython = `import inspect, sys
import forge

c = forge.Client(base_url=sys.argv[1])
assert "owner" not in inspect.signature(c.issues.create).parameters
for amount in (50, 51):
    try:
        c.issues.create(title="a", kind="bug", bounty={"amount": amount})
    except forge.PolicyError as error:
        print(error)
c.watches.create()
`

func TestClientsGeneratedWithPinsLackThoseParameters(t *testing.T) {
	testenv.NotQuick(t, "it compiles a client")
	dir := t.TempDir()
	mustExecute(t, "generate", forgeDocument(t), "--policy", tempFile(t, "policy.yaml", forgePolicy),
		"--go", dir+"/go", "--go-module", "example.com/forge", "--python", dir+"/python", "--docs", dir+"/docs")
	files := folderContents(t, dir)
	for name, pinned := range map[string]string{"go/client.gen.go": `json:"owner`, "go/reference.md": "`Owner`", "python/reference.md": "`owner`", "docs/index.html": `"name":"owner"`} {
		if files[name] == "" || strings.Contains(files[name], pinned) {
			t.Errorf("%s is missing, or has %s", name, pinned)
		}
	}
	if err := os.CopyFS(dir+"/go/try", os.DirFS(filepath.Dir(tempFile(t, "main.go", forgeInGo)))); err != nil {
		t.Fatal(err)
	}
	for folder, command := range map[string][]string{"go": {"go", "run", "./try"}, "python": {testenv.Tool(t, "python"), "-c", forgeInPython}} {
		sent := make(chan string, 3)
		url, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var body any
			data, _ := io.ReadAll(r.Body)
			_ = json.Unmarshal(data, &body) // compared below
			sent <- fmt.Sprint(r.URL.Path, " ", body)
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(data)
		}))
		printed := testenv.Run(t, filepath.Join(dir, folder), nil, command[0], append(command[1:], url)...)
		const want = "/repos/acme/007/issues map[bounty:map[amount:50] kind:bug title:a], /watches map[owner:acme repo:007]"
		if len(sent) != 2 || <-sent+", "+<-sent != want || !strings.Contains(printed, "must be at most 50") {
			t.Errorf("%s did not send %s; it printed %s", folder, want, printed)
		}
	}
}

func TestPinsOnGitHub(t *testing.T) {
	testenv.NotQuick(t, "it reads a large document")
	args, dir := []string{testenv.Document(t, "github"), "--pin", "owner=acme", "--pin", "repo=site", "--permit", "*", "--reveal", "*"}, t.TempDir()
	reach, places := reachOf(t, args...)
	for _, action := range []string{"Repos.CreateFork", "Repos.Transfer", "Pulls.Create", "Migrations.StartImport", "Issues.AddSubIssue"} {
		if !slices.Contains(places, action) || len(places) > reach.Inside/10 {
			t.Errorf("%s is missing from %v, or they are too many", action, places)
		}
	}
	mustExecute(t, append([]string{"generate", "--mcp", dir, "--mcp-mode", "tools"}, args...)...)
	var stored struct {
		Tools []struct{ InputSchema json.RawMessage }
	}
	if err := json.Unmarshal([]byte(folderContents(t, dir)["tools.json"]), &stored); err != nil {
		t.Fatal(err)
	}
	if reach.Inside <= 500 || len(stored.Tools) != reach.Inside+1 { // and describe_action
		t.Errorf("%d actions are inside, with %d tools", reach.Inside, len(stored.Tools))
	}
	for _, tool := range stored.Tools {
		compact, _ := json.Marshal(tool.InputSchema)
		if strings.Contains(string(compact), `"owner":`) || strings.Contains(string(compact), `"repo":`) {
			t.Errorf("a pinned name is in %s", compact)
		}
	}
}
