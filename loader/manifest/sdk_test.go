package manifest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

type verdict struct {
	Graph    string
	Findings []string
}

func askSDK(t *testing.T, dirs []string) []verdict {
	t.Helper()
	python := filepath.Join(filepath.Dir(testenv.Tool(t, "tangram-app")), "python")
	oracle := exec.CommandContext(t.Context(), python, append([]string{"testdata/oracle.py"}, dirs...)...)
	oracle.Env = append(os.Environ(), "PATH="+filepath.Dir(testenv.Pkl(t)), "TANGRAM_HOME="+t.TempDir())
	oracle.Stderr = os.Stderr
	output, err := oracle.Output()
	must(t, err)
	var verdicts []verdict
	must(t, json.Unmarshal(output, &verdicts))
	return verdicts
}

// TestAgreesWithSDK holds us to the SDK's findings, in its order, and to its
// graph's bytes. After its findings we may add warnings and notes, but no error.
func TestAgreesWithSDK(t *testing.T) {
	cases := manifesttest.Cases(t)
	var dirs []string
	for _, c := range cases {
		dirs = append(dirs, c.Write(t))
	}
	for i, want := range askSDK(t, dirs) {
		t.Run(cases[i].Name, func(t *testing.T) {
			t.Parallel()
			pkg, findings := manifest.Load(t.Context(), dirs[i], options(t))
			var got []string
			for n, f := range findings {
				if n < len(want.Findings) || f.Severity == ir.Error {
					got = append(got, fmt.Sprint(f.Severity, " ", f.Code, " ", f.Path))
				}
			}
			if !slices.Equal(got, want.Findings) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want.Findings, "\n"))
			}
			var graph []byte
			if pkg != nil {
				graph, _ = pkg.Format1()
			}
			if string(graph) != want.Graph {
				t.Errorf("got\n%s\nwant\n%s", graph, want.Graph)
			}
		})
	}
}
