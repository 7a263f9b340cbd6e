package cli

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

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/loader"
)

// Inputs are few, so they are polled. That also sees what notifications miss:
// editors that save by renaming, network drives, folders shared with a container.
const (
	pollInterval     = 150 * time.Millisecond
	livePollInterval = time.Second // a development server logs each request
)

func (con *program) watch(c *cli.Context) error {
	if c.Bool("check") || c.IsSet("sarif") || c.Args().First() == "-" {
		return console.InvalidArguments("--watch goes with neither --check, --sarif nor standard input; leave one out")
	}
	var inputs []string
	for {
		before, started := stampsOf(c.Context, inputs), time.Now()
		run := &generation{}
		if err := con.generateOnce(c, run); err != nil && run.inputs == nil {
			return err // about the arguments, which no edit fixes
		} else if err != nil && c.Err() == nil {
			con.Fail(err)
		}
		inputs = run.inputs
		seen := stampsOf(c.Context, inputs)
		// What was saved while it was being read must count as a change.
		for path, now := range seen {
			if earlier, known := before[path]; known {
				seen[path] = earlier
			} else if now.modified.After(started.Add(-pollInterval)) || loader.IsLive(path) {
				delete(seen, path)
			}
		}
		if !awaitChange(c.Context, inputs, seen) {
			return nil
		}
	}
}

// awaitChange waits until the inputs differ from seen and have stopped changing.
func awaitChange(ctx context.Context, inputs []string, seen map[string]stamp) (changed bool) {
	interval := pollInterval
	if slices.ContainsFunc(inputs, loader.IsLive) {
		interval = livePollInterval
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(interval):
		}
		now := stampsOf(ctx, inputs)
		if still := maps.Equal(now, seen); still && changed {
			return true
		} else if !still {
			seen, changed = now, true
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

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
