package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/state"
)

// hashesFile holds the hash of each file that an installation put in an app's folder.
const hashesFile = ".install-files.json"

// sourceFolders hold an app's code, which an upgrade replaces.
var sourceFolders = []string{"manifests", "libs"}

// installedHashes returns nil for an app that has no record of them.
func installedHashes(root string) (hashes map[string]string) {
	if record, err := os.ReadFile(filepath.Join(root, hashesFile)); err != nil || json.Unmarshal(record, &hashes) != nil {
		return nil
	}
	return hashes
}

// dataFiles returns the files that were added to or changed in an app's folder, which is its backend's
// working folder, since its installation. Of one that Tangram's SDK installed, nothing is known.
func dataFiles(root string) (names []string) {
	installed := installedHashes(root)
	if installed == nil {
		return nil
	}
	notData := append([]string{state.Preview, entryFile, hashesFile}, sourceFolders...)
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error { // which never fails
		switch hash, known := installed[name]; {
		case err != nil: // a folder that cannot be listed counts as a whole
			names = append(names, name)
		case slices.Contains(notData, name):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case !known || !entry.Type().IsRegular() || hash != hashOf(filepath.Join(root, name)):
			names = append(names, name)
		}
		return nil
	})
	return names
}

// hashOf returns "" for a file that cannot be read.
func hashOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// saveEdits copies what the user has changed in an app's sources to a new folder outside the store,
// before they are replaced or removed. It returns that folder, or "" if nothing was changed.
func saveEdits(root string) (string, error) {
	names := editedSources(root)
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

// editedSources returns the files among an app's sources that were added or changed since its installation.
// Tangram's SDK records no hashes, so in an app that it installed any file that is newer counts.
func editedSources(root string) (names []string) {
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
