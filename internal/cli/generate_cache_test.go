package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// cachedDocument is large enough to be cached, and has findings and references, one of them to no file.
var cachedDocument = `openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: "https://shop.test"}]
paths:
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getOrder
      responses: {"200": {description: d, content: {application/json: {schema: {$ref: order.yaml}}}}}
    delete:
      operationId: deleteOrder
      responses: {"200": {description: d, content: {application/json: {schema: {$ref: later.yaml}}}}}
` + strings.Repeat("# padding\n", 30_000)

var cachedFiles = map[string]string{
	"shop.yaml":   cachedDocument,
	"order.yaml":  "{type: object, properties: {id: {type: string}}}",
	"fixes.yaml":  `{overlay: 1.0.0, info: {title: f, version: "1"}, actions: [{target: $.info, update: {description: one}}]}`,
	"policy.yaml": "deny: [Orders.Get]",
	"tangram-gen.yaml": `version: 1
sources:
  shop: {source: shop.yaml, overlays: [fixes.yaml], go: out/go, typescript: {dir: out/ts, bare: true}}`,
}

var cachedCommands = map[string][]string{
	"flags": strings.Fields("generate shop.yaml --json --overlay fixes.yaml --policy policy.yaml --go out/go --typescript out/ts --bare " +
		"--skill out/Shop --skill-files files --docs out/docs"),
	"configuration": {"generate", "--json"},
}

// enterCachedProject makes the project the working folder, with an empty cache.
func enterCachedProject(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	for name, text := range cachedFiles {
		put(t, name, text)
	}
}

