// Package doctor checks the programs that some sources and targets need, and installs Pkl.
package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"time"

	"golang.org/x/mod/semver"

	"github.com/tangram-gen/tangram-gen/internal/home"
)

// A Status says whether a program can be used.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Missing Status = "missing"
	TooOld  Status = "too old"
	Broken  Status = "broken" // it does not say its version
)

// A Program is one that is needed for some purpose.
type Program struct {
	Name     string `json:"name"`
	Purpose  string `json:"neededFor"`
	Oldest   string `json:"oldest"`
	commands []string
	argument string
	remedy   string
}

// Programs lists what is checked.
var Programs = []Program{
	{"pkl", "manifest packages", "0.25", []string{"pkl"}, "--version", "run `tangram-gen doctor --fix`"},
	{"python", "Python clients and skills", "3.10", []string{"python3", "python"}, "--version", "install it from https://www.python.org"},
	{"node", "TypeScript clients", "20", []string{"node"}, "--version", "install it from https://nodejs.org"},
	{"go", "Go clients", "1.24", []string{"go"}, "version", "install it from https://go.dev"},
}

// A Result is what checking a program found.
type Result struct {
	Program
	Status  Status `json:"status"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
}

// PklPath is where Pkl is installed, or "" if there is no home.
func PklPath() string {
	path, _ := home.Pkl() // installing reports it
	return path
}

// Check runs the program that would be used, to learn its version.
func (p Program) Check(ctx context.Context) Result {
	r := Result{Program: p, Status: Missing, Remedy: p.remedy}
	commands := p.commands
	if p.Name == "pkl" {
		commands = []string{"pkl", PklPath()}
	}
	for _, command := range commands {
		if path, err := exec.LookPath(command); err == nil {
			r.Path, r.Version = path, versionOf(ctx, path, p.argument)
			break
		}
	}
	switch {
	case r.Path == "":
		return r
	case r.Version == "":
		r.Status = Broken
	case semver.Compare("v"+r.Version, "v"+p.Oldest) < 0:
		r.Status = TooOld
	default:
		r.Status, r.Remedy = OK, ""
	}
	if r.Status != OK && p.Name == "pkl" && !r.Fixable() {
		r.Remedy = fmt.Sprintf("update or remove %s, which comes before any that is installed here", r.Path)
	}
	return r
}

// Fixable reports whether [Release.Install] would fix what r found.
func (r Result) Fixable() bool {
	return r.Name == "pkl" && r.Status != OK && (r.Path == "" || r.Path == PklPath())
}

func versionOf(ctx context.Context, path, argument string) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, path, argument)
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput() // Python 2 answers on standard error
	if err != nil {
		return ""
	}
	return string(regexp.MustCompile(`\d+\.\d+(\.\d+)?`).Find(output))
}
