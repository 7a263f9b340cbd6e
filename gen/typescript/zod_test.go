package typescript_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// zodProject returns a project with Zod, the runtime's own strict settings, and a client of each document.
func zodProject(t *testing.T, documents map[string]string) string {
	testenv.Tool(t, "tsc")
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/zod")))
	must(t, os.Symlink(filepath.Join(testenv.Root(t), ".tools/web/node_modules"), filepath.Join(dir, "node_modules")))
	save(t, filepath.Join(dir, "package.json"), `{"type": "module"}`)
	save(t, filepath.Join(dir, "tsconfig.json"), strings.ReplaceAll(read(t, runtimeDir+"/tsconfig.json"), `"src"`, `"."`))
	documents["shop"] = shopAPI
	for name, document := range documents {
		generateInto(t, filepath.Join(dir, name), document, typescript.Options{Name: name, Bare: true, With: []string{"zod"}})
	}
	return dir
}

func TestZod(t *testing.T) {
	dir := zodProject(t, map[string]string{"awkward": awkwardAPI, "ledger": "testdata/numbers.yaml"})
	examples := codeBlocks(t, "../../docs/guides/zod.md")
	for i, block := range examples {
		save(t, filepath.Join(dir, fmt.Sprintf("example%d.ts", i)), strings.NewReplacer(`"shop"`, `"./shop/index.js"`, `"shop/zod"`, `"./shop/zod.js"`).Replace(block))
	}
	run(t, dir, "tsc", "-p", ".")

	t.Run("vectors", func(t *testing.T) {
		files := append(filepath.SplitList(os.Getenv("TANGRAM_EXTRA_VECTORS")), filepath.Join(testenv.Root(t), "runtime/conformance/validation.json"))
		t.Log(run(t, dir, "node", append([]string{"vectors.mjs"}, files...)...))
	})
	t.Run("inputs", func(t *testing.T) { t.Log(run(t, dir, "node", "inputs.mjs", "shop", "awkward", "ledger")) })
	t.Run("derived", func(t *testing.T) { checkOutput(t, dir, "derived") })
	t.Run("manual", func(t *testing.T) {
		for i := range examples {
			checkOutput(t, dir, fmt.Sprint("example", i))
		}
	})
	t.Run("a bundle holds only the schemas that it uses", func(t *testing.T) {
		save(t, filepath.Join(dir, "one.mjs"), `export { Card } from "./shop/zod.ts";`)
		bundle := run(t, dir, "esbuild", "one.mjs", "--bundle", "--format=esm", "--external:zod")
		if !strings.Contains(bundle, "last4") || strings.Contains(bundle, "days") {
			t.Error("the bundle lacks the card's schema, or has the invoice's")
		}
	})
}

func TestZodOfGitHubAndStripe(t *testing.T) {
	testenv.NeedAll(t)
	dir := zodProject(t, map[string]string{"github": testenv.Document(t, "github"), "stripe": testenv.Document(t, "stripe.com.json")})
	run(t, dir, "tsc", "-p", ".")
	t.Log(run(t, dir, "node", "inputs.mjs", "github", "stripe"))
}

func TestAnUnknownOptionalModuleIsRefused(t *testing.T) {
	_, err := typescript.Generate(load(t, shopAPI, "shop"), typescript.Options{With: []string{"yup"}})
	if err == nil || !strings.Contains(err.Error(), "zod, query") {
		t.Errorf("got %v", err)
	}
}
