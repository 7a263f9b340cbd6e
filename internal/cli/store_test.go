package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// enterReleasedStore makes the working folder one with testdata/store.yaml and what the programs of commit
// 88b52ce wrote for it, when DELETE /buckets was Buckets.DeleteCollection: a configuration that
// permits Buckets.* but denies that action, its MCP folder, and a recording of the action.
func enterReleasedStore(t *testing.T) (dir string) {
	t.Helper()
	document, err := os.ReadFile("testdata/store.yaml")
	if err != nil {
		t.Fatal(err)
	}
	dir = filepath.Dir(tempFile(t, "store.yaml", string(document)))
	testenv.Run(t, ".", nil, "tar", "-xzf", "testdata/88b52ce-store.tar.gz", "-C", dir)
	t.Chdir(dir)
	return dir
}

func TestADenialOutlivesItsActionsName(t *testing.T) {
	enterReleasedStore(t)
	before := mcpToolNames(t, "out/mcp")
	mustExecute(t, "generate")
	if after := mcpToolNames(t, "out/mcp"); after != before || strings.Count(after, "delete") != 1 {
		t.Errorf("the tools were %s and are %s, want only the one that deletes a bucket", before, after)
	}
	if tools := mcpToolNames(t, "store.yaml", "--permit", "Buckets.DeleteCollection"); !strings.Contains(tools, "delete_all") {
		t.Errorf("the former name permits only %s", tools)
	}
}

func TestAFormerNameIsNeverGuessedAt(t *testing.T) {
	enterReleasedStore(t)
	url, requests := countingServer(t, http.NotFoundHandler())
	for _, args := range [][]string{
		{"call", "store.yaml", "Buckets.DeleteCollection", "--permit", "*", "--backend", url},
		{"call", "store.yaml", "Buckets.DeleteAll", "--permit", "*", "--deny", "*.DeleteCollection", "--backend", url},
		{"call", "store.yaml", "Buckets.DeleteAll", "--permit", "*.DeleteCollection", "--backend", url},
		{"call", "store.yaml", "Buckets.DeleteAll", "--permit", "*", "--deny", "openapi/store#Buckets.DeleteCollection", "--backend", url},
		{"call", "store.yaml", "Buckets.DeleteAll", "--permit", "*All", "--backend", url},
		{"call", "store.yaml", "Buckets.DeleteAll", "--allow", "*", "--confirmed", "*All", "--backend", url},
		{"generate", "store.yaml", "--skill", "skill", "--permit", "*All"},
		{"mcp", "store.yaml", "--permit", "*All"},
		{"actions", "store.yaml", "--effect", "*All=Stateless"},
		{"actions", "store.yaml", "--include", "*All"},
		{"actions", "store.yaml", "--exclude", "*Collection"},
		{"actions", "store.yaml", "--effect", "*.DeleteCollection=Reversible"},
	} {
		if o := execute(t, "", args...); o.status == 0 || !strings.Contains(o.stdout+o.stderr, "Buckets.DeleteAll") || requests.Load() > 0 {
			t.Errorf("%v: exit %d after %d requests\n%s%s", args, o.status, requests.Load(), o.stdout, o.stderr)
		}
	}
	mustExecute(t, "generate", "store.yaml", "--mcp", "narrow", "--permit", "Buckets.*", "--deny", "*All")
	writeInto(t, "tangram-gen.yaml", "version: 1\nsources: {store: {source: store.yaml, mcp: out/mcp, policy: {permit: ['*All']}}}\n")
	if o := execute(t, "", "generate"); o.status == 0 || !strings.Contains(o.stdout+o.stderr, "Buckets.DeleteAll") {
		t.Errorf("a configuration that permits *All: exit %d\n%s%s", o.status, o.stdout, o.stderr)
	}
	for names, want := range map[string]string{
		"Buckets.DeleteCollection: Purge":     `"Buckets.Purge"`,
		"Buckets.DeleteAll: DeleteCollection": `"Buckets.DeleteCollection"`,
	} {
		writeInto(t, "tangram-gen.yaml", "version: 1\nsources: {store: {source: store.yaml, mcp: out/mcp, names: {actions: {"+names+"}}}}\n")
		wantOutput(t, want, "actions", "store", "--config", "tangram-gen.yaml")
	}
}

