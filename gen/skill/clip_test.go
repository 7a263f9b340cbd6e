package skill

import (
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func TestAClipIsMeasuredBeforeItIsMade(t *testing.T) {
	g := load(t, "../../examples/typescript/openapi.yaml")
	c := clipper{g: g, sizes: map[string]*size{}}
	for id := range g.Types {
		for depth := range 4 {
			const room = 10_000
			s := &ir.Schema{Ref: id}
			parts := room - c.roomLeft(room, depth, s)
			if clipped := c.clip(s, depth); !c.fits(parts, clipped) || c.fits(parts-1, clipped) {
				t.Errorf("%s, clipped at depth %d, does not have %d parts", id, depth, parts)
			}
		}
	}
}

func TestATypeCountsOnceTowardsASize(t *testing.T) {
	node := &ir.Schema{Ref: "node"}
	g := &ir.Graph{Types: map[string]*ir.Type{
		"node": {Schema: &ir.Schema{Properties: []ir.Property{{Name: "left", Schema: node}, {Name: "right", Schema: node}}}},
	}}
	c := clipper{g: g, sizes: map[string]*size{}}
	if !c.fits(5, node, node) || c.fits(4, node, node) {
		t.Error("two references and a type of three parts are not five parts")
	}
}
