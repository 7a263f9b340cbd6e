package tangram_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestManualQuotesTheExamples(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	examples := strings.ReplaceAll(read("example_test.go")+read("example_production_test.go"), "\n\t", "\n")
	for _, page := range []string{"reference/runtime", "guides/retries", "guides/paging", "guides/streams", "guides/auth", "guides/webhooks", "guides/testing", "guides/observing"} {
		blocks := strings.Split(read("../../docs/"+page+".md"), "```go\n")
		if len(blocks) < 2 {
			t.Errorf("%s.md has no example", page)
		}
		for _, block := range blocks[1:] {
			if code, _, _ := strings.Cut(block, "```"); !strings.Contains(examples, code) {
				t.Errorf("no example runs this, from %s.md:\n%s", page, code)
			}
		}
	}
}

func TestOpenTelemetryExample(t *testing.T) {
	if testing.Short() {
		t.Skip("it downloads OpenTelemetry")
	}
	// A copy of go.mod may follow the versions that this module requires.
	const example = "../../examples/opentelemetry"
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("go", "test", "-mod=mod", "-modfile="+dir+"/go.mod", ".")
	cmd.Dir = example
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
