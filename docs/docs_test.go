// Package docs runs the manual's examples, and checks its links.
package docs

import (
	"encoding/json"
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("*/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, "architecture.md", "../README.md", "../CONTRIBUTING.md") {
		texts[path] = read(t, path)
	}
	return texts
}

// example matches a console block, a file after the words "save this as", or an overlay that starts with its name.
var example = regexp.MustCompile("(?ms)^```console\n(?P<session>.*?)^```" +
	"|[Ss]ave this as `(?P<name>\\S+)`:\n\n```\\w+\n(?P<file>.*?)^```" +
	"|^```yaml\n(?P<overlay># (?P<overlayName>\\w+\\.yaml)\noverlay: .*?)^```")

// A page's examples run in order, starting in a folder that holds a copy of
// examples/. What follows a command is what it prints, with "..." for any text,
// and a command that is shown printing nothing must succeed.
func TestConsoleExamples(t *testing.T) {
	needsPkl := regexp.MustCompile(`(?m)^\$ .*(examples/(orders|connector)|--package|pkl)`)
	path := strings.Join([]string{filepath.Dir(testenv.Program(t)), filepath.Dir(scripttest.Program(t)), filepath.Join(testenv.Root(t), ".tools", "bin"), os.Getenv("PATH")}, string(os.PathListSeparator))
	for page, text := range pages(t) {
		if !strings.Contains(text, "```console\n") {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			if needsPkl.MatchString(text) {
				testenv.Pkl(t)
			}
			service := httptest.NewServer(server.New())
			defer service.Close()
			env := []string{
				"PATH=" + path, "URL=" + service.URL, "TANGRAM_LIBRARY_TOKEN=" + server.Card, "TANGRAM_HOME=" + t.TempDir(),
				"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
			}
			runPage(t, copyOfExamples(t), env, text)
		})
	}
}

func copyOfExamples(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "tangram-gen")
	for _, folder := range []string{"examples/connector", "examples/library", "examples/orders"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join("..", folder))); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func runPage(t *testing.T, dir string, env []string, text string) {
	changeDir := regexp.MustCompile(`^cd (\S+)\s*$`)
	for _, match := range example.FindAllStringSubmatch(text, -1) {
		part := func(name string) string { return match[example.SubexpIndex(name)] }
		if name := part("name") + part("overlayName"); name != "" {
			save(t, dir, name, part("file")+part("overlay"))
		}
		for _, step := range strings.Split("\n"+part("session"), "\n$ ")[1:] {
			if to := changeDir.FindStringSubmatch(step); to != nil {
				dir = filepath.Join(dir, to[1])
			} else {
				runStep(t, dir, env, step)
			}
		}
	}
}

func save(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func runStep(t *testing.T, dir string, env []string, step string) {
	line, shown, _ := strings.Cut(strings.ReplaceAll(step, "\\\n", " "), "\n")
	command := exec.CommandContext(t.Context(), "bash", "-c", line)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	printed, err := command.CombinedOutput()
	shown = strings.TrimSpace(shown)
	if shown == "" {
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

// block returns a page's first code block in a language.
func block(t *testing.T, page, language string) string {
	t.Helper()
	match := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```").FindStringSubmatch(pages(t)[page])
	if match == nil {
		t.Fatalf("%s has no %s block", page, language)
	}
	return match[1]
}

func TestTheREADMEsGoIsTheExamples(t *testing.T) {
	program := read(t, "../examples/library/main.go")
	for line := range strings.Lines(block(t, "../README.md", "go")) {
		if !strings.Contains(program, line) {
			t.Errorf("the example does not have %q", line)
		}
	}
}

// No test can run GitHub's workflow, so its commands must be those that the page runs.
func TestTheTutorialsWorkflowRunsItsCommands(t *testing.T) {
	const page = "guides/tutorial-ci.md"
	commands := regexp.MustCompile(`(?:args:|run: tangram-gen) (.*)`).FindAllStringSubmatch(block(t, page, "yaml"), -1)
	if len(commands) != 2 {
		t.Fatalf("the workflow has the commands %q", commands)
	}
	for _, command := range commands {
		if local := "$ tangram-gen " + strings.ReplaceAll(command[1], "origin/", "") + ";"; !strings.Contains(pages(t)[page], local) {
			t.Errorf("the page does not run %s", local)
		}
	}
}

// Nor can a test run an MCP host, so its entry must be the command that the page runs.
func TestTheTutorialsHostRunsItsCommand(t *testing.T) {
	page := pages(t)["guides/tutorial-agent.md"]
	_, entry, _ := strings.Cut(page, "`.mcp.json`:\n\n```json\n")
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	if err := json.NewDecoder(strings.NewReader(entry)).Decode(&config); err != nil {
		t.Fatal(err)
	}
	library := config.MCPServers["library"]
	inShell := strings.NewReplacer("/path/to/library-mcp", `"$PWD/library-mcp"`, "http://127.0.0.1:8080", `"$URL"`)
	command := inShell.Replace("$ " + library.Command + " " + strings.Join(library.Args, " ") + " <")
	if !strings.Contains(page, command) || library.Env["TANGRAM_LIBRARY_TOKEN"] != server.Card {
		t.Errorf("the page does not run %s with %v", command, library.Env)
	}
}
