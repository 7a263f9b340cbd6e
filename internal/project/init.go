package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/internal/project/scaffold"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// A Start says what init has written, and what the user does next.
type Start struct {
	Written []string `json:"written"`
	Next    string   `json:"next"`
}

// Init writes a configuration for g in the working folder and, inside a Go
// module, a go:generate line. Without folders it asks for a client in the
// project's language. It never replaces a file.
func Init(g *ir.Graph, settings scaffold.Settings) (Start, error) {
	if len(settings.Folders) == 0 {
		settings.Folders = defaultFolders(g)
	}
	text, err := scaffold.Configuration(cmp.Or(settings.Options.Name, g.Name), settings)
	if err != nil {
		return Start{}, err
	}
	start := Start{[]string{config.Name}, "tangram-gen generate"}
	if err := createFile(config.Name, text); err != nil {
		return start, err
	}
	if module, _ := golang.FindImportPath("."); module == "" { // generate reports a broken go.mod
		return start, nil
	}
	start.Next = "go generate ./..."
	name, data := scaffold.GenerateFile(".")
	if name == "" {
		return start, nil
	}
	start.Written = append(start.Written, name)
	return start, createFile(name, data)
}

func defaultFolders(g *ir.Graph) map[string]string {
	target, dir := "go", strings.ReplaceAll(g.Name, "-", "")
	switch {
	case exists("go.mod"):
	case exists("pyproject.toml"):
		target = "python"
	case exists("package.json"):
		target = "typescript"
	}
	for exists(dir) {
		dir += "client"
	}
	return map[string]string{target: dir}
}

// InitPackage writes a Tangram package to dir, from a source that was loaded
// with [loader.Options.KeepDocument]. It never replaces a file.
func InitPackage(source *loader.Source, opts loader.Options, dir, group string) (Start, error) {
	manifests := filepath.Join(dir, "manifests")
	switch {
	case exists(manifests):
		return Start{}, fmt.Errorf("%s exists; choose another folder", manifests)
	case source.Document == nil:
		return Start{}, errors.New("a package is made from an OpenAPI or Swagger document; name one")
	case len(source.Referenced) > 0 || opts.RemoteRefs:
		return Start{}, errors.New("a Tangram package holds a document in one file; bundle this one first, for example with `redocly bundle`")
	}
	files, err := scaffold.Package(source.Graph, source.Document, group)
	if err != nil {
		return Start{}, err
	}
	for name, data := range files {
		if err := createFile(filepath.Join(manifests, name), data); err != nil {
			return Start{}, err
		}
	}
	return Start{[]string{manifests}, "review the effects in api/resources.pkl, and run tangram-gen validate on the package"}, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// createFile writes a file that must not exist yet.
func createFile(path string, data []byte) error {
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // opening says what is wrong
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return OutputError{err}
	}
	return nil
}
