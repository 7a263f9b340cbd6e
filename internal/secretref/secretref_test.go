//go:build unix

package secretref

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expect(t *testing.T, reference, want string) {
	t.Helper()
	if got, err := Resolve(t.Context(), reference); got != want || err != nil {
		t.Errorf("%s gave %q, %v; want %q", reference, got, err, want)
	}
}

func TestACommandHasNoShell(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	expect(t, "exec:echo $HOME * a;b | `id` > c", "$HOME * a;b | `id` > c")
	expect(t, `exec: printf  '%s|' "it's" '' a" "b C:\dir #x`, `it's||a b|C:\dir|#x|`)
	home, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
	expect(t, "exec:pwd -P", home)
}

func TestAValueIsNeverAReference(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "ran")
	value := "exec:touch " + trace
	t.Setenv("TANGRAM_A", value)
	t.Setenv("OTHER"+Suffix, value)
	expect(t, "env:TANGRAM_A", value)
	expect(t, "file:"+write(t, value), value)
	expect(t, "exec:echo "+value, value)
	for name, want := range map[string]string{"TANGRAM_A": value, "OTHER": ""} {
		if got, err := Getenv(t.Context(), name); got != want || err != nil {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("a value was run")
	}
}

func TestAFileMayBeSavedInAnyWay(t *testing.T) {
	for _, text := range []string{"ké", "ké\n", "ké\r\n\r\n", "\ufeffké\r\n", "\xff\xfek\x00\xe9\x00\r\x00\n\x00", "\xfe\xff\x00k\x00\xe9"} {
		expect(t, "file:"+write(t, text), "ké")
	}
}

func TestAnErrorQuotesNoOutputAndNoArgument(t *testing.T) {
	for reference, want := range map[string]string{
		"hunter2": "never its value",
		"exec:":   "never its value",
		"exec:sh -c 'echo hunter2; echo hunter2 >&2; exit 3'": "sh failed (exit status 3)",
		"exec:true hunter2":                                     "printed nothing",
		"exec:yes hunter2":                                      "over 1 MiB",
		"exec:echo 'hunter2":                                    "quote",
		"exec:./get hunter2":                                    "absolute path",
		"exec:no-such-program hunter2":                          "cannot be started",
		"exec:/no/such/program hunter2":                         "cannot be started",
		"file:" + write(t, strings.Repeat("hunter2", maxBytes)): "over 1 MiB",
	} {
		if _, err := Resolve(t.Context(), reference); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v, want %q", reference, err, want)
		}
	}
	if _, err := run("sleep 600", time.Millisecond); err == nil || !strings.Contains(err.Error(), "did not end") {
		t.Errorf("a command that hangs gave %v", err)
	}
}

// counter returns a command that prints how often it has run, and fails the first time if told to.
func counter(t *testing.T, then string) string {
	return "exec:sh " + `"` + write(t, `echo >> "$0.runs"; n=$(grep -c '' "$0.runs"); echo $n; `+then) + `"`
}

func TestASecretIsKeptUntilItExpiresOrIsRefused(t *testing.T) {
	reference := counter(t, "")
	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() { expect(t, reference, "1") })
	}
	calls.Wait()
	Forget(reference)
	t.Setenv("TANGRAM_SECRET_TTL", "0")
	expect(t, reference, "2")
	expect(t, reference, "3")

	t.Setenv("TANGRAM_SECRET_TTL", "1h")
	flaky := counter(t, "[ $n != 1 ]")
	if _, err := Resolve(t.Context(), flaky); err == nil {
		t.Error("a failed command gave a secret")
	}
	expect(t, flaky, "2")
}

func TestANormalReferenceMeansTheSameInAnyFolder(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	normal, _ := Normalize(`exec:./get "it's" ''`)
	words, _ := split(strings.TrimPrefix(normal, "exec:"))
	if again, _ := Normalize(normal); again != normal || !slices.Equal(words, []string{dir + "/get", "it's", ""}) {
		t.Errorf("it became %s, and then %s", normal, again)
	}
}
