package script

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The program that holds the engine. It links the C library that QuickJS needs already, so tangram-gen need not.
const (
	programName    = "tangram-gateway"
	programPackage = "github.com/tangram-gen/tangram-gen/cmd/" + programName
)

// FindProgram returns the tangram-gateway that lies beside this program, or else the one on PATH.
// If the go command built this program into its cache, it is first asked for the same module's.
func FindProgram() (string, error) {
	self, _ := os.Executable() // PATH remains
	if real, err := filepath.EvalSymlinks(self); err == nil {
		self = real
	}
	if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), programName)); err == nil && filepath.IsAbs(path) {
		return path, nil
	}
	missing := errors.New("scripts run in " + programName + ", which is neither beside this program nor on PATH; " +
		"install it from the same release, or run `go install ./cmd/" + programName + "` in the same checkout")
	if isInGoCache(self) {
		path, err := goTool()
		if err == nil {
			return path, nil
		}
		missing = fmt.Errorf("scripts run in %s; add it to your module with `go get -tool %s` (%w)", programName, programPackage, err)
	}
	if path, err := exec.LookPath(programName); err == nil {
		return filepath.Abs(path)
	}
	return "", missing
}

// isInGoCache reports whether path is where `go tool` and `go run` keep a program: CACHE/ab/ab…-d/NAME,
// or go-build…/b001/exe/NAME on the first run.
func isInGoCache(path string) bool {
	dir := filepath.Dir(path)
	name, parent := filepath.Base(dir), filepath.Base(filepath.Dir(dir))
	return len(parent) == 2 && strings.HasPrefix(name, parent) && strings.HasSuffix(name, "-d") ||
		name == "exe" && strings.HasPrefix(filepath.Base(filepath.Dir(filepath.Dir(dir))), "go-build")
}

// goTool has the go command build the program, if the current module has it as a tool.
func goTool() (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", "tool", "-n", programPackage)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		line, _, _ := strings.Cut(stderr.String(), "\n")
		return "", fmt.Errorf("%w: %s", err, line)
	}
	return strings.TrimSpace(string(out)), nil
}
