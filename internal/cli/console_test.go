//go:build unix

package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestFindingsReachAPipelineAsText(t *testing.T) {
	root := t.TempDir()
	putFile(t, root+"/.git", "")
	putFile(t, root+"/api/a,b: 100%.yaml", "sources:\n  \"x\\n::stop-commands::[y](z) 5%\": {source: \"no\\nfile{0}\"}\n")
	t.Chdir(root + "/api")
	t.Setenv("TANGRAM_FINDINGS", "github")
	o := execute(t, "", "generate", "--config", "a,b: 100%.yaml", "--sarif", "out/log.sarif")
	want := "::error file=api/a%2Cb%3A 100%25.yaml,line=2,col=37,title=config.value::a,b: 100%25.yaml:2:37: no%0Afile{0} does not exist; paths are relative to this file\n"
	if o.status != 2 || o.stderr != want {
		t.Errorf("exit %d: %s", o.status, o.stderr)
	}
	var log struct {
		Runs []struct{ Results any }
	}
	if err := json.Unmarshal([]byte(textOf(t, "out/log.sarif")), &log); err != nil {
		t.Fatal(err)
	}
	results, _ := json.Marshal(log.Runs[0].Results)
	if want := `[{"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":"api/a,b:%20100%25.yaml"},"region":{"startColumn":37,"startLine":2}}}],` +
		`"message":{"text":"no\nfile{{0}} does not exist; paths are relative to this file"},"ruleId":"config.value"}]`; string(results) != want {
		t.Errorf("%s", results)
	}
	mustExecute(t, "validate", libraryDocument(t), "--sarif", "out/log.sarif")
	if !strings.Contains(textOf(t, "out/log.sarif"), `"results": []`) {
		t.Error("a clean run did not empty the log")
	}
	execute(t, "", "validate", "--sarif", "a,b: 100%.yaml")
	if !strings.HasPrefix(textOf(t, "a,b: 100%.yaml"), "sources") {
		t.Error("--sarif replaced a file that is no log")
	}
}

func TestColourAndProgressOnATerminal(t *testing.T) {
	t.Setenv("TERM", "xterm")
	for noColor, want := range map[string]string{"": ": \x1b[1;31merror\x1b[22;0m: ", "1": ": error: "} {
		t.Setenv("NO_COLOR", noColor)
		screen, terminal, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		done := (&console.Console{Stdout: terminal, Stderr: terminal}).Progress("Thinking")
		first := make([]byte, len("\r\x1b[K| Thinking"))
		_, _ = io.ReadFull(screen, first)
		done()
		run(t.Context(), []string{"validate", tempFile(t, "empty.yaml", "")}, nil, terminal, terminal)
		_ = terminal.Close()
		rest, _ := io.ReadAll(screen) // ends in an error once the terminal is closed
		_ = screen.Close()
		if !strings.HasSuffix(string(first), "Thinking") || !strings.Contains(string(rest), "s\r\x1b[K/") || !strings.Contains(string(rest), want) {
			t.Errorf("NO_COLOR=%s: %q", noColor, string(first)+string(rest))
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"gen": "generate\n", "generate api.yaml --ch": "--check\n", "skill gen": "generate\n", "generate ": "",
		"generate --runtime ": "copy\nimport\n", "generate --go ": "", "inspect --format m": "mermaid\n", "completion z": "zsh\n",
	} {
		if got := mustExecute(t, strings.Split("__complete "+line, " ")...).stdout; got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
	path := "PATH=" + filepath.Dir(testenv.Program(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	script := `source <(tangram-gen completion bash); COMP_WORDS=(tangram-gen generate --wa x); COMP_CWORD=2; _tangram_gen; echo "${COMPREPLY[@]}"`
	if got := testenv.Run(t, ".", []string{path}, "bash", "-c", script); got != "--watch\n" {
		t.Errorf("bash offers %q", got)
	}
}

func TestDoctorRefusesAPklThatIsNotThePinnedOne(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("TANGRAM_HOME", t.TempDir())
	if o := mustExecute(t, "doctor"); o.Data["healthy"] != false || execute(t, "", "doctor", "node").status != 1 {
		t.Error(o.stdout)
	}
	mirror, requests := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { console.Printf(w, "not Pkl") }))
	if o := execute(t, "", "doctor", "--fix", "--mirror", mirror); o.Error.Code != "install_failed" || requests.Load() != 1 {
		t.Error(o.stdout)
	}
}
