// Command release builds both programs into Python wheels and an npm tarball, so
// that teams without Go can install them with the tools they have.
//
//	go run ./internal/tools/release -version 1.2.3 -out dist -platforms all
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

const summary = "Typed, governed clients, MCP tools and agent skills from OpenAPI documents and Tangram packages"

// epoch dates every packed file, so that one commit always gives the same bytes.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// A platform has a name in Go, in wheels and in Node.js.
type platform struct{ name, wheel, node string }

var platforms = []platform{
	{"linux/amd64", "manylinux2014_x86_64.musllinux_1_1_x86_64", "linux-x64"},
	{"linux/arm64", "manylinux2014_aarch64.musllinux_1_1_aarch64", "linux-arm64"},
	{"darwin/amd64", "macosx_12_0_x86_64", "darwin-x64"},
	{"darwin/arm64", "macosx_12_0_arm64", "darwin-arm64"},
	{"windows/amd64", "win_amd64", "win32-x64"},
	{"windows/arm64", "win_arm64", "win32-arm64"},
}

// programs go into one folder, since tangram-gen runs scripts in the tangram-gateway beside it.
var programs = []string{"tangram-gen", "tangram-gateway"}

func (p platform) fileOf(program string) string {
	if strings.HasPrefix(p.name, "windows") {
		return program + ".exe"
	}
	return program
}

// A file is one entry of a package.
type file struct {
	path string
	data []byte
	mode os.FileMode
}

func main() {
	version := flag.String("version", "0.0.0", "the version, as MAJOR.MINOR.PATCH")
	out := flag.String("out", "dist", "the folder to write to")
	chosen := flag.String("platforms", runtime.GOOS+"/"+runtime.GOARCH, `a list such as linux/amd64,darwin/arm64, or "all"`)
	built := flag.String("built", "", "pack the programs in this folder for the one platform, instead of compiling")
	flag.Parse()
	if err := release(strings.TrimPrefix(*version, "v"), *out, *chosen, *built); err != nil {
		log.SetFlags(0)
		log.Fatal("release: ", err)
	}
}

func release(version, out, chosen, built string) error {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+$`).MatchString(version) {
		return fmt.Errorf("the version %q is not MAJOR.MINOR.PATCH, the one form that pip and npm both take", version)
	}
	selected, err := selectPlatforms(chosen)
	if err != nil {
		return err
	}
	if built != "" && len(selected) > 1 {
		return fmt.Errorf("-built has builds for one platform, and -platforms names %d", len(selected))
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	license, err := readLicense()
	if err != nil {
		return err
	}
	files := []file{{"LICENSE", license, 0o644}}
	for _, p := range selected {
		binaries, err := build(p, built)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		if err := writeWheel(out, version, p, binaries, license); err != nil {
			return err
		}
		files = append(files, within("bin/"+p.node, binaries)...)
	}
	return writeTarball(out, version, files)
}

func readLicense() ([]byte, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(filepath.Dir(string(goMod)), "LICENSE"))
}

func selectPlatforms(chosen string) ([]platform, error) {
	if chosen == "all" {
		return platforms, nil
	}
	var selected []platform
	for name := range strings.SplitSeq(chosen, ",") {
		i := slices.IndexFunc(platforms, func(p platform) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("%q is not a platform that we ship; use linux, darwin or windows with /amd64 or /arm64", name)
		}
		selected = append(selected, platforms[i])
	}
	return selected, nil
}

// build returns the programs. If dir is "", it compiles them.
func build(p platform, dir string) (binaries []file, err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "tangram-gen-release"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		if err := compile(p, dir); err != nil {
			return nil, err
		}
	}
	for _, program := range programs {
		data, err := os.ReadFile(filepath.Join(dir, p.fileOf(program)))
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, file{p.fileOf(program), data, 0o755})
	}
	return binaries, nil
}

func compile(p platform, dir string) error {
	goos, goarch, _ := strings.Cut(p.name, "/")
	command := exec.Command("go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", dir, "github.com/tangram-gen/tangram-gen/cmd/...")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	command.Stderr = os.Stderr
	return command.Run()
}

// within returns files under a folder.
func within(folder string, files []file) (moved []file) {
	for _, f := range files {
		moved = append(moved, file{folder + "/" + f.path, f.data, f.mode})
	}
	return moved
}
