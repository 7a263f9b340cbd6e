// Package signin keeps a person's tokens between runs.
package signin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/home"
)

// A keptToken is the content of a token's file. A skill's runner reads and writes the same files.
type keptToken struct {
	TokenURL     string `json:"tokenUrl"`
	RefreshToken string `json:"refreshToken"`
}

// KeepRefreshToken is a [tangram.RefreshStore] that keeps each token in an owner-only file under
// $TANGRAM_HOME/tokens. It writes a token only once the server has replaced the first.
func KeepRefreshToken(ctx context.Context, tokenURL, first string, renew func(kept string) (next string)) error {
	name := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s\n%x", tokenURL, sha256.Sum256([]byte(first)))))
	path, unwritable := home.Path("tokens", name+".json")
	var kept keptToken
	if unwritable == nil {
		// Without a folder to write to, a token that the server does not replace must still work.
		unlock, err := lock(ctx, path+".lock")
		if ctx.Err() != nil {
			return errors.New("another run is still renewing the token")
		}
		defer unlock()
		unwritable = err
		if kept, err = read(path); err != nil {
			return err
		}
	}
	next := renew(kept.RefreshToken)
	if next == cmp.Or(kept.RefreshToken, first) {
		return nil
	}
	if unwritable == nil {
		unwritable = write(path, keptToken{tokenURL, next})
	}
	if unwritable != nil {
		return fmt.Errorf("the server has replaced the refresh token, and the new one cannot be kept (%w); set TANGRAM_HOME to a folder that can be written, and get a new token", unwritable)
	}
	return nil
}

func lock(ctx context.Context, path string) (unlock func(), err error) {
	file := flock.New(path)
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		_, err = file.TryLockContext(ctx, 20*time.Millisecond)
	}
	return func() { _ = file.Close() }, err
}

func read(path string) (kept keptToken, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return kept, nil
	}
	if err == nil && json.Unmarshal(data, &kept) != nil {
		err = fmt.Errorf("%s is damaged; remove it", path)
	}
	return kept, err
}

func write(path string, kept keptToken) error {
	data, err := json.Marshal(kept) //nolint:gosec // keeping the token is the point
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
