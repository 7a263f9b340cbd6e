package layout

import (
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// go get -tool raises a user's go line to ours. So ours is the highest that a dependency has, which
// the go command demands, and the manual names it, so that no upgrade raises it unnoticed.
func TestTheGoLineIsNoHigherThanDependenciesNeed(t *testing.T) {
	ours := list(t, "linux", "-m", "-f", "go{{.GoVersion}}")[0]
	lines := list(t, "linux", "-deps", "-test", "-f", "{{with .Module}}{{if not .Main}}go{{.GoVersion}}{{end}}{{end}}", module+"...")
	needed := slices.MaxFunc(lines, version.Compare)
	if ours != needed && ours != needed+".0" {
		t.Errorf("go.mod says %s, and its dependencies need %s", ours, needed)
	}
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs/guides/installing.md"))
	if want := "line to " + strings.TrimPrefix(ours, "go"); err != nil || !strings.Contains(string(manual), want) {
		t.Errorf("installing.md does not say %q: %v", want, err)
	}
}

// The compiler refuses newer syntax by itself, but not a newer function of the standard library.
func TestTheGoLineIsNoLowerThanOurCodeNeeds(t *testing.T) {
	testenv.NeedAll(t)
	testenv.Run(t, testenv.Root(t), nil, "go", "vet", "-stdversion", "./...")
}
