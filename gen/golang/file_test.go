package golang

import (
	"bytes"
	"fmt"
	"go/format"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestGofmtChangesNothingWhateverTheNames(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	name := func() string {
		return strings.Repeat(pick("a", "é", "书", "b_"), 1+random.IntN(9)) + pick("", "", "`", " x", `\"`)
	}
	var schemas, uses []string
	for size := range 45 {
		var properties []string
		for i := range 1 + random.IntN(6) {
			properties = append(properties, fmt.Sprintf(`"%s%d": {%s%s}`, name(), i, pick("", "", `"description": "Some text", `),
				pick(`"type": "string"`, `"type": ["integer", "null"]`, `"type": "string", "format": "date-time"`, `"not": {}`,
					`"enum": ["`+name()+`", "z"]`, `"oneOf": [{"type": "number"}, {"enum": ["`+name()+`"]}]`)))
		}
		id := strings.Repeat("x", size+1)
		schemas = append(schemas, fmt.Sprintf(`%q: {"type": "object", "properties": {%s}}`, id, strings.Join(properties, ", ")))
		uses = append(uses, fmt.Sprintf(`%q: {"$ref": "#/components/schemas/%[1]s"}`, id))
	}
	graph := loadText(t, `{"openapi": "3.1.0", "info": {"title": "T", "version": "1"}, "paths": {"/a": {"get": {"responses": {"200":
		{"description": "", "content": {"application/json": {"schema": {"properties": {`+strings.Join(uses, ", ")+`}}}}}}}}},
		"components": {"schemas": {`+strings.Join(schemas, ", ")+`}}}`)
	files, err := Generate(graph, Options{WriteModule: true, RuntimeImport: RuntimeImport})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if !strings.HasSuffix(f.Path, ".go") {
			continue
		}
		if formatted, err := format.Source(f.Data); err != nil || !bytes.Equal(formatted, f.Data) {
			t.Errorf("gofmt turns %s (%v)\n%s\ninto\n%s", f.Path, err, f.Data, formatted)
		}
	}
}
