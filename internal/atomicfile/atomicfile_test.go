package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
)

func TestAFileIsWholeOrAsItWas(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, "file")
	expect := func(err, wantErr error, want string) {
		t.Helper()
		text, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, wantErr) || string(text) != want || len(entries) != 1 {
			t.Errorf("got %v, %q and %v; want %v and only %q", err, text, entries, wantErr, want)
		}
	}
	expect(atomicfile.Create(path, []byte("first"), 0o600), nil, "first")
	expect(atomicfile.Create(path, []byte("late"), 0o600), fs.ErrExist, "first")
	expect(atomicfile.Write(path, []byte("second"), 0o600), nil, "second")
	expect(atomicfile.Fill(path, 0o600, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrUnexpectedEOF
	}), io.ErrUnexpectedEOF, "second")

	for _, private := range []string{dir, path} {
		if info, err := os.Stat(private); err != nil || info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s is open to others: %v", private, err)
		}
	}
}
