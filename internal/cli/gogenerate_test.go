//go:build unix

package cli

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A module is a user's, outside the checkout, with a file of theirs in the output.
type module struct {
	*testing.T
	dir string
	env []string
}

func newModule(t *testing.T, program string, version int) module {
	m := module{t, t.TempDir(), []string{"GOWORK=off", "PATH=" + filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH")}}
	putFile(t, m.dir+"/go.mod", "module example.com/app\n\ngo 1.24\n")
	putFile(t, m.dir+"/api/wide/mine.go", "package wide\n\nconst Mine = 1\n")
	m.setSource(version)
	putFile(t, m.dir+"/tools/doc.go", "package tools\n")
	testenv.Run(t, m.dir+"/tools", nil, program, "init", "../api/wide.yaml", "--go", "../api/wide", "--mcp", "mcp")
	return m
}

// setSource gives the API many files, of which each version changes, drops and adds some.
func (m module) setSource(version int) {
	text := "openapi: 3.1.0\ninfo: {title: Wide}\npaths:\n"
	for i := range 60 {
		text += fmt.Sprintf("  /p%d: {get: {tags: [r%[1]dx], summary: Version %d.}}\n", i+20*version, version)
	}
	putFile(m, m.dir+"/api/wide.yaml", text)
}

func (m module) generate() { testenv.Run(m, m.dir, m.env, "go", "generate", "./...") }

func (m module) start(packages string) (*exec.Cmd, *strings.Builder) {
	command, output := exec.Command("go", "generate", packages), new(strings.Builder)
	command.Dir, command.Env, command.Stderr = m.dir, append(os.Environ(), m.env...), output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		m.Fatal(err)
	}
	return command, output
}

// identities changes if any file or folder is written, replaced, added or removed.
func (m module) identities() map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(m.dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil {
			all[path] = fmt.Sprint(info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino)
		}
		return nil
	})
	return all
}

func TestGoGenerate(t *testing.T) {
	program := testenv.Program(t)
	var clean [2]map[string]string
	for version := range clean {
		m := newModule(t, program, version)
		m.generate()
		clean[version] = folderContents(t, m.dir)
	}
	if clean[0]["api/wide/client.gen.go"] == "" || !strings.Contains(clean[0]["api/wide/mine.go"], "Mine") {
		t.Fatal("the first run did not leave a client beside the user's file")
	}
	requireWhole := func(m module, version int) {
		m.Helper()
		if !maps.Equal(folderContents(m, m.dir), clean[version]) {
			m.Fatalf("the module differs from one generated afresh from version %d", version)
		}
	}

	t.Run("the second run touches nothing", func(t *testing.T) {
		m := newModule(t, program, 0)
		m.generate()
		before := m.identities()
		m.generate()
		if !maps.Equal(before, m.identities()) {
			t.Error("a file or a folder was touched")
		}
	})
	t.Run("a line that comes before its output explains go's complaint", func(t *testing.T) {
		m := newModule(t, program, 0)
		m.generate()
		putFile(t, m.dir+"/root.go", "package app\n\n//go:generate tangram-gen generate --config tools/tangram-gen.yaml\n")
		m.setSource(1)
		command, output := m.start("./...")
		if _ = command.Wait(); !strings.Contains(output.String(), "[output.removed]") {
			t.Error(output)
		}
		m.generate()
	})
	t.Run("two at once", func(t *testing.T) {
		m := newModule(t, program, 0)
		for _, version := range []int{0, 1} {
			m.setSource(version)
			// With ./..., go itself would trip over a file that the other run removes.
			packages := []string{"./...", "./tools"}[version]
			other, output := m.start(packages)
			testenv.Run(t, m.dir, m.env, "go", "generate", packages)
			if err := other.Wait(); err != nil {
				t.Fatal(err, output)
			}
			requireWhole(m, version)
		}
	})
	t.Run("killed midway", func(t *testing.T) {
		m := newModule(t, program, 0)
		m.generate()
		for round, interrupted := 1, 0; interrupted < 3; round++ {
			if round > 60 {
				t.Fatal("too few kills landed while files were being written")
			}
			version := round % 2
			m.setSource(version)
			// The kill comes when the folder first changes, or when a generated file does.
			m.killOnChangeOf([]string{"api/wide", "api/wide/calls.gen.json"}[interrupted%2])
			if !maps.Equal(folderContents(t, m.dir), clean[version]) {
				interrupted++
			}
			m.generate()
			requireWhole(m, version)
		}
	})
}

func (m module) killOnChangeOf(name string) {
	path := filepath.Join(m.dir, name)
	before, err := os.Stat(path)
	if err != nil {
		m.Fatal(err)
	}
	command, _ := m.start("./...")
	defer func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // it may have finished
		_ = command.Wait()
	}()
	eventually(m.T, "a change to "+name, func() bool {
		now, err := os.Stat(path)
		return err != nil || !now.ModTime().Equal(before.ModTime())
	})
}
