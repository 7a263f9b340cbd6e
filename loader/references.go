package loader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

// references says where a document's references may lead. Standard input and
// a URL have no folder of their own, so they reach files only under RefRoot.
func (s *Source) references(ctx context.Context, path string, opts Options) (lowering openapi.Options, release func(), err error) {
	if IsURL(path) {
		path = "-"
	}
	lowering.Path, release = filepath.Base(path), func() {}
	if opts.RemoteRefs {
		lowering.Fetch = func(url string) ([]byte, error) { return fetch(ctx, opts.HTTPClient, url, 30*time.Second) }
	}
	folder := opts.RefRoot
	switch {
	case path == "-" && folder == "":
		return lowering, release, nil
	case folder == "":
		folder = filepath.Dir(path)
	case path != "-":
		if lowering.Path, err = pathUnder(folder, path); err != nil {
			return lowering, release, err
		}
	}
	root, err := os.OpenRoot(folder) // which also keeps symbolic links inside
	if err != nil && opts.RefRoot != "" {
		return lowering, release, fmt.Errorf("%w; give --ref-root a folder that exists", err)
	}
	if err == nil { // a folder that cannot be listed matters only if a reference needs it
		lowering.FS, release = recorder{root.FS(), folder, &s.Referenced}, func() { _ = root.Close() }
	}
	return lowering, release, nil
}

func pathUnder(folder, path string) (string, error) {
	absoluteFolder, folderErr := filepath.Abs(folder)
	absolutePath, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(absoluteFolder, absolutePath)
	if errors.Join(folderErr, pathErr, err) != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("the source is not under %s; give --ref-root a folder that holds it", folder)
	}
	return filepath.ToSlash(relative), nil
}

// A recorder notes the files that are looked for, whether or not they exist.
type recorder struct {
	fs.FS
	folder string
	paths  *[]string
}

func (r recorder) Stat(name string) (fs.FileInfo, error) {
	*r.paths = append(*r.paths, filepath.Join(r.folder, name))
	return fs.Stat(r.FS, name)
}
