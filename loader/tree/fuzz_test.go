package tree

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
)

func addSeeds(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1.5e3, -0, true, null, "\ud83d\ude00\n\/\ud83d"], "é": {}}`,
		"// c\n{\"a\": 1, /* d */ \"a\": 2,}",
		"%YAML 1.2\n---\na: &a {b: 0x1F}\nc:\n  <<: *a\n  d: |\n    \x01\n---\n",
		"a:\u00a01\n\u00a0b: 2", "```\n[]\n```",
		"a:\n\t- \"\\/\\ud83d\"\n\t\n\t- !!int '1'",
		"\xff\xfe{\x00}\x00",
		"<html><title>x",
		aliasBomb("x", 2),
	} {
		f.Add([]byte(seed))
	}
}

// FuzzParse checks that any input gives one error or a tree that is JSON.
func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, findings := Parse("f", data)
		for _, finding := range findings {
			SplitLines(data).Excerpt(finding.Position)
		}
		if (file == nil) != findings.Has(ir.Error) || file == nil && len(findings) != 1 {
			t.Fatalf("got file %v with findings %v", file, findings)
		}
		if file == nil {
			return
		}
		Identify(file.Root)
		text := []byte(file.Root.JSON())
		again, findings := ParseJSON("again", text)
		if !json.Valid(text) || findings != nil || !equal(file.Root, again.Root) {
			t.Fatalf("%s does not read back: %v", text, findings)
		}
	})
}

// FuzzParseJSON checks that valid JSON means what it means to encoding/json.
func FuzzParseJSON(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, findings := ParseJSON("f", data)
		if !json.Valid(data) || !utf8.Valid(data) {
			return
		}
		if file == nil {
			if code := findings[0].Code; code != codeDuplicate && code != codeLimit {
				t.Fatal(findings)
			}
			return
		}
		if got := string(file.Root.JSON()); !reflect.DeepEqual(standard(t, got), standard(t, string(data))) {
			t.Fatalf("got %s", got)
		}
	})
}

func standard(t *testing.T, text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}
