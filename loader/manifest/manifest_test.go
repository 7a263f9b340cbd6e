package manifest_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

func options(t testing.TB) manifest.Options {
	t.Helper()
	return manifest.Options{Pkl: testenv.Pkl(t), CacheDir: t.TempDir()}
}

func mustLoad(t testing.TB, path string) *manifest.Package {
	t.Helper()
	pkg, findings := manifest.Load(t.Context(), path, options(t))
	if pkg == nil {
		t.Fatal(findings.Err())
	}
	return pkg
}

// failure loads a package that must have exactly one error, and returns that.
func failure(t *testing.T, path string, opts manifest.Options) ir.Finding {
	t.Helper()
	pkg, findings := manifest.Load(t.Context(), path, opts)
	errs := slices.DeleteFunc(findings, func(f ir.Finding) bool { return f.Severity != ir.Error })
	if pkg != nil || len(errs) != 1 {
		t.Fatalf("got package %v and errors %v, want one error", pkg != nil, errs)
	}
	return errs[0]
}

// notesWith writes the smallest package with some files replaced, given as name and text.
func notesWith(t *testing.T, pairs ...string) string {
	t.Helper()
	c := manifesttest.Named(t, "notes")
	for pair := range slices.Chunk(pairs, 2) {
		c.Files[pair[0]] = strings.ReplaceAll(pair[1], "$OLD", c.Files[pair[0]])
	}
	return c.Write(t)
}

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, want) {
		t.Errorf("got %s\nwant it to hold %s", text, want)
	}
}

