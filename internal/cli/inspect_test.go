package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func TestMermaidKeepsTextAsText(t *testing.T) {
	g := &ir.Graph{Name: "a", Actions: []*ir.Action{{Resource: "x\"]\nclick", Name: "<b>`é#;", Effect: ir.Reversible}}}
	picture, err := mermaid(g)
	if want := "r0[\"x#34;#93;#10;click\"]\n  r0 --> r0e1[\"Reversible: 1<br/>#60;b#62;#96;é#35;#59;\"]:::Reversible\n"; err != nil || !strings.Contains(picture, want) {
		t.Error(picture, err)
	}
	for i := range mostEdges / 2 {
		g.Actions = append(g.Actions, &ir.Action{Resource: fmt.Sprint("R", i), Effect: ir.Stateless})
	}
	if _, err := mermaid(g); err == nil {
		t.Error("a picture that Mermaid would refuse")
	}
}
