package runtime_test

import (
	"embed"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime"
)

func goFiles(t *testing.T, fsys fs.FS) []string {
	t.Helper()
	var paths []string
	err := fs.WalkDir(fsys, "tangram", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestGoHoldsEverySourceAndNoTest(t *testing.T) {
	want := slices.DeleteFunc(goFiles(t, os.DirFS(".")), func(path string) bool {
		return strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/")
	})
	if got := goFiles(t, runtime.Go); !slices.Equal(got, want) {
		t.Errorf("fix the patterns in embed.go:\nembedded %v\n on disk %v", got, want)
	}
}

func TestReadGivesWhatReadFileDoes(t *testing.T) {
	for _, sources := range []embed.FS{runtime.Go, runtime.Python, runtime.TypeScript} {
		_ = fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, _ error) error {
			want, wantErr := sources.ReadFile(path)
			if got, err := runtime.Read(sources, path); got != string(want) || (err == nil) != (wantErr == nil) {
				t.Errorf("%s: got %d bytes and %v, want %d and %v", path, len(got), err, len(want), wantErr)
			}
			return nil
		})
	}
}
