package golang

import (
	"debug/elf"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// wideDocument has 400 resources. Only the input of each one's Create has a pattern, behind two references.
func wideDocument() string {
	var paths, schemas strings.Builder
	for i := range 400 {
		fmt.Fprintf(&paths, `
  /kind%d/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      {tags: [kind%[1]d], operationId: kind%[1]d/get, responses: {"200": {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Thing%[1]d"}}}}}}
    put:
      {tags: [kind%[1]d], operationId: kind%[1]d/create, responses: {"204": {description: ok}},
       requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Thing%[1]d"}}}}}`, i)
		fmt.Fprintf(&schemas, `
    Thing%d: {type: object, properties: {note: {type: string, nullable: true}, secret: {type: string}, label: {$ref: "#/components/schemas/Label"}}}`, i)
	}
	return "openapi: 3.0.3\ninfo: {title: wide, version: '1'}\npaths:" + paths.String() + "\ncomponents:\n  schemas:" + schemas.String() + `
    Label: {type: object, properties: {code: {type: string, pattern: "^[a-z]+$"}}}`
}

// buildCaller builds a program whose statements have a client c of the server at os.Args[1].
func buildCaller(t *testing.T, policy ir.Policy, statements string, env ...string) (program string) {
	dir := t.TempDir()
	write := func(path string, data []byte) {
		path = filepath.Join(dir, path)
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // writing fails if this does
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("wide.yaml", []byte(wideDocument()))
	graph, findings := loader.Load(t.Context(), filepath.Join(dir, "wide.yaml"), loader.Options{})
	if graph == nil {
		t.Fatal(findings)
	}
	files, err := Generate(graph, Options{Name: "api", ImportPath: "caller/api", Policy: policy})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		write("api/"+f.Path, f.Data)
	}
	write("go.mod", []byte("module caller\ngo "+goVersion))
	write("main.go", []byte(`package main
		import ("context"; "fmt"; "os"; "caller/api"; "caller/api/tangram")
		func main() { ctx, c := context.Background(), api.NewClient(tangram.WithBaseURL(os.Args[1])); `+statements+` }`))
	program = filepath.Join(dir, "caller.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-o", program)
	build.Dir, build.Env = dir, slices.Concat(os.Environ(), env, []string{"GOWORK=off"})
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func TestOneCallLinksOnlyWhatItNeeds(t *testing.T) {
	testenv.NeedAll(t)
	program := buildCaller(t, ir.Policy{}, `fmt.Println(c.Kind7.Get(ctx, api.Kind7GetParams{ID: "a"}))`, "GOOS=linux")
	binary, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = binary.Close() }()
	symbols, _ := binary.Symbols() // without any, the sizes below are wrong
	var ours uint64
	for _, s := range symbols {
		if strings.HasPrefix(s.Name, "caller/api") {
			ours += s.Size
		}
		for _, unused := range []string{"Kind8", "Thing8", "multipartCodec", "formCodec", "oauthSigner", "judgement", "hider.in", "checkSchema", "regexp.compile"} {
			if strings.Contains(s.Name, unused) {
				t.Errorf("%s is linked", s.Name)
			}
		}
	}
	const least, most = 200_000, 450_000
	if ours < least || ours > most {
		t.Errorf("the client has %d bytes of code and data, and should have under %d", ours, most)
	}
	data, _ := os.ReadFile(program)
	for what, text := range map[string]string{"the table's text": `"path":"/kind8/{id}"`, "an uncalled resource's type": "api.Kind8Resource"} {
		if strings.Contains(string(data), text) {
			t.Errorf("%s is linked", what)
		}
	}
}

func TestWhatIsLinkedOnDemandIsThereWhenNeeded(t *testing.T) {
	testenv.NeedAll(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"secret":"hush"}`)
	}))
	defer server.Close()
	for _, test := range []struct {
		policy           ir.Policy
		statements, want string
	}{
		{ir.Policy{}, `fmt.Print(c.Kind7.Create(ctx, api.Kind7CreateParams{ID: "a", Label: &api.Label{Code: tangram.Ptr("1")}}))`, "must match the pattern"},
		{ir.Policy{Scopes: []ir.Scope{{Hide: []string{"secret"}}}}, `v, err := c.Kind7.Get(ctx, api.Kind7GetParams{ID: "a"}); fmt.Print(v.GetSecret(), err)`, "[hidden]"},
	} {
		out, err := exec.CommandContext(t.Context(), buildCaller(t, test.policy, test.statements), server.URL).CombinedOutput()
		if err != nil || !strings.Contains(string(out), test.want) {
			t.Errorf("got %s, %v; want %s", out, err, test.want)
		}
	}
}
