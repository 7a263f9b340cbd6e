package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestASmallAPIGivesFewFiles(t *testing.T) {
	out := t.TempDir()
	mustExecute(t, "generate", libraryDocument(t), "--out", out)
	for folder, most := range map[string]int{"go": 12, "python": 40, "typescript": 30, ".": 130} {
		files := folderContents(t, filepath.Join(out, folder))
		if len(files) > most {
			t.Errorf("%s has %d files, want at most %d: %s", folder, len(files), most, slices.Sorted(maps.Keys(files)))
		}
		if folder != "." && !strings.Contains(files[".gitattributes"], "linguist-generated") {
			t.Errorf("the files of %s are not marked as generated", folder)
		}
	}
}

// writeReleasedOutput lays out the locked files that commit 88b52ce wrote for the library
// example under --out. Each holds its own name, which the locks vouch for.
func writeReleasedOutput(t *testing.T, out string) {
	t.Helper()
	list, err := os.ReadFile("testdata/88b52ce-files.txt")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{}
	for target, lock := range map[string]string{
		"go": "go/tangram-gen.lock", "python": "python/tangram-gen.lock", "typescript": "typescript/tangram-gen.lock",
		"mcp": "mcp/tangram-gen.lock", "skill": "skills/library/skill.lock.json",
	} {
		hashes := map[string]string{}
		for name := range strings.FieldsSeq(string(list)) {
			if inner, ok := strings.CutPrefix(name, lock[:strings.LastIndex(lock, "/")+1]); ok {
				files[name], hashes[inner] = []byte(name), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(name)))
			}
		}
		files[lock], err = json.Marshal(map[string]any{"format": "1", "targets": map[string]any{target: hashes}})
		if err != nil || len(hashes) == 0 {
			t.Fatalf("%s has %d files: %v", target, len(hashes), err)
		}
	}
	for name, data := range files {
		path := filepath.Join(out, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRegeneratingOverReleasedOutputLeavesNothingBehind(t *testing.T) {
	fresh, upgraded := t.TempDir(), t.TempDir()
	writeReleasedOutput(t, upgraded)
	for _, out := range []string{fresh, upgraded} {
		mustExecute(t, "generate", libraryDocument(t), "--out", out)
	}
	err := fs.WalkDir(os.DirFS(upgraded), ".", func(name string, _ fs.DirEntry, err error) error {
		if _, err := os.Stat(filepath.Join(fresh, name)); err != nil {
			t.Errorf("%s is left over", name)
		}
		return err
	})
	if err != nil || !maps.Equal(folderContents(t, upgraded), folderContents(t, fresh)) {
		t.Errorf("the files differ from those of a fresh folder (%v)", err)
	}
}
