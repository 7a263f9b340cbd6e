package gen_test

import (
	"bytes"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func TestSharedDerivesOnceForEachGraphAndPolicy(t *testing.T) {
	g, findings := loader.Load(t.Context(), "../examples/library/openapi.yaml", loader.Options{})
	if g == nil {
		t.Fatal(findings)
	}
	renamed := *g
	renamed.Name = "other"
	var shared gen.Shared
	for _, g := range []*ir.Graph{g, &renamed} {
		for _, p := range []ir.Policy{{}, {Allow: []string{"*"}}, {Deny: []string{"*"}}} {
			first, again := shared.TableJSON(g, p), shared.TableJSON(g, p)
			if !bytes.Equal(first, g.Table(p).JSON()) {
				t.Errorf("%s under %v got another's table", g.Name, p)
			}
			if &first[0] != &again[0] {
				t.Errorf("the table of %s under %v was derived twice", g.Name, p)
			}
		}
	}
}

func TestSharedEncodesAGraphOnce(t *testing.T) {
	g := &ir.Graph{Name: "shop"}
	var shared gen.Shared
	first, firstErr := shared.GraphFile(g, nil, "a.json")
	again, againErr := shared.GraphFile(g, nil, "b.json")
	if want, _ := g.Encode(); firstErr != nil || againErr != nil || !bytes.Equal(first.Data, want) {
		t.Fatalf("got %s, %v, %v", first.Data, firstErr, againErr)
	}
	if first.Path != "a.json" || again.Path != "b.json" || &first.Data[0] != &again.Data[0] {
		t.Errorf("%s and %s are not two paths of one file", first.Path, again.Path)
	}
}
