package model

import (
	"fmt"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// argumentFor returns the example's value for a required input.
func argumentFor(s *ir.Schema, types map[string]*ir.Type) *Literal {
	binding := &ir.Binding{Inputs: []*ir.Input{{Name: "name", In: ir.InQuery, Required: true, Schema: s}}}
	g := &ir.Graph{Types: types, Actions: []*ir.Action{{Resource: "A", Name: "B", Bindings: []*ir.Binding{binding}}}}
	return New(g).Methods()[0].Arguments()[0].Value
}

func TestPlaceholdersKeepToTheirLimits(t *testing.T) {
	for want, s := range map[string]*ir.Schema{
		`"nam"`:       {Kind: ir.String, Constraints: &ir.Constraints{MaxLength: "3"}},
		`"namexx"`:    {Kind: ir.String, Constraints: &ir.Constraints{MinLength: "6"}},
		`"v111.111"`:  {Kind: ir.String, Constraints: &ir.Constraints{Pattern: `^(v|w)\d+\.\d+(-rc)?$`}},
		`"name"`:      {Kind: ir.String, Default: `""`, Constraints: &ir.Constraints{Pattern: `^((((x{9})+)+)+)+(?=y)`}},
		`"YOUR_NAME"`: {Kind: ir.String, Secret: true, Example: `"s3cret"`},
		`-6`:          {Kind: ir.Integer, Constraints: &ir.Constraints{ExclusiveMaximum: "-5"}},
		`0.3`:         {Kind: ir.Number, Constraints: &ir.Constraints{Maximum: "0.35", MultipleOf: "0.1"}},
		`20`:          {Kind: ir.Integer, Example: `1e40`, Default: `20`},
		`[]`:          {Kind: ir.Array, Constraints: &ir.Constraints{MinItems: "1e9", MaxItems: "0"}},
	} {
		if got := argumentFor(s, nil).JSON(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAValueThatIsEndlessOrVastIsNotMade(t *testing.T) {
	const levels = 30
	holdsTwo := func(id string) *ir.Type {
		properties := []ir.Property{{Name: "a", Schema: &ir.Schema{Ref: id}}, {Name: "b", Schema: &ir.Schema{Ref: id}}}
		return &ir.Type{Path: []string{"Of" + id}, Schema: &ir.Schema{Kind: ir.Object, Properties: properties, Required: []string{"a", "b"}}}
	}
	types := map[string]*ir.Type{"Loop": holdsTwo("Loop"), "0": {Path: []string{"Leaf"}, Schema: &ir.Schema{Kind: ir.Boolean}}}
	for i := range levels {
		types[fmt.Sprint(i+1)] = holdsTwo(fmt.Sprint(i))
	}
	for id, want := range map[string]ir.Kind{"Loop": ir.Never, "3": ir.Object, fmt.Sprint(levels): ir.Never} {
		if got := argumentFor(&ir.Schema{Ref: id}, types).Kind; got != want {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
}
