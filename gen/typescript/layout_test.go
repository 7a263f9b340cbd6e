package typescript_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/ir"
)

// modules holds TypeScript sources by their paths, without ".ts".
type modules map[string]string

func runtimeModules(t *testing.T) modules {
	t.Helper()
	found := modules{}
	must(t, fs.WalkDir(os.DirFS(runtimeDir+"/src"), ".", func(file string, _ fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(file, ".ts"); ok {
			found[name] = read(t, runtimeDir+"/src/"+file)
		}
		return err
	}))
	return found
}

var relativeImport = regexp.MustCompile(`(?:from |import ?\(?)"(\.[^"]+)\.js"`)

// importsOf returns the modules that one imports or exports from, for types too.
func (m modules) importsOf(name string) (imported []string) {
	for _, match := range relativeImport.FindAllStringSubmatch(m[name], -1) {
		imported = append(imported, path.Join(path.Dir(name), match[1]))
	}
	return imported
}

func (m modules) checkNoCircle(t *testing.T) {
	t.Helper()
	done := map[string]bool{}
	var visit func(trail []string, name string)
	visit = func(trail []string, name string) {
		if slices.Contains(trail, name) {
			t.Fatalf("an import circle: %s, %s", strings.Join(trail, ", "), name)
		}
		if !done[name] {
			for _, next := range m.importsOf(name) {
				visit(append(trail, name), next)
			}
		}
		done[name] = true
	}
	for name := range m {
		visit(nil, name)
	}
}

func TestRuntimeImportsPointOneWay(t *testing.T) {
	all := runtimeModules(t)
	all.checkNoCircle(t)
	layers := map[string]int{"core": 1, "codec": 2, "signer": 2, "pager": 2, "transport": 2, "feature": 3, ".": 3}
	for name := range all {
		if layers[path.Dir(name)] == 0 {
			t.Errorf("%s is in no known folder", name)
		}
		for _, imported := range all.importsOf(name) {
			if layers[path.Dir(imported)] > layers[path.Dir(name)] {
				t.Errorf("%s must not import %s", name, imported)
			}
			if (imported == "signer/connector" || imported == "codec/mail") && name != "parts" {
				t.Errorf("%s imports %s, which only a connector's client may hold", name, imported)
			}
		}
	}
}

func TestCoreIsSmall(t *testing.T) {
	lines := 0
	for name, text := range runtimeModules(t) {
		if path.Dir(name) == "core" {
			lines += strings.Count(text, "\n")
		}
	}
	if lines == 0 || lines > 4000 {
		t.Errorf("the core has %d lines; want at most 4,000", lines)
	}
}

// A client's copy joins the files of each folder.
func TestRuntimeFilesCanBeJoined(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^(?:export )?(?:async )?(?:function\*?|const|let|class|interface|type) ([\w$]+)`)
	start := regexp.MustCompile(`\A(// .*\n)+\n(import [^;]*;\n)*`)
	owners := map[string]string{}
	for name, text := range runtimeModules(t) {
		if path.Dir(name) == "." {
			continue
		}
		if head := start.FindString(text); head == "" || relativeImport.MatchString(text[len(head):]) {
			t.Errorf("%s must start with a comment on its job, a blank line and all its imports", name)
		}
		for _, match := range declaration.FindAllStringSubmatch(text, -1) {
			if owner, taken := owners[match[1]]; taken {
				t.Errorf("both %s and %s declare %s", owner, name, match[1])
			}
			owners[match[1]] = name
		}
	}
}

func TestAClientHoldsFewFilesAndOnlyItsParts(t *testing.T) {
	output, err := typescript.Target{}.Generate(load(t, "../../examples/library/openapi.yaml", ""), gen.Request{})
	must(t, err)
	if n := len(output.Files) + 1; n > 30 { // with the lock
		t.Errorf("the library's client has %d files; want at most 30", n)
	}
	copied := modules{}
	for _, f := range output.Files {
		if name, ok := strings.CutPrefix(f.Path, "src/tangram/"); ok {
			copied[strings.TrimSuffix(name, ".ts")] = string(f.Data)
		}
	}
	copied.checkNoCircle(t)
	for name, want := range map[string]bool{"signerOauth": true, "signerConnector": false, "codecMail": false, "pagerLastid": false} {
		if strings.Contains(copied["signer"]+copied["codec"]+copied["pager"]+copied["parts"], name) != want {
			t.Errorf("holding %s: want %v", name, want)
		}
	}
}

func TestAPartThatTheRuntimeLacksIsAnError(t *testing.T) {
	graph := load(t, shopAPI, "")
	graph.Schemes = append(graph.Schemes, ir.Scheme{Name: "signed", Signer: "absent"})
	if _, err := typescript.Generate(graph, typescript.Options{}); err == nil || !strings.Contains(err.Error(), "signer/absent") {
		t.Errorf("got %v, want an error that names signer/absent", err)
	}
}
