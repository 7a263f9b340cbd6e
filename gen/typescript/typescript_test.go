package typescript_test

import (
	"flag"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/typescript"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func TestExpectedOutput(t *testing.T) {
	for name, c := range map[string]struct {
		document string
		shown    []string
	}{
		"shop":    {shopAPI, []string{"README.md", "package.json", "actions.ts", "client.ts", "orders.ts", "types.ts"}},
		"awkward": {awkwardAPI, []string{"actions.ts", "call.ts", "client.ts", "types.ts"}},
	} {
		files := generate(t, c.document, typescript.Options{Name: name})
		if !reflect.DeepEqual(files, generate(t, c.document, typescript.Options{Name: name})) {
			t.Errorf("%s: two runs differ", name)
		}
		var archive txtar.Archive
		for _, f := range files {
			if !strings.Contains(f.Path, "tangram/") && slices.Contains(c.shown, path.Base(f.Path)) {
				archive.Files = append(archive.Files, txtar.File{Name: f.Path, Data: withoutEntries(f)})
			}
		}
		golden, got := "testdata/"+name+".txtar", string(txtar.Format(&archive))
		if *update {
			save(t, golden, got)
		} else if got != read(t, golden) {
			t.Errorf("%s differs; run with -update and review the change", golden)
		}
	}
}

// withoutEntries leaves out the call table, which has tests of its own.
func withoutEntries(f gen.File) (text []byte) {
	for line := range strings.Lines(string(f.Data)) {
		if strings.HasPrefix(line, "  json: ") {
			line = "  json: …\n"
		}
		text = append(text, line...)
	}
	return text
}

func TestPackageNames(t *testing.T) {
	graph := load(t, shopAPI, "")
	for name, want := range map[string]string{
		"My Shop": "my-shop", "@Acme/shop": "@acme/shop", "events": "events-client", "_x/../y": "x-..-y", "商店": "api",
	} {
		files, err := typescript.Generate(graph, typescript.Options{Name: name})
		must(t, err)
		manifest := files[slices.IndexFunc(files, func(f gen.File) bool { return f.Path == "package.json" })]
		if !manifest.Seed || !strings.Contains(string(manifest.Data), `"name": "`+want+`"`) {
			t.Errorf("%s: want a seed that is named %s, got %s", name, want, manifest.Data)
		}
	}
}

// A program may import any module, so a schema's export must not depend on its size or on how often it is used.
func TestEachSchemaOfARequestIsExported(t *testing.T) {
	files := generate(t, "testdata/lean.yaml", typescript.Options{Name: "tracker"})
	schemas := string(files[slices.IndexFunc(files, func(f gen.File) bool { return f.Path == "src/schemas.ts" })].Data)
	for _, name := range []string{"stateSchema", "ticketSchema"} {
		if !strings.Contains(schemas, "export const "+name+":") {
			t.Errorf("%s is not declared:\n%s", name, schemas)
		}
	}
}

func TestErrorTypesYieldToTheDocuments(t *testing.T) {
	document := filepath.Join(t.TempDir(), "api.yaml")
	save(t, document, `{openapi: 3.1.0, info: {title: Odd, version: "1"}, components: {schemas: {ErrorBodies: {properties: {a: {}}}}},
paths: {/a: {get: {responses: {404: {description: x, content: {application/json: {schema: {$ref: "#/components/schemas/ErrorBodies"}}}}}}}}}`)
	files := generate(t, document, typescript.Options{Name: "odd"})
	types := string(files[slices.IndexFunc(files, func(f gen.File) bool { return f.Path == "src/types.ts" })].Data)
	for _, name := range []string{"ErrorBodies", "ErrorBodiesMap"} {
		if !strings.Contains(types, "export interface "+name+" {") {
			t.Errorf("%s is not declared:\n%s", name, types)
		}
	}
}
