package tangram_test

import (
	"os"
	"strings"
	"testing"
)

func TestManualQuotesTheExamples(t *testing.T) {
	manual, manualErr := os.ReadFile("../../docs/runtime.md")
	examples, examplesErr := os.ReadFile("example_test.go")
	blocks := strings.Split(string(manual), "```go\n")
	if manualErr != nil || examplesErr != nil || len(blocks) < 2 {
		t.Fatal("no examples to compare:", manualErr, examplesErr)
	}
	for _, block := range blocks[1:] {
		code, _, _ := strings.Cut(block, "```")
		if !strings.Contains(strings.ReplaceAll(string(examples), "\n\t", "\n"), code) {
			t.Errorf("example_test.go does not run:\n%s", code)
		}
	}
}
