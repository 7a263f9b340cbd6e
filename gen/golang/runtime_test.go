package golang

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// standardLibrary imports the packages that the runtime does, from the build cache.
func standardLibrary(t *testing.T) types.Importer {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", RuntimeImport, "embed").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[name] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(name string) (io.ReadCloser, error) { return os.Open(exports[name]) })
}

func TestACopyCompilesWithAnyOnePart(t *testing.T) {
	std, parts := standardLibrary(t), []string{"none"}
	for _, s := range runtimeSources() {
		if want := strings.ReplaceAll(s.part, "/", "_") + ".go"; s.variable != "" && s.name != want {
			t.Errorf("%s declares %s, so it must be named %s", s.name, s.part, want)
		} else if s.variable != "" {
			parts = append(parts, s.part)
		}
	}
	for _, part := range parts {
		fset, files := token.NewFileSet(), []*ast.File(nil)
		for _, f := range copyRuntime(nil, "", "example.test/tangram", func(name string) bool { return name == part }) {
			if part == "none" {
				if formatted, err := format.Source(f.Data); err != nil || !bytes.Equal(formatted, f.Data) {
					t.Errorf("gofmt would change %s: %v", f.Path, err)
				}
			}
			if parsed, err := parser.ParseFile(fset, f.Path, f.Data, parser.SkipObjectResolution); err != nil {
				t.Fatal(err)
			} else if path.Dir(f.Path) == "." {
				files = append(files, parsed)
			}
		}
		if _, err := (&types.Config{Importer: std, GoVersion: "go" + goVersion}).Check("tangram", fset, files, nil); err != nil {
			t.Errorf("with %s: %v", part, err)
		}
	}
}

func TestASmallClientIsFewFilesWithOnlyWhatItNeeds(t *testing.T) {
	graph, findings := loader.Load(t.Context(), "../../examples/library/openapi.yaml", loader.Options{})
	if graph == nil {
		t.Fatal(findings)
	}
	out, err := Target{}.Generate(graph, gen.Request{Dir: t.TempDir()})
	if files := len(out.Files) + 1; err != nil || files > 12 { // with the lock
		t.Fatalf("%d files, %v", files, err)
	}
	for _, f := range out.Files {
		for _, unwanted := range []string{"connectorSigner", "mailCodec", "eventsCodec", "HostCall"} {
			if bytes.Contains(f.Data, []byte(unwanted)) {
				t.Errorf("%s holds %s", f.Path, unwanted)
			}
		}
	}
}

func TestAnUnknownSignerIsRefused(t *testing.T) {
	graph := &ir.Graph{Name: "shop", Schemes: []ir.Scheme{{Name: "key", Signer: "missing"}}}
	if _, err := Generate(graph, Options{WriteModule: true}); err == nil || !strings.Contains(err.Error(), "signer_missing.go") {
		t.Errorf("got %v", err)
	}
}
