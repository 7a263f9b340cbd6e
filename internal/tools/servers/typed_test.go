package servers

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A runner runs the program "jobs" or "sweep", and returns what it saw by name.
type runner func(t *testing.T, program string, env []string, args ...string) map[string]any

// python is the interpreter that has what clients need.
func python(t *testing.T) string {
	t.Helper()
	return filepath.Join(filepath.Dir(testenv.Tool(t, "mypy")), "python")
}

// build generates a language's client, and checks the types of the programs that use it.
func (w *workspace) build(t *testing.T, language string) runner {
	command := map[string]func(*testing.T) func(string) []string{
		"go": w.buildGo, "python": w.buildPython, "typescript": w.buildTypeScript,
	}[language](t)
	return func(t *testing.T, program string, env []string, args ...string) map[string]any {
		t.Helper()
		seen := map[string]any{}
		for line := range bytes.Lines(w.run(t, env, append(command(program), args...)...)) {
			var printed struct {
				Name  string
				Saw   any
				Error failure
			}
			decodeInto(t, line, &printed)
			seen[printed.Name] = printed.Saw
			if printed.Error != "" {
				seen[printed.Name] = printed.Error
			}
		}
		return seen
	}
}

func (w *workspace) copy(t *testing.T, from, to string) {
	t.Helper()
	writeFile(t, w.path(to), readFile(t, testdata(t, from)))
}

func (w *workspace) buildGo(t *testing.T) func(string) []string {
	writeFile(t, w.path("go/go.mod"), []byte("module user\n\ngo 1.24\n"))
	w.copy(t, "shared/report.go", "go/report/report.go")
	w.copy(t, "shared/sweep.go", "go/sweep/main.go")
	w.copy(t, w.server.name+"/jobs.go", "go/jobs/main.go")
	w.run(t, nil, w.tangramGen("generate", "--go", "go/"+apiName)...)
	// Without -trimpath, each workspace's copy of the runtime is compiled anew.
	w.run(t, nil, "go", "vet", "-C", "go", "-trimpath", "./jobs", "./sweep", "./report")
	w.run(t, nil, "go", "build", "-C", "go", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/", "./jobs", "./sweep")
	return func(program string) []string { return []string{w.path("go/bin/" + program)} }
}

func (w *workspace) buildPython(t *testing.T) func(string) []string {
	w.copy(t, "shared/report.py", "python/report.py")
	w.copy(t, "shared/sweep.py", "python/sweep.py")
	w.copy(t, w.server.name+"/jobs.py", "python/jobs.py")
	w.run(t, nil, w.tangramGen("generate", "--python", "python/"+apiName, "--bare")...)
	t.Run("types", func(t *testing.T) {
		w.run(t, nil, testenv.Tool(t, "mypy"), "--strict", "python/jobs.py", "python/sweep.py")
	})
	return func(program string) []string { return []string{python(t), "python/" + program + ".py"} }
}

func (w *workspace) buildTypeScript(t *testing.T) func(string) []string {
	writeFile(t, w.path("ts/package.json"), []byte(`{"type": "module"}`))
	w.copy(t, "shared/node.d.ts", "ts/node.d.ts")
	w.copy(t, "shared/report.ts", "ts/report.ts")
	w.copy(t, "shared/sweep.ts", "ts/sweep.ts")
	w.copy(t, w.server.name+"/jobs.ts", "ts/jobs.ts")
	w.run(t, nil, w.tangramGen("generate", "--typescript", "ts/"+apiName, "--bare")...)
	w.run(t, nil, testenv.Tool(t, "tsc"), "--strict", "--target", "es2022", "--module", "nodenext", "--outDir", "ts/dist",
		"ts/node.d.ts", "ts/jobs.ts", "ts/sweep.ts")
	return func(program string) []string { return []string{"node", "ts/dist/" + program + ".js"} }
}
