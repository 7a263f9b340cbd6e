package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestBadArguments(t *testing.T) {
	doc := libraryDocument(t)
	for args, want := range map[string]string{
		"":                               "name a command",
		"generat":                        `did you mean "generate"?`,
		"actions":                        "SOURCE is missing",
		"actions DOC extra":              `"extra" is one argument too many`,
		"actions DOC --exclud x":         "did you mean --exclude?",
		"actions DOC --include":          "needs an argument",
		"actions DOC --include Book.*":   `did you mean "Books.*"?`,
		"actions DOC --effect Books.*":   "PATTERN=Stateless",
		"call DOC Books.Lst":             `did you mean "Books.List"?`,
		"call DOC List --deny x":         "matches no action",
		"call DOC List --input-json [":   "--input-json:1:",
		"call DOC List --input-json -":   "the input is empty",
		"call DOC List --input-json=":    "the input is empty",
		"call DOC List --input-json [1]": "must be a JSON object",
		"call DOC List":                  "--backend URL",
		"generate DOC --json":            "say what to write",
		"build DOC --format 9":           "1, 2 or table",
		"build DOC --output DOC":         "the source itself",
	} {
		words := strings.Fields(args)
		for i := range words {
			words[i] = strings.Replace(words[i], "DOC", doc, 1)
		}
		if o := execute(t, "", words...); o.status != 2 || o.Error.Code != "invalid_arguments" || !strings.Contains(o.Error.Message, want) {
			t.Errorf("%s: exit %d, %s; want %s", args, o.status, o.stdout, want)
		}
	}
}

func TestFlagsWorkBeforeAndAfterArguments(t *testing.T) {
	doc := libraryDocument(t)
	want := `{"data":{"actions":[{"bindings":["listBooks"],"doc":"Search the catalogue","effect":"Stateless","id":"openapi/x#Books.List",` +
		`"ref":"Books.List","requiresConfirmation":false}],"app":"openapi/x"},"ok":true,"schemaVersion":"1"}` + "\n"
	for _, args := range [][]string{
		{"actions", doc, "--name", "x", "--include=GET *"},
		{"--json", "actions", "--name", "x", "--strict", doc, "--exclude", "POST *"},
		{"actions", "--name=x", "--include", "listBooks", "--", doc},
	} {
		if o := mustExecute(t, args...); o.stdout != want {
			t.Errorf("%v: got %s", args, o.stdout)
		}
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	for _, command := range newApp(&program{}).Commands {
		if help := mustExecute(t, command.Name, "--help").stdout; !strings.Contains(help, "  tangram-gen "+command.Name+" ") {
			t.Errorf("%s: %s", command.Name, help)
		}
	}
}

func TestEveryHelpIsTextWhenPiped(t *testing.T) {
	testenv.CheckHelp(t, "tangram-gen", run)
}

func TestABadFileGetsOneFindingAndLeavesTheOutputWhole(t *testing.T) {
	out := t.TempDir()
	mustExecute(t, "generate", libraryDocument(t), "--go", out)
	before := folderContents(t, out)
	whole, _ := os.ReadFile(libraryDocument(t))
	for path, want := range map[string]string{
		filepath.Join(out, "absent.yaml"):                                 "does not exist",
		tempFile(t, "empty.yaml", "\n"):                                   "empty",
		tempFile(t, "cut.json", `{"openapi": "3.0.0", "paths": {`):        "cut off",
		tempFile(t, "cut.yaml", string(whole[:len(whole)/2])):             "cut off",
		tempFile(t, "page.json", "<!DOCTYPE html><html>Not found</html>"): "HTML",
		tempFile(t, "events.yaml", "asyncapi: 3.0.0\n"):                   "AsyncAPI",
		tempFile(t, "graph.json", `{"formatVersion": "9"}`):               "update tangram-gen",
		t.TempDir(): "manifests",
	} {
		o := execute(t, "", "generate", path, "--go", out)
		oneFinding := regexp.MustCompile(`^` + regexp.QuoteMeta(path) + `\S*: error: .+ \[[a-z_.]+\]\n$`)
		if o.status != 2 || o.stdout != "" || !oneFinding.MatchString(o.stderr) || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: exit %d, %s%s; want %q", filepath.Base(path), o.status, o.stdout, o.stderr, want)
		}
	}
	if !maps.Equal(before, folderContents(t, out)) {
		t.Error("the earlier output changed")
	}
}

