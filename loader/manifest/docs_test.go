package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestManualExample(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "reference", "manifests.md"))
	must(t, err)
	_, example, _ := strings.Cut(string(page), "```pkl\n")
	example, _, _ = strings.Cut(example, "```")

	dir := filepath.Join(t.TempDir(), "manifests")
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "examples", "orders", "manifests"))))
	must(t, os.WriteFile(filepath.Join(dir, "api", "resources.pkl"), []byte(example), 0o600))
	if actions := mustLoad(t, dir).Graph.Actions; len(actions) != 1 || actions[0].Ref() != "Order.Cancel" {
		t.Errorf("got %v", actions)
	}
}
