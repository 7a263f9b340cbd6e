package loader

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// references says where a document's references may lead. Standard input has
// no folder of its own, so it reaches files only under RefRoot.
func references(ctx context.Context, path string, opts Options) (lowering openapi.Options, release func(), err error) {
	lowering.Path, release = filepath.Base(path), func() {}
	if opts.RemoteRefs {
		lowering.Fetch = func(url string) ([]byte, error) { return fetch(ctx, url) }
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
		lowering.FS, release = root.FS(), func() { _ = root.Close() }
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

func fetch(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	data, findings := tree.Read(url, response.Body)
	return data, findings.Err()
}
