// Package connect obtains, stores and refreshes the tokens of connectors, in
// the files that Tangram's SDK uses, so that either program can use the other's.
package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/home"
)

// A Connection is a stored token.
type Connection struct {
	ID           string `json:"id"`
	Token        string `json:"token"`
	CreatedAt    string `json:"createdAt"`
	Tenant       string `json:"tenant,omitempty"`
	RefreshToken string `json:"refreshToken,omitempty"`
	ExpiresAt    string `json:"expiresAt,omitempty"`
}

// A Client is the OAuth client that a developer has registered with a vendor.
type Client struct {
	ID     string `json:"clientId"`
	Secret string `json:"clientSecret,omitempty"`
}

// ErrNotConnected says that no token is stored.
var ErrNotConnected = errors.New("no connection is stored")

// A Store holds the connection and the client of one package.
type Store struct{ id, home, name string }

// Open returns the store of the package with the given id, under $TANGRAM_HOME.
func Open(packageID string) (*Store, error) {
	name := strings.ReplaceAll(packageID, "/", "__")
	if filepath.Base(name) != name || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("the id %q cannot name a file; rename the package", packageID)
	}
	root, err := home.Path()
	return &Store{packageID, root, name}, err
}

// Path returns the file that holds the connection.
func (s *Store) Path() string { return filepath.Join(s.home, "connections", s.name+".json") }

func (s *Store) clientPath() string { return filepath.Join(s.home, "oauth_clients", s.name+".json") }

// Load returns the connection as it is stored, or ErrNotConnected.
func (s *Store) Load() (Connection, error) {
	var c Connection
	err := readFile(s.Path(), &c)
	if err == nil && c.Token == "" {
		err = ErrNotConnected
	}
	return c, err
}

// Save replaces the connection.
func (s *Store) Save(ctx context.Context, c Connection) error {
	return s.locked(ctx, func() error { return s.write(c) })
}

// Remove deletes the connection, and reports whether there was one. The client stays, for connecting again.
func (s *Store) Remove(ctx context.Context) (removed bool, err error) {
	if _, err := os.Lstat(s.Path()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	err = s.locked(ctx, func() error { return os.Remove(s.Path()) })
	return err == nil, err
}

func (s *Store) write(c Connection) error {
	c.ID, c.CreatedAt = s.id, timestamp(time.Now())
	return writeFile(s.Path(), c)
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }

// locked keeps a refresh in another process from undoing a change, or spending a refresh token twice.
func (s *Store) locked(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(filepath.Dir(s.Path()), 0o700); err != nil {
		return err
	}
	lock := flock.New(strings.TrimSuffix(s.Path(), ".json") + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }() // ending the process releases it too
	return change()
}

// readFile leaves v alone if there is no file. Its error never quotes the content.
func readFile(path string, v any) error {
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), v) != nil:
		return fmt.Errorf("%s is damaged; remove it and connect again", path)
	}
	return err
}

// writeFile replaces a file whole, by one that only its owner could ever read.
func writeFile(path string, v any) error {
	return atomicfile.Fill(path, 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(v) })
}
