// Package docs runs the manual's console examples.
package docs

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("*/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, "architecture.md", "../README.md", "../CONTRIBUTING.md") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(data)
	}
	return texts
}

// A page's console blocks run in order, in a folder that holds a copy of the
// examples and the overlays that the page shows. What follows a command is what it prints, with "..." for any text,
// and a command that is shown printing nothing must succeed.
func TestConsoleExamples(t *testing.T) {
	blocks := regexp.MustCompile("(?ms)^```console\n(.*?)^```")
	overlays := regexp.MustCompile("(?ms)^```yaml\n(# (\\w+\\.yaml)\noverlay: .*?)^```")
	needsPkl := regexp.MustCompile(`examples/(orders|connector)|--package|pkl`)
	path := strings.Join([]string{filepath.Dir(testenv.Program(t)), filepath.Join(testenv.Root(t), ".tools", "bin"), os.Getenv("PATH")}, string(os.PathListSeparator))
	for page, text := range pages(t) {
		var session string
		for _, block := range blocks.FindAllStringSubmatch(text, -1) {
			session += block[1]
		}
		if session == "" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			if needsPkl.MatchString(session) {
				testenv.Pkl(t)
			}
			service := httptest.NewServer(server.New())
			defer service.Close()
			dir := t.TempDir()
			for _, example := range []string{"examples/connector", "examples/library", "examples/orders"} {
				if err := os.CopyFS(filepath.Join(dir, example), os.DirFS(filepath.Join("..", example))); err != nil {
					t.Fatal(err)
				}
			}
			for _, file := range overlays.FindAllStringSubmatch(text, -1) {
				save(t, dir, file[2], file[1])
			}
			env := []string{"PATH=" + path, "URL=" + service.URL, "TANGRAM_LIBRARY_TOKEN=" + server.Card, "TANGRAM_HOME=" + t.TempDir()}
			for _, step := range strings.Split("\n"+session, "\n$ ")[1:] {
				runStep(t, dir, env, step)
			}
		})
	}
}

func runStep(t *testing.T, dir string, env []string, step string) {
	line, shown, _ := strings.Cut(strings.ReplaceAll(step, "\\\n", " "), "\n")
	command := exec.CommandContext(t.Context(), "bash", "-c", line)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	printed, err := command.CombinedOutput()
	if shown = strings.TrimSpace(shown); shown == "" {
		if err != nil {
			t.Errorf("$ %s\n%v: %s", line, err, printed)
		}
		return
	}
	pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`, ".*") + "$"
	if !regexp.MustCompile(pattern).MatchString(strings.TrimSpace(string(printed))) {
		t.Errorf("$ %s\nprints\n%s\nand the page shows\n%s", line, printed, shown)
	}
}

func TestTheREADMEsGoIsTheExamples(t *testing.T) {
	example, err := os.ReadFile("../examples/library/main.go")
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?ms)^```go\n(.*?)^```").FindStringSubmatch(pages(t)["../README.md"])
	for line := range strings.Lines(block[1]) {
		if !strings.Contains(string(example), line) {
			t.Errorf("the example does not have %q", line)
		}
	}
}
