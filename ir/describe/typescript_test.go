package describe

import (
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func TestTypeScript(t *testing.T) {
	for schema, want := range map[string]string{
		`{}`: "unknown",
		`{"type":["string","null"],"format":"date"}`:                                                              "string | null /* date */",
		`{"type":"array","items":{"enum":["a",9007199254740993]}}`:                                                `("a" | 9007199254740993)[]`,
		`{"type":"array","items":{"type":"boolean"},"minItems":1}`:                                                "boolean[] /* minItems 1 */",
		`{"type":"object","additionalProperties":{"type":"number"}}`:                                              "Record<string, number>",
		`{"type":"object","properties":{},"additionalProperties":false}`:                                          "{}",
		`{"type":"string","description":"ends */ early"}`:                                                         `string /* ends *\/ early */`,
		`{"anyOf":[{"type":"object","title":"Cat","description":"[more]"},{"type":"null"}]}`:                      "object /* Cat; [more] */ | null",
		`{"type":"object","properties":{"a-\nb":{"type":"object","properties":{"pin":{}}}},"required":["a-\nb"]}`: "{\n \"a-\\nb\": {\n  pin?: \"***\";\n };\n}",
	} {
		if got := TypeScript([]byte(schema), "***", func(at ir.Path) bool { return len(at) == 2 && at[1] == "pin" }); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}
