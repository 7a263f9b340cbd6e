package project

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tangram-gen/tangram-gen/loader"
)

// Inputs are few, so they are polled. That also sees what notifications miss:
// editors that save by renaming, network drives, folders shared with a container.
const (
	pollInterval     = 150 * time.Millisecond
	livePollInterval = time.Second // a development server logs each request
)

// Watch calls run, and again whenever one of the inputs that it returns has
// changed. It returns nil when ctx ends, and run's error if there is one.
func Watch(ctx context.Context, run func() (inputs []string, err error)) error {
	var inputs []string
	for {
		before, started := stampsOf(ctx, inputs), time.Now()
		var err error
		inputs, err = run()
		if err != nil {
			return err
		}
		w := NewWatcher(ctx, inputs)
		// What was saved while it was being read must count as a change.
		for path, now := range w.seen {
			if earlier, known := before[path]; known {
				w.seen[path] = earlier
			} else if now.modified.After(started.Add(-pollInterval)) || loader.IsLive(path) {
				delete(w.seen, path)
			}
		}
		if !w.Wait(ctx) {
			return nil
		}
	}
}

// A Watcher notices changes to files, folders and a development server's documents.
type Watcher struct {
	inputs []string
	seen   map[string]stamp
}

// NewWatcher notes how inputs are now.
func NewWatcher(ctx context.Context, inputs []string) *Watcher {
	return &Watcher{inputs, stampsOf(ctx, inputs)}
}

// Wait returns true once the inputs differ from what was last noted and have
// stopped changing, or false when ctx ends.
func (w *Watcher) Wait(ctx context.Context) (changed bool) {
	interval := pollInterval
	if slices.ContainsFunc(w.inputs, loader.IsLive) {
		interval = livePollInterval
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(interval):
		}
		now := stampsOf(ctx, w.inputs)
		if !maps.Equal(now, w.seen) {
			w.seen, changed = now, true
		} else if changed {
			return true
		}
	}
}

// A stamp changes when a file or a live document does.
type stamp struct {
	modified time.Time
	shape    string
}

func stampsOf(ctx context.Context, inputs []string) map[string]stamp {
	stamps := map[string]stamp{}
	add := func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			stamps[path] = stamp{info.ModTime(), fmt.Sprint(info.Size(), info.Mode())}
		}
		return nil
	}
	for _, input := range inputs {
		if loader.IsLive(input) {
			data, _ := loader.Download(ctx, input) // a server that is down has changed too, and the next run says how
			stamps[input] = stamp{shape: fmt.Sprintf("%x", sha256.Sum256(data))}
		}
		if loader.IsURL(input) {
			continue // any other is pinned
		}
		// Of a package only manifests/ is read. The rest may well hold the output.
		if manifests := filepath.Join(input, "manifests"); isFolder(manifests) {
			input = manifests
		} else if filepath.Ext(input) == ".pkl" || filepath.Base(input) == "PklProject" {
			input = filepath.Dir(input)
		}
		_ = filepath.WalkDir(input, add) // add never fails
	}
	return stamps
}
