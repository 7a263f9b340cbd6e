package golang

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func TestExported(t *testing.T) {
	for name, want := range map[string]string{
		"html_url": "HTMLURL", "user_ids": "UserIDs", "sha256": "SHA256", "ipv6": "IPv6", "oauth2_token": "OAuth2Token",
		"2fa": "X2fa", "v1.2": "V1_2", "书名": "X书名", "größe": "Größe", "ßeta": "Xßeta", "книга": "Книга", "type": "Type",
	} {
		if got := exported("", model.Name{Parts: []string{name}}.Words()); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestPackageAndModuleNames(t *testing.T) {
	for name, want := range map[string]string{
		"pet-store": "petstore petstore", "my_api": "my_api my_api", "1password": "api1password api1password",
		"图书": "api api", "main": "mainapi mainapi", "go": "goapi goapi", "x_test": "x_testapi x_testapi",
		"time": "time timeapi", "aux": "aux auxapi",
	} {
		if got := packageName(name) + " " + defaultModule(packageName(name)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestFileNamesAreNeverSpecial(t *testing.T) {
	for name, want := range map[string]string{
		"speed_test": "api-speed-test.gen.go", "Windows": "api-windows.gen.go", "CON": "api-con.gen.go",
		"../x": "api-x.gen.go", "图书": "api-other.gen.go", strings.Repeat("x", 300): "api-" + strings.Repeat("x", 60) + ".gen.go",
	} {
		if got := fileName("api", model.Name{Parts: []string{name}}.Words()); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestFindImportPath(t *testing.T) {
	root := t.TempDir()
	if got, err := FindImportPath(root); got != "" || err != nil {
		t.Errorf("outside a module: got %q, %v", got, err)
	}
	for text, want := range map[string]string{
		"// ours\r\nmodule \"example.test/app\"\r\n": "example.test/app/not/made",
		"go 1.24\n": "",
	} {
		if err := os.WriteFile(filepath.Join(root, "go.mod"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := FindImportPath(filepath.Join(root, "not", "made")); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestABadImportPathIsRefused(t *testing.T) {
	for _, opts := range []Options{{}, {ImportPath: "my app/client"}, {WriteModule: true, RuntimeImport: `a"b`}} {
		if _, err := Generate(&ir.Graph{Name: "shop"}, opts); err == nil || !strings.Contains(err.Error(), "import path") {
			t.Errorf("%+v: got %v", opts, err)
		}
	}
}

func TestStructsDoNotDoubleInSize(t *testing.T) {
	api := &model.API{Decls: []*model.Decl{{Form: model.Struct, Fields: []*model.Field{{Type: &model.Type{}}}}}}
	for i := range 64 {
		inner := &model.Type{Kind: model.Named, Decl: api.Decls[i]}
		fields := []*model.Field{{Type: inner, Required: true}, {Type: inner, Required: true}}
		api.Decls = append(api.Decls, &model.Decl{ID: strconv.Itoa(i), Form: model.Struct, Fields: fields})
	}
	l, size := newLayout(api), 1
	for _, d := range api.Decls[1:] {
		size *= 2
		if l.indirect[d.Fields[0]] {
			size = 2
		}
		if size > 2*maxValueFields {
			t.Fatalf("struct %s holds %d fields by value", d.ID, size)
		}
	}
	if l.indirect[api.Decls[1].Fields[0]] {
		t.Error("a small struct is held by pointer")
	}
}

func TestAnAddedOperationRenamesNothing(t *testing.T) {
	g := &ir.Graph{Name: "shop", Types: map[string]*ir.Type{}}
	declared := func(resource, typeName string) []string {
		enum := &ir.Schema{Kind: ir.String, Enum: []ir.Value{`"a"`, `"A"`}}
		g.Types[typeName] = &ir.Type{Path: []string{typeName}, Schema: enum}
		binding := &ir.Binding{Inputs: []*ir.Input{{Name: "id", In: ir.InQuery, Schema: &ir.Schema{Ref: typeName}}}}
		g.Actions = slices.Insert(g.Actions, 0, &ir.Action{Resource: resource, Name: "Get", Bindings: []*ir.Binding{binding}})
		ids := settle(model.New(g))
		var all []string
		for d, name := range ids.types {
			all = append(all, d.ID+"="+name, d.ID+"="+ids.values[d.Values[1]])
		}
		for m, name := range ids.params {
			all = append(all, m.Key+"="+name)
		}
		return all
	}
	declared("Orders", "OrdersGetParams")
	before := declared("Carts", "orders_get_params")
	after := declared("Accounts", "Account")
	for _, name := range before {
		if !slices.Contains(after, name) {
			t.Errorf("%s is no longer among %v", name, after)
		}
	}
}

func BenchmarkGenerateGitHub(b *testing.B) {
	graph, findings := loader.Load(b.Context(), testenv.Document(b, "github"), loader.Options{})
	if graph == nil {
		b.Fatal(findings)
	}
	for b.Loop() {
		if _, err := Generate(graph, Options{WriteModule: true}); err != nil {
			b.Fatal(err)
		}
	}
}