func TestValidate(t *testing.T) {
	var paths strings.Builder
	for i := range 30 {
		fmt.Fprintf(&paths, "  /é%d/{id}: {post: {operationId: searchShelf%d}}\n", i, i)
	}
	doc := tempFile(t, "api.yaml", "openapi: 3.0.3\npaths:\n"+paths.String())

	o := mustExecute(t, "validate", doc)
	lines := strings.Split(strings.TrimSpace(o.stderr), "\n")
	if len(lines) != 11 || !strings.HasPrefix(lines[0], doc+":3:3: warning:") || lines[5] != "... and 25 more [openapi.path_parameter]" {
		t.Errorf("findings are not grouped, counted and worst first:\n%s", o.stderr)
	}
	if len(o.Data["findings"].([]any)) != 60 || strings.Contains(o.stdout, "é") {
		t.Errorf("the envelope must hold every finding, in ASCII: %s", o.stdout)
	}
	if o := execute(t, "", "validate", doc, "--strict"); o.status != 2 || o.Data["valid"] != false {
		t.Errorf("with --strict: exit %d, %s", o.status, o.stdout)
	}
}

func TestASourceAndItsGraphGenerateTheSameBytes(t *testing.T) {
	for name, source := range map[string]func(testing.TB) string{
		"document": libraryDocument, "package": ordersPackage,
		"github": func(t testing.TB) string { return testenv.Document(t, "github") },
	} {
		t.Run(name, func(t *testing.T) {
			dir, flag := t.TempDir(), "--out"
			if name == "github" {
				flag = "--go" // the others would take long and show nothing more
			}
			generate := func(source, folder string) map[string]string {
				if o := mustExecute(t, "generate", source, "--name", "sample", flag, filepath.Join(dir, folder, "sample")); o.stdout != "" {
					t.Errorf("generate printed %s", o.stdout)
				}
				return folderContents(t, filepath.Join(dir, folder))
			}
			graph := filepath.Join(dir, "graph.json")
			mustExecute(t, "build", source(t), "--format", "2", "--output", graph)
			if !maps.Equal(generate(source(t), "first"), generate(graph, "second")) {
				t.Error("the outputs differ")
			}
		})
	}
}

func TestBuildChoosesAFormat(t *testing.T) {
	output := filepath.Join(t.TempDir(), "new", "graph.json")
	for source, want := range map[string]string{libraryDocument(t): "2", ordersPackage(t): "1"} {
		o := mustExecute(t, "build", source, "--output", output)
		data, _ := os.ReadFile(output)
		if !strings.Contains(string(data), `"formatVersion": "`+want+`"`) || strings.Contains(o.stderr, "graph.lossy") != (want == "1") {
			t.Errorf("%s: want format %s; got %.40s, %s", source, want, data, o.stderr)
		}
		if listed := mustExecute(t, "actions", output); listed.stdout != mustExecute(t, "actions", source).stdout {
			t.Errorf("%s: the graph lists %s", source, listed.stdout)
		}
	}
}

func TestInspectNamesTheCredentialVariables(t *testing.T) {
	o := mustExecute(t, "inspect", libraryDocument(t), "--action", "Borrow")
	for _, want := range []string{`"env":["TANGRAM_LIBRARY_CARD","TANGRAM_LIBRARY_TOKEN"]`, `"days":{"location":"body","name":"days"}`, `"maximum":28`} {
		if !strings.Contains(o.stdout, want) {
			t.Errorf("no %s in %s", want, o.stdout)
		}
	}
}

func TestTheExamplesClientsAreUpToDate(t *testing.T) {
	examples := filepath.Join(testenv.Root(t), "examples")
	for name, source := range map[string]string{"library": libraryDocument(t), "orders": ordersPackage(t)} {
		out := t.TempDir()
		mustExecute(t, "generate", source, "--go", out, "--runtime", "import", "--go-module", "github.com/tangram-gen/tangram-gen/examples/"+name+"/client")
		fresh := folderContents(t, out)
		delete(fresh, "go.mod")
		if !maps.Equal(fresh, folderContents(t, filepath.Join(examples, name, "client"))) {
			t.Errorf("examples/%s/client is stale; run go generate ./examples/%s", name, name)
		}
	}
}