func put(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func cacheEntries(t *testing.T) []string {
	t.Helper()
	entries, err := filepath.Glob(filepath.Join(os.Getenv("TANGRAM_HOME"), "cache/generate/*"))
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

// isRecalled reports whether a command that succeeds was answered from the one entry, which a full run would write again.
func isRecalled(t *testing.T, args ...string) (outcome, bool) {
	t.Helper()
	entries, past := cacheEntries(t), time.Now().Add(-time.Hour).Truncate(time.Second)
	if len(entries) != 1 || os.Chtimes(entries[0], past, past) != nil {
		t.Fatalf("the cache has %q, and not one entry", entries)
	}
	o := mustExecute(t, args...)
	info, err := os.Stat(entries[0])
	return o, err == nil && info.ModTime().Equal(past) && len(cacheEntries(t)) == 1
}

func wantAsWithoutCache(t *testing.T, got outcome, args ...string) {
	t.Helper()
	if want := execute(t, "", append(args, "--no-cache")...); got.status != want.status || got.stdout != want.stdout || got.stderr != want.stderr {
		t.Errorf("%v gave %d\n%s%s\nand without the cache %d\n%s%s", args, got.status, got.stdout, got.stderr, want.status, want.stdout, want.stderr)
	}
}

func TestASecondRunIsRecalledAndSaysTheSame(t *testing.T) {
	for name, command := range cachedCommands {
		t.Run(name, func(t *testing.T) {
			enterCachedProject(t)
			mustExecute(t, command...)
			for _, more := range [][]string{nil, {"--check"}, {"--check", "--findings", "github"}} {
				args := append(command[:len(command):len(command)], more...)
				got, recalled := isRecalled(t, args...)
				if !recalled || !strings.Contains(got.stderr, "later.yaml") {
					t.Errorf("%v: recalled is %v, with these findings:\n%s", more, recalled, got.stderr)
				}
				wantAsWithoutCache(t, got, args...)
			}
		})
	}
}

func TestEveryChangeGetsPastTheCache(t *testing.T) {
	// An edit keeps the file's size and time, as some tools do.
	edit := func(name, from, to string) func(*testing.T) {
		return func(t *testing.T) {
			info, err := os.Stat(name)
			data, _ := os.ReadFile(name)
			put(t, name, strings.Replace(string(data), from, to, 1))
			if err != nil || os.Chtimes(name, info.ModTime(), info.ModTime()) != nil {
				t.Fatal(name, err)
			}
		}
	}
	create := func(name, text string) func(*testing.T) { return func(t *testing.T) { put(t, name, text) } }
	must := func(change func() error) func(*testing.T) {
		return func(t *testing.T) {
			if err := change(); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, c := range []struct {
		name, command string
		change        func(*testing.T)
		flags         []string
	}{
		{"source", "flags", edit("shop.yaml", "shop.test", "mall.test"), nil},
		{"overlay", "flags", edit("fixes.yaml", "one", "two"), nil},
		{"referenced file", "flags", edit("order.yaml", "id", "no"), nil},
		{"file that a reference missed", "flags", create("later.yaml", "type: string"), nil},
		{"reference that now leaves the folder", "flags", must(func() error {
			_ = os.Remove("order.yaml")
			return os.Symlink(tempFile(t, "order.yaml", cachedFiles["order.yaml"]), "order.yaml")
		}), nil},
		{"reference that is now an absolute link", "flags", must(func() error {
			moved, _ := filepath.Abs("moved.yaml")
			return errors.Join(os.Rename("order.yaml", moved), os.Symlink(moved, "order.yaml"))
		}), nil},
		{"link out of the folder to no file", "flags", must(func() error { return os.Symlink("../nothing.yaml", "later.yaml") }), nil},
		{"link to itself", "flags", must(func() error { return os.Symlink("later.yaml", "later.yaml") }), nil},
		{"policy", "flags", edit("policy.yaml", "Orders.Get", "Orders.De*"), nil},
		{"flag", "flags", func(*testing.T) {}, []string{"--name", "mall"}},
		{"strictness", "flags", func(*testing.T) {}, []string{"--strict"}},
		{"module", "flags", edit("out/go/go.mod", "shop", "mall"), nil},
		{"seed", "flags", must(func() error { return os.Remove("out/go/go.mod") }), nil},
		{"tsconfig", "flags", create("tsconfig.json", `{"compilerOptions": {"moduleResolution": "bundler", "noEmit": true}}`), nil},
		{"link to the skill's files", "flags", must(func() error { return os.Symlink("out", "files") }), nil},
		{"generated file", "flags", edit("out/go/reference.md", "#", "!"), nil},
		{"file in a skill", "flags", create("out/Shop/extra.py", ""), nil},
		{"configuration", "configuration", edit("tangram-gen.yaml", "shop: ", "mall: "), nil},
		{"configured overlay", "configuration", edit("fixes.yaml", "one", "two"), nil},
		{"list of targets", "configuration", must(func() error { return os.Remove("tangram-gen.targets") }), nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			enterCachedProject(t)
			command := cachedCommands[c.command]
			mustExecute(t, command...)
			if _, recalled := isRecalled(t, command...); !recalled {
				t.Fatal("the run was not recalled before the change")
			}
			c.change(t)
			args := append(append([]string{}, command...), append(c.flags, "--check")...)
			got := execute(t, "", args...)
			if got.status == 0 {
				t.Error("--check passed")
			}
			wantAsWithoutCache(t, got, args...)
		})
	}
}

func TestANewModuleAboveAnotherClientGetsPastTheCache(t *testing.T) {
	enterCachedProject(t)
	put(t, "go.mod", "module example.com/project\n")
	put(t, "tangram-gen.yaml", `version: 1
sources:
  shop: {source: shop.yaml, go: {dir: out, module: example.com/shop}}
  mall: {source: shop.yaml, go: out/mall}`)
	mustExecute(t, "generate")
	got := execute(t, "", "generate", "--check")
	if got.status != 1 {
		t.Errorf("--check gave %d, although the import path of out/mall has changed", got.status)
	}
	wantAsWithoutCache(t, got, "generate", "--check")
}

func TestAPinnedURLIsRecalledOnceFetched(t *testing.T) {
	enterCachedProject(t)
	document := strings.NewReplacer("{$ref: order.yaml}", "{}", "{$ref: later.yaml}", "{}").Replace(cachedDocument)
	put(t, "shop.yaml", document)
	url, _ := countingServer(t, http.FileServer(http.Dir(".")))
	source := fmt.Sprintf("%s/shop.yaml?token=hunter2#sha256=%x", url, sha256.Sum256([]byte(document)))
	root := t.TempDir()
	command := []string{"generate", source, "--mcp", "mcp", "--ref-root", root}
	mustExecute(t, command...)
	if _, recalled := isRecalled(t, command...); !recalled {
		t.Error("the second run was not recalled")
	}
	if entry, err := os.ReadFile(cacheEntries(t)[0]); err != nil || strings.Contains(string(entry), "hunter2") {
		t.Error("the entry holds the URL's token, or is unreadable:", err)
	}
	if err := os.Remove(root); err != nil {
		t.Fatal(err)
	}
	wantAsWithoutCache(t, execute(t, "", command...), command...)
}

func TestAnEntryServesOneBuild(t *testing.T) {
	program := testenv.Program(t)
	enterCachedProject(t)
	mustExecute(t, "generate")
	testenv.Run(t, ".", nil, program, "generate")
	if entries := cacheEntries(t); len(entries) != 2 {
		t.Errorf("two builds left %q", entries)
	}
}

func TestADamagedEntryIsWrittenAgain(t *testing.T) {
	enterCachedProject(t)
	mustExecute(t, "generate")
	entry := cacheEntries(t)[0]
	whole, _ := os.ReadFile(entry)
	for _, damaged := range []string{"", string(whole[:len(whole)/2]), strings.Replace(string(whole), "later.yaml", "other.yaml", 1)} {
		put(t, entry, damaged)
		if _, recalled := isRecalled(t, "generate"); recalled {
			t.Errorf("an entry of %d bytes was used", len(damaged))
		}
	}
}

func TestWhatCannotBeReadAgainIsNotCached(t *testing.T) {
	enterCachedProject(t)
	url, _ := countingServer(t, http.FileServer(http.Dir(".")))
	put(t, "remote.yaml", strings.Replace(cachedDocument, "order.yaml", `"`+url+`/order.yaml"`, 1))
	put(t, "large-fixes.yaml", cachedFiles["fixes.yaml"]+strings.Repeat("\n# padding", 30_000))
	for _, source := range [][]string{{"-", "--ref-root", "."}, {url + "/shop.yaml", "--ref-root", "."}, {"remote.yaml", "--remote-refs"}} {
		o := execute(t, cachedDocument, append([]string{"generate", "--overlay", "large-fixes.yaml", "--mcp", "mcp"}, source...)...)
		if o.status != 0 || len(cacheEntries(t)) > 0 {
			t.Fatalf("%v: exit %d, and the entries %q\n%s", source, o.status, cacheEntries(t), o.stderr)
		}
	}
}
