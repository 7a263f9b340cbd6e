package typescript

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime"
)

// The runtime skips these checks for a part that comes without them, so a missing mark would admit bad input.
func TestEveryKeywordBringsItsCheck(t *testing.T) {
	// These do nothing without another keyword.
	dependent := []string{"then", "else", "minContains", "maxContains", "patternSource"}
	keywords := regexp.MustCompile(`\bs\.([$\w]+)|\["(\w+imum)",`)
	for name, file := range map[string]string{
		"checkBounds": "bounds", "checkChoices": "choices", "checkCollection": "collections", "checkCombiners": "combine",
		"checkLength": "length", "checkPattern": "pattern", "rareKeywords": "rare",
	} {
		code, err := fs.ReadFile(runtime.TypeScript, runtimeSources+"/"+file+".ts")
		found := keywords.FindAllStringSubmatch(string(code), -1)
		if err != nil || len(found) == 0 {
			t.Fatalf("no keywords in %s: %v", file, err)
		}
		for _, match := range found {
			keyword := match[1] + match[2]
			if !slices.Contains(dependent, keyword) && !slices.Contains(schemaFeatures(`{"`+keyword+`":[]}`), name) {
				t.Errorf("a schema with %s comes without %s", keyword, name)
			}
		}
	}
	if needed := schemaFeatures(`{"type":"string"}`); needed != nil {
		t.Errorf("a plain string brings %s", strings.Join(needed, ", "))
	}
}
