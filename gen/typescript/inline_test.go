package typescript

import (
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func TestInlining(t *testing.T) {
	schema := func(text, keywords string, uses ...string) ir.TableSchema {
		return ir.TableSchema{Value: ir.Value(text), Uses: uses, Keywords: strings.Fields(keywords)}
	}
	table := map[string]ir.TableSchema{
		"Leaf":   schema(`{"enum":["a"]}`, "enum"),
		"Once":   schema(`{"items":{"$ref":"Leaf"}}`, "items $ref", "Leaf"),
		"Twice":  schema(`{"not":{"$ref":"Leaf"}}`, "not $ref", "Leaf"),
		"Cycle":  schema(`{"items":{"$ref":"Cycle"}}`, "items $ref", "Cycle"),
		"Never":  schema(`false`, ""),
		`Odd"ly`: schema(`{}`, ""),
	}
	for name, c := range map[string]struct{ given, want ir.TableSchema }{
		"unshared and small": {
			schema(`{"allOf":[{"$ref":"Once"},{"$ref":"Leaf"}]}`, "allOf $ref", "Once", "Leaf"),
			schema(`{"allOf":[{"items":{"enum":["a"]}},{"enum":["a"]}]}`, "allOf enum items"),
		},
		"shared":           {given: schema(`{"oneOf":[{"$ref":"Twice"},{"$ref":"Twice"}]}`, "$ref oneOf", "Twice")},
		"in a cycle":       {given: schema(`{"$ref":"Cycle"}`, "$ref", "Cycle")},
		"false":            {given: schema(`{"$ref":"Never"}`, "$ref", "Never")},
		"beside a keyword": {given: schema(`{"$ref":"Leaf","minLength":1}`, "$ref minLength", "Leaf")},
		"with an escape":   {given: schema(`{"$ref":"Odd\"ly"}`, "$ref", `Odd"ly`)},
		"like a constant":  {given: schema(`{"const":{"$ref":"Leaf"},"not":{"$ref":"Leaf"}}`, "$ref const not", "Leaf")},
	} {
		if c.want.Value == "" {
			c.want = c.given
		}
		got := newInliner(table, []ir.TableSchema{c.given}).inline(c.given)
		if got.Value != c.want.Value || !slices.Equal(got.Uses, c.want.Uses) || !slices.Equal(got.Keywords, c.want.Keywords) {
			t.Errorf("%s: got %v %v %v, want %s", name, got.Value, got.Uses, got.Keywords, c.want.Value)
		}
	}
}
