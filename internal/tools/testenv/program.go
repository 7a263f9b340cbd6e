package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Program returns the path of tangram-gen as this checkout builds it. Go keeps
// a tool in its build cache, so all packages' tests share one link.
func Program(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(Run(t, Root(t), nil, "go", "tool", "-n", "tangram-gen"))
}

// Run runs a command in dir with some more environment variables, and returns
// its standard output. The test fails if the command does.
func Run(t testing.TB, dir string, env []string, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", name, strings.Join(args, " "), err, output, &stderr)
	}
	return string(output)
}

// NotQuick leaves a slow test out of the quick subset.
func NotQuick(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("not in the quick subset: " + why)
	}
}
