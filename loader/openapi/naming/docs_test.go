package naming

import (
	"cmp"
	"slices"
	"strings"
	"testing"
)

const manual = "../../../docs/reference/names.md"

// block returns the first fenced block after a piece of text.
func block(t *testing.T, after string) string {
	t.Helper()
	_, rest, _ := strings.Cut(string(read(t, manual)), after)
	parts := strings.SplitN(rest, "```", 3)
	if len(parts) < 3 {
		t.Fatalf("%s has no block after %q", manual, after)
	}
	_, text, _ := strings.Cut(parts[1], "\n")
	return text
}

func TestManualListsTheVerbs(t *testing.T) {
	marked := strings.Fields(mutatingVerbs)
	for _, noun := range strings.Fields(alsoNouns + " " + mostlyNouns) {
		if !isMutating(noun) {
			t.Errorf("%q is not among the mutating verbs", noun)
		}
	}
	for i, verb := range marked {
		if isAlsoNoun(verb) {
			marked[i] += "*"
		} else if isMostlyNoun(verb) {
			marked[i] += "**"
		}
	}
	for heading, want := range map[string][]string{"### Mutating verbs": marked, "### Reading verbs": strings.Fields(readingVerbs)} {
		if !slices.Equal(strings.Fields(block(t, heading)), want) {
			t.Errorf("%q should list: %s", heading, strings.Join(want, " "))
		}
	}
}

func TestManualExamples(t *testing.T) {
	rows := 0
	for line := range strings.Lines(string(read(t, manual))) {
		cells := strings.Split(strings.ReplaceAll(line, "`", ""), "|")
		if len(cells) == 6 && strings.Contains(cells[1], " /") {
			rows++
			check(t, cells[1]+cmp.Or(strings.TrimSpace(cells[2]), "-")+cells[3]+" => "+strings.TrimSpace(cells[4]))
		}
	}
	if rows == 0 {
		t.Error("found no examples")
	}
	if got := refs(parse(t, []byte(block(t, "## Overriding")))); !slices.Equal(got, []string{"Reports.Build"}) {
		t.Errorf("the override gives %v", got)
	}
}
