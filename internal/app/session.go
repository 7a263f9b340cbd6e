package app

import (
	"context"
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/backend"
	"github.com/tangram-gen/tangram-gen/internal/app/state"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Session says where a running app is. Tangram's SDK reads and writes the first two fields.
type Session struct {
	BackendURL string `json:"backendUrl"`
	PID        int    `json:"pid"`
	UIURL      string `json:"uiUrl,omitempty"`
	Digest     string `json:"packageDigest,omitempty"`
}

func sessionPath(root string) string { return filepath.Join(root, state.Preview, "session.json") }

func (a *App) announce(g *ir.Graph) error {
	a.PID, a.Digest = os.Getpid(), g.Package.Digest
	if !a.opts.Lasting {
		return nil
	}
	record, err := json.Marshal(a.Session)
	if err != nil {
		return err
	}
	return os.WriteFile(sessionPath(a.root), record, 0o600)
}

// liveSession returns the session of whoever holds the package's lock, if that answers.
func liveSession(ctx context.Context, root string, deadline time.Time) *Session {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var s Session
	record, _ := os.ReadFile(sessionPath(root)) // absent until the app is up
	if json.Unmarshal(record, &s) != nil || !isLoopback(s.BackendURL) || s.UIURL != "" && !isLoopback(s.UIURL) {
		return nil
	}
	if _, err := backend.Ask(ctx, s.BackendURL); err != nil {
		return nil
	}
	return &s
}

func isLoopback(url string) bool {
	rest, isHTTP := strings.CutPrefix(url, "http://")
	address, err := netip.ParseAddrPort(strings.TrimSuffix(rest, "/"))
	return isHTTP && err == nil && address.Addr().IsLoopback()
}
