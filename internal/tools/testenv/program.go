package testenv

import (
	"context"
	"io"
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

// CheckHelp asks for the help of a program and of every command that a help lists, and requires text.
func CheckHelp(t *testing.T, command string, run func(context.Context, []string, io.Reader, io.Writer, io.Writer) int) {
	var help strings.Builder
	for _, flag := range []string{"-h", "--json --help", "--help"} {
		help.Reset()
		status := run(t.Context(), strings.Fields(command + " " + flag)[1:], nil, &help, &help)
		if status != 0 || !strings.HasPrefix(help.String(), "NAME:\n   "+command+" - ") {
			t.Errorf("%s %s: exit %d\n%s", command, flag, status, &help)
		}
	}
	_, listed, _ := strings.Cut(help.String(), "\nCOMMANDS:\n")
	listed, _, _ = strings.Cut(listed, "\n\n")
	if listed == "" && !strings.Contains(command, " ") {
		t.Errorf("%s lists no commands", command)
	}
	for line := range strings.Lines(listed) {
		if name := strings.Fields(line)[0]; name != "help," {
			CheckHelp(t, command+" "+name, run)
		}
	}
}
