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

// written returns the files that were added to or changed in an app's folder, which is its backend's
// working folder, since its installation. Of one that Tangram's SDK installed, nothing is known.
func written(root string) (names []string) {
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
