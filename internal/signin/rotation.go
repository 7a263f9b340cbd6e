package signin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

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
		if err := readFile(path, &kept); err != nil {
			return err
		}
	}
	next := renew(kept.RefreshToken)
	if next == cmp.Or(kept.RefreshToken, first) {
		return nil
	}
	if unwritable == nil {
		unwritable = writeFile(path, keptToken{tokenURL, next})
	}
	if unwritable != nil {
		return fmt.Errorf("the server has replaced the refresh token, and the new one cannot be kept (%w); set TANGRAM_HOME to a folder that can be written, and get a new token", unwritable)
	}
	return nil
}
