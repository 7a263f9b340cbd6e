package main

import (
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const module = "github.com/tangram-gen/tangram-gen"

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// A project is an empty folder outside the checkout, with an API's document and its server.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T, env ...string) project {
	testenv.NotQuick(t, "it installs the program")
	t.Parallel()
	service := httptest.NewServer(server.New())
	t.Cleanup(service.Close)
	p := project{t, t.TempDir(), append(env, "URL="+service.URL, "TANGRAM_LIBRARY_TOKEN="+server.Card)}
	put(t, filepath.Join(p.dir, "openapi.yaml"), read(t, "examples/library/openapi.yaml"))
	return p
}

func (p project) sh(script string) string {
	p.Helper()
	return testenv.Run(p.T, p.dir, p.env, "bash", "-euc", script)
}

// findsTheBook runs a script that should print the title of a book from the server.
func (p project) findsTheBook(script string) {
	p.Helper()
	if printed := p.sh(script); !strings.Contains(printed, "Moby-Dick") {
		p.Errorf("%s printed %q", script, printed)
	}
}

// runsAScript checks that an installed tangram-gen finds its engine.
func (p project) runsAScript(program string) {
	p.Helper()
	p.findsTheBook(`echo 'return api.books.list()' | ` + program + ` script openapi.yaml - --backend "$URL"`)
}

// gitURL commits the working tree to a new repository, and returns the variables that make Go fetch the module from it.
func gitURL(t *testing.T) []string {
	root, repository := testenv.Root(t), t.TempDir()
	listed := testenv.Run(t, root, nil, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(listed, "\x00") {
		if info, err := fs.Stat(os.DirFS(root), name); err == nil && info.Mode().IsRegular() {
			put(t, filepath.Join(repository, name), read(t, name))
		}
	}
	// With fixed dates one tree is one version, which Go's caches then serve.
	dates := []string{"GIT_AUTHOR_DATE=2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z"}
	commit := testenv.Run(t, repository, dates, "bash", "-euc",
		"git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm tree && git rev-parse HEAD")
	return []string{
		"COMMIT=" + strings.TrimSpace(commit), "GOPRIVATE=github.com/tangram-gen", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}
}

const goProgram = `package main

import (
	"context"
	"fmt"
	"os"

	library "example.com/app/library"
	"RUNTIME"
)

func main() {
	c := library.NewClient(tangram.WithBaseURL(os.Getenv("URL")), tangram.WithEnvCredentials())
	fmt.Println(c.Books.List(context.Background(), library.BooksListParams{}))
}
`

func TestInstallWithGoFromAGitURL(t *testing.T) {
	testenv.NeedAll(t)
	p := newProject(t)
	p.env = append(p.env, gitURL(t)...)
	p.sh("go mod init example.com/app && go mod edit -go=1.24")

	put(t, filepath.Join(p.dir, "main.go"), strings.Replace(goProgram, "RUNTIME", "example.com/app/library/tangram", 1))
	if version := p.sh("GOBIN=$PWD/bin go install " + module + "/cmd/tangram-gen@$COMMIT && bin/tangram-gen --version"); !strings.Contains(version, "v0.0.0-2020") {
		t.Errorf("--version printed %s", version)
	}
	p.findsTheBook("bin/tangram-gen generate openapi.yaml --go library && go run .")

	// As a tool of the module, with the runtime that comes with it.
	put(t, filepath.Join(p.dir, "main.go"), strings.Replace(goProgram, "RUNTIME", module+"/runtime/tangram", 1)+
		"\n//go:generate go tool tangram-gen generate openapi.yaml --go library --runtime import\n")
	p.findsTheBook("go get -tool " + module + "/cmd/tangram-gen@$COMMIT && go generate . && test ! -e library/tangram && go run .")
	if line := strings.TrimSpace(p.sh("grep '^go ' go.mod")); line != "go 1.25.0" {
		t.Errorf("the tool has raised the module to %s", line)
	}
	t.Run("script", func(t *testing.T) {
		p := project{t, p.dir, p.env}
		p.sh("go get -tool " + module + "/cmd/tangram-gateway@$COMMIT")
		p.runsAScript("go tool tangram-gen")
	})
}

func packages(t *testing.T) string {
	dist, built := t.TempDir(), t.TempDir()
	for _, program := range []string{testenv.Program(t), scripttest.Program(t)} {
		if err := os.Symlink(program, filepath.Join(built, filepath.Base(program))); err != nil {
			t.Fatal(err)
		}
	}
	if err := release("1.2.3", dist, runtime.GOOS+"/"+runtime.GOARCH, built); err != nil {
		t.Fatal(err)
	}
	return dist
}

func TestTheGitHubAction(t *testing.T) {
	jobEnv := filepath.Join(t.TempDir(), "env")
	p := newProject(t, "GITHUB_ENV="+jobEnv, "GITHUB_OUTPUT="+filepath.Join(t.TempDir(), "output"), "GITHUB_ACTION_PATH="+testenv.Root(t), "RUNNER_TEMP="+t.TempDir(), "GITHUB_PATH="+filepath.Join(t.TempDir(), "path"),
		`TANGRAM_GEN_ARGS=generate openapi.yaml --go '$(touch ran) x' --permit 'POST *'`)
	file, findings := tree.Parse("action.yml", []byte(read(t, "action.yml")))
	if file == nil {
		t.Fatal(findings)
	}
	for step := range file.Root.Get("runs").Get("steps").Elements() {
		if step.Get("uses") != nil { // as setup-go does, with a value that the job cannot have had
			p.sh(`echo GOTOOLCHAIN=leaked >> "$GITHUB_ENV"`)
		}
		p.sh(step.Get("run").Str())
	}
	p.sh(`test "$(grep GOTOOLCHAIN "$GITHUB_ENV" | tail -n 1)" = "GOTOOLCHAIN=${GOTOOLCHAIN-}"`)
	p.sh(`test -f '$(touch ran) x/client.gen.go' && test ! -e ran && "$(cat "$GITHUB_PATH")/tangram-gen" --version`)
}

func TestABadReleaseIsRefused(t *testing.T) {
	for _, args := range [][3]string{{"1.2", "all", ""}, {"1.2.3", "plan9/386", ""}, {"1.2.3", "all", "one-build"}} {
		if err := release(args[0], t.TempDir(), args[1], args[2]); err == nil {
			t.Errorf("%v passed", args)
		}
	}
}
