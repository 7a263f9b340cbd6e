package openapi_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

// With Origins, every schema is merged in full, however plain it is.
func TestPlainSchemasAreLoweredAsAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keywords := [][]string{
		{"type: string", "type: integer", "type: number", "type: boolean", "type: String", "type: file", "type: [string, 'null']"},
		{"format: binary", "format: int64", "format: int-or-string", "format: password"},
		{"default: 1", "default: 1.0", "default: a", "default: null"}, {"example: 1", "example: a"}, {"examples: [2, b]"},
		{"nullable: true", "nullable: false"}, {"x-nullable: true"}, {"readOnly: true"}, {"writeOnly: true"}, {"deprecated: true"},
		{"minimum: 1"}, {"maxLength: 2", "maxLength: -1"}, {"pattern: '^a'", "pattern: '(?=a)'", "pattern: null"}, {"enum: [1]"},
		{"title: T"}, {"description: D"}, {"x-secret: true"}, {"x-tangram-secret: false"}, {"x-kubernetes-int-or-string: true"},
	}
	schema := func() string {
		if random.IntN(4) == 0 {
			return fmt.Sprintf("{$ref: '#/components/schemas/%c'}", "SABN"[random.IntN(4)])
		}
		var chosen []string
		for _, i := range random.Perm(len(keywords)) {
			if i == 0 || random.IntN(6) == 0 {
				chosen = append(chosen, keywords[i][random.IntN(len(keywords[i]))])
			}
		}
		return "{" + strings.Join(chosen, ", ") + "}"
	}
	for round := range 60 {
		var properties []string
		for i := range 20 {
			properties = append(properties, fmt.Sprintf("p%d: %s", i, schema()))
		}
		text := withSchemas([]string{v30, v31}[round%2],
			fmt.Sprintf("{S: {properties: {%s}}, A: %s, B: {type: array, items: %s}}", strings.Join(properties, ", "), schema(), schema()))
		got, gotFindings := tryLower(t, text, openapi.Options{})
		want, wantFindings := tryLower(t, text, openapi.Options{Origins: &openapi.Origins{}})
		if !reflect.DeepEqual(got, want) || !slices.Equal(gotFindings, wantFindings) {
			t.Fatalf("the graphs or the findings differ for\n%s", text)
		}
	}
}

func TestLargeMapsAreCheckedInOrder(t *testing.T) {
	const paths = 500
	text := v31 + "paths:\n"
	for i := range paths {
		text += fmt.Sprintf("  /p%d: {get: {unheardOf: 1}}\n", i)
	}
	text += "  /other: {$ref: other.yaml}\n"
	_, findings := tryLower(t, text, inFolder(map[string]string{"other.yaml": "get: {unheardOf: 1}"}))
	if len(findings) != paths+1 || findings[paths].File != "other.yaml" ||
		!slices.IsSortedFunc(findings[:paths], func(a, b ir.Finding) int { return a.Line - b.Line }) {
		t.Errorf("got %d findings, want one for each path, in order", len(findings))
	}
}

func TestAnInheritedScalarCostsOneStep(t *testing.T) {
	// The description spends 95% of the budget. Each step that a scalar costs spends another 3%.
	properties, subtypes := "long: {description: "+strings.Repeat("x", 3190*128)+"}", ""
	for i := range 100 {
		properties += fmt.Sprintf(", p%d: {type: string}", i)
	}
	for i := range 300 {
		subtypes += fmt.Sprintf("h%d: {allOf: [%s, {minProperties: 1}]}, ", i, ref("Base"))
	}
	schemas := "{Base: {properties: {" + properties + "}}, S: {properties: {" + subtypes + "}}}"
	if g, findings := tryLower(t, withSchemas(v30, schemas), openapi.Options{}); g == nil {
		t.Error(findings)
	}
}
