package plan

import (
	"bytes"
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
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/home"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Local is what this user's home keeps of one plan: its [Journal], and what was last shown.
// No other process has the plan open until it is closed. It is safe for concurrent use.
//
// A plan without an id is known by its first step until it is finished, so that it can be
// repaired and resumed, and by all its steps from then on.
type Local struct {
	run  *Run
	dir  string
	lock *flock.Flock

	mu      sync.Mutex
	log     *os.File
	size    int64 // of its whole lines
	entries []Entry
}

// A record is a line of the log.
type record struct {
	Entry
	Released bool `json:"released,omitempty"`
}

// OpenLocal opens a plan's files under $TANGRAM_HOME/plans. If another process has
// them, it calls waiting, which may be nil, and waits until ctx ends.
func OpenLocal(ctx context.Context, r *Run, waiting func()) (_ *Local, err error) {
	l, name := &Local{run: r}, r.Key
	if r.id == "" && len(r.steps) > 0 {
		name = hash("unfinished", r.host.Subject, r.steps[0].hash)
	}
	if l.dir, err = home.Path("plans"); err == nil {
		err = os.MkdirAll(l.dir, 0o700)
	}
	if err != nil {
		return nil, unkept(err)
	}
	l.lock = flock.New(l.path(name, ".lock"))
	locked, err := l.lock.TryLock()
	if err == nil && !locked {
		if waiting != nil {
			waiting()
		}
		_, err = l.lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, unkept(err)
	}
	if _, err := os.Stat(l.path(r.Key, ".log")); !errors.Is(err, fs.ErrNotExist) {
		name = r.Key
	}
	if err := cmp.Or(l.load(l.path(name, ".log")), l.loadLeft()); err != nil {
		l.Close()
		return nil, unkept(err)
	}
	return l, nil
}

func (l *Local) path(name, extension string) string { return filepath.Join(l.dir, name[:32]+extension) }

func unkept(err error) error {
	return agent.Errorf(agent.CodeOutputFailed, "the record of the plan cannot be kept: %v", err)
}

// load ignores a last line that is not whole: the write did not return, so nothing was done on its word.
func (l *Local) load(path string) (err error) {
	if l.log, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	l.syncFolder()
	text, err := io.ReadAll(l.log)
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	for line := range bytes.Lines(text) {
		var r record
		if json.Unmarshal(line, &r) != nil || r.Step < 1 {
			l.entries = nil
			return fmt.Errorf("%s is damaged at byte %d, so it is not known which steps were sent; look, and make a new plan of the rest", path, l.size)
		}
		l.take(r)
		l.size += int64(len(line))
	}
	return err
}

// syncFolder makes the names of its files durable, where the system can.
func (l *Local) syncFolder() {
	if dir, err := os.Open(l.dir); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}

func (l *Local) take(r record) {
	switch i, found := l.find(r.Step); {
	case found && r.Released:
		l.entries = slices.Delete(l.entries, i, i+1)
	case found:
		l.entries[i] = r.Entry
	case !r.Released:
		l.entries = slices.Insert(l.entries, i, r.Entry)
	}
}

func (l *Local) find(step int) (int, bool) {
	return slices.BinarySearchFunc(l.entries, step, func(e Entry, step int) int { return cmp.Compare(e.Step, step) })
}

func (l *Local) write(r record) error {
	line := append(ir.Marshal(r), '\n')
	err := l.log.Truncate(l.size) // drops any part of a line
	if err == nil {
		_, err = l.log.WriteAt(line, l.size)
	}
	if err := cmp.Or(err, l.log.Sync()); err != nil {
		return unkept(err)
	}
	l.size += int64(len(line))
	l.take(r)
	return nil
}

// Entries implements [Journal].
func (l *Local) Entries(context.Context) ([]Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries), nil
}

// Claim implements [Journal].
func (l *Local) Claim(_ context.Context, e Entry) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, taken := l.find(e.Step); taken {
		return false, nil
	}
	err := l.write(record{Entry: e})
	return err == nil, err
}

// Finish implements [Journal].
func (l *Local) Finish(_ context.Context, e Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.write(record{Entry: e})
}

// Release implements [Journal].
func (l *Local) Release(_ context.Context, step int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.write(record{Entry{Step: step}, true})
}

// shownPath leaves the server out for a plan with an id, so that one shown for another server is noticed.
func (l *Local) shownPath() string {
	return l.path(hash(l.run.host.Subject, cmp.Or(l.run.id, l.run.Key)), ".shown")
}

// Shown returns the [Review.Baseline] of the plan as it was last shown, or nil if it never was.
func (l *Local) Shown() (*Review, error) {
	text, err := os.ReadFile(l.shownPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, unkept(err)
	}
	var review Review
	if json.Unmarshal(text, &review) != nil {
		return nil, agent.Errorf(CodeStale, "not sent: %s is damaged; show the plan again", l.shownPath())
	}
	return &review, nil
}

// SetShown records what has been shown.
func (l *Local) SetShown(review *Review) error {
	if err := atomicfile.Write(l.shownPath(), ir.Marshal(review.Baseline()), 0o600); err != nil {
		return unkept(err)
	}
	return nil
}

func (l *Local) leftPath(id string) string { return l.path(hash(l.run.host.Subject, id), ".left") }

// loadLeft gives the run its [Plan.Left], if it is of an undo that was kept here.
func (l *Local) loadLeft() error {
	text, err := os.ReadFile(l.leftPath(l.run.id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && json.Unmarshal(text, &l.run.left) != nil {
		return fmt.Errorf("%s is damaged; remove it, and look for later changes with `apply --show`", l.leftPath(l.run.id))
	}
	return err
}

// KeepUndo writes an [Outcome.Undo] to a file beside the journal, and returns its path.
// Any copy of the file is held to what the plan has left, for as long as it has its id.
func (l *Local) KeepUndo(undo *Plan) (string, error) {
	path := filepath.Join(l.dir, undo.ID+".json")
	if err := cmp.Or(atomicfile.Write(l.leftPath(undo.ID), ir.Marshal(undo.Left), 0o600), atomicfile.Write(path, undo.Encode(), 0o600)); err != nil {
		return "", unkept(err)
	}
	return path, nil
}

// Close lets other processes have the plan.
func (l *Local) Close() {
	if l.log != nil {
		_ = l.log.Close() // every write has been synced
		if done, err := l.run.Progress(context.Background(), l); err == nil && done == l.run.Len() {
			_ = os.Rename(l.log.Name(), l.path(l.run.Key, ".log")) // if this fails, it is found where it is
		}
	}
	_ = l.lock.Close()
}
