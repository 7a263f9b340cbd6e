package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/state"
)

// saveEdits copies what the user has changed in an app's sources to a new folder outside the store,
// before they are replaced or removed. It returns that folder, or "" if nothing was changed.
func saveEdits(root string) (string, error) {
	names := edited(root)
	if len(names) == 0 {
		return "", nil
	}
	if err := os.MkdirAll(inHome("edits"), 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(inHome("edits"), filepath.Base(root)+time.Now().Format("-2006-01-02-"))
	if err != nil {
		return "", err
	}
	for _, name := range names {
		if err := copyFile(os.DirFS(root), name, filepath.Join(dir, filepath.FromSlash(name))); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// edited returns the files among an app's sources that were added or changed since its installation.
// Tangram's SDK records no hashes, so in an app that it installed any file that is newer counts.
func edited(root string) (names []string) {
	installed := installedHashes(root)
	receipt, _ := os.Stat(filepath.Join(root, entryFile)) // absent only in a folder that is no app
	changed := func(name string, info fs.FileInfo) bool {
		if installed != nil {
			return installed[name] != hashOf(filepath.Join(root, name))
		}
		return receipt == nil || info.ModTime().After(receipt.ModTime())
	}
	folders := sourceFolders
	if installed == nil {
		folders = []string{"."}
	}
	for _, folder := range folders {
		_ = fs.WalkDir(os.DirFS(root), folder, func(name string, entry fs.DirEntry, err error) error { // which never fails
			if err != nil {
				return nil // an app need not have each folder
			}
			if entry.IsDir() && slices.Contains([]string{state.Preview, "__pycache__", "node_modules"}, entry.Name()) {
				return fs.SkipDir
			}
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && changed(name, info) {
				names = append(names, name)
			}
			return nil
		})
	}
	return names
}
