package loader_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

const garden = `openapi: 3.0.3
info:
  title: Garden
  version: "2"
components:
  schemas:
    Plant:
      type: object
      required: [name]
      properties:
        name:
          type: string
          maxLength: 40
        height:
          type: integer
          nullable: true
paths:
  /beds:
    get:
      operationId: listBeds
      parameters:
        - name: sunny
          in: query
          required: true
          schema:
            type: boolean
      responses:
        "200":
          description: Beds.
  /plants:
    post:
      operationId: addPlant
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Plant'
      responses:
        "201":
          description: Planted.
`

// openFiles loads the first of some files, given as names and texts in turn.
func openFiles(t *testing.T, opts loader.Options, files ...string) *loader.Source {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.WriteFile(filepath.FromSlash(file[0]), []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return loader.Open(t.Context(), files[0], opts)
}

func wantStop(t *testing.T, s *loader.Source, file string, line int, words string) {
	t.Helper()
	if s.Graph != nil || !slices.ContainsFunc(s.Findings, func(f ir.Finding) bool {
		return f.Severity == ir.Error && f.File == file && f.Line == line && strings.Contains(f.Message, words)
	}) {
		t.Errorf("want an error at %s:%d with %q, got %v", file, line, words, s.Findings)
	}
}

func TestAMistakeThatLosesSomethingStopsLoading(t *testing.T) {
	before, plants, _ := strings.Cut(garden, "  /plants:")
	plants = "  /plants:" + plants
	with := func(old, replacement string) string { return strings.Replace(garden, old, replacement, 1) }
	upTo := func(end string) string { return garden[:strings.LastIndex(garden, end)+len(end)] + "\n" }
	indented := func(by string) string {
		return before + by + strings.ReplaceAll(strings.TrimSpace(plants), "\n  ", "\n"+by) + "\n"
	}
	for name, c := range map[string]struct {
		text  string
		line  int
		words string
	}{
		"path at the top":            {indented(""), 30, "not directly under `paths`"},
		"path in a path":             {indented("    "), 30, "not directly under `paths`"},
		"path in an operation":       {indented("      "), 30, "not directly under `paths`"},
		"path among responses":       {indented("        "), 30, "not directly under `paths`"},
		"path twice":                 {with("/plants:", "/beds:"), 30, "would replace the one at line 18"},
		"method beside its path":     {with("    post:", "  post:"), 33, "belongs in an operation"},
		"misspelt method":            {with("post:", "psot:"), 31, `did you mean "post"`},
		"misspelt parameters":        {with("parameters:", "parametres:"), 21, `did you mean "parameters"`},
		"misspelt body":              {with("requestBody:", "request_body:"), 33, `did you mean "requestBody"`},
		"misspelt bound":             {with("maxLength", "maxLenght"), 13, `did you mean "maxLength"`},
		"bound in words":             {with("40", "forty"), 13, "is a number"},
		"flag in other words":        {with("required: true", "required: always"), 24, "true or false"},
		"flag inside the schema":     {with("required: true\n          schema:", "schema:\n            required: true"), 25, "line it up"},
		"bound outside the schema":   {with("type: boolean", "type: integer\n          maximum: 3"), 27, "belongs in a schema"},
		"property outside":           {with("        height:", "      height:"), 14, "looks like a property"},
		"union outside":              {with("        height:", "      width: {anyOf: [{type: integer}]}\n      x-height:"), 14, "looks like a property"},
		"list without a dash":        {with("- name: sunny", "  name: sunny"), 21, "must be a list"},
		"map with a dash":            {with("          application/json:", "        - application/json:"), 34, "must be a map"},
		"security without a dash":    {with("operationId: listBeds", "security: {key: []}"), 20, "must be a list"},
		"dash too many":              {with("  in: query", "- in: query"), 22, "needs `in`"},
		"unquoted reference":         {with("'#/components/schemas/Plant'", "#/components/schemas/Plant"), 37, "in quotes"},
		"reference without $":        {with("$ref:", "ref:"), 37, `did you mean "$ref"`},
		"reference without space":    {with("$ref: ", "$ref:"), 36, "not a reference"},
		"separator in the middle":    {with("paths:", "---\npaths:"), 18, `"---"`},
		"cut after a path":           {upTo("/plants:"), 30, "cut off"},
		"cut after a key":            {upTo("schema:"), 36, "cut off"},
		"cut after a line":           {upTo("addPlant"), 32, "cut off"},
		"cut before the definitions": {"openapi: 3.0.3\n" + garden[strings.Index(garden, "paths:"):], 25, "cut off"},
		"cut inside a path":          {before + "  /plants:\n    summary: Plants\n", 31, "cut off"},
		"item under an item":         {with("required: [name]", "required:\n        - name\n          - height"), 11, "line up their dashes"},
		"reference beside its key":   {with("type: integer\n          nullable: true", "items:\n          $ref: '#/components/schemas/Plant'"), 16, "indent it further"},
		"schema outside its section": {with("    Plant:", "    Seed: {}\n  Plant:"), 8, "indent it under its section"},
		"scheme outside its section": {with("paths:", "  key: {type: http, scheme: bearer}\npaths:"), 17, "looks like a security scheme"},
		"parameter that is nowhere":  {with("- name: sunny", "- $ref: '#/components/parameters/Page'\n        - name: sunny"), 22, "could never be sent"},
		"miscased effect":            {with("operationId: listBeds", "X-Tangram-Effect: Irreversible"), 20, "did you mean x-tangram-effect"},
		"misspelt effect":            {with("operationId: listBeds", "x-tangram-efect: Irreversible"), 20, "did you mean x-tangram-effect"},
		"effect on a response":       {with("description: Beds.", "x-tangram-effect: Irreversible"), 29, "move it to an operation or a path"},
		"effect among paths":         {with("paths:", "paths:\n  x-tangram-effect: Irreversible"), 18, "move it to an operation or a path"},
		"effect at the top":          {with("paths:", "x-tangram-effect: Irreversible\npaths:"), 17, "move it to an operation or a path"},
	} {
		t.Run(name, func(t *testing.T) {
			wantStop(t, openFiles(t, loader.Options{}, "api.yaml", c.text), "api.yaml", c.line, c.words)
		})
	}
}

func TestFlagsOfOlderYAMLGiveTheCleanGraph(t *testing.T) {
	clean := openFiles(t, loader.Options{}, "api.yaml", garden)
	older := openFiles(t, loader.Options{}, "api.yaml", strings.NewReplacer("required: true", "required: yes", "nullable: true", "nullable: On").Replace(garden))
	if len(clean.Findings)+len(older.Findings) > 0 {
		t.Fatal(clean.Findings, older.Findings)
	}
	if clean.Graph.Package.Digest != older.Graph.Package.Digest || !older.Graph.Actions[0].Bindings[0].Inputs[0].Required {
		t.Error("yes and On were not read as true")
	}
}

func TestUnknownKeyThatLosesNothingOnlyWarns(t *testing.T) {
	s := openFiles(t, loader.Options{}, "api.yaml", strings.Replace(garden, "operationId: listBeds", "sumary: Beds", 1))
	if s.Graph == nil || len(s.Findings) != 1 || !strings.Contains(s.Findings[0].Message, `did you mean "summary"`) {
		t.Error(s.Findings)
	}
}

func TestAMistakeInAnotherFileStopsLoading(t *testing.T) {
	root := strings.Replace(garden, "#/components/schemas/Plant", "parts.yaml#/Seed", 1)
	s := openFiles(t, loader.Options{}, "api.yaml", root, "parts.yaml", "Seed:\n  items:\n    $ref: '#/Kind'\nKind:\n  type: string\n  enmu: [pea]\n")
	wantStop(t, s, "parts.yaml", 6, `did you mean "enum"`)
}

func TestEffectOfAPathHoldsForOperationsWithoutTheirOwn(t *testing.T) {
	text := strings.Replace(garden, "  /beds:\n", "  /beds:\n    x-tangram-effect: Irreversible\n    head: {x-tangram-effect: Stateless, responses: {}}\n", 1)
	g := openFiles(t, loader.Options{}, "api.yaml", text).Graph
	if g == nil || g.Actions[0].Effect != ir.Stateless || g.Actions[1].Effect != ir.Irreversible {
		t.Errorf("got %+v", g)
	}
}

func TestOverlayThatMissesAnEffectStopsLoading(t *testing.T) {
	const overlay = "overlay: 1.1.0\nactions:\n  - target: $.paths['/bed'].get\n    update: {x-tangram-effect: Irreversible}\n"
	s := openFiles(t, loader.Options{Overlays: []string{"fix.yaml"}}, "api.yaml", garden, "fix.yaml", overlay)
	wantStop(t, s, "fix.yaml", 3, `did you mean "/beds"`)
}
