// Command release builds tangram-gen into Python wheels and an npm tarball, so
// that teams without Go can install it with the tools they have.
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

func (p platform) program() string {
	if strings.HasPrefix(p.name, "windows") {
		return "tangram-gen.exe"
	}
	return "tangram-gen"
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
	program := flag.String("program", "", "pack this build for the one platform, instead of compiling")
	flag.Parse()
	if err := release(strings.TrimPrefix(*version, "v"), *out, *chosen, *program); err != nil {
		log.SetFlags(0)
		log.Fatal("release: ", err)
	}
}

func release(version, out, chosen, program string) error {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+$`).MatchString(version) {
		return fmt.Errorf("the version %q is not MAJOR.MINOR.PATCH, the one form that pip and npm both take", version)
	}
	selected, err := selectPlatforms(chosen)
	if err != nil {
		return err
	}
	if program != "" && len(selected) > 1 {
		return fmt.Errorf("-program is a build for one platform, and -platforms names %d", len(selected))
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
		binary, err := build(p, program)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		if err := writeWheel(out, version, p, binary, license); err != nil {
			return err
		}
		files = append(files, file{"bin/" + p.node + "/" + p.program(), binary, 0o755})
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

func build(p platform, prebuilt string) ([]byte, error) {
	if prebuilt != "" {
		return os.ReadFile(prebuilt)
	}
	dir, err := os.MkdirTemp("", "tangram-gen-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	output := filepath.Join(dir, p.program())
	goos, goarch, _ := strings.Cut(p.name, "/")
	command := exec.Command("go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", output,
		"github.com/tangram-gen/tangram-gen/cmd/tangram-gen")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(output)
}
