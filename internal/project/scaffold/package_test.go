package scaffold

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

const awkward = `swagger: "2.0"
info: {title: 3D "prints", version: 2024-01-01}
paths:
  /jobs:
    get: {summary: "\\(read(\"env:HOME\")) \" \t \u202e 😀", responses: {200: {description: ok, schema: {$ref: "#/definitions/Job"}}}}
    post: {operationId: same, parameters: [{name: job, in: body, schema: {$ref: "#/definitions/Job"}}], responses: {204: {description: ok}}}
  /jobs/{id}:
    parameters: [{name: id, in: path, required: true, type: string}]
    delete: {operationId: same, responses: {204: {description: ok}}}
    put: {operationId: 7, responses: {204: {description: ok}}}
definitions:
  Job: {type: object, properties: {on: {type: string, example: 2024-01-01}}}
`

func TestTangramFindsAScaffoldedPackageValid(t *testing.T) {
	pkl, sdk := filepath.Dir(testenv.Pkl(t)), testenv.Tool(t, "tangram-app")
	t.Setenv("PATH", pkl+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("TANGRAM_HOME", t.TempDir())
	library, err := os.ReadFile("../../../examples/library/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	shared := "openapi: 3.1\ninfo: {title: A}\npaths: {/a: {$ref: '#/components/pathItems/p'}, /b: {$ref: '#/components/pathItems/p'}}\n" +
		"components: {pathItems: {p: {get: {operationId: get}}}}\n"
	for _, document := range []string{string(library), awkward, shared} {
		source := loader.Open(t.Context(), "-", loader.Options{Stdin: strings.NewReader(document), KeepDocument: true})
		files, err := Package(source.Graph, source.Document, "com.example")
		if err != nil {
			t.Fatal(err)
		}
		// The SDK cannot fetch the schema offline, so the project files are those of the test packages.
		c := manifesttest.Cases(t)[0]
		maps.DeleteFunc(c.Files, func(path, _ string) bool {
			return !strings.HasPrefix(path, "schema/") && !strings.Contains(path, "PklProject")
		})
		for name, data := range files {
			if c.Files["manifests/"+name] == "" {
				c.Files["manifests/"+name] = string(data)
			}
		}
		dir := c.Write(t)
		var verdict struct{ Data struct{ Valid bool } }
		if printed := testenv.Run(t, dir, nil, sdk, "validate", "."); json.Unmarshal([]byte(printed), &verdict) != nil || !verdict.Data.Valid {
			t.Errorf("the SDK says %s", printed)
		}
		g, findings := loader.Load(t.Context(), dir, loader.Options{})
		if g == nil || len(g.Actions) != len(source.Graph.Actions) {
			t.Fatal(findings)
		}
		for _, want := range source.Graph.Actions {
			got, err := g.Lookup(want.Ref())
			if err != nil || got.Binding.Route() != want.Bindings[0].Route() || got.Action.Effect != want.Effect ||
				len(got.Binding.Inputs) != len(want.Bindings[0].Inputs) || !strings.HasPrefix(got.Action.Description, want.Summary) {
				t.Errorf("%s became %+v, %v", want.Ref(), got.Action, err)
			}
		}
	}
}
