package typescript

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime"
)

// The runtime skips these checks for a piece that comes without them, so a missing mark would admit bad input.
func TestEveryKeywordBringsItsCheck(t *testing.T) {
	// These do nothing without another keyword.
	dependent := []string{"then", "else", "minContains", "maxContains", "patternSource"}
	keywords := regexp.MustCompile(`\bs\.([$\w]+)|\["(\w+imum)",`)
	code, err := runtime.TypeScript.ReadFile(runtimeSources + "/core/schema.ts")
	if err != nil {
		t.Fatal(err)
	}
	// Each step's code runs from its first declaration to the next one here.
	starts := [][2]string{
		{"checkChoices", "function checkChoices"}, {"checkBounds", "type NumberKeyword"}, {"checkLength", "function checkLength"},
		{"checkPattern", "function checkPattern"}, {"checkCollection", "function checkCollection"},
		{"checkCombiners", "function checkCombiners"}, {"", "function checkNamed"},
		{"rareKeywords", "const rareKeywords"}, {"", "function unquote"},
	}
	for i, start := range starts[:len(starts)-1] {
		step := start[0]
		if step == "" {
			continue
		}
		_, text, _ := strings.Cut(string(code), start[1])
		text, _, ends := strings.Cut(text, starts[i+1][1])
		found := keywords.FindAllStringSubmatch(text, -1)
		if !ends || len(found) == 0 {
			t.Fatalf("no keywords between %q and %q", start[1], starts[i+1][1])
		}
		for _, match := range found {
			keyword := match[1] + match[2]
			if !slices.Contains(dependent, keyword) && !slices.Contains(schemaSteps(ir.TableSchema{Keywords: []string{keyword}}), step) {
				t.Errorf("a schema with %s comes without %s", keyword, step)
			}
		}
	}
	if needed := schemaSteps(ir.TableSchema{Keywords: []string{"type"}}); needed != nil {
		t.Errorf("a plain string brings %s", strings.Join(needed, ", "))
	}
}
