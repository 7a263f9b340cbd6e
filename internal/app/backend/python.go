package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/app/process"
	"github.com/tangram-gen/tangram-gen/internal/app/state"
)

// provided are the libraries that Tangram gives every backend, at its versions.
var provided = []string{
	"fastapi==0.141.1", "httpx==0.28.1", "opentelemetry-api==1.44.0", "psycopg[binary,pool]==3.3.4",
	"pydantic==2.13.4", "requests==2.34.2", "starlette==1.3.1", "uvicorn==0.52.0",
}

// An interpreter is an installed Python.
type interpreter struct{ version, path string }

// Prepare returns the Python of an environment that has the backend's libraries. Apps with the
// same dependencies share one. chosen is the interpreter to make it from, or "" to look for one.
func (s *Spec) Prepare(ctx context.Context, chosen string, progress func(doing string) (done func())) (python string, err error) {
	base, err := findPython(ctx, cmp.Or(chosen, os.Getenv("TANGRAM_LOCAL_PYTHON")))
	if err != nil {
		return "", err
	}
	key := slices.Concat([]string{base.path, base.version}, provided, slices.Sorted(slices.Values(s.dependencies)))
	dir, err := state.Cached(ctx, "python", key, progress, func(dir string) error {
		defer progress("Installing the backend's Python libraries")()
		return s.install(ctx, base, dir)
	})
	return pythonIn(dir), err
}

func pythonIn(environment string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(environment, "Scripts", "python.exe")
	}
	return filepath.Join(environment, "bin", "python")
}

func (s *Spec) install(ctx context.Context, base interpreter, dir string) error {
	create := []string{base.path, "-I", "-m", "venv", dir}
	install := []string{pythonIn(dir), "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input"}
	if uv, err := exec.LookPath("uv"); err == nil {
		create = []string{uv, "venv", "--quiet", "--no-project", "--allow-existing", "--python", base.path, dir}
		install = []string{uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", pythonIn(dir)}
	}
	run := func(words ...[]string) error {
		all := slices.Concat(words...)
		cmd := exec.Command(all[0], all[1:]...)
		cmd.Dir = dir // away from any project's configuration
		_, err := process.Run(ctx, cmd)
		return err
	}
	if err := run(create); err != nil {
		return fmt.Errorf("%s cannot make a virtual environment; install uv, or Python's venv module: %w", base.path, err)
	}
	err := run(install, provided, s.dependencies)
	if err != nil && len(s.dependencies) > 0 { // the app's own versions beat Tangram's
		var unpinned []string
		for _, pin := range provided {
			name, _, _ := strings.Cut(pin, "==")
			unpinned = append(unpinned, name)
		}
		err = run(install, unpinned, s.dependencies)
	}
	if err != nil {
		return fmt.Errorf("the backend's libraries cannot be installed; check the network, and the dependencies in pyproject.toml: %w", err)
	}
	return nil
}

func findPython(ctx context.Context, chosen string) (interpreter, error) {
	const remedy = "install it (uv python install 3.12, brew install python@3.12), or name one with --python or TANGRAM_LOCAL_PYTHON"
	if chosen != "" {
		found, err := probe(ctx, chosen)
		if err != nil {
			return found, fmt.Errorf("the backend needs Python 3.12, and %s %v; %s", chosen, err, remedy)
		}
		return found, nil
	}
	// A later Python will do if there is no 3.12.
	for _, candidate := range slices.Concat([]string{"python3.12"}, managedPythons(), []string{"python3", "python", "python3.13", "python3.14"}) {
		if found, err := probe(ctx, candidate); err == nil {
			return found, nil
		}
	}
	return interpreter{}, errors.New("the backend needs Python 3.12, and none was found; " + remedy)
}

// managedPythons returns what uv, pyenv and Homebrew install without putting it on PATH.
func managedPythons() (paths []string) {
	home, _ := os.UserHomeDir() // without one, nothing matches
	for _, pattern := range []string{
		filepath.Join(cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), home+"/.local/share/uv/python"), "cpython-3.12*/bin/python3.12"),
		filepath.Join(os.Getenv("APPDATA"), "uv/python/cpython-3.12*/python.exe"),
		filepath.Join(home, ".pyenv/versions/3.12*/bin/python3.12"),
		"/opt/homebrew/opt/python@3.12/bin/python3.12",
	} {
		if found, _ := filepath.Glob(pattern); filepath.IsAbs(pattern) {
			paths = append(paths, found...)
		}
	}
	return paths
}

func probe(ctx context.Context, program string) (interpreter, error) {
	const script = "import os, sys; print(*sys.version_info[:3], os.path.realpath(sys.executable))"
	answer, err := exec.CommandContext(ctx, program, "-I", "-S", "-X", "utf8", "-c", script).Output()
	var major, minor, patch int
	if _, scanErr := fmt.Sscanf(string(answer), "%d %d %d ", &major, &minor, &patch); err != nil || scanErr != nil {
		return interpreter{}, errors.New("does not run as one")
	}
	words := strings.SplitN(strings.TrimSpace(string(answer)), " ", 4)
	found := interpreter{fmt.Sprintf("%d.%d.%d", major, minor, patch), words[len(words)-1]}
	if major != 3 || minor < 12 {
		return found, fmt.Errorf("is %s", found.version)
	}
	return found, nil
}
