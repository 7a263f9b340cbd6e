package testenv_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestRootSurvivesChdir(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := os.Stat(filepath.Join(testenv.Root(t), "go.mod")); err != nil {
		t.Fatal(err)
	}
}

func TestPklRuns(t *testing.T) {
	out, err := exec.Command(testenv.Pkl(t), "--version").Output()
	if err != nil || !strings.HasPrefix(string(out), "Pkl ") {
		t.Fatalf("pkl --version = %q, %v", out, err)
	}
}

func TestDocuments(t *testing.T) {
	for name, want := range map[string]string{"github": "api.github.com.json", "stripe.com.json": "stripe.com.json"} {
		if got := filepath.Base(testenv.Document(t, name)); got != want {
			t.Errorf("Document(%q) is %s, want %s", name, got, want)
		}
	}
}

// recorder notes how a test was ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Fatalf(format string, args ...any) { r.end("fail: "+format, args) }
func (r *recorder) Skipf(format string, args ...any)  { r.end("skip: "+format, args) }

func (r *recorder) end(format string, args []any) {
	r.ending = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestMissingFailsUnlessShort(t *testing.T) {
	want := "fail: "
	if testing.Short() {
		want = "skip: "
	}
	for _, find := range []func(testing.TB, string) string{testenv.Tool, testenv.Document} {
		r := &recorder{TB: t}
		done := make(chan struct{})
		go func() {
			defer close(done)
			find(r, "no-such-thing")
		}()
		<-done
		if !strings.HasPrefix(r.ending, want) || !strings.Contains(r.ending, "scripts/test") {
			t.Errorf("ended with %q, want %q and the remedy", r.ending, want)
		}
	}
}

func TestALeftOutTestIsNamed(t *testing.T) {
	list := filepath.Join(t.TempDir(), "left-out")
	if err := os.WriteFile(list, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TANGRAM_TEST_LEFT_OUT", list)
	r := &recorder{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		testenv.NeedRoot(r)
	}()
	<-done
	named, _ := os.ReadFile(list)
	if !strings.HasPrefix(r.ending, "skip: ") || string(named) != t.Name()+" needs scripts/test --root\n" {
		t.Errorf("ended with %q, and named %q", r.ending, named)
	}
}
