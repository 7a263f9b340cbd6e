// Package manifesttest holds small Tangram packages for tests, valid and invalid.
//
// A file under testdata is a series of txtar archives, each after a line
// "=== name". An archive's comment may hold these lines:
//
//	from: NAME       start from a copy of an earlier case
//	remove: PATH...  and leave out these files or folders
//	want: CODE...    findings that have no line to be marked on
//	format1: TEXT    format 1 cannot hold the package, and its error says TEXT
//
// A comment "want CODE..." on a line of a file marks findings on that line.
package manifesttest

import (
	"embed"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/tangram-gen/tangram-gen/loader/manifest/schema"
)

//go:embed testdata/*.txtar
var testdata embed.FS

// A Case is a package and what loading it should give.
type Case struct {
	Name  string
	Files map[string]string
	// Want lists the errors and warnings, as "CODE" or "CODE PATH:LINE", but for
	// the warning of a local dependency, which every case has.
	Want         []string
	Format1Error string
}

// Cases returns every case.
func Cases(t testing.TB) []Case {
	t.Helper()
	var cases []Case
	known := map[string]map[string]string{}
	for _, name := range []string{"apps", "connectors", "vendors", "format1", "broken", "warned"} {
		data, err := testdata.ReadFile("testdata/" + name + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range strings.Split("\n"+string(data), "\n=== ")[1:] {
			c := parse(txtar.Parse([]byte(text)), known)
			cases, known[c.Name] = append(cases, c), c.Files
		}
	}
	return cases
}

// Named returns one case.
func Named(t testing.TB, name string) Case {
	t.Helper()
	for _, c := range Cases(t) {
		if c.Name == name {
			return c
		}
	}
	t.Fatalf("there is no case %q", name)
	return Case{}
}

func parse(archive *txtar.Archive, known map[string]map[string]string) Case {
	name, comment, _ := strings.Cut(string(archive.Comment), "\n")
	c := Case{Name: name, Files: Project()}
	for line := range strings.Lines(comment) {
		switch key, rest, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "from":
			c.Files = maps.Clone(known[rest])
		case "remove":
			for prefix := range strings.FieldsSeq(rest) {
				maps.DeleteFunc(c.Files, func(path, _ string) bool { return strings.HasPrefix(path, prefix) })
			}
		case "want":
			c.Want = append(c.Want, strings.Fields(rest)...)
		case "format1":
			c.Format1Error = rest
		}
	}
	for _, f := range archive.Files {
		c.Files[f.Name] = string(f.Data)
		for i, line := range strings.Split(string(f.Data), "\n") {
			_, codes, _ := strings.Cut(strings.Replace(line, "# want ", "// want ", 1), "// want ")
			for code := range strings.FieldsSeq(codes) {
				c.Want = append(c.Want, code+" "+f.Name+":"+strconv.Itoa(i+1))
			}
		}
	}
	return c
}

// Project returns the files that make our schema a local dependency, since
// Tangram's SDK cannot fetch its own offline.
func Project() map[string]string {
	files := map[string]string{
		"manifests/PklProject": `amends "pkl:Project"
dependencies { ["tangram-app-manifest"] = import("../schema/PklProject") }
`,
		"manifests/PklProject.deps.json": `{"schemaVersion": 1, "resolvedDependencies": {
  "package://tangram-gen.invalid/tangram-app-manifest@1":
    {"type": "local", "uri": "projectpackage://tangram-gen.invalid/tangram-app-manifest@1.0.0", "path": "../schema"}}}
`,
	}
	names, _ := fs.Glob(schema.FS, "*")
	for _, name := range names {
		data, _ := schema.FS.ReadFile(name)
		files["schema/"+name] = string(data)
	}
	return files
}

// Write puts the package in a new temporary folder, and returns that.
func (c Case) Write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range c.Files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
