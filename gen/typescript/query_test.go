package typescript_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const webModules = ".tools/web/node_modules"

// queryProject returns a project with TanStack Query, the runtime's own strict settings, and a client of each document.
func queryProject(t *testing.T, documents map[string]string) string {
	testenv.Tool(t, "tsc")
	dir := t.TempDir()
	must(t, os.Symlink(filepath.Join(testenv.Root(t), webModules), filepath.Join(dir, "node_modules")))
	save(t, filepath.Join(dir, "package.json"), `{"type": "module"}`)
	save(t, filepath.Join(dir, "tsconfig.json"), strings.ReplaceAll(read(t, runtimeDir+"/tsconfig.json"), `"src"`, `"."`))
	for name, document := range documents {
		generateInto(t, filepath.Join(dir, name), document, typescript.Options{Name: name, Bare: true, With: []string{"query"}})
	}
	return dir
}

func TestQuery(t *testing.T) {
	dir := queryProject(t, map[string]string{"store": "testdata/query.yaml", "shop": shopAPI, "awkward": awkwardAPI})
	must(t, os.CopyFS(dir, os.DirFS("testdata/query")))
	examples := codeBlocks(t, "../../docs/guides/query.md")
	for i, block := range examples {
		block = regexp.MustCompile(`"shop/(\w+)"`).ReplaceAllString(strings.ReplaceAll(block, `from "shop"`, `from "shop/index"`), `"./shop/$1.js"`)
		save(t, filepath.Join(dir, fmt.Sprintf("example%d.ts", i)), block)
	}
	run(t, dir, "tsc", "-p", ".")

	t.Run("behaviour", func(t *testing.T) { run(t, dir, "node", "query.test.mjs") })
	t.Run("manual", func(t *testing.T) {
		for i, block := range examples {
			if strings.Contains(block, "// Output:") { // the others are hooks, which need a page
				checkOutput(t, dir, fmt.Sprint("example", i))
			}
		}
	})
	t.Run("a bundle holds only the options that it uses", func(t *testing.T) {
		save(t, filepath.Join(dir, "one.mjs"), `export { booksGetQuery } from "./store/query.ts";`)
		bundle := run(t, dir, "esbuild", "one.mjs", "--bundle", "--format=esm")
		for text, want := range map[string]bool{"Books.Get": true, "Books.Create": false, "PageWalk": false, "@tanstack": false} {
			if strings.Contains(bundle, text) != want {
				t.Errorf("holding %s: want %v", text, want)
			}
		}
	})
}

func TestQueryOfGitHubAndStripe(t *testing.T) {
	testenv.NeedAll(t)
	dir := queryProject(t, map[string]string{"github": testenv.Document(t, "github"), "stripe": testenv.Document(t, "stripe.com.json")})
	run(t, dir, "tsc", "-p", ".", "--noEmit")
}

func TestOptionalModulesCostNothingUnlessUsed(t *testing.T) {
	var bundles []string
	for _, with := range [][]string{nil, typescript.OptionalModules()} {
		dir := t.TempDir()
		for _, f := range generate(t, shopAPI, typescript.Options{Name: "shop", With: with}) {
			if found := regexp.MustCompile(`from "[^.].*";|"(peerD|d)ependencies"`).Find(f.Data); with == nil && found != nil && !strings.HasSuffix(f.Path, ".md") {
				t.Errorf("%s has %s", f.Path, found)
			}
			save(t, filepath.Join(dir, f.Path), string(f.Data))
		}
		save(t, filepath.Join(dir, "app.mjs"), `export { createClient } from "./src/index.ts"; export { get, listAll } from "./src/orders.ts";`)
		bundles = append(bundles, run(t, dir, "esbuild", "app.mjs", "--bundle", "--minify-syntax", "--minify-whitespace", "--format=esm"))
	}
	if bundles[0] != bundles[1] {
		t.Errorf("a bundle has %d bytes, and with the optional modules beside it %d", len(bundles[0]), len(bundles[1]))
	}
}
