package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	library "github.com/tangram-gen/tangram-gen/examples/library/server"
	orders "github.com/tangram-gen/tangram-gen/examples/orders/server"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	"github.com/tangram-gen/tangram-gen/runtime/tangram/tangramtest"
)

const (
	findMoby  = `{"title":"Moby"}`
	foundMoby = `[{"id":"b1","title":"Moby-Dick","status":"on_shelf"}]`
)

// enterReleasedProject unpacks what the programs of commit 88b52ce wrote for the examples, and
// makes it the working folder: both graphs, a call table, a recording, a configuration with its
// MCP folder and skill, and a home with a token and an app. Only the two paths in the app's
// .install.json were edited, to be relative. It returns the URL of the library's service.
func enterReleasedProject(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "tar", "-xzf", "testdata/88b52ce.tar.gz", "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Chdir(dir)
	t.Setenv("TANGRAM_HOME", filepath.Join(dir, "home"))
	t.Setenv("TANGRAM_LIBRARY_TOKEN", library.Card)
	url, _ := countingServer(t, library.New())
	return url
}

func wantOutput(t *testing.T, want string, args ...string) {
	t.Helper()
	if o := mustExecute(t, args...); !strings.Contains(o.stdout, want) {
		t.Errorf("%v: got %s\nwant it to hold %s", args, o.stdout, want)
	}
}

func TestReleasedGraphsOpen(t *testing.T) {
	url := enterReleasedProject(t)
	wantOutput(t, "Moby-Dick", "call", "graph2.json", "Books.List", "--backend", url, "--input-json", findMoby)
	url, _ = countingServer(t, orders.New())
	wantOutput(t, `"result":[]`, "call", "graph1.json", "Order.List", "--backend", url, "--input-json", "{}")
	for graph, want := range map[string]int{"graph1.json": 4, "graph2.json": 2} {
		if actions, _ := mustExecute(t, "actions", graph).Data["actions"].([]any); len(actions) != want {
			t.Errorf("%s has %d actions, want %d", graph, len(actions), want)
		}
		mustExecute(t, "generate", graph, "--out", t.TempDir())
	}
}

func TestReleasedCallTableAndRecordingOpen(t *testing.T) {
	url := enterReleasedProject(t)
	table, err := os.ReadFile("calls.json")
	if err != nil {
		t.Fatal(err)
	}
	recording, err := tangramtest.Replay("recording.json")
	if err != nil {
		t.Fatal(err)
	}
	c := tangram.NewClient(tangram.NewTable(string(table)), tangram.WithToken(library.Card))
	for name, option := range map[string]tangram.Option{"service": tangram.WithBaseURL(url), "recording": tangram.WithTransport(recording)} {
		result, err := c.Call(t.Context(), "Books.List", []byte(findMoby), option)
		if err != nil || strings.TrimSpace(string(result.Body)) != foundMoby {
			t.Errorf("the %s gave %v, %v", name, result, err)
		}
	}
}

func TestReleasedMCPFolderKeepsItsGrant(t *testing.T) {
	url := enterReleasedProject(t)
	answers := mcpSession(t, []string{"out/mcp", "--backend", url, "--mode", "catalog"},
		`call_write_action {"action":"Books.Borrow","input":{"id":"b1","days":7}}`)
	if got := fmt.Sprint(answers[1].Content); !strings.Contains(got, "on_loan") {
		t.Errorf("got %s", got)
	}
}

func TestReleasedConfigurationLocksAndSkillOpen(t *testing.T) {
	enterReleasedProject(t)
	mustExecute(t, "verify", "out")
	if o := execute(t, "", "generate", "--check"); o.status == 0 {
		t.Error("the released output passes for today's")
	}
	mustExecute(t, "generate")
	mustExecute(t, "verify", "out")
	regenerated := folderContents(t, "out")

	if err := os.RemoveAll("out"); err != nil {
		t.Fatal(err)
	}
	mustExecute(t, "generate")
	fresh := folderContents(t, "out")
	for path, text := range regenerated {
		if want, ok := fresh[path]; !ok || text != want {
			t.Errorf("%s is left over or out of date", path)
		}
	}
	if len(regenerated) != len(fresh) {
		t.Errorf("got %d files, want %d", len(regenerated), len(fresh))
	}
}

func TestReleasedTokenAndAppOpen(t *testing.T) {
	ordersPackage(t)
	connector := filepath.Join(testenv.Root(t), "examples", "connector")
	url := enterReleasedProject(t)
	wantOutput(t, "Moby-Dick", "call", connector, "Book.Search", "--connected", "--endpoint", url, "--input-json", findMoby)
	wantOutput(t, `"com.example/todo"`, "app", "list")
	wantOutput(t, `"Todo.Create"`, "actions", "todo")
	mustExecute(t, "app", "uninstall", "todo")
	if o := mustExecute(t, "app", "list"); strings.Contains(o.stdout, "todo") {
		t.Errorf("got %s", o.stdout)
	}
}
