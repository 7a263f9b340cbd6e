package typescript_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// generateBare writes the shop's client, with every optional module, as the command line would into dir.
func generateBare(t *testing.T, dir string) {
	t.Helper()
	target := typescript.Target{With: typescript.OptionalModules()}
	output, err := target.Generate(load(t, shopAPI, "shop"), gen.Request{Dir: dir, Bare: true})
	must(t, err)
	for _, f := range output.Files {
		save(t, filepath.Join(dir, f.Path), string(f.Data))
	}
}

// webProject copies a project from testdata, and gives it the web frameworks.
func webProject(t *testing.T, name string) string {
	t.Helper()
	testenv.Tool(t, "tsc")
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/"+name)))
	must(t, os.Mkdir(filepath.Join(dir, "node_modules"), 0o755)) // its own, since tools write caches there
	modules, err := filepath.Glob(filepath.Join(testenv.Root(t), webModules, "[^.]*"))
	must(t, err)
	for _, module := range modules {
		must(t, os.Symlink(module, filepath.Join(dir, "node_modules", filepath.Base(module))))
	}
	return dir
}

func TestBareImportsFollowTheProject(t *testing.T) {
	const bundled = `{"compilerOptions": {"moduleResolution": "Bundler", /* as templates have */ "noEmit": true,}}`
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"no project":       {nil, "./table.js"},
		"Node":             {map[string]string{"tsconfig.json": `{"compilerOptions": {"module": "NodeNext", "noEmit": true}}`}, "./table.js"},
		"tsc emits":        {map[string]string{"tsconfig.json": `{"compilerOptions": {"moduleResolution": "bundler"}}`}, "./table.js"},
		"a bundler":        {map[string]string{"tsconfig.json": "\ufeff" + bundled}, "./table"},
		"JavaScript":       {map[string]string{"jsconfig.json": `{}`}, "./table"},
		"the nearest wins": {map[string]string{"tsconfig.json": bundled, "src/shop/tsconfig.json": `{}`}, "./table.js"},
		"a base":           {map[string]string{"src/tsconfig.json": `{"extends": ["./absent", "../base"]}`, "base.json": bundled}, "./table"},
		"a package's base": {map[string]string{"tsconfig.json": `{"extends": "kit"}`, "node_modules/kit/tsconfig.json": bundled}, "./table"},
		"a base overruled": {map[string]string{"tsconfig.json": `{"extends": "./base.json", "compilerOptions": {"noEmit": false}}`, "base.json": bundled}, "./table.js"},
		"a circle":         {map[string]string{"tsconfig.json": `{"extends": "./tsconfig.json"}`}, "./table.js"},
		"not JSON":         {map[string]string{"tsconfig.json": `{`}, "./table.js"},
	} {
		dir := t.TempDir()
		for path, text := range c.files {
			save(t, filepath.Join(dir, path), text)
		}
		generateBare(t, filepath.Join(dir, "src/shop"))
		if !strings.Contains(read(t, filepath.Join(dir, "src/shop/client.ts")), `from "`+c.want+`";`) {
			t.Errorf("%s: the client does not import %s", name, c.want)
		}
	}
}

func TestViteBuildsABareClient(t *testing.T) {
	dir := webProject(t, "vite")
	generateBare(t, filepath.Join(dir, "src/shop"))
	run(t, dir, "tsc", "-b")
	if out := run(t, dir, "node", "node_modules/vite/bin/vite.js", "build", "--logLevel", "warn"); out != "" {
		t.Errorf("Vite warns:\n%s", out)
	}
}

// Any part of the runtime may be copied into a Next.js project, whose target refuses newer syntax.
func TestRuntimeCompilesForES2017(t *testing.T) {
	run(t, runtimeDir, "tsc", "-p", ".", "--noEmit", "--target", "ES2017")
}

func TestNextBuildsABareClient(t *testing.T) {
	testenv.NeedAll(t)
	t.Setenv("NEXT_TELEMETRY_DISABLED", "1")
	dir := webProject(t, "next")
	save(t, filepath.Join(dir, "package.json"), `{"private": true}`)
	// Turbopack follows no link out of its root, and the frameworks are linked.
	save(t, filepath.Join(dir, "next.config.js"), `module.exports = { turbopack: { root: "/" } };`)
	generateBare(t, filepath.Join(dir, "shop"))
	if out := run(t, dir, "node", "node_modules/next/dist/bin/next", "build"); strings.Contains(strings.ToLower(out), "warning") {
		t.Errorf("Next.js warns:\n%s", out)
	}
	for file, want := range map[string]string{"index.html": "<p>fetched by the server, paid</p>", "api.body": "fetched by nodeFetch"} {
		if got := read(t, filepath.Join(dir, ".next/server/app", file)); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s:\n%s", file, want, got)
		}
	}
}

func TestCommonJSLoadsAPackage(t *testing.T) {
	dir := webProject(t, "commonjs")
	shop := filepath.Join(dir, "source")
	generateInto(t, shop, shopAPI, typescript.Options{Name: "shop", With: typescript.OptionalModules()})
	run(t, shop, "npm", "run", "prepack")
	must(t, os.Rename(shop, filepath.Join(dir, "node_modules/shop")))
	save(t, filepath.Join(dir, "package.json"), `{"private": true}`)

	flags := []string{"--strict", "--skipLibCheck", "--target", "es2022", "--esModuleInterop", "--outDir", "dist", "main.ts", "--module"}
	run(t, dir, "tsc5", append(slices.Clip(flags), "commonjs", "--types", "node")...) // which ignores a package's exports
	run(t, dir, "tsc", append(flags, "node16")...)
	checkOutput(t, dir, "main")
	if run(t, dir, "node", "-p", "process.features.require_module") != "true\n" {
		return // that was the CommonJS build
	}
	same := `import("shop").then(({ APIError }) => console.log(APIError === require("shop").APIError))`
	if got := run(t, dir, "node", "-e", same); got != "true\n" {
		t.Errorf("require and import give two copies: %s", got)
	}
	t.Setenv("NODE_OPTIONS", "--no-experimental-require-module") // as before Node 20.19
	checkOutput(t, dir, "main")
}
