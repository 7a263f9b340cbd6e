// Package signin gets, keeps and refreshes a person's tokens.
//
// [OAuth] runs the flows. A [Store] holds one sign-in, a connector's in the files
// that Tangram's SDK uses, so that either program can use the other's.
// [KeepRefreshToken] holds the refresh tokens that a server replaces.
package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/home"
	"github.com/tangram-gen/tangram-gen/ir"
)

// ErrNotConnected says that no token is stored.
var ErrNotConnected = errors.New("no sign-in is stored")

// A Store holds one profile's sign-in for one source.
//
// Its files are named after the source's id, which any source can claim. So they
// record the origins that they were made for, and open for no source that has others.
type Store struct {
	graph               *ir.Graph
	home, profile, name string
	origins             []string // the source's own: of its server, and all of a connector's
	tokenOrigin         string   // of a connector's token URL, or ""
}

// Open returns the store of a profile for g's source, under $TANGRAM_HOME.
func Open(g *ir.Graph, profile string) (*Store, error) {
	name := strings.ReplaceAll(g.Package.ID, "/", "__")
	if filepath.Base(name) != name || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("the id %q cannot name a file; rename the package", g.Package.ID)
	}
	if err := ir.CheckProfile(profile); err != nil {
		return nil, err
	}
	root, err := home.Path()
	s := &Store{graph: g, home: root, profile: profile, name: name, origins: g.SignInOrigins()}
	if g.Connector != nil && g.Connector.OAuth != nil {
		s.tokenOrigin = strings.Join(ir.Origins(g.Connector.OAuth.TokenURL), "")
	}
	return s, err
}

// Path returns the file that holds the connection.
func (s *Store) Path() string { return s.file("connections") }

func (s *Store) file(folder string) string {
	if s.profile != ir.DefaultProfile {
		folder = filepath.Join(folder, "profiles", s.profile)
	}
	return filepath.Join(s.home, folder, s.name+".json")
}

// Load returns the connection as it is stored, or [ErrNotConnected].
// It fails if the source names a server that it did not when the token was made.
func (s *Store) Load() (Connection, error) {
	var c Connection
	if err := readFile(s.Path(), &c); err != nil {
		return Connection{}, err
	}
	if c.Token == "" || c.Origins == "" && s.graph.Connector == nil { // only a connector's is bound at first use
		return Connection{}, ErrNotConnected
	}
	for _, origin := range s.origins {
		if c.Origins != "" && !hasOrigin(c.Origins+" "+c.Declared, origin) {
			return Connection{}, fmt.Errorf("the token of %s was made for %s, and this source names %s; if you trust the source, connect again", s.graph.Package.ID, c.Origins, origin)
		}
	}
	return c, nil
}

// TLSFiles returns those of the connection, or none if it cannot be read.
func (s *Store) TLSFiles() TLSFiles {
	var c Connection
	_ = readFile(s.Path(), &c) // Load reports it
	return c.TLS
}

// Save replaces the connection.
func (s *Store) Save(ctx context.Context, c Connection) error {
	return s.locked(ctx, func() error { return s.write(&c) })
}

func (s *Store) write(c *Connection) error {
	c.ID, c.CreatedAt, c.Origins = s.graph.Package.ID, timestamp(time.Now()), cmp.Or(c.Origins, s.joinedOrigins())
	return writeFile(s.Path(), c)
}

func (s *Store) joinedOrigins() string { return cmp.Or(strings.Join(s.origins, " "), noOrigin) }

// A Removal is what [Store.Remove] has done.
type Removal struct {
	Removed    bool
	OAuth      bool  // a provider had issued the token
	NotRevoked error // why it may still work there
}

// Remove revokes the tokens at the provider that issued them, and deletes the connection
// even if that fails. A connector's client stays, for connecting again.
func (s *Store) Remove(ctx context.Context, transport http.RoundTripper) (r Removal, err error) {
	if _, err := os.Lstat(s.Path()); errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	err = s.locked(ctx, func() error {
		var c Connection
		if readFile(s.Path(), &c) == nil && c.OAuth != nil { // a damaged file is only removed
			c.OAuth.Transport = transport
			r.OAuth, r.NotRevoked = true, c.OAuth.Revoke(ctx, Token{Access: c.Token, Refresh: c.RefreshToken})
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return os.Remove(s.Path())
	})
	r.Removed = err == nil
	return r, err
}

// locked keeps a refresh in another process from undoing a change, or spending a refresh token twice.
func (s *Store) locked(ctx context.Context, change func() error) error {
	unlock, err := lock(ctx, strings.TrimSuffix(s.Path(), ".json")+".lock")
	defer unlock()
	if err != nil {
		return fmt.Errorf("locking %s: %w", s.Path(), err)
	}
	return change()
}
