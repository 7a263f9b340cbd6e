package manifest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func readGraph(t *testing.T, text string) (*ir.Graph, ir.Findings) {
	t.Helper()
	file, findings := tree.ParseJSON("graph.json", []byte(text))
	must(t, findings.Err())
	g, findings := manifest.ReadFormat1(file)
	if (g == nil) != findings.Has(ir.Error) {
		t.Fatalf("graph is nil: %v, with %v", g == nil, findings)
	}
	if g != nil {
		must(t, g.Check())
	}
	return g, findings
}

func earlyGraph(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/early.json")
	must(t, err)
	return string(data)
}

func TestReadEarly(t *testing.T) {
	g, findings := readGraph(t, earlyGraph(t))
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	var got []string
	for _, b := range g.Actions[0].Bindings {
		got = append(got, fmt.Sprintf("%s %s flat=%v required=%v", b.ID, b.Route(), b.Body.Flat, b.Body.Required))
		for _, in := range b.Inputs {
			got = append(got, fmt.Sprintf("  %s: %s %q required=%v %s %v", in.Name, in.In, in.Wire, in.Required, in.Style, in.Explode))
		}
	}
	want := `a/notes#Note.Purge@fields POST /notes/{id} flat=true required=true
  path_id: path "id" required=true simple false
  labels: query "tag" required=false form true
  body_id: field "id" required=true  false
  body: field "body" required=false  false
a/notes#Note.Purge@whole POST /notes/{id} flat=false required=false
  id: path "id" required=true simple false
  payload: body "" required=false  false
a/notes#Note.Purge@bare DELETE /notes flat=true required=true`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	inputs := g.Actions[0].Bindings[0].Inputs
	if !inputs[3].Schema.OrNull || inputs[2].Schema.ExclusiveMinimum != "0" || inputs[0].Slash != ir.RefuseSlash {
		t.Errorf("lost nullable, an exclusive bound or the rule for slashes: %+v", inputs)
	}
	if !g.Actions[0].RequiresConfirmation {
		t.Error("an irreversible action needs no confirmation")
	}
	if p := g.Provenance; p.Authority != "unknown" || !p.DevelopmentOnly || p.Origin != ir.FromManifest {
		t.Errorf("got %+v", p)
	}
}

func TestReadRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{`"formatVersion": "1"`, `"formatVersion": 1`, "graph.json:2:3: error: formatVersion is 1"},
		{`"developmentOnly": true`, `"authority": "root"`, "authority is"},
		{`"developmentOnly": true`, `"developmentOnly": null`, "developmentOnly is"},
		{`"id": "a/notes"`, `"id": "a/b/notes"`, "group/name"},
		{`"version": "1"`, `"version": ""`, "package.version"},
		{`"Irreversible"`, `"Harmless"`, "actions[0].effect"},
		{`"idempotent": false,`, ``, "idempotent is missing"},
		{`"name": "Purge"`, `"name": "Read"`, `must be "a/notes#Note.Read"`},
		{`"bindings": [`, `"bindings": [], "was": [`, "not empty"},
		{`@whole", "operationId": "whole"`, `@fields", "operationId": "fields"`, "unique"},
		{`"DELETE"`, `"CONNECT"`, "an HTTP method"},
		{`"/notes"`, `"notes"`, "starts with /"},
		{`"/notes"`, `"/a/%zz/%252e%252e/b"`, "no . or .. segment"},
		{`"/notes"`, `"/a\\..\\b"`, "no . or .. segment"},
		{`"location": "query"`, `"location": "cookie"`, "location is"},
		{`"name": "tag"`, `"explode": true`, "name is missing"},
		{`"name": "tag"`, `"name": "tag", "style": "deepObject"`, "style is"},
		{`"name": "tag"`, `"name": "tag", "explode": "no"`, "explode is"},
		{`"name": "body"`, `"name": "body", "explode": true`, "left out of a body input"},
		{`"name": "body"`, `"name": null`, "no other fills"},
	} {
		_, findings := readGraph(t, strings.Replace(earlyGraph(t), c[0], c[1], 1))
		wantText(t, findings.Err(), c[2])
	}
}

func TestReadKeepsCredentialsOutOfInputs(t *testing.T) {
	g, _ := readGraph(t, strings.Replace(earlyGraph(t), `"query", "name": "tag"`, `"header", "name": "Authorization"`, 1))
	if in := g.Actions[0].Bindings[0].Input("labels"); in != nil {
		t.Errorf("got the input %+v", in)
	}
}

// TestReadWhatWeWrite reads back every case that fits, and expects the file's input names.
func TestReadWhatWeWrite(t *testing.T) {
	for _, c := range manifesttest.Cases(t) {
		if c.Format1Error != "" || c.Want != nil {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			pkg := mustLoad(t, c.Write(t))
			data, err := pkg.Format1()
			must(t, err)
			g, findings := readGraph(t, string(data))
			if findings.Has(ir.Warning) || g.Provenance != pkg.Graph.Provenance || g.Package.Digest != pkg.Graph.Package.Digest {
				t.Fatalf("got %+v with %v", g.Provenance, findings)
			}
			var file struct {
				Actions []struct {
					Bindings []struct{ InputBindings map[string]any }
				}
			}
			must(t, json.Unmarshal(data, &file))
			for i, a := range file.Actions {
				for j, b := range a.Bindings {
					var got []string
					for _, in := range g.Actions[i].Bindings[j].Inputs {
						got = append(got, in.Name)
					}
					slices.Sort(got)
					if !slices.Equal(got, slices.Sorted(maps.Keys(b.InputBindings))) {
						t.Errorf("got the inputs %v for %v", got, b.InputBindings)
					}
				}
			}
		})
	}
}
