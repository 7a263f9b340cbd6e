// Package doctor checks the programs that some sources and targets need, and installs Pkl.
package doctor

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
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

const (
	// PklVersion is the one that is installed.
	PklVersion = "0.30.2"
	// PklReleases is where Pkl's makers publish it.
	PklReleases = "https://github.com/apple/pkl/releases/download"

	largestDownload = 512 << 20
)

// A Release is one file of Pkl's releases.
type Release struct{ File, SHA256 string }

// releases are by GOOS/GOARCH. The checksums are those that Hermit's package
// index records for these files.
var releases = map[string]Release{
	"linux/amd64":  {"pkl-linux-amd64", "474e5137d60a9e2320fde19a526f42c36d8e9d3b245139d59a9b8dff85283c76"},
	"linux/arm64":  {"pkl-linux-aarch64", "8da3ae65104eb7058e35dc4a9fe46bd8ece2b6faf4b65d0b1054cadb2ede0246"},
	"darwin/amd64": {"pkl-macos-amd64", "5f62ae7a7a34c15b3a83af17bda8e6b98516953f383a492340d4aa090caaa6d9"},
	"darwin/arm64": {"pkl-macos-aarch64", "f1db44c0f6f859aee88c9d7d272f2371ae40ac95ec9957ae78eff51665158e04"},
}

// ReleaseFor returns the release for a platform, such as "linux/amd64".
func ReleaseFor(platform string) (Release, error) {
	r, ok := releases[platform]
	if !ok {
		return r, fmt.Errorf("no checksum of Pkl is pinned for %s; install it from https://pkl-lang.org and put it on PATH", platform)
	}
	return r, nil
}

// Install downloads the release from base, which is laid out as [PklReleases],
// to [PklPath]. Nothing becomes executable before its checksum has matched.
func (r Release) Install(ctx context.Context, base string) error {
	path, err := home.Pkl()
	if err != nil {
		return err
	}
	err = atomicfile.Fill(path, 0o755, func(w io.Writer) error { return r.fetch(ctx, base, w) })
	if _, local := err.(*fs.PathError); local { //nolint:errorlint // the folder's own fault, not the cause of a download's
		return fmt.Errorf("%w; set TANGRAM_HOME to a folder that you can write to", err)
	}
	return err
}

func (r Release) fetch(ctx context.Context, base string, to io.Writer) error {
	sum := sha256.New()
	if err := download(ctx, strings.TrimRight(base, "/")+"/"+PklVersion+"/"+r.File, io.MultiWriter(to, sum)); err != nil {
		return fmt.Errorf("cannot download %s: %w; check the network, or name a --mirror", r.File, err)
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); got != r.SHA256 {
		return fmt.Errorf("%s has the SHA-256 %s and not the pinned %s, so it was not installed; check the mirror or the proxy", r.File, got, r.SHA256)
	}
	return nil
}

func download(ctx context.Context, url string, to io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	_, err = io.Copy(to, io.LimitReader(response.Body, largestDownload)) // more than that fails the checksum
	return err
}
