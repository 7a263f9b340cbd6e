package config

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func load(t *testing.T, text string) (*File, ir.Findings) {
	path := filepath.Join(t.TempDir(), Name)
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return Load(path)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func manual(t *testing.T) string {
	page, err := os.ReadFile("../../../docs/reference/configuration.md")
	must(t, err)
	return string(page)
}

func TestTheSchemaAndTheDecoderAgree(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("schema.json", document))
	schema, err := compiler.Compile("schema.json")
	must(t, err)

	cases := map[string]bool{
		regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(manual(t))[1]:     true,
		"x-common: &p {deny: a}\nruntime: import\nsources: {a: {source: f, policy: *p}}": true,
		"version: 2\nsources: {a: {source: f}}":                                          false,
		"runtime: shared\nsources: {a: {source: f}}":                                     false,
		"version: 1": false, "sources: [a]": false, "sources: {a: f}": false, "sources: {a: {go: d}}": false, "sources: {a: }": false,
	}
	for setting, valid := range map[string]bool{
		"include: a": true, "include: ": true, "include: [a, b]": true, "include: {a: b}": false, "include: [[a]]": false, "include: ['']": false,
		"go: d": true, "go: {dir: d}": true, "go: ": false, "go: {module: m}": false, "go: [d]": false, "go: {dir: d, mode: tools}": false,
		"mcp: {dir: d, mode: catalog}": true, "mcp: {dir: d, mode: all}": false, "strict: true": true, "strict: yes": false,
		"pagination: {a: link}": true, "pagination: {a: {kind: page, start: 1, items: [a, b]}}": true, "pagination: {a: {kind: page, start: x}}": false,
		"success: ok": true, "success: {equals: 1}": false, "effects: {a: Stateless}": true, "effects: {a: Safe}": false, "effects: a": false,
		"policy: ": true, "policy: {alow: a}": false, "policy: a": false,
		"policy: {pin: {a: 1}, unpinned: b, hide: [c]}": true, "policy: {pin: a}": false, "policy: {rules: a}": false, "policy: {rules: [{actions: a}]}": false,
		"policy: {rules: [{actions: a, inputs: {b: {}}}]}": true, "policy: {rules: {actions: [a], inputs: {b: {}}, otherwise: confirm}}": true,
		"policy: {rules: [{actions: a, inputs: {b: {}}, otherwise: allow}]}": false,
	} {
		cases["sources:\n  a:\n    source: f\n    "+setting+"\nversion: 1"] = valid
	}
	for text, valid := range cases {
		file, _ := tree.Parse(Name, []byte(text))
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(file.Root.JSON())))
		must(t, err)
		_, findings := load(t, text)
		if verdict := schema.Validate(value); (verdict == nil) != valid || findings.Has(ir.Error) == valid {
			t.Errorf("%s\nvalid: %t, but the schema says %v and the decoder %v", text, valid, verdict, findings)
		}
	}
}

func TestTwoSourcesCannotShareCredentials(t *testing.T) {
	_, findings := load(t, "sources:\n  my-api: {source: a}\n  My_API: {source: b}\n")
	if len(findings) != 1 || findings[0].Line != 3 || !strings.Contains(findings[0].Message, `"my-api" give the same credential variables`) {
		t.Errorf("got %v", findings)
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	page := manual(t)
	var walk func(schema any)
	walk = func(schema any) {
		list, _ := schema.([]any)
		members, _ := schema.(map[string]any)
		properties, _ := members["properties"].(map[string]any)
		for key, property := range properties {
			if property.(map[string]any)["description"] == "" || !strings.Contains(page, "`"+key+"`") && !strings.Contains(page, key+":") {
				t.Errorf("%s is not documented", key)
			}
		}
		for _, child := range slices.AppendSeq(list, maps.Values(members)) {
			walk(child)
		}
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	must(t, err)
	walk(document)
}

func TestATargetsPolicyKeepsWhatTheSourceDenies(t *testing.T) {
	f, findings := load(t, "sources: {a: {source: f, policy: {permit: p, deny: d}, go: g, skill: {dir: s, policy: {allow: q, deny: e}}}}")
	must(t, findings.Err())
	s := f.Sources[0].Value
	got := []ir.Policy{s.PolicyFor(s.Targets[0]), s.PolicyFor(s.Targets[1])}
	want := []ir.Policy{{Allow: []string{"p"}, Confirmed: []string{"p"}, Deny: []string{"d"}}, {Allow: []string{"q"}, Deny: []string{"d", "e"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestARepeatedKeyHidesNothing(t *testing.T) {
	if _, findings := load(t, "sources:\n  a:\n    source: f\n    policy:\n      deny: [a]\n      deny: [b]\n"); !findings.Has(ir.Error) {
		t.Error("the first deny was dropped")
	}
}

func TestPathsAreRelativeToTheFileOnEverySystem(t *testing.T) {
	f, _ := load(t, `sources: {a: {source: 'specs\a.yaml'}}`)
	if got := f.Sources[0].Value.Source; got.Value != filepath.Join(filepath.Dir(got.At.File), "specs", "a.yaml") {
		t.Error(got.Value)
	}
}
