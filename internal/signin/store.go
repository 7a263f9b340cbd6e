// Package signin gets, keeps and refreshes a person's tokens.
//
// A [Store] holds a connector's, in the files that Tangram's SDK uses, so that
// either program can use the other's. [KeepRefreshToken] holds the refresh
// tokens that a server replaces.
package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/home"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Connection is a stored token.
type Connection struct {
	ID           string `json:"id"`
	Token        string `json:"token"`
	CreatedAt    string `json:"createdAt"`
	Tenant       string `json:"tenant,omitempty"`
	RefreshToken string `json:"refreshToken,omitempty"`
	ExpiresAt    string `json:"expiresAt,omitempty"`
	Origins      string `json:"origins,omitempty"` // where the tokens may go, with spaces between; filled when it is stored
}

// A Client is the OAuth client that a developer has registered with a vendor.
type Client struct {
	ID     string `json:"clientId"`
	Secret string `json:"clientSecret,omitempty"`
}

type storedClient struct {
	Client
	Origin string `json:"origin,omitempty"` // of the token URL that the secret may go to
}

// ErrNotConnected says that no token is stored.
var ErrNotConnected = errors.New("no connection is stored")

// A Store holds the connection and the OAuth client of one package.
//
// Its files are named after the package's id, which any package can claim. So
// they record the origins that they were made for, and open for no package that has others.
type Store struct {
	graph       *ir.Graph
	home, name  string
	origins     []string // where the package would send a token
	tokenOrigin string   // of its token URL, or ""
}

// Open returns the store of g's package, under $TANGRAM_HOME.
func Open(g *ir.Graph) (*Store, error) {
	name := strings.ReplaceAll(g.Package.ID, "/", "__")
	if filepath.Base(name) != name || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("the id %q cannot name a file; rename the package", g.Package.ID)
	}
	root, err := home.Path()
	s := &Store{graph: g, home: root, name: name, origins: g.ServerOrigins()}
	if g.Connector != nil && g.Connector.OAuth != nil {
		token := ir.Origins(g.Connector.OAuth.TokenURL)
		s.origins, s.tokenOrigin = append(s.origins, token...), strings.Join(token, "")
	}
	return s, err
}

// Path returns the file that holds the connection.
func (s *Store) Path() string { return filepath.Join(s.home, "connections", s.name+".json") }

func (s *Store) clientPath() string { return filepath.Join(s.home, "oauth_clients", s.name+".json") }

// Load returns the connection as it is stored, or [ErrNotConnected].
// It fails if the package would send the token where it was not made for.
func (s *Store) Load() (Connection, error) {
	var c Connection
	if err := readFile(s.Path(), &c); err != nil {
		return Connection{}, err
	}
	if c.Token == "" {
		return c, ErrNotConnected
	}
	for _, origin := range s.origins {
		if c.Origins != "" && !slices.Contains(strings.Fields(c.Origins), origin) {
			return Connection{}, fmt.Errorf("the token of %s was made for %s, and this package would send it to %s; if you trust the package, connect again", s.graph.Package.ID, c.Origins, origin)
		}
	}
	return c, nil
}

// Client fills what given lacks from the stored client, unless given is another
// one, or the stored one is for another token URL.
func (s *Store) Client(given Client) (Client, error) {
	var stored storedClient
	err := readFile(s.clientPath(), &stored)
	if stored.Origin != "" && stored.Origin != s.tokenOrigin {
		stored = storedClient{}
	}
	if given.ID == "" || given.ID == stored.ID {
		given = Client{stored.ID, cmp.Or(given.Secret, stored.Secret)}
	}
	if given.ID == "" {
		return given, cmp.Or(err, errors.New("no OAuth client is stored for this vendor; register one with it, and give it with --client-id"))
	}
	return given, nil
}

// bind records the package's origins in files that have none, such as those that Tangram's SDK writes.
func (s *Store) bind(ctx context.Context) error {
	return s.locked(ctx, func() error {
		c, err := s.Load()
		if err != nil || c.Origins != "" {
			return err
		}
		if client, err := s.Client(Client{}); err == nil && s.tokenOrigin != "" {
			_ = s.writeClient(client) // the token matters more
		}
		c.Origins = s.joinedOrigins()
		return writeFile(s.Path(), c)
	})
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
	c.ID, c.CreatedAt, c.Origins = s.graph.Package.ID, timestamp(time.Now()), cmp.Or(c.Origins, s.joinedOrigins())
	return writeFile(s.Path(), c)
}

// joinedOrigins is never empty, which would leave a token unbound.
func (s *Store) joinedOrigins() string { return cmp.Or(strings.Join(s.origins, " "), "none") }

func (s *Store) writeClient(c Client) error {
	return writeFile(s.clientPath(), storedClient{c, s.tokenOrigin})
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }

// locked keeps a refresh in another process from undoing a change, or spending a refresh token twice.
func (s *Store) locked(ctx context.Context, change func() error) error {
	unlock, err := lock(ctx, strings.TrimSuffix(s.Path(), ".json")+".lock")
	defer unlock()
	if err != nil {
		return fmt.Errorf("locking %s: %w", s.Path(), err)
	}
	return change()
}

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
