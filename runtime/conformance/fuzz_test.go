package conformance

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// FuzzValidator demands a verdict for any schema and value, and another
// validator's verdict where the schema is standard and within our subset.
func FuzzValidator(f *testing.F) {
	f.Add(`{"type":["integer","null"],"minimum":1,"exclusiveMaximum":1e2,"multipleOf":0.5}`, `2.0`)
	f.Add(`{"properties":{"a":{"maxLength":1,"pattern":"^a"}},"required":["a"],"additionalProperties":false,"dependentSchemas":{"a":{"minProperties":1}}}`, `{"a":"é"}`)
	f.Add(`{"prefixItems":[true],"items":{"enum":[1,[2]]},"uniqueItems":true,"contains":{"const":1},"maxContains":1}`, `[0,1,[2]]`)
	f.Add(`{"oneOf":[{"not":{"type":"string"}},{"if":{"minItems":1},"then":false,"else":{"anyOf":[{},{"allOf":[{}]}]}}]}`, `[]`)
	// What the two may read differently: references, extensions, escapes, and exponents that the other spells out.
	incomparable := regexp.MustCompile(`(?i)[$\\]|\de[-+]?\d{3}|unevaluated|dependencies|discriminator|Only|Source|"enum":\s*\[\s*]`)

	f.Fuzz(func(t *testing.T, schema, value string) {
		if !json.Valid([]byte(schema)) || !json.Valid([]byte(value)) {
			return
		}
		table := tangram.NewTable(`{"format":"1","api":{},"index":{"R.A":["","","","R.A","",""]},"bindings":{"R.A":{"ref":"R.A","method":"POST","path":"/","effect":"Irreversible",` +
			`"inputs":[{"name":"body","in":"body"}],"body":{"encoding":"json","required":true,"schema":` + schema + `}}},"schemas":{}}`)
		_, err := tangram.NewClient(table).Call(t.Context(), "R.A", json.RawMessage(`{"body":`+value+`}`))
		code := tangram.CodeOf(err) // a valid call gets as far as the policy
		if code == "" {
			t.Fatalf("no verdict: %v", err)
		}
		text := schema + value
		if incomparable.MatchString(text) || !utf8.ValidString(text) || strings.Count(text, "[")+strings.Count(text, "{") > 100 {
			return
		}
		if want, ok := verdictOfAnother(schema, value); ok && want != (code == tangram.CodePolicyDenied) {
			t.Errorf("valid should be %t; got %v", want, err)
		}
	})
}

func verdictOfAnother(schemaText, valueText string) (valid, ok bool) {
	schema, _ := jsonschema.UnmarshalJSON(strings.NewReader(schemaText))
	value, _ := jsonschema.UnmarshalJSON(strings.NewReader(valueText))
	compiler := jsonschema.NewCompiler()
	if compiler.AddResource("urn:s", schema) != nil {
		return false, false
	}
	compiled, err := compiler.Compile("urn:s")
	return err == nil && compiled.Validate(value) == nil, err == nil
}
