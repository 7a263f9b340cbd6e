package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/internal/readlog"
)

const recordHeader = "# Written by tangram-gen, so that it notices a target that leaves the configuration. Commit it.\n"

// SharedRuntime is the target of the Go runtime that clients share.
const SharedRuntime = "go-runtime"

// A Record is the file beside a configuration that lists its targets as they were last generated.
type Record struct {
	Path    string
	Exists  bool
	Removed []Folder // listed, and no longer configured

	have, want string
}

// A Folder is where one target is written.
type Folder struct{ Target, Dir string }

// ReadRecord compares f, which was loaded from path, with its record.
func (f *File) ReadRecord(path string) (*Record, error) {
	r := &Record{Path: strings.TrimSuffix(path, filepath.Ext(path)) + ".targets"}
	data, err := os.ReadFile(r.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r.Exists, r.have = err == nil, withLF(data)
	if len(data) > 0 && !strings.Contains(r.have, recordHeader) {
		return nil, fmt.Errorf("%s is not tangram-gen's list of targets, which has that name; move it", r.Path)
	}
	base := filepath.Dir(path)
	lines := f.recordLines(base)
	r.want = recordHeader + strings.Join(lines, "")
	for line := range strings.Lines(r.have) {
		target, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		isTarget := target == SharedRuntime || targets.Named(target, targets.Options{}) != nil
		if !isTarget || slices.Contains(lines, recordLine(target, dir)) {
			continue // both sides of a merge conflict count, and its markers do not
		}
		dir = filepath.FromSlash(dir)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(base, dir)
		}
		r.Removed = append(r.Removed, Folder{target, dir})
	}
	return r, nil
}

func recordLine(target, dir string) string { return target + " " + filepath.ToSlash(dir) + "\n" }

func (f *File) recordLines(base string) (lines []string) {
	add := func(target, dir string) {
		if relative, err := filepath.Rel(base, dir); err == nil {
			dir = relative
		}
		lines = append(lines, recordLine(target, dir))
	}
	if f.Runtime.Go.Value != "" {
		add(SharedRuntime, f.Runtime.Go.Value)
	}
	for _, source := range f.Sources {
		for _, t := range source.Value.Targets {
			add(t.Name, t.Dir.Value)
		}
	}
	slices.Sort(lines)
	return lines
}

// Current reports whether the file lists just the configured targets.
func (r *Record) Current() bool { return r.have == r.want }

// IsWritten reads the file again, through [readlog], and reports whether it is current by now.
func (r *Record) IsWritten() bool {
	data, _ := readlog.ReadFile(r.Path) // a record is never empty
	return withLF(data) == r.want
}

func withLF(data []byte) string { return strings.ReplaceAll(string(data), "\r\n", "\n") }

// Write makes the file list just the configured targets.
func (r *Record) Write() error {
	if r.Current() {
		return nil
	}
	return atomicfile.Write(r.Path, []byte(r.want), 0o644)
}
