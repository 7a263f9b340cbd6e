package golden

import (
	"bytes"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/gen/python"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
)

const trickyAPI = "testdata/reference/tricky.yaml"

func TestExpectedReference(t *testing.T) {
	graph, _ := load(t, trickyAPI, "tricky")
	got := referenceOf(generateGo(t, graph, golang.Options{WriteModule: true}))
	const path = "testdata/reference/tricky.md"
	if *update {
		write(t, ".", gen.File{Path: path, Data: got})
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	compareLines(t, path, string(got), string(want))
}

func TestReferenceExamples(t *testing.T) {
	graph, _ := load(t, trickyAPI, "tricky")
	testExamples(t, graph)
}

func TestReferenceExamplesOfGitHubAndStripe(t *testing.T) {
	testenv.NeedAll(t)
	github, _ := load(t, testenv.Document(t, "github"), "github")
	stripe, _ := load(t, testenv.Document(t, "stripe.com.json"), "stripe")
	testExamples(t, github, stripe)
}

// testExamples compiles the examples in each reference.md, and runs them against a fake that
// fails every call with a 418. So each must pass validation and the policy, and end in an APIError.
func testExamples(t *testing.T, graphs ...*ir.Graph) {
	for language, run := range map[string]func(*testing.T, []*ir.Graph) string{
		"go": runGoExamples, "python": runPythonExamples, "typescript": runTypeScriptExamples,
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			var want int
			for _, g := range graphs {
				for _, m := range model.New(g).Methods() {
					want += len(reference.Forms(m))
				}
			}
			if got := run(t, graphs); got != strings.Repeat("418\n", want) {
				t.Errorf("%d of %d examples reached the fake; the others:\n%s", strings.Count(got, "418\n"), want, strings.ReplaceAll(got, "418\n", ""))
			}
		})
	}
}

func referenceOf(files []gen.File) []byte {
	return files[slices.IndexFunc(files, func(f gen.File) bool { return f.Path == reference.FileName })].Data
}

var fenced = regexp.MustCompile("(?ms)^```\\w+\n(.*?)^```$")

// examplesIn returns the first block of a reference.md, and the others each put into a format.
func examplesIn(t *testing.T, files []gen.File, format string) (setup, examples string) {
	t.Helper()
	markdown := referenceOf(files)
	if bytes.Contains(markdown, []byte("hunter2")) {
		t.Error("the reference shows a secret")
	}
	blocks := fenced.FindAllSubmatch(markdown, -1)
	var text strings.Builder
	for _, block := range blocks[1:] {
		fmt.Fprintf(&text, format, strings.ReplaceAll(strings.TrimSpace(string(block[1])), "\n", "\n    "))
	}
	return string(blocks[0][1]), text.String()
}

// program fills one of the templates in testdata/reference. The fake takes the place of the environment's credentials.
func program(t *testing.T, template, setup, examples string) []byte {
	t.Helper()
	text, err := os.ReadFile("testdata/reference/" + template + ".tmpl")
	if err != nil {
		t.Fatal(err)
	}
	setup = strings.NewReplacer(
		"tangram.WithEnvCredentials()", "tangram.WithTransport(fake)", "env_credentials=True", "transport=fake", "env: process.env", "transport: fake",
	).Replace(setup)
	last := strings.LastIndex(setup, "\n\n")
	return []byte(strings.NewReplacer("$IMPORTS", setup[:last], "$CLIENT", strings.TrimSpace(setup[last:]), "$EXAMPLES", examples).Replace(string(text)))
}

