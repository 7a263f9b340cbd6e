package evaluate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const fetchTimeout = 2 * time.Minute

// A pin is a remote dependency in the lock.
type pin struct {
	uri      string // without its scheme
	checksum string // of the package's metadata
}

func pinOf(entry *tree.Node) (pin, bool) {
	uri := strings.TrimPrefix(entry.Get("uri").Str(), "projectpackage://")
	return pin{uri, strings.ToLower(entry.Get("checksums").Get("sha256").Str())}, entry.Get("type").Str() == "remote"
}

// A cache is the folder where Pkl keeps packages. It is empty for a user without a home.
type cache string

func cacheAt(dir string) cache {
	if dir != "" {
		dir, _ = filepath.Abs(dir)
	} else if home, err := os.UserHomeDir(); err == nil {
		dir = filepath.Join(home, ".pkl", "cache")
	}
	return cache(dir)
}

// holds reports whether the cache has the very package that is pinned. One
// version of the schema has been published with several contents.
func (c cache) holds(p pin) bool {
	if c == "" || !filepath.IsLocal(p.uri) {
		return false
	}
	dir := strings.ReplaceAll(p.uri, ":", "(3a)") // as Pkl writes a port
	stem := filepath.Join(string(c), "package-2", dir, path.Base(dir))
	metadata, err := os.ReadFile(stem + ".json")
	if err != nil || fmt.Sprintf("%x", sha256.Sum256(metadata)) != p.checksum {
		return false
	}
	_, err = os.Stat(stem + ".zip")
	return err == nil
}

// fetch downloads the pinned packages that the cache lacks. That takes a
// process of its own, so that the one that runs the author's code stays offline.
func (c cache) fetch(ctx context.Context, program string, lock *tree.Node) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	for entry := range lock.Get("resolvedDependencies").Members() {
		p, ok := pinOf(entry)
		if !ok || c.holds(p) {
			continue
		}
		uri := "package://" + p.uri
		download := exec.CommandContext(ctx, program,
			"download-package", "--no-transitive", "--cache-dir", string(c), uri+"::sha256:"+p.checksum)
		if output, err := download.CombinedOutput(); err != nil {
			return &Error{At: entry.Position(), Message: fmt.Sprintf(
				"%s could not be fetched (%v: %s); check the network and the lock, or load without fetching",
				uri, err, summary(string(output)))}
		}
	}
	return nil
}