func TestCases(t *testing.T) {
	for _, c := range manifesttest.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			dir := c.Write(t)
			pkg, findings := manifest.Load(t.Context(), dir, options(t))
			checkFindings(t, dir, findings, c.Want)
			if (pkg == nil) != findings.Has(ir.Error) {
				t.Fatalf("package is nil: %v, with %v", pkg == nil, findings.Err())
			}
			if pkg == nil {
				return
			}
			must(t, pkg.Graph.Check())
			if _, err := pkg.Format1(); c.Format1Error != "" {
				wantText(t, err, c.Format1Error)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func checkFindings(t *testing.T, dir string, findings ir.Findings, want []string) {
	t.Helper()
	want = slices.Clone(want)
	for _, f := range findings {
		if f.Severity == ir.OK || f.Severity == ir.Note || f.Code == "layout.pkl_lock_local_development" {
			continue
		}
		file, _ := filepath.Rel(dir, f.File)
		placed := fmt.Sprintf("%s %s:%d", f.Code, filepath.ToSlash(file), f.Line)
		if i := slices.IndexFunc(want, func(w string) bool { return w == placed || w == f.Code }); i >= 0 {
			want = slices.Delete(want, i, i+1)
		} else {
			t.Errorf("unexpected %s: %s", placed, f.Message)
		}
	}
	if len(want) > 0 {
		t.Errorf("missing %q", want)
	}
}

func TestExample(t *testing.T) {
	pkg, findings := manifest.Load(t.Context(), filepath.Join(testenv.Root(t), "examples", "orders"), options(t))
	if pkg == nil || findings.Has(ir.Warning) {
		t.Fatal(findings)
	}
	wantText(t, findings, "[pkl.builtin_schema]")
	var got []string
	for _, a := range pkg.Graph.Actions {
		got = append(got, fmt.Sprintln(a.ID, a.Bindings[0].Route(), a.Effect, a.RequiresConfirmation, a.Privileges, a.Summary))
	}
	want := `com.example/orders#Order.List GET /orders Stateless false [Order:Read] List orders, oldest first.
com.example/orders#Order.Get GET /orders/{order_id} Stateless false [Order:Read] Get one order.
com.example/orders#Order.Create POST /orders Reversible true [Order:Create] Place an order.
com.example/orders#Order.Cancel POST /orders/{order_id}/cancel Irreversible true [Order:Delete] Cancel an order.
`
	if got := strings.Join(got, ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if g := pkg.Graph; g.Name != "orders" || g.Provenance.DevelopmentOnly || g.Provenance.Authority != "development" {
		t.Errorf("got %s with %+v", g.Name, g.Provenance)
	}
}

func TestOldSpellings(t *testing.T) {
	const settings, imports = "manifests/settings.pkl", `import "@tangram-app-manifest/`
	for _, c := range []struct{ file, text, want string }{
		{settings, imports + `core.pkl"` + "\nsettings = core.x", "use @tangram-app-manifest/manifest.pkl"},
		{settings, `import "package://old.invalid/m@2.5.0#/core.pkl"` + "\nsettings = core.x", "use @tangram-app-manifest/manifest.pkl"},
		{settings, imports + `resource-types.pkl" as r` + "\nsettings = r.x", "use @tangram-app-manifest/resources.pkl"},
		{settings, imports + `manifest.pkl"` + "\nsettings = manifest.NATIVE_APP_TYPE", "use APP_TYPE"},
		{settings, imports + `manifest.pkl"` + "\nsettings = new manifest.ResourceType {}", "use resources.ResourceType"},
		{settings, imports + `connector.pkl"` + "\nsettings = new connector.Template {}", "use connector.HeaderTemplate"},
		{settings, imports + `resources.pkl"` + "\nsettings = new resources.BodyField { index = 0 }", "inside path"},
		{settings, imports + `resources.pkl"` + "\nsettings = new resources.Action { surface {} }", "use presentation"},
		{settings, imports + `ui.pkl"` + "\nsettings = new ui.ActionBinding {}", "performAction"},
		{"manifests/app.pkl", `appType = "ConnectorApp"`, `use "Connector"`},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			wantText(t, failure(t, notesWith(t, c.file, c.text), options(t)), c.want)
		})
	}
}

func TestPklErrorIsOneLineWithItsColumn(t *testing.T) {
	dir := notesWith(t, "manifests/settings.pkl", "settings {\n    size = 1 + missing\n}\n")
	f := failure(t, dir, options(t))
	wantText(t, f, filepath.Join(dir, "manifests", "settings.pkl")+":2:16: error: Cannot find property `missing`.")
	if strings.Contains(f.Message, "\n") || f.Path != "manifests/" {
		t.Errorf("got %q at %s", f.Message, f.Path)
	}
}

func TestAValidPackageBuilds(t *testing.T) {
	const types = "import \"../kit.pkl\"\ntypes = List(kit.type(%q, List(kit.get(%q, \"call\"))), kit.type(\"A\", List(kit.get(\"B.C\", \"call\"))))"
	for _, names := range [][2]string{{"A.B", "C"}, {"Note", ""}} {
		dir := notesWith(t, "manifests/api/resources.pkl", fmt.Sprintf(types, names[0], names[1]))
		wantText(t, failure(t, dir, options(t)), "[action.id]")
	}
	app := strings.Replace(manifesttest.Named(t, "notes").Files["manifests/app.pkl"], "com.example", "a/b", 1)
	wantText(t, failure(t, notesWith(t, "manifests/app.pkl", app), options(t)), "[application.id]")
}

func TestHoweverFilesWereSaved(t *testing.T) {
	for name, e := range map[string]encoding.Encoding{
		"UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16":            unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"Windows-1252":      charmap.Windows1252,
	} {
		c := manifesttest.Named(t, "notes")
		for _, file := range []string{"manifests/app.pkl", "manifests/PklProject"} {
			text, err := e.NewEncoder().String(strings.NewReplacer("\n", "\r\n", "Keeps notes.", "Größe").Replace(c.Files[file]))
			must(t, err)
			c.Files[file] = text
		}
		if got := mustLoad(t, c.Write(t)).Graph.Package.Description; got != "Größe" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWhatWouldCrashPkl(t *testing.T) {
	dir := notesWith(t, "manifests/PklProject", `amends "pkl:Project" dependencies { ["a"] { uri = "package://a b/c@1.0.0" } }`)
	wantText(t, failure(t, dir, options(t)), "write that as package://host/name@1.2.3")
	dir = notesWith(t, "manifests/app.pkl", `$OLD readme = import("tangram:/package/%ff.pkl").text`)
	wantText(t, failure(t, dir, options(t)), "file does not exist")
}

func BenchmarkLoad(b *testing.B) {
	dir := filepath.Join(testenv.Root(b), "examples", "orders")
	for b.Loop() {
		mustLoad(b, dir)
	}
}