// runGoExamples has the import paths of [testGoClients], so that the two share compiled packages.
func runGoExamples(t *testing.T, graphs []*ir.Graph) (printed string) {
	dir, shared := t.TempDir(), graphs[0].Name+"/tangram"
	write(t, dir, gen.File{Path: "go.mod", Data: []byte("module " + modulePath + "\n\ngo 1.24\n")})
	write(t, filepath.Join(dir, shared), golang.SharedRuntime(modulePath+"/"+shared)...)
	for _, graph := range graphs {
		files, err := golang.Generate(graph, golang.Options{ImportPath: modulePath + "/" + graph.Name, RuntimeImport: modulePath + "/" + shared})
		if err != nil {
			t.Fatal(err)
		}
		checkFormatted(t, files)
		setup, examples := examplesIn(t, files, "func() error {\n%s\nreturn nil\n},\n")
		setup = fmt.Sprintf("import %q\n%s", modulePath+"/"+shared+"/tangramtest", setup)
		write(t, filepath.Join(dir, graph.Name), append(files, gen.File{Path: "examples/main.go", Data: program(t, "main.go", setup, examples)})...)
		execute(t, dir, "go", "vet", "-trimpath", "./"+graph.Name+"/examples")
		printed += execute(t, dir, "go", "run", "-trimpath", "./"+graph.Name+"/examples")
	}
	return printed
}

func checkFormatted(t *testing.T, files []gen.File) {
	for _, block := range fenced.FindAllSubmatch(referenceOf(files), -1)[1:] {
		if formatted, err := format.Source(block[1]); err != nil || !bytes.Equal(formatted, block[1]) {
			t.Errorf("gofmt would change this (%v):\n%s", err, block[1])
		}
	}
}

func runPythonExamples(t *testing.T, graphs []*ir.Graph) (printed string) {
	dir := t.TempDir()
	var programs []string
	for _, graph := range graphs {
		files, err := python.Generate(graph, python.Options{})
		if err != nil {
			t.Fatal(err)
		}
		setup, examples := examplesIn(t, files, "@example\ndef _() -> None:\n    %s\n")
		setup = "from " + graph.Name + ".testing import Fake\nfrom " + graph.Name + " import APIError, TangramError\n" + setup
		programs = append(programs, graph.Name+"_examples.py")
		write(t, dir, append(files, gen.File{Path: graph.Name + "_examples.py", Data: program(t, "main.py", setup, examples)})...)
		printed += runPython(t, dir, graph.Name+"_examples.py")
	}
	runPython(t, dir, append([]string{"-m", "mypy", "--strict", "--cache-dir", os.DevNull}, programs...)...)
	return printed
}

func runTypeScriptExamples(t *testing.T, graphs []*ir.Graph) (printed string) {
	for _, graph := range graphs {
		dir := t.TempDir()
		files, err := typescript.Generate(graph, typescript.Options{Bare: true})
		if err != nil {
			t.Fatal(err)
		}
		setup, examples := examplesIn(t, files, "await example(async () => {\n    %s\n});\n")
		write(t, dir, append(files, gen.File{Path: "main.mts", Data: program(t, "main.ts", setup, examples)},
			gen.File{Path: "package.json", Data: []byte(`{"type": "module"}`)})...)
		execute(t, dir, testenv.Tool(t, "tsc"), "--strict", "--target", "es2022", "--module", "nodenext", "--skipLibCheck", "--outDir", "dist", "main.mts")
		printed += execute(t, dir, testenv.Tool(t, "node"), "dist/main.mjs")
	}
	return printed
}

func TestGoExamplesLeaveOwnTypesToTheUser(t *testing.T) {
	graph, _ := load(t, trickyAPI, "tricky")
	own := golang.OwnType{Path: "example.test/own", Name: "Mine"}
	files := generateGo(t, graph, golang.Options{WriteModule: true, OwnTypes: golang.OwnTypes{
		Schemas: map[string]golang.OwnType{"Dog": own}, Formats: map[string]golang.OwnType{"uuid": own},
	}})
	checkFormatted(t, files)
	_, examples := examplesIn(t, files, "%s")
	if !strings.Contains(examples, "// Class needs a value") || !strings.Contains(examples, "// Dog needs a value") || strings.Contains(examples, "Mine") {
		t.Errorf("the examples are:\n%s", examples)
	}
}
