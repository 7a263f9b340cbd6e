package typescript_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/tools/faultserver"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

const runtimeDir = "../../runtime/typescript"

// TestRuntime runs the runtime's own tests, the conformance vectors among them.
func TestRuntime(t *testing.T) {
	dist := t.TempDir()
	save(t, filepath.Join(dist, "package.json"), `{"type": "module"}`)
	run(t, runtimeDir, "tsc", "-p", ".", "--outDir", dist)
	t.Setenv("TANGRAM_RUNTIME_DIST", dist)
	t.Run("faults", func(t *testing.T) {
		faultserver.Run(t, exec.Command(testenv.Tool(t, "node"), runtimeDir+"/test/fault-driver.mjs"))
	})
	t.Run("walks", func(t *testing.T) {
		faultserver.RunWalks(t, exec.Command(testenv.Tool(t, "node"), runtimeDir+"/test/fault-driver.mjs"))
	})
	tests, _ := filepath.Glob(runtimeDir + "/test/*.test.mjs")
	t.Run("whole", func(t *testing.T) {
		if out := run(t, ".", "node", append([]string{"--test", "--test-reporter=tap"}, tests...)...); strings.Contains(out, "# pass 0") {
			t.Errorf("no test ran:\n%s", out)
		}
	})
	t.Run("small bundles", func(t *testing.T) {
		folder, err := filepath.Abs("../../runtime/conformance/tables")
		must(t, err)
		tables, _ := filepath.Glob(filepath.Join(folder, "*.json"))
		needs, err := typescript.Needs(tables)
		must(t, err)
		t.Setenv("TANGRAM_FEATURE_NEEDS", filepath.Join(dist, "needs.json"))
		save(t, filepath.Join(dist, "needs.json"), string(needs))
		run(t, runtimeDir, "node", "test/conformance.test.mjs")
	})
}

// TestBareClients puts clients into a project that has the runtime's own, strictest, settings.
func TestBareClients(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/project")))
	for to, from := range map[string]string{
		"strict.json": runtimeDir + "/tsconfig.json", "package.json": exampleDir + "/package.json", "main.ts": exampleDir + "/main.ts",
	} {
		save(t, filepath.Join(dir, to), read(t, from))
	}
	policy := ir.Policy{Allow: []string{"Orders.Delete"}, Confirmed: []string{"Orders.Delete"}}
	generateInto(t, filepath.Join(dir, "shop"), shopAPI, typescript.Options{Name: "shop", Bare: true, Policy: policy})
	generateInto(t, filepath.Join(dir, "awkward"), awkwardAPI, typescript.Options{Name: "awkward", Bare: true})
	generateInto(t, filepath.Join(dir, "ledger"), "testdata/numbers.yaml", typescript.Options{Name: "ledger", Bare: true})
	generateInto(t, filepath.Join(dir, "tracker"), "testdata/lean.yaml", typescript.Options{Name: "tracker", Bare: true})
	t.Setenv("PATH", filepath.Dir(testenv.Pkl(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	generateInto(t, filepath.Join(dir, "mail"), manifesttest.Named(t, "mail").Write(t), typescript.Options{Name: "mail", Bare: true})
	run(t, dir, "tsc", "-p", ".")

	t.Run("TypeScript 5", func(t *testing.T) { run(t, dir, "tsc5", "-p", ".", "--noEmit") })
	t.Run("calls", func(t *testing.T) { run(t, dir, "node", "calls.test.mjs") })
	t.Run("numbers", func(t *testing.T) { run(t, dir, "node", "numbers.test.mjs") })
	t.Run("lean", func(t *testing.T) { run(t, dir, "node", "lean.test.mjs") })
	t.Run("example", func(t *testing.T) { checkOutput(t, dir, "main") })
	t.Run("browser", func(t *testing.T) {
		playwright := filepath.Join(filepath.Dir(testenv.Tool(t, "playwright-core")), "../playwright-core")
		run(t, dir, "node", "browser.mjs", playwright, testenv.Tool(t, "chromium"))
	})
}

// TestManual runs the manual's examples against a client that imports the installed runtime.
func TestManual(t *testing.T) {
	root, project := t.TempDir(), t.TempDir()
	runtime, shop := filepath.Join(root, "node_modules/tangram-runtime"), filepath.Join(root, "shop")
	must(t, os.CopyFS(filepath.Join(runtime, "src"), os.DirFS(runtimeDir+"/src")))
	for _, name := range []string{"package.json", "tsconfig.json"} {
		save(t, filepath.Join(runtime, name), read(t, filepath.Join(runtimeDir, name)))
	}
	generateInto(t, shop, shopAPI, typescript.Options{Name: "shop", ImportRuntime: true})
	install(t, project, runtime, shop)

	examples := codeBlocks(t, "../../docs/guides/typescript.md")
	for i, block := range append(examples, codeBlocks(t, filepath.Join(shop, "README.md"))...) {
		save(t, filepath.Join(project, fmt.Sprintf("example%d.ts", i)), block)
	}
	save(t, filepath.Join(project, "process.d.ts"), `declare const process: { env: Record<string, string | undefined> };
declare module "node:fs" { export function readFileSync(path: string, encoding: "utf8"): string; }`)
	save(t, filepath.Join(project, "shop.table.json"), string(load(t, shopAPI, "shop").Table(ir.Policy{}).JSON()))
	compile(t, project)
	for i := range examples {
		checkOutput(t, project, fmt.Sprint("example", i))
	}
}

func compile(t *testing.T, project string) {
	t.Helper()
	save(t, filepath.Join(project, "tsconfig.json"), read(t, exampleDir+"/tsconfig.json"))
	run(t, project, "tsc", "-p", ".")
}

func TestGitHubAndStripe(t *testing.T) {
	github, stripe, project := t.TempDir(), t.TempDir(), t.TempDir()
	generateInto(t, github, testenv.Document(t, "github"), typescript.Options{Name: "github"})
	generateInto(t, stripe, testenv.Document(t, "stripe.com.json"), typescript.Options{Name: "stripe"})
	install(t, project, github, stripe) // packing compiles them, strictly
	must(t, os.CopyFS(project, os.DirFS("testdata/vendors")))
	compile(t, project)
	checkOutput(t, project, "main")

	program := read(t, filepath.Join(project, "one-action.mjs"))
	// These are sizes before gzip, whose output changes with the release of Go.
	for core, limit := range map[string]int{"createCore": 45_900, "createLeanCore": 31_600} {
		save(t, filepath.Join(project, "one-action.mjs"), strings.ReplaceAll(program, "createCore", core))
		size := len(run(t, project, "esbuild", "one-action.mjs", "--bundle", "--minify", "--format=esm"))
		t.Logf("a bundle with one action and %s: %d bytes", core, size)
		if size >= limit {
			t.Errorf("a bundle with one action and %s is %d bytes, minified; want under %d", core, size, limit)
		}
	}
}