func writeInto(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestExamplesReachReadersAndNoSecretDoes(t *testing.T) {
	enterReleasedStore(t)
	mustExecute(t, "generate", "store.yaml", "--out", "all", "--permit", "*")
	mustExecute(t, "build", "store.yaml", "--format", "table", "--output", "all/table.json")
	shown := map[string]bool{}
	for path, text := range folderContents(t, "all") {
		if strings.Contains(text, "S3CRET") || strings.Contains(text, "70707") {
			t.Errorf("%s has a secret, or an example that its schema refuses", path)
		}
		if !strings.Contains(text, "holiday snaps") {
			continue
		}
		folder, _, _ := strings.Cut(path, "/")
		shown[folder+" "+filepath.Ext(path)], shown[filepath.Base(path)] = true, true
	}
	for _, want := range []string{"go .go", "python .py", "typescript .ts", "tools.json", "tools.jsonl", "buckets-actions.md"} {
		if !shown[want] {
			t.Errorf("%s lacks the example", want)
		}
	}
	if shown["table.json"] {
		t.Error("the call table has an example")
	}
	answers := mcpSession(t, []string{"store.yaml", "--mode", "catalog"}, `describe_action {"action":"Buckets.GetAll","part":"result"}`)
	if got := fmt.Sprint(answers[1].Content); !json.Valid([]byte(answers[1].Content[0].Text)) || !strings.Contains(got, `"examples":[{"items":["photos"]}]`) {
		t.Errorf("got %s", got)
	}
}

// Each program parses a callback, replays the released recording under the action's present name, and is refused
// a pattern that would now leave the action out, and one that would now take it in. It also names an iterator, and a type that only requests used to hold.
var storePrograms = map[string]string{
	"main.go": `package main

import (
	"context"
	"fmt"
	"strings"

	"example.test/store"
	"example.test/store/tangram"
	"example.test/store/tangram/tangramtest"
)

func main() {
	payload, _ := store.ParseWebhook(store.WebhookOnFull, []byte("{\"bytes\": 7}"))
	fmt.Println(payload.(*store.BucketsCreateOnFullPayload).Bytes)
	replay, _ := tangramtest.Replay("recording.json")
	policy := tangram.AllowAll()
	c := store.NewClient(tangram.WithTransport(replay), tangram.WithPolicy(policy))
	deleted, _ := c.Buckets.DeleteAll(context.Background())
	fmt.Println(deleted)
	_ = c.Buckets.GetAllItems
	policy.Deny = []tangram.Action{"*.DeleteCollection"}
	_, err := store.NewClient(tangram.WithTransport(replay), tangram.WithPolicy(policy)).Buckets.DeleteAll(context.Background())
	fmt.Println(strings.Contains(fmt.Sprint(err), "now named Buckets.DeleteAll"))
	_, err = store.NewClient(tangram.WithTransport(replay), tangram.WithPolicy(tangram.Permit("*All"))).Buckets.DeleteAll(context.Background())
	fmt.Println(strings.Contains(fmt.Sprint(err), "was named Buckets.DeleteCollection"))
}
`,
	"main.py": `import store
from store import webhooks
from store.testing import Replay

print(webhooks.ON_FULL.parse(b'{"bytes": 7}').bytes)
client = store.Client(transport=Replay("recording.json"), policy=store.Policy(allow=["*"], confirmed=["*"]))
print(client.buckets.delete_all())
client.buckets.get_all_items
try:
    store.Client(policy=store.Policy(deny=["*.DeleteCollection"]))
except store.TangramError as error:
    print(str("now named Buckets.DeleteAll" in str(error)).lower())
try:
    store.Client(policy=store.Policy.permit("*All"))
except store.TangramError as error:
    print(str("was named Buckets.DeleteCollection" in str(error)).lower())
`,
	"main.ts": `import { allowAll, createClient, type Webhooks } from "./store/index.js";
import { replay } from "./store/testing.js";
import type { Policy } from "./store/types.js";
import recording from "./recording.json" with { type: "json" };

const payload: Webhooks["onFull"] = { bytes: 7, policy: { days: 1 } satisfies Policy };
console.log(payload.bytes);
const transport = replay(JSON.stringify(recording));
const client = createClient({ transport, policy: allowAll() });
console.log(await client.buckets.deleteAll());
void client.buckets.getAllItems;
try {
  await createClient({ transport, policy: { deny: ["*.DeleteCollection"] } }).buckets.deleteAll();
} catch (error) {
  console.log(String(error).includes("now named Buckets.DeleteAll"));
}
try {
  await createClient({ transport, policy: { allow: ["*All"] } }).buckets.deleteAll();
} catch (error) {
  console.log(String(error).includes("was named Buckets.DeleteCollection"));
}
`,
}

func TestClientsParseCallbacksAndKnowFormerNames(t *testing.T) {
	testenv.NotQuick(t, "it compiles clients")
	for name, program := range storePrograms {
		t.Run(name, func(t *testing.T) {
			tsc, node := testenv.Tool(t, "tsc"), testenv.Tool(t, "node")
			python := filepath.Join(filepath.Dir(testenv.Tool(t, "mypy")), "python")
			dir := enterReleasedStore(t)
			writeInto(t, name, program)
			var printed string
			switch name {
			case "main.go":
				writeInto(t, "go.mod", "module example.test\n\ngo 1.24\n")
				mustExecute(t, "generate", "store.yaml", "--go", "store")
				printed = testenv.Run(t, dir, nil, "go", "run", ".")
			case "main.py":
				mustExecute(t, "generate", "store.yaml", "--python", "store", "--bare")
				printed = testenv.Run(t, dir, nil, python, name)
			default:
				writeInto(t, "package.json", `{"type": "module"}`)
				mustExecute(t, "generate", "store.yaml", "--typescript", "store", "--bare")
				testenv.Run(t, dir, nil, tsc, "--strict", "--target", "es2023", "--module", "nodenext", "--resolveJsonModule", "--outDir", "built", name)
				printed = testenv.Run(t, dir, nil, node, "built/main.js")
			}
			if printed != "7\n3\ntrue\ntrue\n" {
				t.Errorf("it printed %s", printed)
			}
		})
	}
}
