package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
)

// lock waits for the lock file at path. unlock may be called after an error too.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	file := flock.New(path)
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		_, err = file.TryLockContext(ctx, 20*time.Millisecond)
	}
	return func() { _ = file.Close() }, err // ending the process releases it too
}

// readFile leaves v alone if there is no file. Its error never quotes the content.
func readFile(path string, v any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || json.Unmarshal(data, v) != nil {
		return fmt.Errorf("%s is damaged; remove it, and get a new token", path)
	}
	return nil
}

// writeFile replaces a file whole, by one that only its owner could ever read.
func writeFile(path string, v any) error {
	return atomicfile.Fill(path, 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(v) })
}
